/**
 * The lazy module for `FormData`, and for the bodies that hold one.
 * @module
 */
import type { Install } from '../../lazy-modules/scope.js';
import { load, setScope } from '../web-idl/neighbours.js';
import { FormData } from './form-data.js';
import { readMultipart, writeMultipart } from './multipart.js';

function readForm(bytes: Uint8Array, contentType: string): FormData {
  if (/^multipart\/form-data\s*(;|$)/i.test(contentType)) return readMultipart(bytes, contentType);
  if (!/^application\/x-www-form-urlencoded\s*(;|$)/i.test(contentType)) {
    throw new TypeError(
      'Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".',
    );
  }
  const form = new FormData();
  for (const [name, value] of load('url').parseQuery(load('text').decodeUtf8(bytes, true)))
    form.append(name, value);
  return form;
}

const provided = { FormData, readForm, writeMultipart };

declare module '../web-idl/neighbours.js' {
  interface Neighbours {
    'form-data': typeof provided;
  }
}

export const install: Install = (scope) => {
  setScope(scope);
  return provided;
};
