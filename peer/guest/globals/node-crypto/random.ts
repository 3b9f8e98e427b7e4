/**
 * The random values of `node:crypto`, all drawn from the run's seed, and `timingSafeEqual`.
 * @module
 */
import { Buffer } from 'buffer';
import { areEqual } from '../crypto/digest.js';
import { ask, fillRandomly } from '../crypto/worker.js';
import { checkType, coded, invalidType, outOfRange } from '../node/errors.js';
import { bytesOf } from '../web-idl/web-idl.js';
import { asBuffer, callBack, MAX_INT32, readCallback } from './arguments.js';

/** `randomInt` draws this many bytes. */
const INTEGER_BYTES = 6;
const INTEGER_COUNT = 2 ** (8 * INTEGER_BYTES);

function readBytes(value: unknown, name: string): Uint8Array {
  const bytes = bytesOf(value);
  if (!bytes) throw invalidType(name, 'an instance of ArrayBuffer, Buffer, TypedArray, or DataView', value);
  return bytes;
}

/** Reads a count of elements, and gives it in bytes. */
function readSize(count: unknown, name: string, elementBytes: number, maxBytes: number): number {
  checkType(count, name, 'number');
  const size = (count as number) * elementBytes;
  if (!(size >= 0 && size <= maxBytes)) throw outOfRange(name, `>= 0 && <= ${maxBytes}`, size);
  return Math.floor(size);
}

/** Gives the value, or passes it to the callback if there is one. */
function deliver<Value>(value: Value, callback: unknown): Value | undefined {
  if (callback === undefined) return value;
  callBack(readCallback(callback), () => [value]);
  return undefined;
}

export function randomBytes(size: unknown, callback?: unknown): Buffer | undefined {
  return deliver(fillRandomly(Buffer.alloc(readSize(size, 'size', 1, MAX_INT32))), callback);
}

export function randomFillSync(buffer: unknown, offset: unknown = 0, size?: unknown): unknown {
  const bytes = readBytes(buffer, 'buf');
  const elementBytes = (buffer as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  const start = readSize(offset, 'offset', elementBytes, bytes.length);
  const room = bytes.length - start;
  const length = size === undefined ? room : readSize(size, 'size', elementBytes, room);
  fillRandomly(bytes.subarray(start, start + length));
  return buffer;
}

export function randomFill(buffer: unknown, ...rest: unknown[]): void {
  const callback = readCallback(rest.pop());
  deliver(randomFillSync(buffer, ...rest), callback);
}

export function randomInt(...given: unknown[]): number | undefined {
  const hasMin = given[1] !== undefined && typeof given[1] !== 'function';
  const [min, max, callback] = (hasMin ? given : [0, ...given]) as [number, number, unknown];
  if (!Number.isSafeInteger(min)) throw invalidType('min', 'a safe integer', min);
  if (!Number.isSafeInteger(max)) throw invalidType('max', 'a safe integer', max);
  if (max <= min) throw outOfRange('max', `greater than the value of "min" (${min})`, max);
  const range = max - min;
  if (range >= INTEGER_COUNT)
    throw outOfRange(hasMin ? 'max - min' : 'max', `<= ${INTEGER_COUNT - 1}`, range);
  // Draws above the last whole multiple of the range would favour the low values.
  const limit = INTEGER_COUNT - (INTEGER_COUNT % range);
  for (;;) {
    const drawn = asBuffer(ask('randomBytes', INTEGER_BYTES)).readUIntBE(0, INTEGER_BYTES);
    if (drawn < limit) return deliver(min + (drawn % range), callback);
  }
}

export function timingSafeEqual(left: unknown, right: unknown): boolean {
  const [first, second] = [readBytes(left, 'buf1'), readBytes(right, 'buf2')];
  if (first.length === second.length) return areEqual(first, second);
  throw coded(
    RangeError,
    'ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH',
    'Input buffers must have the same byte length',
  );
}
