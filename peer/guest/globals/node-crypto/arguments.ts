/**
 * How `node:crypto` takes bytes, hashes and callbacks, and gives bytes back.
 * @module
 */
import { Buffer } from 'buffer';
import { hashNamed } from '../../../../shared/crypto/algorithms.js';
import { checkType, coded, invalidType, invalidValue } from '../node/errors.js';
import { bytesOf } from '../web-idl/web-idl.js';

export type Options = Record<string, unknown>;
export type Output = Buffer | string;
export type Callback = (error: unknown, ...results: unknown[]) => void;

export const MAX_INT32 = 2 ** 31 - 1;

const BYTE_TYPES = 'Buffer, TypedArray, or DataView';

function encode(text: string, encoding: unknown): Uint8Array {
  return Buffer.from(text, Buffer.isEncoding(encoding as string) ? (encoding as BufferEncoding) : 'utf8');
}

/** The bytes of a string, a buffer or a view. They are not copied. */
export function toBytes(value: unknown, name: string, encoding?: unknown): Uint8Array {
  const bytes = typeof value === 'string' ? encode(value, encoding) : bytesOf(value);
  if (!bytes) throw invalidType(name, `of type string or an instance of ArrayBuffer, ${BYTE_TYPES}`, value);
  return bytes;
}

/** As `toBytes`, for the arguments that may not be an `ArrayBuffer`. */
export function toData(value: unknown, name: string, encoding?: unknown): Uint8Array {
  if (typeof value !== 'string' && !ArrayBuffer.isView(value)) {
    throw invalidType(name, `of type string or an instance of ${BYTE_TYPES}`, value);
  }
  if (typeof value === 'string' && encoding === 'hex' && value.length % 2 !== 0) {
    throw invalidValue('encoding', encoding, `is invalid for data of length ${value.length}`);
  }
  return toBytes(value, name, encoding);
}

/** The same memory. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Text if `encoding` names one, and otherwise a `Buffer`. */
export function toOutput(bytes: Uint8Array, encoding: unknown): Output {
  const buffer = asBuffer(bytes);
  return Buffer.isEncoding(encoding as string) ? buffer.toString(encoding as BufferEncoding) : buffer;
}

export function readHash(spelling: unknown, name: string): string {
  checkType(spelling, name, 'string');
  const hash = hashNamed(spelling as string);
  if (!hash) throw coded(TypeError, 'ERR_CRYPTO_INVALID_DIGEST', `Invalid digest: ${spelling as string}`);
  return hash;
}

export function readCallback(callback: unknown): Callback {
  checkType(callback, 'callback', 'function');
  return callback as Callback;
}

/** Calls back with the results of `work`, or its error. What the callback throws is uncaught, as on Node. */
export function callBack(callback: Callback, work: () => unknown[] | Promise<unknown[]>): void {
  new Promise<unknown[]>((resolve) => resolve(work())).then(
    (results) => queueMicrotask(() => callback(null, ...results)),
    (thrown: unknown) => queueMicrotask(() => callback(thrown)),
  );
}
