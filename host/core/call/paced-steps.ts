/**
 * The costly steps of one run, taken in order at the pace that the event loop allows: starting each grant that
 * its worker asked for, and reading the worker's last word.
 * @module
 */
import Denque from 'denque';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import type { Slices } from './sliced-decoding.js';

/** Does its work, or returns the slices that will. */
export type Step = () => Slices | undefined;

export class PacedSteps {
  readonly #peer: LoadedPeer;
  readonly #onThrow: (error: unknown) => void;
  /** Kept here and not in the pacer, so that they are freed as soon as the run ends. */
  readonly #held = new Denque<Step>();
  /** Of the step that is under way. */
  #slices: Slices | undefined;

  constructor(peer: LoadedPeer, onThrow: (error: unknown) => void) {
    this.#peer = peer;
    this.#onThrow = onThrow;
  }

  get isEmpty(): boolean {
    return this.#held.isEmpty() && !this.#slices;
  }

  /** `bytes` stands for the time that the step will take. */
  add(bytes: number, step: Step): void {
    const pacer = this.#peer.decodingPacer;
    this.#held.push(step);
    if (!pacer.admits(bytes) || this.#advance()) pacer.hold({ bytes, run: this.#advanceInTurn });
  }

  clear(): void {
    this.#held.clear();
    this.#slices = undefined;
  }

  /** Says whether the step has slices left. */
  #advance(): boolean {
    try {
      this.#slices ??= this.#held.shift()?.();
      if (this.#slices?.next().done) this.#slices = undefined;
    } catch (error) {
      this.#onThrow(error);
    }
    return this.#slices !== undefined;
  }

  readonly #advanceInTurn = (): boolean => {
    const hasMore = this.#advance();
    const peer = this.#peer;
    if (!hasMore && !peer.isBackedUp) peer.dispatcher.pool.wake(peer.spec.id);
    return hasMore;
  };
}
