/**
 * `Request`. The fetch grant makes every check that matters; those here only give Node's errors.
 * @module
 */
import { HTTP_TOKEN, REDIRECT_MODES } from '../../../../shared/fetch-messages.js';
import type { URL } from '../url/url.js';
import { load } from '../web-idl/neighbours.js';
import { defineInterface, isObject, optionsOf, requireArguments, toText } from '../web-idl/web-idl.js';
import { bodyFrom, defineBodyMembers, type Body, type Message } from './body.js';
import { Headers, type HeadersInit } from './headers.js';

/** The options that a request only holds, each with its default. */
const DEFAULTS = {
  destination: '',
  referrer: 'about:client',
  referrerPolicy: '',
  mode: 'cors',
  credentials: 'same-origin',
  cache: 'default',
  redirect: 'follow',
  integrity: '',
  keepalive: false,
  isReloadNavigation: false,
  isHistoryNavigation: false,
};

type Settings = typeof DEFAULTS;

export interface RequestInit extends Partial<Settings> {
  method?: string;
  headers?: HeadersInit | Headers;
  body?: unknown;
  signal?: AbortSignal | null;
  duplex?: 'half';
}

export interface RequestState extends Message {
  url: string;
  method: string;
  settings: Settings;
  /** As it was given. The request's own signal follows it, and is made only if something asks for it. */
  signal: AbortSignal | undefined;
}

const CHOICES = {
  mode: ['same-origin', 'no-cors', 'cors'],
  credentials: ['omit', 'same-origin', 'include'],
  cache: ['default', 'no-store', 'reload', 'no-cache', 'force-cache', 'only-if-cached'],
  redirect: REDIRECT_MODES as readonly string[],
};

/** Gives nothing for a value that is no request. */
export let requestStateOf: (value: unknown) => RequestState | undefined;

export function parseUrl(given: unknown): URL {
  const text = toText(given);
  try {
    return new (load('url').URL)(text);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${text}`, { cause });
  }
}

function urlOf(given: unknown): string {
  const { href } = parseUrl(given);
  if (!/^[^/?#]+\/\/[^/?#]*@/.test(href)) return href;
  throw new TypeError(`Request cannot be constructed from a URL that includes credentials: ${toText(given)}`);
}

function methodOf(given: unknown): string {
  const method = toText(given);
  if (!HTTP_TOKEN.test(method)) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (/^(connect|trace|track)$/i.test(method)) throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return /^(delete|get|head|options|post|put)$/i.test(method) ? method.toUpperCase() : method;
}

function settingsOf(init: RequestInit, inherited: Settings): Settings {
  const settings = { ...inherited };
  for (const name of ['mode', 'credentials', 'cache', 'redirect'] as const) {
    settings[name] = init[name] ?? settings[name];
    if (!CHOICES[name].includes(settings[name])) {
      throw new TypeError(`Request constructor: ${name} must be one of ${CHOICES[name].join(', ')}`);
    }
  }
  for (const name of ['referrerPolicy', 'integrity'] as const)
    settings[name] = toText(init[name] ?? settings[name]);
  if (init.referrer !== undefined) settings.referrer = init.referrer && parseUrl(init.referrer).href;
  settings.keepalive = Boolean(init.keepalive ?? settings.keepalive);
  return settings;
}

function signalOf({ signal }: RequestInit, inherited: AbortSignal | undefined): AbortSignal | undefined {
  if (signal === undefined) return inherited;
  if (signal === null || typeof signal.addEventListener === 'function') return signal ?? undefined;
  throw new TypeError('Request constructor: signal must be an instance of AbortSignal');
}

function bodyOf(init: RequestInit, state: RequestState, inherited: Body | undefined): Body | undefined {
  const body = bodyFrom(init.body, state.headers);
  if ((body ?? inherited) && /^(GET|HEAD)$/.test(state.method)) {
    throw new TypeError('Request with GET/HEAD method cannot have body.');
  }
  if (body?.isStreamed && init.duplex === undefined) {
    throw new TypeError('RequestInit: duplex option is required when sending a body.');
  }
  return body ?? inherited?.move();
}

/** The given signal may be a package's own, so only its public members are used. */
function follow(given: AbortSignal | undefined): object {
  const controller = new (load('dom-events').AbortController)();
  if (given?.aborted) controller.abort(given.reason);
  else given?.addEventListener('abort', () => controller.abort(given.reason), { once: true });
  return controller.signal;
}

export class Request {
  #state: RequestState;
  #signal: object | undefined;

  constructor(resource: unknown, options?: RequestInit | null) {
    requireArguments(arguments.length, 'input');
    const init = optionsOf(options);
    const inherited = requestStateOf(resource);
    const { method = inherited?.method ?? 'GET', headers = inherited?.headers } = init;
    this.#state = {
      url: inherited?.url ?? urlOf(resource),
      method: methodOf(method),
      settings: settingsOf(init, inherited?.settings ?? DEFAULTS),
      signal: signalOf(init, inherited?.signal),
      headers: new Headers(headers),
      body: undefined,
    };
    this.#state.body = bodyOf(init, this.#state, inherited?.body);
  }

  static {
    requestStateOf = (value) => (isObject(value) && #state in value ? value.#state : undefined);
    for (const name of Object.keys(DEFAULTS) as (keyof Settings)[]) {
      Object.defineProperty(this.prototype, name, {
        configurable: true,
        get(this: Request) {
          return this.#state.settings[name];
        },
      });
    }
  }

  get method(): string {
    return this.#state.method;
  }

  get url(): string {
    return this.#state.url;
  }

  get headers(): Headers {
    return this.#state.headers;
  }

  get signal(): object {
    return (this.#signal ??= follow(this.#state.signal));
  }

  get duplex(): string {
    return 'half';
  }

  clone(): Request {
    const { url, headers, body } = this.#state;
    const copy = new Request(url);
    copy.#state = { ...this.#state, headers: new Headers(headers), body: body?.clone() };
    return copy;
  }
}

defineBodyMembers(Request, (request) => requestStateOf(request) as RequestState);
defineInterface(Request, ['method', 'url', 'headers', ...Object.keys(DEFAULTS), 'signal']);
