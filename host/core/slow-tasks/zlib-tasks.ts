/**
 * The slow task behind the asynchronous forms of Brotli, whose better qualities cannot be cut into short steps.
 * @module
 */
import { promisify } from 'node:util';
import { checkBrotliParams, MAX_SLOW_BROTLI_BYTES } from '../../../shared/brotli-params.js';
import type { SlowTasks } from './task.js';

export const ZLIB_TASKS: SlowTasks = {
  async brotliCompress(request) {
    const { input, params } = Object(request) as Record<string, unknown>;
    if (!(input instanceof Uint8Array) || input.length > MAX_SLOW_BROTLI_BYTES) {
      throw new RangeError(`Brotli compresses at most ${MAX_SLOW_BROTLI_BYTES} bytes in one slow task`);
    }
    const { brotliCompress } = process.getBuiltinModule('node:zlib');
    return promisify(brotliCompress)(input, { params: checkBrotliParams(params, true) });
  },
};
