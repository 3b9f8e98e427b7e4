/**
 * The public types of a gateway and of its client.
 * @module
 */
import type { ErrorCode } from '../../../shared/errors.js';
import type { Peer } from '../../core/api/types.js';
import type { Address } from './address.js';
import type { GatewayLimits } from './limits.js';

export interface GatewayClient {
  /** 32 bytes that only this client and the gateway hold. */
  key: Uint8Array;
  /** Each is `<peer>.<operation>` or `<peer>.*`. */
  operations: readonly string[];
}

/** What `admit` and grants get as `context` in a call that came through a gateway. */
export interface GatewayContext {
  readonly client: string;
}

/** Who may call what. */
export interface GatewayAccess {
  /** Peers from `host.load`, under the names that clients use. The gateway never closes them. */
  peers: Readonly<Record<string, Pick<Peer, 'digest' | 'operations'>>>;
  clients: Readonly<Record<string, GatewayClient>>;
}

/** Every text in it is one line of at most 256 bytes, with nothing that a terminal obeys. */
export interface GatewayLogEntry {
  /** ISO 8601, in UTC. */
  time: string;
  event:
    'call-failed' | 'work-dropped' | 'frame-refused' | 'handshake-refused' | 'connection-closed' | 'gateway';
  message: string;
  client?: string;
  peer?: string;
  operation?: string;
  requestId?: string;
  code?: ErrorCode;
  /** The `id` of the call's receipt. */
  callId?: string;
  /** Where in its source a peer failed, as `file:line:column`. */
  at?: string;
}

export interface ServeOptions extends GatewayAccess {
  listen: Address;
  limits?: GatewayLimits | undefined;
  /** It is not awaited, and a throw becomes a process warning. */
  log?: ((entry: GatewayLogEntry) => unknown) | undefined;
}

export interface Gateway extends AsyncDisposable {
  /** Where it listens, with the port that the system chose for 0. */
  readonly address: Address & { socket?: string; port?: number; host?: string };
  /**
   * Replaces peers and clients, and limits if they are given, or throws and changes nothing. Once it returns, no
   * new call goes to the former peers, so they may be closed.
   */
  update(options: GatewayAccess & Pick<ServeOptions, 'limits'>): void;
  /** Stops listening, finishes the calls in progress, refuses others as safe to retry, and ends every connection. */
  close(): Promise<void>;
}

export interface ConnectOptions {
  /** The name that the gateway knows this client by. */
  client: string;
  /** That client's 32 secret bytes. They are copied. */
  key: Uint8Array;
}

export interface ClientCallOptions {
  /** Rejects the call at once. If it has been sent, the gateway may still run it. */
  signal?: AbortSignal | undefined;
  /** The longest wait, connecting included: 1 to 60,000, which is the default. The peer's limits apply too. */
  timeoutMs?: number | undefined;
}

export interface ClientCallResult<Value = unknown> {
  value: Value;
  requestId: string;
}

export interface Client extends AsyncDisposable {
  /** Calls `<peer>.<operation>`. A failure is a `PeerwardError`. */
  call<Value = unknown>(
    operation: string,
    input?: unknown,
    options?: ClientCallOptions,
  ): Promise<ClientCallResult<Value>>;
  /** Lets the calls that were made finish, refuses new ones, and then closes the connections. */
  close(): Promise<void>;
}
