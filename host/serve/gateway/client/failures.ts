/**
 * The errors that a client reports when a gateway fails a call or cannot be reached.
 * @module
 */
import { type ErrorCode, PeerwardError } from '../../../../shared/errors.js';
import type { ClientRefusal } from '../handshake/client.js';
import type { Route } from '../handshake/messages.js';
import { quote } from '../../../../shared/options.js';
import type { Failure, FailureCode } from '../../../../shared/wire/messages.js';
import { type Address, formatAddress } from '../address.js';
import { RECOVERY_REFS } from '../reconnect.js';

const MEANINGS: Partial<Record<FailureCode, [ErrorCode, string]>> = {
  unsupported_operation: ['ERR_NO_OPERATION', 'the peer has no such operation'],
  policy_rejected: ['ERR_DENIED', 'the gateway did not admit the call'],
  resource_limit: ['ERR_LIMIT', 'the call exceeded a limit on time, memory or size'],
};

const SYSTEM_ADVICE: Record<string, string> = {
  ENOENT: 'there is no such socket; start "peerward serve", or check the address',
  ECONNREFUSED: 'nothing listens there; start "peerward serve", or check the address',
  EACCES: 'this user may not open the socket; run as the user of "peerward serve"',
};

const SAFE_TO_RETRY = 'the call did not run, and is safe to retry';

const RECONNECT_REASONS = new Map<string | undefined, string>([
  [RECOVERY_REFS.draining, 'the gateway is stopping, or is closing this connection'],
  [RECOVERY_REFS.deadline, 'its deadline had passed, or was too far ahead, when the gateway read it'],
]);

/** Whether the gateway wants later calls on a new connection. */
export function asksToReconnect(failure: Failure | undefined): boolean {
  return RECONNECT_REASONS.has(failure?.recovery_ref);
}

function meaningOf({ code, retryable_by_host, recovery_ref }: Failure): [ErrorCode, string] {
  if (code === 'resource_limit' && retryable_by_host) {
    const reason = RECONNECT_REASONS.get(recovery_ref) ?? 'the gateway was too busy, or had no worker';
    return ['ERR_BUSY', `${SAFE_TO_RETRY}: ${reason}`];
  }
  return MEANINGS[code] ?? ['ERR_THROWN', 'the peer threw, crashed or refused the input'];
}

export function wireFailure(failure: Failure, requestId: string): PeerwardError {
  const [code, meaning] = meaningOf(failure);
  const isLogged = failure.recovery_ref !== RECOVERY_REFS.draining;
  const detail = isLogged ? `; the gateway's log has the detail under ${requestId}` : '';
  const message = `${meaning} (${failure.code})${detail}`;
  return Object.assign(new PeerwardError(code, message), { wireCode: failure.code });
}

export function refused(reason: ClientRefusal, { client, peer, operation }: Route): PeerwardError {
  const name = quote(`${peer}.${operation}`);
  if (reason === 'no_operation') {
    return new PeerwardError('ERR_NO_OPERATION', `the gateway serves no operation ${name}`);
  }
  const message =
    reason === 'not_allowed'
      ? `the client ${quote(client)} may not call ${name}; check that name, and the client's operations in the gateway's config`
      : `the gateway knows no client ${quote(client)} with this key; check the name and the key`;
  return new PeerwardError('ERR_DENIED', message);
}

export function unreachable(address: Address, cause: NodeJS.ErrnoException | undefined): PeerwardError {
  const wasCutOff = cause === undefined || cause.code === 'ECONNRESET' || cause.code === 'EPIPE';
  const reason = wasCutOff
    ? 'it closed the connection in the handshake; it may be stopping, full, or not a gateway'
    : (SYSTEM_ADVICE[cause.code ?? ''] ?? (cause.message || cause.code));
  const message = `cannot reach the gateway at ${quote(formatAddress(address))}: ${reason}; ${SAFE_TO_RETRY}`;
  return new PeerwardError('ERR_CLOSED', message, cause && { cause });
}

/** `cause` is the socket's error, or the refusal of a reply. */
export function connectionLost(cause: Error | undefined, requestId: string): PeerwardError {
  const outcome = `the call ${requestId} may have run, so it was not sent again`;
  if (cause instanceof PeerwardError) {
    const message = `the gateway's reply was refused; ${outcome}`;
    return new PeerwardError('ERR_PROTOCOL', message, { cause, kind: cause.kind });
  }
  return new PeerwardError(
    'ERR_CRASHED',
    `the connection to the gateway ended; ${outcome}`,
    cause && { cause },
  );
}
