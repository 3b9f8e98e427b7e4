/**
 * `Response`.
 * @module
 */
import { BODILESS_STATUSES, REDIRECT_STATUSES, type FetchAnswer } from '../../../../shared/fetch-messages.js';
import { defineInterface, optionsOf, toText } from '../web-idl/web-idl.js';
import { Body, bodyFrom, defineBodyMembers, type Arriving, type Message } from './body.js';
import { Headers, makeImmutable, type HeadersInit } from './headers.js';
import { parseUrl } from './request.js';

interface ResponseInit {
  status?: number;
  statusText?: string;
  headers?: HeadersInit | Headers;
}

interface State extends Message, Omit<FetchAnswer, 'headers' | 'body'> {
  type: 'default' | 'basic' | 'error';
}

let stateOf: (response: Response) => State;

function responseWith(state: Partial<State>): Response {
  const response = new Response();
  Object.assign(stateOf(response), state);
  return response;
}

function immutableHeaders(init: HeadersInit): Headers {
  const headers = new Headers(init);
  makeImmutable(headers);
  return headers;
}

export class Response {
  readonly #state: State;

  constructor(body?: unknown, init?: ResponseInit | null) {
    const given = optionsOf(init);
    const status = Math.trunc(given.status ?? 200);
    if (!(status >= 200 && status <= 599)) {
      throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    }
    const statusText = toText(given.statusText ?? '');
    if (/[^\t -~\x80-\xff]/.test(statusText)) throw new TypeError('Invalid statusText');
    const headers = new Headers(given.headers);
    this.#state = {
      type: 'default',
      url: '',
      redirected: false,
      status,
      statusText,
      headers,
      body: bodyFrom(body, headers),
    };
    if (this.#state.body && BODILESS_STATUSES.includes(status)) {
      throw new TypeError(`Response constructor: Invalid response status code ${status}`);
    }
  }

  static {
    stateOf = (response) => response.#state;
  }

  static json(value: unknown, init?: ResponseInit | null): Response {
    const text = JSON.stringify(value) as string | undefined;
    if (text === undefined) throw new TypeError('Value is not JSON serializable');
    const { status, statusText, headers: given } = optionsOf(init);
    const headers = new Headers(given);
    if (!headers.has('content-type')) headers.set('content-type', 'application/json');
    return new Response(text, { status, statusText, headers });
  }

  static error(): Response {
    return responseWith({ type: 'error', status: 0, headers: immutableHeaders({}) });
  }

  static redirect(url: unknown, status = 302): Response {
    const location = parseUrl(url).href;
    if (!REDIRECT_STATUSES.includes(status)) throw new RangeError(`Invalid status code ${status}`);
    return responseWith({ status, headers: immutableHeaders({ location }) });
  }

  get type(): string {
    return this.#state.type;
  }

  get url(): string {
    return this.#state.url;
  }

  get redirected(): boolean {
    return this.#state.redirected;
  }

  get status(): number {
    return this.#state.status;
  }

  get ok(): boolean {
    return this.#state.status >= 200 && this.#state.status <= 299;
  }

  get statusText(): string {
    return this.#state.statusText;
  }

  get headers(): Headers {
    return this.#state.headers;
  }

  clone(): Response {
    const { headers, body } = this.#state;
    return responseWith({ ...this.#state, headers: new Headers(headers), body: body?.clone() });
  }
}

defineBodyMembers(Response, (response) => stateOf(response));
defineInterface(Response, [
  'status',
  'statusText',
  'headers',
  'body',
  'bodyUsed',
  'ok',
  'redirected',
  'type',
  'url',
]);

export function responseTo(
  { headers, body, ...head }: FetchAnswer<Uint8Array | Arriving>,
  method: string | undefined,
): Response {
  const hasNoBody = BODILESS_STATUSES.includes(head.status) || method?.toUpperCase() === 'HEAD';
  return responseWith({
    ...head,
    type: 'basic',
    headers: new Headers(headers),
    body: hasNoBody ? undefined : new Body(body),
  });
}
