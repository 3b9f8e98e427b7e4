/**
 * A run's time: what has been charged to it, and what its limits leave.
 *
 * Turns are charged, and so is waiting for a grant or a timer. Waiting for a worker is not.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';

export interface TimeLimits {
  timeoutMs: number;
  cpuMs: number;
  /** A frame's own deadline, in Unix milliseconds. */
  deadline?: number | undefined;
}

export class RunClock {
  /** Time spent in turns. */
  cpuMs = 0;
  #waitedMs = 0;

  constructor(readonly limits: TimeLimits) {}

  /** How long the run may go on waiting. */
  get timeLeftMs(): number {
    return this.limits.timeoutMs - this.cpuMs - this.#waitedMs;
  }

  /** How long its next turn may last. */
  get budgetMs(): number {
    return Math.min(this.timeLeftMs, this.#cpuLeftMs, this.untilDeadlineMs);
  }

  get untilDeadlineMs(): number {
    const { deadline } = this.limits;
    return deadline === undefined ? Infinity : deadline - Date.now();
  }

  get #cpuLeftMs(): number {
    return this.limits.cpuMs - this.cpuMs;
  }

  reset(): void {
    this.cpuMs = this.#waitedMs = 0;
  }

  chargeWait(ms: number): void {
    this.#waitedMs += ms;
  }

  /** Names the limit that is nearest to being spent. */
  timeoutError(cause?: unknown, awaited?: string): PeerwardError {
    const { timeoutMs, cpuMs } = this.limits;
    const options = cause === undefined ? {} : { cause };
    let message = `the peer took longer than ${timeoutMs} ms; make it faster, or raise limits.timeoutMs`;
    if (awaited)
      message = `the call was still waiting for ${awaited} after ${timeoutMs} ms; if that is not too long, raise limits.timeoutMs`;
    if (this.untilDeadlineMs < Math.min(this.timeLeftMs, this.#cpuLeftMs)) {
      message = "the request's deadline passed; give it a later one";
    } else if (this.#cpuLeftMs < this.timeLeftMs) {
      message = `the peer ran for more than ${cpuMs} ms of its own time; make it faster, or raise limits.cpuMs`;
    }
    return new PeerwardError('ERR_TIMEOUT', message, options);
  }
}
