/**
 * Decides whether each frame on a connection is run, refused or skipped. A bad frame that has the session's key fails
 * alone. Sequence numbers only rise, so no request runs twice, or after its client was told that it did not.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { responseText } from '../../../shared/wire/accept-session.js';
import type { BoundRequest, FailureInit } from '../../../shared/wire/messages.js';
import type { PeerSession } from '../../../shared/wire/peer-session.js';
import { MAX_DEADLINE_MS } from '../../../shared/wire/request.js';
import { bindingOf } from '../../../shared/wire/response.js';
import { RECOVERY_REFS } from './reconnect.js';

type Decision =
  | { action: 'run'; bound: BoundRequest }
  /** It is answered with a failure. `reason` is for the log, and absent if the frame itself was good. */
  | { action: 'refuse'; bound: BoundRequest; failure: FailureInit; reason?: string }
  /** It gets no reply: the protocol has none for an invalid request, and a repeated one may have run. */
  | { action: 'skip'; reason: string }
  /** It is not the client's, so the rest of the stream cannot be trusted. */
  | { action: 'stop'; reason: string };

const NOT_ADMITTED: FailureInit = { code: 'policy_rejected', retryable_by_host: false };

function safeToRetry(recoveryRef: string): FailureInit {
  return { code: 'resource_limit', retryable_by_host: true, recovery_ref: recoveryRef };
}

/** The failure of a request that did not run because its connection, or its peer, is closing. */
export const DRAINING = safeToRetry(RECOVERY_REFS.draining);

export function describeRefusal(error: unknown): string {
  return error instanceof PeerwardError ? `${error.kind}: ${error.message}` : String(error);
}

export function sealFailure(session: PeerSession, bound: BoundRequest, failure: FailureInit): Uint8Array {
  return session.seal(responseText({ failure }, bindingOf(bound), session.profile));
}

export class FrameChecker {
  readonly #session: PeerSession;
  /** Added to `performance.now()`, it gives the clock that the handshake told the client. */
  readonly #clockOffset = Date.now() - performance.now();
  #expected = 1n;
  /** A skipped frame may have used up sequence numbers, so the next may have any that is still unused. */
  #wasLastSkipped = false;

  constructor(session: PeerSession) {
    this.#session = session;
  }

  decide(frame: Uint8Array, isDraining: boolean): Decision {
    let bound: BoundRequest;
    try {
      bound = this.#session.open(frame);
    } catch (error) {
      const isAuthentic = error instanceof PeerwardError && error.kind === 'InvalidRequest';
      const reason = describeRefusal(error);
      return isAuthentic ? this.#skip(reason) : { action: 'stop', reason };
    }

    const { sequence } = bound.request;
    const isInOrder = this.#wasLastSkipped ? sequence >= this.#expected : sequence === this.#expected;
    if (!isInOrder) {
      return this.#skip(`SequenceMismatch: expected sequence ${this.#expected}, but got ${sequence}`);
    }
    this.#expected = sequence + 1n;
    this.#wasLastSkipped = false;

    const mismatch = this.#session.scopeMismatch(bound.request);
    if (mismatch)
      return { action: 'refuse', bound, failure: NOT_ADMITTED, reason: describeRefusal(mismatch) };
    if (isDraining) return { action: 'refuse', bound, failure: DRAINING };
    return this.#checkDeadline(bound);
  }

  #skip(reason: string): Decision {
    this.#wasLastSkipped = true;
    return { action: 'skip', reason };
  }

  /**
   * A client counts from the clock in the handshake, or from its own system clock. The two differ once the
   * gateway's system clock has been set, so a deadline holds if it is valid by either.
   */
  #checkDeadline(bound: BoundRequest): Decision {
    const now = Date.now();
    const deadline = Number(bound.request.deadline_unix_ms);
    const bySystemClock = deadline - now;
    const byHandshakeClock = deadline - Math.ceil(this.#clockOffset + performance.now());
    const valid = [bySystemClock, byHandshakeClock].filter((ms) => ms >= 1 && ms <= MAX_DEADLINE_MS);
    if (valid.length > 0) {
      // The call is timed by the system clock. The request's text and digest stay as they came.
      bound.request.deadline_unix_ms = BigInt(now + Math.max(...valid));
      return { action: 'run', bound };
    }
    const problem = bySystemClock < 1 ? 'has passed' : `is more than ${MAX_DEADLINE_MS} ms ahead`;
    const reason = `InvalidRequest: the request's deadline ${problem}`;
    return { action: 'refuse', bound, failure: safeToRetry(RECOVERY_REFS.deadline), reason };
  }
}
