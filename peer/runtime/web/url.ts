/**
 * The bridged functions behind `URL` and `URLSearchParams`.
 * @module
 */
import { URL_PARTS } from '../../guest/globals/url/parts.js';
import type { BridgedFunction } from '../lazy-modules/definition.js';
import { textOf } from './inputs.js';

/** Of a URL together with its base or its new part, in UTF-8. Escaping may triple it, and the answer holds it twice. */
const MAX_URL_BYTES = 512 * 1024;

/** Of the user, password and host together. Converting an international name takes quadratic time. */
const MAX_AUTHORITY_LENGTH = 4096;

/** Of one name or value with a broken escape, which Node decodes slowly. */
const MAX_MALFORMED_LENGTH = 256 * 1024;

/** Finds all that a parser could take for an authority with a domain in it, whatever the base. */
const AUTHORITY =
  /^(?:blob:(?:[\0- ])*)?(?:(?:https?|wss?|ftp|file):[/\\]*|[/\\]{2,})([^/\\?#]*)|^[a-z][a-z\d+.-]*:\/\/([^/?#]*)/i;

function checkAuthority(authority: string): void {
  textOf(authority, MAX_AUTHORITY_LENGTH, "a URL's user, password and host");
}

function checkSize(inputs: unknown[]): string[] {
  const texts = inputs.map((input) => textOf(input, Infinity, 'a URL'));
  const joined = texts.join('');
  if (joined.length <= MAX_URL_BYTES && Buffer.byteLength(joined) <= MAX_URL_BYTES) return texts;
  throw new RangeError(`a URL may have at most ${MAX_URL_BYTES} bytes in a peer`);
}

function checkAuthorityIn(url: string): string {
  const found = AUTHORITY.exec(url.replace(/^[\0- ]+|[\t\n\r]+/g, ''));
  checkAuthority(found?.[1] ?? found?.[2] ?? '');
  return url;
}

function linesOf(url: URL): string {
  return URL_PARTS.map((name) => url[name]).join('\n');
}

/** Gives an empty text for what is no URL. */
const parse: BridgedFunction = (_run, ...inputs) => {
  const [input = '', base] = checkSize(inputs).map(checkAuthorityIn);
  try {
    return linesOf(new URL(input, base));
  } catch {
    return '';
  }
};

const set: BridgedFunction = (_run, givenHref, name, givenValue) => {
  const part = URL_PARTS.find((each) => each === name);
  if (!part || part === 'href' || part === 'origin') throw new TypeError('there is no such part of a URL');
  const [href = '', value = ''] = checkSize([givenHref, givenValue]);
  if (part !== 'pathname' && part !== 'search' && part !== 'hash') checkAuthority(value);
  const url = new URL(checkAuthorityIn(href));
  // A setter parses `href` again, and Node aborts the process if that fails. This throws instead.
  if (url.href !== href) new URL(checkAuthorityIn(url.href));
  url[part] = value;
  return linesOf(url);
};

export const URL_FUNCTIONS: Record<string, BridgedFunction> = {
  parse,
  set,
  decodeMalformed: (_run, text) =>
    new URLSearchParams(`=${textOf(text, MAX_MALFORMED_LENGTH, 'a query value with a broken escape')}`).get(
      '',
    ),
};
