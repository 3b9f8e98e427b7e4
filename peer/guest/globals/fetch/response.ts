import type { FetchAnswer } from '../../../../shared/fetch-messages.js';
import { takeBody, type Body } from './body.js';
import { Headers, type HeadersInit } from './headers.js';

/** The peer's own classes, whose errors and results are safe for it to hold. */
export interface TextScope {
  TextEncoder: new () => { encode(text: string): Uint8Array };
  TextDecoder: new () => { decode(bytes: Uint8Array): string };
}

interface ResponseInit {
  status?: number;
  statusText?: string;
  headers?: HeadersInit;
}

type Head = Omit<FetchAnswer, 'headers' | 'body'> & { headers: Headers };

const BODILESS_STATUSES = [204, 205, 304];

export function defineResponse({ TextEncoder, TextDecoder }: TextScope): {
  Response: unknown;
  responseTo: (answer: FetchAnswer) => object;
} {
  let responseTo!: (answer: FetchAnswer) => Response;

  class Response {
    #head: Head;
    /** Clones share it, so it is never handed out. */
    #body: Body | undefined;
    #isUsed = false;

    constructor(body?: unknown, init?: ResponseInit | null) {
      const status = Math.trunc(init?.status ?? 200);
      if (!(status >= 200 && status <= 599)) throw new RangeError('the status must be from 200 to 599');
      const headers = new Headers(init?.headers);
      this.#head = {
        url: '',
        redirected: false,
        status,
        statusText: String(init?.statusText ?? ''),
        headers,
      };
      this.#body = takeBody(body, headers);
      if (this.#body !== undefined && BODILESS_STATUSES.includes(status)) {
        throw new TypeError(`a response with the status ${status} has no body`);
      }
    }

    static {
      responseTo = ({ body, ...head }) => Response.#from(head, body);
    }

    static json(value: unknown, init?: ResponseInit | null): Response {
      const text = JSON.stringify(value) as string | undefined;
      if (text === undefined) throw new TypeError('the value cannot be written as JSON');
      const headers = new Headers(init?.headers);
      if (!headers.has('content-type')) headers.set('content-type', 'application/json');
      return new Response(text, { ...init, headers });
    }

    static #from(head: Omit<Head, 'headers'> & { headers: HeadersInit }, body: Body | undefined): Response {
      const response = new Response();
      response.#head = { ...head, headers: new Headers(head.headers) };
      response.#body = body;
      return response;
    }

    get [Symbol.toStringTag](): string {
      return 'Response';
    }

    get type(): string {
      return this.#head.url === '' ? 'default' : 'basic';
    }

    get url(): string {
      return this.#head.url;
    }

    get redirected(): boolean {
      return this.#head.redirected;
    }

    get status(): number {
      return this.#head.status;
    }

    get ok(): boolean {
      return this.#head.status >= 200 && this.#head.status <= 299;
    }

    get statusText(): string {
      return this.#head.statusText;
    }

    get headers(): Headers {
      return this.#head.headers;
    }

    get bodyUsed(): boolean {
      return this.#isUsed;
    }

    clone(): Response {
      this.#checkUnused();
      return Response.#from(this.#head, this.#body);
    }

    async bytes(): Promise<Uint8Array> {
      return (await this.#consume()).slice();
    }

    async arrayBuffer(): Promise<ArrayBuffer> {
      return (await this.#consume()).slice().buffer;
    }

    async text(): Promise<string> {
      return new TextDecoder().decode(await this.#consume());
    }

    async json(): Promise<unknown> {
      return JSON.parse(await this.text()) as unknown;
    }

    #checkUnused(): void {
      if (this.#isUsed) throw new TypeError('the body has already been read; clone the response first');
    }

    #consume(): Promise<Uint8Array> {
      this.#checkUnused();
      const body = this.#body ?? '';
      this.#isUsed = this.#body !== undefined;
      this.#body = undefined;
      return Promise.resolve(typeof body === 'string' ? new TextEncoder().encode(body) : body);
    }
  }

  return { Response, responseTo };
}
