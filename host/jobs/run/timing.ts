/**
 * The times by which jobs are run.
 * @module
 */

export interface Timing {
  /** How long a job is left to a process that has gone silent. Its owner renews the lease after a third of this. */
  leaseMs: number;
  /** How often a process looks for due jobs, and a running job for answers and cancels. */
  sweepMs: number;
  /** A longer timer suspends its job. */
  longTimerMs: number;
}

const DEFAULT_TIMING: Timing = { leaseMs: 30_000, sweepMs: 1000, longTimerMs: 3000 };

/** Tests pass shorter times under this key of the options. */
const TIMING_KEY = Symbol.for('peerward.jobs.timing');

export function timingIn(options: object): Timing {
  return { ...DEFAULT_TIMING, ...(Reflect.get(options, TIMING_KEY) as Partial<Timing> | undefined) };
}
