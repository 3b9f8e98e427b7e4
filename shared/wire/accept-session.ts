/**
 * The peer's end of a session, for a program that answers requests itself.
 * @module
 */
import { digestOf } from '../digest.js';
import { anything, checkOptions, type Rules } from '../options.js';
import { aClock } from './arguments.js';
import { hidePayloads } from './hide-payloads.js';
import { content, fitsIn } from './fields.js';
import { aboveCeiling, encode } from './message-text.js';
import { type FailureInit, type MeasurementInit, PROTOCOL_VERSION, type WireRequest } from './messages.js';
import { PeerSession } from './peer-session.js';
import type { Profile } from './profiles.js';
import { responseRecord } from './records.js';
import { Refusal, refusingAs } from './refusal.js';
import { type Binding, bindingOf, responseFormat } from './response.js';
import type { SessionOptions } from './scope.js';

/** What to reply. The status is `succeeded` with only `output`, `failed` with only `failure`, and `degraded` with both. */
export interface Answer {
  /** The operation's result. */
  output?: string;
  /** Why the operation failed. */
  failure?: FailureInit;
  /** Up to 32 figures about the call, with different names. */
  measurements?: readonly MeasurementInit[];
}

/** A request that the session has accepted. */
export interface IncomingCall {
  /** The decrypted and validated request. */
  request: WireRequest;
  /** The request digest. */
  digest: string;
  /** Builds the response to this request, and returns the encrypted frame to send. */
  reply(answer: Answer): Uint8Array;
}

/** The answering end of a session, as returned by `acceptSession`. */
export interface AcceptingSession {
  /** Decrypts and checks the next request. If it throws `ERR_PROTOCOL`, the session is unchanged. */
  accept(frame: Uint8Array, options?: { now?: number | bigint }): IncomingCall;
}

// The response's own rules judge these.
const ANSWER_RULES: Rules<Answer> = { output: anything, failure: anything, measurements: anything };

function statusOf({ output, failure }: Answer): string {
  if (output !== undefined) return failure === undefined ? 'succeeded' : 'degraded';
  if (failure === undefined) throw new Refusal('an answer needs an output, a failure or both');
  return 'failed';
}

function describeOutput(value: unknown, profile: Profile): { output_ref: string; output_digest: string } {
  const output = content.from(value, 'output');
  if (!fitsIn(output, profile.output)) throw aboveCeiling('output', profile, 'output');
  const digest = digestOf(output);
  return { output_ref: `output:${digest}`, output_digest: digest };
}

export function responseText(answer: Answer, binding: Binding, profile: Profile): string {
  const { output, failure, measurements = [] } = answer;
  const observation = {
    schema_version: 1,
    invocation_id: binding.invocationId,
    status: statusOf(answer),
    ...(output !== undefined && describeOutput(output, profile)),
    source_lineage: binding.sourceRefs,
    measurements,
    failure,
  };
  const response = {
    protocol_version: PROTOCOL_VERSION,
    request_digest: binding.digest,
    observation,
    output,
  };
  return encode(responseRecord.from(response, 'the response'), responseFormat, profile);
}

/**
 * Starts the answering end of a session. Throws `ERR_PROTOCOL` for an invalid `sessionId` or `admitted`.
 *
 * @example
 * const call = acceptSession({ key, sessionId, admitted }).accept(frame);
 * send(call.reply({ output: call.request.input.toUpperCase() }));
 */
export function acceptSession(options: SessionOptions): AcceptingSession {
  const session = new PeerSession(options, 'acceptSession');

  function accept(frame: Uint8Array, clock: { now?: number | bigint } = {}): IncomingCall {
    checkOptions(clock, { now: aClock }, 'session.accept');
    const bound = session.accept(frame, clock.now ?? Date.now());
    const binding = bindingOf(bound);

    function reply(answer: Answer): Uint8Array {
      checkOptions(answer, ANSWER_RULES, 'call.reply');
      return session.seal(
        refusingAs('InvalidResponse', () => responseText(answer, binding, session.profile)),
      );
    }

    return { request: hidePayloads(bound.request), digest: bound.digest, reply };
  }

  return { accept };
}
