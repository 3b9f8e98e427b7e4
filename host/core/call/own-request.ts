/**
 * The request that `peer.call()` makes for itself. It holds the input, a source ref names the code, and its
 * policy ref the grants and limits, so the request's digest binds all four.
 * @module
 */
import { digestOf } from '../../../shared/digest.js';
import { tooLarge } from '../../../shared/profile-fit.js';
import type { ProfileName } from '../../../shared/receipt.js';
import { canonicalRequest } from '../../../shared/wire/canonical.js';
import { fitsIn } from '../../../shared/wire/fields.js';
import { PROTOCOL_VERSION, type BoundRequest, type WireRequest } from '../../../shared/wire/messages.js';
import { profiles } from '../../../shared/wire/profiles.js';
import { MAX_DEADLINE_MS } from '../../../shared/wire/request.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';

// Short, since every byte is written, hashed and copied on each call. The invocation's id is the call's.
const SESSION_ID = 'call';
const REQUEST_ID = '1';
const INPUT_REF = 'input';

const ENGINE = { engine_id: 'peerward', engine_version: '1.0.0' };
const OPERATION_VERSION = '1.0.0';

export interface OwnCall {
  readonly callId: string;
  readonly operation: string;
  readonly profile: ProfileName;
  readonly input: string;
  readonly inputDigest: string;
}

export function ownRequest(
  peer: Pick<LoadedPeer, 'sourceRef' | 'admission'>,
  call: OwnCall,
  now: number,
  timeoutMs: number,
): BoundRequest {
  const request: WireRequest = {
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
      source_refs: [INPUT_REF, peer.sourceRef],
      policy_admission: peer.admission,
    },
    input: call.input,
  };
  const text = canonicalRequest(request);
  if (!fitsIn(text, profiles[call.profile].request))
    throw tooLarge('the input', call.input, 'input', call.profile);
  return { request, text, size: text.length, digest: digestOf(text) };
}
