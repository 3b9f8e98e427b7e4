/**
 * Bounds the calls that are waiting to start, in number and in bytes.
 *
 * When the queue is full, a peer that holds less than an even share of it is still let in, up to twice
 * the bound. So one peer's flood refuses its own calls, and not those of others.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';

/** Input that may be queued, as characters of JSON. It holds four of the largest messages. */
const MAX_QUEUED_LENGTH = 256 * BYTES_PER_MB;

export interface Share {
  calls: number;
  length: number;
}

/** Past `bound`, only one who would hold no more than an even share is let in, and only up to twice the bound. */
export function fitsFairly(total: number, own: number, shares: number, bound: number): boolean {
  return total <= bound || (total <= 2 * bound && own <= Math.ceil(bound / shares));
}

export class Backlog {
  readonly #maxCalls: number;
  readonly #total: Share = { calls: 0, length: 0 };
  #sharesInUse = 0;

  constructor(maxCalls: number) {
    this.#maxCalls = maxCalls;
  }

  get calls(): number {
    return this.#total.calls;
  }

  /** Throws `ERR_BUSY` unless one more call with an input of `length` may wait. */
  checkRoom(share: Share, length: number): void {
    if (!this.#fits(share, 'calls', 1, this.#maxCalls)) {
      const message = `the queue is full (${this.#maxCalls} calls); try again later, or raise maxQueue`;
      throw new PeerwardError('ERR_BUSY', message);
    }
    if (!this.#fits(share, 'length', length, MAX_QUEUED_LENGTH)) {
      const message = `the queue is full (${MAX_QUEUED_LENGTH / BYTES_PER_MB} MB of input); try again later`;
      throw new PeerwardError('ERR_BUSY', message);
    }
  }

  add(share: Share, length: number): void {
    if (share.calls++ === 0) this.#sharesInUse++;
    share.length += length;
    this.#total.calls++;
    this.#total.length += length;
  }

  remove(share: Share, length: number): void {
    if (--share.calls === 0) this.#sharesInUse--;
    share.length -= length;
    this.#total.calls--;
    this.#total.length -= length;
  }

  #fits(share: Share, measure: keyof Share, added: number, bound: number): boolean {
    const shares = this.#sharesInUse + (share.calls === 0 ? 1 : 0);
    return fitsFairly(this.#total[measure] + added, share[measure] + added, shares, bound);
  }
}
