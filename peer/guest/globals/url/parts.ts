/**
 * The parts of a URL, in the order in which the worker gives them, one to a line. All but `origin` can be set.
 * @module
 */

export const URL_PARTS = [
  'href',
  'origin',
  'protocol',
  'username',
  'password',
  'host',
  'hostname',
  'port',
  'pathname',
  'search',
  'hash',
] as const;

export type UrlPart = (typeof URL_PARTS)[number];
