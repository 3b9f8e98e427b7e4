/**
 * Recognises the response that nearly every call gets, faster than the general fast path can:
 * a canonical success with one source, no measurements, and names that need no escaping.
 * @module
 */
import { MAX_ID_BYTES, MAX_REF_BYTES } from './fields.js';
import { PROTOCOL_VERSION, type WireResponse } from './messages.js';

// Lengths are checked afterwards, because a counted repeat is several times slower than a plain one.
const DIGEST = '"(sha256:[0-9a-f]+)"';
const DIGEST_LENGTH = 'sha256:'.length + 64;

/** Visible ASCII but for the quote and the backslash. */
const PLAIN_NAME = String.raw`"([!#-\[\]-~]+)"`;

const PLAIN_SUCCESS = new RegExp(
  [
    String.raw`^\{"protocol_version":"${PROTOCOL_VERSION.replace('.', '\\.')}"`,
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
