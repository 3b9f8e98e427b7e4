/**
 * Says what kind of object a value is, and reads the built-in ones. It goes by what an object holds, as
 * `structuredClone` does, so a subclass or an object of another realm counts, and an imitation does not.
 * @module
 */
import { Refusal, STREAM_ADVICE, tagOf, withArticle } from '../refusal.js';

// Taken now, because a peer may replace them later.
const { apply, getOwnPropertyDescriptor } = Reflect;
const { hasOwn } = Object;

/** A built-in method or getter as a function. It throws for an object of another kind. */
export function readerOf<Result>(
  prototype: object,
  name: string | symbol,
): (owner: object, ...inputs: unknown[]) => Result {
  const descriptor = getOwnPropertyDescriptor(prototype, name) as { get?: unknown; value?: unknown };
  const read = (descriptor.get ?? descriptor.value) as () => Result;
  return (owner, ...inputs) => apply(read, owner, inputs) as Result;
}

export const READERS = {
  Date: readerOf<number>(Date.prototype, 'getTime'),
  RegExp: readerOf<string>(RegExp.prototype, 'source'),
  Map: readerOf<number>(Map.prototype, 'size'),
  Set: readerOf<number>(Set.prototype, 'size'),
  ArrayBuffer: readerOf<number>(ArrayBuffer.prototype, 'byteLength'),
  Number: readerOf<number>(Number.prototype, 'valueOf'),
  String: readerOf<string>(String.prototype, 'valueOf'),
  Boolean: readerOf<boolean>(Boolean.prototype, 'valueOf'),
  BigInt: readerOf<bigint>(BigInt.prototype, 'valueOf'),
};

type BuiltIn = keyof typeof READERS;

export type Kind = BuiltIn | 'Error' | 'DOMException' | 'Object';

const CLASSES = Object.entries({ Date, RegExp, Map, Set, ArrayBuffer, Number, String, Boolean, BigInt });
const NativeError = Error;

/** The tags of objects with hidden state whose classes are not globals. */
const HIDDEN_STATE = /^((Async)?Generator|(Intl|Temporal|WebAssembly)\..+|(.+ )?Iterator( .+)?|KeyObject)$/;

const ADVICE: Record<string, string> = {
  ...STREAM_ADVICE,
  Blob: 'send its bytes',
  File: 'send its bytes',
  Headers: 'send its entries',
  Promise: 'await it first',
  SharedArrayBuffer: 'send a Uint8Array of it, which is copied',
  URL: 'send its href',
  URLSearchParams: 'send its text',
};

function holds(kind: BuiltIn, value: object): boolean {
  try {
    READERS[kind](value);
    return true;
  } catch {
    return false;
  }
}

/** For any object but an array or a view. Throws if its state is hidden, so that a copy would come out empty. */
export function kindOf(value: object): Kind {
  const tag = tagOf(value);
  if (tag === 'Error' || tag === 'DOMException') return tag;
  if (hasOwn(READERS, tag) && holds(tag as BuiltIn, value)) return tag as BuiltIn;
  for (const [kind, Class] of CLASSES) {
    if (!(value instanceof Class)) continue;
    if (holds(kind as BuiltIn, value)) return kind as BuiltIn;
    throw new Refusal(`an imitation of ${withArticle(kind)}, such as a Proxy; send the real one`);
  }
  if (tag === 'Object') return tag;
  if (value instanceof NativeError) return 'Error';
  if (!(tag in globalThis) && !HIDDEN_STATE.test(tag)) return 'Object';
  const advice = hasOwn(ADVICE, tag) ? ADVICE[tag] : 'send the data that it holds';
  throw new Refusal(`${withArticle(tag)}, which cannot be copied; ${advice}`);
}
