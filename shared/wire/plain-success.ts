/**
 * Recognises the response that nearly every call gets, faster than the general fast path can:
 * a canonical success with one source, no measurements, and names that need no escaping.
 * @module
 */
import { DIGEST_LENGTH } from '../digest.js';
import { MAX_ID_BYTES, MAX_REF_BYTES } from './fields.js';
import { PROTOCOL_VERSION, type WireResponse } from './messages.js';
import { DIGEST, OPENING, PLAIN_NAME } from './plain-patterns.js';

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

/** `envelope` is a response with its output cut out. */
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
