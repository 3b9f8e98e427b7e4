/**
 * What `setTimeout`, `setInterval` and `setImmediate` return. Like Node's, it converts to the timer's id.
 * @module
 */
import type { GuestContext } from '../../guest-context.js';
import type { Callback, Timer, TimerKind } from './timer.js';

/** As in Node, a delay outside 1 to this is 1. */
const MAX_DELAY_MS = 2 ** 31 - 1;

/** Where long delays are allowed, one of more than about a thousand years is cut to this. */
const MAX_LONG_DELAY_MS = 2 ** 45;

// Taken now, because a peer may replace it later.
const { apply } = Reflect;

// Where V8 lacks these two, Node adds them, though not to a new context. Timers and streams have such methods.
for (const name of ['dispose', 'asyncDispose']) {
  if (!(name in Symbol)) Object.defineProperty(Symbol, name, { value: Symbol.for(`nodejs.${name}`) });
}

/** Gives nothing for code that outlived its run, whose timers and logs are then dropped. */
export type CurrentRun = () => GuestContext | undefined;

export function checkCallback(callback: unknown): void {
  if (typeof callback === 'function') return;
  const error = new TypeError('The "callback" argument must be of type function');
  throw Object.assign(error, { code: 'ERR_INVALID_ARG_TYPE' });
}

function delayFor(asked: number, allowsLongDelays = false): number {
  if (!(asked >= 1)) return 1;
  if (asked <= MAX_DELAY_MS) return asked;
  if (!allowsLongDelays) return 1;
  return asked < MAX_LONG_DELAY_MS ? asked : MAX_LONG_DELAY_MS;
}

export class Timeout {
  readonly #currentRun: CurrentRun;
  readonly #timer: Timer;

  constructor(
    currentRun: CurrentRun,
    kind: TimerKind,
    callback: Callback,
    delay: unknown,
    inputs: unknown[],
  ) {
    checkCallback(callback);
    const asked = Math.trunc(Number(delay));
    this.#currentRun = currentRun;
    const run = currentRun();
    const fire = (): void => void apply(callback, this, inputs);
    this.#timer = {
      id: run?.timers.nextId() ?? 0,
      kind,
      delayMs: delayFor(asked, run?.timers.allowsLongDelays),
      callback,
      fire: run?.bindToInvocation(fire) ?? fire,
      hasRef: true,
      isCleared: false,
    };
    this.refresh();
  }

  refresh(): this {
    const run = this.#currentRun();
    if (!this.#timer.isCleared) run?.timers.set(this.#timer, run.bridge.now());
    return this;
  }

  close(): this {
    this.#timer.isCleared = true;
    this.#currentRun()?.timers.clear(this.#timer.id);
    return this;
  }

  ref(): this {
    return this.#setRef(true);
  }

  unref(): this {
    return this.#setRef(false);
  }

  hasRef(): boolean {
    return this.#timer.hasRef;
  }

  toJSON(): number {
    return this.#timer.id;
  }

  [Symbol.toPrimitive](): number {
    return this.#timer.id;
  }

  [Symbol.dispose](): void {
    this.close();
  }

  #setRef(hasRef: boolean): this {
    if (hasRef === this.#timer.hasRef) return this;
    this.#timer.hasRef = hasRef;
    this.#currentRun()?.timers.track(this.#timer);
    return this;
  }
}
