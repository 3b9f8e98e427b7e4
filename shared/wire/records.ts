/**
 * The protocol's records, with every rule that needs no profile, clock, hash or second message.
 * @module
 */
import * as fields from './fields.js';
import {
  CLASSIFICATIONS,
  DECISIONS,
  FAILURE_CODES,
  STATUSES,
  type Failure,
  type Invocation,
  type Measurement,
  type Observation,
  type WireRequest,
  type WireResponse,
} from './messages.js';
import { Refusal } from './refusal.js';
import { distinctList, mustBe, record, word } from './schema.js';

const MAX_LIST_ITEMS = 32;

const refs = distinctList(fields.ref, { min: 1, max: MAX_LIST_ITEMS, identity: (ref) => ref });

function checkInvocation({ input_ref, source_refs, policy_admission }: Invocation): void {
  if (!source_refs.includes(input_ref)) throw mustBe('input_ref', 'among source_refs');
  if (policy_admission.decision !== 'admitted') throw mustBe('decision', 'admitted');
}

export const invocationRecord = record<Invocation>(
  {
    schema_version: fields.schemaVersion,
    invocation_id: fields.id,
    engine: record<Invocation['engine']>({ engine_id: fields.id, engine_version: fields.semver }),
    operation: record<Invocation['operation']>({
      capability_id: fields.id,
      capability_version: fields.semver,
    }),
    input_ref: fields.ref,
    input_digest: fields.digest,
    source_refs: refs,
    policy_admission: record<Invocation['policy_admission']>({
      policy_ref: fields.ref,
      decision: word(DECISIONS),
    }),
  },
  checkInvocation,
);

export const requestRecord = record<WireRequest>({
  protocol_version: fields.protocolVersion,
  session_id: fields.id,
  request_id: fields.id,
  sequence: fields.positiveU64,
  deadline_unix_ms: fields.positiveU64,
  invocation: invocationRecord,
  input: fields.content,
  lease_b64: { optional: fields.lease },
});

function checkMeasurement({ classification, value }: Measurement): void {
  if ((classification === 'unavailable') !== (value === undefined)) {
    throw new Refusal('a measurement has a value unless it is unavailable, and then has none');
  }
}

const measurementRecord = record<Measurement>(
  {
    name: fields.label,
    unit: fields.label,
    classification: word(CLASSIFICATIONS),
    value: { optional: fields.u64 },
  },
  checkMeasurement,
);

function checkFailure({ code, retryable_by_host, recovery_ref }: Failure): void {
  if (code === 'policy_rejected' && (retryable_by_host || recovery_ref !== undefined)) {
    throw new Refusal('a policy_rejected failure is not retryable and has no recovery_ref');
  }
  if (code.startsWith('source_') && recovery_ref === undefined) {
    throw new Refusal(`a ${code} failure needs a recovery_ref`);
  }
}

const failureRecord = record<Failure>(
  { code: word(FAILURE_CODES), retryable_by_host: fields.boolean, recovery_ref: { optional: fields.ref } },
  checkFailure,
);

const observationRecord = record<Observation & { receipt_link?: never }>({
  schema_version: fields.schemaVersion,
  invocation_id: fields.id,
  status: word(STATUSES),
  output_ref: { optional: fields.ref },
  output_digest: { optional: fields.digest },
  source_lineage: refs,
  measurements: distinctList(measurementRecord, {
    min: 0,
    max: MAX_LIST_ITEMS,
    identity: ({ name }) => name,
  }),
  failure: { optional: failureRecord },
  receipt_link: { optional: fields.hostOnly },
});

function checkStatus({ observation, output }: WireResponse): void {
  const { status } = observation;
  const expectPresence = (name: string, value: unknown, isWanted: boolean): void => {
    if ((value !== undefined) === isWanted) return;
    throw mustBe(name, `${isWanted ? 'present' : 'absent'} when the status is ${status}`);
  };

  if (status === 'rejected') throw new Refusal('the status rejected cannot answer an admitted request');
  expectPresence('output', output, status !== 'failed');
  expectPresence('output_ref', observation.output_ref, status !== 'failed');
  expectPresence('output_digest', observation.output_digest, status !== 'failed');
  expectPresence('failure', observation.failure, status !== 'succeeded');
}

export const responseRecord = record<WireResponse>(
  {
    protocol_version: fields.protocolVersion,
    request_digest: fields.digest,
    observation: observationRecord,
    output: { optional: fields.content, keepsItsPlace: true },
  },
  checkStatus,
);
