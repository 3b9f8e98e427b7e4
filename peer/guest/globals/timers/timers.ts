/**
 * A run's timers and immediates. They stay in the sandbox, where they count against the peer's memory; the host is
 * told only when the next one is due.
 * @module
 */
import TinyQueue from 'tinyqueue';
import type { UnfinishedWork } from '../../unfinished-work.js';
import type { Timer } from './timer.js';

/**
 * The clock stands still within a turn, and no grant is answered. So after this many rounds of immediates that set
 * further ones, about what Node does in that time, the next round waits for a millisecond.
 */
const MAX_ROUNDS_PER_MS = 1000;

interface Entry {
  timer: Timer;
  dueAt: number;
  /** Breaks ties, so that timers due together fire in the order they were set. */
  order: number;
  /** Of an immediate: how many others led to it, each set by the one before, since the clock last moved. */
  round: number;
}

// Shared by all runs, so that an id kept in module state never names a later run's timer.
let lastNumber = 0;

export class Timers {
  /** Whether a delay may pass Node's limit of about 25 days. */
  allowsLongDelays = false;
  /** Runs after a timer's callback, and so before any promise job that the callback has queued. */
  afterCallback: (() => void) | undefined;
  readonly #live = new Map<number, Entry>();
  readonly #queue = new TinyQueue<Entry>([], (a, b) => a.dueAt - b.dueAt || a.order - b.order);
  readonly #work: UnfinishedWork;
  /** Intervals up to this id have been stopped. They still count as set, until the peer clears them. */
  #stoppedUpTo = 0;
  #lastImmediate: { round: number; firedAt: number } | undefined;
  #immediatesDueAt = 0;

  constructor(work: UnfinishedWork) {
    this.#work = work;
  }

  /** How many are set. */
  get count(): number {
    return this.#live.size;
  }

  nextId(): number {
    return ++lastNumber;
  }

  /** Sets a timer, or starts its delay again. */
  set(timer: Timer, now: number): void {
    const entry = { timer, dueAt: now + timer.delayMs, order: ++lastNumber, round: 0 };
    if (timer.kind === 'immediate') {
      if (this.#lastImmediate?.firedAt === now) entry.round = this.#lastImmediate.round + 1;
      if (entry.round >= MAX_ROUNDS_PER_MS) this.#immediatesDueAt = now + 1;
      entry.dueAt = Math.max(now, this.#immediatesDueAt);
    }
    this.#live.set(timer.id, entry);
    this.#queue.push(entry);
    this.track(timer);
  }

  /** Tells the run whether a timer that is set may keep it alive. */
  track(timer: Timer): void {
    const entry = this.#live.get(timer.id);
    if (!entry) return;
    const stretch = this.#work.start();
    this.#work.timerCleared(timer.id);
    if (timer.hasRef) this.#work.timerSet(timer, entry.dueAt, stretch);
  }

  clear(id: number): void {
    const entry = this.#live.get(id);
    if (entry) entry.timer.isCleared = true;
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
    const entry = this.#next();
    if (!entry || entry.dueAt > now) return undefined;
    this.#queue.pop();
    const { timer } = entry;
    if (timer.kind === 'interval') {
      entry.order = ++lastNumber;
      entry.dueAt = now + timer.delayMs;
      this.#queue.push(entry);
    } else {
      this.#live.delete(timer.id);
      this.#work.timerFired(timer);
    }
    if (timer.kind === 'immediate') {
      this.#lastImmediate = { round: entry.round % MAX_ROUNDS_PER_MS, firedAt: now };
    }
    return () => {
      timer.fire();
      this.afterCallback?.();
    };
  }

  #next(): Entry | undefined {
    let entry = this.#queue.peek();
    while (entry && !this.#willFire(entry)) {
      this.#queue.pop();
      entry = this.#queue.peek();
    }
    return entry;
  }

  #willFire(entry: Entry): boolean {
    const { id, kind } = entry.timer;
    return this.#live.get(id) === entry && (kind !== 'interval' || id > this.#stoppedUpTo);
  }
}
