/**
 * `node:url`. The worker's own Node gives the answers of the older functions, such as `parse`.
 * @module
 */
import { posix, win32 } from 'path';
import querystring from 'querystring';
import type { Install, ModuleScope } from '../../lazy-modules/scope.js';
import { checkObject, checkType, invalidType, unavailable } from './errors.js';
import { fromGlobals, withLazyMembers } from './lazy-members.js';

/** Of what `parse` gives, in Node's order. */
const URL_FIELDS = [
  ...['protocol', 'slashes', 'auth', 'host', 'port', 'hostname'],
  ...['hash', 'search', 'query', 'pathname', 'path', 'href'],
];

type Fields = Record<string, unknown>;

let callWorker: ModuleScope['callWorker'];

/** Only the web's `URL` has `searchParams`, and asking for that installs nothing. */
function isWebUrl(value: unknown): value is URL {
  return typeof value === 'object' && value !== null && 'searchParams' in value && value instanceof URL;
}

function Url(this: Fields): void {
  for (const name of URL_FIELDS) this[name] = null;
}

function urlWith(fields: unknown): Fields {
  return Object.assign(Reflect.construct(Url, []) as Fields, fields);
}

/** The fields that can cross to the worker. A query that is an object crosses as `search`. */
function fieldsOf(url: Fields): Fields {
  const fields: Fields = {};
  for (const name of URL_FIELDS) {
    const value = url[name];
    fields[name] = value || value === '' ? `${value as string}` : null;
  }
  fields.slashes = url.slashes === null ? null : Boolean(url.slashes);
  if (typeof url.query === 'object' && url.query !== null) {
    fields.query = querystring.stringify(url.query as Record<string, string>);
    if (!fields.search && fields.query) fields.search = `?${fields.query as string}`;
  }
  return fields;
}

function parse(text: unknown, parsesQuery?: boolean, slashesDenoteHost?: boolean): Fields {
  if (text instanceof Url) return text as unknown as Fields;
  checkType(text, 'url', 'string');
  const url = urlWith(callWorker('node-url.parse', text, Boolean(slashesDenoteHost)));
  if (parsesQuery) url.query = querystring.parse((url.query ?? '') as string);
  return url;
}

function formatWebUrl(url: URL, options: unknown): string {
  checkObject(options, 'options');
  const { auth, fragment, search, unicode } = options;
  const copy = new URL(url.href);
  if (!(auth ?? true)) copy.username = copy.password = '';
  if (!(fragment ?? true)) copy.hash = '';
  if (!(search ?? true)) copy.search = '';
  if (!unicode || !copy.hostname.includes('xn--')) return copy.href;
  const hostAt = copy.href.indexOf(
    copy.hostname,
    copy.username || copy.password ? copy.href.indexOf('@') : 0,
  );
  return (
    copy.href.slice(0, hostAt) +
    domainToUnicode(copy.hostname) +
    copy.href.slice(hostAt + copy.hostname.length)
  );
}

function format(url: unknown, options?: unknown): string {
  if (typeof url === 'string') return format(parse(url));
  if (typeof url !== 'object' || url === null)
    throw invalidType('urlObject', 'one of type object or string', url);
  if (isWebUrl(url)) return formatWebUrl(url, options || {});
  return callWorker('node-url.format', fieldsOf(url as Fields)) as string;
}

function resolveObject(from: unknown, to: unknown): unknown {
  if (!from) return to;
  const [base, relative] = [parse(from, false, true), parse(to, false, true)];
  return urlWith(callWorker('node-url.resolveObject', fieldsOf(base), fieldsOf(relative)));
}

function resolve(from: unknown, to: unknown): string {
  return format(resolveObject(parse(from, false, true), to));
}

Object.assign(Url.prototype as object, {
  parse(this: Fields, ...inputs: Parameters<typeof parse>) {
    return Object.assign(this, parse(...inputs));
  },
  format(this: Fields) {
    return format(this);
  },
  resolve(this: Fields, to: unknown) {
    return resolve(this, to);
  },
  resolveObject(this: Fields, to: unknown) {
    return resolveObject(this, to);
  },
});

function domainToUnicode(domain: string): string {
  return callWorker('node-url.domainToUnicode', String(domain)) as string;
}

function fileURLToPath(url: unknown, options?: { windows?: boolean }): unknown {
  if (typeof url !== 'string' && !isWebUrl(url))
    throw invalidType('path', 'of type string or an instance of URL', url);
  return callWorker('node-url.fileURLToPath', String(url), Boolean(options?.windows));
}

function pathToFileURL(path: string, options?: { windows?: boolean }): URL {
  checkType(path, 'path', 'string');
  let resolved = options?.windows ? win32.resolve(path).replaceAll('\\', '/') : posix.resolve(path);
  const isFolder = path.endsWith('/') || (options?.windows && path.endsWith('\\'));
  if (isFolder && !resolved.endsWith('/')) resolved += '/';
  const escaped = encodeURI(resolved.toWellFormed()).replace(
    /[#?~]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return new URL(escaped.startsWith('//') ? `file:${escaped}` : `file:///${escaped.replace(/^\//, '')}`);
}

function urlToHttpOptions(url: URL): Fields {
  checkObject(url, 'url');
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  return Object.assign(Object.create(null) as Fields, {
    protocol,
    hostname: hostname.replace(/^\[(.*)]$/, '$1'),
    ...{ hash, search, pathname, path: pathname + search, href },
    ...(port !== '' && { port: Number(port) }),
    ...((username || password) && {
      auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}`,
    }),
  });
}

export const install: Install = (scope) => {
  ({ callWorker } = scope);
  const url = {
    Url,
    parse,
    resolve,
    resolveObject,
    format,
    domainToASCII: (domain: string) => callWorker('node-url.domainToASCII', String(domain)),
    domainToUnicode,
    pathToFileURL,
    fileURLToPath,
    urlToHttpOptions,
    ...unavailable('url', ['fileURLToPathBuffer']),
  };
  return { 'node:url': withLazyMembers(url, fromGlobals('URL', 'URLSearchParams', 'URLPattern')) };
};
