/**
 * Makes a forgotten `await` an error. Left alone, a promise reads as an empty object.
 * @module
 */
import type { Callback, ScriptHelpers } from '../../../../shared/script-helpers.js';

const NativePromise = Promise;

const COMBINATORS = ['all', 'allSettled', 'any', 'race'] as const;
const READING_SYMBOLS: symbol[] = [Symbol.iterator, Symbol.asyncIterator, Symbol.toPrimitive];

/** A promise in a tool's argument is found far below the script's own frame, which gives the error its line. */
const MAX_FRAMES = 64;

/** Under this key, a guarded promise gives the call that made it. */
const ORIGIN = Symbol();

function originOf(value: unknown): string | undefined {
  return value instanceof NativePromise ? (Reflect.get(value, ORIGIN) as string | undefined) : undefined;
}

function forgotAwait(origin: string | undefined, use: string): TypeError {
  const subject = origin ? `${origin} returns a promise` : 'This value is a promise';
  const advice = origin ? `write await ${origin}` : 'await it first';
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = MAX_FRAMES;
  const error = new TypeError(`${subject}, and the script ${use} without await; ${advice}`);
  Error.stackTraceLimit = stackTraceLimit;
  return error;
}

function useOf(key: string | symbol): string {
  if (key === 'toJSON') return 'passed it on as data';
  if (typeof key === 'string') return `read its "${key}"`;
  return key === Symbol.toPrimitive ? 'used it as text or a number' : 'iterated over it';
}

/** A proxy with this handler can be awaited and chained, and throws if it is read. */
export class Guard implements ProxyHandler<Promise<unknown>> {
  constructor(readonly origin: string) {}

  get(promise: Promise<unknown>, key: string | symbol): unknown {
    if (key === 'then' || key === 'catch' || key === 'finally') {
      const chain = Reflect.get(promise, key) as (...handlers: unknown[]) => Promise<unknown>;
      return (...handlers: unknown[]) => new Proxy(chain.apply(promise, handlers), this);
    }
    if (key === ORIGIN) return this.origin;
    const isData = typeof key === 'string' ? key !== 'constructor' : READING_SYMBOLS.includes(key);
    if (isData) throw forgotAwait(this.origin, useOf(key));
    return Reflect.get(promise, key);
  }

  has(promise: Promise<unknown>, key: string | symbol): boolean {
    if (typeof key === 'symbol' || key in promise) return key in promise;
    throw forgotAwait(this.origin, useOf(key));
  }

  set(_promise: Promise<unknown>, key: string | symbol): never {
    throw forgotAwait(this.origin, `set its "${String(key)}"`);
  }

  ownKeys(): never {
    throw forgotAwait(this.origin, 'read its keys');
  }
}

/** Guards `Promise.all` and its kin, where they are given a guarded promise. */
export function guardCombinators(): void {
  for (const name of COMBINATORS) {
    const combine = Reflect.get(NativePromise, name) as (promises: unknown) => Promise<unknown>;
    function combineGuarded(this: unknown, promises: unknown): Promise<unknown> {
      const combined = combine.call(this, promises);
      const origin = Array.isArray(promises) ? originOf(promises[0]) : undefined;
      return origin ? new Proxy(combined, new Guard(`Promise.${name}([${origin}])`)) : combined;
    }
    Reflect.defineProperty(NativePromise, name, { value: combineGuarded });
  }
}

/** Makes every promise throw for a member that it lacks, such as that of the script's own async function. */
export function guardAllPromises(): void {
  const get = (base: object, key: string | symbol, receiver: unknown): unknown => {
    const isData = typeof key === 'string' ? !(key in base) : READING_SYMBOLS.includes(key);
    if (isData && receiver instanceof NativePromise) throw forgotAwait(undefined, useOf(key));
    return Reflect.get(base, key, receiver);
  };
  Reflect.setPrototypeOf(NativePromise.prototype, new Proxy({}, { get }));
}

function notPromise(value: unknown, use: string): unknown {
  if (value instanceof NativePromise) throw forgotAwait(originOf(value), use);
  return value;
}

/** Array methods pass the collection last. A stream has methods of the same names, and those do wait. */
function isCalledByCollection(method: string, [, , collection]: unknown[]): boolean {
  return /sort/i.test(method) || Symbol.iterator in Object(collection);
}

function refusePromises(callback: unknown, method: string): unknown {
  if (typeof callback !== 'function') return callback;
  const refuse = (): never => {
    throw new TypeError(
      `${method} does not await its callback, which returns a promise; use a for…of loop with await, or first await Promise.all(list.map(…))`,
    );
  };
  return function (this: unknown, ...inputs: unknown[]): unknown {
    if (!isCalledByCollection(method, inputs)) return callback.apply(this, inputs);
    // Known before the call, so that no tool runs in vain.
    if (Reflect.get(callback, Symbol.toStringTag) === 'AsyncFunction') refuse();
    const result: unknown = callback.apply(this, inputs);
    return result instanceof NativePromise ? refuse() : result;
  };
}

type AwaitHelpers = Pick<ScriptHelpers, 'notPromise' | 'refusePromises' | 'queue' | 'runQueued'>;

export function awaitHelpers(): AwaitHelpers {
  let queued: (() => unknown)[] | undefined;
  return {
    notPromise,
    refusePromises,
    queue(callback: Callback) {
      const calls: (() => unknown)[] = (queued = []);
      return function (this: unknown, ...inputs: unknown[]): unknown {
        if (queued !== calls || !isCalledByCollection('forEach', inputs)) return callback.apply(this, inputs);
        return void calls.push(() => callback.apply(this, inputs));
      };
    },
    async runQueued(result) {
      const calls = queued ?? [];
      queued = undefined;
      const results: unknown[] = [];
      // In turn, because `total += await tool()` would lose updates if the calls overlapped.
      for (const call of calls) results.push(await call());
      return Array.isArray(result) && calls.length > 0 ? results : result;
    },
  };
}
