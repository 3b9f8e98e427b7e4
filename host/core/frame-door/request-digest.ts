/**
 * The digest of the request that a call would have been, had it come as a frame. That request holds the input, a source
 * ref names the code, and its policy ref the grants and limits, so the digest binds all four.
 * @module
 */
import { digestOf } from '../../../shared/digest.js';
import { tooLarge, type ValueBound } from '../../../shared/profile-fit.js';
import { canonicalRequest } from '../../../shared/wire/canonical.js';
import { fitsIn } from '../../../shared/wire/fields.js';
import { PROTOCOL_VERSION } from '../../../shared/wire/messages.js';
import { profiles } from '../../../shared/wire/profiles.js';
import { MAX_DEADLINE_MS } from '../../../shared/wire/request.js';
import { envelopeBytesOf } from './responses.js';

// Short, since every byte is written and hashed on each call. The invocation's id is the call's.
const SESSION_ID = 'call';
const REQUEST_ID = '1';
const INPUT_REF = 'input';

const ENGINE = { engine_id: 'peerward', engine_version: '1.0.0' };
const OPERATION_VERSION = '1.0.0';

const UUID_LENGTH = 36;

/** Of the response to such a request. A result must fit the same ceiling through either door. */
export const CALL_ENVELOPE_BYTES = envelopeBytesOf({
  invocationId: '0'.repeat(UUID_LENGTH),
  inputRef: INPUT_REF,
});

export interface CallFields extends ValueBound {
  readonly callId: string;
  readonly operation: string;
  readonly input: string;
  readonly inputDigest: string;
}

export function requestDigestOf(
  call: CallFields,
  peerDigest: string,
  policyRef: string,
  now: number,
  timeoutMs: number,
): string {
  const text = canonicalRequest({
    protocol_version: PROTOCOL_VERSION,
    session_id: SESSION_ID,
    request_id: REQUEST_ID,
    sequence: 1n,
    // A call that may outlast the protocol's furthest deadline is held to its limits instead.
    deadline_unix_ms: BigInt(now + Math.min(timeoutMs, MAX_DEADLINE_MS)),
    invocation: {
      schema_version: 1n,
      invocation_id: call.callId,
      engine: ENGINE,
      operation: { capability_id: call.operation, capability_version: OPERATION_VERSION },
      input_ref: INPUT_REF,
      input_digest: call.inputDigest,
      source_refs: [INPUT_REF, `peer:${peerDigest}`],
      policy_admission: { policy_ref: policyRef, decision: 'admitted' },
    },
    input: call.input,
  });
  if (!fitsIn(text, profiles[call.profile].request)) throw tooLarge('the input', call.input, 'input', call);
  return digestOf(text);
}
