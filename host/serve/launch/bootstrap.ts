/**
 * The bootstrap: what a launcher tells its peer ahead of the one request. It is read as strictly as a message.
 * @module
 */
import { isDeepStrictEqual } from 'node:util';
import { KEY_BYTES } from '../../../shared/wire/cipher.js';
import * as fields from '../../../shared/wire/fields.js';
import { decodeUtf8, parseStrictly } from '../../../shared/wire/message-text.js';
import type { Invocation, WireRequest } from '../../../shared/wire/messages.js';
import { invocationRecord } from '../../../shared/wire/records.js';
import { protocolError, Refusal } from '../../../shared/wire/refusal.js';
import { checkDeadline } from '../../../shared/wire/request.js';
import { type Field, mustBe, record } from '../../../shared/wire/schema.js';

export interface Bootstrap {
  schema_version: bigint;
  key: Uint8Array;
  session_id: string;
  deadline_unix_ms: bigint;
  invocation: Invocation;
  lease_b64?: string;
}

/** The contract's own limit, in bytes. */
const MAX_BOOTSTRAP_BYTES = 65_536;

const KEY_RULE = `an array of ${KEY_BYTES} whole numbers from 0 to 255`;

const REPEATED_BY_REQUEST = ['session_id', 'deadline_unix_ms', 'invocation', 'lease_b64'] as const;

const key: Field<Uint8Array> = {
  from(value, name) {
    const isByte = (item: unknown): boolean => typeof item === 'bigint' && item <= 255n;
    if (!Array.isArray(value) || value.length !== KEY_BYTES || !value.every(isByte)) {
      throw mustBe(name, KEY_RULE);
    }
    return Uint8Array.from(value, Number);
  },
  read(reader, name) {
    if (!reader.take('[')) throw mustBe(name, KEY_RULE);
    const items: bigint[] = [];
    reader.items(']', name, () => {
      const item = reader.integer();
      if (item === undefined) throw mustBe(name, KEY_RULE);
      items.push(item);
    });
    return this.from(items, name);
  },
};

const bootstrapRecord = record<Bootstrap>({
  schema_version: fields.schemaVersion,
  key,
  session_id: fields.id,
  deadline_unix_ms: fields.positiveU64,
  invocation: invocationRecord,
  lease_b64: { optional: fields.lease },
});

export function invalidBootstrap(reason: string): Error {
  return protocolError('InvalidScope', `invalid bootstrap: ${reason}`);
}

export function checkBootstrapSize(size: number): void {
  if (size > MAX_BOOTSTRAP_BYTES) throw invalidBootstrap(`it is above ${MAX_BOOTSTRAP_BYTES} bytes`);
}

/** Throws `ERR_PROTOCOL`, which quotes nothing, unless it is valid and its deadline is 1 to 60,000 ms away. */
export function parseBootstrap(bytes: Uint8Array, now: number): Bootstrap {
  checkBootstrapSize(bytes.length);
  try {
    const bootstrap = parseStrictly(decodeUtf8(bytes), { name: 'bootstrap', record: bootstrapRecord });
    checkDeadline(bootstrap.deadline_unix_ms, now);
    return bootstrap;
  } catch (error) {
    throw error instanceof Refusal ? invalidBootstrap(error.message) : error;
  }
}

/** Checks that a request matches the bootstrap. A session does not compare the deadline, lease or whole invocation. */
export function checkAgreement(request: WireRequest, bootstrap: Bootstrap): void {
  const field = REPEATED_BY_REQUEST.find((name) => !isDeepStrictEqual(request[name], bootstrap[name]));
  if (field === undefined) return;
  throw protocolError('ScopeMismatch', `the request's ${field} is not the one in the bootstrap`);
}
