/**
 * The costly steps of one run, taken in order at the pace that the event loop allows: starting each grant that
 * its worker asked for, and reading the outcome.
 * @module
 */
import Denque from 'denque';
import type { PeerTraffic } from './peer-traffic.js';

/** Work that is not done yet. Each `next()` does one more slice of it. */
export type Slices = Iterator<void, void>;

/** Does its work, or returns the slices that will. */
export type Step = () => Slices | undefined;

export class PacedSteps {
  readonly #traffic: PeerTraffic;
  readonly #onThrow: (error: unknown) => void;
  /** Kept here and not in the pacer, so that they are freed as soon as the run ends. */
  readonly #held = new Denque<Step>();
  /** Of the step that is under way. */
  #slices: Slices | undefined;
  #isCleared = false;
  /** Present while steps must wait for a promise. */
  #postponed: [bytes: number, step: Step][] | undefined;

  constructor(traffic: PeerTraffic, onThrow: (error: unknown) => void) {
    this.#traffic = traffic;
    this.#onThrow = onThrow;
  }

  get isEmpty(): boolean {
    return this.#held.isEmpty() && !this.#slices && !this.#postponed;
  }

  /** `bytes` stands for the time that the step will take. */
  add(bytes: number, step: Step): void {
    if (this.#postponed) return void this.#postponed.push([bytes, step]);
    const pacer = this.#traffic.decodingPacer;
    this.#held.push(step);
    if (!pacer.admits(bytes) || this.#advance()) pacer.hold({ bytes, run: this.#advanceLater });
  }

  /** Steps that are added from now on wait for the promise, and are dropped if it rejects. */
  waitFor(promise: Promise<void>): void {
    const postponed: [number, Step][] = (this.#postponed = []);
    promise.then(() => {
      this.#postponed = undefined;
      for (const [bytes, step] of postponed) if (!this.#isCleared) this.add(bytes, step);
    }, this.#onThrow);
  }

  clear(): void {
    this.#isCleared = true;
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

  readonly #advanceLater = (): boolean => {
    const hasMore = this.#advance();
    const { isBackedUp, dispatcher, peerId } = this.#traffic;
    if (!hasMore && !isBackedUp) dispatcher.pool.wake(peerId);
    return hasMore;
  };
}
