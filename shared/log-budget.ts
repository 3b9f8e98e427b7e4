import { Buffer } from 'node:buffer';
import { TRUNCATION_MARK, utf8Prefix } from './reason.js';

/** Holds a run's logs to `logBytes`. Each entry also costs one byte, so that empty ones cannot flood. */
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
    const bytes = Buffer.byteLength(message);
    if (bytes < room) {
      this.#bytesLeft -= bytes + 1;
      return message;
    }
    this.#bytesLeft = 0;
    return utf8Prefix(message, room) + TRUNCATION_MARK;
  }
}
