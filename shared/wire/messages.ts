/**
 * The protocol's messages as values. Field names are the wire's, and an absent field is left out.
 * @module
 */

export const PROTOCOL_VERSION = 'leanctx.runtime-exchange/v1';

export const DECISIONS = ['admitted', 'rejected'] as const;
export const STATUSES = ['succeeded', 'degraded', 'rejected', 'failed'] as const;
export const CLASSIFICATIONS = ['measured', 'estimated', 'unavailable'] as const;
export const FAILURE_CODES = [
  'policy_rejected',
  'source_unavailable',
  'source_integrity_mismatch',
  'resource_limit',
  'unsupported_operation',
  'internal',
] as const;

export type FailureCode = (typeof FAILURE_CODES)[number];

export interface Invocation {
  schema_version: bigint;
  invocation_id: string;
  engine: { engine_id: string; engine_version: string };
  operation: { capability_id: string; capability_version: string };
  input_ref: string;
  input_digest: string;
  source_refs: string[];
  policy_admission: { policy_ref: string; decision: (typeof DECISIONS)[number] };
}

export interface WireRequest {
  protocol_version: string;
  session_id: string;
  request_id: string;
  sequence: bigint;
  deadline_unix_ms: bigint;
  invocation: Invocation;
  input: string;
  lease_b64?: string;
}

export interface Measurement {
  name: string;
  unit: string;
  classification: (typeof CLASSIFICATIONS)[number];
  value?: bigint;
}

export interface Failure {
  code: FailureCode;
  retryable_by_host: boolean;
  recovery_ref?: string;
}

export interface Observation {
  schema_version: bigint;
  invocation_id: string;
  status: (typeof STATUSES)[number];
  output_ref?: string;
  output_digest?: string;
  source_lineage: string[];
  measurements: Measurement[];
  failure?: Failure;
}

export interface WireResponse {
  protocol_version: string;
  request_digest: string;
  observation: Observation;
  output?: string;
}

/** A value as users may write it: a u64 may be a safe integer, and an absent field may be `null`. */
type Init<Value> = Value extends bigint
  ? bigint | number
  : Value extends undefined
    ? null | undefined
    : Value extends (infer Item)[]
      ? readonly Init<Item>[]
      : Value extends object
        ? { [Key in keyof Value]: Init<Value[Key]> }
        : Value;

export type InvocationInit = Init<Invocation>;
export type MeasurementInit = Init<Measurement>;
export type FailureInit = Init<Failure>;
export type WireRequestInit = Init<WireRequest>;
export type WireResponseInit = Init<WireResponse>;

/** A valid request with its canonical encoding and its request digest. */
export interface BoundRequest {
  request: WireRequest;
  digest: string;
}
