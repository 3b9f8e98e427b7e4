/**
 * The bridged functions for ciphers. Each handles one part of a message, which starts at a whole block. The peer
 * carries the rest: the offset, and a chaining value, which is the next IV or the authenticator's sum.
 * @module
 */
import { Buffer } from 'node:buffer';
import { createCipheriv, createDecipheriv } from 'node:crypto';
import { cipherNamed, type CipherInfo } from '../../../shared/crypto/algorithms.js';
import { anInteger, fieldsOf, someBytes } from '../../../shared/crypto/inputs.js';
import { MAX_GCM_IV_BYTES, PART_BYTES, type CipherSettings } from '../../guest/globals/crypto/worker.js';
import type { BridgedFunction } from '../lazy-modules/definition.js';
import { chacha20, Ghash, Poly1305, type Authenticator } from './authenticators.js';
import { toBytes, toNumber, xor } from './numbers.js';

const AES_BLOCK_BYTES = 16;
const GCM_COUNTER_BITS = 32;

/** The sum of Poly1305 is the longest chaining value. */
const MAX_CHAIN_BYTES = 17;

/** GCM's own limit, just under 64 GiB. */
const MAX_TEXT_BYTES = 2 ** 36 - 32;

type Settings = Required<CipherSettings> & CipherInfo;

function readSettings(given: unknown): Settings {
  const { name, key, iv, isEncrypting, counterBits = 128 } = fieldsOf(given);
  const cipher = typeof name === 'string' ? cipherNamed(name) : undefined;
  if (!cipher) throw new TypeError('Unknown cipher');
  return {
    ...cipher,
    key: someBytes(key, 'The key', cipher.keyBytes),
    iv: someBytes(iv, 'The IV', cipher.mode === 'gcm' ? MAX_GCM_IV_BYTES : cipher.ivBytes),
    isEncrypting: isEncrypting === true,
    counterBits: anInteger(counterBits, 'The length of the counter', 1, 128),
  };
}

function runUnpadded({ name, key, isEncrypting }: Settings, iv: Uint8Array, data: Uint8Array): Buffer {
  const create = isEncrypting ? createCipheriv : createDecipheriv;
  return create(name, key, iv).setAutoPadding(false).update(data);
}

/** AES-CTR from block number `skipped`, where only the last `bits` of the counter block count, and wrap around. */
function runCounter(
  key: Uint8Array,
  first: Uint8Array,
  bits: number,
  skipped: number,
  data: Uint8Array,
): Buffer {
  const period = 1n << BigInt(bits);
  const nonce = toNumber(first) - (toNumber(first) % period);
  const count = (toNumber(first) + BigInt(skipped)) % period;
  const bytesBeforeWrap = Number(period - count) * AES_BLOCK_BYTES;
  const from = (start: bigint, part: Uint8Array): Buffer =>
    createCipheriv(`aes-${key.length * 8}-ctr`, key, toBytes(nonce + start, AES_BLOCK_BYTES)).update(part);
  if (data.length <= bytesBeforeWrap) return from(count, data);
  return Buffer.concat([
    from(count, data.subarray(0, bytesBeforeWrap)),
    from(0n, data.subarray(bytesBeforeWrap)),
  ]);
}

function authenticatorOf({ mode, key, iv }: Settings): Authenticator {
  return mode === 'gcm' ? new Ghash(key, iv) : new Poly1305(key, iv);
}

/** Gives the output, and the chaining value after the last whole block. */
function runPart(settings: Settings, chain: Uint8Array, offset: number, data: Uint8Array): Uint8Array[] {
  const { mode, key, iv, isEncrypting, blockBytes } = settings;
  const block = offset / blockBytes;
  const whole = data.length - (data.length % blockBytes);
  if (mode === 'ctr') return [runCounter(key, iv, settings.counterBits, block, data), chain];
  if (mode === 'gcm' || mode === 'poly1305') {
    const authenticator = authenticatorOf(settings);
    const output =
      authenticator instanceof Ghash
        ? runCounter(key, authenticator.firstCounter, GCM_COUNTER_BITS, block + 1, data)
        : chacha20(key, iv, block + 1, data);
    return [output, authenticator.add(chain, (isEncrypting ? output : data).subarray(0, whole))];
  }
  const output = runUnpadded(settings, offset === 0 ? iv : chain, data);
  if (mode === 'ecb' || mode === 'wrap' || whole === 0) return [output, chain];
  const lastOf = (text: Uint8Array): Uint8Array => text.subarray(whole - blockBytes, whole);
  return [output, mode === 'ofb' ? xor(lastOf(data), lastOf(output)) : lastOf(isEncrypting ? output : data)];
}

function aChain(chain: unknown): Uint8Array {
  return someBytes(chain, 'The chaining value', MAX_CHAIN_BYTES);
}

function aPart(data: unknown): Uint8Array {
  return someBytes(data, 'The input of a cipher', PART_BYTES);
}

function aLength(length: unknown): number {
  return anInteger(length, 'The length of a message', 0, MAX_TEXT_BYTES);
}

export const CIPHER_FUNCTIONS: Record<string, BridgedFunction> = {
  runCipher: (_run, settings, chain, offset, data) =>
    runPart(readSettings(settings), aChain(chain), aLength(offset), aPart(data)),

  authenticate: (_run, settings, chain, data) =>
    authenticatorOf(readSettings(settings)).add(aChain(chain), aPart(data)),

  finishTag(_run, settings, chain, tail, aadBytes, textBytes) {
    const authenticator = authenticatorOf(readSettings(settings));
    const sum = authenticator.add(aChain(chain), aPart(tail));
    return authenticator.tag(sum, aLength(aadBytes), aLength(textBytes));
  },
};
