/**
 * The pieces that one end has yet to see acknowledged, and how many of them may be under way.
 * @module
 */
import Denque from 'denque';

export const MAX_PIECE_BYTES = 256 * 1024;

/** Sent and not acknowledged. By default the server drops a reader that is 64 MB behind. */
const MAX_WINDOW_BYTES = 2 * 1024 * 1024;

export interface Piece {
  number: number;
  /** Whether it ends a message. */
  isLast: boolean;
  bytes: Uint8Array;
}

export class Outbox {
  /** In all. */
  acknowledgedBytes = 0;
  readonly #pieces = new Denque<Piece>();
  #lastNumber = 0;
  /** So many of the first pieces are under way. */
  #sentCount = 0;
  #sentBytes = 0;
  #windowBytes = MAX_WINDOW_BYTES;

  get isEmpty(): boolean {
    return this.#pieces.isEmpty();
  }

  add(bytes: Uint8Array, pieceBytes: number): void {
    for (let start = 0; start < bytes.length; start += pieceBytes) {
      const end = start + pieceBytes;
      this.#pieces.push({
        number: ++this.#lastNumber,
        isLast: end >= bytes.length,
        bytes: bytes.subarray(start, end),
      });
    }
  }

  /** The piece to send now, if there is room for one. */
  next(): Piece | undefined {
    const piece = this.#sentBytes < this.#windowBytes ? this.#pieces.peekAt(this.#sentCount) : undefined;
    if (!piece) return undefined;
    this.#sentCount++;
    this.#sentBytes += piece.bytes.length;
    return piece;
  }

  /** Lets go of the pieces up to `number`, and says whether there were any. */
  acknowledge(number: number): boolean {
    const count = this.#pieces.length;
    while ((this.#pieces.peekFront()?.number ?? Infinity) <= number) {
      const { length } = this.#pieces.shift()!.bytes;
      this.acknowledgedBytes += length;
      this.#windowBytes = Math.min(this.#windowBytes + length, MAX_WINDOW_BYTES);
      if (this.#sentCount === 0) continue;
      this.#sentCount--;
      this.#sentBytes -= length;
    }
    return this.#pieces.length < count;
  }

  /** Starts again from the oldest piece, and slowly: the cause of the loss may be that its reader was flooded. */
  rewind(): void {
    this.#sentCount = this.#sentBytes = 0;
    this.#windowBytes = MAX_PIECE_BYTES;
  }
}
