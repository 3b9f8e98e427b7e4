/**
 * Base64 in a V8 context. The process does the work, on a string that has one character for each byte.
 * @module
 */
import type { Base64 } from '../../../shared/values/format.js';
import { typedArrayGetter } from './allocations.js';
import { natives } from './natives.js';

/** Each byte of a piece is an argument of one call, and so takes room on the stack. */
const PIECE_BYTES = 4096;

// Taken now, because a peer may replace them later.
const { apply } = Reflect;
const { fromCharCode } = String;
const NativeUint8Array = Uint8Array;
const NativeSyntaxError = SyntaxError;
const codeAt = Function.prototype.call.bind(Reflect.get(String.prototype, 'charCodeAt')) as (
  text: string,
  index: number,
) => number;
const bufferOf = typedArrayGetter<ArrayBuffer>('buffer');
const offsetOf = typedArrayGetter<number>('byteOffset');
const lengthOf = typedArrayGetter<number>('byteLength');

export const base64: Base64 = {
  encode(bytes) {
    const length = lengthOf(bytes);
    let binary = '';
    for (let start = 0; start < length; start += PIECE_BYTES) {
      const size = length - start < PIECE_BYTES ? length - start : PIECE_BYTES;
      const piece = new NativeUint8Array(bufferOf(bytes), offsetOf(bytes) + start, size);
      binary += apply(fromCharCode, undefined, piece) as string;
    }
    return natives.toBase64(binary);
  },
  decode(text) {
    const binary = natives.fromBase64(text);
    if (binary === undefined) throw new NativeSyntaxError('not base64');
    const bytes = new NativeUint8Array(binary.length);
    for (let index = 0; index < binary.length; index++) bytes[index] = codeAt(binary, index);
    return bytes;
  },
};
