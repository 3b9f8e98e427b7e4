/**
 * Each peer's redactor, which knows the host's secrets and those of the peer's built-in grants.
 * @module
 */
import { LogBudget } from '../../../shared/log-budget.js';
import { TRUNCATION_MARK } from '../../../shared/reason.js';
import type { LogEntry } from '../../../shared/receipt.js';
import { Redactor } from '../../support/redaction/redactor.js';
import { traitsIn, type GrantTable } from './grant-table.js';
import type { GrantContext, PeerIdentity } from '../api/types.js';

const byPeer = new WeakMap<PeerIdentity, Redactor>();

export function createRedactor(peer: PeerIdentity, ofHost: Redactor, grants: GrantTable): Redactor {
  const secrets = traitsIn(grants).flatMap(({ secretValues = [] }) => secretValues);
  const redactor = secrets.length === 0 ? ofHost : ofHost.with({ secrets });
  byPeer.set(peer, redactor);
  return redactor;
}

/** That of the peer that is using a grant. An application may also call a grant by itself, with no peer. */
export function redactorOf(context: Partial<GrantContext> | undefined): Redactor {
  return (context?.peer && byPeer.get(context.peer)) ?? new Redactor();
}

/** Whether the last entry ends in a mark because the logs reached their limit. */
function wereCut(logs: LogEntry[], logBytes: number): boolean {
  if (!logs.at(-1)?.message.endsWith(TRUNCATION_MARK)) return false;
  const budget = new LogBudget(logBytes);
  for (const { message } of logs) budget.fit(message);
  return budget.isSpent;
}

/**
 * `mapped` holds the messages with their frames rewritten. A file's name or a mark can be longer than what it
 * replaces, so logs that have changed are held to their limit again.
 */
export function redactLogs(
  logs: LogEntry[],
  mapped: string[],
  redactor: Redactor,
  logBytes: number,
): LogEntry[] {
  const cutAt = wereCut(logs, logBytes) ? logs.length - 1 : undefined;
  const redacted = logs.map(({ level, message }, at) => ({
    level,
    message: redactor.redact(mapped[at] ?? message, at === cutAt),
  }));
  if (redacted.every(({ message }, at) => message === logs[at]?.message)) return redacted;
  return fitLogs(redacted, logBytes);
}

/** Keeps the entries that fit in `logBytes`. If any do not, the last one that is kept ends in a mark. */
export function fitLogs(logs: LogEntry[], logBytes: number): LogEntry[] {
  const budget = new LogBudget(logBytes);
  return logs.flatMap(({ level, message }) => {
    const kept = budget.fit(message);
    return kept === undefined ? [] : { level, message: kept };
  });
}
