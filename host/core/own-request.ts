/**
 * The request that `peer.call()` makes for itself. Its source refs name the input and the code, and its
 * policy ref the grants and limits, so the request's digest binds all four.
 * @module
 */
import { digestOf } from '../../shared/digest.js';
import { exceeds, tooLarge } from '../../shared/profile-fit.js';
import type { ProfileName } from '../../shared/receipt.js';
import { canonicalRequest } from '../../shared/wire/canonical.js';
import { PROTOCOL_VERSION, type BoundRequest, type WireRequest } from '../../shared/wire/messages.js';
import { profiles } from '../../shared/wire/profiles.js';
import type { LoadedPeer } from './loaded-peer.js';

const ENGINE = { engine_id: 'peerward', engine_version: '1.0.0' };
const OPERATION_VERSION = '1.0.0';

/** The furthest deadline that the protocol allows. A longer call is held to its limits instead. */
const MAX_DEADLINE_MS = 60_000;

export interface OwnCall {
  readonly callId: string;
  readonly operation: string;
  readonly profile: ProfileName;
  readonly input: string;
  readonly inputDigest: string;
}

export function ownRequest(peer: LoadedPeer, call: OwnCall, now: number, timeoutMs: number): BoundRequest {
  const inputRef = `input:${call.inputDigest}`;
  const request: WireRequest = {
    protocol_version: PROTOCOL_VERSION,
    session_id: call.callId,
    request_id: call.callId,
    sequence: 1n,
    deadline_unix_ms: BigInt(now + Math.min(timeoutMs, MAX_DEADLINE_MS)),
    invocation: {
      schema_version: 1n,
      invocation_id: call.callId,
      engine: ENGINE,
      operation: { capability_id: call.operation, capability_version: OPERATION_VERSION },
      input_ref: inputRef,
      input_digest: call.inputDigest,
      source_refs: [inputRef, peer.sourceRef],
      policy_admission: peer.admission,
    },
    input: call.input,
  };
  const text = canonicalRequest(request);
  if (exceeds(text, profiles[call.profile].request))
    throw tooLarge('the input', call.input, 'input', call.profile);
  return { request, text, digest: digestOf(text) };
}
