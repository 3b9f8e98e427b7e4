/**
 * Large numbers and byte strings, as the worker's cryptography needs them.
 * @module
 */
import { Buffer } from 'node:buffer';

export const NO_BYTES = Buffer.alloc(0);

/** The same memory, with the methods of a `Buffer`. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Reads an unsigned, big-endian number. */
export function toNumber(bytes: Uint8Array): bigint {
  return BigInt(`0x0${asBuffer(bytes).toString('hex')}`);
}

/** Writes a big-endian number, which must fit in `length` bytes. */
export function toBytes(value: bigint, length: number): Buffer {
  return Buffer.from(value.toString(16).padStart(length * 2, '0'), 'hex');
}

export function bitLength(value: bigint): number {
  return value === 0n ? 0 : value.toString(2).length;
}

/** Gives as many bytes as `left` has. */
export function xor(left: Uint8Array, right: Uint8Array): Buffer {
  return asBuffer(Uint8Array.from(left, (byte, index) => byte ^ (right[index] ?? 0)));
}

/** An error as Node gives it. */
export function failure(code: string, message: string, Class: ErrorConstructor = Error): Error {
  return Object.assign(new Class(message), { code });
}
