/**
 * The worker's side of a peer's `Buffer`: converts one piece of text or bytes.
 * @module
 */
import { Buffer, isAscii, isUtf8 } from 'node:buffer';
import { PIECE_LENGTH } from '../../guest/globals/node/buffer/encodings.js';
import type { BridgedFunction } from '../lazy-modules/definition.js';
import { boundedText } from './inputs.js';

/** A piece may run on to the end of a character. */
const MAX_LENGTH = PIECE_LENGTH + 3;

function piece(bytes: unknown): Buffer {
  if (!(bytes instanceof Uint8Array) || bytes.length > MAX_LENGTH) {
    throw new RangeError(`Buffer converts at most ${MAX_LENGTH} bytes at once in a peer`);
  }
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

function known(encoding: unknown): BufferEncoding {
  if (typeof encoding !== 'string' || !Buffer.isEncoding(encoding)) throw new TypeError('Unknown encoding');
  return encoding;
}

export const BUFFER_FUNCTIONS: Record<string, BridgedFunction> = {
  encode: (_run, text, encoding) => Buffer.from(boundedText(text, MAX_LENGTH, 'Buffer'), known(encoding)),
  decode: (_run, bytes, encoding) => piece(bytes).toString(known(encoding)),
  isUtf8: (_run, bytes) => isUtf8(piece(bytes)),
  isAscii: (_run, bytes) => isAscii(piece(bytes)),
};
