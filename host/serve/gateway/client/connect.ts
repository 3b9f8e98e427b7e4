/**
 * `connect`: a client of a gateway. It checks what it is given, and keeps a channel for each operation.
 * @module
 */
import { PeerwardError } from '../../../../shared/errors.js';
import { anInteger, checkOptions, type Rules } from '../../../../shared/options.js';
import { encodeValue } from '../../../../shared/values/encode.js';
import { nodeBase64 } from '../../../../shared/values/node-base64.js';
import { aKey, checkRequired } from '../../../../shared/wire/arguments.js';
import { isId } from '../../../../shared/wire/fields.js';
import { MAX_DEADLINE_MS } from '../../../../shared/wire/request.js';
import { abortError } from '../../../core/call/abort-watch.js';
import { CALL_RULES, DEFAULT_MAX_QUEUE, LOAD_RULES } from '../../../core/api/option-rules.js';
import { type Address, anAddress, netOptionsOf, parseAddress } from '../address.js';
import { Channel } from './channel.js';
import { RemoteCall } from './remote-call.js';
import type { Client, ClientCallOptions, ClientCallResult, ConnectOptions } from '../types.js';

const CONNECT_RULES: Rules<ConnectOptions> = { client: LOAD_RULES.name, key: aKey };

const CLIENT_CALL_RULES: Rules<ClientCallOptions> = {
  signal: CALL_RULES.signal,
  timeoutMs: anInteger(1, MAX_DEADLINE_MS),
};

function splitName(name: unknown): { peer: string; operation: string } {
  const [peer, ...rest] = typeof name === 'string' ? name.split('.') : [];
  const operation = rest.join('.');
  if (isId(peer) && isId(operation)) return { peer, operation };
  throw new PeerwardError('ERR_OPTIONS', 'name the operation as <peer>.<operation>, such as "pricing.quote"');
}

class GatewayClient implements Client {
  readonly #address: Address;
  readonly #name: string;
  readonly #key: Uint8Array;
  readonly #channels = new Map<string, Channel>();
  #unsettled = 0;
  #closing: Promise<void> | undefined;
  #onIdle: (() => void) | undefined;

  constructor(address: Address, { client, key }: ConnectOptions) {
    this.#address = address;
    this.#name = client;
    this.#key = new Uint8Array(key);
  }

  call<Value>(
    name: string,
    input?: unknown,
    options: ClientCallOptions = {},
  ): Promise<ClientCallResult<Value>> {
    return new Promise<ClientCallResult>((resolve, reject) => {
      checkOptions(options, CLIENT_CALL_RULES, 'client.call');
      if (this.#closing) throw new PeerwardError('ERR_CLOSED', 'the client is closed');
      if (options.signal?.aborted) throw abortError(options.signal);
      if (this.#unsettled >= DEFAULT_MAX_QUEUE) {
        throw new PeerwardError(
          'ERR_BUSY',
          `the client has ${DEFAULT_MAX_QUEUE} unfinished calls; await some before making more`,
        );
      }
      const text = encodeValue(input, 'input', nodeBase64);
      const channel = this.#channels.get(name) ?? this.#open(name);
      this.#unsettled++;
      channel.add(new RemoteCall(text, options, { resolve, reject, onSettled: this.#onSettled }));
    }) as Promise<ClientCallResult<Value>>;
  }

  close(): Promise<void> {
    return (this.#closing ??= this.#closeWhenIdle());
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #open(name: string): Channel {
    const hello = { client: this.#name, ...splitName(name) };
    const channel = new Channel({ address: this.#address, hello, key: this.#key }, () => {
      if (this.#channels.get(name) === channel) this.#channels.delete(name);
    });
    this.#channels.set(name, channel);
    return channel;
  }

  readonly #onSettled = (): void => {
    if (--this.#unsettled === 0) this.#onIdle?.();
  };

  async #closeWhenIdle(): Promise<void> {
    if (this.#unsettled > 0) await new Promise<void>((resolve) => (this.#onIdle = resolve));
    for (const channel of this.#channels.values()) channel.close();
  }
}

function addressFrom(given: Address | string | number): Address {
  if (typeof given === 'number') return { port: given };
  return typeof given === 'string' ? parseAddress(given) : given;
}

/**
 * Returns a client for the gateway at `address`. The client connects when you make the first call.
 * A string address is a socket's path, a port or `host:port`.
 *
 * @example
 * const client = connect('./peerward.sock', { client: 'shop', key });
 * const { value } = await client.call('pricing.quote', { cents: 1250 });
 */
export function connect(address: Address | string | number, options: ConnectOptions): Client {
  const parsed = addressFrom(address);
  checkRequired(parsed, anAddress, 'the address', 'connect');
  // Refuses a path that is too long now, and not at each call.
  netOptionsOf(parsed);
  if (typeof (options as Partial<Record<'key', unknown>> | undefined)?.key === 'string') {
    throw new PeerwardError(
      'ERR_OPTIONS',
      "connect: key must be a Uint8Array; decode hex with Buffer.from(text.trim(), 'hex')",
    );
  }
  checkOptions(options, CONNECT_RULES, 'connect');
  checkRequired(options.client, CONNECT_RULES.client, 'client', 'connect');
  checkRequired(options.key, aKey, 'key', 'connect');
  return new GatewayClient({ ...parsed }, options);
}
