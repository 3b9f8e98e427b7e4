/**
 * What the server tells a client that has proved its key: the terms of its session, or why it has none.
 * @module
 */
import { Buffer } from 'node:buffer';
import { digestOf } from '../../../../shared/digest.js';
import { anInteger, aString, isRecord, oneOf, type Rule } from '../../../../shared/options.js';
import type { ProfileName } from '../../../../shared/receipt.js';
import { parseQuietly } from '../../../../shared/wire/json-reader.js';
import type { InvocationInit } from '../../../../shared/wire/messages.js';
import { profiles } from '../../../../shared/wire/profiles.js';
import { protocolError } from '../../../../shared/wire/refusal.js';
import type { SessionOptions } from '../../../../shared/wire/scope.js';

const REFUSALS = ['not_allowed', 'no_operation'] as const;

export type RefusalReason = (typeof REFUSALS)[number];

/** The field names are those on the wire. */
export interface Terms {
  status: 'accepted';
  profile: ProfileName;
  session_id: string;
  engine_id: string;
  engine_version: string;
  capability_version: string;
  policy_ref: string;
  /** The server's clock, by which deadlines are judged. */
  now_unix_ms: number;
  /** How many calls may await replies on this connection before the server stops reading from it. */
  max_calls: number;
  /** The same, for the bytes of those calls' frames. */
  max_bytes: number;
  /** How long the server keeps a connection that has no calls. */
  idle_ms: number;
}

type Verdict = Terms | { status: RefusalReason };

const aCount = anInteger(1, Number.MAX_SAFE_INTEGER);

// The strings are checked against the protocol's own rules when the session is opened.
const TERM_RULES: Record<keyof Terms, Rule> = {
  status: oneOf(['accepted']),
  profile: oneOf(Object.keys(profiles)),
  session_id: aString,
  engine_id: aString,
  engine_version: aString,
  capability_version: aString,
  policy_ref: aString,
  now_unix_ms: aCount,
  max_calls: aCount,
  max_bytes: aCount,
  idle_ms: aCount,
};

export function writeVerdict(verdict: Verdict): Buffer {
  return Buffer.from(JSON.stringify(verdict));
}

/** Unknown fields are passed over, so that a later server may add some. */
export function readVerdict(bytes: Buffer): Verdict {
  const parsed = parseQuietly(bytes.toString());
  const fields = isRecord(parsed) ? parsed : {};
  const refusal = REFUSALS.find((reason) => reason === fields.status);
  if (refusal !== undefined) return { status: refusal };
  for (const [name, rule] of Object.entries(TERM_RULES)) {
    if (rule.accepts(fields[name])) continue;
    throw protocolError('InvalidScope', `in the handshake's verdict, ${name} must be ${rule.expected}`);
  }
  return fields as unknown as Terms;
}

/** What either end opens its session with. */
export function scopeOf(key: Uint8Array, operation: string, terms: Terms): SessionOptions {
  const admitted: InvocationInit = {
    schema_version: 1,
    invocation_id: terms.session_id,
    engine: { engine_id: terms.engine_id, engine_version: terms.engine_version },
    operation: { capability_id: operation, capability_version: terms.capability_version },
    input_ref: 'input',
    input_digest: digestOf(''),
    source_refs: ['input'],
    policy_admission: { policy_ref: terms.policy_ref, decision: 'admitted' },
  };
  return { key, sessionId: terms.session_id, admitted };
}
