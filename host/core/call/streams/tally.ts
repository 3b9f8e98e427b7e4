/**
 * The running digest and the count of one stream, for the receipt.
 * @module
 */
import { createHash } from 'node:crypto';
import type { StreamRecord } from '../../../../shared/receipt.js';

export class Tally {
  isComplete = false;
  readonly #hash = createHash('sha256');
  #chunks = 0;

  constructor(readonly name: string) {}

  /** JSON text holds no line break, so one after each chunk keeps them apart. */
  add(text: string): void {
    this.#hash.update(text).update('\n');
    this.#chunks++;
  }

  toRecord(): StreamRecord {
    const digest = `sha256:${this.#hash.copy().digest('hex')}`;
    return { name: this.name, chunks: this.#chunks, digest, complete: this.isComplete };
  }
}
