/**
 * The slow tasks of cryptography: deriving a key from a password, and generating an RSA key.
 * @module
 */
import { generateKeyPair, pbkdf2, scrypt, type RSAKeyPairOptions } from 'node:crypto';
import { promisify } from 'node:util';
import { leftOut, pastLimit } from '../../../shared/crypto/algorithms.js';
import {
  aHash,
  anInteger,
  fieldsOf,
  MAX_PRIVATE_RSA_BITS,
  MIN_RSA_BITS,
  readPbkdf2,
  readScrypt,
  type RsaKeyInput,
  type ScryptInput,
} from '../../../shared/crypto/inputs.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import type { SlowTasks } from './task.js';

/** In rounds of PBKDF2 with SHA-256: about two seconds, and several times what is advised for passwords. */
const MAX_WORK = 5_100_000;

/** It admits `N = 2 ** 17` with `r = 8`, which is advised for passwords. */
const MAX_SCRYPT_BYTES = 129 * BYTES_PER_MB;

/** Node's default `maxmem`. Runs of scrypt that need more go one at a time, so that their memory does not add up. */
const LARGE_SCRYPT_BYTES = 32 * BYTES_PER_MB;

let lastLargeScrypt: Promise<unknown> = Promise.resolve();

function runScrypt({ password, salt, length, options }: ScryptInput): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    scrypt(password, salt, length, options, (error, key) => (error ? reject(error) : resolve(key)));
  });
}

/** With any other hash, OpenSSL generates the key and then fails to write it. */
function readPssHash(given: unknown): string | undefined {
  if (given === undefined) return undefined;
  if (/^sha(1|\d{3}.*)$/.test(aHash(given))) return aHash(given);
  throw leftOut(`An RSA-PSS key for ${aHash(given)}`, 'use SHA-1 or SHA-2');
}

function readPssRestrictions(given: unknown): RsaKeyInput['pss'] {
  const { hashAlgorithm, mgf1HashAlgorithm, saltLength } = fieldsOf(given);
  const maxSaltBytes = MAX_PRIVATE_RSA_BITS / 8;
  return {
    hashAlgorithm: readPssHash(hashAlgorithm),
    mgf1HashAlgorithm: readPssHash(mgf1HashAlgorithm),
    saltLength: saltLength === undefined ? undefined : anInteger(saltLength, 'saltLength', 0, maxSaltBytes),
  };
}

function readRsaOptions({ modulusLength, publicExponent }: Record<string, unknown>): RsaKeyInput {
  const exponent = anInteger(publicExponent, "An RSA key's public exponent", 3, 2 ** 32 - 1);
  // OpenSSL would search for ever for primes that suit an even exponent.
  if (exponent % 2 === 0) throw new RangeError("An RSA key's public exponent must be odd");
  return {
    modulusLength: anInteger(modulusLength, "An RSA key's modulusLength", MIN_RSA_BITS, MAX_PRIVATE_RSA_BITS),
    publicExponent: exponent,
  };
}

export const CRYPTO_TASKS: SlowTasks = {
  async pbkdf2(input) {
    const { password, salt, iterations, length, hash, work } = readPbkdf2(input);
    if (work > MAX_WORK) {
      throw pastLimit('PBKDF2 may do the work of 5,000,000 iterations of SHA-256 in a peer; ask for fewer');
    }
    return promisify(pbkdf2)(password, salt, iterations, length, hash);
  },

  async scrypt(input) {
    const { work, memoryBytes, ...derivation } = readScrypt(input);
    if (work > MAX_WORK || memoryBytes > MAX_SCRYPT_BYTES) {
      throw pastLimit('scrypt may use 128 MiB in a peer, and N * r * p may be 6,500,000; lower its cost');
    }
    if (memoryBytes <= LARGE_SCRYPT_BYTES) return runScrypt(derivation);
    const key = lastLargeScrypt.then(() => runScrypt(derivation));
    lastLargeScrypt = key.then(
      () => undefined,
      () => undefined,
    );
    return key;
  },

  /** Gives the private key as PKCS #8. */
  async generateRsaKey(input) {
    const { pss, ...fields } = fieldsOf(input);
    const options: RSAKeyPairOptions<'der', 'der'> = {
      ...readRsaOptions(fields),
      ...readPssRestrictions(pss),
      publicKeyEncoding: { type: 'spki', format: 'der' },
      privateKeyEncoding: { type: 'pkcs8', format: 'der' },
    };
    const { privateKey } = await promisify(generateKeyPair)((pss ? 'rsa-pss' : 'rsa') as 'rsa', options);
    return privateKey;
  },
};
