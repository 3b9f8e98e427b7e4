import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';

export function readVectorFile(name: string) {
  return readFileSync(new URL(`../../vectors/wire/${name}`, import.meta.url), 'utf8');
}

export function readVectors(name: string) {
  const lines = readVectorFile(`${name}.ndjson`).trim().split('\n');
  return lines.map((line) => JSON.parse(line));
}

export const fromBase64 = (text: string) => new Uint8Array(Buffer.from(text, 'base64'));
export const fromHex = (text: string) => new Uint8Array(Buffer.from(text, 'hex'));
export const toBytes = (text: string) => new TextEncoder().encode(text);
export const toText = (bytes: Uint8Array) => Buffer.from(bytes).toString();
export const digestOf = (data: string | Uint8Array) =>
  `sha256:${createHash('sha256').update(data).digest('hex')}`;

export const refusal = (kind: string) => expect.objectContaining({ code: 'ERR_PROTOCOL', kind });

/** `{ value }`, or `{ error }` for a refusal. Any other error is a fault, and is thrown on. */
export function attempt(work: () => unknown) {
  try {
    return { value: work() };
  } catch (error) {
    if (error.code !== 'ERR_PROTOCOL') throw error;
    return { error };
  }
}

export const now = 1_800_000_000_000;
export const key = Uint8Array.from({ length: 32 }, (_, index) => 200 + index);

export function aRequest(input = 'question', changes = {}) {
  return {
    protocol_version: 'leanctx.runtime-exchange/v1',
    session_id: 'session',
    request_id: 'request',
    sequence: 1,
    deadline_unix_ms: now + 1000,
    invocation: {
      schema_version: 1,
      invocation_id: 'invocation',
      engine: { engine_id: 'engine', engine_version: '1.0.0' },
      operation: { capability_id: 'echo', capability_version: '1.0.0' },
      input_ref: 'source:a',
      input_digest: digestOf(input),
      source_refs: ['source:a', 'source:b'],
      policy_admission: { policy_ref: 'policy', decision: 'admitted' },
    },
    input,
    ...changes,
  };
}

/** For a request with small numbers and its keys in canonical order. */
export function aResponse(request, output = 'answer') {
  return {
    protocol_version: request.protocol_version,
    request_digest: digestOf(JSON.stringify(request)),
    observation: {
      schema_version: 1,
      invocation_id: request.invocation.invocation_id,
      status: 'succeeded',
      output_ref: 'output',
      output_digest: digestOf(output),
      source_lineage: [request.invocation.input_ref],
      measurements: [],
    },
    output,
  };
}

export const scope = { key, sessionId: 'session', admitted: aRequest().invocation };
