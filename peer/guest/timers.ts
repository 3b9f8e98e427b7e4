/**
 * A run's timers. They stay in the sandbox, where they count against the peer's memory; the host is told
 * only when the next one is due.
 * @module
 */
import TinyQueue from 'tinyqueue';

/** As in Node, a delay outside 1 to this is 1. */
const MAX_DELAY_MS = 2 ** 31 - 1;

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

  set(callback: () => void, delay: unknown, now: number, repeats: boolean): number {
    const asked = Math.trunc(Number(delay));
    const delayMs = asked >= 1 && asked <= MAX_DELAY_MS ? asked : 1;
    const id = ++lastNumber;
    this.#live.add(id);
    this.#queue.push({
      id,
      order: id,
      dueAt: now + delayMs,
      repeatMs: repeats ? delayMs : undefined,
      callback,
    });
    return id;
  }

  clear(id: unknown): void {
    this.#live.delete(Number(id));
  }

  nextDueAt(): number | undefined {
    return this.#next()?.dueAt;
  }

  /** Takes the earliest timer if it is due, and returns what it should call. */
  takeDue(now: number): (() => void) | undefined {
    const timer = this.#next();
    if (!timer || timer.dueAt > now) return undefined;
    this.#queue.pop();
    if (timer.repeatMs === undefined) this.#live.delete(timer.id);
    else this.#queue.push({ ...timer, order: ++lastNumber, dueAt: now + timer.repeatMs });
    return timer.callback;
  }

  #next(): Timer | undefined {
    let timer = this.#queue.peek();
    while (timer && !this.#live.has(timer.id)) {
      this.#queue.pop();
      timer = this.#queue.peek();
    }
    return timer;
  }
}
