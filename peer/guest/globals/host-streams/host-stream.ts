/**
 * A stream that the application sends, as the peer sees it: an async iterator. Chunks arrive in batches, and each is
 * decoded when it is taken.
 * @module
 */
import { StreamRequest, type BatchHeader } from '../../../../shared/internal-requests.js';
import { BYTES_KEY } from '../../../../shared/values/format.js';
import type { HostLink, ValueChannel } from '../../host-link.js';

// Taken now, because a peer may replace it later.
const { parse } = JSON;

/** QuickJS has this, and Node 20 does not. */
const { fromBase64 } = Uint8Array as { fromBase64?: (text: string) => Uint8Array };

const [OPEN_BYTES, CLOSE_BYTES] = [`{"${BYTES_KEY}":"`, '"}'];

interface Batch extends BatchHeader {
  text: string;
  /** Of the next chunk: its place in `lengths`, and in `text`. */
  index: number;
  offset: number;
}

function readBatch(text: string): Batch {
  const lineEnd = text.indexOf('\n');
  return { ...(parse(text.slice(0, lineEnd)) as BatchHeader), text, index: 0, offset: lineEnd + 1 };
}

/**
 * Reads a chunk that is bytes and nothing else without parsing it as JSON, which takes as long as the base64 does.
 * The host wrote the text, so it starts like this only if that is all it holds.
 */
function bytesIn(text: string): Uint8Array | undefined {
  if (!fromBase64 || !text.startsWith(OPEN_BYTES)) return undefined;
  return fromBase64(text.slice(OPEN_BYTES.length, -CLOSE_BYTES.length));
}

export class HostStream implements AsyncIterableIterator<unknown> {
  readonly #id: string;
  readonly #link: HostLink;
  readonly #channel: ValueChannel;
  /** None is empty. */
  #batches: Batch[] = [];
  #heldLength = 0;
  #readAheadLength = 0;
  #reading: { request: number; isOver: Promise<void> } | undefined;
  #hasEnded = false;
  #failure: { thrown: unknown } | undefined;

  constructor(id: string, link: HostLink, channel: ValueChannel) {
    this.#id = id;
    this.#link = link;
    this.#channel = channel;
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  get [Symbol.toStringTag](): string {
    return 'AsyncIterator';
  }

  async next(): Promise<IteratorResult<unknown>> {
    while (this.#batches.length === 0 && !this.#hasEnded) {
      const { request, isOver } = this.#read();
      this.#link.keepCallAlive(request);
      await isOver;
    }
    const [batch] = this.#batches;
    if (batch) return { done: false, value: this.#takeFrom(batch) };
    const failure = this.#failure;
    this.#failure = undefined;
    if (failure) throw failure.thrown;
    return { done: true, value: undefined };
  }

  return(value?: unknown): Promise<IteratorResult<unknown>> {
    if (!this.#hasEnded) this.#link.tell(StreamRequest.cancel, this.#id);
    this.#hasEnded = true;
    this.#batches = [];
    this.#failure = undefined;
    return Promise.resolve({ done: true, value });
  }

  /** Keeps about this many characters ready, whether or not anyone reads. That does not keep the call alive. */
  readAhead(length: number): void {
    this.#readAheadLength = length;
    if (!this.#hasEnded && this.#heldLength < length) this.#read();
  }

  #read(): { request: number; isOver: Promise<void> } {
    if (this.#reading) return this.#reading;
    const { request, answer } = this.#link.ask(StreamRequest.read, this.#id, { isBackground: true });
    const isOver = answer.then(
      (text) => this.#receive(readBatch(text)),
      (thrown: unknown) => {
        if (!this.#hasEnded) this.#failure = { thrown };
        this.#hasEnded = true;
      },
    );
    return (this.#reading = { request, isOver });
  }

  #receive(batch: Batch): void {
    this.#reading = undefined;
    if (this.#hasEnded) return;
    this.#hasEnded = batch.isLast;
    if (batch.lengths.length === 0) return;
    this.#batches.push(batch);
    this.#heldLength += batch.text.length;
    this.readAhead(this.#readAheadLength);
  }

  #takeFrom(batch: Batch): unknown {
    const start = batch.offset;
    batch.offset += batch.lengths[batch.index++] as number;
    if (batch.index === batch.lengths.length) {
      this.#batches.shift();
      this.#heldLength -= batch.text.length;
      this.readAhead(this.#readAheadLength);
    }
    const text = batch.text.slice(start, batch.offset);
    const bytes = batch.isPlain ? undefined : bytesIn(text);
    return bytes ?? this.#channel.decode(text, 'a chunk', batch.isPlain);
  }
}
