/**
 * PBKDF2, scrypt and HKDF, each with a callback and as a `Sync` form.
 * @module
 */
import type { Buffer } from 'buffer';
import { pastLimit } from '../../../../shared/crypto/algorithms.js';
import { digestBytesOf } from '../../../../shared/crypto/inputs.js';
import { derive, deriveAtOnce, type Derivation } from '../crypto/slow-work.js';
import { ask } from '../crypto/worker.js';
import { checkInteger, checkType, coded, outOfRange } from '../node/errors.js';
import { asBuffer, callBack, MAX_INT32, readCallback, readHash, toBytes, type Options } from './arguments.js';
import { readSecret } from './key-objects.js';

const MAX_HKDF_INFO_BYTES = 1024;
const MAX_HKDF_BLOCKS = 255;

/** Node's default. */
const SCRYPT_MAXMEM = 32 * 1024 * 1024;

function readLength(length: unknown, name: string): number {
  checkInteger(length, name, 0, MAX_INT32);
  return length as number;
}

function readPbkdf2([password, salt, iterations, length, digest]: unknown[]): Derivation {
  checkType(digest, 'digest', 'string');
  const secrets = { password: toBytes(password, 'password'), salt: toBytes(salt, 'salt') };
  checkInteger(iterations, 'iterations', 1, MAX_INT32);
  const rest = { iterations: iterations as number, length: readLength(length, 'keylen') };
  return { name: 'pbkdf2', input: { ...secrets, ...rest, hash: readHash(digest, 'digest') } };
}

/** Each of scrypt's settings has two names. Zero means the default. */
function readCost(options: Options, short: string, long: string, usual: number): number {
  if (options[short] !== undefined && options[long] !== undefined) {
    throw coded(Error, 'ERR_CRYPTO_SCRYPT_INVALID_PARAMETER', 'Invalid scrypt parameter');
  }
  const name = options[short] === undefined ? long : short;
  const { [name]: value = 0 } = options;
  checkInteger(value, name, 0, 2 ** 32 - 1);
  return (value as number) || usual;
}

function readScrypt([password, salt, length, given]: unknown[]): Derivation {
  const secrets = { password: toBytes(password, 'password'), salt: toBytes(salt, 'salt') };
  const keyLength = readLength(length, 'keylen');
  const settings = Object(given) as Options;
  const N = readCost(settings, 'N', 'cost', 16_384);
  const r = readCost(settings, 'r', 'blockSize', 8);
  const p = readCost(settings, 'p', 'parallelization', 1);
  checkInteger(settings.maxmem ?? 0, 'maxmem', 0, Number.MAX_SAFE_INTEGER);
  const maxmem = (settings.maxmem as number | undefined) || SCRYPT_MAXMEM;
  return { name: 'scrypt', input: { ...secrets, length: keyLength, options: { N, r, p, maxmem } } };
}

function deriveSync(derivation: Derivation): Buffer {
  const key = deriveAtOnce(derivation);
  if (key) return asBuffer(key);
  const { name } = derivation;
  throw pastLimit(`crypto.${name}Sync would take too long in a peer; use the asynchronous crypto.${name}`);
}

function deriveLater(derivation: Derivation, callback: unknown): void {
  const done = readCallback(callback);
  const key = derive(derivation);
  callBack(done, async () => [asBuffer(await key)]);
}

export function pbkdf2(...given: unknown[]): void {
  deriveLater(readPbkdf2(given), given[5]);
}

export function pbkdf2Sync(...given: unknown[]): Buffer {
  return deriveSync(readPbkdf2(given));
}

export function scrypt(
  password: unknown,
  salt: unknown,
  length: unknown,
  options: unknown,
  callback?: unknown,
): void {
  deriveLater(
    readScrypt([password, salt, length, callback === undefined ? {} : options]),
    callback ?? options,
  );
}

export function scryptSync(...given: unknown[]): Buffer {
  return deriveSync(readScrypt(given));
}

/** Checks the arguments, and gives the work that remains. */
function prepareHkdf([digest, key, salt, info, length]: unknown[]): () => ArrayBuffer {
  checkType(digest, 'digest', 'string');
  const inputs = [readSecret(key, 'ikm'), toBytes(salt, 'salt'), toBytes(info, 'info')] as const;
  const keyLength = readLength(length, 'length');
  if (inputs[2].length > MAX_HKDF_INFO_BYTES)
    throw outOfRange('info', 'at most 1024 bytes', inputs[2].length);
  const hash = readHash(digest, 'digest');
  if (keyLength > MAX_HKDF_BLOCKS * digestBytesOf(hash)) {
    throw coded(RangeError, 'ERR_CRYPTO_INVALID_KEYLEN', 'Invalid key length');
  }
  return () => ask('hkdf', hash, ...inputs, keyLength).buffer;
}

export function hkdf(...given: unknown[]): void {
  const work = prepareHkdf(given);
  callBack(readCallback(given[5]), () => [work()]);
}

export function hkdfSync(...given: unknown[]): ArrayBuffer {
  return prepareHkdf(given)();
}
