/**
 * Opens a socket to a gateway and goes through the handshake.
 * @module
 */
import { connect, type Socket } from 'node:net';
import type { PeerwardError } from '../../../../shared/errors.js';
import type { SessionOptions } from '../../../../shared/wire/scope.js';
import { ClientHandshake } from '../handshake/client.js';
import type { Route } from '../handshake/messages.js';
import type { Terms } from '../handshake/verdict.js';
import { type Address, netOptionsOf } from '../address.js';
import { refused, unreachable } from './failures.js';

export interface Destination {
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

/** Calls one of `events`, asynchronously. Destroying the returned socket ends the attempt. */
export function dial({ address, hello, key }: Destination, events: DialEvents): Socket {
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
