import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buildPeer } from 'peerward';
import { moduleUrl } from '../built.js';
import { peerCall } from '../contenders/peerward.js';
import { piscina } from '../contenders/piscina.js';
import { run } from '../contenders/run.js';
import { order } from '../inputs.js';
import { inScratchFolder, runNode } from '../measure/child.js';
import { interleave, type Side } from '../measure/rounds.js';
import { checkAnswer } from '../measure/traffic.js';
import { type Figures, ratio, type Row } from './row.js';

const FIRST_RESULT = 'ms to first result';

function startSide(name: string, file: string, ...args: string[]): Side {
  const input = order(0, 256);
  async function round(): Promise<Figures> {
    const { report, firstOutputMs } = await runNode(file, [JSON.stringify(input), ...args]);
    checkAnswer(report, input);
    return { [FIRST_RESULT]: firstOutputMs };
  }
  return {
    name,
    async start() {
      await round();
      return { round };
    },
  };
}

export const startupRow: Row = {
  name: 'startup',
  title: 'From starting a process to its first result',
  note: "peerward loads a bundle that was built beforehand. Node's own start is included.",
  targets: [
    ratio(FIRST_RESULT, peerCall, 'at most', 2, piscina),
    ratio(FIRST_RESULT, peerCall, 'under', 1, run),
  ],
  measure: () =>
    inScratchFolder(async (folder) => {
      const bundleFile = join(folder, 'echo.peer');
      await writeFile(bundleFile, (await buildPeer(moduleUrl('echo'))).bundle);
      return interleave([
        startSide(peerCall.name, 'start-peerward', bundleFile),
        startSide(piscina.name, 'start-piscina'),
        startSide(run.name, 'start-run'),
      ]);
    }),
};
