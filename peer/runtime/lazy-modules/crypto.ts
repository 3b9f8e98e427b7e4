/**
 * The lazy modules for cryptography.
 * @module
 */
import { MAX_RANDOM_BYTES } from '../../guest/globals/crypto/crypto.js';
import type { LazyModules } from './definition.js';

export const CRYPTO_MODULES: LazyModules = {
  crypto: {
    source: 'crypto/crypto.ts',
    globals: ['crypto'],
    bridged: {
      randomBytes: (run, count) => run.random.bytes(Math.min(Number(count) >>> 0, MAX_RANDOM_BYTES)),
    },
  },
};
