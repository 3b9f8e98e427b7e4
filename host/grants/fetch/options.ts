/**
 * The options of `fetchGrant`, with their rules, defaults and config fields. The text in them is parsed by
 * `origins.ts`, `allow-list.ts`, `addresses.ts` and `attached-headers.ts`.
 * @module
 */
import type { HeaderPair } from '../../../shared/fetch-messages.js';
import { aFunction, aListOf, anInteger, aText, isRecord, type Rule } from '../../../shared/options.js';
import type { GrantContext } from '../../core/api/types.js';
import { listOf, optional, TEXT, type OptionTable } from '../options.js';
import { aHeaderValue, aToken, aUrl } from './request.js';

/** An origin that a peer may request, limited to some methods or paths. */
export interface FetchAllowance {
  /** An origin, a wildcard such as `*.example.com`, or `public`. */
  origin: string;
  /** The allowed HTTP methods. Default: all. */
  methods?: readonly string[] | undefined;
  /** The allowed path prefixes. `/v1` matches `/v1/a` but not `/v10`. Default: all. */
  paths?: readonly string[] | undefined;
}

/** A secret header that the host adds to every request to its origin. */
export interface FetchHeader<Context = unknown> {
  /** An origin or a wildcard, and never `public`. */
  origin: string;
  /** The header's name, such as `authorization`. */
  name: string;
  /** The secret, or a function that returns it for each request, such as `({ context }) => keyOf(context.tenant)`. */
  value: string | ((context: GrantContext<Context>) => string | Promise<string>);
  /** Sent before the value, and not secret, as in `Bearer `. */
  prefix?: string | undefined;
  /** The name that `reachOf` shows for the secret. Default: the header's name. */
  secretName?: string | undefined;
}

/** A request that is about to be sent. */
interface PendingRequest {
  /** In upper case. */
  method: string;
  /** The absolute URL. */
  url: string;
  /** The peer's own headers, with names in lower case. Secret headers are not included. */
  headers: HeaderPair[];
  /** The size of the request body. */
  bodyBytes: number;
  /** Whether a server's redirect led to it. */
  redirected: boolean;
}

/** The options of `fetchGrant`. */
export interface FetchGrantOptions<Context = unknown> {
  /**
   * A string is an origin, a URL whose path is a prefix, or a bare host, which means https. The host may be a
   * wildcard such as `*.example.com`. `public` is any origin at a public address.
   */
  allow: readonly (string | FetchAllowance)[];
  /** Secret headers to add to requests. The peer never sees their values. */
  headers?: readonly FetchHeader<Context>[] | undefined;
  /** Called before each allowed request and redirect is sent. To refuse it, throw or return `false`. */
  onRequest?: ((request: PendingRequest, context: GrantContext<Context>) => unknown) | undefined;
  /** Private addresses, or CIDR ranges of them, that a listed name may resolve to. */
  allowAddresses?: readonly string[] | undefined;
  /** The largest response body, in bytes after decompression. Default 716,800. */
  maxBytes?: number | undefined;
  /** The timeout of one request, including redirects and the body, in milliseconds. Default 30,000. */
  timeoutMs?: number | undefined;
  /** How many redirects to follow, from 0 to 20. Default 20. */
  maxRedirects?: number | undefined;
  /** Returns all addresses of a host name. Default: the system's resolver. */
  lookup?: ((hostname: string) => readonly string[] | Promise<readonly string[]>) | undefined;
}

/** Read whole, as base64 and with its headers, this fits the default limit on a value. */
const DEFAULT_MAX_BYTES = 700 * 1024;
/** As many as a browser follows. */
const MOST_REDIRECTS = 20;

const aSize = anInteger(1, 2 ** 40);
/** Up to the longest delay that a timer takes. */
const aDuration = anInteger(1, 2 ** 31 - 1);
/** Most entries in each list. Every request is compared with the entries for its origin. */
const MOST_ENTRIES = 1024;
const LONGEST_NAME = 256;

const anAllowance: Rule = {
  accepts: (value) => aUrl.accepts(value) || isRecord(value),
  expected:
    'an origin such as "https://api.example.com", "*.example.com", "public", or { origin, methods, paths }',
};

export const ALLOWANCE_OPTIONS: OptionTable<FetchAllowance> = {
  origin: { ...aUrl, config: TEXT },
  methods: optional(aListOf(aToken, MOST_ENTRIES), undefined, listOf(TEXT, 'Default: all.')),
  paths: optional(aListOf(aUrl, MOST_ENTRIES), undefined, listOf(TEXT, 'Path prefixes. Default: all.')),
};

export const HEADER_OPTIONS: OptionTable<FetchHeader> = {
  origin: {
    ...aUrl,
    config: { type: 'text', description: 'The origin that gets it, or a wildcard such as *.example.com.' },
  },
  name: { ...aToken, config: TEXT },
  value: {
    accepts: (value) => aHeaderValue.accepts(value) || aFunction.accepts(value),
    expected: `${aHeaderValue.expected}, or a function that returns one`,
    config: { type: 'secret', nameInConfig: 'secret', description: "Where the header's value is." },
  },
  prefix: optional(aHeaderValue, '', {
    type: 'textOrEmpty',
    description: 'Text before the secret, such as "Bearer ".',
  }),
  secretName: optional(aText(LONGEST_NAME), undefined),
};

type Hooks = 'lookup' | 'onRequest';
type Settings = Required<Omit<FetchGrantOptions, Hooks>> & Pick<FetchGrantOptions, Hooks>;

export const FETCH_OPTIONS: OptionTable<Settings> = {
  allow: {
    ...aListOf(anAllowance, MOST_ENTRIES),
    config: {
      type: 'entries',
      fields: ALLOWANCE_OPTIONS,
      description:
        'What may be fetched: origins, wildcards such as *.example.com, or public for any public address.',
    },
  },
  headers: optional(
    aListOf({ accepts: isRecord, expected: '{ origin, name, value }' }, MOST_ENTRIES),
    [],
    listOf({ type: 'object', fields: HEADER_OPTIONS }, 'Secret headers, which the peer never sees.'),
  ),
  allowAddresses: optional(
    aListOf(aText(LONGEST_NAME), MOST_ENTRIES),
    [],
    listOf(TEXT, 'Private addresses or ranges that a listed name may resolve to.'),
  ),
  maxBytes: optional(aSize, DEFAULT_MAX_BYTES, 'The largest response, once decompressed.'),
  timeoutMs: optional(aDuration, 30_000, 'Milliseconds for a request, with its redirects and its body.'),
  maxRedirects: optional(anInteger(0, MOST_REDIRECTS), MOST_REDIRECTS, 'Redirects to follow.'),
  lookup: optional(aFunction, undefined),
  onRequest: optional(aFunction, undefined),
};
