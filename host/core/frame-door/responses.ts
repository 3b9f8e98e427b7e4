/**
 * Writes the response to a frame's request.
 * @module
 */
import { Buffer } from 'node:buffer';
import { digestOf } from '../../../shared/digest.js';
import type { ErrorCode } from '../../../shared/errors.js';
import { canonicalResponse, quote } from '../../../shared/wire/canonical.js';
import { PROTOCOL_VERSION, type FailureCode } from '../../../shared/wire/messages.js';

/** The parts of a request that its response repeats. */
export interface ResponseTarget {
  requestDigest: string;
  invocationId: string;
  inputRef: string;
}

const WIRE_CODES: Partial<Record<ErrorCode, FailureCode>> = {
  ERR_NO_OPERATION: 'unsupported_operation',
  ERR_DENIED: 'policy_rejected',
  ERR_TIMEOUT: 'resource_limit',
  ERR_MEMORY: 'resource_limit',
  ERR_STACK: 'resource_limit',
  ERR_LIMIT: 'resource_limit',
  ERR_BUSY: 'resource_limit',
};

export function successResponse(target: ResponseTarget, output: string, outputDigest: string): string {
  return canonicalResponse({
    protocol_version: PROTOCOL_VERSION,
    request_digest: target.requestDigest,
    observation: {
      schema_version: 1n,
      invocation_id: target.invocationId,
      status: 'succeeded',
      output_ref: 'output',
      output_digest: outputDigest,
      source_lineage: [target.inputRef],
      measurements: [],
    },
    output,
  });
}

const ANY_DIGEST = digestOf('');
const EMPTY_RESPONSE = successResponse(
  { requestDigest: ANY_DIGEST, invocationId: '', inputRef: '' },
  '',
  ANY_DIGEST,
);

/** The size of a successful response, without its output. */
export function envelopeBytesOf({ invocationId, inputRef }: Omit<ResponseTarget, 'requestDigest'>): number {
  const namesBytes = Buffer.byteLength(quote(invocationId + inputRef)) - quote('').length;
  return EMPTY_RESPONSE.length + namesBytes;
}

export function failureResponse(target: ResponseTarget, code: ErrorCode): string {
  return canonicalResponse({
    protocol_version: PROTOCOL_VERSION,
    request_digest: target.requestDigest,
    observation: {
      schema_version: 1n,
      invocation_id: target.invocationId,
      status: 'failed',
      source_lineage: [target.inputRef],
      measurements: [],
      // Only a call that never started is sure to have had no effect.
      failure: { code: WIRE_CODES[code] ?? 'internal', retryable_by_host: code === 'ERR_BUSY' },
    },
  });
}
