/**
 * Which origins, methods and paths a peer may ask for. Both sides of each comparison come from the URL parser.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { readOptions } from '../options.js';
import { ALLOWANCE_OPTIONS, type FetchAllowance } from './options.js';
import { fetchError } from './request.js';

interface Entry {
  origin: string;
  methods: string[] | undefined;
  /** Each ends in a slash. */
  prefixes: string[];
}

const EVERY_PATH = '/';

/** A proxy, a server and its framework may each decode a path once. */
const DECODINGS = 3;

/** Two dots as some server would still read them, or a byte that starts an overlong form of a dot or slash. */
const STEP_UP = /[/\\]\s*\.\.[.\s]*(?:[/\\;?#\0]|$)|[\xc0\xc1]/;

export function badOption(subject: string, problem: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `${subject} ${problem}`);
}

/** A bare host means https. */
export function withScheme(typed: string): string {
  return typed.includes('://') ? typed : `https://${typed.trim()}`;
}

/** Messages do not repeat the text, which may hold a password. */
function parseUrl(typed: string, subject: string): URL {
  const text = withScheme(typed);
  const url = URL.canParse(text) && !typed.startsWith('/') ? new URL(text) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') {
    throw badOption(subject, 'must be an https or http origin, such as "https://api.example.com"');
  }
  if (url.username || url.password) throw badOption(subject, 'holds a user or password; put it in headers');
  if (url.search || url.hash) throw badOption(subject, 'has a query or fragment; end it after the path');
  if (url.href.includes('*'))
    throw badOption(subject, 'has a wildcard; list each origin, and paths as prefixes');
  if (/[,;]/.test(url.hostname)) throw badOption(subject, 'names several hosts; give each its own entry');
  return url;
}

export function readOrigin(typed: string, subject: string): string {
  const url = parseUrl(typed, subject);
  if (url.pathname !== EVERY_PATH) throw badOption(subject, `must have no path; write ${quote(url.origin)}`);
  return url.origin;
}

function withSlash(path: string): string {
  return path.endsWith('/') ? path : `${path}/`;
}

function readEntry(given: string | FetchAllowance, subject: string): Entry {
  if (typeof given === 'string') {
    const { origin, pathname } = parseUrl(given, subject);
    return { origin, methods: undefined, prefixes: [withSlash(pathname)] };
  }
  const allowance = readOptions(given, ALLOWANCE_OPTIONS, subject);
  const { methods, paths = [EVERY_PATH] } = allowance;
  if (methods?.length === 0 || paths.length === 0) {
    throw badOption(subject, 'has an empty list, and so allows nothing; leave the list out to allow all');
  }
  const origin = readOrigin(allowance.origin, `${subject}.origin`);
  const prefixes = paths.map((path, index) => {
    if (!path.startsWith('/')) throw badOption(`${subject}.paths[${index}]`, 'must start with a slash');
    return withSlash(parseUrl(origin + path, `${subject}.paths[${index}]`).pathname);
  });
  return { origin, methods: methods?.map((method) => method.toUpperCase()), prefixes };
}

/** The URL parser has resolved plain steps up. A server may find more, as in `..%2f`, `%252e%252e` or `..;`. */
function hidesStepUp(path: string): boolean {
  let decoded = path;
  for (let round = 0; round < DECODINGS; round++) decoded = unescape(decoded);
  return STEP_UP.test(decoded) || unescape(decoded) !== decoded;
}

export class AllowList {
  readonly #entries: Entry[];

  constructor(allow: readonly (string | FetchAllowance)[]) {
    this.#entries = allow.map((given, index) => readEntry(given, `fetchGrant: allow[${index}]`));
  }

  get origins(): string[] {
    return [...new Set(this.#entries.map(({ origin }) => origin))];
  }

  /** Throws `ERR_DENIED` unless one entry allows the origin, the method and the path together. */
  check(method: string, { origin, host, pathname }: URL, isRedirect = false): void {
    const denied = (problem: string): PeerwardError =>
      fetchError('ERR_DENIED', `${isRedirect ? 'the server redirected, and ' : ''}${problem}`);
    const ofOrigin = this.#entries.filter((entry) => entry.origin === origin);
    if (ofOrigin.length === 0) {
      const onlyHttps = this.origins.includes(`https://${host}`) ? ', only its https' : '';
      throw denied(`${quote(origin)} is not allowed${onlyHttps}; add it to the grant's allow`);
    }

    const path = withSlash(pathname);
    const matches = ofOrigin
      .filter(({ methods }) => methods?.includes(method) ?? true)
      .flatMap(({ prefixes }) => prefixes.filter((prefix) => path.startsWith(prefix)));
    if (matches.length === 0) {
      throw denied(`${method} ${quote(pathname)} is not among the methods and paths allowed for ${origin}`);
    }
    if (!matches.includes(EVERY_PATH) && hidesStepUp(pathname)) {
      throw denied(`a server could read ${quote(pathname)} as leading out of the allowed paths`);
    }
  }
}
