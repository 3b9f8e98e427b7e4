/**
 * The canonical encoding. It trusts its argument to be valid: digests, versions, labels, enum words and
 * leases then need no escaping.
 * @module
 */
import type { Failure, Invocation, Measurement, Observation, WireRequest, WireResponse } from './messages.js';

/** Writes a string as a JSON literal. */
export type Quote = (text: string) => string;

// eslint-disable-next-line no-control-regex -- these are what JSON escapes
const NEEDS_ESCAPE = /["\\\u0000-\u001f]/;

/** `JSON.stringify` escapes exactly as the protocol does, but is slow at finding nothing to escape. */
export const quote: Quote = (text) => (NEEDS_ESCAPE.test(text) ? JSON.stringify(text) : `"${text}"`);

function list<Item>(items: Item[], write: (item: Item) => string): string {
  let text = '';
  for (const item of items) text += text === '' ? write(item) : `,${write(item)}`;
  return `[${text}]`;
}

function invocationText(invocation: Invocation): string {
  const { engine, operation, policy_admission: admission } = invocation;
  return (
    `{"schema_version":${invocation.schema_version},"invocation_id":${quote(invocation.invocation_id)}` +
    `,"engine":{"engine_id":${quote(engine.engine_id)},"engine_version":"${engine.engine_version}"}` +
    `,"operation":{"capability_id":${quote(operation.capability_id)}` +
    `,"capability_version":"${operation.capability_version}"}` +
    `,"input_ref":${quote(invocation.input_ref)},"input_digest":"${invocation.input_digest}"` +
    `,"source_refs":${list(invocation.source_refs, quote)}` +
    `,"policy_admission":{"policy_ref":${quote(admission.policy_ref)},"decision":"${admission.decision}"}}`
  );
}

export function canonicalRequest(request: WireRequest, quoteInput: Quote = quote): string {
  const lease = request.lease_b64 === undefined ? '' : `,"lease_b64":"${request.lease_b64}"`;
  return (
    `{"protocol_version":"${request.protocol_version}","session_id":${quote(request.session_id)}` +
    `,"request_id":${quote(request.request_id)},"sequence":${request.sequence}` +
    `,"deadline_unix_ms":${request.deadline_unix_ms},"invocation":${invocationText(request.invocation)}` +
    `,"input":${quoteInput(request.input)}${lease}}`
  );
}

function measurementText({ name, unit, classification, value }: Measurement): string {
  const amount = value === undefined ? '' : `,"value":${value}`;
  return `{"name":"${name}","unit":"${unit}","classification":"${classification}"${amount}}`;
}

function failureText({ code, retryable_by_host, recovery_ref }: Failure): string {
  const recovery = recovery_ref === undefined ? '' : `,"recovery_ref":${quote(recovery_ref)}`;
  return `{"code":"${code}","retryable_by_host":${retryable_by_host}${recovery}}`;
}

function observationText(observation: Observation): string {
  const { output_ref, output_digest, failure } = observation;
  return (
    `{"schema_version":${observation.schema_version},"invocation_id":${quote(observation.invocation_id)}` +
    `,"status":"${observation.status}"` +
    (output_ref === undefined ? '' : `,"output_ref":${quote(output_ref)}`) +
    (output_digest === undefined ? '' : `,"output_digest":"${output_digest}"`) +
    `,"source_lineage":${list(observation.source_lineage, quote)}` +
    `,"measurements":${list(observation.measurements, measurementText)}` +
    (failure === undefined ? '}' : `,"failure":${failureText(failure)}}`)
  );
}

export function canonicalResponse(response: WireResponse, quoteOutput: Quote = quote): string {
  const output = response.output === undefined ? 'null' : quoteOutput(response.output);
  return (
    `{"protocol_version":"${response.protocol_version}","request_digest":"${response.request_digest}"` +
    `,"observation":${observationText(response.observation)},"output":${output}}`
  );
}
