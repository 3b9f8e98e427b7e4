/**
 * Checks on what a peer passes to cryptography outside the sandbox, and how much work a key derivation asks for.
 * The worker and the host both use it. Every value here is the peer's to choose.
 * @module
 */
import { HASHES, pastLimit, type HashInfo } from './algorithms.js';

/** Of a password, a salt, a secret key or a derived key. Each is hashed several times over. */
export const MAX_SECRET_BYTES = 1024 * 1024;

export function someBytes(value: unknown, subject: string, maxBytes: number): Uint8Array {
  if (!(value instanceof Uint8Array)) throw new TypeError(`${subject} must be bytes`);
  if (value.length > maxBytes) throw pastLimit(`${subject} may have ${maxBytes} bytes in a peer`);
  return value;
}

export function anInteger(value: unknown, subject: string, min: number, max: number): number {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return value;
  throw pastLimit(`${subject} must be an integer from ${min} to ${max} in a peer`);
}

export function aHash(value: unknown): string {
  if (typeof value === 'string' && HASHES.has(value)) return value;
  throw new TypeError('Digest method not supported');
}

export function digestBytesOf(hash: string): number {
  return (HASHES.get(hash) as HashInfo).digestBytes;
}

export function fieldsOf(value: unknown): Record<string, unknown> {
  return Object(value) as Record<string, unknown>;
}

interface Derivation {
  password: Uint8Array;
  salt: Uint8Array;
  length: number;
}

export interface Pbkdf2Input extends Derivation {
  iterations: number;
  hash: string;
}

export interface ScryptInput extends Derivation {
  options: { N: number; r: number; p: number; maxmem: number };
}

/** In rounds of PBKDF2 with SHA-256, each of which takes about a third of a microsecond. */
interface Work {
  work: number;
}

/** About 50 ms. It admits 100,000 rounds of PBKDF2 with SHA-256, and scrypt with Node's defaults. */
export const MAX_SYNC_WORK = 105_000;

/** The work of scrypt for each unit of `N * r * p`. It is set so that Node's defaults just fit. */
const SCRYPT_UNIT_WORK = 0.78;

/** A round hashes about this much. */
const ROUND_BYTES = 128;

/** Starting a block of PBKDF2's output takes about as long as this many rounds. */
const BLOCK_ROUNDS = 2;

const MAX_INT32 = 2 ** 31 - 1;

function readDerivation({ password, salt, length }: Record<string, unknown>): Derivation {
  return {
    password: someBytes(password, 'A password', MAX_SECRET_BYTES),
    salt: someBytes(salt, 'A salt', MAX_SECRET_BYTES),
    length: anInteger(length, 'The length of a derived key', 0, MAX_SECRET_BYTES),
  };
}

/** Each block of the output hashes the salt, and takes all the rounds, again. */
function pbkdf2Work(hash: string, iterations: number, saltBytes: number, length: number): number {
  const { digestBytes, roundCost } = HASHES.get(hash) as HashInfo;
  return Math.ceil(length / digestBytes) * (iterations + BLOCK_ROUNDS + saltBytes / ROUND_BYTES) * roundCost;
}

export function readPbkdf2(input: unknown): Pbkdf2Input & Work {
  const fields = fieldsOf(input);
  const derivation = readDerivation(fields);
  const iterations = anInteger(fields.iterations, 'The number of iterations', 1, MAX_INT32);
  const hash = aHash(fields.hash);
  const work = pbkdf2Work(hash, iterations, derivation.salt.length, derivation.length);
  return { ...derivation, iterations, hash, work };
}

/**
 * These are OpenSSL's conditions. It must not be left to find them broken: Node then keeps its error in a queue,
 * where it makes some later operation fail, for whichever peer comes next.
 */
function checkScryptCost({ N, r, p, maxmem }: ScryptInput['options']): void {
  const isPowerOfTwo = N > 1 && (N & (N - 1)) === 0;
  if (isPowerOfTwo && N < 2 ** (16 * r) && 128 * r * (N + p + 2) <= maxmem) return;
  const message = `Invalid scrypt params${isPowerOfTwo ? ': memory limit exceeded' : ''}`;
  throw Object.assign(new RangeError(message), { code: 'ERR_CRYPTO_INVALID_SCRYPT_PARAMS' });
}

export function readScrypt(input: unknown): ScryptInput & Work & { memoryBytes: number } {
  const fields = fieldsOf(input);
  const derivation = readDerivation(fields);
  const given = fieldsOf(fields.options);
  const N = anInteger(given.N, "scrypt's N", 1, 2 ** 32);
  const r = anInteger(given.r, "scrypt's r", 1, 2 ** 32);
  const p = anInteger(given.p, "scrypt's p", 1, 2 ** 32);
  const maxmem = anInteger(given.maxmem, "scrypt's maxmem", 1, Number.MAX_SAFE_INTEGER);
  checkScryptCost({ N, r, p, maxmem });
  // scrypt fills its blocks with PBKDF2, mixes them, and then uses them as the salt of PBKDF2.
  const blockBytes = 128 * r * p;
  const filling = pbkdf2Work('sha256', 1, derivation.salt.length, blockBytes);
  const work =
    filling + N * r * p * SCRYPT_UNIT_WORK + pbkdf2Work('sha256', 1, blockBytes, derivation.length);
  return { ...derivation, options: { N, r, p, maxmem }, work, memoryBytes: 128 * r * N + blockBytes };
}

/** With a larger key, one signature takes about 40 ms, and generating it takes many seconds. */
export const MAX_PRIVATE_RSA_BITS = 4096;

/** OpenSSL's own lower limit. */
export const MIN_RSA_BITS = 512;

export interface RsaKeyInput {
  modulusLength: number;
  publicExponent: number;
  /** Makes it a key of the type `rsa-pss`, with these restrictions. */
  pss?: { hashAlgorithm?: string; mgf1HashAlgorithm?: string; saltLength?: number } | undefined;
}
