/**
 * The values that an operation yields, on their way to the caller of `peer.stream`. The peer may yield only as many as it
 * has been given room for, and gets more room as the caller reads.
 * @module
 */
import Denque from 'denque';
import type { PeerwardError } from '../../../../shared/errors.js';
import { FIRST_WINDOW, MAX_WINDOW, WINDOW_LENGTH } from '../../../../shared/internal-requests.js';
import { brokenWorker } from '../machine/events.js';
import type { StreamOwner } from './to-peer.js';
import { Tally } from './tally.js';

interface Chunk {
  value: unknown;
  /** About the memory that it takes. */
  bytes: number;
}

interface Reader {
  resolve(result: IteratorResult<unknown>): void;
  reject(error: PeerwardError): void;
}

const DONE = { done: true, value: undefined } as const;

export class StreamFromPeer {
  readonly tally = new Tally('output');
  /** Set while the call is running. */
  owner: Pick<StreamOwner, 'memory' | 'answer'> | undefined;
  readonly #chunks = new Denque<Chunk>();
  readonly #readers = new Denque<Reader>();
  #bytes = 0;
  #window = FIRST_WINDOW;
  #roomLeft = FIRST_WINDOW;
  #request: { id: number; since: number } | undefined;
  #waitedMs = 0;
  /** The error is thrown to one reader. */
  #ending: { error?: PeerwardError | undefined } | undefined;

  get isAwaited(): boolean {
    return this.#request !== undefined;
  }

  /** For how long the peer has waited for the caller to read, in all. */
  get waitedMs(): number {
    return this.#waitedMs + (this.#request ? performance.now() - this.#request.since : 0);
  }

  add(text: string, chunk: Chunk): void {
    if (--this.#roomLeft < 0) throw brokenWorker('yielded more than there was room for');
    this.tally.add(text);
    const reader = this.#readers.shift();
    if (reader) return reader.resolve({ done: false, value: chunk.value });
    this.owner?.memory.claim(chunk.bytes);
    this.#chunks.push(chunk);
    this.#bytes += chunk.bytes;
  }

  askForRoom(request: number): void {
    if (this.#request) throw brokenWorker('asked for room twice at once');
    this.#request = { id: request, since: performance.now() };
    this.#offerRoom();
  }

  /** What has been yielded can still be read, and then the stream ends or throws. */
  end(error?: PeerwardError): void {
    this.#ending ??= { error };
    for (let reader = this.#readers.shift(); reader; reader = this.#readers.shift()) this.#finish(reader);
  }

  /** The caller wants no more. */
  discard(): void {
    this.#chunks.clear();
    this.#ending = {};
    this.end();
  }

  next(): Promise<IteratorResult<unknown>> {
    return new Promise((resolve, reject) => {
      const chunk = this.#chunks.shift();
      if (!chunk && this.#ending) return this.#finish({ resolve, reject });
      if (!chunk) return void this.#readers.push({ resolve, reject });
      resolve({ done: false, value: chunk.value });
      this.#bytes -= chunk.bytes;
      this.owner?.memory.release(chunk.bytes);
      this.#offerRoom();
    });
  }

  #finish(reader: Reader): void {
    const error = this.#ending?.error;
    this.#ending = {};
    if (error) reader.reject(error);
    else reader.resolve(DONE);
  }

  #offerRoom(): void {
    const request = this.#request;
    if (!request || this.#chunks.length > this.#window / 2 || this.#bytes > WINDOW_LENGTH) return;
    this.#waitedMs = this.waitedMs;
    this.#request = undefined;
    this.#roomLeft = this.#window = Math.min(2 * this.#window, MAX_WINDOW);
    this.owner?.answer(request.id, String(this.#window));
  }
}
