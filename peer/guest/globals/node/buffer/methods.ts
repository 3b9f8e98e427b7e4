/**
 * The methods of a `Buffer` that copy, compare, search, fill and convert it.
 * @module
 */
import { checkInteger, checkType, coded, invalidType, invalidValue, outOfRange } from '../errors.js';
import { Bytes, checkBytes, compareBytes, MAX_LENGTH } from './buffer.js';
import { decode, encode, encodingNamed, isContinuation, viewOf, type Encoding } from './encodings.js';

export const inspection = { maxBytes: 50 };

function toInteger(value: unknown): number {
  const number = Number(value);
  return Math.abs(number) <= MAX_LENGTH ? Math.floor(number) : 0;
}

function clamp(value: unknown, length: number): number {
  return Math.min(Math.max(Math.trunc(value as number) || 0, 0), length);
}

/** A negative position counts from the end. */
function positionOf(value: unknown, length: number): number {
  const position = Math.trunc(value as number) || 0;
  return position < 0 ? Math.max(position + length, 0) : Math.min(position, length);
}

function subarray(this: Uint8Array, start?: number, end?: number): Bytes {
  const { length } = this;
  const first = positionOf(start, length);
  const last = end === undefined ? length : positionOf(end, length);
  return new Bytes(this.buffer as ArrayBuffer, this.byteOffset + first, last > first ? last - first : 0);
}

function toString(this: Uint8Array, encoding?: unknown, start?: number, end?: number): string {
  const { length } = this;
  const first = start === undefined ? 0 : clamp(start, length);
  const last = end === undefined ? length : clamp(end, length);
  if (last <= first) return '';
  const bytes = last - first === length ? this : viewOf(this, first, last);
  return decode(bytes, encoding === undefined ? 'utf8' : encodingNamed(encoding));
}

/** Writes as many whole characters as fit. */
function writeText(
  target: Uint8Array,
  text: string,
  encoding: Encoding,
  offset: number,
  room: number,
): number {
  const bytes = encode(encoding === 'utf8' ? text.slice(0, room + 1) : text, encoding);
  let count = Math.min(bytes.length, room, target.length - offset);
  if (encoding === 'utf16le') count -= count % 2;
  if (encoding === 'utf8') while (count > 0 && isContinuation(bytes[count])) count--;
  target.set(viewOf(bytes, 0, count), offset);
  return count;
}

function write(
  this: Uint8Array,
  text: string,
  offset?: unknown,
  length?: unknown,
  encoding?: unknown,
): number {
  if (offset === undefined) [offset, length, encoding] = [0, undefined, undefined];
  else if (length === undefined && typeof offset === 'string') [offset, encoding] = [0, offset];
  else if (typeof length === 'string') [length, encoding] = [undefined, length];
  checkInteger(offset, 'offset', 0, this.length);
  if (length !== undefined) checkInteger(length, 'length', 0, this.length);
  const known = encoding ? encodingNamed(encoding) : 'utf8';
  if (typeof text !== 'string') throw coded(TypeError, 'ERR_INVALID_ARG_TYPE', 'argument must be a string');
  return writeText(this, text, known, offset as number, (length ?? this.length) as number);
}

function patternOf(value: unknown, encoding: unknown): Uint8Array | number {
  if (typeof value !== 'string') return ArrayBuffer.isView(value) ? viewOf(value) : Number(value) & 0xff;
  if (encoding) checkType(encoding, 'encoding', 'string');
  const known = encoding ? encodingNamed(encoding) : 'utf8';
  return value === '' ? 0 : encode(value, known);
}

function fill(
  this: Uint8Array,
  value: unknown,
  offset?: unknown,
  end?: unknown,
  encoding?: unknown,
): Uint8Array {
  if (typeof value === 'string') {
    if (offset === undefined || typeof offset === 'string') [offset, end, encoding] = [0, undefined, offset];
    else if (typeof end === 'string') [end, encoding] = [undefined, end];
  }
  const pattern = patternOf(value, encoding);
  if (offset === undefined) [offset, end] = [0, undefined];
  checkInteger(offset, 'offset', 0, MAX_LENGTH);
  if (end !== undefined) checkInteger(end, 'end', 0, this.length);
  const [first, last] = [offset as number, (end ?? this.length) as number];
  if (first >= last) return this;
  if (typeof pattern === 'number') return Uint8Array.prototype.fill.call(this, pattern, first, last);
  if (pattern.length === 0) throw invalidValue('value', value);
  const part = viewOf(this, first, last);
  part.set(pattern.subarray(0, part.length));
  for (let filled = pattern.length; filled < part.length; filled *= 2) part.copyWithin(filled, 0, filled);
  return this;
}

function copy(
  this: Uint8Array,
  target: unknown,
  targetStart = 0,
  sourceStart = 0,
  sourceEnd?: number,
): number {
  if (!ArrayBuffer.isView(target)) checkBytes(target, 'target');
  const to = toInteger(targetStart);
  const from = toInteger(sourceStart);
  const end = sourceEnd === undefined ? this.length : toInteger(sourceEnd);
  if (to < 0) throw outOfRange('targetStart', '>= 0', to);
  if (from < 0 || from > this.length) throw outOfRange('sourceStart', `>= 0 && <= ${this.length}`, from);
  if (end < 0) throw outOfRange('sourceEnd', '>= 0', end);
  const count = Math.min(Math.min(end, this.length) - from, target.byteLength - to);
  if (count <= 0) return 0;
  const bytes = target instanceof Uint8Array ? target : viewOf(target);
  bytes.set(count === this.length ? this : viewOf(this, from, from + count), to);
  return count;
}

function compare(this: Uint8Array, target: unknown, ...range: (number | undefined)[]): number {
  checkBytes(target, 'target');
  const [targetStart = 0, targetEnd = target.length, sourceStart = 0, sourceEnd = this.length] = range;
  checkInteger(targetStart, 'targetStart', 0, MAX_LENGTH);
  checkInteger(targetEnd, 'targetEnd', 0, target.length);
  checkInteger(sourceStart, 'sourceStart', 0, MAX_LENGTH);
  checkInteger(sourceEnd, 'sourceEnd', 0, this.length);
  return compareBytes(
    subarray.call(this, sourceStart, sourceEnd),
    subarray.call(target, targetStart, targetEnd),
  );
}

function isAt(bytes: Uint8Array, needle: Uint8Array, position: number): boolean {
  let index = needle.length - 1;
  while (index > 0 && bytes[position + index] === needle[index]) index--;
  return index === 0;
}

function needleOf(value: unknown, encoding: unknown): Uint8Array {
  if (typeof value === 'number') return Uint8Array.of(value);
  if (typeof value === 'string')
    return encode(value, encoding === undefined ? 'utf8' : encodingNamed(encoding));
  if (value instanceof Uint8Array) return value;
  throw invalidType('value', 'one of type number or string or an instance of Buffer or Uint8Array', value);
}

function search(bytes: Uint8Array, step: 1 | -1, value: unknown, offset: unknown, encoding: unknown): number {
  if (typeof offset === 'string') [offset, encoding] = [undefined, offset];
  const needle = needleOf(value, encoding);
  let position = Math.trunc(Number(offset));
  if (Number.isNaN(position)) position = step > 0 ? 0 : bytes.length;
  if (position < 0) position += bytes.length;
  if (needle.length === 0) return clamp(position, bytes.length);
  const isWide = typeof value !== 'number' && /^(ucs|utf-?16)/i.test(String(encoding));
  const last = bytes.length - needle.length;
  const find = step > 0 ? 'indexOf' : 'lastIndexOf';
  position = step > 0 ? Math.max(position, 0) : Math.min(position, last);
  if (isWide) position -= position & 1;
  for (; position >= 0; position += step) {
    position = Uint8Array.prototype[find].call(bytes, needle[0] as number, position);
    if (position < 0 || position > last) break;
    if (isAt(bytes, needle, position) && !(isWide && position & 1)) return position;
  }
  return -1;
}

function swap(bytes: Uint8Array, size: number): Uint8Array {
  if (bytes.length % size !== 0) {
    throw coded(RangeError, 'ERR_INVALID_BUFFER_SIZE', `Buffer size must be a multiple of ${size * 8}-bits`);
  }
  for (let start = 0; start < bytes.length; start += size) {
    for (let low = start, high = start + size - 1; low < high; low++, high--) {
      const byte = bytes[low] as number;
      bytes[low] = bytes[high] as number;
      bytes[high] = byte;
    }
  }
  return bytes;
}

function inspect(this: Uint8Array): string {
  const shown = toString.call(this, 'hex', 0, inspection.maxBytes).replace(/..(?!$)/g, '$& ');
  const left = this.length - inspection.maxBytes;
  return `<Buffer ${shown}${left > 0 ? ` ... ${left} more byte${left > 1 ? 's' : ''}` : ''}>`;
}

export const METHODS: Record<PropertyKey, unknown> & ThisType<Uint8Array> = {
  copy,
  toString,
  toLocaleString: toString,
  compare,
  fill,
  write,
  subarray,
  slice: subarray,
  inspect,
  [Symbol.for('nodejs.util.inspect.custom')]: inspect,
  equals(other: unknown) {
    checkBytes(other, 'otherBuffer');
    return this.length === other.length && compareBytes(this, other) === 0;
  },
  indexOf(value: unknown, offset: unknown, encoding: unknown) {
    return search(this, 1, value, offset, encoding);
  },
  lastIndexOf(value: unknown, offset: unknown, encoding: unknown) {
    return search(this, -1, value, offset, encoding);
  },
  includes(value: unknown, offset: unknown, encoding: unknown) {
    return search(this, 1, value, offset, encoding) >= 0;
  },
  toJSON() {
    return { type: 'Buffer', data: Array.from(this) };
  },
  swap16() {
    return swap(this, 2);
  },
  swap32() {
    return swap(this, 4);
  },
  swap64() {
    return swap(this, 8);
  },
};

// Node does not document these, but serializers such as msgpackr and protobufjs call them.
for (const name of ['ascii', 'base64', 'base64url', 'latin1', 'hex', 'ucs2', 'utf8']) {
  METHODS[`${name}Slice`] = function (this: Uint8Array, start?: number, end?: number) {
    return toString.call(this, name, start, end);
  };
  METHODS[`${name}Write`] = function (this: Uint8Array, text: string, offset = 0, length = this.length) {
    return writeText(this, text, encodingNamed(name), offset, length);
  };
}
