/**
 * Recognises the response that nearly every call gets, faster than the general fast path can:
 * a canonical success with one source, no measurements, and names that need no escaping.
 * @module
 */
import { MAX_ID_BYTES, MAX_REF_BYTES } from './fields.js';
import { PROTOCOL_VERSION, type WireResponse } from './messages.js';

const DIGEST = '"(sha256:[0-9a-f]{64})"';

/** Visible ASCII but for the quote and the backslash. */
const plainName = (maxBytes: number): string => String.raw`"([!#-\[\]-~]{1,${maxBytes}})"`;

const PLAIN_SUCCESS = new RegExp(
  [
    String.raw`^\{"protocol_version":"${PROTOCOL_VERSION.replace('.', '\\.')}"`,
    `"request_digest":${DIGEST}`,
    String.raw`"observation":\{"schema_version":1`,
    `"invocation_id":${plainName(MAX_ID_BYTES)}`,
    '"status":"succeeded"',
    `"output_ref":${plainName(MAX_REF_BYTES)}`,
    `"output_digest":${DIGEST}`,
    String.raw`"source_lineage":\[${plainName(MAX_REF_BYTES)}\]`,
    String.raw`"measurements":\[\]\}`,
    String.raw`"output":""\}$`,
  ].join(','),
);

/** `envelope` is a response with its output cut out. */
export function recognisePlainSuccess(envelope: string): WireResponse | undefined {
  const match = PLAIN_SUCCESS.exec(envelope);
  if (match === null) return undefined;
  const [, request_digest = '', invocation_id = '', output_ref, output_digest, source = ''] = match;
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
