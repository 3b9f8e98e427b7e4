/**
 * One connection to NATS, which promises no delivery: a message is lost while either end is away, and the client
 * empties its buffer at each try to reconnect. So nothing is published while the link is down.
 * @module
 */
import type * as Nats from '@nats-io/transport-node';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import type { ClusterOptions } from './options.js';

const CLIENT_SETTINGS = {
  name: 'peerward',
  timeout: 3000,
  maxReconnectAttempts: -1,
  reconnectTimeWait: 250,
  reconnectJitterTLS: 100,
  // A link that has died in silence is given up after three of these.
  pingInterval: 2000,
} satisfies Nats.ConnectionOptions;

const LAST_FLUSH_MS = 1000;

export interface Listener {
  subjects: string[];
  onMessage(subject: string, bytes: Uint8Array): void;
  /** The link is up, for the first time or again. */
  onUp(): void;
  onDown?(): void;
}

/** The client has no way to let Node exit while it is connected. */
interface Handles {
  protocol?: { transport?: { socket?: { unref(): void } }; heartbeats?: { timer?: { unref(): void } } };
}

export async function importClient(): Promise<typeof Nats> {
  try {
    return await import('@nats-io/transport-node');
  } catch (cause) {
    const message = 'the NATS client is not installed; run "npm install @nats-io/transport-node"';
    throw new PeerwardError('ERR_OPTIONS', message, { cause });
  }
}

export class Broker {
  isUp = false;
  /** What last went wrong with the link, until it is up again. */
  problem: Error | undefined;
  readonly #options: ClusterOptions;
  readonly #listener: Listener;
  #connection: Nats.NatsConnection | undefined;
  #dialling: Promise<void> | undefined;

  constructor(options: ClusterOptions, listener: Listener) {
    this.#options = options;
    this.#listener = listener;
  }

  get isReconnecting(): boolean {
    return this.#connection !== undefined && !this.isUp;
  }

  get maxPayload(): number | undefined {
    return this.#connection?.info?.max_payload;
  }

  /** Why nobody can be reached, if the broker is the cause. */
  describeProblem(): string | undefined {
    if (this.isUp && !this.problem) return undefined;
    const servers = [this.#options.servers].flat().join(', ');
    return `NATS at ${servers} cannot be used (${this.problem ? messageOf(this.problem) : 'the connection was lost'})`;
  }

  /** Does nothing while there is a connection, which mends itself. It never rejects: see `problem`. */
  connect(): Promise<void> {
    if (this.#connection) return Promise.resolve();
    return (this.#dialling ??= this.#dial()
      .catch((error: Error) => void (this.problem = error))
      .finally(() => (this.#dialling = undefined)));
  }

  publish(subject: string, bytes: Uint8Array): void {
    try {
      if (this.isUp) this.#connection?.publish(subject, bytes);
    } catch (error) {
      this.problem = error as Error;
    }
  }

  /** The client replaces its timer at each ping, so this has to be repeated. */
  letNodeExit(): void {
    const { protocol } = (this.#connection ?? {}) as Handles;
    protocol?.transport?.socket?.unref();
    protocol?.heartbeats?.timer?.unref();
  }

  /** It can connect again afterwards. The client's own `drain` would wait for ever on a link that is down. */
  async close(): Promise<void> {
    await this.#dialling;
    const [connection, wasUp] = [this.#connection, this.isUp];
    this.#connection = undefined;
    this.isUp = false;
    if (!connection) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, wasUp ? LAST_FLUSH_MS : 0);
      const done = (): void => (clearTimeout(timer), resolve());
      connection.flush().then(done, done);
    });
    await connection.close();
  }

  async #dial(): Promise<void> {
    const { connect, credsAuthenticator } = await importClient();
    const { servers, user, pass, token, tls, creds } = this.#options;
    const authenticator =
      creds === undefined ? this.#options.authenticator : credsAuthenticator(Buffer.from(creds));
    const given = Object.entries({ user, pass, token, tls, authenticator }).filter(
      ([, value]) => value !== undefined,
    );
    const connection = await connect({
      ...CLIENT_SETTINGS,
      servers: [servers].flat(),
      ...Object.fromEntries(given),
    });
    this.#connection = connection;
    // With a callback the client queues nothing, so it cannot be a slow consumer by itself.
    const callback = (error: Error | null, message: Nats.Msg): void => {
      if (error) this.problem = error;
      else this.#listener.onMessage(message.subject, message.data);
    };
    for (const subject of this.#listener.subjects) connection.subscribe(subject, { callback });
    void this.#follow(connection);
    this.#up();
  }

  async #follow(connection: Nats.NatsConnection): Promise<void> {
    for await (const status of connection.status()) {
      if (connection !== this.#connection) return;
      if (status.type === 'reconnect') this.#up();
      else if (status.type === 'disconnect') this.#down();
      else if (status.type === 'error') this.problem = status.error;
    }
    // The client gives up on credentials that are refused twice.
    if (connection !== this.#connection) return;
    this.#connection = undefined;
    this.#down();
  }

  #up(): void {
    this.isUp = true;
    this.problem = undefined;
    this.#listener.onUp();
  }

  #down(): void {
    if (this.isUp) this.#listener.onDown?.();
    this.isUp = false;
  }
}
