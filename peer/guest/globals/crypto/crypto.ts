/**
 * `crypto.getRandomValues` and `crypto.randomUUID`, for both kinds of isolation.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';

/** The web's quota for one request. */
export const MAX_RANDOM_BYTES = 65_536;

interface CryptoScope {
  /** The next bytes of the run's random stream. */
  randomBytes: (count: number) => Uint8Array;
  DOMException: new (message: string, name: string) => Error;
}

const INTEGER_ARRAY = /^(Big)?(Int|Uint)\d+(Clamped)?Array$/;

function isIntegerArray(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && INTEGER_ARRAY.test((value as Uint8Array)[Symbol.toStringTag]);
}

export function createCrypto({ randomBytes, DOMException }: CryptoScope): object {
  return {
    getRandomValues(array: unknown): unknown {
      if (!isIntegerArray(array)) {
        throw new DOMException('The data argument must be an integer-type TypedArray', 'TypeMismatchError');
      }
      const { buffer, byteOffset, byteLength } = array;
      if (byteLength > MAX_RANDOM_BYTES) {
        throw new DOMException('The requested length exceeds 65,536 bytes', 'QuotaExceededError');
      }
      new Uint8Array(buffer, byteOffset, byteLength).set(randomBytes(byteLength));
      return array;
    },

    randomUUID(): string {
      const bytes = randomBytes(16);
      // The version, 4, and the variant.
      bytes[6] = ((bytes[6] as number) & 0x0f) | 0x40;
      bytes[8] = ((bytes[8] as number) & 0x3f) | 0x80;
      const hex = Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('');
      return hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
    },
  };
}

export const install: Install = ({ callWorker }) => {
  const randomBytes = (count: number): Uint8Array => callWorker('crypto.randomBytes', count) as Uint8Array;
  return { crypto: createCrypto({ randomBytes, DOMException }) };
};
