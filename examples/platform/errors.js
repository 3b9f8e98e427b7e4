// Decides what a tenant is told about a failure.
import { PeerwardError } from 'peerward';

/** The platform's own refusal. Its message is written for the tenant. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** The tenant chooses a call's operation and input too, but the platform chooses its options. */
function isTenantsFault({ fault, code }) {
  return fault === 'peer' || (fault === 'caller' && !['ERR_OPTIONS', 'ERR_CLOSED'].includes(code));
}

/** Gives the HTTP status and body for an error. Only the tenant's own faults are described. */
export function describe(error) {
  // A refusal by a grant, such as the store, is among the causes of the call's error.
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (cause instanceof Refusal) return { status: cause.status, error: cause.message };
  }
  if (error instanceof PeerwardError && isTenantsFault(error)) {
    return { status: 422, error: error.message, code: error.code, logs: error.logs };
  }
  return { status: 500, error: 'The platform failed. This is not a fault in your plugin.' };
}
