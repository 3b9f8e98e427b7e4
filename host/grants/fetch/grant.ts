/**
 * The grant behind a peer's global `fetch`.
 * @module
 */
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import type { FetchAnswer, FetchRequest } from '../../../shared/fetch-messages.js';
import { withTraits } from '../../core/seams/grant-traits.js';
import type { GrantContext } from '../../core/api/types.js';
import { readOptions } from '../options.js';
import { AddressPolicy } from './addresses.js';
import { AllowList } from './allow-list.js';
import { AttachedHeaders } from './attached-headers.js';
import { createClient } from './client.js';
import { exchange } from './exchange.js';
import { FETCH_OPTIONS, type FetchGrantOptions } from './options.js';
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
  const settings = readOptions(options, FETCH_OPTIONS, 'fetchGrant');
  const { timeoutMs, maxBytes, maxRedirects } = settings;
  const allowList = new AllowList(settings.allow);
  const attached = new AttachedHeaders(settings.headers, allowList.origins);
  const send = createClient(new AddressPolicy(settings.allowAddresses), settings.lookup);

  const grant: FetchGrant = async (input, context) => {
    const request = readRequest(input);
    const own = new AbortController();
    const signal = AbortSignal.any(context?.signal ? [context.signal, own.signal] : [own.signal]);
    const timer = setTimeout(() => {
      const message = `fetch: no whole response within ${timeoutMs} ms; raise the grant's timeoutMs`;
      own.abort(new PeerwardError('ERR_LIMIT', message));
    }, timeoutMs);
    try {
      return await exchange(request, { allowList, attached, send, maxBytes, maxRedirects }, signal);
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
