/**
 * A connection that has proved its key: it reads frames while there is room, and writes each reply when it is
 * ready. The session, and so the sequence, belongs to it and not to the peer, which a reload may replace.
 * @module
 */
import type { Socket } from 'node:net';
import Denque from 'denque';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { BYTES_PER_MB } from '../../shared/limits.js';
import { locationOf } from '../../shared/source-location.js';
import { FrameSplitter } from '../../shared/wire/frame-stream.js';
import type { PeerSession } from '../../shared/wire/peer-session.js';
import { profiles } from '../../shared/wire/profiles.js';
import type { LoadedPeer } from '../core/loaded-peer.js';
import { type AnswerOptions, answerRequest } from '../core/peer.js';
import type { Access, Route } from './access.js';
import type { SettledLimits } from './limits.js';
import type { GatewayLog, Note } from './log.js';
import type { Holder, PartialFrames } from './partial-frames.js';
import { NO_BYTES, Replies } from './replies.js';
import type { GatewayContext } from './types.js';

/** To close with bytes unread resets a connection, which can lose replies. So the client may close first. */
const LINGER_MS = 1000;

/** What all the connections of a gateway have in common. */
export interface GatewayState {
  access: Access;
  limits: SettledLimits;
  readonly log: GatewayLog;
  readonly partials: PartialFrames;
}

export interface Admitted {
  route: Route;
  /** The client's own key, which a reload may withdraw. */
  key: Buffer;
  peer: LoadedPeer;
  session: PeerSession;
}

export class Connection implements Holder {
  readonly route: Route;
  readonly #socket: Socket;
  readonly #state: GatewayState;
  /** As they were at its handshake, which told the client some of them. */
  readonly #limits: SettledLimits;
  readonly #key: Buffer;
  readonly #session: PeerSession;
  readonly #replies: Replies;
  readonly #gone = new AbortController();
  readonly #options: AnswerOptions;
  /** Whole frames that wait for room. The socket is not read meanwhile. */
  readonly #waiting = new Denque<Uint8Array>();
  #peer: LoadedPeer;
  /** Absent once the connection is draining. */
  #splitter: FrameSplitter | undefined;
  #calls = 0;
  #requestBytes = 0;
  /** When the unfinished frame began or, without one, when the last whole frame came. */
  #frameAt = performance.now();
  #drainingSince = Infinity;
  #hasRefused = false;

  constructor(socket: Socket, { route, key, peer, session }: Admitted, state: GatewayState) {
    this.route = route;
    this.#socket = socket;
    this.#state = state;
    this.#limits = state.limits;
    this.#key = key;
    this.#peer = peer;
    this.#session = session;
    this.#splitter = new FrameSplitter('request', session.profile);
    this.#replies = new Replies(socket, () => this.#advance());
    this.#options = {
      signal: this.#gone.signal,
      context: Object.freeze<GatewayContext>({ client: route.client }),
      tags: { client: route.client },
      onFailure: (error, requestId) => this.#logFailure(error, requestId),
    };
    socket.on('data', (chunk: Buffer) => this.#read(chunk));
    socket.on('end', () => this.#clientEnded());
    socket.on('close', () => this.#closed());
  }

  get hasNoCalls(): boolean {
    return this.#calls === 0 && this.#replies.unsentBytes === 0;
  }

  #read(chunk: Uint8Array): void {
    const splitter = this.#splitter;
    if (!splitter) return;
    const { partials, limits } = this.#state;
    const heldBefore = splitter.held;
    try {
      splitter.push(chunk, (frame) => this.#waiting.push(frame));
    } catch (error) {
      // The whole frames before a bad header are good.
      return this.#refuse(error);
    }
    if (heldBefore === 0 || splitter.held !== heldBefore + chunk.length) {
      this.#frameAt = performance.now();
      partials.release(this);
    }
    partials.hold(this, splitter.held, limits.partialMb * BYTES_PER_MB);
    this.#advance();
  }

  /** Takes no more frames, answers the whole ones that it has, and then ends the stream. */
  drain(): void {
    if (this.#splitter) this.#drainingSince = performance.now();
    this.#splitter = undefined;
    this.#state.partials.release(this);
    this.#socket.resume();
    this.#advance();
  }

  /** Moves to the peer that now serves its route, or drains if the client has lost the right to it. */
  follow(access: Access): void {
    const peer = access.peerFor(this.route);
    if (!peer || !access.keyOf(this.route.client)?.equals(this.#key)) {
      this.#withdraw('its client, key or permission is gone');
    } else if (profiles[peer.profileOf(this.route.operation)] !== this.#session.profile) {
      this.#withdraw('the profile of its operation has changed');
    } else {
      this.#peer = peer;
    }
  }

  giveWay(): void {
    this.#drainBecause('its unfinished frame was the oldest when limits.partialMb was reached');
  }

  checkTime(now: number): void {
    const { drainMs, frameMs, idleMs } = this.#limits;
    const { unsentBytes, movedAt } = this.#replies;
    if (now - this.#drainingSince > drainMs) {
      this.cut('its calls outlasted limits.drainMs');
    } else if (unsentBytes > 0 && now - movedAt > frameMs) {
      this.cut('it did not take its replies within limits.frameMs');
    } else if (!this.#splitter || this.#socket.isPaused()) {
      return;
    } else if (this.#splitter.held > 0) {
      if (now - this.#frameAt > frameMs)
        this.#drainBecause('it did not finish a frame within limits.frameMs');
    } else if (this.hasNoCalls && now - Math.max(this.#frameAt, movedAt) > idleMs) {
      this.drain();
    }
  }

  /** Starts the calls that there is room for, and then reads on, pauses or ends. */
  #advance(): void {
    const socket = this.#socket;
    while (!this.#waiting.isEmpty() && this.#hasRoom()) this.#start(this.#waiting.shift() as Uint8Array);
    if (!this.#splitter) {
      if (this.#calls > 0 || !this.#waiting.isEmpty() || !socket.writable) return;
      socket.end(() => setTimeout(() => socket.destroy(), LINGER_MS).unref());
    } else if (!this.#waiting.isEmpty()) {
      socket.pause();
    } else if (socket.isPaused()) {
      // The time without reading was not the client's.
      this.#frameAt = performance.now();
      socket.resume();
    }
  }

  #hasRoom(): boolean {
    const { inFlight, bufferedMb } = this.#limits;
    const buffered = this.#requestBytes + this.#replies.unsentBytes;
    return this.#calls < inFlight && buffered < bufferedMb * BYTES_PER_MB && !this.#socket.destroyed;
  }

  #start(frame: Uint8Array): void {
    const { length } = frame;
    let reply: Promise<Uint8Array>;
    try {
      reply = answerRequest(
        this.#peer,
        this.#session,
        this.#session.accept(frame, Date.now()),
        this.#options,
      );
    } catch (error) {
      this.#waiting.clear();
      return this.#refuse(error);
    }
    this.#calls++;
    this.#requestBytes += length;
    reply.then(
      (sealed) => {
        this.#calls--;
        this.#requestBytes -= length;
        this.#replies.send(sealed);
        this.#advance();
      },
      (error: unknown) => this.cut(`a reply could not be made: ${messageOf(error)}`),
    );
  }

  #refuse(error: unknown): void {
    const message = error instanceof PeerwardError ? `${error.kind}: ${error.message}` : messageOf(error);
    if (!this.#hasRefused) this.#log({ event: 'frame-refused', message });
    this.#hasRefused = true;
    this.drain();
  }

  #withdraw(reason: string): void {
    this.#waiting.clear();
    this.#drainBecause(reason);
  }

  #drainBecause(reason: string): void {
    if (this.#splitter) this.#log({ event: 'connection-closed', message: reason });
    this.drain();
  }

  cut(reason: string): void {
    if (!this.#socket.destroyed) this.#log({ event: 'connection-closed', message: reason });
    this.#socket.destroy();
  }

  /** The client may still be reading. On a Unix socket, an empty write fails if it is not. */
  #clientEnded(): void {
    if (this.#calls > 0 && this.#socket.writable) this.#socket.write(NO_BYTES);
    if (this.#splitter?.held) this.#drainBecause('it ended in the middle of a frame');
    else this.drain();
  }

  #closed(): void {
    this.#waiting.clear();
    this.drain();
    if (this.#calls === 0) return;
    this.#log({ event: 'connection-closed', message: `unanswered calls were aborted: ${this.#calls}` });
    this.#gone.abort();
  }

  #logFailure(error: PeerwardError, requestId: string): void {
    if (this.#gone.signal.aborted) return;
    const { code, message, receipt } = error;
    const location = locationOf(error);
    this.#log({
      event: 'call-failed',
      requestId,
      code,
      message,
      ...(receipt && { callId: receipt.id }),
      ...(location && { at: `${location.file}:${location.line}:${location.column}` }),
    });
  }

  #log(note: Note): void {
    this.#state.log.write({ ...note, ...this.route });
  }
}
