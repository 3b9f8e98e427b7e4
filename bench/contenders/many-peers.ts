/**
 * Many peers with different code. Each adds its own number to the answer, so another's answer is a wrong one.
 * @module
 */
import { buildPeer, type Host, type Peer } from 'peerward';
import { moduleUrl } from '../built.js';
import type { Case, Cases } from '../measure/traffic.js';
import { directly, type Pool, WORKERS } from './contender.js';

/** Stands for a peer's number in the one bundle that is built. */
const PLACEHOLDER = '918273645';

interface Turn {
  peer: number;
  input: unknown;
}

export interface PeerKind {
  /** A build for each peer would take longer than all that is measured, so their bundles are edited copies of this one. */
  build(): Promise<{ bundle: string }>;
  caseFor(peer: number, call: number): Case;
}

export const PEER_KINDS = {
  smallest: {
    build: () => buildPeer({ source: `export const work = ({ cents }) => cents + ${PLACEHOLDER};` }),
    caseFor: (peer, call) => ({ input: { peer, cents: call }, expected: call + peer }),
  },
  plugin: {
    build: () => buildPeer(moduleUrl('plugin')),
    caseFor: (peer, call) => ({
      input: { csv: `sku,cents\nA-100,${call}\nB-200,399`, date: '2024-03-20' },
      expected: { cents: call + 399 + peer, due: '2024-04-03' },
    }),
  },
} satisfies Record<string, PeerKind>;

function turnOf(kind: PeerKind, peer: number, call: number): Case {
  const { input, expected } = kind.caseFor(peer, call);
  return { input: { peer, input } satisfies Turn, expected };
}

export function inTurn(kind: PeerKind, peers: number): Cases {
  return (call) => turnOf(kind, call % peers, call);
}

/** Each peer is as likely as any other, and the order is the same on every run. */
export function atRandom(kind: PeerKind, peers: number): Cases {
  let state = 1;
  return (call) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return turnOf(kind, Math.floor((state / 2 ** 32) * peers), call);
  };
}

/** Loads `count` copies of a kind's bundle, as many at once as there are workers. */
export async function loadPeers(host: Host, bundle: string, count: number): Promise<Pool> {
  const peers: Peer[] = [];
  let next = 0;
  async function keepLoading(): Promise<void> {
    while (next < count) {
      const peer = next++;
      peers[peer] = await host.load({ bundle: bundle.replace(PLACEHOLDER, String(peer)) });
    }
  }
  await Promise.all(Array.from({ length: WORKERS }, keepLoading));
  return {
    prepare: directly(async ({ peer, input }: Turn) => (await peers[peer]?.call('work', input))?.value),
    close: () => host.close(),
  };
}
