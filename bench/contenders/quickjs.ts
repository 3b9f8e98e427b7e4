/**
 * These packages have no workers of their own, so they run in piscina's.
 * @module
 */
import { scriptText } from '../built.js';
import type { Contender } from './contender.js';
import { jsonPool } from './piscina.js';

export const quickjs: Contender = {
  name: 'quickjs-emscripten',
  open: async (job) => jsonPool('quickjs-worker', scriptText(job)),
};

/** The binary that peerward's engine is made from, before it is rewritten. */
export const plainEngine: Contender = {
  name: 'quickjs-wasi',
  open: async (job) => jsonPool('plain-engine-worker', scriptText(job)),
};
