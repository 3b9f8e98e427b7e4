/**
 * Lists the slow tasks, by the name that guest code gives to `runSlowTask`.
 * @module
 */
import { CRYPTO_TASKS } from './crypto-tasks.js';
import type { SlowTask } from './task.js';
import { ZLIB_TASKS } from './zlib-tasks.js';

export const SLOW_TASKS: ReadonlyMap<string, SlowTask> = new Map(
  Object.entries({ ...CRYPTO_TASKS, ...ZLIB_TASKS }),
);
