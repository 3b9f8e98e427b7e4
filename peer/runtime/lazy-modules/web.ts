/**
 * The lazy modules for the web's APIs.
 * @module
 */
import type { LazyModules } from './definition.js';

export const WEB_MODULES: LazyModules = {
  abort: { source: 'abort/abort.ts', globals: ['AbortController', 'AbortSignal'] },
  fetch: { source: 'fetch/fetch.ts', globals: ['fetch', 'Headers', 'Response'] },
  'structured-clone': { source: 'structured-clone/structured-clone.ts', globals: ['structuredClone'] },
  url: { source: 'url/url.ts', globals: ['URL', 'URLSearchParams'] },
};
