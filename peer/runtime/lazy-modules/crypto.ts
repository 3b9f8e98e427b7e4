/**
 * The lazy modules for cryptography. Web Crypto and `node:crypto` share one set of bridged functions, whose
 * signatures are in `peer/guest/globals/crypto/worker.ts`.
 * @module
 */
import { getCipherInfo, getCiphers, getHashes } from 'node:crypto';
import { cipherNamed, hashNamed } from '../../../shared/crypto/algorithms.js';
import { MAX_RANDOM_BYTES } from '../../guest/globals/crypto/worker.js';
import { CIPHER_FUNCTIONS } from '../crypto/ciphers.js';
import { CURVE_FUNCTIONS } from '../crypto/curves.js';
import { HASH_FUNCTIONS } from '../crypto/hashes.js';
import { KEY_FUNCTIONS } from '../crypto/keys.js';
import { RSA_FUNCTIONS } from '../crypto/rsa.js';
import { SIGNATURE_FUNCTIONS } from '../crypto/signatures.js';
import type { LazyModules } from './definition.js';

/** Longer than the name of any cipher. */
const MAX_NAME_LENGTH = 64;

export const CRYPTO_MODULES: LazyModules = {
  crypto: {
    source: 'crypto/crypto.ts',
    globals: ['crypto', 'Crypto'],
    bridged: {
      randomBytes: (run, count) => run.random.bytes(Math.min(Number(count) >>> 0, MAX_RANDOM_BYTES)),
      listHashes: () => getHashes().filter(hashNamed),
      listCiphers: () => getCiphers().filter(cipherNamed),
      describeCipher: (_run, name) => getCipherInfo(String(name).slice(0, MAX_NAME_LENGTH)),
      nameExportRefusal: () =>
        Number.parseInt(process.versions.node) < 26 ? 'InvalidAccessException' : 'InvalidAccessError',
      ...HASH_FUNCTIONS,
      ...CIPHER_FUNCTIONS,
      ...CURVE_FUNCTIONS,
      ...KEY_FUNCTIONS,
      ...RSA_FUNCTIONS,
      ...SIGNATURE_FUNCTIONS,
    },
  },
  subtle: { source: 'crypto/subtle/subtle.ts', globals: ['SubtleCrypto', 'CryptoKey'], usedBy: /\bsubtle\b/ },
  'node-crypto': { source: 'node-crypto/node-crypto.ts', nodeModules: ['crypto'] },
};
