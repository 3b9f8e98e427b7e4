/**
 * A run's timers. They stay in the sandbox, where they count against the peer's memory; the host is told
 * only when the next one is due.
 * @module
 */
import TinyQueue from 'tinyqueue';
import type { UnfinishedWork } from '../../unfinished-work.js';

/** As in Node, a delay outside 1 to this is 1. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** An `unref` timer is a timeout that never keeps its call alive, like that of `AbortSignal.timeout`. */
export type TimerKind = 'timeout' | 'interval' | 'unref';

export type Callback = (...inputs: unknown[]) => void;

interface Timer {
  id: number;
  dueAt: number;
  /** Breaks ties, so that timers due together fire in the order they were set. */
  order: number;
  repeatMs: number | undefined;
  callback: () => void;
}

// Shared by all runs, so that an id kept in module state never names a later run's timer.
let lastNumber = 0;

export class Timers {
  readonly #live = new Set<number>();
  readonly #queue = new TinyQueue<Timer>([], (a, b) => a.dueAt - b.dueAt || a.order - b.order);
  readonly #work: UnfinishedWork;
  /** Intervals up to this id have been stopped. They still count as set, until the peer clears them. */
  #stoppedUpTo = 0;

  constructor(work: UnfinishedWork) {
    this.#work = work;
  }

  /** How many are set. */
  get count(): number {
    return this.#live.size;
  }

  set(kind: TimerKind, callback: Callback, delay: unknown, inputs: unknown[], now: number): number {
    const asked = Math.trunc(Number(delay));
    const delayMs = asked >= 1 && asked <= MAX_DELAY_MS ? asked : 1;
    const id = ++lastNumber;
    const dueAt = now + delayMs;
    const stretch = this.#work.start();
    if (kind === 'timeout') this.#work.timeoutSet(id, callback, dueAt, stretch);
    this.#live.add(id);
    this.#queue.push({
      id,
      order: id,
      dueAt,
      repeatMs: kind === 'interval' ? delayMs : undefined,
      callback: () => callback(...inputs),
    });
    return id;
  }

  clear(given: unknown): void {
    const id = Number(given);
    this.#live.delete(id);
    this.#work.timerCleared(id);
  }

  stopIntervals(): void {
    this.#stoppedUpTo = lastNumber;
  }

  nextDueAt(): number | undefined {
    return this.#next()?.dueAt;
  }

  /** Takes the earliest timer if it is due, and returns what it should call. */
  takeDue(now: number): (() => void) | undefined {
    const timer = this.#next();
    if (!timer || timer.dueAt > now) return undefined;
    this.#queue.pop();
    if (timer.repeatMs === undefined) {
      this.#live.delete(timer.id);
      this.#work.timeoutFired(timer.id);
    } else {
      this.#queue.push({ ...timer, order: ++lastNumber, dueAt: now + timer.repeatMs });
    }
    return timer.callback;
  }

  #next(): Timer | undefined {
    let timer = this.#queue.peek();
    while (timer && !this.#willFire(timer)) {
      this.#queue.pop();
      timer = this.#queue.peek();
    }
    return timer;
  }

  #willFire({ id, repeatMs }: Timer): boolean {
    return this.#live.has(id) && (repeatMs === undefined || id > this.#stoppedUpTo);
  }
}
