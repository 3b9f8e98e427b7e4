/**
 * One end of a session: messages arrive once and in order, over a broker that may drop, repeat or forge them.
 *
 * Messages are joined or split into pieces, and each piece is sealed in a frame and kept until it is acknowledged.
 * @module
 */
import { setImmediate } from 'node:timers';
import Denque from 'denque';
import { open, seal } from '../../../shared/wire/frame.js';
import { profiles } from '../../../shared/wire/profiles.js';
import type { Broker } from './broker.js';
import { packMessage, unpackMessages, type ToHost, type ToWorker } from './messages.js';

/** Where each number is in a frame. `frame` rises with every one, so a copy is not even a sign of life. */
const Head = { frame: 0, piece: 6, acknowledged: 12, kind: 18, end: 19 } as const;
const NUMBER_BYTES = 6;

const Kind = { beat: 0, part: 1, last: 2 } as const;

/** More than a frame's header, nonce and tag, and the head above. */
const FRAME_OVERHEAD_BYTES = 96;
const MAX_PIECE_BYTES = 256 * 1024;

/** Sent and not acknowledged. The server drops a reader that is 64 MB behind. */
const WINDOW_BYTES = 2 * 1024 * 1024;

/** The largest request of any profile, escaped once more, with room to spare. */
const MAX_MESSAGE_BYTES = 256 * 1024 * 1024;

const BEAT_AFTER_TICKS = 2;
const RESEND_AFTER_TICKS = 4;

/** Its other end is alive, and yet takes nothing: as when the server's `max_payload` has shrunk. */
const STUCK_AFTER_TICKS = 120;

interface Piece {
  number: number;
  kind: number;
  bytes: Uint8Array;
}

export interface ChannelEnds<In> {
  broker: Pick<Broker, 'publish' | 'maxPayload'>;
  /** Where the other end listens. */
  subject: string;
  key: Uint8Array;
  /** A host sends requests. */
  sends: 'request' | 'response';
  onMessage(message: In): void;
}

export class Channel<Out extends ToWorker | ToHost, In> {
  /** Ticks since the other end was last heard. */
  silence = 0;
  readonly #ends: ChannelEnds<In>;
  #isBroken = false;

  #batch: Buffer[] = [];
  #batchBytes = 0;
  readonly #unsent = new Denque<Piece>();
  readonly #unacknowledged = new Denque<Piece>();
  #bytesInFlight = 0;
  #lastPiece = 0;
  #lastFrame = 0;
  #ticksSinceSending = 0;
  #ticksSinceProgress = 0;

  #parts: Uint8Array[] = [];
  #partBytes = 0;
  #lastPieceTaken = 0;
  #lastFrameTaken = 0;
  #bytesToAcknowledge = 0;

  constructor(ends: ChannelEnds<In>) {
    this.#ends = ends;
  }

  /** The other end holds the key and broke the rules, or nothing gets through to it. */
  get isBroken(): boolean {
    return this.#isBroken || this.#ticksSinceProgress >= STUCK_AFTER_TICKS;
  }

  /** What is sent in one turn of the event loop travels together. */
  send(message: Out): void {
    const packed = packMessage(message);
    if (this.#batch.push(packed) === 1) setImmediate(() => this.flush());
    if ((this.#batchBytes += packed.length) >= MAX_PIECE_BYTES) this.flush();
  }

  flush(): void {
    if (this.#batch.length === 0) return;
    const bytes = Buffer.concat(this.#batch);
    [this.#batch, this.#batchBytes] = [[], 0];
    const room = (this.#ends.broker.maxPayload ?? Infinity) - FRAME_OVERHEAD_BYTES;
    const size = Math.max(1, Math.min(room, MAX_PIECE_BYTES));
    for (let start = 0; start < bytes.length; start += size) {
      const kind = start + size < bytes.length ? Kind.part : Kind.last;
      this.#unsent.push({ number: ++this.#lastPiece, kind, bytes: bytes.subarray(start, start + size) });
    }
    this.#fillWindow();
  }

  /** Anything but a new frame from the other end is dropped. */
  receive(frame: Uint8Array): void {
    const payload = this.#open(frame);
    const number = payload?.readUIntBE(Head.frame, NUMBER_BYTES) ?? 0;
    if (!payload || number <= this.#lastFrameTaken || this.#isBroken) return;
    this.#lastFrameTaken = number;
    this.silence = 0;
    this.#noteAcknowledged(payload.readUIntBE(Head.acknowledged, NUMBER_BYTES));
    const isNext = payload.readUIntBE(Head.piece, NUMBER_BYTES) === this.#lastPieceTaken + 1;
    if (isNext) this.#take(payload.subarray(Head.end), payload[Head.kind] === Kind.last);
  }

  tick(): void {
    this.silence++;
    this.#ticksSinceProgress = this.#unacknowledged.isEmpty() ? 0 : this.#ticksSinceProgress + 1;
    if (this.#ticksSinceProgress > 0 && this.#ticksSinceProgress % RESEND_AFTER_TICKS === 0) this.resend();
    if (++this.#ticksSinceSending >= BEAT_AFTER_TICKS || this.#bytesToAcknowledge > 0) this.#transmit();
  }

  resend(): void {
    for (const piece of this.#unacknowledged.toArray()) this.#transmit(piece);
  }

  #open(frame: Uint8Array): Buffer | undefined {
    const { key, sends } = this.#ends;
    try {
      const plain = open(frame, key, sends === 'request' ? 'response' : 'request', profiles.ordinary);
      return plain.length < Head.end ? undefined : Buffer.from(plain.buffer, plain.byteOffset, plain.length);
    } catch {
      return undefined;
    }
  }

  #take(bytes: Uint8Array, isLast: boolean): void {
    this.#lastPieceTaken++;
    if ((this.#bytesToAcknowledge += bytes.length) >= WINDOW_BYTES / 4) this.#transmit();
    this.#parts.push(bytes);
    this.#isBroken = (this.#partBytes += bytes.length) > MAX_MESSAGE_BYTES;
    if (!isLast || this.#isBroken) return;
    const whole = this.#parts.length === 1 ? bytes : Buffer.concat(this.#parts);
    [this.#parts, this.#partBytes] = [[], 0];
    try {
      for (const message of unpackMessages(whole)) this.#ends.onMessage(message as In);
    } catch {
      this.#isBroken = true;
    }
  }

  #noteAcknowledged(number: number): void {
    while ((this.#unacknowledged.peekFront()?.number ?? Infinity) <= number) {
      this.#bytesInFlight -= this.#unacknowledged.shift()!.bytes.length;
      this.#ticksSinceProgress = 0;
    }
    this.#fillWindow();
  }

  #fillWindow(): void {
    while (this.#bytesInFlight < WINDOW_BYTES && !this.#unsent.isEmpty()) {
      const piece = this.#unsent.shift()!;
      this.#unacknowledged.push(piece);
      this.#bytesInFlight += piece.bytes.length;
      this.#transmit(piece);
    }
  }

  /** With no piece, it is a sign of life and an acknowledgement. */
  #transmit(piece?: Piece): void {
    const { broker, subject, key, sends } = this.#ends;
    const payload = Buffer.allocUnsafe(Head.end + (piece?.bytes.length ?? 0));
    payload.writeUIntBE(++this.#lastFrame, Head.frame, NUMBER_BYTES);
    payload.writeUIntBE(piece?.number ?? 0, Head.piece, NUMBER_BYTES);
    payload.writeUIntBE(this.#lastPieceTaken, Head.acknowledged, NUMBER_BYTES);
    payload[Head.kind] = piece?.kind ?? Kind.beat;
    if (piece) payload.set(piece.bytes, Head.end);
    this.#bytesToAcknowledge = this.#ticksSinceSending = 0;
    broker.publish(subject, seal(payload, key, sends, profiles.ordinary));
  }
}
