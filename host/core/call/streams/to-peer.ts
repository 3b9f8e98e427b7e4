/**
 * One stream from the application to a peer. Nothing is read until the peer asks. From then on the source is read a
 * little ahead, and further the better the peer keeps up, so that small chunks travel many to a message.
 * @module
 */
import { clearImmediate, setImmediate } from 'node:timers';
import { MAX_WINDOW, WINDOW_LENGTH, type BatchHeader } from '../../../../shared/internal-requests.js';
import { mayHoldBytes } from '../../../../shared/values/decode.js';
import type { GrantMemory } from '../grant-memory.js';
import { brokenWorker } from '../machine/events.js';
import type { Source } from './source.js';
import { Tally } from './tally.js';

/** What a stream needs of its call. */
export interface StreamOwner {
  readonly memory: GrantMemory;
  /** Throws if the chunk cannot cross. */
  encode(chunk: unknown): string;
  answer(request: number, text: string): void;
  /** The source has thrown, which the peer may catch. */
  reject(request: number, thrown: unknown): void;
  failCall(error: unknown): void;
  /** Runs the application's code in the async context that it expects. */
  inContext<Result>(work: () => Result): Result;
}

export class StreamToPeer {
  readonly tally: Tally;
  readonly #owner: StreamOwner;
  /** Absent once it has ended or been closed. */
  #source: Source | undefined;
  #failure: { thrown: unknown } | undefined;
  #hasEnded = false;
  readonly #texts: string[] = [];
  #length = 0;
  #window = 1;
  #isReading = false;
  #request: { id: number; since: number } | undefined;
  #waitedMs = 0;
  #flush: NodeJS.Immediate | undefined;

  constructor(name: string, source: Source, owner: StreamOwner) {
    this.tally = new Tally(name);
    this.#source = source;
    this.#owner = owner;
  }

  get isAwaited(): boolean {
    return this.#request !== undefined;
  }

  /** For how long the peer has waited for the source, in all. */
  get waitedMs(): number {
    return this.#waitedMs + (this.#request ? performance.now() - this.#request.since : 0);
  }

  read(request: number): void {
    if (this.#request) throw brokenWorker('read a stream twice at once');
    this.#request = { id: request, since: performance.now() };
    if (this.#texts.length > 0 || !this.#source) this.#answer();
    void this.#readAhead();
  }

  /** A read that is pending is answered with the stream's end. */
  cancel(): void {
    this.close();
    this.#answer();
  }

  close(): void {
    const source = this.#source;
    this.#source = this.#failure = undefined;
    clearImmediate(this.#flush);
    this.#take();
    // Nobody is left to hear that closing failed.
    if (source) new Promise((resolve) => resolve(this.#owner.inContext(source.close))).catch(() => undefined);
  }

  get #isFull(): boolean {
    return this.#texts.length >= this.#window || this.#length >= WINDOW_LENGTH;
  }

  async #readAhead(): Promise<void> {
    if (this.#isReading) return;
    this.#isReading = true;
    for (let source = this.#source; source && !this.#isFull; source = this.#source) {
      try {
        const { done, value } = (await this.#owner.inContext(source.next)) as {
          done?: boolean;
          value: unknown;
        };
        if (this.#source && done) this.#end();
        else if (this.#source) this.#add(value);
      } catch (thrown) {
        if (this.#source) this.#end({ thrown });
      }
    }
    this.#isReading = false;
  }

  #end(failure?: { thrown: unknown }): void {
    this.#source = undefined;
    this.#failure = failure;
    this.#hasEnded = !failure;
    this.#answer();
  }

  #add(chunk: unknown): void {
    try {
      const text = this.#owner.encode(chunk);
      this.#owner.memory.claim(text.length);
      this.#texts.push(text);
      this.#length += text.length;
    } catch (error) {
      return this.#owner.failCall(error);
    }
    if (this.#isFull) this.#answer();
    // Whatever else the source has ready by then goes in the same message.
    else if (this.#request) this.#flush ??= setImmediate(() => this.#answer());
  }

  #take(): string[] {
    this.#owner.memory.release(this.#length);
    this.#length = 0;
    return this.#texts.splice(0);
  }

  #answer(): void {
    clearImmediate(this.#flush);
    this.#flush = undefined;
    const request = this.#request;
    if (!request) return;
    this.#waitedMs = this.waitedMs;
    this.#request = undefined;
    if (this.#isFull) this.#window = Math.min(2 * this.#window, MAX_WINDOW);
    const texts = this.#take();
    if (texts.length === 0 && this.#failure) return this.#owner.reject(request.id, this.#failure.thrown);

    for (const text of texts) this.tally.add(text);
    this.tally.isComplete = this.#hasEnded;
    const header: BatchHeader = {
      lengths: texts.map((text) => text.length),
      isPlain: !texts.some(mayHoldBytes),
      isLast: !this.#source && !this.#failure,
    };
    this.#owner.answer(request.id, `${JSON.stringify(header)}\n${texts.join('')}`);
  }
}
