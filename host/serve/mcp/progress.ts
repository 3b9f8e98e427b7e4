/**
 * The progress notifications of one request. A client may give up on a request that is silent, so one is sent at
 * intervals even when nothing happens.
 * @module
 */
import { boundReason } from '../../../shared/reason.js';

/** Least time between two notifications. A script can log far faster than a client can show it. */
const MIN_INTERVAL_MS = 100;

/** Most time between two notifications. */
const HEARTBEAT_MS = 1000;

/** A notification has the latest lines, each cut to a reason's length. */
const MAX_LINES = 10;

type Send = (update: { progress: number; message: string }) => Promise<void>;

export class Progress {
  readonly #send: Send;
  readonly #startedAt = performance.now();
  #sentAt = -Infinity;
  #count = 0;
  #lines: string[] = [];
  #skipped = 0;
  #timer: NodeJS.Timeout | undefined;
  /** While a notification waits for the client to read, no other is queued behind it. */
  #sending: Promise<void> | undefined;
  #hasEnded = false;

  constructor(send: Send) {
    this.#send = send;
    this.#schedule();
  }

  /** `line` must be redacted already. */
  report(line: string): void {
    if (this.#hasEnded) return;
    this.#lines.push(boundReason(line));
    if (this.#lines.length > MAX_LINES) {
      this.#lines.shift();
      this.#skipped += 1;
    }
    if (this.#lines.length === 1) this.#schedule();
  }

  /** Nothing is sent once this has resolved. */
  async end(): Promise<void> {
    this.#hasEnded = true;
    clearTimeout(this.#timer);
    await this.#sending;
  }

  #schedule(): void {
    if (this.#hasEnded || this.#sending) return;
    clearTimeout(this.#timer);
    const delay = this.#lines.length > 0 ? this.#sentAt + MIN_INTERVAL_MS - performance.now() : HEARTBEAT_MS;
    if (delay <= 0) void this.#flush();
    else this.#timer = setTimeout(() => void this.#flush(), delay);
  }

  #takeMessage(): string {
    const lines = this.#lines.splice(0);
    if (this.#skipped > 0) lines.unshift(`(${this.#skipped} earlier lines left out)`);
    this.#skipped = 0;
    return lines.join('\n') || `Still running after ${Math.round((this.#sentAt - this.#startedAt) / 1000)} s`;
  }

  async #flush(): Promise<void> {
    this.#sentAt = performance.now();
    this.#count += 1;
    // This fails only when the connection has ended, which ends the request too.
    this.#sending = this.#send({ progress: this.#count, message: this.#takeMessage() }).catch(
      () => undefined,
    );
    await this.#sending;
    this.#sending = undefined;
    this.#schedule();
  }
}
