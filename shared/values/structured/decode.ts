/**
 * Turns the parsed text of a structured value into that value. The text may be a peer's, so nothing about it is
 * trusted. The walk keeps a stack of its own, so that the host can take it a few steps at a time.
 * @module
 */
import { PeerwardError } from '../../errors.js';
import { decodeBytes, decodePlainValue, isEscapedKey, type Walk } from '../decode.js';
import { BYTES_KEY, MAX_VALUE_DEPTH, tooDeep, type Base64 } from '../format.js';
import { isToken, readToken, type FromToken } from '../tokens.js';
import {
  ERROR_CLASSES,
  isArrayIndex,
  isTooLargePattern,
  MAX_BIGINT_DIGITS,
  MAX_ENTRIES,
  MAX_HOLES,
  TOO_LARGE_BIGINT,
  TOO_LARGE_PATTERN,
  TOO_MANY_ENTRIES,
  TOO_MANY_HOLES,
} from './format.js';

// Taken now, because a peer may replace them later.
const { defineProperty, keys: ownKeysOf } = Object;
const { isArray } = Array;
const isView = Reflect.get(ArrayBuffer, 'isView');
const Native = { ArrayBuffer, BigInt, Date, Map, Object, RegExp, Set };

interface ViewClass {
  new (buffer: ArrayBuffer, offset: number, count: number): object;
  BYTES_PER_ELEMENT?: number;
}

/** Not every engine has `Float16Array`. */
const VIEW_CLASSES = new Map<unknown, ViewClass | undefined>(
  ['Int8', 'Uint8', 'Uint8Clamped', 'Int16', 'Uint16', 'Int32', 'Uint32', 'BigInt64', 'BigUint64']
    .concat('Float16', 'Float32', 'Float64')
    .map((element) => `${element}Array`)
    .concat('DataView')
    .map((name) => [name, Reflect.get(globalThis, name) as ViewClass | undefined]),
);

const NUMBERS = new Map<unknown, number>([
  ['NaN', NaN],
  ['Infinity', Infinity],
  ['-Infinity', -Infinity],
  ['-0', -0],
]);

const HEX = /^-?[0-9a-f]+$/;

const MAX_ARRAY_LENGTH = 0xffffffff;

// What these take in memory, counted in empty objects.
const BUILT_IN_WEIGHT = 4;
const ERROR_WEIGHT = 12;

/** An insertion counts as this many steps, because keys that were chosen to collide make it slow. */
const INSERTION_STEPS = 8;

/** A key that starts with a dollar sign sorts before this. Comparing is quicker than taking its first character. */
const AFTER_DOLLAR = '%';

/** The members of a larger record are read only in steps. */
const MAX_SCANNED_KEYS = 64;

type Key = string | number;

/** The members of one parsed object or array, which are being revived. */
interface Frame {
  source: Record<Key, unknown>;
  /** Absent for an array. */
  keys: string[] | undefined;
  at: number;
  end: number;
  /** Takes each member. Without it, the source itself becomes the value. */
  put: ((member: unknown, key: Key) => void) | undefined;
}

/** An assignment would give `__proto__` its special meaning. */
function define(owner: object, key: string, value: unknown, enumerable = true): void {
  defineProperty(owner, key, { value, enumerable, writable: true, configurable: true });
}

function isCount(value: unknown): value is number {
  return typeof value === 'number' && value >>> 0 === value;
}

export class Reviver {
  readonly #walk: Walk;
  readonly #keysOf: (record: object) => string[];
  readonly #root: unknown[];
  readonly #stack: Frame[] = [];
  /** By id. */
  readonly #objects: unknown[] = [];
  #holes = 0;
  #stepsLeft = 0;

  /** It changes `parsed`. `keysOf` is for whoever already knows the keys of a large object. */
  constructor(parsed: unknown, walk: Walk, keysOf: (record: object) => string[] = ownKeysOf) {
    this.#walk = walk;
    this.#keysOf = keysOf;
    this.#root = [parsed];
    this.#open(this.#root, undefined, 0);
  }

  get value(): unknown {
    return this.#root[0];
  }

  /** Revives about this many members, and says whether `value` is whole. */
  advance(steps: number): boolean {
    const stack = this.#stack;
    this.#stepsLeft = steps;
    while (stack.length > 0 && this.#stepsLeft > 0) {
      const depth = stack.length;
      const frame = stack[depth - 1] as Frame;
      const { source, keys, end, put } = frame;
      let { at } = frame;
      while (at < end && this.#stepsLeft-- > 0) {
        const key = keys ? (keys[at++] as string) : at++;
        const member = source[key];
        if (typeof member !== 'object' || member === null) {
          if (put) put(member, key);
          continue;
        }
        const revived = this.#enter(member);
        if (put) put(revived, key);
        else if (revived !== member) source[key] = revived;
        if (stack.length > depth) break;
      }
      frame.at = at;
      if (at === end && stack.length === depth) stack.pop();
    }
    return stack.length === 0;
  }

  /** Gives the value at once, so that it can contain itself. Its members follow in later steps. */
  #enter(parsed: object): unknown {
    if (isArray(parsed)) {
      this.#open(parsed, undefined, 0);
      return this.#keep(parsed, 1);
    }
    const keys = this.#keysOf(parsed);
    if (keys.length === 1 && keys[0] === BYTES_KEY) return this.#node((parsed as Frame['source'])[BYTES_KEY]);
    // In the interpreter each step counts, so the frame starts at the first object, and a flat record needs none.
    const count = keys.length;
    let first = count;
    for (let index = count - 1; index >= 0; index--) {
      const key = keys[index] as string;
      if (key < AFTER_DOLLAR && isEscapedKey(key)) return this.#escapedRecord(parsed, keys);
      if (count > MAX_SCANNED_KEYS || typeof (parsed as Frame['source'])[key] === 'object') first = index;
    }
    this.#stepsLeft -= first;
    if (first < count || this.#stack.length > MAX_VALUE_DEPTH) this.#open(parsed, keys, first);
    return this.#keep(parsed, 1);
  }

  #escapedRecord(parsed: object, keys: string[]): unknown {
    const record = {};
    this.#open(parsed, keys, 0, (member, key) => {
      const name = key as string;
      define(record, isEscapedKey(name) ? name.slice(1) : name, member);
    });
    return this.#keep(record, 1);
  }

  #open(source: object, keys: string[] | undefined, at: number, put?: Frame['put']): void {
    if (this.#stack.length > MAX_VALUE_DEPTH) throw tooDeep(this.#walk.subject);
    const end = (keys ?? (source as unknown[])).length;
    this.#stack.push({ source: source as Frame['source'], keys, at, end, put });
  }

  /** Gives the object the next id. */
  #keep(object: unknown, weight = BUILT_IN_WEIGHT): unknown {
    this.#objects.push(object);
    this.#walk.objects += weight;
    return object;
  }

  #bytesOrToken(content: unknown): unknown {
    const { subject, base64, fromToken } = this.#walk;
    return isToken(content)
      ? readToken(content.token, subject, fromToken)
      : decodeBytes(content, subject, base64);
  }

  #node(content: unknown): unknown {
    if (!isArray(content)) return this.#keep(this.#bytesOrToken(content));
    const parts = content as unknown[];
    const first = parts[1];
    switch (parts[0]) {
      case 'ref':
        return this.#earlier(first);
      case 'Date':
        this.#require(first === null || typeof first === 'number');
        return this.#keep(new Native.Date(first ?? NaN), 2);
      case 'undefined':
      case 'number':
      case 'bigint':
        return this.#primitive(parts);
      case 'Object':
        return this.#keep(this.#box(first), 1);
      case 'RegExp':
        return this.#keep(this.#regExp(first, parts[2]));
      case 'Map':
        return this.#map(parts);
      case 'Set':
        return this.#set(parts);
      case 'Array':
        return this.#keep(this.#sparse(parts), BUILT_IN_WEIGHT + (parts.length >> 1));
      case 'Error':
      case 'DOMException':
        return this.#keep(this.#error(parts), ERROR_WEIGHT);
      case 'ArrayBuffer':
        return this.#keep(this.#memory(first));
      default:
        return this.#keep(this.#view(parts));
    }
  }

  #earlier(id: unknown): unknown {
    this.#require(isCount(id) && id < this.#objects.length);
    return this.#objects[id];
  }

  #primitive(parts: unknown[]): unknown {
    const text = parts[1];
    if (parts[0] === 'undefined') return undefined;
    if (parts[0] === 'number' && NUMBERS.has(text)) return NUMBERS.get(text);
    this.#require(parts[0] === 'bigint' && typeof text === 'string');
    const digits = text[0] === '-' ? text.slice(1) : text;
    if (digits.length > MAX_BIGINT_DIGITS) throw this.#pastLimit(TOO_LARGE_BIGINT);
    this.#require(HEX.test(text));
    this.#stepsLeft -= digits.length >> 6;
    const magnitude = Native.BigInt(`0x${digits}`);
    return digits === text ? magnitude : -magnitude;
  }

  #box(content: unknown): unknown {
    let primitive = content;
    if (typeof content === 'object' && content !== null) {
      const parts = (content as Frame['source'])[BYTES_KEY];
      this.#require(isArray(parts));
      primitive = this.#primitive(parts);
    }
    this.#require(primitive !== undefined && primitive !== null);
    return Native.Object(primitive);
  }

  #regExp(source: unknown, flags: unknown): RegExp {
    this.#require(typeof source === 'string' && typeof flags === 'string');
    if (isTooLargePattern(source, flags)) throw this.#pastLimit(TOO_LARGE_PATTERN);
    // One may take as long as thousands of other members.
    this.#stepsLeft = 0;
    try {
      return new Native.RegExp(source, flags);
    } catch (error) {
      // The engine's own error quotes the pattern, so it is not kept.
      if (!(error instanceof SyntaxError)) throw error;
      throw this.#refusal('a RegExp that the receiving engine does not accept; send its source');
    }
  }

  #map(parts: unknown[]): unknown {
    this.#require(parts.length % 2 === 1);
    const map = new Native.Map<unknown, unknown>();
    let key: unknown;
    this.#open(parts, undefined, 1, (member, at) => {
      if ((at as number) % 2 === 1) return void (key = member);
      this.#stepsLeft -= INSERTION_STEPS;
      map.set(key, member);
    });
    return this.#keepCollection(map, (parts.length - 1) / 2);
  }

  #set(parts: unknown[]): unknown {
    const set = new Native.Set<unknown>();
    this.#open(parts, undefined, 1, (member) => {
      this.#stepsLeft -= INSERTION_STEPS;
      set.add(member);
    });
    return this.#keepCollection(set, parts.length - 1);
  }

  #keepCollection(collection: object, entries: number): unknown {
    if (entries > MAX_ENTRIES) throw this.#pastLimit(TOO_MANY_ENTRIES);
    return this.#keep(collection, BUILT_IN_WEIGHT + entries);
  }

  #sparse(parts: unknown[]): unknown[] {
    const length = parts[1];
    this.#require(isCount(length) && parts.length % 2 === 0);
    const count = parts.length / 2 - 1;
    this.#addHoles(length - count);
    const array: unknown[] = [];
    // V8 gives a slot to every hole, unless the array has once been too long for that.
    if (length > 2 * count) array.length = MAX_ARRAY_LENGTH;
    array.length = length;
    let key = '';
    this.#open(parts, undefined, 2, (member, at) => {
      if ((at as number) % 2 === 1) return define(array, key, member);
      this.#require(typeof member === 'string' && !Native.Object.hasOwn(array, member));
      key = member;
      this.#stepsLeft -= INSERTION_STEPS;
      if (isArrayIndex(key)) this.#require(+key < length);
      else this.#addHoles(1);
    });
    return array;
  }

  #addHoles(count: number): void {
    if ((this.#holes += count) > MAX_HOLES) throw this.#pastLimit(TOO_MANY_HOLES);
  }

  #error(parts: unknown[]): Error {
    const [kind, name, message] = parts;
    this.#require(typeof name === 'string' && (typeof message === 'string' || message === null));
    const Class = ERROR_CLASSES.get(name);
    let error: Error;
    if (kind === 'DOMException') {
      error = new DOMException(message ?? '', name);
    } else {
      this.#require(Class !== undefined && parts.length <= 4);
      error = new Class(message ?? undefined);
      this.#open(parts, undefined, 3, (cause) => define(error, 'cause', cause, false));
    }
    // Its frames would be the decoder's.
    error.stack = message ? `${name}: ${message}` : name;
    return error;
  }

  #memory(memory: unknown): ArrayBuffer {
    const { subject, base64 } = this.#walk;
    const user = typeof memory === 'string' ? decodeBytes(memory, subject, base64) : this.#earlier(memory);
    const buffer = isView(user) ? user.buffer : user;
    this.#require(buffer instanceof Native.ArrayBuffer);
    return buffer;
  }

  #view([kind, memory, offset, length]: unknown[]): object {
    this.#require(VIEW_CLASSES.has(kind) && isCount(offset) && isCount(length));
    const View = VIEW_CLASSES.get(kind);
    if (!View) throw this.#refusal(`a ${kind as string}, which the receiving engine lacks; use another type`);
    const buffer = this.#memory(memory);
    const size = View.BYTES_PER_ELEMENT ?? 1;
    this.#require(offset % size === 0 && length % size === 0 && offset + length <= buffer.byteLength);
    return new View(buffer, offset, length / size);
  }

  #require(condition: boolean): asserts condition {
    if (!condition) throw this.#refusal(`a "${BYTES_KEY}" that stands for no value`);
  }

  #refusal(part: string): PeerwardError {
    return new PeerwardError('ERR_VALUE', `${this.#walk.subject} holds ${part}`);
  }

  #pastLimit(part: string): PeerwardError {
    return new PeerwardError('ERR_LIMIT', `${this.#walk.subject} holds ${part}`);
  }
}

/** Decodes all at once. The host uses `host/core/call/structured-decoding.ts` instead. */
export function decodeStructured(
  text: string,
  subject: string,
  base64: Base64,
  fromToken?: FromToken,
): unknown {
  const reviver = new Reviver(decodePlainValue(text, subject), { subject, base64, objects: 0, fromToken });
  // The steps are a small integer, which the interpreter counts down fastest.
  while (!reviver.advance(1_000_000));
  return reviver.value;
}
