/**
 * The lazy modules for the web's APIs.
 * @module
 */
import { BASE64_FUNCTIONS, TEXT_FUNCTIONS } from '../web/text.js';
import type { LazyModules } from './definition.js';

export const WEB_MODULES: LazyModules = {
  text: { source: 'text/text.ts', globals: ['TextEncoder', 'TextDecoder'], bridged: TEXT_FUNCTIONS },
  base64: { source: 'text/base64.ts', globals: ['atob', 'btoa'], bridged: BASE64_FUNCTIONS },
  'dom-exception': { source: 'dom-exception/dom-exception.ts', globals: ['DOMException'] },
  performance: {
    source: 'performance/performance.ts',
    globals: ['performance'],
    bridged: { now: (run) => run.performanceNow() },
  },
  abort: { source: 'abort/abort.ts', globals: ['AbortController', 'AbortSignal'] },
  fetch: { source: 'fetch/fetch.ts', globals: ['fetch', 'Headers', 'Response'] },
  'structured-clone': { source: 'structured-clone/structured-clone.ts', globals: ['structuredClone'] },
  url: { source: 'url/url.ts', globals: ['URL', 'URLSearchParams'] },
};
