/**
 * `Headers`.
 * @module
 */
import { HTTP_TOKEN, type HeaderPair } from '../../../../shared/fetch-messages.js';
import {
  defineInterface,
  definePairIteration,
  isObject,
  requireArguments,
  showInLogs,
  toText,
} from '../web-idl/web-idl.js';

export type HeadersInit = Iterable<Iterable<unknown>> | Record<string, unknown>;

interface Header {
  /** As it was first written. Only a log shows it. */
  givenName: string;
  values: string[];
}

const NOT_IN_A_VALUE = /[\0\r\n\u0100-\uffff]/;
const OUTER_WHITESPACE = /^[\t\n\r ]+|[\t\n\r ]+$/g;

/** Sorted by name. The list must not be changed. */
export let pairsOf: (headers: Headers) => HeaderPair[];
export let makeImmutable: (headers: Headers) => void;

function keyOf(given: unknown): string {
  const name = toText(given);
  if (!HTTP_TOKEN.test(name)) throw new TypeError(`${JSON.stringify(name)} is an invalid header name.`);
  return name.toLowerCase();
}

function valueOf(given: unknown): string {
  const value = toText(given).replace(OUTER_WHITESPACE, '');
  if (NOT_IN_A_VALUE.test(value)) throw new TypeError("a header's value must be one line of Latin-1 text");
  return value;
}

function joined(key: string, { values }: Header): string {
  return values.join(key === 'cookie' ? '; ' : ', ');
}

export class Headers {
  readonly #headers = new Map<string, Header>();
  #sorted: HeaderPair[] | undefined;
  #isImmutable = false;

  constructor(init: HeadersInit | Headers = []) {
    if (!isObject(init)) throw new TypeError('headers must be an object, or a list of [name, value]');
    for (const entry of Symbol.iterator in init ? init : Object.entries(init)) {
      const pair = isObject(entry) ? [...entry] : [];
      if (pair.length !== 2) throw new TypeError('each header must be [name, value]');
      this.#add(pair[0], pair[1], true);
    }
  }

  static {
    pairsOf = (headers) => (headers.#sorted ??= headers.#sort());
    makeImmutable = (headers) => void (headers.#isImmutable = true);
    showInLogs(this, (headers) =>
      Object.fromEntries(
        [...headers.#headers].map(([key, header]) => [header.givenName, joined(key, header)]),
      ),
    );
  }

  append(name: unknown, value: unknown): void {
    requireArguments(arguments.length, 'name', 'value');
    this.#add(name, value, true);
  }

  set(name: unknown, value: unknown): void {
    requireArguments(arguments.length, 'name', 'value');
    this.#add(name, value, false);
  }

  delete(name: unknown): void {
    this.#beginChange();
    this.#headers.delete(keyOf(name));
  }

  has(name: unknown): boolean {
    return this.#headers.has(keyOf(name));
  }

  get(name: unknown): string | null {
    const key = keyOf(name);
    const header = this.#headers.get(key);
    return header ? joined(key, header) : null;
  }

  getSetCookie(): string[] {
    return [...(this.#headers.get('set-cookie')?.values ?? [])];
  }

  #beginChange(): void {
    if (this.#isImmutable) throw new TypeError('immutable');
    this.#sorted = undefined;
  }

  #add(name: unknown, givenValue: unknown, keepsOthers: boolean): void {
    const key = keyOf(name);
    const value = valueOf(givenValue);
    this.#beginChange();
    const header = keepsOthers ? this.#headers.get(key) : undefined;
    if (header) header.values.push(value);
    else this.#headers.set(key, { givenName: toText(name), values: [value] });
  }

  /** Cookies stay apart, since their values hold commas. */
  #sort(): HeaderPair[] {
    return [...this.#headers.keys()].sort().flatMap((key) => {
      const header = this.#headers.get(key) as Header;
      const values = key === 'set-cookie' ? header.values : [joined(key, header)];
      return values.map((value): HeaderPair => [key, value]);
    });
  }
}

definePairIteration(Headers, (headers) => pairsOf(headers));
defineInterface(Headers);
