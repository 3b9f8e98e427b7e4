/**
 * Spreads the opening of frames over turns of the event loop. Opening takes time in proportion to size, so
 * without this a burst of large frames would stall the application.
 * @module
 */
import { setImmediate } from 'node:timers';
import Denque from 'denque';
import { BYTES_PER_MB } from '../../shared/limits.js';

/** One large frame, or about three milliseconds of the smallest. */
const BYTES_PER_TURN = 64 * 1024;

/** Frames that wait here are outside the host's queue and its bounds, so past this they are opened at once. */
const MAX_HELD_BYTES = 32 * BYTES_PER_MB;

interface Held {
  bytes: number;
  open(): void;
}

// There is one event loop, so there is one allowance, which peers take in turn.
const waiting = new Set<Pacer>();
let spentBytes = 0;
let heldBytes = 0;

function spend(bytes: number): void {
  if (spentBytes === 0) setImmediate(beginTurn);
  spentBytes += Math.max(bytes, 1);
}

function beginTurn(): void {
  spentBytes = 0;
  for (const pacer of waiting) {
    if (spentBytes >= BYTES_PER_TURN) return;
    pacer.releaseOne();
  }
}

/** One peer's frames, which are opened in the order that they came. */
export class Pacer {
  #held: Denque<Held> | undefined;

  /** Says whether a frame may be opened now, and if so counts it. */
  admits(bytes: number): boolean {
    if (heldBytes + bytes > MAX_HELD_BYTES) this.releaseAll();
    else if (spentBytes >= BYTES_PER_TURN || waiting.has(this)) return false;
    spend(bytes);
    return true;
  }

  hold(frame: Held): void {
    (this.#held ??= new Denque()).push(frame);
    heldBytes += frame.bytes;
    waiting.add(this);
  }

  releaseOne(): void {
    const frame = this.#held?.shift();
    waiting.delete(this);
    if (!frame) return;
    if (!this.#held?.isEmpty()) waiting.add(this);
    heldBytes -= frame.bytes;
    spend(frame.bytes);
    frame.open();
  }

  releaseAll(): void {
    while (waiting.has(this)) this.releaseOne();
  }
}
