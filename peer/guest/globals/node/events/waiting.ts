/**
 * `events.once` and `events.on`, which turn the events of an emitter or an `EventTarget` into promises.
 * @module
 */
import {
  abortError,
  checkInteger,
  checkObject,
  checkSignal,
  checkType,
  invalidType,
  type AnyFunction,
} from '../errors.js';
import type { EventName } from './emitter.js';

type Source = NodeJS.EventEmitter & Partial<EventTarget> & { pause(): void; resume(): void };

interface Waiter {
  resolve: (result: IteratorResult<unknown[]>) => void;
  reject: (error: unknown) => void;
}

const DONE = { value: undefined, done: true } as const;

/** Listeners that are all removed together. */
class Subscriptions {
  readonly #removers: (() => void)[] = [];

  add(source: Source, name: EventName, listener: (...inputs: never[]) => void): void {
    const handler = listener as AnyFunction;
    if (typeof source?.on === 'function') {
      source.on(name, handler);
      this.#removers.push(() => source.removeListener(name, handler));
    } else if (typeof source?.addEventListener === 'function') {
      source.addEventListener(name as string, handler);
      this.#removers.push(() => source.removeEventListener?.(name as string, handler));
    } else {
      throw invalidType('emitter', 'an instance of EventEmitter', source);
    }
  }

  /** An emitter's `error` event, or the signal, ends the wait for `name`. */
  addFailures(
    source: Source,
    name: EventName,
    signal: AbortSignal | undefined,
    fail: (error: Error) => void,
  ): void {
    if (name !== 'error' && typeof source.on === 'function') this.add(source, 'error', fail);
    if (signal) this.add(signal as unknown as Source, 'abort', () => fail(abortError(signal)));
  }

  removeAll(): void {
    for (const remove of this.#removers.splice(0)) remove();
  }
}

function signalOf(options: unknown): AbortSignal | undefined {
  checkObject(options, 'options');
  const { signal } = options;
  checkSignal(signal, 'options.signal');
  if (signal?.aborted) throw abortError(signal);
  return signal;
}

export async function once(source: Source, name: EventName, options: unknown = {}): Promise<unknown[]> {
  const signal = signalOf(options);
  return new Promise((resolve, reject) => {
    const subscriptions = new Subscriptions();
    subscriptions.add(source, name, (...inputs: unknown[]) => {
      subscriptions.removeAll();
      resolve(inputs);
    });
    subscriptions.addFailures(source, name, signal, (error) => {
      subscriptions.removeAll();
      reject(error);
    });
  });
}

export function on(
  source: Source,
  name: EventName,
  options: Record<string, unknown> = {},
): AsyncIterator<unknown[]> {
  const signal = signalOf(options);
  const { close = [], highWaterMark = Number.MAX_SAFE_INTEGER, lowWaterMark = 1 } = options;
  checkInteger(highWaterMark, 'options.highWaterMark', 1, Number.MAX_SAFE_INTEGER);
  checkInteger(lowWaterMark, 'options.lowWaterMark', 1, Number.MAX_SAFE_INTEGER);
  const subscriptions = new Subscriptions();
  const unread: unknown[][] = [];
  const waiters: Waiter[] = [];
  const failures: unknown[] = [];
  let isPaused = false;
  let hasEnded = false;

  function end(): Promise<typeof DONE> {
    hasEnded = true;
    subscriptions.removeAll();
    for (const waiter of waiters.splice(0)) waiter.resolve(DONE);
    return Promise.resolve(DONE);
  }

  function fail(error: unknown): void {
    if (waiters.length > 0) waiters.shift()?.reject(error);
    else failures.push(error);
    void end();
  }

  function receive(...value: unknown[]): void {
    if (waiters.length > 0) return waiters.shift()?.resolve({ value, done: false });
    if (unread.push(value) <= (highWaterMark as number) || isPaused) return;
    isPaused = true;
    source.pause();
  }

  function next(): Promise<IteratorResult<unknown[]>> {
    const value = unread.shift();
    if (value && isPaused && unread.length < (lowWaterMark as number)) {
      isPaused = false;
      source.resume();
    }
    if (value) return Promise.resolve({ value, done: false });
    if (failures.length > 0) return Promise.reject(failures.pop() as Error);
    return hasEnded ? end() : new Promise((resolve, reject) => waiters.push({ resolve, reject }));
  }

  subscriptions.add(source, name, receive);
  subscriptions.addFailures(source, name, signal, fail);
  for (const closing of close as EventName[]) subscriptions.add(source, closing, () => void end());
  const iterator = { next, return: end, throw: fail as never, [Symbol.asyncIterator]: () => iterator };
  return iterator;
}

export function addAbortListener(signal: AbortSignal, listener: () => void): object {
  checkSignal(signal ?? null, 'signal');
  checkType(listener, 'listener', 'function');
  if (signal.aborted) queueMicrotask(listener);
  else signal.addEventListener('abort', listener, { once: true });
  return {
    [Symbol.dispose]: () => signal.removeEventListener('abort', listener),
  };
}
