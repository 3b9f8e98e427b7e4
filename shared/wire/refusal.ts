/**
 * The protocol's errors. A message contains only field names, fixed words and sizes, never received text.
 * @module
 */
import { PeerwardError, type ProtocolErrorKind } from '../errors.js';

/** A broken rule. Rules are shared between messages, so the caller supplies the kind: see `refusingAs`. */
export class Refusal extends Error {}

const SUBJECTS = {
  InvalidRequest: 'invalid request',
  InvalidResponse: 'invalid response',
  InvalidScope: 'invalid session scope',
};

export function protocolError(kind: ProtocolErrorKind, message: string): PeerwardError {
  return new PeerwardError('ERR_PROTOCOL', message, { kind });
}

/** Runs `work`, and reports a rule that it finds broken as `ERR_PROTOCOL` of this kind. */
export function refusingAs<Result>(kind: keyof typeof SUBJECTS, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof Refusal ? protocolError(kind, `${SUBJECTS[kind]}: ${error.message}`) : error;
  }
}
