/**
 * The global `crypto`. Its random values need nothing else, and `subtle` is loaded when it is first read.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { defineInterface, illegalConstructor, requireArguments } from '../web-idl/web-idl.js';
import { ask, connect, fillRandomly, MAX_RANDOM_BYTES, scope } from './worker.js';

const INTEGER_ARRAY = /^(Big)?(Int|Uint)\d+(Clamped)?Array$/;

function isIntegerArray(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && INTEGER_ARRAY.test((value as Uint8Array)[Symbol.toStringTag]);
}

class Crypto {
  constructor() {
    throw illegalConstructor();
  }

  get subtle(): unknown {
    return scope.load('subtle').subtle;
  }

  getRandomValues(array: unknown): unknown {
    requireArguments(arguments.length, 'typedArray');
    if (!isIntegerArray(array)) {
      throw new DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError');
    }
    const { buffer, byteOffset, byteLength } = array;
    if (byteLength > MAX_RANDOM_BYTES) {
      throw new DOMException('The requested length exceeds 65,536 bytes', 'QuotaExceededError');
    }
    fillRandomly(new Uint8Array(buffer, byteOffset, byteLength));
    return array;
  }

  randomUUID(): string {
    const bytes = ask('randomBytes', 16);
    // The version, 4, and the variant.
    bytes[6] = ((bytes[6] as number) & 0x0f) | 0x40;
    bytes[8] = ((bytes[8] as number) & 0x3f) | 0x80;
    const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
    return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  }
}

defineInterface(Crypto);

export const install: Install = (given) => {
  connect(given);
  return { Crypto, crypto: Object.create(Crypto.prototype) as Crypto };
};
