/**
 * The grant behind a peer's global `fetch`.
 * @module
 */
import { Buffer } from 'node:buffer';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { BODILESS_STATUSES, type FetchAnswer, type FetchRequest } from '../../../shared/fetch-messages.js';
import { withTraits } from '../../core/seams/grant-traits.js';
import type { GrantContext } from '../../core/api/types.js';
import { PUBLIC } from '../../support/origin-patterns.js';
import { readOptions } from '../options.js';
import { AddressPolicy } from './addresses.js';
import { AllowList } from './allow-list.js';
import { AttachedHeaders } from './attached-headers.js';
import { createClient } from './client.js';
import { exchange, type ChunkedAnswer } from './exchange.js';
import { FETCH_OPTIONS, type FetchGrantOptions } from './options.js';
import { fetchError, readRequest } from './request.js';

/** The grant that `fetchGrant` returns. A peer normally uses it through its global `fetch`. */
export interface FetchGrant {
  (request: FetchRequest & { stream?: false }, context?: Pick<GrantContext, 'signal'>): Promise<FetchAnswer>;
  (
    request: FetchRequest,
    context?: Pick<GrantContext, 'signal'>,
  ): Promise<FetchAnswer<Uint8Array | AsyncIterable<Uint8Array>>>;
}

/** A body that says it is this short comes with its headers, which saves the peer a round trip. */
const SHORT_BODY_BYTES = 64 * 1024;

/** As base64, a larger body would not fit the protocol's largest message. */
const MAX_WHOLE_BYTES = 44 * 1024 * 1024;

/** A refusal stays as it is. Anything else is a `TypeError`, as from any `fetch`. */
function failureFor(cause: unknown, origin: string): Error {
  if (cause instanceof PeerwardError) return cause;
  const { code } = Object(cause) as { code?: unknown };
  // The system's own message may name private addresses.
  const reason = typeof code === 'string' ? code : messageOf(cause);
  const error = new TypeError(`fetch failed for ${origin}: ${reason}`, { cause });
  return typeof code === 'string' ? Object.assign(error, { code }) : error;
}

async function collect(body: AsyncIterable<Buffer>): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body) {
    if ((size += chunk.length) > MAX_WHOLE_BYTES)
      throw fetchError('ERR_LIMIT', 'a body of more than 44 MiB cannot be read whole; set stream to true');
    chunks.push(chunk);
  }
  return new Uint8Array(Buffer.concat(chunks));
}

function isShort({ status, headers }: ChunkedAnswer, method: string): boolean {
  if (method === 'HEAD' || BODILESS_STATUSES.includes(status)) return true;
  const byName = new Map(headers);
  return !byName.has('content-encoding') && Number(byName.get('content-length')) <= SHORT_BODY_BYTES;
}

/** Unlike a generator, it can be closed before it is read and while a read is pending. */
function streamOf(body: AsyncIterable<Buffer>, request: OpenRequest): AsyncIterableIterator<Uint8Array> {
  const chunks = body[Symbol.asyncIterator]();
  const stream: AsyncIterableIterator<Uint8Array> = {
    [Symbol.asyncIterator]: () => stream,
    async next() {
      const step = await chunks.next().catch((thrown: unknown) => Promise.reject(request.fail(thrown)));
      if (step.done) request.finish();
      return step;
    },
    return() {
      request.fail(undefined);
      return Promise.resolve({ done: true, value: undefined });
    },
  };
  return stream;
}

/** A request until the last byte of its answer. It has a time limit, and holds a connection. */
class OpenRequest {
  readonly signal: AbortSignal;
  readonly #own = new AbortController();
  readonly #origin: string;
  readonly #timer: NodeJS.Timeout;

  constructor(origin: string, timeoutMs: number, ofCall: AbortSignal | undefined) {
    this.#origin = origin;
    this.signal = AbortSignal.any(ofCall ? [ofCall, this.#own.signal] : [this.#own.signal]);
    this.#timer = setTimeout(() => {
      const message = `fetch: the response did not finish within ${timeoutMs} ms; raise the grant's timeoutMs`;
      this.#own.abort(new PeerwardError('ERR_LIMIT', message));
    }, timeoutMs);
  }

  finish(): void {
    clearTimeout(this.#timer);
  }

  /** Frees the connection, and gives the error for the peer. */
  fail(thrown: unknown): Error {
    const error = this.signal.aborted ? (this.signal.reason as Error) : failureFor(thrown, this.#origin);
    this.finish();
    this.#own.abort();
    return error;
  }
}

/**
 * Gives a peer a global `fetch` that can reach only what `allow` lists.
 *
 * ```js
 * const fetch = fetchGrant({ allow: ['https://api.example.com/v1'] });
 * await host.load('./plugin.js', { grants: { fetch } });
 * ```
 */
export function fetchGrant<Context = unknown>(options: FetchGrantOptions<Context>): FetchGrant {
  const settings = readOptions(options, FETCH_OPTIONS, 'fetchGrant');
  const { timeoutMs, allowAddresses, lookup } = settings;
  const allowList = new AllowList(settings.allow);
  const attached = new AttachedHeaders(settings.headers, allowList.origins);
  // Private addresses that were listed for the sake of a named host must not open to every name.
  const isOnlyPublic = allowList.origins.every((origin) => origin === PUBLIC);
  const clients = {
    listed: createClient(new AddressPolicy(allowAddresses), lookup),
    public: createClient(new AddressPolicy(isOnlyPublic ? allowAddresses : [], 'any'), lookup),
  };
  const exchangeSettings = { ...settings, allowList, attached, clients };

  async function grant(
    input: FetchRequest,
    context?: Pick<GrantContext, 'signal'>,
  ): Promise<FetchAnswer<unknown>> {
    const request = readRequest(input);
    const open = new OpenRequest(request.url.origin, timeoutMs, context?.signal);
    try {
      // An application may call the grant by itself, with no call around it.
      const ofCall = (context?.signal ? context : { ...context, signal: open.signal }) as GrantContext;
      const answer = await exchange(request, exchangeSettings, ofCall, open.signal);
      if (input.stream && !isShort(answer, request.method))
        return { ...answer, body: streamOf(answer.body, open) };
      const body = await collect(answer.body);
      open.finish();
      return { ...answer, body };
    } catch (thrown) {
      throw open.fail(thrown);
    }
  }

  return withTraits(grant as FetchGrant, {
    reach: { hosts: allowList.origins, folders: [], commands: [], secrets: attached.secretNames },
    secretValues: attached.secretValues,
    global: 'fetch',
  });
}
