/**
 * The grant behind a peer's global `fetch`.
 * @module
 */
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import type { FetchAnswer, FetchRequest } from '../../../shared/fetch-messages.js';
import { withTraits } from '../../core/seams/grant-traits.js';
import type { GrantContext } from '../../core/api/types.js';
import { readEnvelope } from '../envelope.js';
import { AddressPolicy } from './addresses.js';
import { AllowList } from './allow-list.js';
import { AttachedHeaders } from './attached-headers.js';
import { createClient } from './client.js';
import { exchange, type Terms } from './exchange.js';
import {
  DEFAULT_MAX_BYTES,
  DEFAULT_TIMEOUT_MS,
  FETCH_RULES,
  MOST_REDIRECTS,
  type FetchGrantOptions,
} from './options.js';
import { readRequest } from './request.js';

export type FetchGrant = (
  request: FetchRequest,
  context?: Pick<GrantContext, 'signal'>,
) => Promise<FetchAnswer>;

/** A refusal stays as it is. Anything else is a `TypeError`, as from any `fetch`. */
function failureFor(cause: unknown, origin: string): Error {
  if (cause instanceof PeerwardError) return cause;
  const { code } = Object(cause) as { code?: unknown };
  // The system's own message may name private addresses.
  const reason = typeof code === 'string' ? code : messageOf(cause);
  const error = new TypeError(`fetch failed for ${origin}: ${reason}`, { cause });
  return typeof code === 'string' ? Object.assign(error, { code }) : error;
}

/** Gives a peer a global `fetch` that reaches the listed origins and no others. */
export function fetchGrant(options: FetchGrantOptions): FetchGrant {
  const {
    allow,
    headers = [],
    allowAddresses = [],
    maxBytes = DEFAULT_MAX_BYTES,
    timeoutMs = DEFAULT_TIMEOUT_MS,
    maxRedirects = MOST_REDIRECTS,
    lookup,
  } = readEnvelope<FetchGrantOptions>(options, FETCH_RULES, ['allow'], 'fetchGrant');
  const allowList = new AllowList(allow);
  const attached = new AttachedHeaders(headers, allowList.origins);
  const addresses = new AddressPolicy(allowAddresses);
  const terms: Terms = { allowList, attached, maxBytes, maxRedirects };

  const send = createClient(addresses, lookup);

  const grant: FetchGrant = async (input, context) => {
    const request = readRequest(input);
    const own = new AbortController();
    const signal = AbortSignal.any(context?.signal ? [context.signal, own.signal] : [own.signal]);
    const timer = setTimeout(() => {
      const message = `fetch: no whole response within ${timeoutMs} ms; raise the grant's timeoutMs`;
      own.abort(new PeerwardError('ERR_LIMIT', message));
    }, timeoutMs);
    try {
      return await exchange(request, terms, send, signal);
    } catch (thrown) {
      signal.throwIfAborted();
      own.abort();
      throw failureFor(thrown, request.url.origin);
    } finally {
      clearTimeout(timer);
    }
  };

  return withTraits(grant, {
    reach: { hosts: allowList.origins, folders: [], commands: [], secrets: attached.secretNames },
    secretValues: attached.secretValues,
    global: 'fetch',
  });
}
