/**
 * One session on one socket. It seals calls as they are written, and matches each reply to its call. Replies are
 * checked against every rule of the protocol except the deadline.
 * @module
 */
import type { Socket } from 'node:net';
import { digestOf } from '../../../../shared/digest.js';
import type { Terms } from '../handshake/verdict.js';
import { tooLarge } from '../../../../shared/profile-fit.js';
import { canonicalRequest } from '../../../../shared/wire/canonical.js';
import { fitsIn } from '../../../../shared/wire/fields.js';
import { FrameSplitter } from '../../../../shared/wire/frame-stream.js';
import { openInSession, seal } from '../../../../shared/wire/frame.js';
import { parse, textOf } from '../../../../shared/wire/message-text.js';
import { PROTOCOL_VERSION } from '../../../../shared/wire/messages.js';
import { profiles } from '../../../../shared/wire/profiles.js';
import { Refusal, refusingAs } from '../../../../shared/wire/refusal.js';
import { checkAnswers, responseFormat } from '../../../../shared/wire/response.js';
import { type Scope, scopeFrom, type SessionOptions } from '../../../../shared/wire/scope.js';
import { REUSE_MS } from '../reconnect.js';
import { asksToReconnect, connectionLost } from './failures.js';
import type { RemoteCall } from './remote-call.js';
import { ServerClock } from './server-clock.js';

interface Sent {
  call: RemoteCall;
  bytes: number;
  deadline: number;
}

/** A timeout raises no socket event, so the connection's state is also checked this often. */
const RECHECK_MS = 250;

export class Connection {
  readonly #socket: Socket;
  readonly #terms: Terms;
  readonly #scope: Scope;
  readonly #clock: ServerClock;
  /** By request digest. A call that has timed out stays until its reply, since the gateway still counts it. */
  readonly #sent = new Map<string, Sent>();
  #sentBytes = 0;
  #sequence = 1n;
  #lastSentAt = performance.now();
  #wasAskedToReconnect = false;
  #fault: Error | undefined;

  /** `onChange` is called when there may be room for more calls, or it may have become unusable. */
  constructor(socket: Socket, terms: Terms, scope: SessionOptions, onChange: () => void) {
    this.#socket = socket;
    this.#terms = terms;
    this.#scope = scopeFrom({ ...scope, profile: profiles[terms.profile] }, 'connect');
    this.#clock = new ServerClock(terms.now_unix_ms);

    const splitter = new FrameSplitter('response', this.#scope.profile);
    socket.on('data', (chunk: Buffer) => {
      try {
        splitter.push(chunk, (frame) => this.#receive(frame));
      } catch (error) {
        socket.destroy(error as Error);
      }
      onChange();
    });
    socket.on('drain', onChange);
    socket.on('end', () => socket.destroy());
    socket.on('error', (error) => (this.#fault = error));
    const recheck = setInterval(onChange, RECHECK_MS).unref();
    socket.on('close', () => {
      clearInterval(recheck);
      for (const { call } of this.#sent.values()) call.fail(connectionLost(this.#fault, call.requestId));
      onChange();
    });
  }

  get isClosed(): boolean {
    return this.#socket.destroyed;
  }

  /** False if a new call might meet the gateway's closing, a refused deadline, or a gateway that has hung. */
  get isUsable(): boolean {
    if (this.isClosed || this.#wasAskedToReconnect || !this.#clock.isTrusted) return false;
    const [oldest] = this.#sent.values();
    if (oldest) return oldest.deadline > this.#clock.now();
    return performance.now() - this.#lastSentAt < Math.min(REUSE_MS, this.#terms.idle_ms / 2);
  }

  /** Seals calls only while the gateway will read them, so that none grows stale on its way. */
  sendFrom(next: () => RemoteCall | undefined): void {
    const socket = this.#socket;
    if (socket.writableNeedDrain) return;
    socket.cork();
    while (this.#hasRoom()) {
      const call = next();
      if (!call) break;
      this.#send(call);
    }
    socket.uncork();
  }

  /** Closes unless a caller still waits for a reply. */
  closeIfDone(): void {
    for (const { call } of this.#sent.values()) if (!call.isSettled) return;
    this.#socket.destroy();
  }

  #hasRoom(): boolean {
    const { max_calls, max_bytes } = this.#terms;
    return this.#sent.size < max_calls && this.#sentBytes < max_bytes && !this.#socket.writableNeedDrain;
  }

  #send(call: RemoteCall): void {
    const { key, sessionId, admitted, profile } = this.#scope;
    const input = call.takeInput();
    const refuse = (): void => call.fail(tooLarge('the input', input, 'input', this.#terms));
    if (!fitsIn(input, profile.input)) return refuse();

    const requestId = `${sessionId}-${this.#sequence}`;
    const deadline = this.#clock.deadlineFor(call.dueAt, this.#sentBytes + input.length);
    const text = canonicalRequest({
      protocol_version: PROTOCOL_VERSION,
      session_id: sessionId,
      request_id: requestId,
      sequence: this.#sequence,
      deadline_unix_ms: BigInt(deadline),
      invocation: { ...admitted, input_digest: digestOf(input) },
      input,
    });
    if (!fitsIn(text, profile.request)) return refuse();

    const frame = seal(text, key, 'request', profile);
    call.requestId = requestId;
    this.#sequence++;
    this.#lastSentAt = performance.now();
    this.#sent.set(digestOf(text), { call, bytes: frame.length, deadline });
    this.#sentBytes += frame.length;
    this.#socket.write(frame);
  }

  #receive(frame: Uint8Array): void {
    const { key, admitted, profile } = this.#scope;
    const plaintext = openInSession(frame, key, 'response', profile);
    refusingAs('InvalidResponse', () => {
      const response = parse(textOf(plaintext, 'response', profile), responseFormat).message;
      const digest = response.request_digest;
      const sent = this.#sent.get(digest);
      if (!sent) throw new Refusal('its request was already answered, or is not of this session');
      const binding = { digest, invocationId: admitted.invocation_id, sourceRefs: admitted.source_refs };
      checkAnswers(response, binding, profile);
      this.#sent.delete(digest);
      this.#sentBytes -= sent.bytes;
      this.#wasAskedToReconnect ||= asksToReconnect(response.observation.failure);
      sent.call.answer(response);
    });
  }
}
