/**
 * The public types of a gateway's client.
 * @module
 */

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
