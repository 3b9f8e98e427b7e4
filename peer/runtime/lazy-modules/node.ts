/**
 * The lazy modules that give a peer Node's own APIs.
 * @module
 */
import { BUFFER_FUNCTIONS } from '../node/buffer.js';
import { parsePeerArgs } from '../node/parse-args.js';
import { callPath } from '../node/path.js';
import { URL_FUNCTIONS } from '../node/url.js';
import type { LazyModules } from './definition.js';

export const NODE_API_MODULES: LazyModules = {
  assert: { source: 'node/assert/index.ts', nodeModules: ['assert', 'assert/strict'] },
  'assert-messages': { source: 'node/assert/messages.ts' },
  buffer: {
    source: 'node/buffer/index.ts',
    globals: ['Buffer'],
    nodeModules: ['buffer'],
    bridged: BUFFER_FUNCTIONS,
  },
  'deep-equal': { source: 'node/util/deep-equal.ts', usedBy: /\.(?:isDeepStrict|deepStrict)Equal\b/ },
  events: { source: 'node/events/index.ts', nodeModules: ['events'] },
  'node-url': { source: 'node/url.ts', nodeModules: ['url'], bridged: URL_FUNCTIONS },
  path: {
    source: 'node/path.ts',
    nodeModules: ['path', 'path/posix', 'path/win32'],
    bridged: { call: callPath },
  },
  process: { source: 'node/process/index.ts', globals: ['process'], nodeModules: ['process'] },
  querystring: { source: 'node/querystring.ts', nodeModules: ['querystring'] },
  stream: { source: 'node/stream/index.ts', nodeModules: ['stream', 'stream/promises'] },
  'stream-consumers': { source: 'node/stream/consumers.ts', nodeModules: ['stream/consumers'] },
  'string-decoder': { source: 'node/string-decoder.ts', nodeModules: ['string_decoder'] },
  timers: { source: 'node/timers.ts', nodeModules: ['timers', 'timers/promises'] },
  util: { source: 'node/util/index.ts', nodeModules: ['util'], bridged: { parseArgs: parsePeerArgs } },
  'util-types': { source: 'node/util/types.ts', nodeModules: ['util/types'], usedBy: /\btypes\.is[A-Z]/ },
};
