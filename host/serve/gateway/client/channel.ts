/**
 * The queue of calls to one operation. They wait here, unsealed, until a connection has room. A call that is still here
 * when a connection ends has not run, so it is sent on the next one.
 * @module
 */
import { connect, type Socket } from 'node:net';
import Denque from 'denque';
import type { PeerwardError } from '../../../../shared/errors.js';
import type { SessionOptions } from '../../../../shared/wire/scope.js';
import { type Address, netOptionsOf } from '../address.js';
import { ClientHandshake } from '../handshake/client.js';
import type { Route } from '../handshake/messages.js';
import type { Terms } from '../handshake/verdict.js';
import { Connection } from './connection.js';
import { refused, unreachable } from './failures.js';
import type { RemoteCall } from './remote-call.js';

interface Destination {
  address: Address;
  hello: Route;
  key: Uint8Array;
}

interface DialEvents {
  /** Takes the socket over. If it throws, the attempt has failed. */
  onAccepted(socket: Socket, terms: Terms, scope: SessionOptions): void;
  onFailed(error: PeerwardError): void;
}

/** Twice what a gateway allows by default, and so reached only when nothing answers. */
const HANDSHAKE_MS = 10_000;

/** Connects and does the handshake, then calls one of `events`. Destroying the returned socket ends the attempt. */
function dial({ address, hello, key }: Destination, events: DialEvents): Socket {
  const handshake = new ClientHandshake(hello, key);
  const socket = connect({ ...netOptionsOf(address), noDelay: true }).unref();
  let failure: PeerwardError | undefined;

  const onError = (error: Error): void => void (failure ??= unreachable(address, error));
  const giveUp = (): void => void socket.destroy(new Error(`no handshake within ${HANDSHAKE_MS} ms`));
  const timer = setTimeout(giveUp, HANDSHAKE_MS).unref();

  function onClose(): void {
    clearTimeout(timer);
    events.onFailed(failure ?? unreachable(address, undefined));
  }

  function onData(chunk: Buffer): void {
    try {
      const step = handshake.push(chunk);
      if (step.status === 'refused') throw refused(step.reason, hello);
      if (step.status === 'continue') return void (step.send && socket.write(step.send));
      events.onAccepted(socket, step.terms, step.scope);
      clearTimeout(timer);
      socket.off('data', onData).off('error', onError).off('close', onClose);
    } catch (error) {
      failure = error as PeerwardError;
      socket.destroy();
    }
  }

  socket.on('data', onData).on('error', onError).on('close', onClose).write(handshake.opening);
  return socket;
}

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
