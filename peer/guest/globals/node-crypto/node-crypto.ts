/**
 * Puts `node:crypto` together.
 * @module
 */
import { CURVE_NAMES } from '../../../../shared/crypto/algorithms.js';
import type { Install } from '../../lazy-modules/scope.js';
import { ask, connect, RSA_CONSTANTS, scope } from '../crypto/worker.js';
import { unavailable } from '../node/errors.js';
import { diffieHellman, ECDH } from './agreement.js';
import { Cipheriv, Decipheriv, getCipherInfo } from './ciphers.js';
import * as derivation from './derivation.js';
import { generateKey, generateKeyPair, generateKeyPairSync, generateKeySync } from './generation.js';
import { Hash, hash, Hmac } from './hashes.js';
import { createPrivateKey, createPublicKey, createSecretKey, KeyObject } from './key-objects.js';
import * as random from './random.js';
import { rsaFunction, Sign, sign, Verify, verify } from './signatures.js';

const LEFT_OUT = [
  'argon2',
  'argon2Sync',
  'Certificate',
  'checkPrime',
  'checkPrimeSync',
  'createDiffieHellman',
  'createDiffieHellmanGroup',
  'decapsulate',
  'DiffieHellman',
  'DiffieHellmanGroup',
  'encapsulate',
  'generatePrime',
  'generatePrimeSync',
  'getDiffieHellman',
  'secureHeapUsed',
  'setEngine',
  'setFips',
  'X509Certificate',
];

const POINT_FORMS = {
  POINT_CONVERSION_COMPRESSED: 2,
  POINT_CONVERSION_UNCOMPRESSED: 4,
  POINT_CONVERSION_HYBRID: 6,
};

/** Node's classes here also work without `new`. */
function callable(classes: Record<string, new (...inputs: never[]) => object>): object {
  const pairs = Object.entries(classes).map(([name, Class]) => [
    name,
    new Proxy(Class, { apply: (_Class, _receiver, inputs: never[]) => new Class(...inputs) }),
  ]);
  return Object.fromEntries(pairs) as object;
}

/** Not an arrow function, because some packages write `new createCipheriv(…)`, which Node allows. */
function factoryOf<Inputs extends unknown[]>(
  Class: new (...inputs: Inputs) => object,
): (...inputs: Inputs) => object {
  return function create(...inputs) {
    return new Class(...inputs);
  };
}

function webcrypto(): Crypto {
  return scope.load('crypto').crypto as Crypto;
}

const nodeCrypto = {
  ...unavailable('crypto', LEFT_OUT),
  ...callable({ Cipheriv, Decipheriv, ECDH, Hash, Hmac, Sign, Verify }),
  constants: { ...RSA_CONSTANTS, ...POINT_FORMS },
  getCiphers: () => ask('listCiphers'),
  getCipherInfo,
  getCurves: () => [...CURVE_NAMES.values()].sort(),
  getFips: () => 0,
  getHashes: () => ask('listHashes'),

  hash,
  createHash: factoryOf(Hash),
  createHmac: factoryOf(Hmac),
  ...derivation,

  ...random,
  pseudoRandomBytes: random.randomBytes,
  getRandomValues: (array: Uint8Array<ArrayBuffer>) => webcrypto().getRandomValues(array),
  randomUUID: () => webcrypto().randomUUID(),

  createCipheriv: factoryOf(Cipheriv),
  createDecipheriv: factoryOf(Decipheriv),

  KeyObject,
  createPrivateKey,
  createPublicKey,
  createSecretKey,
  generateKey,
  generateKeyPair,
  generateKeyPairSync,
  generateKeySync,

  sign,
  verify,
  createSign: factoryOf(Sign),
  createVerify: factoryOf(Verify),
  publicEncrypt: rsaFunction('publicEncrypt'),
  privateDecrypt: rsaFunction('privateDecrypt'),
  privateEncrypt: rsaFunction('privateEncrypt'),
  publicDecrypt: rsaFunction('publicDecrypt'),

  createECDH: factoryOf(ECDH),
  diffieHellman,

  get webcrypto(): Crypto {
    return webcrypto();
  },
  get subtle(): SubtleCrypto {
    return webcrypto().subtle;
  },
};

export const install: Install = (given) => {
  connect(given);
  return { 'node:crypto': nodeCrypto };
};
