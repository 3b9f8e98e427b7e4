/**
 * Matches receipts to calls. Its own memory is taken at the start, so it adds nothing to what is measured.
 * @module
 */
import { hash } from 'node:crypto';
import type { Receipt } from 'peerward';

export interface Entry {
  receipt: Promise<Receipt>;
  /** For a call that turns out to be owed no receipt. */
  withdraw(): void;
}

export class Ledger {
  /** By input digest, which no two calls share. */
  readonly #awaited = new Map<string, (receipt: Receipt) => void>();
  /** The last 64 bits of each id. */
  readonly #ids: BigUint64Array;
  #recorded = 0;
  #unawaited = 0;

  constructor(calls: number) {
    this.#ids = new BigUint64Array(calls).fill(1n);
  }

  open(input: unknown): Entry {
    const digest = `sha256:${hash('sha256', JSON.stringify(input))}`;
    return {
      receipt: new Promise((resolve) => this.#awaited.set(digest, resolve)),
      withdraw: () => this.#awaited.delete(digest),
    };
  }

  record(receipt: Receipt): void {
    const digest = receipt.inputDigest ?? '';
    const deliver = this.#awaited.get(digest);
    if (!deliver) return void this.#unawaited++;
    this.#awaited.delete(digest);
    this.#ids[this.#recorded++] = BigInt(`0x${receipt.id.replaceAll('-', '').slice(-16)}`);
    deliver(receipt);
  }

  /** Receipts for a call that had one already, and those with the id of another. */
  countRepeats(): number {
    const ids = this.#ids.subarray(0, this.#recorded);
    return this.#unawaited + ids.length - new Set(ids).size;
  }
}
