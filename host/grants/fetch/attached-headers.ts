/**
 * The secret headers that the host adds to requests: which request gets which, and what their values are.
 * @module
 */
import type { HeaderPair } from '../../../shared/fetch-messages.js';
import { quote } from '../../../shared/options.js';
import type { GrantContext } from '../../core/api/types.js';
import { patternsAround, PUBLIC } from '../../support/origin-patterns.js';
import { addCallSecret, callSecretsOf, MIN_SUBSTRING_LENGTH } from '../../support/redaction/call-secrets.js';
import { readOptions } from '../options.js';
import { EchoSearch } from './echo-search.js';
import { HEADER_OPTIONS, type FetchHeader } from './options.js';
import { badOption, readOrigin, spansOwners } from './origins.js';
import { aHeaderValue, fetchError, isSetByClient, type Outgoing } from './request.js';

/** As in `Bearer …`. What follows is the secret, and may show without it. */
const SCHEME = /^[A-Za-z]+ +/;

/**
 * Of the texts that functions gave earlier in a call, an answer is searched for the latest ones. A function may
 * sign a new token for every request, and each text costs one search.
 */
const MOST_EARLIER_SECRETS = 96;

interface Header {
  origin: string;
  /** In lower case. */
  name: string;
  value: FetchHeader['value'];
  prefix: string;
  secretName: string;
  /** The narrowest origin in `allow` that includes the header's. Its methods and paths bound the header's use. */
  listedAs: string;
}

function readHeader(given: FetchHeader, subject: string, origins: readonly string[]): Header {
  // A value that was read from a file ends in a line break.
  const trimmed = typeof given.value === 'string' ? { ...given, value: given.value.trim() } : given;
  const header = readOptions(trimmed, HEADER_OPTIONS, subject);
  const { value, prefix = '', secretName = header.name } = header;
  const origin = readOrigin(header.origin, `${subject}.origin`);
  const name = header.name.toLowerCase();
  if (origin === PUBLIC || spansOwners(origin, 'registries and providers')) {
    const problem = `is for ${quote(origin)}, where anyone can run a server and collect it`;
    throw badOption(subject, `${problem}; name the origin that needs it`);
  }
  const listedAs = patternsAround(origin).find((pattern) => origins.includes(pattern));
  if (listedAs === undefined)
    throw badOption(subject, `is for ${quote(origin)}, which is not in allow; add it there`);
  if (isSetByClient(name))
    throw badOption(subject, `names ${quote(name)}, which the HTTP client sets itself`);
  if (value === '') throw badOption(subject, 'has an empty value; check that its secret is set');
  return { origin, name, value, prefix, secretName, listedAs };
}

/** Neither error repeats what the function gave or threw, since the peer reads them. */
async function valueOf({ name, value }: Header, context: GrantContext): Promise<string> {
  if (typeof value === 'string') return value;
  const subject = `the application's function for the header ${quote(name)}`;
  let given: unknown;
  try {
    given = await value(context);
  } catch (cause) {
    throw fetchError('ERR_THROWN', `${subject} failed`, { cause });
  }
  const text = typeof given === 'string' ? given.trim() : '';
  if (text !== '' && aHeaderValue.accepts(text)) return text;
  throw fetchError(
    'ERR_OPTIONS',
    `${subject} must return a string that is not empty: ${aHeaderValue.expected}`,
  );
}

function secretsIn(value: string): string[] {
  return [value, value.replace(SCHEME, '')];
}

/** With its prefix, even a short value is searched for inside words. */
function textsOf(prefix: string, value: string): string[] {
  return [...secretsIn(value), prefix + value];
}

export class AttachedHeaders {
  readonly secretNames: string[];
  /** The fixed ones. */
  readonly secretValues: string[];
  readonly #headers: Header[];
  readonly #fixedEchoes: EchoSearch;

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
    this.secretNames = [...new Set(this.#headers.map(({ secretName }) => secretName))];
    const fixed = this.#headers.flatMap(({ prefix, value }) =>
      typeof value === 'string' ? { prefix, value } : [],
    );
    const values = new Set(fixed.flatMap(({ value }) => secretsIn(value)));
    this.secretValues = [...values].filter((value) => value.length >= MIN_SUBSTRING_LENGTH);
    this.#fixedEchoes = new EchoSearch(fixed.flatMap(({ prefix, value }) => textsOf(prefix, value)));
  }

  /**
   * Gives the headers of one request, and the search for secrets in its answer. The host's headers replace any of
   * the peer's that have the same name. `allowedBy` has the origins of the entries that allow the request.
   */
  async addTo(
    request: Outgoing,
    allowedBy: readonly string[],
    context: GrantContext,
  ): Promise<{ headers: HeaderPair[]; echoes: EchoSearch }> {
    const headers = new Map<string, string>();
    const learned: string[] = [];
    for (const header of this.#headersFor(request.url, allowedBy)) {
      const value = await valueOf(header, context);
      headers.set(header.name, header.prefix + value);
      if (typeof header.value === 'string') continue;
      for (const text of textsOf(header.prefix, value)) {
        learned.push(text);
        addCallSecret(context.signal, text);
      }
    }
    const earlier = callSecretsOf(context.signal).slice(-MOST_EARLIER_SECRETS);
    return {
      headers: [...request.headers.filter(([name]) => !headers.has(name)), ...headers],
      echoes: new EchoSearch([...learned, ...earlier], this.#fixedEchoes),
    };
  }

  /** Of those with one name, the one with the narrowest origin. */
  #headersFor({ origin }: URL, allowedBy: readonly string[]): Header[] {
    const byName = new Map<string, Header>();
    for (const pattern of patternsAround(origin).reverse()) {
      for (const header of this.#headers) if (header.origin === pattern) byName.set(header.name, header);
    }
    return [...byName.values()].filter(({ listedAs }) => allowedBy.includes(listedAs));
  }
}
