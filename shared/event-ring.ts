/**
 * Carries a thread's events to the host, in order, through a ring of shared memory.
 *
 * An event is the host's to read as soon as it is written, with no message and no wake-up. So answers are
 * cheap to batch, and none is lost or held back when the thread then gets stuck. An event too large for
 * the ring goes over the port, with the ring position that it follows.
 * @module
 */
import { Buffer } from 'node:buffer';
import { DIGEST_LENGTH } from './digest.js';
import { wallMsOf, type RunEvent } from './worker-messages.js';

/** A command that was not started, as when the parking budget is spent. The host queues it again. */
export interface DeferredEvent {
  type: 'deferred';
  run: number;
}

/** The thread has made a peer's snapshot, or has dropped it to make room. */
export interface SnapshotEvent {
  type: 'snapshot';
  peer: number;
  isHeld: boolean;
}

export type ThreadEvent = RunEvent | DeferredEvent | SnapshotEvent;

type Take = (event: ThreadEvent) => void;

/** Tells the host to read up to `position`, and then to take `event`. */
export interface Notice {
  position: number;
  event?: ThreadEvent | undefined;
}

/** A power of two, so that positions can count up for ever and wrap as 32-bit integers. */
const RING_BYTES = 256 * 1024;

/** Above this, the port's plain copy is cheaper than escaping the text into JSON. */
const MAX_RING_PAYLOAD = 8 * 1024;

const WRITTEN = 0;
const READ = 1;
const HEADER_BYTES = 8;

/**
 * A record is five doubles and a text. The text is an event as JSON, unless `run` is set: then it is the
 * two digests and the output of a call that succeeded, which is by far the commonest event and so is spared the escaping.
 */
const Field = { textBytes: 0, run: 1, cpuMs: 2, wallMs: 3, memoryBytes: 4 } as const;
const FIELD_BYTES = Float64Array.BYTES_PER_ELEMENT;
const FIELDS_BYTES = 5 * FIELD_BYTES;

/** In place of a length: the rest of the ring is unused, and the next record is at its start. */
const SKIP = 0;

export function createRingMemory(): SharedArrayBuffer {
  return new SharedArrayBuffer(HEADER_BYTES + RING_BYTES);
}

function recordBytes(textBytes: number): number {
  return FIELDS_BYTES + Math.ceil(textBytes / FIELD_BYTES) * FIELD_BYTES;
}

function payloadLength(event: ThreadEvent): number {
  if (event.type === 'answered') return event.output.length;
  if (event.type === 'grant') return event.input.length;
  return event.type === 'log' ? event.entry.message.length : 0;
}

type Answered = Extract<RunEvent, { type: 'answered' }>;

function answerIn(text: string, fields: Float64Array, record: number): Answered {
  return {
    type: 'answered',
    run: fields[record + Field.run] as number,
    cpuMs: fields[record + Field.cpuMs] as number,
    wallMs: fields[record + Field.wallMs],
    memoryBytes: fields[record + Field.memoryBytes],
    requestDigest: text.slice(0, DIGEST_LENGTH),
    outputDigest: text.slice(DIGEST_LENGTH, 2 * DIGEST_LENGTH),
    output: text.slice(2 * DIGEST_LENGTH),
  };
}

export class EventWriter {
  readonly #positions: Int32Array;
  readonly #ring: Buffer;
  readonly #fields: Float64Array;
  readonly #post: (notice: Notice) => void;
  #announced = 0;

  constructor(memory: SharedArrayBuffer, post: (notice: Notice) => void) {
    this.#positions = new Int32Array(memory, 0, 2);
    this.#ring = Buffer.from(memory, HEADER_BYTES);
    this.#fields = new Float64Array(memory, HEADER_BYTES);
    this.#post = post;
  }

  write(event: ThreadEvent): void {
    if (payloadLength(event) > MAX_RING_PAYLOAD) return this.announce(event);
    const isWritten =
      event.type === 'answered' && !event.dropped
        ? this.#append(event.requestDigest + event.outputDigest + event.output, event)
        : this.#append(JSON.stringify(event));
    if (!isWritten) this.announce(event);
  }

  /** Wakes the host if there is anything that it has not been told of. */
  announce(event?: ThreadEvent): void {
    const position = Atomics.load(this.#positions, WRITTEN);
    if (position === this.#announced && !event) return;
    this.#post({ position, event });
    this.#announced = position;
  }

  /** The position moves last, so a thread that is stopped in here leaves no half record. */
  #append(text: string, answer?: Answered): boolean {
    const position = Atomics.load(this.#positions, WRITTEN);
    const free = RING_BYTES - ((position - Atomics.load(this.#positions, READ)) | 0);
    const mostBytes = recordBytes(text.length * 3);
    const offset = position & (RING_BYTES - 1);
    const skipped = offset + mostBytes > RING_BYTES ? RING_BYTES - offset : 0;
    if (skipped + mostBytes > free) return false;

    if (skipped > 0) this.#fields[offset / FIELD_BYTES] = SKIP;
    const start = skipped > 0 ? 0 : offset;
    const textBytes = this.#ring.write(text, start + FIELDS_BYTES);
    const record = start / FIELD_BYTES;
    this.#fields[record + Field.textBytes] = textBytes;
    this.#fields[record + Field.run] = answer?.run ?? 0;
    if (answer) {
      this.#fields[record + Field.cpuMs] = answer.cpuMs;
      this.#fields[record + Field.wallMs] = wallMsOf(answer);
      this.#fields[record + Field.memoryBytes] = answer.memoryBytes ?? 0;
    }
    Atomics.store(this.#positions, WRITTEN, position + skipped + recordBytes(textBytes));
    return true;
  }
}

export class EventReader {
  readonly #positions: Int32Array;
  readonly #ring: Buffer;
  readonly #fields: Float64Array;
  readonly #take: Take;
  #position = 0;

  constructor(memory: SharedArrayBuffer, take: Take) {
    this.#positions = new Int32Array(memory, 0, 2);
    this.#ring = Buffer.from(memory, HEADER_BYTES);
    this.#fields = new Float64Array(memory, HEADER_BYTES);
    this.#take = take;
  }

  follow({ position, event }: Notice): void {
    while (((position - this.#position) | 0) > 0) this.#readRecord();
    Atomics.store(this.#positions, READ, this.#position);
    if (event) this.#take(event);
  }

  /** Reads all that was written, announced or not. `nextNotice` takes a waiting notice off the port. */
  catchUp(nextNotice: () => Notice | undefined): void {
    // Read first: any notice that belongs before this position is then already on the port.
    const position = Atomics.load(this.#positions, WRITTEN);
    for (let notice = nextNotice(); notice; notice = nextNotice()) this.follow(notice);
    this.follow({ position });
  }

  #readRecord(): void {
    const offset = this.#position & (RING_BYTES - 1);
    const record = offset / FIELD_BYTES;
    const textBytes = this.#fields[record + Field.textBytes] as number;
    this.#position =
      (this.#position + (textBytes === SKIP ? RING_BYTES - offset : recordBytes(textBytes))) | 0;
    if (textBytes === SKIP) return;
    const start = offset + FIELDS_BYTES;
    const text = this.#ring.toString('utf8', start, start + textBytes);
    const isAnswer = this.#fields[record + Field.run] !== 0;
    this.#take(isAnswer ? answerIn(text, this.#fields, record) : (JSON.parse(text) as ThreadEvent));
  }
}
