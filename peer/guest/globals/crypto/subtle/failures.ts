/**
 * Turns the errors of the worker's cryptography into those of Web Crypto.
 * @module
 */
import { UNSUPPORTED } from '../../../../../shared/crypto/algorithms.js';
import { domError } from './algorithms.js';

const MESSAGES = {
  DataError: 'Invalid keyData',
  OperationError: 'The operation failed for an operation-specific reason',
};

/** Node's messages say little, so one about a peer's own limits is passed on in their place. */
export function failed(name: keyof typeof MESSAGES, cause: unknown): unknown {
  const { code, message } = Object(cause) as { code?: unknown; message?: string };
  // Running out of memory or stack is no failure of the operation.
  if (/out of memory|allocation failed|call stack|stack overflow/i.test(String(message))) return cause;
  return domError(name, code === UNSUPPORTED ? String(message) : MESSAGES[name], cause);
}

export function attempt<Result>(name: keyof typeof MESSAGES, work: () => Result): Result {
  try {
    return work();
  } catch (thrown) {
    throw failed(name, thrown);
  }
}
