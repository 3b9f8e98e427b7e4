/**
 * An authenticated connection. It reads frames while there is room, and writes each reply when it is ready. It owns the
 * session and its sequence numbers, because a reload may replace the peer.
 * @module
 */
import type { Socket } from 'node:net';
import Denque from 'denque';
import { messageOf, type PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { locationOf } from '../../support/source-location.js';
import { FrameSplitter } from '../../../shared/wire/frame-stream.js';
import type { BoundRequest } from '../../../shared/wire/messages.js';
import type { PeerSession } from '../../../shared/wire/peer-session.js';
import { profiles } from '../../../shared/wire/profiles.js';
import type { LoadedPeer } from '../../core/loading/loaded-peer.js';
import { type AnswerOptions, answerRequest } from '../../core/frame-door/frame-door.js';
import type { Access } from './access.js';
import type { Route } from './handshake/messages.js';
import type { ResolvedLimits } from './limits.js';
import type { Receipt } from '../../../shared/receipt.js';
import { describeDropped } from '../../core/api/describe-dropped.js';
import type { GatewayLog, LogFields } from './log.js';
import type { FrameHolder, PartialFrames } from './partial-frames.js';
import { QUIET_MS } from './reconnect.js';
import { NO_BYTES, Replies } from './replies.js';
import { describeRefusal, DRAINING, FrameChecker, sealFailure } from './frame-checker.js';
import type { GatewayContext } from './types.js';

/** Closing with unread bytes resets a connection, which can lose replies. So the client gets this long to close first. */
const LINGER_MS = 1000;

/** What all the connections of a gateway have in common. */
export interface GatewayState {
  access: Access;
  limits: ResolvedLimits;
  readonly log: GatewayLog;
  readonly partials: PartialFrames;
}

interface Admitted {
  route: Route;
  /** The client's own key, which a reload may withdraw. */
  key: Buffer;
  peer: LoadedPeer;
  session: PeerSession;
}

/** Whether a call was ended by a close before any worker got it. Only then has its receipt no request digest. */
function wasClosedUnstarted({ code, receipt }: PeerwardError): boolean {
  const isClosing = code === 'ERR_ABORTED' || code === 'ERR_CLOSED';
  return isClosing && receipt !== undefined && receipt.requestDigest === undefined;
}

export class Connection implements FrameHolder {
  readonly route: Route;
  readonly #socket: Socket;
  readonly #state: GatewayState;
  /** The limits at the time of the handshake, which told the client some of them. */
  readonly #limits: ResolvedLimits;
  readonly #key: Buffer;
  readonly #session: PeerSession;
  readonly #checker: FrameChecker;
  readonly #replies: Replies;
  readonly #callsAborter = new AbortController();
  readonly #options: AnswerOptions;
  /** Whole frames that wait for room. The socket is not read meanwhile. */
  readonly #waiting = new Denque<Uint8Array>();
  #peer: LoadedPeer;
  /** Absent once the connection reads no more frames. */
  #splitter: FrameSplitter | undefined;
  #calls = 0;
  #requestBytes = 0;
  /** When the unfinished frame began or, without one, when the last whole frame came. */
  #frameAt = performance.now();
  #lastBytesAt = performance.now();
  /** When it began to drain or stopped reading. */
  #closingSince = Infinity;
  /** While it drains it starts no call, and answers each request as safe to retry. */
  #isDraining = false;
  /** When it was first seen to be draining with no call left. */
  #drainedAt = Infinity;
  /** Whether a frame got no reply. Its sender learns that from the end of the connection. */
  #hasUnansweredFrame = false;

  constructor(socket: Socket, { route, key, peer, session }: Admitted, state: GatewayState) {
    this.route = route;
    this.#socket = socket;
    this.#state = state;
    this.#limits = state.limits;
    this.#key = key;
    this.#peer = peer;
    this.#session = session;
    this.#checker = new FrameChecker(session);
    this.#splitter = new FrameSplitter('request', session.profile);
    this.#replies = new Replies(socket, () => this.#advance());
    this.#options = {
      signal: this.#callsAborter.signal,
      context: Object.freeze<GatewayContext>({ client: route.client }),
      tags: { client: route.client },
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
    this.#lastBytesAt = performance.now();
    try {
      splitter.push(chunk, (frame) => this.#waiting.push(frame));
    } catch (error) {
      // The whole frames before a bad header are good.
      this.#leaveUnanswered(describeRefusal(error));
      return this.#stopReading();
    }
    if (heldBefore === 0 || splitter.held !== heldBefore + chunk.length) {
      this.#frameAt = this.#lastBytesAt;
      partials.release(this);
    }
    partials.hold(this, splitter.held, limits.partialMb * BYTES_PER_MB);
    this.#advance();
  }

  /** Finishes the calls that have started, refuses all others, and ends the stream once the client is quiet. */
  drain(): void {
    this.#closingSince = Math.min(this.#closingSince, performance.now());
    this.#isDraining = true;
    this.#advance();
  }

  /** Takes no more frames, answers the whole ones that it has, and then ends the stream. */
  #stopReading(): void {
    this.#closingSince = Math.min(this.#closingSince, performance.now());
    this.#splitter = undefined;
    this.#replies.release();
    this.#state.partials.release(this);
    this.#socket.resume();
    this.#advance();
  }

  /** Moves to the peer that now serves its route, or drains if the client has lost the right to it. */
  applyAccess(access: Access): void {
    const peer = access.peerFor(this.route);
    if (!peer || !access.keyOf(this.route.client)?.equals(this.#key)) {
      this.#withdraw('its client, key or permission was removed');
    } else if (profiles[peer.policy.profileOf(this.route.operation)] !== this.#session.profile) {
      this.#withdraw('the profile of its operation has changed');
    } else {
      this.#peer = peer;
    }
  }

  dropPartialFrame(): void {
    this.#stopReadingBecause('its unfinished frame was the oldest when limits.partialMb was reached');
  }

  checkTime(now: number): void {
    const { drainMs, frameMs, idleMs } = this.#limits;
    const { unsentBytes, lastProgressAt, isHolding } = this.#replies;
    if (now - this.#closingSince > drainMs) {
      this.#endOverdue();
    } else if (unsentBytes > 0 && !isHolding && now - lastProgressAt > frameMs) {
      this.destroy('it did not read its replies within limits.frameMs');
    } else if (!this.#splitter || (this.#socket.isPaused() && !isHolding)) {
      return;
    } else if (this.#splitter.held > 0 && now - this.#frameAt > frameMs) {
      this.#stopReadingBecause('it did not finish a frame within limits.frameMs');
    } else if (this.#isDraining || this.#hasUnansweredFrame) {
      if (this.#calls === 0) this.#endIfQuiet(now);
    } else if (this.hasNoCalls && this.#splitter.held === 0) {
      if (now - Math.max(this.#frameAt, lastProgressAt) > idleMs) this.drain();
    }
  }

  /** First aborts the calls, so that those which never started can be answered. The next check cuts it off. */
  #endOverdue(): void {
    if (this.#callsAborter.signal.aborted) return void this.#socket.destroy();
    if (!this.hasNoCalls)
      this.#log({ event: 'connection-closed', message: 'its calls did not finish within limits.drainMs' });
    this.#isDraining = true;
    this.#callsAborter.abort();
    this.#stopReading();
  }

  #endIfQuiet(now: number): void {
    if (now - Math.max(this.#lastBytesAt, this.#replies.lastProgressAt) >= QUIET_MS)
      return this.#stopReading();
    if (!this.#isDraining) return;
    // A client that goes on sending in spite of the refusals must not hold up the drain. Its replies are kept
    // back for a while, so that it is waiting for them, and not writing, when the stream ends.
    this.#drainedAt = Math.min(this.#drainedAt, now);
    const drainedMs = now - this.#drainedAt;
    if (drainedMs >= 2 * QUIET_MS && this.#splitter?.held === 0) this.#stopReading();
    else if (drainedMs >= QUIET_MS) this.#replies.hold();
  }

  /** Starts the calls that there is room for, and then reads on, pauses or ends. */
  #advance(): void {
    const socket = this.#socket;
    while (!this.#waiting.isEmpty() && this.#hasRoom()) this.#take(this.#waiting.shift() as Uint8Array);
    if (!this.#splitter) {
      if (this.#calls > 0 || !this.#waiting.isEmpty() || !socket.writable) return;
      socket.end(() => setTimeout(() => socket.destroy(), LINGER_MS).unref());
    } else if (!this.#waiting.isEmpty()) {
      socket.pause();
    } else if (socket.isPaused()) {
      // The time spent paused does not count against the client.
      this.#frameAt = performance.now();
      socket.resume();
    }
  }

  #hasRoom(): boolean {
    const { inFlight, bufferedMb } = this.#limits;
    if (this.#socket.destroyed) return false;
    const freeBytes = bufferedMb * BYTES_PER_MB - this.#replies.unsentBytes;
    // A refusal need not wait for the calls in progress.
    if (this.#isDraining) return freeBytes > 0;
    return this.#calls < inFlight && this.#requestBytes < freeBytes;
  }

  #take(frame: Uint8Array): void {
    const decision = this.#checker.decide(frame, this.#isDraining);
    if (decision.action === 'run') return void this.#run(decision.bound, frame.length);
    if (decision.action === 'refuse') {
      const { bound, failure, reason } = decision;
      if (reason) this.#log({ event: 'frame-refused', requestId: bound.request.request_id, message: reason });
      return this.#replies.send(sealFailure(this.#session, bound, failure));
    }
    this.#leaveUnanswered(decision.reason);
    if (decision.action === 'skip') return;
    this.#waiting.clear();
    this.#stopReading();
  }

  async #run(bound: BoundRequest, frameBytes: number): Promise<void> {
    this.#calls++;
    this.#requestBytes += frameBytes;
    const reply = await this.#replyTo(bound);
    this.#calls--;
    this.#requestBytes -= frameBytes;
    if (reply) this.#replies.send(reply);
    this.#advance();
  }

  /** A call that the gateway aborted after it started gets no reply, which tells its client that it may have run. */
  async #replyTo(bound: BoundRequest): Promise<Uint8Array | undefined> {
    const requestId = bound.request.request_id;
    let failure: PeerwardError | undefined;
    const onFailure = (error: PeerwardError): void => void (failure = error);
    const onSuccess = ({ id, dropped }: Receipt): void => {
      if (dropped)
        this.#log({ event: 'work-dropped', requestId, callId: id, message: describeDropped(dropped) });
    };
    try {
      const options = { ...this.#options, onFailure, onSuccess };
      const reply = await answerRequest(this.#peer, this.#session, bound, options);
      if (!failure) return reply;
      this.#logFailure(failure, requestId);
      if (wasClosedUnstarted(failure)) return sealFailure(this.#session, bound, DRAINING);
      return this.#callsAborter.signal.aborted ? undefined : reply;
    } catch (error) {
      this.#log({
        event: 'call-failed',
        requestId,
        message: `a reply could not be made: ${messageOf(error)}`,
      });
      return sealFailure(this.#session, bound, { code: 'internal', retryable_by_host: false });
    }
  }

  /** Only the first is logged, since anyone on the path can repeat a frame. */
  #leaveUnanswered(reason: string): void {
    if (!this.#hasUnansweredFrame) this.#log({ event: 'frame-refused', message: reason });
    this.#hasUnansweredFrame = true;
  }

  #withdraw(reason: string): void {
    if (this.#closingSince === Infinity) this.#log({ event: 'connection-closed', message: reason });
    this.drain();
  }

  #stopReadingBecause(reason: string): void {
    if (this.#splitter) this.#log({ event: 'connection-closed', message: reason });
    this.#stopReading();
  }

  destroy(reason: string): void {
    if (!this.#socket.destroyed) this.#log({ event: 'connection-closed', message: reason });
    this.#socket.destroy();
  }

  /** The client may still be reading. On a Unix socket, an empty write fails if it is not. */
  #clientEnded(): void {
    if (this.#calls > 0 && this.#socket.writable) this.#socket.write(NO_BYTES);
    if (this.#splitter?.held) this.#stopReadingBecause('it ended in the middle of a frame');
    else this.#stopReading();
  }

  #closed(): void {
    this.#waiting.clear();
    this.#stopReading();
    if (this.#calls === 0) return;
    this.#log({ event: 'connection-closed', message: `unanswered calls were aborted: ${this.#calls}` });
    this.#callsAborter.abort();
  }

  #logFailure(error: PeerwardError, requestId: string): void {
    if (this.#callsAborter.signal.aborted) return;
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

  #log(note: LogFields): void {
    this.#state.log.write({ ...note, ...this.route });
  }
}
