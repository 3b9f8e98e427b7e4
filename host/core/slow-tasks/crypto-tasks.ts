/**
 * The slow tasks of cryptography.
 * @module
 */
import { pbkdf2 } from 'node:crypto';
import { promisify } from 'node:util';
import type { SlowTasks } from './task.js';

/** A few seconds of work, and several times what is advised for passwords. */
const MAX_PBKDF2_ROUNDS = 5_000_000;

/** Each block of the key takes all the rounds again. This is the smallest block, that of SHA-1. */
const BLOCK_BYTES = 20;

interface Pbkdf2Input {
  password: Uint8Array;
  salt: Uint8Array;
  iterations: number;
  length: number;
  hash: string;
}

export const CRYPTO_TASKS: SlowTasks = {
  async pbkdf2(input) {
    const { password, salt, iterations, length, hash } = input as Pbkdf2Input;
    if (!(iterations * Math.ceil(length / BLOCK_BYTES) <= MAX_PBKDF2_ROUNDS)) {
      throw new RangeError(
        `PBKDF2 may take ${MAX_PBKDF2_ROUNDS} rounds in a peer, over all blocks of the key`,
      );
    }
    return promisify(pbkdf2)(password, salt, iterations, length, hash);
  },
};
