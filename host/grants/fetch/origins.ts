/**
 * Reads the origins that an application writes in the options: one origin, a wildcard, or `public`.
 * @module
 */
import { getDomain } from 'tldts';
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { isPublicKeyword, PUBLIC, wildcardOf, withScheme } from '../../support/origin-patterns.js';

export const EVERY_PATH = '/';

export function badOption(subject: string, problem: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `${subject} ${problem}`);
}

/**
 * Whether the names under a wildcard have unrelated owners, by the Public Suffix List. A registry's suffix is one
 * such as `co.uk`, and a provider's is one such as `github.io`.
 */
export function spansOwners(origin: string, suffixes: 'registries' | 'registries and providers'): boolean {
  const { hostname } = new URL(origin);
  if (!hostname.startsWith('*.')) return false;
  const parent = hostname.slice('*.'.length);
  const options = { allowPrivateDomains: suffixes !== 'registries', extractHostname: false };
  const registered = getDomain(`any.${parent}`, options);
  return registered === null || registered.length > parent.length;
}

function readWildcard(url: URL, subject: string): string {
  const wildcard = wildcardOf(url);
  if (wildcard === undefined) {
    const forms = `write "*.example.com" for a domain's subdomains, or "public" for any public address`;
    throw badOption(subject, `has a wildcard that is not the first label of a domain; ${forms}`);
  }
  if (spansOwners(wildcard, 'registries')) {
    const forms = 'name a domain, as in "*.example.com", or write "public" for any public address';
    throw badOption(subject, `has a wildcard for all domains under a public suffix; ${forms}`);
  }
  return wildcard;
}

/** Messages do not repeat the text, which may hold a password. */
export function readPlace(typed: string, subject: string): { origin: string; pathname: string } {
  if (isPublicKeyword(typed)) return { origin: PUBLIC, pathname: EVERY_PATH };
  const text = withScheme(typed);
  const url = URL.canParse(text) && !typed.startsWith('/') ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') {
    throw badOption(subject, 'must be an https or http origin, such as "https://api.example.com"');
  }
  if (url.username || url.password)
    throw badOption(subject, 'contains a user or password; put it in headers');
  if (url.search || url.hash) throw badOption(subject, 'has a query or fragment; end it after the path');
  if (url.pathname.includes('*')) throw badOption(subject, 'has a wildcard in its path; write a prefix');
  if (/[,;]/.test(url.hostname)) throw badOption(subject, 'names several hosts; give each its own entry');
  const origin = url.hostname.includes('*') ? readWildcard(url, subject) : url.origin;
  return { origin, pathname: url.pathname };
}

export function readOrigin(typed: string, subject: string): string {
  const { origin, pathname } = readPlace(typed, subject);
  if (pathname !== EVERY_PATH) throw badOption(subject, `must have no path; write ${quote(origin)}`);
  return origin;
}

/** A path is parsed alike at every origin. */
export function readPath(typed: string, subject: string): string {
  if (!typed.startsWith('/')) throw badOption(subject, 'must start with a slash');
  return readPlace(`https://any.invalid${typed}`, subject).pathname;
}
