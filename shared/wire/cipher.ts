/**
 * XChaCha20-Poly1305 in two implementations: JavaScript is faster for small frames, and OpenSSL for large ones.
 * @module
 */
import { createCipheriv, createDecipheriv } from 'node:crypto';
import { TextEncoder } from 'node:util';
import { hchacha, xchacha20poly1305 } from '@noble/ciphers/chacha.js';

export const KEY_BYTES = 32;
export const NONCE_BYTES = 24;
export const TAG_BYTES = 16;

/** From this plaintext size on, OpenSSL's speed repays its set-up. */
export const NATIVE_FROM_BYTES = 1024;

export interface CipherInputs {
  key: Uint8Array;
  nonce: Uint8Array;
  associated: Uint8Array;
}

interface Cipher {
  /** `body` holds the plaintext and room for the tag; it is left holding the ciphertext and the tag. */
  encryptInPlace(body: Uint8Array, inputs: CipherInputs): void;
  /** The plaintext, in a buffer of its own, or `undefined` if the tag does not verify. */
  decrypt(body: Uint8Array, inputs: CipherInputs): Uint8Array | undefined;
}

export const jsCipher: Cipher = {
  encryptInPlace(body, { key, nonce, associated }) {
    xchacha20poly1305(key, nonce, associated).encrypt(body.subarray(0, -TAG_BYTES), body);
  },

  decrypt(body, { key, nonce, associated }) {
    const cipher = xchacha20poly1305(key, nonce, associated);
    try {
      return cipher.decrypt(body);
    } catch {
      return undefined;
    }
  },
};

const ALGORITHM = 'chacha20-poly1305';
const SIGMA = new Uint32Array(new TextEncoder().encode('expand 32-byte k').slice().buffer);

// `hchacha` wants aligned words, so its arguments are copied here: 32 bytes of key, then 16 of nonce.
const scratch = new Uint8Array(KEY_BYTES + 16);
const keyWords = new Uint32Array(scratch.buffer, 0, 8);
const nonceWords = new Uint32Array(scratch.buffer, KEY_BYTES, 4);
const subkey = scratch.subarray(0, KEY_BYTES);
const shortNonce = scratch.subarray(KEY_BYTES, KEY_BYTES + 12);

/** Calls `use` with the key and nonce that plain ChaCha20-Poly1305 takes, and wipes them afterwards. */
export function withSubkey<Result>(
  { key, nonce }: Omit<CipherInputs, 'associated'>,
  use: (subkey: Uint8Array, shortNonce: Uint8Array) => Result,
): Result {
  try {
    scratch.set(key);
    scratch.set(nonce.subarray(0, 16), KEY_BYTES);
    hchacha(SIGMA, keyWords, nonceWords, keyWords);
    shortNonce.fill(0, 0, 4).set(nonce.subarray(16), 4);
    return use(subkey, shortNonce);
  } finally {
    scratch.fill(0);
  }
}

export const nativeCipher: Cipher = {
  encryptInPlace(body, inputs) {
    const plaintextLength = body.length - TAG_BYTES;
    const cipher = withSubkey(inputs, (key, nonce) =>
      createCipheriv(ALGORITHM, key, nonce, { authTagLength: TAG_BYTES }),
    );
    cipher.setAAD(inputs.associated, { plaintextLength });
    body.set(cipher.update(body.subarray(0, plaintextLength)));
    cipher.final();
    body.set(cipher.getAuthTag(), plaintextLength);
  },

  decrypt(body, inputs) {
    const plaintextLength = body.length - TAG_BYTES;
    const decipher = withSubkey(inputs, (key, nonce) =>
      createDecipheriv(ALGORITHM, key, nonce, { authTagLength: TAG_BYTES }),
    );
    decipher.setAAD(inputs.associated, { plaintextLength });
    decipher.setAuthTag(body.subarray(plaintextLength));
    const plaintext = decipher.update(body.subarray(0, plaintextLength));
    try {
      decipher.final();
    } catch {
      return undefined;
    }
    return new Uint8Array(plaintext.buffer, plaintext.byteOffset, plaintext.length);
  },
};

export function cipherFor(plaintextBytes: number): Cipher {
  return plaintextBytes < NATIVE_FROM_BYTES ? jsCipher : nativeCipher;
}
