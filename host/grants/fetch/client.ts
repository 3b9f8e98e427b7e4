/**
 * An HTTP client of one grant. Its sockets connect to the addresses that were checked, so there is no second
 * look-up whose answer could differ. It follows no redirect and uses no proxy.
 *
 * It is built on `node:http`, because loading undici changes the dispatcher behind the application's `fetch`.
 * @module
 */
import { Buffer } from 'node:buffer';
import { lookup as systemLookup } from 'node:dns/promises';
import type { AgentOptions, ClientRequest, IncomingMessage } from 'node:http';
import { isIP, type LookupFunction } from 'node:net';
import type { HeaderPair } from '../../../shared/fetch-messages.js';
import type { AddressPolicy } from './addresses.js';
import type { FetchGrantOptions } from './options.js';
import type { Outgoing } from './request.js';
import { joinHeaders, readResponse, type Incoming } from './response.js';

export interface Client {
  readonly addresses: AddressPolicy;
  send(request: Outgoing, signal: AbortSignal): Promise<Incoming>;
}

type Lookup = NonNullable<FetchGrantOptions['lookup']>;

/** For each origin. Further requests wait, which bounds the sockets and the bodies being read at once. */
const MOST_CONNECTIONS = 64;

/** An idle connection is closed after this long, which is sooner than common servers close it. */
const IDLE_MS = 4000;

/** What Node's own `fetch` sends, unless the request says otherwise. */
const DEFAULT_HEADERS: HeaderPair[] = [
  ['accept', '*/*'],
  ['accept-language', '*'],
  ['user-agent', 'node'],
];

async function askSystem(hostname: string): Promise<string[]> {
  const found = await systemLookup(hostname, { all: true });
  return found.map(({ address }) => address);
}

function checkedLookup(policy: AddressPolicy, lookup: Lookup): LookupFunction {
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

function headersFor({ headers, body }: Outgoing): Map<string, string> {
  const all = new Map(DEFAULT_HEADERS);
  if (typeof body === 'string') all.set('content-type', 'text/plain;charset=UTF-8');
  for (const [name, value] of joinHeaders(headers)) all.set(name, value);
  // A part of a compressed body could not be decompressed.
  all.set('accept-encoding', all.has('range') ? 'identity' : 'gzip, deflate, br');
  if (body !== undefined) all.set('content-length', String(Buffer.byteLength(body)));
  return all;
}

function responseTo(request: ClientRequest, signal: AbortSignal): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    // A request that is waiting for a connection would report its abort only when it got one.
    const onAbort = (): void => reject(signal.reason as Error);
    signal.addEventListener('abort', onAbort);
    request.on('response', resolve).on('error', reject);
    request.on('close', () => {
      signal.removeEventListener('abort', onAbort);
      reject(new Error('the connection closed with no response'));
    });
  });
}

export function createClient(policy: AddressPolicy, lookup: Lookup = askSystem): Client {
  // An `import` of `node:http` would load undici too, from Node 22 on.
  const http = process.getBuiltinModule('node:http');
  const https = process.getBuiltinModule('node:https');
  const options: AgentOptions = {
    keepAlive: true,
    maxSockets: MOST_CONNECTIONS,
    timeout: IDLE_MS,
    lookup: checkedLookup(policy, lookup),
    // With this a socket asks for a list of addresses, whatever the process's default.
    autoSelectFamily: true,
  };
  const plain = { start: http.request, agent: new http.Agent(options) };
  const secure = { start: https.request, agent: new https.Agent(options) };

  const send: Client['send'] = async (outgoing, signal) => {
    signal.throwIfAborted();
    const { url, method, body } = outgoing;
    const { start, agent } = url.protocol === 'https:' ? secure : plain;
    const request = start(url, { method, agent, signal, insecureHTTPParser: false });
    const response = responseTo(request, signal);
    for (const [name, value] of headersFor(outgoing)) request.setHeader(name, value);
    // With a string for a body, Node would write the headers as UTF-8 too.
    request.end(typeof body === 'string' ? Buffer.from(body) : body);
    return readResponse(await response);
  };
  return { addresses: policy, send };
}
