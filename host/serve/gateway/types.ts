/**
 * The public types of a gateway and of its client.
 * @module
 */
import type { ErrorCode } from '../../../shared/errors.js';
import type { Peer } from '../../core/api/types.js';
import type { Address } from './address.js';
import type { GatewayLimits } from './limits.js';

/** A program that may connect to a gateway. */
export interface GatewayClient {
  /** The client's secret key: 32 random bytes that no other client has. */
  key: Uint8Array;
  /** The operations that the client may call, each written as `<peer>.<operation>` or `<peer>.*`. */
  operations: readonly string[];
}

/** The `context` that `admit` and grants receive for a call that came through a gateway. */
export interface GatewayContext {
  /** The name of the client that made the call. */
  readonly client: string;
}

/** The peers that a gateway serves, and the clients that may call them. */
export interface GatewayAccess {
  /** Peers from `host.load`, under the names that clients use. The gateway never closes them. */
  peers: Readonly<Record<string, Pick<Peer, 'digest' | 'operations'>>>;
  /** The clients that may connect, by name. */
  clients: Readonly<Record<string, GatewayClient>>;
}

/** One entry of a gateway's log. Each string is one line of at most 256 bytes, with no control characters. */
export interface GatewayLogEntry {
  /** When it happened, as ISO 8601 in UTC. */
  time: string;
  /** What happened. See docs/reference/gateway.md#the-log. */
  event:
    'call-failed' | 'work-dropped' | 'frame-refused' | 'handshake-refused' | 'connection-closed' | 'gateway';
  /** The reason, in words. For a failed call it may quote the peer's error. */
  message: string;
  /** The client's name. */
  client?: string;
  /** The name of the peer that the connection is for. */
  peer?: string;
  /** The operation that the connection is for. */
  operation?: string;
  /** The request's id, which the client also sees. */
  requestId?: string;
  /** The error code of a failed call. */
  code?: ErrorCode;
  /** The `id` of the call's receipt. */
  callId?: string;
  /** Where in its source a peer failed, as `file:line:column`. */
  at?: string;
}

/** The options of `serve`. */
export interface ServeOptions extends GatewayAccess {
  /** Where to listen. `{ socket }` works only on the main thread. Port 0 lets the system choose a port. */
  listen: Address;
  /** Limits on connections, timeouts and buffers. */
  limits?: GatewayLimits | undefined;
  /** Receives each log entry. It is not awaited. If it throws, peerward emits a process warning. */
  log?: ((entry: GatewayLogEntry) => unknown) | undefined;
}

/** A running gateway, as returned by `serve`. */
export interface Gateway extends AsyncDisposable {
  /** The address that the gateway listens on. If you asked for port 0, this has the actual port. */
  readonly address: Address & { socket?: string; port?: number; host?: string };
  /**
   * Replaces the peers and clients, and the limits if you pass them. If it throws, nothing has changed.
   * After it returns, no new call goes to the old peers, so you can close them.
   */
  update(options: GatewayAccess & Pick<ServeOptions, 'limits'>): void;
  /** Stops listening, finishes the calls in progress, refuses others as safe to retry, and ends every connection. */
  close(): Promise<void>;
}

/** The credentials that `connect` uses. */
export interface ConnectOptions {
  /** The name that the gateway knows this client by. */
  client: string;
  /** The client's 32-byte key. To decode a key file, use `Buffer.from(text.trim(), 'hex')`. */
  key: Uint8Array;
}

/** The options of `client.call`. */
export interface ClientCallOptions {
  /** Rejects the call at once. If it has been sent, the gateway may still run it. */
  signal?: AbortSignal | undefined;
  /** How long to wait, including the time to connect. The default and the maximum are 60,000. */
  timeoutMs?: number | undefined;
}

/** The result of `client.call`. The call's logs and receipt stay with the gateway. */
export interface ClientCallResult<Value = unknown> {
  /** What the operation returned. */
  value: Value;
  /** The id that identifies this call in the gateway's log. */
  requestId: string;
}

/** A client of a gateway, as returned by `connect`. */
export interface Client extends AsyncDisposable {
  /** Calls an operation, named as `<peer>.<operation>`. Rejects with a `PeerwardError` if the call fails. */
  call<Value = unknown>(
    operation: string,
    input?: unknown,
    options?: ClientCallOptions,
  ): Promise<ClientCallResult<Value>>;
  /** Refuses new calls, waits for the unfinished ones, and then closes the connections. */
  close(): Promise<void>;
}
