/**
 * The gateway's clock, as the handshake told it, and the deadlines that it will accept. A call whose
 * deadline it refuses does not run, so both ends of the window have a margin.
 * @module
 */
import { MAX_DEADLINE_MS } from '../../../../shared/wire/request.js';

const FURTHEST_MS = MAX_DEADLINE_MS - 1000;

/** Time for a frame to reach a busy gateway: this, and a millisecond for each kilobyte under way. */
const TRAVEL_MS = 2000;
const BYTES_PER_MS = 1000;

/** Two clocks drift apart by far less than the margins in this time. */
const TRUSTED_FOR_MS = 10 * 60_000;
const MAX_JUMP_MS = 500;

export class ServerClock {
  readonly #serverStart: number;
  readonly #start = performance.now();
  readonly #wallStart = Date.now();

  constructor(serverNow: number) {
    this.#serverStart = serverNow;
  }

  /** It lags by the time that the verdict took to arrive. */
  now(): number {
    return Math.floor(this.#serverStart + performance.now() - this.#start);
  }

  /** False once the reading is old, or this machine has slept or had its clock set. */
  get isTrusted(): boolean {
    const age = performance.now() - this.#start;
    return age < TRUSTED_FOR_MS && Math.abs(Date.now() - this.#wallStart - age) < MAX_JUMP_MS;
  }

  /** `dueAt` is by `performance.now()`. */
  deadlineFor(dueAt: number, bytesUnderWay: number): number {
    const remaining = Math.max(0, dueAt - performance.now());
    return (
      this.now() + Math.min(FURTHEST_MS, Math.ceil(remaining + TRAVEL_MS + bytesUnderWay / BYTES_PER_MS))
    );
  }
}
