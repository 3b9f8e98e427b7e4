/**
 * The authenticators of AES-GCM (NIST SP 800-38D) and ChaCha20-Poly1305 (RFC 8439), in a form whose running sum
 * a peer can carry between bridged calls. OpenSSL gives out only a finished tag.
 * @module
 */
import { Buffer } from 'node:buffer';
import { createCipheriv, type CipherGCMTypes } from 'node:crypto';
import { toBytes, toNumber, xor } from './numbers.js';

const BLOCK_BYTES = 16;
const USUAL_IV_BYTES = 12;

export interface Authenticator {
  /** Adds `data`, padded with zeros to whole blocks. The first sum is empty. */
  add(sum: Uint8Array, data: Uint8Array): Uint8Array;
  tag(sum: Uint8Array, aadBytes: number, textBytes: number): Uint8Array;
}

function padToBlocks(data: Uint8Array): Buffer {
  return Buffer.concat([data], Math.ceil(data.length / BLOCK_BYTES) * BLOCK_BYTES);
}

function gcmLengths(aadBytes: number, textBytes: number): Buffer {
  return toBytes(((BigInt(aadBytes) << 64n) | BigInt(textBytes)) * 8n, BLOCK_BYTES);
}

/** Multiplies in GCM's field, without a branch on either value. */
function multiply(left: Buffer, right: Buffer): Buffer {
  let [v0, v1, v2, v3] = [0, 4, 8, 12].map((at) => right.readInt32BE(at)) as [number, number, number, number];
  let [z0, z1, z2, z3] = [0, 0, 0, 0];
  for (let bit = 0; bit < 128; bit++) {
    const mask = -(((left[bit >> 3] as number) >> (7 - (bit & 7))) & 1);
    z0 ^= v0 & mask;
    z1 ^= v1 & mask;
    z2 ^= v2 & mask;
    z3 ^= v3 & mask;
    const reduction = -(v3 & 1) & 0xe1000000;
    v3 = (v3 >>> 1) | (v2 << 31);
    v2 = (v2 >>> 1) | (v1 << 31);
    v1 = (v1 >>> 1) | (v0 << 31);
    v0 = (v0 >>> 1) ^ reduction;
  }
  const product = Buffer.alloc(BLOCK_BYTES);
  [z0, z1, z2, z3].forEach((word, index) => product.writeInt32BE(word, index * 4));
  return product;
}

export class Ghash implements Authenticator {
  /** The counter block that masks the tag. The text starts at the next one. */
  readonly firstCounter: Uint8Array;
  readonly #key: Uint8Array;
  readonly #hashKey: Buffer;

  constructor(key: Uint8Array, iv: Uint8Array) {
    this.#key = key;
    this.#hashKey = this.#encrypt(Buffer.alloc(BLOCK_BYTES));
    this.firstCounter =
      iv.length === USUAL_IV_BYTES
        ? Buffer.concat([iv, toBytes(1n, 4)])
        : this.add(Buffer.alloc(0), Buffer.concat([padToBlocks(iv), gcmLengths(0, iv.length)]));
  }

  /**
   * OpenSSL hashes all blocks but the last, as the additional data of an empty message. Its tag is that hash with
   * a block of lengths added, and masked. GHASH is linear, so one product puts the last block in that block's place.
   */
  add(sum: Uint8Array, data: Uint8Array): Uint8Array {
    if (data.length === 0) return sum;
    const blocks = padToBlocks(data);
    blocks.set(xor(sum, blocks));
    const last = blocks.subarray(-BLOCK_BYTES);
    if (blocks.length === BLOCK_BYTES) return multiply(last, this.#hashKey);
    const earlier = blocks.subarray(0, -BLOCK_BYTES);
    const name = `aes-${this.#key.length * 8}-gcm` as CipherGCMTypes;
    const gmac = createCipheriv(name, this.#key, Buffer.alloc(USUAL_IV_BYTES)).setAAD(earlier);
    gmac.final();
    const unmasked = xor(gmac.getAuthTag(), this.#encrypt(toBytes(1n, BLOCK_BYTES)));
    return xor(unmasked, multiply(xor(last, gcmLengths(earlier.length, 0)), this.#hashKey));
  }

  tag(sum: Uint8Array, aadBytes: number, textBytes: number): Uint8Array {
    return xor(this.#encrypt(this.firstCounter), this.add(sum, gcmLengths(aadBytes, textBytes)));
  }

  #encrypt(block: Uint8Array): Buffer {
    return createCipheriv(`aes-${this.#key.length * 8}-ecb`, this.#key, null).update(block);
  }
}

/** ChaCha20, starting at the block with this number. */
export function chacha20(key: Uint8Array, iv: Uint8Array, block: number, data: Uint8Array): Buffer {
  const counterAndNonce = Buffer.alloc(BLOCK_BYTES);
  counterAndNonce.writeUInt32LE(block);
  counterAndNonce.set(iv, BLOCK_BYTES - iv.length);
  return createCipheriv('chacha20', key, counterAndNonce).update(data);
}

const POLY1305_PRIME = (1n << 130n) - 5n;
const POLY1305_CLAMP = 0x0ffffffc0ffffffc0ffffffc0fffffffn;
const BLOCK_END = 1n << 128n;

function littleEndianBlock(bytes: Buffer, at: number): bigint {
  return (bytes.readBigUInt64LE(at + 8) << 64n) | bytes.readBigUInt64LE(at);
}

export class Poly1305 implements Authenticator {
  readonly #multiplier: bigint;
  readonly #mask: bigint;

  constructor(key: Uint8Array, iv: Uint8Array) {
    const oneTimeKey = chacha20(key, iv, 0, Buffer.alloc(2 * BLOCK_BYTES));
    this.#multiplier = littleEndianBlock(oneTimeKey, 0) & POLY1305_CLAMP;
    this.#mask = littleEndianBlock(oneTimeKey, BLOCK_BYTES);
  }

  add(sum: Uint8Array, data: Uint8Array): Uint8Array {
    const blocks = padToBlocks(data);
    let total = toNumber(sum);
    for (let at = 0; at < blocks.length; at += BLOCK_BYTES) {
      total = ((total + littleEndianBlock(blocks, at) + BLOCK_END) * this.#multiplier) % POLY1305_PRIME;
    }
    return toBytes(total, BLOCK_BYTES + 1);
  }

  tag(sum: Uint8Array, aadBytes: number, textBytes: number): Uint8Array {
    const lengths = toBytes((BigInt(textBytes) << 64n) | BigInt(aadBytes), BLOCK_BYTES).reverse();
    const total = toNumber(this.add(sum, lengths)) + this.#mask;
    return toBytes(total % BLOCK_END, BLOCK_BYTES).reverse();
  }
}
