/**
 * The lazy modules that give a peer Node's own APIs.
 * @module
 */
import type { LazyModules } from './definition.js';

export const NODE_API_MODULES: LazyModules = {
  buffer: { source: 'node/buffer/index.ts', globals: ['Buffer'], nodeModules: ['buffer'] },
  events: { source: 'node/events/index.ts', nodeModules: ['events'] },
  process: { source: 'node/process/index.ts', globals: ['process'], nodeModules: ['process'] },
  stream: { source: 'node/stream/index.ts', nodeModules: ['stream', 'stream/promises'] },
  'string-decoder': { source: 'node/string-decoder.ts', nodeModules: ['string_decoder'] },
};
