/**
 * Writes a structured value as text. A walk copies it into plain data and nodes, reading each property once, and the
 * engine's own `JSON.stringify` writes that copy.
 * @module
 */
import { MAX_VALUE_DEPTH, resemblesBytesKey, tooDeep, type Base64 } from '../format.js';
import { below, Refusal, type Step } from '../refusal.js';
import { writeToken, type TokenFor } from '../tokens.js';
import { BufferWriter } from './buffers.js';
import {
  ERROR_CLASSES,
  isArrayIndex,
  isTooLargePattern,
  MAX_BIGINT_DIGITS,
  MAX_ENTRIES,
  MAX_HOLES,
  node,
  TOO_LARGE_BIGINT,
  TOO_LARGE_PATTERN,
  TOO_MANY_ENTRIES,
  TOO_MANY_HOLES,
  type Node,
} from './format.js';
import { kindOf, readerOf, READERS } from './kinds.js';

// Taken now, because a peer may replace them later.
const { stringify } = JSON;
const { fromEntries, getPrototypeOf, hasOwn, is, setPrototypeOf } = Object;
const { keys: keysOf, values: valuesOf, prototype: objectPrototype } = Object;
const { isArray } = Array;
const isView = Reflect.get(ArrayBuffer, 'isView');
const NativeMap = Map;
const FOR_EACH = { Map: readerOf(Map.prototype, 'forEach'), Set: readerOf(Set.prototype, 'forEach') };

export interface EncodeHooks {
  tokenFor?: TokenFor | undefined;
  /** Applied to an error's message, and to each string in its cause. */
  redactError?: ((text: string) => string) | undefined;
}

function writeBigint(value: bigint): Node {
  const hex = value.toString(16);
  if (hex.length - (value < 0n ? 1 : 0) > MAX_BIGINT_DIGITS) throw new Refusal(TOO_LARGE_BIGINT, 'ERR_LIMIT');
  return node(['bigint', hex]);
}

function writeRegExp(pattern: RegExp): Node {
  const source = READERS.RegExp(pattern);
  if (isTooLargePattern(source, pattern.flags)) throw new Refusal(TOO_LARGE_PATTERN, 'ERR_LIMIT');
  return node(['RegExp', source, pattern.flags]);
}

/** `parts` holds a collection's kind and then its members, of which the one at `at` is not yet written. */
function stepInto(parts: unknown[], at: number): Step {
  if (parts[0] === 'Set') return { code: `.values()[${at - 1}]` };
  if (at % 2 === 1) return { code: `.keys()[${(at - 1) / 2}]` };
  const key = parts[at - 1];
  return { code: typeof key === 'object' ? `.values()[${at / 2 - 1}]` : `.get(${stringify(key)})` };
}

/** Keeps `JSON.stringify` from finding a `toJSON` that has been added to every object or array. */
function dropPrototypes(copy: unknown): void {
  if (typeof copy !== 'object' || copy === null) return;
  for (const member of valuesOf(setPrototypeOf(copy, null) as object)) dropPrototypes(member);
}

class Encoder {
  readonly #ids = new NativeMap<object, number>();
  readonly #subject: string;
  readonly #tokenFor: TokenFor | undefined;
  readonly #redactError: EncodeHooks['redactError'];
  /** Set while the walk is inside an error. */
  #redact: EncodeHooks['redactError'];
  #buffers: BufferWriter | undefined;
  #holes = 0;

  constructor(subject: string, { tokenFor, redactError }: EncodeHooks) {
    this.#subject = subject;
    this.#tokenFor = tokenFor;
    this.#redactError = redactError;
  }

  write(value: unknown, base64: Base64): string {
    const copy = this.#value(value, 0);
    this.#buffers?.finish(base64);
    if ('toJSON' in []) dropPrototypes(copy);
    return stringify(copy);
  }

  /** `depth` counts the objects around the value. */
  #value(value: unknown, depth: number): unknown {
    switch (typeof value) {
      case 'object':
      case 'function':
        return value === null ? null : this.#object(value, depth);
      case 'string':
        return this.#redact ? this.#redact(value) : value;
      case 'number':
        if (is(value, -0)) return node(['number', '-0']);
        return value - value === 0 ? value : node(['number', `${value}`]);
      case 'boolean':
        return value;
      case 'undefined':
        return node(['undefined']);
      case 'bigint':
        return writeBigint(value);
      case 'symbol':
        throw new Refusal('a symbol, which cannot be copied; leave it out');
    }
  }

  #object(value: object, depth: number): unknown {
    const earlier = this.#ids.get(value);
    if (earlier !== undefined) return node(['ref', earlier]);
    const id = this.#ids.size;
    this.#ids.set(value, id);
    if (isArray(value)) return this.#array(value, this.#inside(depth));
    const token = this.#tokenFor?.(value);
    if (token !== undefined) return writeToken(token);
    if (typeof value === 'function') throw new Refusal('a function, which cannot be copied; leave it out');
    if (getPrototypeOf(value) === objectPrototype) return this.#record(value, this.#inside(depth));
    if (isView(value)) return (this.#buffers ??= new BufferWriter()).addView(value, id);

    const kind = kindOf(value);
    switch (kind) {
      case 'Object':
        return this.#record(value, this.#inside(depth));
      case 'Date':
        // JSON writes NaN as null.
        return node([kind, READERS.Date(value)]);
      case 'RegExp':
        return writeRegExp(value as RegExp);
      case 'Map':
      case 'Set':
        return this.#collection(value, kind, this.#inside(depth));
      case 'ArrayBuffer':
        return (this.#buffers ??= new BufferWriter()).addBuffer(value as ArrayBuffer, id);
      case 'Error':
        return this.#error(value as Error, this.#inside(depth));
      case 'DOMException':
        return node([kind, `${(value as Error).name}`, this.#messageOf(value as Error)]);
      default:
        return node(['Object', this.#value(READERS[kind](value), depth)]);
    }
  }

  /** The depth of a container's members. */
  #inside(depth: number): number {
    if (depth >= MAX_VALUE_DEPTH) throw tooDeep(this.#subject);
    return depth + 1;
  }

  // The next two loops have their commonest cases inline, because in the interpreter each call costs time.

  #record(record: object, depth: number): object {
    // The copy also has its keys in the order in which a decoder will meet them, which a Proxy need not.
    const copy: Record<string, unknown> = { ...record };
    const keys = keysOf(copy);
    let needsEscapes = false;
    let key = '';
    try {
      for (let index = 0; index < keys.length; index++) {
        key = keys[index] as string;
        if (key[0] === '$') needsEscapes = true;
        const member = copy[key];
        if (typeof member === 'string' && !this.#redact) continue;
        if (typeof member === 'number' && member !== 0 && member - member === 0) continue;
        copy[key] = this.#value(member, depth);
      }
    } catch (error) {
      throw below(key, error);
    }
    if (!needsEscapes) return copy;
    return fromEntries(keys.map((name) => [resemblesBytesKey(name) ? `$${name}` : name, copy[name]]));
  }

  #array(array: unknown[], depth: number): object {
    // Listing the values is far quicker than listing the keys. As many named properties as holes would hide both.
    const copy: unknown[] = valuesOf(array);
    if (copy.length !== array.length || (copy.length > 0 && hasHole(array)))
      return this.#sparse(array, depth);
    let index = 0;
    try {
      for (; index < copy.length; index++) {
        const member = copy[index];
        if (typeof member === 'string' && !this.#redact) continue;
        if (typeof member === 'number' && member !== 0 && member - member === 0) continue;
        copy[index] = this.#value(member, depth);
      }
    } catch (error) {
      throw below(index, error);
    }
    return copy;
  }

  #sparse(array: unknown[], depth: number): Node {
    const keys = keysOf(array);
    this.#holes += array.length - keys.filter(isArrayIndex).length;
    if (this.#holes > MAX_HOLES) throw new Refusal(TOO_MANY_HOLES, 'ERR_LIMIT');
    const parts: unknown[] = ['Array', array.length];
    for (const key of keys) {
      try {
        parts.push(key, this.#value(array[key as never], depth));
      } catch (error) {
        throw below(isArrayIndex(key) ? Number(key) : key, error);
      }
    }
    return node(parts);
  }

  #collection(collection: object, kind: 'Map' | 'Set', depth: number): Node {
    if (READERS[kind](collection) > MAX_ENTRIES) throw new Refusal(TOO_MANY_ENTRIES, 'ERR_LIMIT');
    const parts: unknown[] = [kind];
    FOR_EACH[kind](collection, (member: unknown, key: unknown) =>
      kind === 'Map' ? parts.push(key, member) : parts.push(member),
    );
    let at = 1;
    try {
      for (; at < parts.length; at++) parts[at] = this.#value(parts[at], depth);
    } catch (error) {
      throw below(stepInto(parts, at), error);
    }
    return node(parts);
  }

  /** Its stack stays behind. The host's would show its files to a peer, and either would make the text vary. */
  #error(error: Error, depth: number): Node {
    const { name } = error;
    const message = hasOwn(error, 'message') ? this.#messageOf(error) : null;
    const parts: unknown[] = ['Error', ERROR_CLASSES.has(name) ? name : 'Error', message];
    if (!hasOwn(error, 'cause')) return node(parts);
    const outside = this.#redact;
    this.#redact = this.#redactError;
    try {
      parts.push(this.#value(error.cause, depth));
    } catch (thrown) {
      throw below('cause', thrown);
    }
    this.#redact = outside;
    return node(parts);
  }

  #messageOf(error: Error): string {
    const message = `${error.message}`;
    return this.#redactError ? this.#redactError(message) : message;
  }
}

function hasHole(array: unknown[]): boolean {
  if (!array.includes(undefined)) return false;
  for (let index = 0; index < array.length; index++) if (!hasOwn(array, index)) return true;
  return false;
}

/** `subject` starts the path in a refusal, such as `input` in `input.items[2] is a function`. */
export function encodeStructured(
  value: unknown,
  subject: string,
  base64: Base64,
  hooks: EncodeHooks = {},
): string {
  try {
    return value === undefined ? '' : new Encoder(subject, hooks).write(value, base64);
  } catch (error) {
    throw error instanceof Refusal ? error.toError(subject) : error;
  }
}
