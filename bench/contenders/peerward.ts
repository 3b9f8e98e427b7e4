/**
 * peerward through each of its doors, with default options but for the workers and the deadline.
 * @module
 */
import { randomBytes } from 'node:crypto';
import { createHost, type Host, type LoadOptions, type Peer } from 'peerward';
import { openSession } from 'peerward/wire';
import { moduleUrl } from '../built.js';
import { scopeFor } from '../scope.js';
import { type Batch, type Contender, directly, grants, type Pool, TIMEOUT_MS, WORKERS } from './contender.js';

export function newHost(ledger?: object): Host {
  return createHost({ workers: WORKERS, limits: { timeoutMs: TIMEOUT_MS }, ledger });
}

function door(
  name: string,
  where: Pick<LoadOptions, 'isolation' | 'state'>,
  enter: (peer: Peer) => Pool['prepare'],
): Contender {
  return {
    name,
    async open(job) {
      const host = newHost();
      const peer = await host.load(moduleUrl(job), { ...where, grants: { next: grants.next } });
      return { prepare: enter(peer), close: () => host.close() };
    },
  };
}

export function calls(peer: Peer): Pool['prepare'] {
  return directly(async (input) => (await peer.call('work', input)).value);
}

/** Sealing requests and opening replies is the remote caller's work, so it is not timed. */
function frames(peer: Peer, inputs: readonly unknown[]): Batch {
  const scope = scopeFor(randomBytes(32));
  const caller = openSession(scope);
  const session = peer.accept(scope);
  const sealed = inputs.map((input) => caller.request(JSON.stringify(input)).frame);
  return {
    send: (index) => session.exchange(sealed[index] as Uint8Array),
    read(reply) {
      const { output, observation } = caller.receive(reply as Uint8Array);
      if (typeof output !== 'string') throw new Error(`a frame failed: ${observation.failure?.code}`);
      return JSON.parse(output);
    },
  };
}

export const peerCall = door('peerward call', {}, calls);
export const peerFrames = door('peerward frames', {}, (peer) => (inputs) => frames(peer, inputs));
export const peerProcess = door('peerward process', { isolation: 'process' }, calls);
export const peerShared = door('peerward process, shared', { isolation: 'process', state: 'shared' }, calls);

function structuredDoor(name: string, where: Pick<LoadOptions, 'isolation' | 'state'>): Contender {
  return {
    name,
    async open(job) {
      const host = newHost();
      const peer = await host.load(moduleUrl(job), { ...where, values: 'structured' });
      const prepare = directly(async (input) => (await peer.call('work', input)).value);
      return { prepare, close: () => host.close() };
    },
  };
}

export const structuredPeers = [
  structuredDoor(peerCall.name, {}),
  structuredDoor(peerProcess.name, { isolation: 'process' }),
  structuredDoor(peerShared.name, { isolation: 'process', state: 'shared' }),
];
