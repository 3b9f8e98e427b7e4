/**
 * The link to NATS, which promises no delivery: a message is lost while either end is away, and the client
 * empties its buffer at each try to reconnect. So nothing is published while the link is down.
 * @module
 */
import { clearTimeout, setTimeout } from 'node:timers';
import type { Msg, NatsConnection } from '@nats-io/transport-node';
import { messageOf } from '../../../shared/errors.js';
import { dial, unref } from './client.js';
import type { ClusterOptions } from './options.js';

const FLUSH_MS = 1000;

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
    // With a callback the client queues nothing, so it cannot be a slow consumer by itself.
    const callback = (error: Error | null, message: Msg): void => {
      if (error) this.problem = error;
      else this.#listener.onMessage(message.subject, message.data);
    };
    for (const subject of this.#listener.subjects) this.#connection.subscribe(subject, { callback });
    void this.#follow(this.#connection);
    this.#up(this.#connection);
  }

  async #follow(connection: NatsConnection): Promise<void> {
    for await (const status of connection.status()) {
      if (connection !== this.#connection) return;
      if (status.type === 'reconnect') this.#up(connection);
      else if (status.type === 'disconnect') this.isUp = false;
      else if (status.type === 'error') this.problem = status.error;
    }
    // The client gives up on credentials that are refused twice.
    if (connection !== this.#connection) return;
    this.#connection = undefined;
    this.isUp = false;
  }

  #up(connection: NatsConnection): void {
    this.isUp = true;
    this.problem = undefined;
    this.maxPayload = connection.info?.max_payload ?? this.maxPayload;
    this.#listener.onUp();
  }
}
