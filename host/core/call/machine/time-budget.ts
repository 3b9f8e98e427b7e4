/**
 * The time that has been charged to a run, and what its limits leave.
 *
 * Turns are charged, and so is waiting for a grant or a timer. Waiting for a worker is not, nor is a pause of
 * the process. `timeoutMs` bounds the wall time of all that is charged, and `cpuMs` its processor time.
 * @module
 */
import { PeerwardError } from '../../../../shared/errors.js';

export interface TimeLimits {
  timeoutMs: number;
  cpuMs: number;
  /** A frame's own deadline, on the monotonic clock. */
  endsAt?: number | undefined;
}

/** To the microsecond. */
export function roundMs(ms: number): number {
  return Math.round(ms * 1000) / 1000;
}

export class TimeBudget {
  /** The processor time of its turns. */
  cpuMs = 0;
  /** The wall time of its turns. */
  turnsMs = 0;
  /** Time spent on its slow tasks. It counts as the run's own, and has also been charged as waiting. */
  taskMs = 0;
  waitedMs = 0;
  /** The monotonic clock, as of the latest event. */
  now = 0;

  constructor(readonly limits: TimeLimits) {}

  /** How long the run may go on, waiting or in a turn. */
  get timeLeftMs(): number {
    return Math.min(this.#timeoutLeftMs, this.untilDeadlineMs);
  }

  get untilDeadlineMs(): number {
    return (this.limits.endsAt ?? Infinity) - this.now;
  }

  get #timeoutLeftMs(): number {
    return this.limits.timeoutMs - this.turnsMs - this.waitedMs;
  }

  get cpuLeftMs(): number {
    return this.limits.cpuMs - this.cpuMs - this.taskMs;
  }

  /** Names the limit that is nearest to being spent. */
  timeoutError(cause?: unknown, awaited?: string, hasReturned = false): PeerwardError {
    const { timeoutMs, cpuMs } = this.limits;
    const options = cause === undefined ? {} : { cause };
    let message = `the peer took longer than ${timeoutMs} ms; make it faster, or raise limits.timeoutMs`;
    if (awaited)
      message = `the call was still waiting for ${awaited} after ${timeoutMs} ms; if that is not too long, raise limits.timeoutMs`;
    if (hasReturned)
      message = `the operation returned, but work that it did not await was still waiting for ${awaited} after ${timeoutMs} ms; stop that work before returning, or raise limits.timeoutMs`;
    if (this.untilDeadlineMs < Math.min(this.#timeoutLeftMs, this.cpuLeftMs)) {
      message = "the request's deadline passed; send it with a later deadline";
    } else if (!awaited && this.cpuLeftMs < this.#timeoutLeftMs) {
      message = `the peer used more than ${cpuMs} ms of processor time; make it faster, or raise limits.cpuMs`;
    }
    return new PeerwardError('ERR_TIMEOUT', message, options);
  }
}
