/**
 * Bounds the memory that the host holds for a call's grants: the arguments of those that have not answered, and
 * the answers that the peer has not yet taken. A peer chooses both, and neither is inside its sandbox.
 * @module
 */
import { getHeapStatistics } from 'node:v8';
import { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { fitsFairly } from '../scheduling/backlog.js';

/**
 * For all calls together, of every host, since they share one heap. Calls that hold little may take the total to
 * twice this, and a character can take two bytes.
 */
const SHARED_BYTES = getHeapStatistics().heap_size_limit / 6;

let totalBytes = 0;
let holders = 0;

export class GrantMemory {
  readonly #memoryMb: number;
  #bytes = 0;

  constructor(memoryMb: number) {
    this.#memoryMb = memoryMb;
  }

  /** Throws `ERR_MEMORY` if there is no room. */
  claim(bytes: number): void {
    const wanted = this.#bytes + bytes;
    if (wanted > this.#memoryMb * BYTES_PER_MB) {
      const problem = `the arguments and unread results of the call's grants need more than the peer's ${this.#memoryMb} MB`;
      throw new PeerwardError(
        'ERR_MEMORY',
        `${problem}; await some grant calls before starting more, or raise limits.memoryMb`,
      );
    }
    if (!fitsFairly(totalBytes + bytes, wanted, holders + (this.#bytes === 0 ? 1 : 0), SHARED_BYTES)) {
      const problem =
        "the arguments and unread results of all calls' grants fill their share of the application's heap";
      const message = `${problem}; make fewer calls at once, or raise --max-old-space-size`;
      throw new PeerwardError('ERR_MEMORY', message, { fault: 'host' });
    }
    this.#set(wanted);
  }

  release(bytes: number): void {
    this.#set(Math.max(0, this.#bytes - bytes));
  }

  releaseAll(): void {
    this.#set(0);
  }

  #set(bytes: number): void {
    holders += Math.sign(bytes) - Math.sign(this.#bytes);
    totalBytes += bytes - this.#bytes;
    this.#bytes = bytes;
  }
}
