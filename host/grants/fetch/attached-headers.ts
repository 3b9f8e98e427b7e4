/**
 * The secret headers that the host adds to requests, and the search for them in what comes back.
 * @module
 */
import { Buffer } from 'node:buffer';
import { PeerwardError } from '../../../shared/errors.js';
import type { HeaderPair } from '../../../shared/fetch-messages.js';
import { quote } from '../../../shared/options.js';
import { spellingsOf } from '../../../shared/redaction/literals.js';
import { readEnvelope } from '../envelope.js';
import { readOrigin } from './allow-list.js';
import { HEADER_RULES, type FetchHeader } from './options.js';
import { isOfConnection } from './request.js';

/** A shorter text turns up by chance, in answers and in logs. */
const MIN_SOUGHT_LENGTH = 8;

/** As in `Bearer …`. What follows is the secret, and may show without it. */
const SCHEME = /^[A-Za-z]+ +/;

function readHeader(given: FetchHeader, subject: string, origins: readonly string[]): FetchHeader {
  const refuse = (problem: string): PeerwardError =>
    new PeerwardError('ERR_OPTIONS', `${subject} ${problem}`);
  // A value that was read from a file ends in a line break.
  const trimmed = typeof given.value === 'string' ? { ...given, value: given.value.trim() } : given;
  const header = readEnvelope<FetchHeader>(trimmed, HEADER_RULES, ['origin', 'name', 'value'], subject);
  const origin = readOrigin(header.origin, `${subject}.origin`);
  const name = header.name.toLowerCase();
  if (!origins.includes(origin)) throw refuse(`is for ${quote(origin)}, which is not in allow; add it there`);
  if (isOfConnection(name)) throw refuse(`names ${quote(name)}, which the HTTP client sets itself`);
  if (header.value === '') throw refuse('has an empty value; see that its secret is set');
  return { ...header, origin, name, secretName: header.secretName ?? header.name };
}

export class AttachedHeaders {
  readonly secretNames: string[];
  readonly secretValues: string[];
  readonly #headers: FetchHeader[];
  readonly #spellings: string[];

  constructor(given: readonly FetchHeader[], origins: readonly string[]) {
    const places = new Set<string>();
    this.#headers = given.map((each, index) => {
      const subject = `fetchGrant: headers[${index}]`;
      const header = readHeader(each, subject, origins);
      const place = `${quote(header.name)} for ${header.origin}`;
      if (places.has(place)) throw new PeerwardError('ERR_OPTIONS', `${subject} repeats ${place}; keep one`);
      places.add(place);
      return header;
    });
    this.secretNames = [...new Set(this.#headers.flatMap(({ secretName }) => secretName ?? []))];
    const values = this.#headers.flatMap(({ value }) => [value, value.replace(SCHEME, '')]);
    this.secretValues = [...new Set(values)].filter((value) => value.length >= MIN_SOUGHT_LENGTH);
    this.#spellings = [...new Set(this.secretValues.flatMap(spellingsOf))];
  }

  /** The headers of one request. The host's replace any of the peer's that have the same name. */
  addTo(ofPeer: HeaderPair[], origin: string): HeaderPair[] {
    const attached = this.#headers.filter((header) => header.origin === origin);
    const kept = ofPeer.filter(([name]) => !attached.some((header) => header.name === name));
    return [...kept, ...attached.map(({ name, prefix = '', value }): HeaderPair => [name, prefix + value])];
  }

  /** Throws if a part of an answer repeats a secret. Cutting it out would pass off altered data as the server's. */
  refuseEcho(part: string | Buffer, status: number): void {
    if (!this.#spellings.some((spelling) => part.includes(spelling))) return;
    throw new PeerwardError(
      'ERR_DENIED',
      `fetch: the response (status ${status}) repeats the value of a header that the host attaches, so it is withheld`,
    );
  }
}
