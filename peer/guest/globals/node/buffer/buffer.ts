/**
 * The `Buffer` class and its static functions. No two buffers share a pool, and none starts with old data.
 * @module
 */
import { checkInteger, checkType, coded, invalidType, outOfRange } from '../errors.js';
import { encode, encodedLength, encodingNamed, findEncoding, viewOf } from './encodings.js';

export const MAX_LENGTH = Number.MAX_SAFE_INTEGER;

/** In bytes. Below this, making two more views takes longer than comparing each byte. */
const MIN_WORDWISE_LENGTH = 256;

const SOURCE_TYPES = 'of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object';

/** Makes the instances. `Buffer` itself must be callable without `new`, so it is a function with this prototype. */
export class Bytes extends Uint8Array {}

export function isAnyArrayBuffer(value: unknown): value is ArrayBuffer {
  if (value instanceof ArrayBuffer) return true;
  return Object.prototype.toString.call(value) === '[object SharedArrayBuffer]';
}

export function checkBytes(value: unknown, name: string): asserts value is Uint8Array {
  if (!(value instanceof Uint8Array)) throw invalidType(name, 'an instance of Buffer or Uint8Array', value);
}

export function outOfBounds(name?: string): Error {
  const message = name
    ? `"${name}" is outside of buffer bounds`
    : 'Attempt to access memory outside buffer bounds';
  return coded(RangeError, 'ERR_BUFFER_OUT_OF_BOUNDS', message);
}

/** How many bytes at the start are known to be the same, from comparing four at a time. */
function sameWords(left: Uint8Array, right: Uint8Array, length: number): number {
  if (length < MIN_WORDWISE_LENGTH || (left.byteOffset | right.byteOffset) & 3) return 0;
  const count = Math.floor(length / 4);
  const leftWords = new Int32Array(left.buffer, left.byteOffset, count);
  const rightWords = new Int32Array(right.buffer, right.byteOffset, count);
  let index = 0;
  while (index < count && leftWords[index] === rightWords[index]) index++;
  return index * 4;
}

export function compareBytes(left: Uint8Array, right: Uint8Array): number {
  const length = Math.min(left.length, right.length);
  let index = sameWords(left, right, length);
  while (index < length && left[index] === right[index]) index++;
  return Math.sign(
    index < length ? (left[index] as number) - (right[index] as number) : left.length - right.length,
  );
}

function fromArrayBuffer(source: ArrayBuffer, byteOffset: unknown, length: unknown): Bytes {
  const offset = Number(byteOffset) || 0;
  const room = source.byteLength - offset;
  if (room < 0) throw outOfBounds('offset');
  if (length === undefined) return new Bytes(source, offset);
  const count = Math.max(Number(length) || 0, 0);
  if (count > room) throw outOfBounds('length');
  return new Bytes(source, offset, count);
}

function fromObject(
  source: Record<PropertyKey, unknown>,
  second: unknown,
  length: unknown,
): Bytes | undefined {
  if (isAnyArrayBuffer(source)) return fromArrayBuffer(source, second, length);
  const primitive: unknown = source.valueOf?.();
  if (primitive && primitive !== source && (typeof primitive === 'string' || typeof primitive === 'object')) {
    return from(primitive, second, length);
  }
  if (source.length !== undefined || isAnyArrayBuffer(source.buffer)) {
    if (typeof source.length !== 'number' || !(source.length > 0)) return new Bytes(0);
    const bytes = new Bytes(source.length);
    bytes.set(source as unknown as ArrayLike<number>);
    return bytes;
  }
  if (source.type === 'Buffer' && Array.isArray(source.data)) return from(source.data);
  const toPrimitive = source[Symbol.toPrimitive];
  const text: unknown = typeof toPrimitive === 'function' && toPrimitive.call(source, 'string');
  return typeof text === 'string' ? from(text, second) : undefined;
}

function from(source: unknown, encodingOrOffset?: unknown, length?: unknown): Bytes {
  if (typeof source === 'string') {
    const isNamed = typeof encodingOrOffset === 'string' && encodingOrOffset !== '';
    const bytes = encode(source, isNamed ? encodingNamed(encodingOrOffset) : 'utf8');
    return new Bytes(bytes.buffer as ArrayBuffer, bytes.byteOffset, bytes.length);
  }
  const isObject = typeof source === 'object' && source !== null;
  const bytes = isObject && fromObject(source as Record<PropertyKey, unknown>, encodingOrOffset, length);
  if (!bytes) throw invalidType('first argument', SOURCE_TYPES, source);
  return bytes;
}

export function allocUnsafe(size: number): Bytes {
  checkType(size, 'size', 'number');
  if (!(size >= 0 && size <= MAX_LENGTH)) throw outOfRange('size', `>= 0 && <= ${MAX_LENGTH}`, size);
  return new Bytes(size);
}

function alloc(size: number, fill?: unknown, encoding?: unknown): Bytes {
  const bytes = allocUnsafe(size);
  if (fill === undefined || fill === 0 || size === 0) return bytes;
  return (bytes.fill as (...inputs: unknown[]) => Bytes)(fill, 0, bytes.length, encoding);
}

function concat(list: Uint8Array[], totalLength?: number): Bytes {
  if (!Array.isArray(list)) throw invalidType('list', 'an instance of Array', list);
  if (list.length === 0) return new Bytes(0);
  if (totalLength !== undefined) checkInteger(totalLength, 'length', 0, MAX_LENGTH);
  let length = 0;
  for (let index = 0; index < list.length; index++) {
    const part = list[index];
    if (!(part instanceof Uint8Array)) checkBytes(part, `list[${index}]`);
    length += part.length;
  }
  const bytes = new Bytes(totalLength ?? length);
  let offset = 0;
  for (const part of list) {
    const count = Math.min(part.length, bytes.length - offset);
    bytes.set(count < part.length ? viewOf(part, 0, count) : part, offset);
    offset += count;
  }
  return bytes;
}

function byteLength(source: unknown, encoding?: unknown): number {
  if (typeof source === 'string') return encodedLength(source, findEncoding(encoding ?? 'utf8') ?? 'utf8');
  if (ArrayBuffer.isView(source) || isAnyArrayBuffer(source)) return source.byteLength;
  throw invalidType('string', 'of type string or an instance of Buffer or ArrayBuffer', source);
}

function copyBytesFrom(view: Uint8Array, offset = 0, length = MAX_LENGTH): Bytes {
  if (!ArrayBuffer.isView(view) || view instanceof DataView) {
    throw invalidType('view', 'an instance of TypedArray', view);
  }
  checkInteger(offset, 'offset', 0, MAX_LENGTH);
  checkInteger(length, 'length', 0, MAX_LENGTH);
  return new Bytes(viewOf(view.subarray(offset, offset + length)));
}

export function Buffer(source: unknown, encodingOrOffset?: unknown, length?: unknown): Bytes {
  if (typeof source !== 'number') return from(source, encodingOrOffset, length);
  if (typeof encodingOrOffset === 'string') throw invalidType('string', 'of type string', source);
  return allocUnsafe(source);
}

Object.setPrototypeOf(Buffer, Uint8Array);
Buffer.prototype = Bytes.prototype;
Bytes.prototype.constructor = Buffer;
Object.defineProperty(Buffer, Symbol.species, { value: Bytes, configurable: true });

// These are enumerable, as on Node, because safe-buffer and its like copy them with `for…in`.
Object.assign(Buffer, {
  poolSize: 8192,
  from,
  copyBytesFrom,
  of: (...items: number[]) => new Bytes(items),
  alloc,
  allocUnsafe,
  allocUnsafeSlow: allocUnsafe,
  isBuffer: (value: unknown) => value instanceof Buffer,
  compare(left: unknown, right: unknown) {
    checkBytes(left, 'buf1');
    checkBytes(right, 'buf2');
    return compareBytes(left, right);
  },
  isEncoding: (name: unknown) => typeof name === 'string' && findEncoding(name) !== undefined,
  concat,
  byteLength,
});
