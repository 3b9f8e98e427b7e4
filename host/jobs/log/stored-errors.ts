/**
 * A job's error, as it is stored and as it is shown. What a grant or `admit` threw is never stored, since nothing has
 * redacted it.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { decodeValue } from '../../../shared/values/decode.js';
import { encodeValue } from '../../../shared/values/encode.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';
import type { StoredError } from './entries.js';

const SUBJECT = "the fields of the job's error";

/** `thrown` is the peer's own error, as the host rebuilt and redacted it. */
export function storeError({ code, message, fault }: PeerwardError, thrown?: unknown): StoredError {
  if (!(thrown instanceof Error)) return { code, message, fault };
  const fields = encodeValue({ ...thrown }, SUBJECT, nodeBase64);
  return {
    code,
    message,
    fault,
    thrown: { name: thrown.name, message: thrown.message, stack: thrown.stack, fields },
  };
}

export function showError({ code, message, fault, thrown }: StoredError): PeerwardError {
  if (!thrown) return new PeerwardError(code, message, { fault });
  const cause = Object.assign(new Error(thrown.message), decodeValue(thrown.fields, SUBJECT, nodeBase64));
  for (const field of ['name', 'stack'] as const)
    Object.defineProperty(cause, field, { value: thrown[field], writable: true, configurable: true });
  return new PeerwardError(code, message, { cause, fault });
}
