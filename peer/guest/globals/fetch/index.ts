/**
 * The lazy module for `Headers`, `Request`, `Response` and `fetch`. Only `fetch` needs a grant.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { load, setScope } from '../web-idl/neighbours.js';
import { fetch } from './fetch.js';
import { Headers } from './headers.js';
import { Request } from './request.js';
import { Response } from './response.js';

export const install: Install = (scope) => {
  setScope(scope);
  // Nearly every body is read as text, so this goes into a snapshot too.
  load('text');
  return { fetch, Headers, Request, Response };
};
