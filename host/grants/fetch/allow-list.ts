/**
 * Which origins, methods and paths a peer may ask for. Both sides of each comparison come from the URL parser.
 * @module
 */
import type { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { patternsAround, withoutFinalDot } from '../../support/origin-patterns.js';
import { readOptions } from '../options.js';
import { ALLOWANCE_OPTIONS, type FetchAllowance } from './options.js';
import { badOption, EVERY_PATH, readOrigin, readPath, readPlace } from './origins.js';
import { fetchError } from './request.js';

interface Entry {
  /** An origin, a wildcard or `public`. */
  origin: string;
  methods: string[] | undefined;
  /** Each ends in a slash. */
  prefixes: string[];
}

/** A proxy, a server and its framework may each decode a path once. */
const DECODINGS = 3;

/** Two dots as some server would still read them, or a byte that starts an overlong form of a dot or slash. */
const STEP_UP = /[/\\]\s*\.\.[.\s]*(?:[/\\;?#\0]|$)|[\xc0\xc1]/;

function withSlash(path: string): string {
  return path.endsWith('/') ? path : `${path}/`;
}

function readEntry(given: string | FetchAllowance, subject: string): Entry {
  if (typeof given === 'string') {
    const { origin, pathname } = readPlace(given, subject);
    return { origin, methods: undefined, prefixes: [withSlash(pathname)] };
  }
  const allowance = readOptions(given, ALLOWANCE_OPTIONS, subject);
  const { methods, paths = [EVERY_PATH] } = allowance;
  if (methods?.length === 0 || paths.length === 0) {
    throw badOption(subject, 'has an empty list, and so allows nothing; leave the list out to allow all');
  }
  const origin = readOrigin(allowance.origin, `${subject}.origin`);
  const prefixes = paths.map((path, index) => withSlash(readPath(path, `${subject}.paths[${index}]`)));
  return { origin, methods: methods?.map((method) => method.toUpperCase()), prefixes };
}

/** The URL parser has resolved plain steps up. A server may find more, as in `..%2f`, `%252e%252e` or `..;`. */
function hidesStepUp(path: string): boolean {
  let decoded = path;
  for (let round = 0; round < DECODINGS; round++) decoded = unescape(decoded);
  return STEP_UP.test(decoded) || unescape(decoded) !== decoded;
}

export class AllowList {
  readonly #byOrigin = new Map<string, Entry[]>();

  constructor(allow: readonly (string | FetchAllowance)[]) {
    for (const [index, given] of allow.entries()) {
      const entry = readEntry(given, `fetchGrant: allow[${index}]`);
      this.#byOrigin.set(entry.origin, [...(this.#byOrigin.get(entry.origin) ?? []), entry]);
    }
  }

  get origins(): string[] {
    return [...this.#byOrigin.keys()];
  }

  /** Drops the final dot of a name that only a pattern allows, so that all later checks see one spelling. */
  normalize(url: URL): URL {
    if (!url.hostname.endsWith('.') || this.#byOrigin.has(url.origin)) return url;
    const plain = withoutFinalDot(url);
    const [, ...patterns] = patternsAround(plain.origin);
    return patterns.some((pattern) => this.#byOrigin.has(pattern)) ? plain : url;
  }

  /**
   * Throws `ERR_DENIED` unless one entry allows the origin, the method and the path together. Returns the origins
   * of the entries that do, the narrowest first.
   */
  check(method: string, { origin, host, pathname }: URL, isRedirect = false): string[] {
    const denied = (problem: string): PeerwardError =>
      fetchError('ERR_DENIED', `${isRedirect ? 'the server redirected, and ' : ''}${problem}`);
    const ofOrigin = this.#entriesFor(origin);
    if (ofOrigin.length === 0) {
      const onlyHttps = this.#entriesFor(`https://${host}`).length > 0 ? ' (only https is)' : '';
      throw denied(`${quote(origin)} is not allowed${onlyHttps}; add it to the grant's allow`);
    }

    const path = withSlash(pathname);
    const matches = ofOrigin
      .filter(({ methods }) => methods?.includes(method) ?? true)
      .filter(({ prefixes }) => prefixes.some((prefix) => path.startsWith(prefix)));
    if (matches.length === 0) {
      throw denied(`${method} ${quote(pathname)} is not among the methods and paths allowed for ${origin}`);
    }
    const allowing = hidesStepUp(pathname)
      ? matches.filter(({ prefixes }) => prefixes.includes(EVERY_PATH))
      : matches;
    if (allowing.length === 0) {
      throw denied(`a server could read ${quote(pathname)} as leading out of the allowed paths`);
    }
    return allowing.map((entry) => entry.origin);
  }

  #entriesFor(origin: string): Entry[] {
    return patternsAround(origin).flatMap((pattern) => this.#byOrigin.get(pattern) ?? []);
  }
}
