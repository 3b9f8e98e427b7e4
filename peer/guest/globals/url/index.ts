/**
 * The lazy module for `URL` and `URLSearchParams`.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { setScope } from '../web-idl/neighbours.js';
import { parseQuery, URLSearchParams } from './search-params.js';
import { URL } from './url.js';

const provided = { URL, URLSearchParams, parseQuery };

declare module '../web-idl/neighbours.js' {
  interface Neighbours {
    url: typeof provided;
  }
}

export const install: Install = (scope) => {
  setScope(scope);
  return provided;
};
