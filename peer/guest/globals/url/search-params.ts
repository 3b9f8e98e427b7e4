/**
 * `URLSearchParams`, and the form encoding that it reads and writes.
 * @module
 */
import { scope } from '../web-idl/neighbours.js';
import {
  coded,
  defineInterface,
  definePairIteration,
  isObject,
  requireArguments,
  toWellFormed,
  withPairSet,
} from '../web-idl/web-idl.js';

type Pair = [name: string, value: string];

/** Ties `params` to a URL: gives them its query, and a function to call when they change. */
export let bindParams: (params: URLSearchParams, query: string, onChange: () => void) => void;

let pairsOf: (params: URLSearchParams) => Pair[];

function decode(encoded: string): string {
  const text = encoded.replaceAll('+', ' ');
  if (!/%[\da-f]{2}/i.test(text)) return text;
  try {
    return decodeURIComponent(text);
  } catch {
    return scope.callWorker('url.decodeMalformed', encoded) as string;
  }
}

function encode(text: string): string {
  if (!/[^\w*.-]/.test(text)) return text;
  return encodeURIComponent(text).replace(/%20|[!'()~]/g, (found) =>
    found === '%20' ? '+' : `%${found.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

export function parseQuery(query: string): Pair[] {
  const pairs: Pair[] = [];
  for (const field of query.split('&')) {
    const at = field.indexOf('=');
    if (at >= 0) pairs.push([decode(field.slice(0, at)), decode(field.slice(at + 1))]);
    else if (field !== '') pairs.push([decode(field), '']);
  }
  return pairs;
}

function readPair(entry: unknown): Pair {
  const items = isObject(entry) && Symbol.iterator in entry ? [...(entry as Iterable<unknown>)] : [];
  if (items.length !== 2) {
    throw coded(
      new TypeError('Each query pair must be an iterable [name, value] tuple'),
      'ERR_INVALID_TUPLE',
    );
  }
  return [toWellFormed(items[0]), toWellFormed(items[1])];
}

function readInit(init: unknown): Pair[] {
  if (!isObject(init)) return parseQuery(toWellFormed(init).replace(/^\?/, ''));
  if (Symbol.iterator in init) return Array.from(init as Iterable<unknown>, readPair);
  return [...new Map(Object.entries(init).map(readPair))];
}

export class URLSearchParams {
  #pairs: Pair[];
  #onChange: (() => void) | undefined;

  constructor(init?: unknown) {
    this.#pairs = init === undefined || init === null ? [] : readInit(init);
  }

  static {
    pairsOf = (params) => params.#pairs;
    bindParams = (params, query, onChange) => {
      params.#pairs = parseQuery(query);
      params.#onChange = onChange;
    };
  }

  get size(): number {
    return this.#pairs.length;
  }

  append(name: unknown, value: unknown): void {
    requireArguments(arguments.length, 'name', 'value');
    this.#pairs.push([toWellFormed(name), toWellFormed(value)]);
    this.#onChange?.();
  }

  set(name: unknown, value: unknown): void {
    requireArguments(arguments.length, 'name', 'value');
    this.#pairs = withPairSet<Pair>(this.#pairs, [toWellFormed(name), toWellFormed(value)]);
    this.#onChange?.();
  }

  delete(name: unknown, value?: unknown): void {
    requireArguments(arguments.length, 'name');
    const matches = matcherFor(name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
    this.#onChange?.();
  }

  get(name: unknown): string | null {
    requireArguments(arguments.length, 'name');
    return this.#pairs.find(matcherFor(name))?.[1] ?? null;
  }

  getAll(name: unknown): string[] {
    requireArguments(arguments.length, 'name');
    return this.#pairs.filter(matcherFor(name)).map(([, value]) => value);
  }

  has(name: unknown, value?: unknown): boolean {
    requireArguments(arguments.length, 'name');
    return this.#pairs.some(matcherFor(name, value));
  }

  sort(): void {
    this.#pairs.sort(([first], [second]) => Number(first > second) - Number(first < second));
    this.#onChange?.();
  }

  toString(): string {
    return this.#pairs.map(([name, value]) => `${encode(name)}=${encode(value)}`).join('&');
  }
}

function matcherFor(name: unknown, value?: unknown): (pair: Pair) => boolean {
  const wantedName = toWellFormed(name);
  const wantedValue = value === undefined ? undefined : toWellFormed(value);
  return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
}

definePairIteration(URLSearchParams, (params) => pairsOf(params));
defineInterface(URLSearchParams);
