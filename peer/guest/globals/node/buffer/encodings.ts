/**
 * Converts between text and bytes in Node's encodings, by the engine's own functions where it has them. The rest goes
 * to the worker's `Buffer`, a piece at a time, which is exact and far quicker than a loop in the interpreter.
 * @module
 */
import type { ModuleScope } from '../../../lazy-modules/scope.js';
import { joinBytes } from '../../web-idl/web-idl.js';
import { coded } from '../errors.js';

export type Encoding = 'utf8' | 'utf16le' | 'latin1' | 'ascii' | 'base64' | 'base64url' | 'hex';

/** Characters or bytes in one bridged call. A multiple of 12, so that no group of base64 or hex is split. */
export const PIECE_LENGTH = 12 * 16 * 1024;

/** Up to this many characters or bytes, a loop in the interpreter takes less time than a bridged call. */
const SHORT_LENGTH = 128;

/** The most bytes that are spread into one call of `fromCharCode`. */
const MAX_SPREAD = 4096;

const ENCODINGS = new Map<string, Encoding>([
  ['utf8', 'utf8'],
  ['utf-8', 'utf8'],
  ['utf16le', 'utf16le'],
  ['utf-16le', 'utf16le'],
  ['ucs2', 'utf16le'],
  ['ucs-2', 'utf16le'],
  ['latin1', 'latin1'],
  ['binary', 'latin1'],
  ['ascii', 'ascii'],
  ['base64', 'base64'],
  ['base64url', 'base64url'],
  ['hex', 'hex'],
]);

const NOT_ASCII = /[\x80-\uffff]/;

/** QuickJS and the newest V8 have these. They refuse text that is not well formed, where Node does what it can. */
const {
  fromBase64,
  fromHex,
  prototype: engine,
} = Uint8Array as unknown as {
  fromBase64?: (text: string, options: object) => Uint8Array;
  fromHex?: (text: string) => Uint8Array;
  prototype: {
    toBase64?: (this: Uint8Array, options?: object) => string;
    toHex?: (this: Uint8Array) => string;
  };
};

let callWorker: ModuleScope['callWorker'];

export function useWorker(scope: ModuleScope): void {
  ({ callWorker } = scope);
}

export function findEncoding(name: unknown): Encoding | undefined {
  return ENCODINGS.get(name as string) ?? ENCODINGS.get(String(name).toLowerCase());
}

export function encodingNamed(name: unknown): Encoding {
  const encoding = findEncoding(name);
  if (!encoding) throw coded(TypeError, 'ERR_UNKNOWN_ENCODING', `Unknown encoding: ${String(name)}`);
  return encoding;
}

/** A plain view, which unlike `subarray` does not go through a subclass's constructor. */
export function viewOf(bytes: ArrayBufferView, start = 0, end = bytes.byteLength): Uint8Array {
  return new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start);
}

export function isContinuation(byte: number | undefined): boolean {
  return ((byte as number) & 0xc0) === 0x80;
}

/** Splits bytes into pieces that can each be decoded alone. */
export function piecesOf(bytes: Uint8Array, encoding: Encoding): Uint8Array[] {
  const pieces = [];
  for (let start = 0, end; start < bytes.length; start = end) {
    end = Math.min(start + PIECE_LENGTH, bytes.length);
    if (encoding === 'utf8') {
      // A character has at most three bytes after its first. Past those, a cut changes nothing.
      const last = Math.min(end + 3, bytes.length);
      while (end < last && isContinuation(bytes[end])) end++;
    }
    pieces.push(viewOf(bytes, start, end));
  }
  return pieces;
}

function lowBytesOf(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return bytes;
}

/** Node reads the low byte of each character, skips what is not base64, and stops at the padding. */
function cleanBase64(text: string): string {
  const narrow = text.replace(/[\u0100-\uffff]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) & 0xff));
  const padding = narrow.indexOf('=');
  return (padding < 0 ? narrow : narrow.slice(0, padding)).replace(/[^\w+/-]+/g, '');
}

function encodePiece(text: string, encoding: Encoding): Uint8Array {
  return callWorker('buffer.encode', text, encoding) as Uint8Array;
}

function encodeInPieces(text: string, encoding: Encoding): Uint8Array {
  const pieces = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = start + PIECE_LENGTH;
    const splitsPair = encoding === 'utf8' && (text.codePointAt(end - 1) ?? 0) > 0xffff;
    if (splitsPair) end++;
    const piece = encodePiece(text.slice(start, end), encoding);
    pieces.push(piece);
    // Hex ends at the first character that is not a digit.
    if (encoding === 'hex' && piece.length < PIECE_LENGTH / 2) break;
  }
  return joinBytes(pieces);
}

function encodeIfWellFormed(text: string, encoding: Encoding): Uint8Array | undefined {
  try {
    return encoding === 'hex' ? fromHex?.(text) : fromBase64?.(text, { alphabet: encoding });
  } catch {
    return undefined;
  }
}

export function encode(text: string, encoding: Encoding): Uint8Array {
  if (text.length <= SHORT_LENGTH) {
    const isBytePerCharacter = encoding === 'utf8' ? !NOT_ASCII.test(text) : encoding === 'latin1';
    if (isBytePerCharacter || encoding === 'ascii') return lowBytesOf(text);
  }
  const isBase64 = encoding === 'base64' || encoding === 'base64url';
  const bytes = (isBase64 || encoding === 'hex') && encodeIfWellFormed(text, encoding);
  if (bytes) return bytes;
  if (text.length <= PIECE_LENGTH) return encodePiece(text, encoding);
  return encodeInPieces(isBase64 ? cleanBase64(text) : text, encoding);
}

function decodeInEngine(bytes: Uint8Array, encoding: Encoding): string | undefined {
  if (encoding === 'hex') return engine.toHex?.call(bytes);
  if (encoding === 'base64') return engine.toBase64?.call(bytes);
  if (encoding === 'base64url')
    return engine.toBase64?.call(bytes, { alphabet: encoding, omitPadding: true });
  if (bytes.length > MAX_SPREAD || encoding === 'utf16le') return undefined;
  const text = String.fromCharCode.apply(null, bytes as unknown as number[]);
  return encoding === 'latin1' || !NOT_ASCII.test(text) ? text : undefined;
}

export function decode(bytes: Uint8Array, encoding: Encoding): string {
  const decodePiece = (piece: Uint8Array): unknown => callWorker('buffer.decode', piece, encoding);
  return decodeInEngine(bytes, encoding) ?? piecesOf(bytes, encoding).map(decodePiece).join('');
}

/** As Node does, this takes base64 and hex to be well formed. */
export function encodedLength(text: string, encoding: Encoding): number {
  switch (encoding) {
    case 'utf8':
      return text.length <= MAX_SPREAD && !NOT_ASCII.test(text) ? text.length : encode(text, encoding).length;
    case 'utf16le':
      return text.length * 2;
    case 'hex':
      return text.length >>> 1;
    case 'base64':
    case 'base64url': {
      let { length } = text;
      if (text[length - 1] === '=') length--;
      if (length > 1 && text[length - 1] === '=') length--;
      return (length * 3) >>> 2;
    }
    default:
      return text.length;
  }
}
