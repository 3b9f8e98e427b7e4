/**
 * The memory budget for frames that have partly arrived. When it is exceeded, the oldest frames are dropped. Nothing
 * waits for room, so there is no deadlock.
 * @module
 */

/** The size of one socket read. Up to this is not counted, so that small frames are never dropped. */
const UNCOUNTED_BYTES = 64 * 1024;

export interface FrameHolder {
  /** Frees the unfinished frame, and stops reading. */
  dropPartialFrame(): void;
}

export class PartialFrames {
  /** Oldest first. */
  readonly #held = new Map<FrameHolder, number>();
  #total = 0;

  /**
   * Records that `holder` has `bytes` of a frame. Only other holders' frames are dropped, so any one frame can finish.
   */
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
