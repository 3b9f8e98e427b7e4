/**
 * The calling end of a session: it numbers and seals requests, and matches each reply to its own.
 * @module
 */
import { digestOf } from '../digest.js';
import { anInteger, anything, checkOptions, type Rules } from '../options.js';
import { aClock, bytes, checkRequired } from './arguments.js';
import { hidePayloads } from './hide-payloads.js';
import { content, fitsIn } from './fields.js';
import { openInSession, seal } from './frame.js';
import { aboveCeiling, parse, textOf } from './message-text.js';
import { PROTOCOL_VERSION, type WireRequest, type WireResponse } from './messages.js';
import { requestRecord } from './records.js';
import { Refusal, refusingAs } from './refusal.js';
import { bind, checkDeadline, MAX_DEADLINE_MS } from './request.js';
import { type Binding, bindingOf, checkAnswers, responseFormat } from './response.js';
import { type Scope, scopeFrom, type SessionOptions } from './scope.js';

/** The options of `session.request`. */
export interface RequestOptions {
  /** The time until the request's deadline, from 1 to 60,000. Default 30,000. */
  timeoutMs?: number;
  /** The request's `lease_b64`. */
  lease?: string;
  /** The current time in Unix milliseconds. Default: `Date.now()`. */
  now?: number | bigint;
}

/** A request that is ready to send. */
export interface OutgoingCall {
  /** The encrypted bytes to send. Send frames in the order in which you created them. */
  frame: Uint8Array;
  /** The request that the frame contains. */
  request: WireRequest;
  /** The request digest, which the reply carries as `request_digest`. */
  digest: string;
}

/** The calling end of a session, as returned by `openSession`. */
export interface CallingSession {
  /** Builds and seals the next request. If it throws, no sequence number was used. */
  request(input: string, options?: RequestOptions): OutgoingCall;
  /** Decrypts and checks the reply to any unanswered request. If it throws, the session is unchanged. */
  receive(frame: Uint8Array, options?: { now?: number | bigint }): WireResponse;
}

/** The middle of the allowed window, which leaves the most room for clocks that differ. */
const DEFAULT_TIMEOUT_MS = MAX_DEADLINE_MS / 2;

/** How often requests that were never answered are looked for and forgotten. */
const SWEEP_INTERVAL_MS = 1000n;

const REQUEST_RULES: Rules<RequestOptions> = {
  timeoutMs: anInteger(1, MAX_DEADLINE_MS),
  lease: anything,
  now: aClock,
};

class Caller implements CallingSession {
  readonly #scope: Scope;
  readonly #awaited = new Map<string, { binding: Binding; deadline: bigint }>();
  #sequence = 1n;
  #nextSweep = 0n;

  constructor(scope: Scope) {
    this.#scope = scope;
  }

  request(input: string, options: RequestOptions = {}): OutgoingCall {
    checkOptions(options, REQUEST_RULES, 'session.request');
    const { key, profile } = this.#scope;
    const now = BigInt(options.now ?? Date.now());
    const deadline = now + BigInt(options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    const bound = refusingAs('InvalidRequest', () =>
      bind(this.#build(input, deadline, options.lease), profile),
    );
    const frame = seal(bound.text, key, 'request', profile);

    this.#forgetExpired(now);
    this.#awaited.set(bound.digest, { binding: bindingOf(bound), deadline });
    this.#sequence++;
    return { frame, request: hidePayloads(bound.request), digest: bound.digest };
  }

  receive(frame: Uint8Array, options: { now?: number | bigint } = {}): WireResponse {
    checkOptions(options, { now: aClock }, 'session.receive');
    checkRequired(frame, bytes, 'the frame', 'session.receive');
    const { key, profile } = this.#scope;
    const plaintext = openInSession(frame, key, 'response', profile);
    return refusingAs('InvalidResponse', () => {
      const response = parse(textOf(plaintext, 'response', profile), responseFormat).message;
      const awaited = this.#awaited.get(response.request_digest);
      if (awaited === undefined) {
        throw new Refusal('its request was already answered, is past its deadline or is not of this session');
      }
      checkDeadline(awaited.deadline, options.now ?? Date.now());
      checkAnswers(response, awaited.binding, profile);
      this.#awaited.delete(response.request_digest);
      return hidePayloads(response);
    });
  }

  #build(value: unknown, deadline: bigint, lease: string | undefined): WireRequest {
    const { sessionId, admitted, profile } = this.#scope;
    const input = content.from(value, 'input');
    if (!fitsIn(input, profile.input)) throw aboveCeiling('input', profile, 'input');
    const request = {
      protocol_version: PROTOCOL_VERSION,
      session_id: sessionId,
      request_id: `request-${this.#sequence}`,
      sequence: this.#sequence,
      deadline_unix_ms: deadline,
      invocation: { ...admitted, input_digest: digestOf(input) },
      input,
      lease_b64: lease,
    };
    return requestRecord.from(request, 'the request');
  }

  #forgetExpired(now: bigint): void {
    if (now < this.#nextSweep) return;
    this.#nextSweep = now + SWEEP_INTERVAL_MS;
    for (const [digest, { deadline }] of this.#awaited) if (deadline <= now) this.#awaited.delete(digest);
  }
}

/**
 * Starts the calling end of a session. Throws `ERR_PROTOCOL` for an invalid `sessionId` or `admitted`.
 *
 * @example
 * const session = openSession({ key, sessionId, admitted });
 * const { frame } = session.request('hello');
 * const { output } = session.receive(await sendAndWait(frame));
 */
export function openSession(options: SessionOptions): CallingSession {
  return new Caller(scopeFrom(options, 'openSession'));
}
