/**
 * One end of a session: messages arrive once and in order, over a broker that may drop, repeat or forge them.
 *
 * Messages are joined or split into pieces, and each piece is sealed in a frame and kept until it is acknowledged.
 * @module
 */
import { setImmediate } from 'node:timers';
import { messageOf } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { open, seal, type Direction } from '../../../shared/wire/frame.js';
import { profiles } from '../../../shared/wire/profiles.js';
import type { Broker } from './broker.js';
import { packMessage, unpackMessages, type ToHost, type ToWorker } from './messages.js';
import { MAX_PIECE_BYTES, Outbox, type Piece } from './outbox.js';
import { Ticks } from './timeouts.js';

/** Where each number is in a frame. `frame` rises with every one, so a copy is not even a sign of life. */
const Head = { frame: 0, piece: 6, acknowledged: 12, isLast: 18, end: 19 } as const;
const NUMBER_BYTES = 6;

/** More than a frame's header, nonce and tag, and the head above. */
const FRAME_OVERHEAD_BYTES = 96;

/** The largest response of any profile with a fault's text, escaped once more, and room to spare. */
const MAX_MESSAGE_BYTES = 256 * BYTES_PER_MB;

export interface ChannelEnds {
  broker: Pick<Broker, 'publish' | 'maxPayload'>;
  /** Where the other end listens. */
  subject: string;
  key: Uint8Array;
}

export class Channel<Out extends ToWorker | ToHost, In> {
  /** Ticks since the other end was last heard. */
  silence = 0;
  /** Why it is of no more use: the other end holds the key and broke the rules, or nothing gets through to it. */
  fault: string | undefined;
  /** Bytes of messages that it has been given to send. */
  position = 0;
  readonly #ends: ChannelEnds;
  /** A host sends requests. */
  readonly #sends: Direction;
  readonly #onMessage: (message: In) => void;

  readonly #outbox = new Outbox();
  #batch: Buffer[] = [];
  #batchBytes = 0;
  #lastFrame = 0;
  #ticksSinceSending = 0;
  #ticksSinceProgress = 0;

  #parts: Uint8Array[] = [];
  #partBytes = 0;
  #lastPieceTaken = 0;
  #lastFrameTaken = 0;
  #bytesToAcknowledge = 0;

  constructor(ends: ChannelEnds, sends: Direction, onMessage: (message: In) => void) {
    this.#ends = ends;
    this.#sends = sends;
    this.#onMessage = onMessage;
  }

  /** Whether the other end is known to have all that was sent up to an earlier `position`. */
  hasDelivered(position: number): boolean {
    return this.#outbox.acknowledgedBytes >= position;
  }

  /** What is sent in one iteration of the event loop travels together. */
  send(message: Out): void {
    const packed = packMessage(message);
    if (this.#batch.length === 0) setImmediate(() => this.flush());
    this.#batch.push(packed);
    this.#batchBytes += packed.length;
    this.position += packed.length;
    if (this.#batchBytes >= MAX_PIECE_BYTES) this.flush();
  }

  flush(): void {
    if (this.#batch.length === 0) return;
    const room = this.#ends.broker.maxPayload - FRAME_OVERHEAD_BYTES;
    this.#outbox.add(Buffer.concat(this.#batch), Math.min(room, MAX_PIECE_BYTES));
    this.#batch = [];
    this.#batchBytes = 0;
    this.#fillWindow();
  }

  /** Anything but a new frame from the other end is dropped. */
  receive(frame: Uint8Array): void {
    const payload = this.fault ? undefined : this.#open(frame);
    const number = payload?.readUIntBE(Head.frame, NUMBER_BYTES) ?? 0;
    if (!payload || number <= this.#lastFrameTaken) return;
    this.#lastFrameTaken = number;
    this.silence = 0;
    if (this.#outbox.acknowledge(payload.readUIntBE(Head.acknowledged, NUMBER_BYTES))) {
      this.#ticksSinceProgress = 0;
      this.#fillWindow();
    }
    if (payload.readUIntBE(Head.piece, NUMBER_BYTES) !== this.#lastPieceTaken + 1) return;
    try {
      this.#take(payload.subarray(Head.end), payload[Head.isLast] === 1);
    } catch (error) {
      this.fault = `sent a bad message (${messageOf(error)})`;
    }
  }

  tick(): void {
    this.silence++;
    this.#ticksSinceSending++;
    if (!this.#outbox.isEmpty) this.#awaitProgress();
    if (this.#ticksSinceSending >= Ticks.beat || this.#bytesToAcknowledge > 0) this.#transmit();
  }

  resend(): void {
    this.#outbox.rewind();
    this.#fillWindow();
  }

  #awaitProgress(): void {
    this.#ticksSinceProgress++;
    if (this.#ticksSinceProgress >= Ticks.stuck) this.fault ??= 'stopped acknowledging messages';
    else if (this.#ticksSinceProgress % Ticks.resend === 0) this.resend();
  }

  #open(frame: Uint8Array): Buffer | undefined {
    const direction = this.#sends === 'request' ? 'response' : 'request';
    try {
      const plain = open(frame, this.#ends.key, direction, profiles.ordinary);
      return plain.length < Head.end ? undefined : Buffer.from(plain.buffer, plain.byteOffset, plain.length);
    } catch {
      return undefined;
    }
  }

  #take(bytes: Uint8Array, isLast: boolean): void {
    this.#lastPieceTaken++;
    this.#bytesToAcknowledge += bytes.length;
    if (this.#bytesToAcknowledge >= MAX_PIECE_BYTES) this.#transmit();
    this.#parts.push(bytes);
    this.#partBytes += bytes.length;
    if (this.#partBytes > MAX_MESSAGE_BYTES) throw new Error('it is too large');
    if (!isLast) return;
    const whole = this.#parts.length === 1 ? bytes : Buffer.concat(this.#parts);
    this.#parts = [];
    this.#partBytes = 0;
    for (const message of unpackMessages(whole)) this.#onMessage(message as In);
  }

  #fillWindow(): void {
    for (let piece = this.#outbox.next(); piece; piece = this.#outbox.next()) this.#transmit(piece);
  }

  /** With no piece, it is a sign of life and an acknowledgement. */
  #transmit(piece?: Piece): void {
    const { broker, subject, key } = this.#ends;
    const payload = Buffer.allocUnsafe(Head.end + (piece?.bytes.length ?? 0));
    payload.writeUIntBE(++this.#lastFrame, Head.frame, NUMBER_BYTES);
    payload.writeUIntBE(piece?.number ?? 0, Head.piece, NUMBER_BYTES);
    payload.writeUIntBE(this.#lastPieceTaken, Head.acknowledged, NUMBER_BYTES);
    payload[Head.isLast] = piece?.isLast ? 1 : 0;
    if (piece) payload.set(piece.bytes, Head.end);
    this.#bytesToAcknowledge = this.#ticksSinceSending = 0;
    broker.publish(subject, seal(payload, key, this.#sends, profiles.ordinary));
  }
}
