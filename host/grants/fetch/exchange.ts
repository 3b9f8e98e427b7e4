/**
 * Carries one request through its redirects to the last byte of its answer. The server is trusted no more
 * than the peer.
 * @module
 */
import { Buffer } from 'node:buffer';
import { REDIRECT_STATUSES, type FetchAnswer } from '../../../shared/fetch-messages.js';
import type { AllowList } from './allow-list.js';
import type { AttachedHeaders } from './attached-headers.js';
import type { Send } from './client.js';
import { fetchError, readUrl, type Outgoing } from './request.js';

interface ExchangeSettings {
  allowList: AllowList;
  attached: AttachedHeaders;
  send: Send;
  maxBytes: number;
  maxRedirects: number;
}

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

async function readBody(body: AsyncIterable<Buffer>, maxBytes: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > maxBytes) {
      throw fetchError(
        'ERR_LIMIT',
        `the response has more than ${maxBytes} bytes; ask for less, or raise the grant's maxBytes`,
      );
    }
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** If this fails the caller aborts `signal`, which frees a body that was left unread. */
export async function exchange(
  first: Outgoing,
  { allowList, attached, send, maxBytes, maxRedirects }: ExchangeSettings,
  signal: AbortSignal,
): Promise<FetchAnswer> {
  let request = first;
  for (let redirects = 0; ; redirects++) {
    const { url, method, redirect } = request;
    allowList.check(method, url, redirects > 0);
    const response = await send({ ...request, headers: attached.addTo(request.headers, url.origin) }, signal);
    const { status, statusText, headers } = response;
    // Before a redirect too, whose location would carry the secret elsewhere.
    attached.refuseEchoInHead(response);

    const location = REDIRECT_STATUSES.includes(status) ? new Map(headers).get('location') : undefined;
    if (location === undefined || redirect === 'manual') {
      const body = await readBody(response.body, maxBytes);
      attached.refuseEcho(body.toString('latin1'), status);
      return {
        url: url.href,
        redirected: redirects > 0,
        status,
        statusText,
        headers,
        body: new Uint8Array(body),
      };
    }
    if (redirect === 'error') throw new TypeError('the server redirected, and redirect is "error"');
    if (redirects === maxRedirects) {
      throw fetchError('ERR_LIMIT', `more than ${maxRedirects} redirects, the grant's maxRedirects`);
    }
    response.discard();
    request = redirected(request, status, location);
  }
}
