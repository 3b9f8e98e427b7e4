/**
 * The global `Buffer`, and `node:buffer`.
 * @module
 */
import type { Install } from '../../../lazy-modules/scope.js';
import { invalidType, unavailable } from '../errors.js';
import { fromGlobals, withLazyMembers } from '../lazy-members.js';
import { allocUnsafe, Buffer, Bytes, checkBytes, isAnyArrayBuffer, MAX_LENGTH } from './buffer.js';
import { decode, encodingNamed, piecesOf, useWorker, viewOf } from './encodings.js';
import { inspection, METHODS } from './methods.js';
import { NUMBER_METHODS } from './numbers.js';

const MAX_STRING_LENGTH = 536_870_888;

/** What `transcode` cannot write in each of the narrow encodings, and replaces with a question mark. */
const UNWRITABLE: Partial<Record<string, RegExp>> = {
  ascii: /[\x80-\u{10ffff}]/gu,
  latin1: /[\u0100-\u{10ffff}]/gu,
};

function bytesOf(input: unknown): Uint8Array {
  if (isAnyArrayBuffer(input)) return new Uint8Array(input);
  if (ArrayBuffer.isView(input) && !(input instanceof DataView)) return viewOf(input);
  throw invalidType('input', 'an instance of ArrayBuffer, Buffer, or TypedArray', input);
}

function transcode(source: unknown, fromName: unknown, toName: unknown): Bytes {
  checkBytes(source, 'source');
  const [from, to] = [encodingNamed(fromName), encodingNamed(toName)];
  if (/base64|hex/.test(from + to)) {
    const error = new Error('Unable to transcode Buffer [U_ILLEGAL_ARGUMENT_ERROR]');
    throw Object.assign(error, { code: 'U_ILLEGAL_ARGUMENT_ERROR', errno: 1 });
  }
  const text = decode(source, from === 'ascii' ? 'latin1' : from);
  const unwritable = UNWRITABLE[to];
  return Buffer(unwritable ? text.replace(unwritable, '?') : text, to);
}

function SlowBuffer(size: number): Bytes {
  return allocUnsafe(size);
}
SlowBuffer.prototype = Object.create(Uint8Array.prototype) as object;

export const install: Install = (scope) => {
  useWorker(scope);
  Object.assign(Bytes.prototype, NUMBER_METHODS, METHODS);
  const isAll = (test: string, input: unknown): boolean =>
    piecesOf(bytesOf(input), 'utf8').every((piece) => scope.callWorker(test, piece));

  const buffer = {
    Buffer,
    SlowBuffer,
    transcode,
    isUtf8: (input: unknown) => isAll('buffer.isUtf8', input),
    isAscii: (input: unknown) => isAll('buffer.isAscii', input),
    kMaxLength: MAX_LENGTH,
    kStringMaxLength: MAX_STRING_LENGTH,
    constants: { MAX_LENGTH, MAX_STRING_LENGTH },
    get INSPECT_MAX_BYTES() {
      return inspection.maxBytes;
    },
    set INSPECT_MAX_BYTES(count) {
      inspection.maxBytes = count;
    },
    ...unavailable('buffer', ['resolveObjectURL']),
  };
  return { Buffer, 'node:buffer': withLazyMembers(buffer, fromGlobals('atob', 'btoa', 'Blob', 'File')) };
};
