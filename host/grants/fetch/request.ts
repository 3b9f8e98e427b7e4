/**
 * Reads what a peer passes to the fetch grant. The peer controls every byte of it.
 * @module
 */
import { PeerwardError, type ErrorCode, type ErrorFault } from '../../../shared/errors.js';
import {
  HTTP_TOKEN,
  REDIRECT_MODES,
  type FetchRequest,
  type HeaderPair,
} from '../../../shared/fetch-messages.js';
import { aBoolean, aListOf, aText, oneOf, quote, type Rule, type Rules } from '../../../shared/options.js';
import { readFields } from '../options.js';

/** A request that is well formed, though perhaps not allowed. */
export interface Outgoing {
  url: URL;
  /** In upper case. */
  method: string;
  /** With names in lower case. */
  headers: HeaderPair[];
  body: string | Uint8Array | undefined;
  redirect: NonNullable<FetchRequest['redirect']>;
}

/** Of a URL or a header's value. Common servers take half as much. */
const LONGEST_TEXT = 16 * 1024;
const LONGEST_TOKEN = 256;
const MOST_HEADERS = 128;

const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** A tunnel, and two that make a server repeat the request with its secret headers. */
const REFUSED_METHODS = ['CONNECT', 'TRACE', 'TRACK'];

/** Libraries set these out of habit. The host's own client decides them. */
const IGNORED_HEADERS = ['accept-encoding', 'connection', 'content-length', 'keep-alive'];
const CONNECTION_HEADERS = ['expect', 'host', 'te', 'trailer', 'transfer-encoding', 'upgrade'];
/** Servers take these in place of the host, path or method that was checked. */
const OVERRIDING_HEADERS = [
  'forwarded',
  'x-forwarded-host',
  'x-http-method',
  'x-http-method-override',
  'x-method-override',
  'x-original-url',
  'x-rewrite-url',
];

export const aUrl: Rule = aText(LONGEST_TEXT);

export const aToken: Rule = {
  accepts: (value) => typeof value === 'string' && value.length <= LONGEST_TOKEN && HTTP_TOKEN.test(value),
  expected: `an HTTP name of at most ${LONGEST_TOKEN} characters, with no space or colon`,
};

export const aHeaderValue: Rule = {
  accepts: (value) => typeof value === 'string' && value.length <= LONGEST_TEXT && HEADER_VALUE.test(value),
  expected: `one line of at most ${LONGEST_TEXT} Latin-1 characters`,
};

const aHeader: Rule = {
  accepts: (value) =>
    Array.isArray(value) && value.length === 2 && aToken.accepts(value[0]) && aHeaderValue.accepts(value[1]),
  expected: `[name, value], where the value is ${aHeaderValue.expected}`,
};

const REQUEST_RULES: Rules<FetchRequest> = {
  url: aUrl,
  method: aToken,
  headers: aListOf(aHeader, MOST_HEADERS),
  body: {
    accepts: (value) => typeof value === 'string' || value instanceof Uint8Array,
    expected: 'a string or a Uint8Array',
  },
  redirect: oneOf(REDIRECT_MODES),
  stream: aBoolean,
};

export function fetchError(
  code: ErrorCode,
  problem: string,
  options?: { cause: unknown; fault?: ErrorFault },
): PeerwardError {
  return new PeerwardError(code, `fetch: ${problem}`, options);
}

/** Whether only the HTTP client may set a header, which is named in lower case. */
export function isSetByClient(name: string): boolean {
  return IGNORED_HEADERS.includes(name) || CONNECTION_HEADERS.includes(name) || name.startsWith('proxy-');
}

/** `base` is given for a redirect. */
export function readUrl(text: string, base?: URL): URL {
  if (!URL.canParse(text, base?.href)) {
    throw fetchError('ERR_OPTIONS', `${quote(text)} is not an absolute URL, such as https://example.com/a`);
  }
  const url = new URL(text, base);
  // A blob: URL has the origin of the URL inside it.
  if (url.protocol !== 'https:' && url.protocol !== 'http:') {
    throw fetchError('ERR_DENIED', `only https and http are allowed, not ${quote(url.protocol)}`);
  }
  if (url.username !== '' || url.password !== '') {
    throw fetchError('ERR_DENIED', 'a URL may not contain a user or password; use a header');
  }
  // Such a name could be taken for the wildcard that it spells.
  if (url.hostname.includes('*')) throw fetchError('ERR_DENIED', 'a host name may not contain a *');
  url.hash = '';
  return url;
}

function readHeaders(given: HeaderPair[]): HeaderPair[] {
  const headers = given
    .map(([name, value]): HeaderPair => [name.toLowerCase(), value])
    .filter(([name]) => !IGNORED_HEADERS.includes(name));
  for (const [name] of headers) {
    // Servers in the style of CGI cannot tell an underscore from a hyphen.
    if (isSetByClient(name) || OVERRIDING_HEADERS.includes(name.replaceAll('_', '-'))) {
      throw fetchError('ERR_DENIED', `a peer may not set the header ${quote(name)}; leave it out`);
    }
  }
  return headers;
}

export function readRequest(input: unknown): Outgoing {
  const request = readFields<FetchRequest>(input, REQUEST_RULES, ['url'], 'fetch');
  const { url, headers = [], body, redirect = 'follow' } = request;
  const method = request.method?.toUpperCase() ?? 'GET';
  if (REFUSED_METHODS.includes(method)) {
    throw fetchError('ERR_DENIED', `the method ${method} is never allowed`);
  }
  if (body !== undefined && (method === 'GET' || method === 'HEAD')) {
    throw fetchError('ERR_OPTIONS', `a ${method} request has no body; set method to POST`);
  }
  return { url: readUrl(url), method, headers: readHeaders(headers), body, redirect };
}
