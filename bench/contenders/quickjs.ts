/**
 * quickjs-emscripten has no workers of its own, so it runs in piscina's.
 * @module
 */
import { scriptText } from '../built.js';
import type { Contender } from './contender.js';
import { jsonPool } from './piscina.js';

export const quickjs: Contender = {
  name: 'quickjs-emscripten',
  open: async (job) => jsonPool('quickjs-worker', scriptText(job)),
};
