import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Contender } from '../contenders/contender.js';
import { peerFrames } from '../contenders/peerward.js';
import { piscina } from '../contenders/piscina.js';
import { KIB, order } from '../inputs.js';
import { interleave, type Side } from '../measure/rounds.js';
import { WARM_UP_MS } from '../measure/speed.js';
import { echoing, Traffic } from '../measure/traffic.js';
import type { Figures, Row } from './row.js';

const DELAY_P99 = 'delay p99 ms';
const ROUND_MS = 700;
const NS_PER_MS = 1e6;

/** The monitor records the gaps between its ticks, so it needs one before the work and one after. */
const TICK_WAIT_MS = 3;

async function watchedRound(traffic: Traffic): Promise<Figures> {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  const { callsPerSecond } = await traffic.sendFor(ROUND_MS, async (timed) => {
    delay.enable();
    await sleep(TICK_WAIT_MS);
    await timed();
    await sleep(TICK_WAIT_MS);
    delay.disable();
  });
  return {
    [DELAY_P99]: delay.percentile(99) / NS_PER_MS,
    'longest ms': delay.max / NS_PER_MS,
    'calls/s meanwhile': callsPerSecond,
  };
}

function delaySide(contender: Contender): Side {
  return {
    name: contender.name,
    async start() {
      const pool = await contender.open('echo');
      const cases = echoing((variant) => order(variant, 64 * KIB));
      const traffic = new Traffic(pool, cases, 64);
      await traffic.warmUp(WARM_UP_MS);
      return { round: () => watchedRound(traffic), close: () => pool.close() };
    },
  };
}

export const loopDelayRow: Row = {
  name: 'delay',
  title: "The host's event-loop delay under 64 KiB messages, 64 in flight",
  note: 'The gap between ticks of a 1 ms timer, so an idle loop shows about 1.',
  targets: [{ metric: DELAY_P99, of: peerFrames.name, is: 'under', bound: 10 }],
  measure: () => interleave([peerFrames, piscina].map(delaySide)),
};
