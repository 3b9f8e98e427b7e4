/**
 * The grant behind a peer's global `fetch`.
 * @module
 */
import { Buffer } from 'node:buffer';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import type { FetchAnswer, FetchRequest } from '../../../shared/fetch-messages.js';
import { withTraits } from '../../core/seams/grant-traits.js';
import type { GrantContext } from '../../core/api/types.js';
import { PUBLIC } from '../../support/origin-patterns.js';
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

async function collect(body: AsyncIterable<Buffer>): Promise<Uint8Array> {
  const chunks: Buffer[] = [];
  for await (const chunk of body) chunks.push(chunk);
  return new Uint8Array(Buffer.concat(chunks));
}

/** Gives a peer a global `fetch` that reaches what `allow` lists and nothing else. */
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

  const grant: FetchGrant = async (input, context) => {
    const request = readRequest(input);
    const own = new AbortController();
    const signal = AbortSignal.any(context?.signal ? [context.signal, own.signal] : [own.signal]);
    const timer = setTimeout(() => {
      const message = `fetch: no whole response within ${timeoutMs} ms; raise the grant's timeoutMs`;
      own.abort(new PeerwardError('ERR_LIMIT', message));
    }, timeoutMs);
    try {
      // An application may call the grant by itself, with no call around it.
      const ofCall = (context?.signal ? context : { ...context, signal }) as GrantContext;
      const answer = await exchange(request, exchangeSettings, ofCall, signal);
      return { ...answer, body: await collect(answer.body) };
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
