/**
 * The web's globals. Node does the work, but none of its own objects reach the peer: no `Buffer`, no field
 * under an internal symbol, no hook for `inspect`, and no error of its own classes.
 * @module
 */
import { inspect, TextDecoder as NodeTextDecoder, types } from 'node:util';
import type { GuestContext } from '../../guest/guest-context.js';
import { abortGlobals } from '../../guest/globals/abort/abort.js';
import { createCrypto } from '../../guest/globals/crypto/crypto.js';
import type { RunMonitor } from '../../runtime/run-monitor.js';
import { dieIfRefused } from './allocations.js';
import {
  interceptClass,
  interceptFunction,
  interceptMembers,
  nameLike,
  type Constructor,
} from './intercept.js';
import { checkMemory } from './memory-count.js';

const NodeDOMException = globalThis.DOMException;

/** No global leads to this prototype, so it must be hardened by name. */
export const PARAMS_ITERATOR = Object.getPrototypeOf(new URLSearchParams().keys()) as object;

class DOMException extends Error {
  readonly #name: string;

  constructor(message = '', name = 'Error') {
    super(message);
    this.#name = `${name}`;
  }

  override get name(): string {
    return this.#name;
  }

  get code(): number {
    return new NodeDOMException('', this.#name).code;
  }
}

/** Copies an error of Node's. What the peer's own callback threw passes unchanged. */
function plainError(thrown: unknown): unknown {
  if (thrown instanceof NodeDOMException) return new DOMException(thrown.message, thrown.name);
  const code = types.isNativeError(thrown) && (thrown as NodeJS.ErrnoException).code;
  if (typeof code !== 'string' || !code.startsWith('ERR_')) return dieIfRefused(thrown);
  const PlainError = [TypeError, RangeError].find((each) => thrown instanceof each) ?? Error;
  return Object.assign(new PlainError((thrown as Error).message), { code });
}

function wrapPrototype(prototype: object): void {
  Reflect.deleteProperty(prototype, inspect.custom);
  interceptMembers(prototype, Reflect.ownKeys(prototype), plainError);
}

/** For classes that keep their state in private fields. */
function wrapClass(Native: unknown, statics: string[] = []): Constructor {
  wrapPrototype((Native as Constructor).prototype as object);
  return interceptClass(Native as Constructor, statics, plainError);
}

// Node's TextDecoder and TextEncoder keep their state under symbols, so each is wrapped in a class of ours.

class TextDecoder {
  readonly #decoder: NodeTextDecoder;

  constructor(label?: string, options?: TextDecoderOptions) {
    this.#decoder = new NodeTextDecoder(label, options);
  }

  get encoding(): string {
    return this.#decoder.encoding;
  }

  get fatal(): boolean {
    return this.#decoder.fatal;
  }

  get ignoreBOM(): boolean {
    return this.#decoder.ignoreBOM;
  }

  decode(input?: Uint8Array, options?: TextDecodeOptions): string {
    return this.#decoder.decode(input, options);
  }
}

const encoder = new globalThis.TextEncoder();

class TextEncoder {
  get encoding(): string {
    return encoder.encoding;
  }

  encode(text?: string): Uint8Array {
    return encoder.encode(text);
  }

  encodeInto(text: string, target: Uint8Array): TextEncoderEncodeIntoResult {
    return encoder.encodeInto(text, target);
  }
}

const nativeClone = globalThis.structuredClone;

/** A copy may hold buffers at any depth, so the whole process is measured after each one. */
function structuredClone(...inputs: Parameters<typeof nativeClone>): unknown {
  const copy = nativeClone(...inputs);
  checkMemory();
  return copy;
}

export function webGlobals(
  setTimeout: (callback: () => void, delayMs: number) => unknown,
  activeRun: () => RunMonitor,
  currentRun: () => GuestContext | undefined,
): Record<string, unknown> {
  function queueMicrotask(callback: () => void): void {
    if (typeof callback !== 'function') throw new TypeError('the callback must be a function');
    void Promise.resolve().then(() => {
      try {
        callback();
      } catch (error) {
        currentRun()?.fail(error);
      }
    });
  }

  wrapPrototype(PARAMS_ITERATOR);
  return {
    URL: wrapClass(URL, ['canParse', 'parse']),
    URLSearchParams: wrapClass(URLSearchParams),
    TextEncoder: wrapClass(TextEncoder),
    TextDecoder: wrapClass(TextDecoder),
    structuredClone: interceptFunction(nameLike(structuredClone, nativeClone), plainError),
    atob: interceptFunction(atob, plainError),
    btoa: interceptFunction(btoa, plainError),
    queueMicrotask,
    DOMException,
    ...abortGlobals({ setTimeout, DOMException }),
    performance: { now: () => activeRun().performanceNow() },
    crypto: createCrypto({ randomBytes: (count) => activeRun().random.bytes(count), DOMException }),
  };
}
