/**
 * The writing side of a connection. Replies that are ready in one iteration of the event loop share one write.
 * @module
 */
import type { Socket } from 'node:net';

export const NO_BYTES = Buffer.alloc(0);

export class Replies {
  /** When the client last read replies, or when replies began to wait for it. */
  lastProgressAt = performance.now();
  isHolding = false;
  readonly #socket: Socket;
  readonly #onTaken: () => void;

  constructor(socket: Socket, onTaken: () => void) {
    this.#socket = socket;
    this.#onTaken = onTaken;
  }

  get unsentBytes(): number {
    return this.#socket.writableLength;
  }

  send(reply: Uint8Array): void {
    const socket = this.#socket;
    if (!socket.writable) return;
    if (socket.writableLength === 0) this.lastProgressAt = performance.now();
    if (socket.writableCorked === 0) {
      socket.cork();
      setImmediate(this.#flush);
    }
    socket.write(reply);
  }

  /** Keeps further replies back until `release`. */
  hold(): void {
    if (!this.isHolding) this.#socket.cork();
    this.isHolding = true;
  }

  release(): void {
    if (!this.isHolding) return;
    this.isHolding = false;
    this.#flush();
  }

  readonly #flush = (): void => {
    // One callback for the batch, on an empty write at its end.
    if (this.#socket.writable) this.#socket.write(NO_BYTES, this.#taken);
    this.#socket.uncork();
  };

  readonly #taken = (): void => {
    this.lastProgressAt = performance.now();
    this.#onTaken();
  };
}
