/**
 * The link to NATS, which promises no delivery: a message is lost while either end is away, and the client
 * empties its buffer at each try to reconnect. So nothing is published while the link is down.
 * @module
 */
import { clearTimeout, setTimeout } from 'node:timers';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { Msg, NatsConnection, Subscription } from '@nats-io/transport-node';
import { messageOf } from '../../../shared/errors.js';
import { dial, unref } from './client.js';
import type { ClusterOptions } from './options.js';

const FLUSH_MS = 1000;

/** The wait before each new try to subscribe. */
const RESUBSCRIBE_MS = 500;

/** The server's two ways to refuse a subscription. Neither ends the connection. */
const SUBSCRIPTION_REFUSED = /permissions violation for subscription|maximum subscriptions exceeded/i;

export interface Listener {
  subjects: string[];
  onMessage(subject: string, bytes: Uint8Array): void;
  /** The link is up, for the first time or again. */
  onUp(): void;
}

/** Gives up after a while, since the client waits for ever on a link that is down. */
async function flush(connection: NatsConnection): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, FLUSH_MS)));
  await Promise.race([connection.flush().catch(() => undefined), late]);
  clearTimeout(timer);
}

export class Broker {
  isUp = false;
  /** What last went wrong with the link, until it is up again. */
  problem: Error | undefined;
  /** Of the server that it last reached. */
  maxPayload = Infinity;
  readonly #options: ClusterOptions;
  readonly #listener: Listener;
  #connection: NatsConnection | undefined;
  #dialling: Promise<void> | undefined;
  #subscriptions: Subscription[] = [];
  /** The connection on which a subscription was refused, until all of them are accepted again. */
  #deafConnection: NatsConnection | undefined;
  #refusals = 0;

  constructor(options: ClusterOptions, listener: Listener) {
    this.#options = options;
    this.#listener = listener;
  }

  get isReconnecting(): boolean {
    return this.#connection !== undefined && !this.isUp;
  }

  /** Why nobody can be reached, if the broker is the cause. */
  describeProblem(): string | undefined {
    if (this.isUp && !this.problem) return undefined;
    const servers = [this.#options.servers].flat().join(', ');
    const cause = this.problem ? messageOf(this.problem) : 'no connection';
    return `NATS at ${servers} cannot be used (${cause})`;
  }

  /** Does nothing while there is a connection, which mends itself. It never rejects: see `problem`. */
  connect(): Promise<void> {
    if (!this.#connection) this.#dialling ??= this.#dial().finally(() => (this.#dialling = undefined));
    return this.#dialling ?? Promise.resolve();
  }

  publish(subject: string, bytes: Uint8Array): void {
    try {
      if (this.isUp) this.#connection?.publish(subject, bytes);
    } catch (error) {
      this.problem = error as Error;
    }
  }

  /** Waits for the server to take what has been sent, so that `problem` shows what it refused. */
  async flush(): Promise<void> {
    if (this.#connection && this.isUp) await flush(this.#connection);
  }

  /** Holds only until the client's next ping. */
  letNodeExit(): void {
    if (this.#connection) unref(this.#connection);
  }

  /** It can connect again afterwards. Sessions have ended by now, so the client's own `drain` has nothing to save. */
  async close(): Promise<void> {
    await this.#dialling;
    await this.flush();
    const connection = this.#connection;
    this.#connection = undefined;
    this.isUp = false;
    await connection?.close();
  }

  async #dial(): Promise<void> {
    try {
      this.#connection = await dial(this.#options);
    } catch (error) {
      this.problem = error as Error;
      return;
    }
    this.#subscribe(this.#connection);
    void this.#follow(this.#connection);
    this.#up(this.#connection);
  }

  #subscribe(connection: NatsConnection): void {
    // With a callback the client queues nothing, so it cannot be a slow consumer by itself.
    const callback = (error: Error | null, message: Msg): void => {
      if (error) this.problem = error;
      else this.#listener.onMessage(message.subject, message.data);
    };
    this.#subscriptions = this.#listener.subjects.map((subject) =>
      connection.subscribe(subject, { callback }),
    );
  }

  #noteError(connection: NatsConnection, error: Error): void {
    this.problem = error;
    if (!SUBSCRIPTION_REFUSED.test(error.message)) return;
    this.#refusals++;
    // An end that cannot hear must not speak either, or the others would go on sending it work.
    this.isUp = false;
    if (this.#deafConnection === connection) return;
    this.#deafConnection = connection;
    void this.#subscribeUntilAccepted(connection);
  }

  /** The client never repeats a subscription that was refused. */
  async #subscribeUntilAccepted(connection: NatsConnection): Promise<void> {
    const isInUse = (): boolean => connection === this.#connection && !connection.isClosed();
    let isAccepted = false;
    while (!isAccepted) {
      await sleep(RESUBSCRIBE_MS, undefined, { ref: false });
      if (!isInUse()) return;
      isAccepted = await this.#trySubscribing(connection);
    }
    if (!isInUse()) return;
    this.#deafConnection = undefined;
    this.#up(connection);
  }

  /** Renews every subscription, since the server does not always say which one it refused. */
  async #trySubscribing(connection: NatsConnection): Promise<boolean> {
    const refusalsBefore = this.#refusals;
    try {
      for (const subscription of this.#subscriptions) subscription.unsubscribe();
      this.#subscribe(connection);
      await connection.flush();
    } catch {
      // The link is down.
      return false;
    }
    // The server sends a refusal before it answers the flush, but the client reports it a moment later.
    await nextTurn();
    return this.#refusals === refusalsBefore;
  }

  async #follow(connection: NatsConnection): Promise<void> {
    for await (const status of connection.status()) {
      if (connection !== this.#connection) return;
      if (status.type === 'reconnect') this.#up(connection);
      else if (status.type === 'disconnect') this.isUp = false;
      else if (status.type === 'error') this.#noteError(connection, status.error);
    }
    // The client gives up on credentials that are refused twice.
    if (connection !== this.#connection) return;
    this.#connection = undefined;
    this.isUp = false;
  }

  #up(connection: NatsConnection): void {
    if (connection === this.#deafConnection) return;
    this.isUp = true;
    this.problem = undefined;
    this.maxPayload = connection.info?.max_payload ?? this.maxPayload;
    this.#listener.onUp();
  }
}
