/**
 * The peer's end of a session: it takes each request once, in order, and only within its scope.
 * @module
 */
import { digestOf } from '../digest.js';
import type { PeerwardError } from '../errors.js';
import { bytes, checkRequired } from './arguments.js';
import { MAX_U64 } from './fields.js';
import { openInSession, seal } from './frame.js';
import { textOf } from './message-text.js';
import type { BoundRequest, WireRequest } from './messages.js';
import type { Profile } from './profiles.js';
import { protocolError, refusingAs } from './refusal.js';
import { bind, readRequest } from './request.js';
import { type Scope, scopeFrom, type SessionOptions } from './scope.js';

function fieldOutOfScope({ session_id, invocation }: WireRequest, scope: Scope): string | undefined {
  const { engine, operation, policy_admission } = scope.admitted;
  if (session_id !== scope.sessionId) return 'session_id';
  if (invocation.engine.engine_id !== engine.engine_id) return 'engine_id';
  if (invocation.engine.engine_version !== engine.engine_version) return 'engine_version';
  if (invocation.operation.capability_id !== operation.capability_id) return 'capability_id';
  if (invocation.operation.capability_version !== operation.capability_version) return 'capability_version';
  if (invocation.policy_admission.policy_ref !== policy_admission.policy_ref) return 'policy_ref';
  return undefined;
}

export class PeerSession {
  /** The `capability_id` of every request in this session. */
  readonly operation: string;
  readonly profile: Profile;
  readonly #scope: Scope;
  #expected = 1n;

  /** `subject` names the user's call in messages about bad options. */
  constructor(scope: SessionOptions, subject: string = 'accept') {
    this.#scope = scopeFrom(scope, subject);
    this.operation = this.#scope.admitted.operation.capability_id;
    this.profile = this.#scope.profile;
  }

  /** Opens the next request. A refusal changes nothing. `now` is in whole Unix milliseconds. */
  accept(frame: Uint8Array, now: number | bigint): BoundRequest {
    checkRequired(frame, bytes, 'the frame', 'session');
    if (this.#expected > MAX_U64) {
      throw protocolError('SequenceExhausted', 'the session has used every sequence number; open a new one');
    }
    const bound = this.open(frame, now);
    const mismatch = this.scopeMismatch(bound.request);
    if (mismatch) throw mismatch;
    const { sequence } = bound.request;
    if (sequence !== this.#expected) {
      throw protocolError('SequenceMismatch', `expected sequence ${this.#expected}, but got ${sequence}`);
    }
    this.#expected++;
    return bound;
  }

  /** Authenticates and reads a request. The caller must check its scope, its sequence and, without `now`, its deadline. */
  open(frame: Uint8Array, now?: number | bigint): BoundRequest {
    const plaintext = openInSession(frame, this.#scope.key, 'request', this.profile);
    return refusingAs('InvalidRequest', () => this.#read(plaintext, now));
  }

  /** The error for a request that is outside this session's scope. */
  scopeMismatch(request: WireRequest): PeerwardError | undefined {
    const field = fieldOutOfScope(request, this.#scope);
    if (field === undefined) return undefined;
    return protocolError('ScopeMismatch', `the request's ${field} is not the one this session admitted`);
  }

  /** Seals a response that the caller has already checked. */
  seal(responseText: string): Uint8Array {
    return seal(responseText, this.#scope.key, 'response', this.profile);
  }

  #read(plaintext: Uint8Array, now: number | bigint | undefined): BoundRequest {
    const text = textOf(plaintext, 'request', this.profile);
    const { message: request, isCanonical } = readRequest(text, now, this.profile);
    // Without its text, which would be a second copy of the input for as long as the call lasts.
    return { request, digest: isCanonical ? digestOf(plaintext) : bind(request, this.profile).digest };
  }
}
