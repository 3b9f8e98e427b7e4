/**
 * Carries one request through its redirects to its answer, whose body it gives in chunks. The server is trusted no more
 * than the peer.
 * @module
 */
import { Buffer } from 'node:buffer';
import { REDIRECT_STATUSES, type FetchAnswer } from '../../../shared/fetch-messages.js';
import type { GrantContext } from '../../core/api/types.js';
import { PUBLIC } from '../../support/origin-patterns.js';
import type { AllowList } from './allow-list.js';
import type { AttachedHeaders } from './attached-headers.js';
import type { Client } from './client.js';
import type { FetchGrantOptions } from './options.js';
import { fetchError, readUrl, type Outgoing } from './request.js';

interface ExchangeSettings {
  allowList: AllowList;
  attached: AttachedHeaders;
  /** They share no connection, so one to a listed private address never serves a request under `public`. */
  clients: { listed: Client; public: Client };
  onRequest?: FetchGrantOptions['onRequest'];
  maxBytes: number;
  maxRedirects: number;
}

/** Each chunk has passed the limit on size and the search for secrets. Reading it throws if a later one fails. */
export type ChunkedAnswer = FetchAnswer<AsyncIterable<Buffer>>;

const BODY_HEADERS = ['content-encoding', 'content-language', 'content-location', 'content-type'];
const CREDENTIAL_HEADERS = ['authorization', 'cookie'];

/** The next request, as the Fetch standard makes it. */
function redirected(request: Outgoing, status: number, location: string): Outgoing {
  // A header's bytes arrive as Latin-1, and servers write UTF-8 here.
  const url = readUrl(Buffer.from(location, 'latin1').toString(), request.url);
  const { method } = request;
  const becomesGet = status === 303 ? method !== 'HEAD' : status < 303 && method === 'POST';
  const dropped = [
    ...(becomesGet ? BODY_HEADERS : []),
    ...(url.origin === request.url.origin ? [] : CREDENTIAL_HEADERS),
  ];
  const headers = request.headers.filter(([name]) => !dropped.includes(name));
  return { ...request, url, headers, ...(becomesGet && { method: 'GET', body: undefined }) };
}

async function* upTo(maxBytes: number, body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) {
      throw fetchError(
        'ERR_LIMIT',
        `the response has more than ${maxBytes} bytes; ask for less, or raise the grant's maxBytes`,
      );
    }
    yield chunk;
  }
}

/** The application's functions may never settle, and the request must still end on time. */
function untilAborted<Result>(work: Promise<Result>, signal: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason as Error);
    signal.addEventListener('abort', onAbort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
    if (signal.aborted) onAbort();
  });
}

/** The hook gets a copy, so it cannot change what was checked. The peer is not told what it threw. */
async function askHook(
  onRequest: NonNullable<ExchangeSettings['onRequest']>,
  { method, url, headers, body }: Outgoing,
  isRedirect: boolean,
  context: GrantContext,
): Promise<void> {
  const bodyBytes = Buffer.byteLength(body ?? '');
  const request = {
    method,
    url: url.href,
    headers: structuredClone(headers),
    bodyBytes,
    redirected: isRedirect,
  };
  const refusal = `the application refused the ${isRedirect ? 'redirect' : 'request'} to ${url.origin}`;
  let verdict: unknown;
  try {
    verdict = await onRequest(request, context);
  } catch (cause) {
    // The hook may have failed, and not refused.
    const isRefusal = (Object(cause) as { fault?: unknown }).fault === 'peer';
    throw fetchError('ERR_DENIED', refusal, { cause, fault: isRefusal ? 'peer' : 'grant' });
  }
  if (verdict === false) throw fetchError('ERR_DENIED', refusal);
}

/** If this fails, or the reading of the body does, the caller aborts `signal`, which frees the connection. */
export async function exchange(
  first: Outgoing,
  { allowList, attached, clients, onRequest, maxBytes, maxRedirects }: ExchangeSettings,
  context: GrantContext,
  signal: AbortSignal,
): Promise<ChunkedAnswer> {
  let request = first;
  for (let redirects = 0; ; redirects++) {
    signal.throwIfAborted();
    request = { ...request, url: allowList.normalize(request.url) };
    const { url, method, redirect } = request;
    const isRedirect = redirects > 0;
    const allowedBy = allowList.check(method, url, isRedirect);
    const client = allowedBy[0] === PUBLIC ? clients.public : clients.listed;
    client.addresses.checkLiteral(url);
    if (onRequest) await untilAborted(askHook(onRequest, request, isRedirect, context), signal);

    const { headers: sent, echoes } = await untilAborted(attached.addTo(request, allowedBy, context), signal);
    const response = await client.send({ ...request, headers: sent }, signal);
    const { status, statusText, headers } = response;
    // Before a redirect too, whose location would carry the secret elsewhere.
    echoes.checkHead(response);

    const location = REDIRECT_STATUSES.includes(status) ? new Map(headers).get('location') : undefined;
    if (location === undefined || redirect === 'manual') {
      const body = echoes.checkBody(upTo(maxBytes, response.body), status);
      return { url: url.href, redirected: isRedirect, status, statusText, headers, body };
    }
    if (redirect === 'error') throw new TypeError('the server redirected, and redirect is "error"');
    if (redirects === maxRedirects) {
      throw fetchError('ERR_LIMIT', `more than ${maxRedirects} redirects, which is the grant's maxRedirects`);
    }
    response.discard();
    request = redirected(request, status, location);
  }
}
