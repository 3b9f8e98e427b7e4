/**
 * The secret headers that the host adds to requests, and the search for them in what comes back.
 * @module
 */
import { Buffer } from 'node:buffer';
import type { HeaderPair } from '../../../shared/fetch-messages.js';
import { quote } from '../../../shared/options.js';
import { escapeRegExp, spellingsOf } from '../../support/redaction/literals.js';
import { readOptions } from '../options.js';
import { badOption, readOrigin } from './allow-list.js';
import { HEADER_OPTIONS, type FetchHeader } from './options.js';
import { fetchError, isSetByClient } from './request.js';
import type { Incoming } from './response.js';

/** A shorter text is part of too many words. It counts as an echo only where it stands alone, and is not redacted. */
const MIN_SUBSTRING_LENGTH = 4;

/** A shorter secret, such as `type`, may be in the name of an ordinary header. */
const MIN_LENGTH_IN_NAMES = 8;

/** Before a word there is no letter or digit, unless that ends an escape such as `%20` or `\n`. */
const WORD_START = String.raw`(?<=^|[^A-Za-z\d]|%[\dA-Fa-f]{2}|\\[nrt]|\\u[\dA-Fa-f]{4})`;
const WORD_END = String.raw`(?![A-Za-z\d])`;

/** A server makes these up by itself, and they could match a short secret by chance. */
const GENERATED_HEADERS = ['connection', 'content-length', 'date', 'keep-alive'];

/** As in `Bearer …`. What follows is the secret, and may show without it. */
const SCHEME = /^[A-Za-z]+ +/;

function readHeader(given: FetchHeader, subject: string, origins: readonly string[]): FetchHeader {
  // A value that was read from a file ends in a line break.
  const trimmed = typeof given.value === 'string' ? { ...given, value: given.value.trim() } : given;
  const header = readOptions(trimmed, HEADER_OPTIONS, subject);
  const origin = readOrigin(header.origin, `${subject}.origin`);
  const name = header.name.toLowerCase();
  if (!origins.includes(origin))
    throw badOption(subject, `is for ${quote(origin)}, which is not in allow; add it there`);
  if (isSetByClient(name))
    throw badOption(subject, `names ${quote(name)}, which the HTTP client sets itself`);
  if (header.value === '') throw badOption(subject, 'has an empty value; see that its secret is set');
  return { ...header, origin, name, secretName: header.secretName ?? header.name };
}

function withheld(status: number): Error {
  return fetchError(
    'ERR_DENIED',
    `the response (status ${status}) repeats the value of a header that the host attaches, so it is withheld`,
  );
}

/** An answer is searched as bytes, one character each. A server may repeat a secret's own bytes, or its UTF-8. */
function echoesOf(secret: string): string[] {
  return spellingsOf(secret).flatMap((spelling) => [spelling, Buffer.from(spelling).toString('latin1')]);
}

export class AttachedHeaders {
  readonly secretNames: string[];
  readonly secretValues: string[];
  readonly #headers: FetchHeader[];
  readonly #echoes: string[];
  readonly #shortEchoes: RegExp[];

  constructor(given: readonly FetchHeader[], origins: readonly string[]) {
    const places = new Set<string>();
    this.#headers = given.map((each, index) => {
      const subject = `fetchGrant: headers[${index}]`;
      const header = readHeader(each, subject, origins);
      const place = `${quote(header.name)} for ${header.origin}`;
      if (places.has(place)) throw badOption(subject, `repeats ${place}; keep one`);
      places.add(place);
      return header;
    });
    this.secretNames = [...new Set(this.#headers.flatMap(({ secretName }) => secretName ?? []))];
    const values = [...new Set(this.#headers.flatMap(({ value }) => [value, value.replace(SCHEME, '')]))];
    this.secretValues = values.filter((value) => value.length >= MIN_SUBSTRING_LENGTH);
    const prefixed = this.#headers.flatMap(({ prefix, value }) => (prefix ? prefix + value : []));
    this.#echoes = [...new Set([...this.secretValues, ...prefixed].flatMap(echoesOf))];
    const short = new Set(values.filter((value) => value.length < MIN_SUBSTRING_LENGTH).flatMap(echoesOf));
    this.#shortEchoes = [...short].map((echo) => new RegExp(WORD_START + escapeRegExp(echo) + WORD_END));
  }

  /** The headers of one request. The host's replace any of the peer's that have the same name. */
  addTo(peerHeaders: HeaderPair[], origin: string): HeaderPair[] {
    const attached = this.#headers.filter((header) => header.origin === origin);
    const kept = peerHeaders.filter(([name]) => !attached.some((header) => header.name === name));
    return [...kept, ...attached.map(({ name, prefix = '', value }): HeaderPair => [name, prefix + value])];
  }

  refuseEchoInHead({ status, statusText, headers }: Incoming): void {
    const chosen = headers.filter(([name]) => !GENERATED_HEADERS.includes(name));
    this.refuseEcho([statusText, ...chosen.map(([, value]) => value)].join('\n'), status);
    const names = headers.map(([name]) => name).join('\n');
    if (this.#echoes.some((echo) => echo.length >= MIN_LENGTH_IN_NAMES && names.includes(echo)))
      throw withheld(status);
  }

  /** Throws if a part of an answer repeats a secret. Cutting it out would pass off altered data as the server's. */
  refuseEcho(part: string, status: number): void {
    const isEchoed =
      this.#echoes.some((echo) => part.includes(echo)) || this.#shortEchoes.some((echo) => echo.test(part));
    if (isEchoed) throw withheld(status);
  }
}
