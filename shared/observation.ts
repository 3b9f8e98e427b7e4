/**
 * Writes the response to a request: a worker does so for its answer, and the host for a failure of its own.
 * @module
 */
import { digestOf } from './digest.js';
import type { ErrorCode } from './errors.js';
import { canonicalResponse } from './wire/canonical.js';
import { PROTOCOL_VERSION, type FailureCode } from './wire/messages.js';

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

export function wireCodeOf(code: ErrorCode): FailureCode {
  return WIRE_CODES[code] ?? 'internal';
}

export function successResponse(target: ResponseTarget, output: string): string {
  const outputDigest = digestOf(output);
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
      failure: { code: wireCodeOf(code), retryable_by_host: code === 'ERR_BUSY' },
    },
  });
}
