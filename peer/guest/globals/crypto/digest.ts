/**
 * A hash or an HMAC in progress. It is plain data, so it can live in a snapshot. Short inputs are held and hashed
 * at the end, in one bridged call. A long one goes to the worker in parts.
 * @module
 */
import { pastLimit } from '../../../../shared/crypto/algorithms.js';
import { digestBytesOf } from '../../../../shared/crypto/inputs.js';
import { BYTES_PER_MB } from '../../../../shared/limits.js';
import { ask, COMMON_HASH, maxMessageBytes, PART_BYTES, partsOf } from './worker.js';

/** Up to this much is held for OpenSSL, which is faster than hashing in parts. It counts against the peer's memory. */
const HELD_BYTES = 2 * BYTES_PER_MB;

/** A copy of all the bytes that were added. */
export class ByteList {
  #bytes = new Uint8Array(0);
  #length = 0;

  get length(): number {
    return this.#length;
  }

  /** Valid until the next change. */
  get bytes(): Uint8Array {
    return this.#bytes.subarray(0, this.#length);
  }

  add(bytes: Uint8Array): void {
    const length = this.#length + bytes.length;
    if (length > this.#bytes.length) {
      const larger = new Uint8Array(Math.max(length, this.#bytes.length * 2));
      larger.set(this.#bytes);
      this.#bytes = larger;
    }
    this.#bytes.set(bytes, this.#length);
    this.#length = length;
  }

  drop(count: number): void {
    this.#bytes.copyWithin(0, count, this.#length);
    this.#length -= count;
  }
}

/** Throws if a message of this length is too long to give to the worker whole. */
export function checkMessageLength(length: number, hash: string | undefined, subject: string): void {
  if (length <= maxMessageBytes(hash)) return;
  const limit = maxMessageBytes(hash) / BYTES_PER_MB;
  throw pastLimit(`${subject} takes at most ${limit} MiB in a peer; pass it a SHA-256 digest of the data`);
}

export class Digest {
  readonly #hash: string;
  readonly #hmacKey: Uint8Array | undefined;
  readonly #held = new ByteList();
  #state: Uint8Array | undefined;

  constructor(hash: string, hmacKey?: Uint8Array) {
    this.#hash = hash;
    this.#hmacKey = hmacKey;
  }

  get hash(): string {
    return this.#hash;
  }

  update(bytes: Uint8Array): this {
    const length = this.#held.length + bytes.length;
    if (length < (this.#state ? PART_BYTES : HELD_BYTES)) {
      this.#held.add(bytes);
    } else if (COMMON_HASH.test(this.#hash)) {
      for (const part of partsOf(bytes)) this.#absorbWith(part);
    } else {
      checkMessageLength(length, this.#hash, this.#hash);
      this.#held.add(bytes);
    }
    return this;
  }

  copy(): Digest {
    const copy = new Digest(this.#hash, this.#hmacKey);
    copy.#held.add(this.#held.bytes);
    copy.#state = this.#state;
    return copy;
  }

  finish(length = digestBytesOf(this.#hash)): Uint8Array<ArrayBuffer> {
    const { bytes } = this.#held;
    if (this.#state) return ask('finishDigest', this.#hash, bytes, this.#hmacKey, this.#state);
    return ask('digest', this.#hash, bytes, this.#hmacKey, length);
  }

  #absorbWith(added: Uint8Array): void {
    this.#held.add(added);
    const whole = this.#held.length - (this.#held.length % PART_BYTES);
    for (const part of partsOf(this.#held.bytes.subarray(0, whole))) {
      this.#state = ask('absorb', this.#hash, part, this.#hmacKey, this.#state);
    }
    this.#held.drop(whole);
  }
}

/** Takes as long whichever bytes differ. */
export function areEqual(left: Uint8Array, right: Uint8Array): boolean {
  if (left.length !== right.length) return false;
  let difference = 0;
  for (let index = 0; index < left.length; index++)
    difference |= (left[index] as number) ^ (right[index] as number);
  return difference === 0;
}
