/**
 * `node:querystring`.
 * @module
 */
import type { Install, ModuleScope } from '../../lazy-modules/scope.js';
import { coded } from './errors.js';

const DEFAULT_MAX_KEYS = 1000;

type Convert = (text: string) => string;
export type Query = Record<string, string | string[]>;

interface Options {
  maxKeys?: unknown;
  encodeURIComponent?: unknown;
  decodeURIComponent?: unknown;
}

function escape(value: unknown): string {
  const text = `${value as string}`;
  if (!text.isWellFormed()) throw coded(URIError, 'ERR_INVALID_URI', 'URI malformed');
  return encodeURIComponent(text);
}

function textOf(value: unknown): string {
  const isWritten = ['string', 'bigint', 'boolean'].includes(typeof value) || Number.isFinite(value);
  return isWritten ? String(value) : '';
}

function createQuerystring({ load }: ModuleScope): object {
  function unescapeBuffer(text: string, decodesSpaces?: boolean): Buffer {
    const spaced = decodesSpaces ? text.replaceAll('+', ' ') : text;
    const bytes = spaced.replace(/%[\da-f]{2}/gi, (code) => String.fromCharCode(parseInt(code.slice(1), 16)));
    return (load('buffer').Buffer as typeof Buffer).from(bytes, 'latin1');
  }

  function unescape(text: string, decodesSpaces?: boolean): string {
    try {
      return decodeURIComponent(text);
    } catch {
      return unescapeBuffer(text, decodesSpaces).toString();
    }
  }

  function stringify(query: unknown, separator?: string, equals?: string, options?: Options): string {
    if (typeof query !== 'object' || query === null) return '';
    const given = options?.encodeURIComponent;
    const encode = typeof given === 'function' ? (given as Convert) : querystring.escape;
    const pairs = Object.entries(query).flatMap(([key, values]) =>
      Array.from(
        Array.isArray(values) ? values : [values],
        (value) => encode(key) + (equals || '=') + encode(textOf(value)),
      ),
    );
    return pairs.join(separator || '&');
  }

  function decodePart(part: string, decode: Convert): string {
    const isCustom = decode !== unescape;
    const text = part.replaceAll('+', isCustom ? '%20' : ' ');
    if (text === '' || (!isCustom && !/%[\da-f]{2}/i.test(text))) return text;
    try {
      return decode(text);
    } catch {
      return querystring.unescape(text, true);
    }
  }

  function parse(text: unknown, separator?: string, equals?: string, options?: Options): Query {
    const query = Object.create(null) as Query;
    if (typeof text !== 'string') return query;
    const { maxKeys, decodeURIComponent: given } = options ?? {};
    const decode = typeof given === 'function' ? (given as Convert) : querystring.unescape;
    const limit = typeof maxKeys === 'number' ? maxKeys : DEFAULT_MAX_KEYS;
    const mark = String(equals || '=');
    for (const pair of text.split(
      String(separator || '&'),
      limit > 0 && Number.isInteger(limit) ? limit : undefined,
    )) {
      if (pair === '') continue;
      const at = pair.indexOf(mark);
      const key = decodePart(at < 0 ? pair : pair.slice(0, at), decode);
      const value = at < 0 ? '' : decodePart(pair.slice(at + mark.length), decode);
      const earlier = query[key];
      if (Array.isArray(earlier)) earlier.push(value);
      else query[key] = earlier === undefined ? value : [earlier, value];
    }
    return query;
  }

  const querystring = {
    unescapeBuffer,
    unescape,
    escape,
    stringify,
    encode: stringify,
    parse,
    decode: parse,
  };
  return querystring;
}

export const install: Install = (scope) => ({ 'node:querystring': createQuerystring(scope) });
