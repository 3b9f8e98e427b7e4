/**
 * The options of `fetchGrant`, and their shapes. What the text in them means is read by `allow-list.ts`,
 * `addresses.ts` and `attached-headers.ts`.
 * @module
 */
import { aFunction, anInteger, type Rule, type Rules } from '../../../shared/options.js';

export interface FetchAllowance {
  origin: string;
  /** Without it, every method. */
  methods?: readonly string[] | undefined;
  /** Prefixes, compared by whole segments. Without it, every path. */
  paths?: readonly string[] | undefined;
}

/** A header that the host adds to every request to one origin. */
export interface FetchHeader {
  origin: string;
  name: string;
  value: string;
  /** What the grant's reach calls the value. The default is the header's name. */
  secret?: string | undefined;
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

/** No profile carries more than this to a peer. */
const MOST_BYTES = 64 * 1024 * 1024;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
/** As many as a browser follows. */
const MOST_REDIRECTS = 20;

export const aListOfText: Rule = {
  accepts: (value) => Array.isArray(value) && value.every((item) => typeof item === 'string'),
  expected: 'a list of strings',
};

export const FETCH_RULES: Rules<FetchGrantOptions> = {
  allow: { accepts: Array.isArray, expected: 'a list of origins, such as ["https://api.example.com"]' },
  headers: { accepts: Array.isArray, expected: 'a list of { origin, name, value }' },
  allowAddresses: aListOfText,
  maxBytes: anInteger(1, MOST_BYTES),
  timeoutMs: anInteger(1, LONGEST_TIMER_MS),
  maxRedirects: anInteger(0, MOST_REDIRECTS),
  lookup: aFunction,
};
