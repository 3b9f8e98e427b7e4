/**
 * The budget for frames that have arrived in part. Nobody waits for room, so there is no deadlock: the
 * connections whose frames began longest ago give way.
 * @module
 */

/** One read's worth is not counted, so that a client with small frames never has to give way. */
const UNCOUNTED_BYTES = 64 * 1024;

export interface FrameHolder {
  /** Lets go of its unfinished frame. */
  dropPartialFrame(): void;
}

export class PartialFrames {
  /** Oldest first. */
  readonly #held = new Map<FrameHolder, number>();
  #total = 0;

  /** Notes that `holder` has `bytes` of a frame. It never gives way to itself, so any one frame can finish. */
  hold(holder: FrameHolder, bytes: number, budget: number): void {
    if (bytes <= UNCOUNTED_BYTES) return;
    this.#total += bytes - (this.#held.get(holder) ?? 0);
    this.#held.set(holder, bytes);
    for (const oldest of this.#held.keys()) {
      if (this.#total <= budget) return;
      if (oldest === holder) continue;
      this.release(oldest);
      oldest.dropPartialFrame();
    }
  }

  release(holder: FrameHolder): void {
    this.#total -= this.#held.get(holder) ?? 0;
    this.#held.delete(holder);
  }
}
