import { Buffer } from 'node:buffer';
import { TRUNCATION_MARK, utf8Prefix } from './reason.js';

/** Each entry is a message that the host must handle, so even an empty one costs this much. */
const MIN_ENTRY_BYTES = 4;

/** Holds a run's logs to `logBytes`. Each entry costs its text and one byte more. */
export class LogBudget {
  #bytesLeft: number;

  constructor(logBytes: number) {
    this.#bytesLeft = logBytes;
  }

  get isSpent(): boolean {
    return this.#bytesLeft <= TRUNCATION_MARK.length;
  }

  /** Returns the message, or the start of it with a mark if it is the last that there is room for. */
  fit(message: string): string | undefined {
    if (this.isSpent) return undefined;
    const room = this.#bytesLeft - TRUNCATION_MARK.length - 1;
    const cost = Math.max(Buffer.byteLength(message) + 1, MIN_ENTRY_BYTES);
    if (cost <= room) {
      this.#bytesLeft -= cost;
      return message;
    }
    this.#bytesLeft = 0;
    return utf8Prefix(message, room) + TRUNCATION_MARK;
  }
}
