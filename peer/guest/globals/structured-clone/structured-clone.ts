/**
 * `structuredClone` for QuickJS. The engine's own extension is not used: it empties boxed primitives, parts
 * views from the buffer that they share, drops a key named `__proto__`, and cannot transfer.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { isTypedArray, unbox } from '../../built-ins.js';

type Copies = Map<object, object>;
type ViewConstructor = new (buffer: ArrayBuffer, offset: number, length: number) => object;

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const UNCLONEABLE = [Promise, WeakMap, WeakSet, WeakRef, FinalizationRegistry, Symbol];

function refusal(message: string): Error {
  return new DOMException(message, 'DataCloneError');
}

function define(owner: object, key: string, value: unknown, enumerable: boolean): void {
  Object.defineProperty(owner, key, { value, enumerable, writable: true, configurable: true });
}

function copyView(view: ArrayBufferView, copies: Copies): object {
  const buffer = clone(view.buffer, copies) as ArrayBuffer;
  if (!isTypedArray(view)) return new DataView(buffer, view.byteOffset, view.byteLength);
  const View = Reflect.get(globalThis, view[Symbol.toStringTag]) as ViewConstructor;
  return new View(buffer, view.byteOffset, view.length);
}

/** The copy of an object that cannot contain itself. */
function copyLeaf(value: object, copies: Copies): object | undefined {
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (value instanceof SharedArrayBuffer) return value;
  if (ArrayBuffer.isView(value)) return copyView(value, copies);
  const Uncloneable = UNCLONEABLE.find((Type) => value instanceof Type);
  if (Uncloneable) throw refusal(`#<${Uncloneable.name}> could not be cloned.`);
  const primitive = unbox(value);
  return primitive === undefined ? undefined : (Object(primitive) as object);
}

function copyError(error: Error, copies: Copies): object {
  const Type = ERRORS.find(({ name }) => name === error.name) ?? Error;
  const copy = Object.hasOwn(error, 'message') ? new Type(error.message) : new Type();
  copies.set(error, copy);
  define(copy, 'stack', error.stack, false);
  if (Object.hasOwn(error, 'cause')) define(copy, 'cause', clone(error.cause, copies), false);
  return copy;
}

function copyProperties(value: object, copy: object, copies: Copies): object {
  copies.set(value, copy);
  for (const key of Object.keys(value)) {
    const member = clone((value as Record<string, unknown>)[key], copies);
    // Assigning is quicker, but an inherited name such as `__proto__` may have a setter.
    if (key in copy) define(copy, key, member, true);
    else (copy as Record<string, unknown>)[key] = member;
  }
  return copy;
}

function copyObject(value: object, copies: Copies): object {
  if (Object.getPrototypeOf(value) === Object.prototype) return copyProperties(value, {}, copies);
  if (Array.isArray(value)) return Object.assign(copyProperties(value, [], copies), { length: value.length });
  if (value instanceof Error) return copyError(value, copies);
  if (value instanceof Map) {
    const copy = new Map<unknown, unknown>();
    copies.set(value, copy);
    for (const [key, member] of [...value]) copy.set(clone(key, copies), clone(member, copies));
    return copy;
  }
  if (value instanceof Set) {
    const copy = new Set<unknown>();
    copies.set(value, copy);
    for (const member of [...value]) copy.add(clone(member, copies));
    return copy;
  }
  const leaf = copyLeaf(value, copies);
  if (leaf) copies.set(value, leaf);
  return leaf ?? copyProperties(value, {}, copies);
}

function clone(value: unknown, copies: Copies): unknown {
  if (typeof value === 'function' || typeof value === 'symbol') {
    throw refusal(`A ${typeof value} could not be cloned.`);
  }
  if (typeof value !== 'object' || value === null) return value;
  return copies.get(value) ?? copyObject(value, copies);
}

function structuredClone(...inputs: [unknown?, { transfer?: Iterable<unknown> }?]): unknown {
  if (inputs.length === 0) throw new TypeError('structuredClone needs a value');
  const [value, options] = inputs;
  const transferred = [...(options?.transfer ?? [])];
  if (!transferred.every((item) => item instanceof ArrayBuffer)) {
    throw refusal('Only an ArrayBuffer can be transferred.');
  }
  const copy = clone(value, new Map());
  for (const buffer of transferred) (buffer as ArrayBuffer & { transfer(size: 0): void }).transfer(0);
  return copy;
}

export const install: Install = () => ({ structuredClone });
