/**
 * `URLPattern`, from urlpattern-polyfill.
 * @module
 */
import { URLPattern } from 'urlpattern-polyfill/urlpattern';
import type { Install } from '../../lazy-modules/scope.js';
import { defineInterface } from '../web-idl/web-idl.js';

const SHOWN = ['protocol', 'username', 'password', 'hostname', 'port', 'pathname', 'search', 'hash'];

defineInterface(Object.defineProperty(URLPattern, 'name', { value: 'URLPattern' }), [
  ...SHOWN,
  'hasRegExpGroups',
]);

export const install: Install = () => ({ URLPattern });
