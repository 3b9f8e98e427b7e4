/**
 * The worker's side of a peer's `node:url`. A parsed URL crosses as its fields, which are strings or null.
 * @module
 */
import url from 'node:url';
import type { BridgedFunction } from '../lazy-modules/definition.js';
import { boundedText } from './inputs.js';

/** Node escapes a URL one character at a time, which for this many takes about 20 ms. */
const MAX_URL_LENGTH = 64 * 1024;

/** Of tabs and line breaks. For each one that it drops from a host, Node copies the rest of the URL. */
const MAX_DROPPED_CHARACTERS = 256;

/** Of a path to resolve. Removing each `..` moves the rest, so the time grows with the square of this. */
const MAX_RESOLVED_LENGTH = 16 * 1024;

/** Punycode takes time that grows with the square of this. A name in DNS has at most 253. */
const MAX_DOMAIN_LENGTH = 2048;

const TEXT_FIELDS = [
  'protocol',
  'auth',
  'host',
  'port',
  'hostname',
  'hash',
  'search',
  'query',
  'pathname',
  'path',
  'href',
];

/** Node exports this class, though its types do not say so. */
interface LegacyUrl {
  pathname: string | null;
  parse(text: string, parsesQuery: false, slashesDenoteHost: boolean): LegacyUrl;
  format(): string;
  resolveObject(relative: LegacyUrl): LegacyUrl;
}
const { Url } = url as unknown as { Url: new () => LegacyUrl };

function urlWith(given: unknown): LegacyUrl {
  const fields = Object(given) as Record<string, unknown>;
  const made = Object.assign(new Url(), {
    slashes: fields.slashes === null ? null : fields.slashes === true,
  });
  for (const name of TEXT_FIELDS) {
    if (fields[name] !== null) Reflect.set(made, name, boundedText(fields[name], MAX_URL_LENGTH, 'url'));
  }
  return made;
}

export const URL_FUNCTIONS: Record<string, BridgedFunction> = {
  parse(_run, given, slashesDenoteHost) {
    const text = boundedText(given, MAX_URL_LENGTH, 'url.parse');
    if (text.split(/[\t\n\r]/, MAX_DROPPED_CHARACTERS + 2).length > MAX_DROPPED_CHARACTERS + 1) {
      throw new RangeError(
        `url.parse takes at most ${MAX_DROPPED_CHARACTERS} tabs and line breaks in a peer`,
      );
    }
    // Node would warn of an invalid port on the application's standard error, and quote the peer's text.
    Reflect.set(process, 'noDeprecation', true);
    return { ...new Url().parse(text, false, slashesDenoteHost === true) };
  },
  format: (_run, fields) => urlWith(fields).format(),
  resolveObject(_run, from, to) {
    const [base, relative] = [urlWith(from), urlWith(to)];
    boundedText(`${base.pathname}${relative.pathname}`, MAX_RESOLVED_LENGTH, 'url.resolve');
    return { ...base.resolveObject(relative) };
  },
  domainToASCII: (_run, domain) =>
    url.domainToASCII(boundedText(domain, MAX_DOMAIN_LENGTH, 'url.domainToASCII')),
  domainToUnicode: (_run, domain) =>
    url.domainToUnicode(boundedText(domain, MAX_DOMAIN_LENGTH, 'url.domainToUnicode')),
  fileURLToPath(_run, text, isWindows) {
    const parsed = new URL(boundedText(text, 2 * MAX_DOMAIN_LENGTH, 'url.fileURLToPath'));
    // Node's own message would name the machine's platform.
    if (isWindows !== true && parsed.protocol === 'file:' && parsed.hostname !== '') {
      const error = new TypeError('File URL host must be "localhost" or empty on linux');
      throw Object.assign(error, { code: 'ERR_INVALID_FILE_URL_HOST' });
    }
    return url.fileURLToPath(parsed, { windows: isWindows === true });
  },
};
