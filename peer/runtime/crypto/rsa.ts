/**
 * RSA encryption, and the paddings of RFC 8017 that take random bytes. OpenSSL would draw real ones, so these are
 * written here with bytes from the run's seed. OpenSSL does the raw operation, and removes every padding.
 * @module
 */
import { Buffer } from 'node:buffer';
import * as nodeCrypto from 'node:crypto';
import {
  aHash,
  anInteger,
  digestBytesOf,
  fieldsOf,
  MAX_SECRET_BYTES,
  someBytes,
} from '../../../shared/crypto/inputs.js';
import { RSA_CONSTANTS } from '../../guest/globals/crypto/worker.js';
import type { BridgedFunction, BridgedRun } from '../lazy-modules/definition.js';
import { invalidKey, loadKey, MAX_KEY_BYTES, type LoadedKey } from './load-key.js';
import { failure, NO_BYTES, toBytes, xor } from './numbers.js';
import { isPrime } from './primes.js';

const { RSA_NO_PADDING, RSA_PKCS1_OAEP_PADDING, RSA_PKCS1_PADDING } = RSA_CONSTANTS;

/** PKCS #1 v1.5 asks for at least this many random bytes. */
const MIN_FILLER_BYTES = 8;

/** Each takes 64 bytes or so. */
const MAX_KNOWN_PRIMES = 4096;

/** By their SHA-256 digests. */
const knownPrimes = new Set<string>();

/**
 * OpenSSL blinds a private operation with real random bytes, which cancel out only if the key's factors are prime.
 * Testing one takes 7 ms for a key of 2,048 bits and 40 ms for one of 4,096, so the answers are kept.
 */
export function checkFactors(factors: bigint[] = []): void {
  for (const factor of factors) {
    const id = nodeCrypto.hash('sha256', factor.toString(16), 'base64');
    if (knownPrimes.has(id)) continue;
    if (!isPrime(factor)) throw invalidKey('its factors are not prime');
    if (knownPrimes.size >= MAX_KNOWN_PRIMES) knownPrimes.clear();
    knownPrimes.add(id);
  }
}

function digestOf(hash: string, ...parts: Uint8Array[]): Buffer {
  return nodeCrypto.createHash(hash).update(Buffer.concat(parts)).digest();
}

/** `data`, masked with MGF1 of `seed`. */
function masked(hash: string, seed: Uint8Array, data: Uint8Array): Buffer {
  const length = Math.ceil(data.length / digestBytesOf(hash));
  const blocks = Array.from({ length }, (_, counter) => digestOf(hash, seed, toBytes(BigInt(counter), 4)));
  return xor(data, Buffer.concat(blocks));
}

function tooLarge(): Error {
  const message = 'error:0200006E:rsa routines::data too large for key size';
  return failure('ERR_OSSL_RSA_DATA_TOO_LARGE_FOR_KEY_SIZE', message);
}

function modulusBitsOf(key: nodeCrypto.KeyObject): number {
  const bits = key.asymmetricKeyDetails?.modulusLength;
  if (bits !== undefined) return bits;
  const message = 'error:03000096:digital envelope routines::operation not supported for this keytype';
  throw failure('ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE', message);
}

export function signPss(
  run: BridgedRun,
  { object, plainRsa = object }: LoadedKey,
  hash: string,
  message: Uint8Array,
  saltLength: number | undefined,
): Buffer {
  const limits = object.asymmetricKeyDetails ?? {};
  if ((limits.hashAlgorithm ?? hash) !== hash) {
    throw failure('ERR_OSSL_DIGEST_NOT_ALLOWED', 'error:1C8000AE:Provider routines::digest not allowed');
  }
  const modulusBits = modulusBitsOf(object);
  const encodedBytes = Math.ceil((modulusBits - 1) / 8);
  const room = encodedBytes - digestBytesOf(hash) - 2;
  let saltBytes = saltLength ?? limits.saltLength ?? RSA_CONSTANTS.RSA_PSS_SALTLEN_MAX_SIGN;
  if (saltBytes < 0)
    saltBytes = saltBytes === RSA_CONSTANTS.RSA_PSS_SALTLEN_DIGEST ? digestBytesOf(hash) : room;
  if (room < 0 || saltBytes > room) throw tooLarge();
  if (saltBytes < (limits.saltLength ?? 0)) {
    throw failure(
      'ERR_OSSL_PSS_SALTLEN_TOO_SMALL',
      'error:1C8000AC:Provider routines::pss saltlen too small',
    );
  }

  const salt = run.random.bytes(saltBytes);
  const seal = digestOf(hash, Buffer.alloc(8), digestOf(hash, message), salt);
  const block = Buffer.concat([Buffer.alloc(room - saltBytes), Uint8Array.of(1), salt]);
  const maskedBlock = masked(aHash(limits.mgf1HashAlgorithm ?? hash), seal, block);
  // The encoded message has one bit fewer than the modulus.
  maskedBlock[0] = (maskedBlock[0] as number) & (0xff >> (encodedBytes * 8 - modulusBits + 1));
  const leadingZero = Buffer.alloc(Math.ceil(modulusBits / 8) - encodedBytes);
  const encoded = Buffer.concat([leadingZero, maskedBlock, seal, Uint8Array.of(0xbc)]);
  return nodeCrypto.privateEncrypt({ key: plainRsa, padding: RSA_NO_PADDING }, encoded);
}

interface RsaSettings {
  key: nodeCrypto.KeyObject;
  padding: number;
  oaepHash: string;
  oaepLabel: Uint8Array;
}

function padOaep(
  run: BridgedRun,
  { oaepHash, oaepLabel }: RsaSettings,
  data: Uint8Array,
  size: number,
): Buffer {
  const zeros = size - data.length - 2 * digestBytesOf(oaepHash) - 2;
  if (zeros < 0) throw tooLarge();
  const seed = run.random.bytes(digestBytesOf(oaepHash));
  const block = Buffer.concat([digestOf(oaepHash, oaepLabel), Buffer.alloc(zeros), Uint8Array.of(1), data]);
  const maskedBlock = masked(oaepHash, seed, block);
  return Buffer.concat([Uint8Array.of(0), masked(oaepHash, maskedBlock, seed), maskedBlock]);
}

function padPkcs1(run: BridgedRun, data: Uint8Array, size: number): Buffer {
  const fillerBytes = size - data.length - 3;
  if (fillerBytes < MIN_FILLER_BYTES) throw tooLarge();
  const filler = run.random.bytes(fillerBytes);
  for (let index = 0; index < fillerBytes; index++) {
    while (filler[index] === 0) filler.set(run.random.bytes(1), index);
  }
  return Buffer.concat([Uint8Array.of(0, 2), filler, Uint8Array.of(0), data]);
}

function publicEncrypt(run: BridgedRun, settings: RsaSettings, data: Uint8Array): Buffer {
  const { key, padding } = settings;
  const size = Math.ceil(modulusBitsOf(key) / 8);
  let padded = data;
  if (padding === RSA_PKCS1_OAEP_PADDING) padded = padOaep(run, settings, data, size);
  else if (padding === RSA_PKCS1_PADDING) padded = padPkcs1(run, data, size);
  else if (padding !== RSA_NO_PADDING) throw unknownPadding();
  return nodeCrypto.publicEncrypt({ key, padding: RSA_NO_PADDING }, padded);
}

export function unknownPadding(): Error {
  const message = 'error:1C8000A5:Provider routines::illegal or unsupported padding mode';
  return failure('ERR_OSSL_ILLEGAL_OR_UNSUPPORTED_PADDING_MODE', message);
}

function readSettings(key: unknown, options: unknown, label: unknown): RsaSettings {
  const { padding, oaepHash = 'sha1' } = fieldsOf(options);
  return {
    key: loadKey(key).object,
    padding: anInteger(padding, 'The padding', RSA_PKCS1_PADDING, RSA_CONSTANTS.RSA_PKCS1_PSS_PADDING),
    oaepHash: aHash(oaepHash),
    oaepLabel: someBytes(label ?? NO_BYTES, 'An OAEP label', MAX_SECRET_BYTES),
  };
}

export const RSA_FUNCTIONS: Record<string, BridgedFunction> = {
  checkFirstFactor: (_run, key) => checkFactors(loadKey(key).factors?.slice(0, 1)),

  runRsa(run, operation, key, input, options, label) {
    const settings = readSettings(key, options, label);
    if (input instanceof Uint8Array && input.length > MAX_KEY_BYTES) throw tooLarge();
    const data = someBytes(input, 'The input of RSA', MAX_KEY_BYTES);
    if (operation === 'publicEncrypt') return publicEncrypt(run, settings, data);
    if (operation !== 'publicDecrypt') checkFactors(loadKey(key).factors);
    const { key: object, padding } = settings;
    const native = padding === RSA_PKCS1_OAEP_PADDING ? settings : { key: object, padding };
    if (operation === 'privateDecrypt') return nodeCrypto.privateDecrypt(native, data);
    if (padding === RSA_PKCS1_OAEP_PADDING) throw unknownPadding();
    return (operation === 'privateEncrypt' ? nodeCrypto.privateEncrypt : nodeCrypto.publicDecrypt)(
      native,
      data,
    );
  },
};
