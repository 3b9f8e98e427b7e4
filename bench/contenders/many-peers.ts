/**
 * Small peers with different code, called in turn. Each adds its own number to the answer.
 * @module
 */
import { buildPeer, type Host, type Peer } from 'peerward';
import type { Cases } from '../measure/traffic.js';
import { directly, type Pool } from './contender.js';

export const PEERS = 1000;

interface Turn {
  peer: number;
  cents: number;
}

/** Stands for a peer's number in the one bundle that is built. */
const PLACEHOLDER = '123456789';

/** A thousand builds would take longer than all that is measured, so the bundles are copies of one. */
export async function buildPeers(): Promise<string[]> {
  const { bundle } = await buildPeer({
    source: `export const work = ({ cents }) => cents + ${PLACEHOLDER};`,
  });
  return Array.from({ length: PEERS }, (_, peer) => bundle.replace(PLACEHOLDER, String(peer)));
}

export function inTurn(peers: number): Cases {
  return (call) => {
    const input: Turn = { peer: call % peers, cents: call };
    return { input, expected: input.cents + input.peer };
  };
}

export async function loadPeers(host: Host, bundles: readonly string[]): Promise<Pool> {
  const peers: Peer[] = [];
  for (const bundle of bundles) peers.push(await host.load({ bundle }));
  return {
    prepare: directly(async (turn: Turn) => (await peers[turn.peer]?.call('work', turn))?.value),
    close: () => host.close(),
  };
}
