/**
 * `node:string_decoder`: decodes bytes that come in chunks, holding back a character that is not yet complete.
 * @module
 */
import { Buffer } from 'buffer';
import type { Install } from '../../lazy-modules/scope.js';
import { encodingNamed, isContinuation, type Encoding } from './buffer/encodings.js';
import { invalidType } from './errors.js';

const HELD = Symbol('held bytes');

interface Decoder {
  encoding: Encoding;
  [HELD]: Buffer | undefined;
}

function unfinishedUtf8(bytes: Buffer): number {
  for (let count = 1; count <= 3 && count <= bytes.length; count++) {
    const byte = bytes[bytes.length - count] as number;
    if (isContinuation(byte)) continue;
    // The leading ones of a first byte say how long its character is.
    const length = Math.clz32(~byte << 24);
    return length > count && length <= 4 ? count : 0;
  }
  return 0;
}

/** How many bytes at the end must wait for the next chunk. */
function unfinishedLength(bytes: Buffer, encoding: Encoding): number {
  switch (encoding) {
    case 'utf8':
      return unfinishedUtf8(bytes);
    case 'utf16le': {
      const odd = bytes.length % 2;
      const endsInHighSurrogate = ((bytes[bytes.length - odd - 1] as number) & 0xfc) === 0xd8;
      return endsInHighSurrogate ? odd + 2 : odd;
    }
    case 'base64':
    case 'base64url':
      return bytes.length % 3;
    default:
      return 0;
  }
}

/** A function and not a class, because older packages inherit from it with `StringDecoder.call(this)`. */
function StringDecoder(this: Decoder, encoding?: unknown): void {
  this.encoding = encoding ? encodingNamed(encoding) : 'utf8';
  this[HELD] = undefined;
}

function write(this: Decoder, chunk: unknown): string {
  if (typeof chunk === 'string') return chunk;
  if (!ArrayBuffer.isView(chunk)) {
    throw invalidType('buf', 'an instance of Buffer, TypedArray, or DataView', chunk);
  }
  const given = Buffer.isBuffer(chunk)
    ? chunk
    : Buffer.from(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  const bytes = this[HELD] ? Buffer.concat([this[HELD], given]) : given;
  const end = bytes.length - unfinishedLength(bytes, this.encoding);
  this[HELD] = end < bytes.length ? Buffer.from(bytes.subarray(end)) : undefined;
  return bytes.toString(this.encoding, 0, end);
}

function end(this: Decoder, chunk?: unknown): string {
  const text = chunk === undefined ? '' : write.call(this, chunk);
  const held = this[HELD];
  this[HELD] = undefined;
  return held ? text + held.toString(this.encoding) : text;
}

Object.assign(StringDecoder.prototype as object, { write, end });

export const install: Install = () => ({ 'node:string_decoder': { StringDecoder } });
