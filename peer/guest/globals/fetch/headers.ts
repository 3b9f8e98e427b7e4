import { HTTP_TOKEN, type HeaderPair } from '../../../../shared/fetch-messages.js';

export type HeadersInit = Iterable<Iterable<unknown>> | Record<string, unknown>;

const NOT_IN_A_VALUE = /[\0\r\n\u0100-\uffff]/;

function nameOf(given: unknown): string {
  const name = String(given);
  if (!HTTP_TOKEN.test(name)) throw new TypeError(`${JSON.stringify(name)} is not a header's name`);
  return name.toLowerCase();
}

function valueOf(given: unknown): string {
  const value = String(given).trim();
  if (NOT_IN_A_VALUE.test(value)) throw new TypeError("a header's value must be one line of Latin-1 text");
  return value;
}

export class Headers {
  readonly #values = new Map<string, string[]>();

  constructor(init: HeadersInit = []) {
    if (typeof init !== 'object' || init === null) {
      throw new TypeError('headers must be an object, or a list of [name, value]');
    }
    for (const entry of Symbol.iterator in init ? init : Object.entries(init)) {
      const pair = typeof entry === 'string' ? [] : [...entry];
      if (pair.length !== 2) throw new TypeError('each header must be [name, value]');
      this.append(pair[0], pair[1]);
    }
  }

  get [Symbol.toStringTag](): string {
    return 'Headers';
  }

  append(name: unknown, value: unknown): void {
    const values = this.#values.get(nameOf(name));
    if (values) values.push(valueOf(value));
    else this.#values.set(nameOf(name), [valueOf(value)]);
  }

  set(name: unknown, value: unknown): void {
    this.#values.set(nameOf(name), [valueOf(value)]);
  }

  delete(name: unknown): void {
    this.#values.delete(nameOf(name));
  }

  has(name: unknown): boolean {
    return this.#values.has(nameOf(name));
  }

  get(name: unknown): string | null {
    const key = nameOf(name);
    return this.#values.get(key)?.join(key === 'cookie' ? '; ' : ', ') ?? null;
  }

  getSetCookie(): string[] {
    return [...(this.#values.get('set-cookie') ?? [])];
  }

  forEach(callback: (value: string, name: string, headers: Headers) => void, thisArg?: unknown): void {
    for (const [name, value] of this.#pairs()) callback.call(thisArg, value, name, this);
  }

  entries(): IterableIterator<HeaderPair> {
    return this.#pairs().values();
  }

  keys(): IterableIterator<string> {
    const names = this.#pairs().map(([name]) => name);
    return names.values();
  }

  values(): IterableIterator<string> {
    const values = this.#pairs().map(([, value]) => value);
    return values.values();
  }

  [Symbol.iterator](): IterableIterator<HeaderPair> {
    return this.entries();
  }

  /** Sorted by name. Cookies stay apart, since their values hold commas. */
  #pairs(): HeaderPair[] {
    return [...this.#values.keys()].sort().flatMap((name) => {
      const values = name === 'set-cookie' ? this.getSetCookie() : [this.get(name) as string];
      return values.map((value): HeaderPair => [name, value]);
    });
  }
}
