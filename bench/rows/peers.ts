/**
 * What many loaded peers cost, in speed and in memory.
 * @module
 */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { atRandom, inTurn, loadPeers, PEER_KINDS, type PeerKind } from '../contenders/many-peers.js';
import { newHost } from '../contenders/peerward.js';
import { inScratchFolder, runNode } from '../measure/child.js';
import { interleave, type Side } from '../measure/rounds.js';
import { WARM_UP_MS } from '../measure/speed.js';
import { Traffic } from '../measure/traffic.js';
import type { MemoryReport } from '../probes/peers-memory.js';
import { CALLS, ratio, type Result, type Row } from './row.js';

/** Longer than in other rows, so that a round reaches most of the tenants. */
const ROUND_MS = 700;

const MB_EACH = 'MB each';
const SMALLEST = 'the smallest peer';

function peersSide(name: string, kind: PeerKind, count: number, order: typeof inTurn): Side {
  return {
    name,
    async start() {
      const { bundle } = await kind.build();
      const host = newHost();
      const loadStart = performance.now();
      const pool = await loadPeers(host, bundle, count);
      const loadSeconds = (performance.now() - loadStart) / 1000;

      await new Traffic(pool, inTurn(kind, count), 64).send(2 * count);
      const traffic = new Traffic(pool, order(kind, count), 64);
      await traffic.warmUp(WARM_UP_MS);
      const warmUpRebuilds = host.stats().rebuilds;
      let figures = {};
      return {
        async round() {
          const { callsPerSecond } = await traffic.sendFor(ROUND_MS);
          const { snapshotBytes, rebuilds } = host.stats();
          figures = {
            'seconds to load': loadSeconds,
            'snapshots MB': snapshotBytes / 1e6,
            'rebuilds in warm-up': warmUpRebuilds,
            'rebuilds after': rebuilds - warmUpRebuilds,
          };
          return { [CALLS]: callsPerSecond };
        },
        overall: () => figures,
        close: () => pool.close(),
      };
    },
  };
}

const manyPeers = peersSide('1,000 peers', PEER_KINDS.smallest, 1000, inTurn);
const onePeer = peersSide('one peer', PEER_KINDS.smallest, 1, inTurn);

export const peersRow: Row = {
  name: 'peers',
  title: '1,000 small peers called in turn, 64 in flight',
  targets: [ratio(CALLS, manyPeers, 'at least', 0.8, onePeer)],
  measure: () => interleave([manyPeers, onePeer]),
};

const manyTenants = peersSide("500 tenants' peers", PEER_KINDS.plugin, 500, atRandom);
const oneTenant = peersSide("one tenant's peer", PEER_KINDS.plugin, 1, atRandom);

export const tenantsRow: Row = {
  name: 'tenants',
  title: '500 tenants with five packages each, called at random, 64 in flight',
  note: 'Each plugin bundles lodash, dayjs, zod, js-yaml and papaparse, and has a fee of its own in its source.',
  targets: [ratio(CALLS, manyTenants, 'at least', 0.25, oneTenant)],
  measure: () => interleave([manyTenants, oneTenant]),
};

function memoryOf(name: string, kind: keyof typeof PEER_KINDS, count: number): Promise<Result> {
  return inScratchFolder(async (folder) => {
    const file = join(folder, 'bundle');
    await writeFile(file, (await PEER_KINDS[kind].build()).bundle);
    const { report } = await runNode<MemoryReport>('peers-memory', [kind, file, String(count)], {
      timeoutMs: 120_000,
    });
    const figures = {
      [MB_EACH]: report.residentBytes / 1e6,
      'of which snapshots': report.snapshotBytes / 1e6,
      peers: count,
    };
    return { name, figures };
  });
}

export const memoryRow: Row = {
  name: 'memory',
  title: 'Memory for each loaded peer',
  note: 'One run each. Memory is the growth in resident size of a new process, from one busy peer to all of them.',
  targets: [{ metric: MB_EACH, of: SMALLEST, is: 'under', bound: 0.5 }],
  measure: async () => [
    await memoryOf('a plugin with five packages', 'plugin', 100),
    await memoryOf(SMALLEST, 'smallest', 1000),
  ],
};
