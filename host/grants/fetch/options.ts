/**
 * The options of `fetchGrant`, and their shapes. What the text in them means is read by `allow-list.ts`,
 * `addresses.ts` and `attached-headers.ts`.
 * @module
 */
import {
  aFunction,
  aListOf,
  anInteger,
  aText,
  isRecord,
  type Rule,
  type Rules,
} from '../../../shared/options.js';
import { aHeaderValue, aToken, aUrl } from './request.js';

export interface FetchAllowance {
  origin: string;
  /** Without it, every method. */
  methods?: readonly string[] | undefined;
  /** Prefixes, compared by whole segments. Without it, every path. */
  paths?: readonly string[] | undefined;
}

/** A secret header that the host adds to every request to one origin. */
export interface FetchHeader {
  origin: string;
  name: string;
  value: string;
  /** Sent before the value, and not secret, as in `Bearer `. */
  prefix?: string | undefined;
  /** What the grant's reach calls the value. The default is the header's name. */
  secretName?: string | undefined;
}

export interface FetchGrantOptions {
  /** A string is an origin, a URL whose path is a prefix, or a bare host, which means https. */
  allow: readonly (string | FetchAllowance)[];
  headers?: readonly FetchHeader[] | undefined;
  /** Private addresses, or CIDR ranges of them, that a listed name may resolve to. */
  allowAddresses?: readonly string[] | undefined;
  /** Largest body of a response, after decompression. */
  maxBytes?: number | undefined;
  /** For one request with all its redirects, up to the last byte of the body. */
  timeoutMs?: number | undefined;
  maxRedirects?: number | undefined;
  /** Gives every address of a name, in place of the system's resolver. */
  lookup?: ((hostname: string) => readonly string[] | Promise<readonly string[]>) | undefined;
}

/** As base64, with its headers, this fits the 1 MiB that the ordinary profile lets a grant return. */
export const DEFAULT_MAX_BYTES = 700 * 1024;
export const DEFAULT_TIMEOUT_MS = 30_000;
/** As many as a browser follows. */
export const MOST_REDIRECTS = 20;

/** As base64, no profile carries more than this to a peer. */
const MOST_BYTES = 44 * 1024 * 1024;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** Of each list. Every request is compared with the entries for its origin. */
const MOST_ENTRIES = 1024;
const LONGEST_NAME = 256;

const anAllowance: Rule = {
  accepts: (value) => aUrl.accepts(value) || isRecord(value),
  expected: 'an origin such as "https://api.example.com", or { origin, methods, paths }',
};

export const FETCH_RULES: Rules<FetchGrantOptions> = {
  allow: aListOf(anAllowance, MOST_ENTRIES),
  headers: aListOf({ accepts: isRecord, expected: '{ origin, name, value }' }, MOST_ENTRIES),
  allowAddresses: aListOf(aText(LONGEST_NAME), MOST_ENTRIES),
  maxBytes: anInteger(1, MOST_BYTES),
  timeoutMs: anInteger(1, LONGEST_TIMER_MS),
  maxRedirects: anInteger(0, MOST_REDIRECTS),
  lookup: aFunction,
};

export const ALLOWANCE_RULES: Rules<FetchAllowance> = {
  origin: aUrl,
  methods: aListOf(aToken, MOST_ENTRIES),
  paths: aListOf(aUrl, MOST_ENTRIES),
};

export const HEADER_RULES: Rules<FetchHeader> = {
  origin: aUrl,
  name: aToken,
  value: aHeaderValue,
  prefix: aHeaderValue,
  secretName: aText(LONGEST_NAME),
};
