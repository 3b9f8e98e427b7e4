/**
 * Makes a side that measures a contender's throughput, its latency, or both.
 * @module
 */
import type { Contender } from '../contenders/contender.js';
import { CALLS, type Figures, P50, P99, type Result, SAMPLES } from '../rows/row.js';
import { interleave, percentile, type Side } from './rounds.js';
import { type Cases, Traffic } from './traffic.js';

/** Compilers on the host and in each worker take some seconds to settle when they share two cores. */
export const WARM_UP_MS = 3000;
export const ROUND_MS = 350;
const LATENCY_ROUND_MS = 150;

export interface Workload {
  job: string;
  cases: Cases;
  /** Measures calls a second, with this many in flight. */
  inFlight?: number;
  /** Measures latency, with one in flight. */
  latency?: boolean;
  /** Replaces the length of a round, for slow calls. */
  roundMs?: number;
}

export function speedSide(contender: Contender, { job, cases, inFlight, latency, roundMs }: Workload): Side {
  return {
    name: contender.name,
    async start() {
      const pool = await contender.open(job);
      const many = new Traffic(pool, cases, inFlight ?? 1);
      const single = inFlight ? new Traffic(pool, cases, 1) : many;
      await many.warmUp(Math.max(WARM_UP_MS, 3 * (roundMs ?? 0)));
      if (latency && inFlight) await single.warmUp(LATENCY_ROUND_MS);

      const latenciesMs: number[][] = [];
      return {
        async round() {
          const figures: Figures = {};
          if (inFlight) figures[CALLS] = (await many.sendFor(roundMs ?? ROUND_MS)).callsPerSecond;
          if (latency) {
            const timing = await single.sendFor(roundMs ?? LATENCY_ROUND_MS);
            latenciesMs.push(timing.latenciesMs);
            figures[P50] = percentile(timing.latenciesMs, 50);
          }
          return figures;
        },
        overall(): Figures {
          const all = latenciesMs.flat();
          return latency ? { [P99]: percentile(all, 99), [SAMPLES]: all.length } : {};
        },
        close: () => pool.close(),
      };
    },
  };
}

export function race(contenders: readonly Contender[], workload: Workload): Promise<Result[]> {
  return interleave(contenders.map((contender) => speedSide(contender, workload)));
}
