/**
 * Node's two kinds of deep equality, strict and loose, for `assert` and `util.isDeepStrictEqual`.
 * @module
 */
import * as types from 'util/types';
import type { Install } from '../../../lazy-modules/scope.js';

export type IsDeepEqual = (left: unknown, right: unknown, isStrict: boolean) => boolean;

type Members = Record<PropertyKey, unknown>;
type Entry = [key: unknown, value: unknown];

const ERROR_MEMBERS = ['message', 'name', 'cause', 'errors'];

function isObject(value: unknown): value is Members {
  return typeof value === 'object' && value !== null;
}

function isEnumerable(owner: object, key: PropertyKey): boolean {
  return Object.prototype.propertyIsEnumerable.call(owner, key);
}

function tagOf(value: object): string {
  return Object.prototype.toString.call(value);
}

function bytesOf(value: ArrayBufferLike | ArrayBufferView): Uint8Array {
  if (!ArrayBuffer.isView(value)) return new Uint8Array(value);
  return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
}

function haveSameItems(left: ArrayLike<unknown>, right: ArrayLike<unknown>): boolean {
  let index = 0;
  while (index < left.length && left[index] === right[index]) index++;
  return index === left.length && index === right.length;
}

const entriesOf = (list: Iterable<unknown>): unknown[] => [...list];

function keyContentsOf(key: CryptoKey): unknown[] {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- a lazy module's own `require`.
  const crypto = require('node:crypto') as { KeyObject: { from(key: CryptoKey): object } };
  return [key.extractable, key.algorithm, key.usages, crypto.KeyObject.from(key)];
}

/** By tag, what the web's objects keep in private fields. */
const WEB_CONTENTS: Partial<Record<string, (value: never) => unknown>> = {
  '[object CryptoKey]': keyContentsOf,
  '[object URL]': ({ href }: URL) => href,
  '[object URLSearchParams]': entriesOf,
  '[object Headers]': entriesOf,
  '[object FormData]': entriesOf,
  '[object Request]': ({ method, url, headers }: Request) => [method, url, headers],
  '[object Response]': ({ status, statusText, url, headers }: Response) => [status, statusText, url, headers],
};

class Comparison {
  readonly #isStrict: boolean;
  /** The objects that are being compared, further up. Meeting a pair of them again closes a cycle. */
  readonly #lefts = new Set<object>();
  readonly #rights = new Set<object>();

  constructor(isStrict: boolean) {
    this.#isStrict = isStrict;
  }

  equal(left: unknown, right: unknown): boolean {
    if (Object.is(left, right)) return true;
    if (!isObject(left) || !isObject(right)) {
      return !this.#isStrict && !isObject(left) && !isObject(right) && left == right;
    }
    if (this.#isStrict && Object.getPrototypeOf(left) !== Object.getPrototypeOf(right)) return false;
    if (tagOf(left) !== tagOf(right)) return false;
    if (this.#lefts.has(left) || this.#rights.has(right))
      return this.#lefts.has(left) && this.#rights.has(right);
    this.#lefts.add(left);
    this.#rights.add(right);
    const isEqual = this.#sameContents(left, right) && this.#sameProperties(left, right);
    this.#lefts.delete(left);
    this.#rights.delete(right);
    return isEqual;
  }

  /** Compares what two objects of one kind hold apart from their enumerable properties. */
  #sameContents<Kind extends object>(left: Kind, given: Kind): boolean {
    const right = given as never;
    if (Object.getPrototypeOf(left) === Object.prototype) return true;
    if (Array.isArray(left)) return left.length === (right as unknown[]).length;
    if (types.isDate(left)) return Object.is(left.getTime(), (right as Date).getTime());
    if (types.isRegExp(left))
      return String(left) === String(right) && left.lastIndex === (right as RegExp).lastIndex;
    if (types.isMap(left) || types.isSet(left)) return this.#sameEntries(left as never, right);
    if (types.isBoxedPrimitive(left)) return Object.is(left.valueOf(), given.valueOf());
    if (types.isTypedArray(left) && !this.#isStrict) return haveSameItems(left, right);
    if (ArrayBuffer.isView(left) || types.isAnyArrayBuffer(left))
      return haveSameItems(bytesOf(left), bytesOf(right));
    if (left instanceof Error) {
      if (Object.hasOwn(left, 'cause') !== Object.hasOwn(given, 'cause')) return false;
      return ERROR_MEMBERS.every((key) => this.equal(Reflect.get(left, key), Reflect.get(given, key)));
    }
    if (types.isKeyObject(left)) return left.equals(right);
    const contentsOf = WEB_CONTENTS[tagOf(left)];
    if (contentsOf) return this.equal(contentsOf(left as never), contentsOf(right));
    return !types.isWeakMap(left) && !types.isWeakSet(left) && !types.isPromise(left);
  }

  /** A set is compared as a map from each of its members to itself. */
  #sameEntries(left: Map<unknown, unknown>, right: Map<unknown, unknown>): boolean {
    if (left.size !== right.size) return false;
    const isMap = types.isMap(left);
    const isPaired = (key: unknown): boolean =>
      !isObject(key) &&
      left.has(key) &&
      right.has(key) &&
      (!isMap || this.equal(left.get(key), right.get(key)));
    const paired = new Set([...left.keys()].filter(isPaired));
    const unpaired = (collection: typeof left): Entry[] =>
      [...collection.entries()].filter(([key]) => !paired.has(key));
    const candidates = unpaired(right);
    return unpaired(left).every(([key, value]) => {
      const index = candidates.findIndex(
        (other) => this.equal(key, other[0]) && (!isMap || this.equal(value, other[1])),
      );
      return index >= 0 && candidates.splice(index, 1);
    });
  }

  #keysOf(value: object): PropertyKey[] {
    const keys: PropertyKey[] = Object.keys(value).slice(types.isTypedArray(value) ? value.length : 0);
    if (!this.#isStrict) return keys;
    return keys.concat(Object.getOwnPropertySymbols(value).filter((symbol) => isEnumerable(value, symbol)));
  }

  #sameProperties(left: Members, right: Members): boolean {
    const keys = this.#keysOf(left);
    if (keys.length !== this.#keysOf(right).length) return false;
    for (const key of keys) if (!isEnumerable(right, key) || !this.equal(left[key], right[key])) return false;
    return true;
  }
}

const isDeepEqual: IsDeepEqual = (left, right, isStrict) => new Comparison(isStrict).equal(left, right);

export const install: Install = () => ({ isDeepEqual });
