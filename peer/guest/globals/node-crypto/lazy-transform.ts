/**
 * Base classes that become streams when they are first used as one. Most hashes and ciphers never are, and the
 * stream classes are several times the size of this whole module.
 * @module
 */
import type { Transform } from 'stream';
import { scope } from '../crypto/worker.js';

export type Done = (error?: unknown) => void;

export type LazyStream = Pick<Transform, 'push'>;

type StreamClass = new (options: unknown) => LazyStream;

/** Code asks any object for these, to await, log or convert it. No stream has them. */
function isProbe(name: string | symbol): boolean {
  if (typeof name === 'symbol') return name !== Symbol.asyncIterator && name !== Symbol.asyncDispose;
  return name === 'then' || name === 'toJSON' || name in Object.prototype;
}

function lazyBase(className: 'Transform' | 'Writable'): StreamClass {
  const optionsOf = new WeakMap<object, unknown>();
  const Base = class {
    constructor(options: unknown) {
      if (options !== undefined) optionsOf.set(this, options);
    }
  };
  const inherit = (): ((this: object, options: unknown) => void) => {
    const streams = scope.load('stream')['node:stream'] as Record<typeof className, () => void>;
    Object.setPrototypeOf(Base.prototype, streams[className].prototype as object);
    return streams[className];
  };

  // This stands in for the stream's prototype until something looks past the members of `Base`.
  const standIn = new Proxy(
    {},
    {
      get: (plain, name, receiver): unknown =>
        Reflect.get(isProbe(name) ? plain : (inherit().prototype as object), name, receiver),
      has: (plain, name) => name in (isProbe(name) ? plain : (inherit().prototype as object)),
      getPrototypeOf: () => inherit().prototype as object,
    },
  );
  Object.setPrototypeOf(Base.prototype, standIn);

  // Every use of a stream reads one of these, and that runs the stream's constructor.
  const states = className === 'Transform' ? ['_readableState', '_writableState'] : ['_writableState'];
  const define = (stream: object, name: string, value: unknown): void => {
    Object.defineProperty(stream, name, { value, writable: true, enumerable: true, configurable: true });
  };
  for (const name of states) {
    Object.defineProperty(Base.prototype, name, {
      configurable: true,
      get(this: Record<string, unknown>): unknown {
        if (Object.hasOwn(this, 'constructor')) return undefined;
        for (const each of states) define(this, each, undefined);
        inherit().call(this, { ...(optionsOf.get(this) as object), decodeStrings: false });
        return this[name];
      },
    });
  }
  return Base as StreamClass;
}

export const LazyTransform = lazyBase('Transform');
export const LazyWritable = lazyBase('Writable');
