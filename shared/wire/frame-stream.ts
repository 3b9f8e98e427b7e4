/**
 * Cuts a stream of bytes into whole frames. It does no I/O, and opens nothing.
 * @module
 */
import { Buffer } from 'node:buffer';
import { type Direction, HEADER_BYTES, lengthFromHeader } from './frame.js';
import type { Profile } from './profiles.js';

const NOTHING = Buffer.alloc(0);

export class FrameSplitter {
  readonly #direction: Direction;
  readonly #profile: Profile;
  /** The start of an unfinished frame is the first `#held` bytes of this. */
  #partial = NOTHING;
  #held = 0;
  /** The length of that frame, or 0 until its header is whole. */
  #length = 0;

  constructor(direction: Direction, profile: Profile) {
    this.#direction = direction;
    this.#profile = profile;
  }

  /** The bytes of an unfinished frame that have come. The memory kept for them is at most twice that. */
  get held(): number {
    return this.#held;
  }

  /**
   * Gives `onFrame` each frame that `chunk` completes, in order. A frame may be a view of `chunk`.
   * Throws `ERR_PROTOCOL` as soon as a bad header is whole, after the frames before it; the stream is then lost.
   */
  push(chunk: Uint8Array, onFrame: (frame: Uint8Array) => void): void {
    let rest = chunk;
    while (rest.length > 0) {
      if (this.#length === 0) {
        if (this.#held > 0 || rest.length < HEADER_BYTES) rest = this.#keep(rest, HEADER_BYTES);
        const start = this.#held > 0 ? this.#partial.subarray(0, this.#held) : rest;
        if (start.length < HEADER_BYTES) return;
        this.#length = lengthFromHeader(start.subarray(0, HEADER_BYTES), this.#direction, this.#profile);
      }

      let frame: Uint8Array;
      if (this.#held === 0 && rest.length >= this.#length) {
        frame = rest.subarray(0, this.#length);
        rest = rest.subarray(this.#length);
      } else {
        rest = this.#keep(rest, this.#length);
        if (this.#held < this.#length) return;
        frame = this.#partial;
      }
      this.#partial = NOTHING;
      this.#held = 0;
      this.#length = 0;
      onFrame(frame);
    }
  }

  /** Copies from `bytes` until `goal` are held, and gives the rest. Doubling keeps the copying linear. */
  #keep(bytes: Uint8Array, goal: number): Uint8Array {
    const taken = bytes.subarray(0, goal - this.#held);
    const held = this.#held + taken.length;
    if (held > this.#partial.length) {
      // Not from Node's pool, where a few bytes would keep a whole slab alive.
      const larger = Buffer.allocUnsafeSlow(Math.min(goal, held * 2));
      this.#partial.copy(larger, 0, 0, this.#held);
      this.#partial = larger;
    }
    this.#partial.set(taken, this.#held);
    this.#held = held;
    return bytes.subarray(taken.length);
  }
}
