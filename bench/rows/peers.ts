/**
 * What a thousand loaded peers cost, in speed and in memory.
 * @module
 */
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buildPeers, inTurn, loadPeers, PEERS } from '../contenders/many-peers.js';
import { newHost } from '../contenders/peerward.js';
import { inScratchFolder, runNode } from '../measure/child.js';
import { interleave, type Side } from '../measure/rounds.js';
import { ROUND_MS, WARM_UP_MS } from '../measure/speed.js';
import { Traffic } from '../measure/traffic.js';
import { CALLS, type Figures, type Row } from './row.js';

const MANY = '1,000 peers';
const ONE = 'one peer';
const MB_EACH = 'MB each';

function peersSide(name: string, bundles: string[], moreFigures?: () => Promise<Figures>): Side {
  return {
    name,
    async start() {
      const pool = await loadPeers(newHost(), bundles);
      const traffic = new Traffic(pool, inTurn(bundles.length), 64);
      await traffic.send(2 * PEERS);
      await traffic.warmUp(WARM_UP_MS);
      return {
        async round() {
          const { callsPerSecond } = await traffic.sendFor(ROUND_MS);
          return { [CALLS]: callsPerSecond, ...(await moreFigures?.()) };
        },
        close: () => pool.close(),
      };
    },
  };
}

export const peersRow: Row = {
  name: 'peers',
  title: '1,000 small peers called in turn, 64 in flight',
  note: 'Memory is the growth in resident size of a new process, from one busy peer to all of them.',
  targets: [
    { metric: CALLS, of: MANY, to: ONE, is: 'at least', bound: 0.8 },
    { metric: MB_EACH, of: MANY, is: 'under', bound: 0.5 },
  ],
  measure: () =>
    inScratchFolder(async (folder) => {
      const bundles = await buildPeers();
      const file = join(folder, 'bundles.json');
      await writeFile(file, JSON.stringify(bundles));
      const memory = async (): Promise<Figures> => {
        const { report: bytes } = await runNode<number>('peers-memory', [file]);
        return { [MB_EACH]: bytes / 1e6 };
      };
      return interleave([peersSide(MANY, bundles, memory), peersSide(ONE, bundles.slice(0, 1))]);
    }),
};
