/**
 * Recognises the most common request and response with one regular expression each, which is faster than the
 * general fast path. Both must be canonical, with one source and with names that need no escaping. Lengths are
 * checked after the match, because a counted repeat is several times slower than a plain one.
 * @module
 */
import { DIGEST_LENGTH } from '../digest.js';
import { MAX_ID_BYTES, MAX_REF_BYTES } from './fields.js';
import { PROTOCOL_VERSION, type WireRequest, type WireResponse } from './messages.js';

const OPENING = String.raw`^\{"protocol_version":"${PROTOCOL_VERSION.replace('.', '\\.')}"`;

const DIGEST = '"(sha256:[0-9a-f]+)"';

/** Visible ASCII but for the quote and the backslash. */
const PLAIN_NAME = String.raw`"([!#-\[\]-~]+)"`;

/** Any number of up to 19 digits is a u64. */
const POSITIVE = '([1-9][0-9]{0,18})';
const NUMERAL = '(?:0|[1-9][0-9]{0,8})';
const RELEASE = String.raw`"(${NUMERAL}\.${NUMERAL}\.${NUMERAL})"`;

const PLAIN_REQUEST = new RegExp(
  [
    OPENING,
    `"session_id":${PLAIN_NAME}`,
    `"request_id":${PLAIN_NAME}`,
    `"sequence":${POSITIVE}`,
    `"deadline_unix_ms":${POSITIVE}`,
    String.raw`"invocation":\{"schema_version":1`,
    `"invocation_id":${PLAIN_NAME}`,
    String.raw`"engine":\{"engine_id":${PLAIN_NAME},"engine_version":${RELEASE}\}`,
    String.raw`"operation":\{"capability_id":${PLAIN_NAME},"capability_version":${RELEASE}\}`,
    `"input_ref":${PLAIN_NAME}`,
    `"input_digest":${DIGEST}`,
    String.raw`"source_refs":\[${PLAIN_NAME}\]`,
    String.raw`"policy_admission":\{"policy_ref":${PLAIN_NAME},"decision":"admitted"\}\}`,
    String.raw`"input":""\}$`,
  ].join(','),
);

/** Matches a request with no lease and with release versions. `envelope` is its text with the input cut out. */
export function recognisePlainRequest(envelope: string): WireRequest | undefined {
  const match = PLAIN_REQUEST.exec(envelope);
  if (match === null) return undefined;
  let group = 0;
  let isTooLong = false;
  function next(maxLength: number = MAX_ID_BYTES): string {
    const text = match?.[++group] ?? '';
    isTooLong ||= text.length > maxLength;
    return text;
  }

  const request: WireRequest = {
    protocol_version: PROTOCOL_VERSION,
    session_id: next(),
    request_id: next(),
    sequence: BigInt(next()),
    deadline_unix_ms: BigInt(next()),
    invocation: {
      schema_version: 1n,
      invocation_id: next(),
      engine: { engine_id: next(), engine_version: next() },
      operation: { capability_id: next(), capability_version: next() },
      input_ref: next(MAX_REF_BYTES),
      input_digest: next(),
      source_refs: [next(MAX_REF_BYTES)],
      policy_admission: { policy_ref: next(MAX_REF_BYTES), decision: 'admitted' },
    },
    input: '',
  };
  const { input_ref, input_digest, source_refs } = request.invocation;
  const isValid = !isTooLong && input_digest.length === DIGEST_LENGTH && source_refs[0] === input_ref;
  return isValid ? request : undefined;
}

const PLAIN_SUCCESS = new RegExp(
  [
    OPENING,
    `"request_digest":${DIGEST}`,
    String.raw`"observation":\{"schema_version":1`,
    `"invocation_id":${PLAIN_NAME}`,
    '"status":"succeeded"',
    `"output_ref":${PLAIN_NAME}`,
    `"output_digest":${DIGEST}`,
    String.raw`"source_lineage":\[${PLAIN_NAME}\]`,
    String.raw`"measurements":\[\]\}`,
    String.raw`"output":""\}$`,
  ].join(','),
);

/** Matches a success with no measurements. `envelope` is its text with the output cut out. */
export function recognisePlainSuccess(envelope: string): WireResponse | undefined {
  const match = PLAIN_SUCCESS.exec(envelope);
  if (match === null) return undefined;
  const [, request_digest = '', invocation_id = '', output_ref = '', output_digest = '', source = ''] = match;
  if (request_digest.length !== DIGEST_LENGTH || output_digest.length !== DIGEST_LENGTH) return undefined;
  if (invocation_id.length > MAX_ID_BYTES) return undefined;
  if (output_ref.length > MAX_REF_BYTES || source.length > MAX_REF_BYTES) return undefined;
  return {
    protocol_version: PROTOCOL_VERSION,
    request_digest,
    observation: {
      schema_version: 1n,
      invocation_id,
      status: 'succeeded',
      output_ref,
      output_digest,
      source_lineage: [source],
      measurements: [],
    },
    output: '',
  };
}
