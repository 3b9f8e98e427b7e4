/**
 * Asks the application's `admit` about a call.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import type { Admission, Admit } from '../api/types.js';

function requireYes(verdict: unknown): void {
  if (verdict !== true)
    throw new PeerwardError('ERR_DENIED', 'the call was refused: admit did not return true');
}

function refuseAfterThrow(cause: unknown): never {
  throw new PeerwardError('ERR_DENIED', 'the call was refused: admit threw; see the cause', { cause });
}

/** Fails with `ERR_DENIED` unless `admit` says `true`. It returns a promise only if `admit` does. */
export function askAdmit(admit: Admit, admission: Admission): Promise<void> | void {
  let verdict: unknown;
  try {
    verdict = admit(admission);
    if (typeof (verdict as PromiseLike<unknown> | null)?.then === 'function') {
      return Promise.resolve(verdict).then(requireYes, refuseAfterThrow);
    }
  } catch (cause) {
    refuseAfterThrow(cause);
  }
  requireYes(verdict);
}
