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

/** The protocol's reasons for a failed call. */
export type FailureCode = (typeof FAILURE_CODES)[number];

/** Says which operation a request calls, on which input, and under which policy. */
export interface Invocation {
  /** Always 1. */
  schema_version: bigint;
  /** An id that the caller chooses, and that the response repeats. */
  invocation_id: string;
  /** The program that is to answer. */
  engine: { engine_id: string; engine_version: string };
  /** The operation's name and version. */
  operation: { capability_id: string; capability_version: string };
  /** A name for the input. It must be one of `source_refs`. */
  input_ref: string;
  /** `sha256:` followed by the hex SHA-256 of the input's UTF-8. */
  input_digest: string;
  /** The names of the input's sources: 1 to 32 different strings. */
  source_refs: string[];
  /** The policy that allowed the call. In a valid request, the decision is `admitted`. */
  policy_admission: { policy_ref: string; decision: (typeof DECISIONS)[number] };
}

/** A decoded request. See docs/internals/wire-protocol.md#records. */
export interface WireRequest {
  /** Always `leanctx.runtime-exchange/v1`. */
  protocol_version: string;
  /** The session that the request belongs to. */
  session_id: string;
  /** An id that the caller chooses. */
  request_id: string;
  /** The request's number in its session, counted from 1. */
  sequence: bigint;
  /** When the request expires. It must be 1 to 60,000 ms ahead of the receiver's clock. */
  deadline_unix_ms: bigint;
  /** What to call. */
  invocation: Invocation;
  /** The operation's input. */
  input: string;
  /** A base64 token for the receiver. The protocol does not interpret it. */
  lease_b64?: string;
}

/** A figure that a response reports about its call. */
export interface Measurement {
  /** What was measured: 1 to 64 characters of `a-z`, `0-9`, `_` and `-`. */
  name: string;
  /** The unit of `value`, in the same form as `name`. */
  unit: string;
  /** How the value was obtained. */
  classification: (typeof CLASSIFICATIONS)[number];
  /** Present unless the classification is `unavailable`. */
  value?: bigint;
}

/** Why a call failed. */
export interface Failure {
  /** The kind of failure. */
  code: FailureCode;
  /** Whether the caller may send the call again. */
  retryable_by_host: boolean;
  /** A hint on how to recover. The two `source_` codes need one, and `policy_rejected` has none. */
  recovery_ref?: string;
}

/** The outcome of a call, as its response reports it. */
export interface Observation {
  /** Always 1. */
  schema_version: bigint;
  /** The `invocation_id` of the request. */
  invocation_id: string;
  /** `degraded` means that there is both an output and a failure. A valid response never has `rejected`. */
  status: (typeof STATUSES)[number];
  /** A name for the output. Present unless the status is `failed`. */
  output_ref?: string;
  /** The digest of the output. Present unless the status is `failed`. */
  output_digest?: string;
  /** The request's `source_refs` that the output came from. */
  source_lineage: string[];
  /** Up to 32 figures about the call. */
  measurements: Measurement[];
  /** Present unless the status is `succeeded`. */
  failure?: Failure;
}

/** A decoded response. See docs/internals/wire-protocol.md#records. */
export interface WireResponse {
  /** Always `leanctx.runtime-exchange/v1`. */
  protocol_version: string;
  /** The digest of the request that this answers. */
  request_digest: string;
  /** The outcome of the call. */
  observation: Observation;
  /** The operation's result. Present unless the status is `failed`. */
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

/** An `Invocation` as you may write it, with numbers allowed in place of bigints. */
export type InvocationInit = Init<Invocation>;
export type MeasurementInit = Init<Measurement>;
export type FailureInit = Init<Failure>;
/** A `WireRequest` as you may write it, with numbers allowed for bigints and `null` for absent fields. */
export type WireRequestInit = Init<WireRequest>;
/** A `WireResponse` as you may write it, with numbers allowed for bigints and `null` for absent fields. */
export type WireResponseInit = Init<WireResponse>;

/** A valid request with its canonical encoding and its request digest. */
export interface BoundRequest {
  request: WireRequest;
  digest: string;
}
