/**
 * Turns a lasting key and what two ends have said into a secret for that exchange alone.
 * @module
 */
import { hkdf } from '@noble/hashes/hkdf.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { KEY_BYTES } from '../../../../shared/wire/cipher.js';

/** What each end adds to a transcript, so that neither can be made to repeat an old one. */
export const RANDOM_BYTES = 32;

/**
 * 32 bytes of HKDF-SHA-256, salted with the SHA-256 of the transcript. `label` keeps different uses of one
 * key apart. The parts are simply joined, so each must have a fixed size or state its own.
 */
export function deriveSecret(key: Uint8Array, label: string, transcript: readonly Uint8Array[]): Uint8Array {
  const salt = sha256(Buffer.concat(transcript));
  return hkdf(sha256, key, salt, Buffer.from(label), KEY_BYTES);
}
