/**
 * Exports one receipt as an in-toto Statement in a DSSE envelope, which can be verified without the ledger.
 * @module
 */
import { sign, verify, type KeyObject } from 'node:crypto';
import { z } from 'zod';
import { rawPublicKey } from './keys.js';
import { parseJsonAs, readJsonFile } from './json-file.js';
import type { FoundReceipt } from './query.js';

const PAYLOAD_TYPE = 'application/vnd.in-toto+json';
const STATEMENT_TYPE = 'https://in-toto.io/Statement/v1';
const PREDICATE_TYPE = 'urn:peerward:receipt:v1';

/** Checking each signature hashes the whole payload. */
const MAX_SIGNATURES = 64;

// Both formats tell readers to pass over fields that they do not know.
const ENVELOPE = z.object({
  payload: z.string(),
  payloadType: z.string(),
  signatures: z.array(z.object({ keyid: z.string().optional(), sig: z.string() })).max(MAX_SIGNATURES),
});

const STATEMENT = z.object({
  _type: z.literal(STATEMENT_TYPE),
  predicateType: z.literal(PREDICATE_TYPE),
  predicate: z.object({ receipt: z.looseObject({ id: z.string() }), ledger: z.string(), number: z.int() }),
});

type Envelope = z.infer<typeof ENVELOPE>;

/** DSSE's pre-authentication encoding: what is really signed. */
export function signedBytes(payloadType: string, payload: Buffer): Buffer {
  const start = `DSSEv1 ${Buffer.byteLength(payloadType)} ${payloadType} ${payload.length} `;
  return Buffer.concat([Buffer.from(start), payload]);
}

export function exportReceipt({ receipt, ledger, number }: FoundReceipt, key: KeyObject): Envelope {
  const digests = { bundle: receipt.peer, input: receipt.inputDigest, output: receipt.outputDigest };
  const subject = Object.entries(digests).flatMap(([name, digest]) =>
    digest === undefined ? [] : { name, digest: { sha256: digest.slice('sha256:'.length) } },
  );
  const predicate = { receipt, ledger, number };
  const payload = Buffer.from(
    JSON.stringify({ _type: STATEMENT_TYPE, subject, predicateType: PREDICATE_TYPE, predicate }),
  );
  const sig = sign(null, signedBytes(PAYLOAD_TYPE, payload), key).toString('base64');
  return {
    payload: payload.toString('base64'),
    payloadType: PAYLOAD_TYPE,
    signatures: [{ keyid: rawPublicKey(key).toString('hex'), sig }],
  };
}

/** Returns the envelope's receipt and its place in the ledger, or `undefined` if `key` has not signed it. */
export async function openEnvelope(
  file: string,
  key: KeyObject,
): Promise<z.infer<typeof STATEMENT>['predicate'] | undefined> {
  const { payload, payloadType, signatures } = await readJsonFile(
    file,
    ENVELOPE,
    'a DSSE envelope, as "peerward receipts export" writes',
  );
  const bytes = Buffer.from(payload, 'base64');
  const signed = signedBytes(payloadType, bytes);
  if (!signatures.some(({ sig }) => verify(null, signed, key, Buffer.from(sig, 'base64')))) return undefined;
  const text = payloadType === PAYLOAD_TYPE ? bytes.toString() : '';
  return parseJsonAs(text, STATEMENT, 'what the envelope holds', 'a statement of a receipt').predicate;
}
