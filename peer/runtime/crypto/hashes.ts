/**
 * The bridged functions for hashes, HMAC and key derivation. OpenSSL hashes whatever fits in one call.
 * A longer input comes in parts, and the peer carries the state between them.
 * @module
 */
import { Buffer } from 'node:buffer';
import { createHash, createHmac, hkdfSync, pbkdf2Sync, scryptSync } from 'node:crypto';
import {
  aHash,
  anInteger,
  digestBytesOf,
  MAX_SECRET_BYTES,
  MAX_SYNC_WORK,
  readPbkdf2,
  readScrypt,
  someBytes,
} from '../../../shared/crypto/inputs.js';
import { maxMessageBytes, PART_BYTES } from '../../guest/globals/crypto/worker.js';
import type { BridgedFunction } from '../lazy-modules/definition.js';
import { COMPRESSION_FUNCTIONS, type CompressionFunction } from './compression-functions.js';
import { xor } from './numbers.js';

const INNER_PAD = 0x36;
const OUTER_PAD = 0x5c;

/** Node's own limit. */
const MAX_HKDF_INFO_BYTES = 1024;

/** A hash in progress. As bytes, it is the count of bytes so far and then the words of its state. */
class PartialHash {
  readonly #hash: string;
  readonly #algorithm: CompressionFunction;
  readonly #hmacKey: Uint8Array | undefined;
  readonly #words: Int32Array;
  #length = 0;

  constructor(hash: string, hmacKey: Uint8Array | undefined, state: unknown) {
    const algorithm = COMPRESSION_FUNCTIONS.get(hash);
    if (!algorithm) throw new TypeError(`${hash} cannot be given its input in parts`);
    this.#hash = hash;
    this.#algorithm = algorithm;
    this.#hmacKey = hmacKey;
    this.#words = algorithm.initialState();
    if (state !== undefined) this.#restore(someBytes(state, 'The state', 8 + this.#words.byteLength));
    else if (hmacKey) this.absorb(this.#paddedKey(hmacKey, INNER_PAD));
  }

  absorb(blocks: Uint8Array): this {
    this.#algorithm.compress(this.#words, new DataView(blocks.buffer, blocks.byteOffset, blocks.length));
    this.#length += blocks.length;
    return this;
  }

  save(): Uint8Array {
    const state = Buffer.alloc(8 + this.#words.byteLength);
    state.writeDoubleBE(this.#length);
    this.#words.forEach((word, index) => state.writeInt32BE(word, 8 + index * 4));
    return state;
  }

  finish(tail: Uint8Array): Uint8Array {
    const { blockBytes, isLittleEndian } = this.#algorithm;
    // A set bit, zeros, and the length in bits, whose field takes an eighth of a block.
    const padded = Buffer.alloc(Math.ceil((tail.length + 1 + blockBytes / 8) / blockBytes) * blockBytes);
    padded.set(tail);
    padded[tail.length] = 0x80;
    padded.writeBigUInt64BE(BigInt(this.#length + tail.length) * 8n, padded.length - 8);
    if (isLittleEndian) padded.subarray(-8).reverse();
    const words = Buffer.from(this.absorb(padded).save().subarray(8));
    const digest = (isLittleEndian ? words.swap32() : words).subarray(0, digestBytesOf(this.#hash));
    if (!this.#hmacKey) return digest;
    return createHash(this.#hash).update(this.#paddedKey(this.#hmacKey, OUTER_PAD)).update(digest).digest();
  }

  #restore(state: Uint8Array): void {
    const view = new DataView(state.buffer, state.byteOffset, state.length);
    this.#length = anInteger(view.getFloat64(0), 'The length so far', 0, Number.MAX_SAFE_INTEGER);
    this.#words.set(this.#words.map((_, index) => view.getInt32(8 + index * 4)));
  }

  #paddedKey(key: Uint8Array, pad: number): Uint8Array {
    const { blockBytes } = this.#algorithm;
    const short = key.length > blockBytes ? createHash(this.#hash).update(key).digest() : key;
    return xor(Buffer.alloc(blockBytes, pad), short);
  }
}

function hmacKeyOf(key: unknown): Uint8Array | undefined {
  return key === undefined ? undefined : someBytes(key, 'An HMAC key', MAX_SECRET_BYTES);
}

export const HASH_FUNCTIONS: Record<string, BridgedFunction> = {
  digest(_run, hash, data, key, length) {
    const message = someBytes(data, `The input of ${aHash(hash)}`, maxMessageBytes(aHash(hash)));
    const hmacKey = hmacKeyOf(key);
    if (hmacKey) return createHmac(aHash(hash), hmacKey).update(message).digest();
    const outputLength = anInteger(length, 'outputLength', 0, MAX_SECRET_BYTES);
    return createHash(aHash(hash), { outputLength }).update(message).digest();
  },

  absorb: (_run, hash, blocks, key, state) =>
    new PartialHash(aHash(hash), hmacKeyOf(key), state)
      .absorb(someBytes(blocks, 'A part', PART_BYTES))
      .save(),

  finishDigest: (_run, hash, tail, key, state) =>
    new PartialHash(aHash(hash), hmacKeyOf(key), state).finish(someBytes(tail, 'A part', PART_BYTES)),

  hkdf(_run, hash, key, salt, info, length) {
    const derived = hkdfSync(
      aHash(hash),
      someBytes(key, 'The key of HKDF', MAX_SECRET_BYTES),
      someBytes(salt, 'A salt', MAX_SECRET_BYTES),
      someBytes(info, 'The info of HKDF', MAX_HKDF_INFO_BYTES),
      anInteger(length, 'The length of a derived key', 0, MAX_SECRET_BYTES),
    );
    return new Uint8Array(derived);
  },

  pbkdf2(_run, password, salt, settings) {
    const input = readPbkdf2({ ...(settings as object), password, salt });
    if (input.work > MAX_SYNC_WORK) return undefined;
    return pbkdf2Sync(input.password, input.salt, input.iterations, input.length, input.hash);
  },

  scrypt(_run, password, salt, settings) {
    const input = readScrypt({ ...(settings as object), password, salt });
    if (input.work > MAX_SYNC_WORK) return undefined;
    return scryptSync(input.password, input.salt, input.length, input.options);
  },
};
