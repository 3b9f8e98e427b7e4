/**
 * The HTTP client of one grant. Its sockets get their addresses from the guard itself, so there is no second
 * look-up whose answer could differ. It follows no redirect and uses no proxy.
 * @module
 */
import { lookup as systemLookup } from 'node:dns/promises';
import { isIP, type LookupFunction } from 'node:net';
import type { Response } from 'undici';
import type { AddressPolicy } from './addresses.js';
import type { FetchGrantOptions } from './options.js';
import type { Outgoing } from './request.js';

export type Send = (request: Outgoing, signal: AbortSignal) => Promise<Response>;

type Lookup = NonNullable<FetchGrantOptions['lookup']>;

/** For each origin. Further requests wait, which bounds the sockets and the bodies being read at once. */
const MOST_CONNECTIONS = 64;

async function askSystem(hostname: string): Promise<string[]> {
  const found = await systemLookup(hostname, { all: true });
  return found.map(({ address }) => address);
}

function guardedLookup(policy: AddressPolicy, lookup: Lookup): LookupFunction {
  const choose = async (hostname: string): Promise<string[]> =>
    policy.choose(hostname, await lookup(hostname));
  return (hostname, _options, callback) => {
    choose(hostname).then(
      (chosen) =>
        callback(
          null,
          chosen.map((address) => ({ address, family: isIP(address) })),
        ),
      (error: Error) => callback(error, []),
    );
  };
}

export async function createClient(policy: AddressPolicy, lookup: Lookup = askSystem): Promise<Send> {
  // Slow to load, so users of the other grants are spared it.
  const { Agent, fetch } = await import('undici');
  const dispatcher = new Agent({
    connections: MOST_CONNECTIONS,
    // The grant's own timer covers these.
    headersTimeout: 0,
    bodyTimeout: 0,
    // With autoSelectFamily a socket asks for a list of addresses, whatever the process's default.
    connect: { lookup: guardedLookup(policy, lookup), autoSelectFamily: true },
  });
  return ({ url, method, headers, body }, signal) =>
    fetch(url, { method, headers, body: body ?? null, signal, dispatcher, redirect: 'manual' });
}
