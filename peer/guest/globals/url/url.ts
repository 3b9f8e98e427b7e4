/**
 * `URL`. The worker's own parser does the work, so every answer is Node's, international names included.
 * @module
 */
import { scope } from '../web-idl/neighbours.js';
import { coded, defineInterface, requireArguments, toText } from '../web-idl/web-idl.js';
import { URL_PARTS, type UrlPart } from './parts.js';
import { bindParams, URLSearchParams } from './search-params.js';

const SEARCH = URL_PARTS.indexOf('search');

/** A `data:` URL that a parser would leave as it is. It may be far longer than the worker takes. */
function plainDataParts(href: string): string[] | undefined {
  if (!/^data:[a-z;,]/.test(href) || /[^\w%+,./:;=-]/.test(href)) return undefined;
  const parts = { href, origin: 'null', protocol: 'data:', pathname: href.slice('data:'.length) };
  return URL_PARTS.map((name) => (parts as Partial<Record<UrlPart, string>>)[name] ?? '');
}

function parse(input: unknown, base?: unknown): string[] | undefined {
  const text = toText(input);
  const plain = base === undefined ? plainDataParts(text) : undefined;
  if (plain) return plain;
  const lines = scope.callWorker('url.parse', text, ...(base === undefined ? [] : [toText(base)]));
  return lines === '' ? undefined : (lines as string).split('\n');
}

function parseOrThrow(input: unknown, base?: unknown): string[] {
  const parts = parse(input, base);
  if (parts) return parts;
  const error = Object.assign(coded(new TypeError('Invalid URL'), 'ERR_INVALID_URL'), {
    input: toText(input),
  });
  throw base === undefined ? error : Object.assign(error, { base: toText(base) });
}

export class URL {
  declare href: string;
  #parts: string[];
  #params: URLSearchParams | undefined;
  /** The query is written only when the URL is next read, so that adding many parameters takes linear time. */
  #haveParamsChanged = false;

  constructor(input: unknown, base?: unknown) {
    requireArguments(arguments.length, 'url');
    this.#parts = parseOrThrow(input, base);
  }

  static {
    URL_PARTS.forEach((name, index) => {
      function get(this: URL): string {
        return this.#currentParts()[index] as string;
      }
      function set(this: URL, value: unknown): void {
        this.#set(name, toText(value));
      }
      Object.defineProperty(this.prototype, name, {
        configurable: true,
        get,
        ...(name !== 'origin' && { set }),
      });
    });
  }

  static canParse(input: unknown, base?: unknown): boolean {
    requireArguments(arguments.length, 'url');
    return parse(input, base) !== undefined;
  }

  static parse(input: unknown, base?: unknown): URL | null {
    requireArguments(arguments.length, 'url');
    return parse(input, base) ? new URL(input, base) : null;
  }

  get searchParams(): URLSearchParams {
    if (!this.#params) this.#bind((this.#params = new URLSearchParams()));
    return this.#params;
  }

  toString(): string {
    return this.#currentParts()[0] as string;
  }

  toJSON(): string {
    return this.#currentParts()[0] as string;
  }

  #bind(params: URLSearchParams): void {
    bindParams(params, (this.#parts[SEARCH] as string).slice(1), () => (this.#haveParamsChanged = true));
  }

  #currentParts(): string[] {
    if (this.#haveParamsChanged) {
      this.#update('search', toText(this.#params));
      this.#haveParamsChanged = false;
    }
    return this.#parts;
  }

  #update(name: UrlPart, value: string): void {
    this.#parts = (scope.callWorker('url.set', this.#parts[0], name, value) as string).split('\n');
  }

  #set(name: UrlPart, value: string): void {
    this.#currentParts();
    if (name === 'href') this.#parts = parseOrThrow(value);
    else this.#update(name, value);
    if (this.#params && (name === 'href' || name === 'search')) this.#bind(this.#params);
  }
}

defineInterface(URL);
