/**
 * The queue of calls to one operation. They wait here, unsealed, until a connection has room. A call that is still here
 * when a connection ends has not run, so it is sent on the next one.
 * @module
 */
import type { Socket } from 'node:net';
import Denque from 'denque';
import { Connection } from './connection.js';
import { type Destination, dial } from './dial.js';
import type { RemoteCall } from './remote-call.js';

export class Channel {
  readonly #destination: Destination;
  readonly #onUnused: () => void;
  readonly #waiting = new Denque<RemoteCall>();
  /** Connections that take no new calls, but still await replies. */
  readonly #retired = new Set<Connection>();
  #current: Connection | undefined;
  #dialling: Socket | undefined;
  #isScheduled = false;

  /** `onUnused` is called when the channel has neither a call nor a connection. */
  constructor(destination: Destination, onUnused: () => void) {
    this.#destination = destination;
    this.#onUnused = onUnused;
  }

  add(call: RemoteCall): void {
    this.#waiting.push(call);
    this.#schedule();
  }

  /** Closes the connections. Every call must have settled. */
  close(): void {
    this.#dialling?.destroy();
    this.#current?.closeIfDone();
    for (const connection of this.#retired) connection.closeIfDone();
  }

  /** The calls that are made in one iteration of the event loop are written together. */
  #schedule(): void {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    const advance = (): void => {
      this.#isScheduled = false;
      this.#advance();
    };
    // Between two immediates Node polls its sockets, and so learns if the gateway is closing this one.
    setImmediate(() => setImmediate(advance));
  }

  #advance(): void {
    for (const connection of this.#retired) {
      connection.closeIfDone();
      if (connection.isClosed) this.#retired.delete(connection);
    }
    if (this.#current && !this.#current.isUsable) {
      this.#current.closeIfDone();
      if (!this.#current.isClosed) this.#retired.add(this.#current);
      this.#current = undefined;
    }

    this.#dropSettled();
    if (this.#current) return this.#current.sendFrom(this.#next);
    if (this.#dialling) return;
    if (!this.#waiting.isEmpty()) this.#dial();
    else if (this.#retired.size === 0) this.#onUnused();
  }

  #dropSettled(): void {
    while (this.#waiting.peekFront()?.isSettled) this.#waiting.shift();
  }

  readonly #next = (): RemoteCall | undefined => {
    this.#dropSettled();
    return this.#waiting.shift();
  };

  #dial(): void {
    this.#dialling = dial(this.#destination, {
      onAccepted: (socket, terms, scope) => {
        this.#current = new Connection(socket, terms, scope, () => this.#schedule());
        this.#dialling = undefined;
        // Sent at once, so that a gateway that closes every connection fails the calls and is not dialled for ever.
        this.#current.sendFrom(this.#next);
      },
      onFailed: (error) => {
        this.#dialling = undefined;
        for (let call = this.#next(); call; call = this.#next()) call.fail(error);
        this.#schedule();
      },
    });
  }
}
