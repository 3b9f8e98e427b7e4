/**
 * Connections that have not finished the handshake. Anyone can open them, so they have their own limit and timeout. At
 * the limit the oldest is closed, so that stalled connections cannot keep a client out.
 * @module
 */
import type { Socket } from 'node:net';
import { messageOf } from '../../../shared/errors.js';
import { type Authorizer, ServerHandshake, type ServerStep } from './handshake/server.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import type { GatewayState } from './connection.js';

export type Accepted = Extract<ServerStep, { status: 'accepted' }>;

const REFUSALS: Record<Extract<ServerStep, { status: 'refused' }>['reason'], string> = {
  unknown_client: 'there is no such client',
  wrong_key: "it did not prove that it has this client's key",
  not_allowed: 'the client may not call this operation',
  no_operation: 'the peer has no such operation',
};

export class PendingHandshakes {
  /** Oldest first, each with its timeout. */
  readonly #waiting = new Map<Socket, NodeJS.Timeout>();
  readonly #state: GatewayState;
  readonly #onAccepted: (socket: Socket, step: Accepted) => void;
  readonly #authorizer: Authorizer = {
    keyOf: (client) => this.#state.access.keyOf(client),
    decide: (route) => {
      const { access, limits } = this.#state;
      const peer = access.peerFor(route);
      if (!peer) return access.mayCallAll(route) ? 'no_operation' : 'not_allowed';
      return {
        profile: peer.policy.profileOf(route.operation),
        // Not the peer's own, which a reload may change in the middle of a session.
        policyRef: 'policy:gateway',
        maxCalls: limits.inFlight,
        maxBytes: limits.bufferedMb * BYTES_PER_MB,
        idleMs: limits.idleMs,
      };
    },
  };

  constructor(state: GatewayState, onAccepted: (socket: Socket, step: Accepted) => void) {
    this.#state = state;
    this.#onAccepted = onAccepted;
  }

  add(socket: Socket): void {
    const { handshakes, handshakeMs } = this.#state.limits;
    for (const oldest of this.#waiting.keys()) {
      if (this.#waiting.size < handshakes) break;
      this.#reject(oldest, 'it was the oldest when limits.handshakes was reached');
    }
    const late = (): void =>
      this.#reject(socket, 'it did not finish the handshake within limits.handshakeMs');
    this.#waiting.set(socket, setTimeout(late, handshakeMs));

    const handshake = new ServerHandshake(this.#authorizer);
    const read = (chunk: Buffer): void => this.#read(socket, handshake, chunk);
    socket.on('data', read);
    // An error is followed by 'close', and there is nobody to tell.
    socket.on('error', () => undefined);
    socket.on('end', () => void (this.#waiting.has(socket) && socket.destroy()));
    socket.on('close', () => this.#remove(socket));
  }

  close(): void {
    for (const socket of this.#waiting.keys()) socket.destroy();
  }

  #read(socket: Socket, handshake: ServerHandshake, chunk: Buffer): void {
    if (socket.destroyed) return;
    let step: ServerStep;
    try {
      step = handshake.push(chunk);
    } catch (error) {
      return this.#reject(socket, messageOf(error));
    }
    if (step.status === 'continue') {
      if (step.send) socket.write(step.send);
      return;
    }
    socket.removeAllListeners('data');
    if (step.status === 'accepted') {
      this.#remove(socket);
      return this.#onAccepted(socket, step);
    }
    socket.end(step.send, () => socket.destroy());
    const note = { event: 'handshake-refused', message: REFUSALS[step.reason], ...step.hello } as const;
    this.#state.log.writeRateLimited(note);
  }

  #reject(socket: Socket, reason: string): void {
    this.#remove(socket);
    socket.destroy();
    this.#state.log.writeRateLimited({ event: 'handshake-refused', message: reason });
  }

  #remove(socket: Socket): void {
    clearTimeout(this.#waiting.get(socket));
    this.#waiting.delete(socket);
  }
}
