/**
 * A script that has never been seen before, in every call.
 * @module
 */
import { type Contender, directly } from '../contenders/contender.js';
import { newHost } from '../contenders/peerward.js';
import { inputStatement, run, runPool } from '../contenders/run.js';
import { race } from '../measure/speed.js';
import type { Case } from '../measure/traffic.js';
import { CALLS, ratio, type Row } from './row.js';

const INPUT = { prices: [120, 250, 630] };
const SUM = 1000;

const hostRun: Contender = {
  name: 'peerward host.run',
  async open() {
    const host = newHost();
    return {
      prepare: directly(async (script: string) => (await host.run(script, { input: INPUT })).value),
      close: () => host.close(),
    };
  },
};

const runScripts: Contender = {
  name: run.name,
  open: async () =>
    runPool(
      (script: string) => `${inputStatement(INPUT)} ${script}`,
      (value) => value,
    ),
};

let scriptsMade = 0;

function newScript(): Case {
  const fee = scriptsMade++;
  return { input: `return input.prices.reduce((sum, price) => sum + price, ${fee});`, expected: SUM + fee };
}

export const scriptsRow: Row = {
  name: 'scripts',
  title: 'A new small JavaScript script in each call, 64 in flight',
  targets: [ratio(CALLS, hostRun, 'at least', 10, run)],
  measure: () => race([hostRun, runScripts], { job: '', cases: newScript, inFlight: 64, latency: true }),
};
