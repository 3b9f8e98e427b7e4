/**
 * Copies a value as the structured clone algorithm does. QuickJS's own extension is not used: it empties boxed
 * primitives, parts views from the buffer that they share, and drops a key named `__proto__`.
 * @module
 */
import { isTypedArray, unbox } from '../../built-ins.js';
import { domException, load } from '../web-idl/neighbours.js';
import { tagOf } from '../web-idl/web-idl.js';

/** Each object that has been met, or is being transferred, with its copy. */
export type Copies = Map<object, object>;

type ViewConstructor = new (buffer: ArrayBuffer, offset: number, length: number) => object;
type Resizable = ArrayBuffer & { resizable?: boolean; maxByteLength?: number; detached?: boolean };

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];

// Classes are known by their tags, so that none has to be loaded.
const ENGINE_STATE =
  /^(Promise|Weak(Map|Set|Ref)|FinalizationRegistry|Symbol|(Async)?Generator|Intl\..+|.+ Iterator)$/;
const PLATFORM_STATE = /^(URL|URLSearchParams|URLPattern|Headers|Request|Response|FormData)$/;
const ONLY_TRANSFERRED = /^(MessagePort|(Readable|Writable|Transform)Stream)$/;
/** Nothing can change these, or they are meant to be shared. */
const SHARED = /^(SharedArrayBuffer|CryptoKey|KeyObject)$/;

export function refusal(message: string): Error {
  return domException(message, 'DataCloneError');
}

function define(owner: object, key: string, value: unknown, enumerable: boolean): void {
  Object.defineProperty(owner, key, { value, enumerable, writable: true, configurable: true });
}

export function copyBuffer(buffer: Resizable): ArrayBuffer {
  if (buffer.detached) throw refusal('An ArrayBuffer is detached and could not be cloned.');
  if (!buffer.resizable) return buffer.slice(0);
  const options = { maxByteLength: buffer.maxByteLength };
  const copy = new ArrayBuffer(buffer.byteLength, options);
  new Uint8Array(copy).set(new Uint8Array(buffer));
  return copy;
}

function copyView(view: ArrayBufferView, copies: Copies): object {
  const buffer = clone(view.buffer, copies) as ArrayBuffer;
  if (!isTypedArray(view)) return new DataView(buffer, view.byteOffset, view.byteLength);
  const View = Reflect.get(globalThis, view[Symbol.toStringTag]) as ViewConstructor;
  return new View(buffer, view.byteOffset, view.length);
}

function copyBlob(value: object): object | undefined {
  const { Blob, File } = load('blob');
  if (value instanceof File) return new File([value], value.name, value);
  return value instanceof Blob ? new Blob([value], value) : undefined;
}

/** The copy of an object that cannot contain itself. */
function copyLeaf(value: object, copies: Copies): object | undefined {
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof ArrayBuffer) return copyBuffer(value);
  if (ArrayBuffer.isView(value)) return copyView(value, copies);
  const tag = tagOf(value);
  if (SHARED.test(tag)) return value;
  if (tag === 'Blob' || tag === 'File') return copyBlob(value);
  if (ENGINE_STATE.test(tag)) throw refusal(`#<${tag}> could not be cloned.`);
  if (PLATFORM_STATE.test(tag)) throw refusal('Cannot clone object of unsupported type.');
  if (ONLY_TRANSFERRED.test(tag)) {
    throw refusal('Object that needs transfer was found in message but not listed in transferList');
  }
  const primitive = unbox(value);
  return primitive === undefined ? undefined : (Object(primitive) as object);
}

function errorLike(error: Error): Error {
  if (tagOf(error) === 'DOMException') return domException(error.message, error.name);
  const Type = ERRORS.find(({ name }) => name === error.name) ?? Error;
  return Object.hasOwn(error, 'message') ? new Type(error.message) : new Type();
}

function copyError(error: Error, copies: Copies): object {
  const copy = errorLike(error);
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

export function clone(value: unknown, copies: Copies): unknown {
  if (typeof value === 'function' || typeof value === 'symbol') {
    throw refusal(`${String(value)} could not be cloned.`);
  }
  if (typeof value !== 'object' || value === null) return value;
  return copies.get(value) ?? copyObject(value, copies);
}
