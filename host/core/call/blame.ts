/**
 * Decides whose fault a failed call was, so that a platform shows a tenant only the tenant's own mistakes.
 * @module
 */
import { PeerwardError, type ErrorCode, type ErrorFault } from '../../../shared/errors.js';
import { INPUT_FAILS_REQUIRES, INPUT_FAILS_SCHEMA } from '../../../shared/faults.js';
import { isRecord } from '../../../shared/options.js';
import { MAX_CAUSES } from '../../../shared/worker-messages.js';
import type { GrantUses } from './grant-uses.js';
import type { TimeBudget } from './machine/time-budget.js';
import type { CallStreams } from './streams/call-streams.js';

export interface Evidence {
  wasDispatched: boolean;
  time: TimeBudget;
  uses: GrantUses | undefined;
  streams: CallStreams | undefined;
}

/** With these a built-in grant refuses what the peer asked for. It has not failed. */
const REFUSALS: ErrorCode[] = ['ERR_DENIED', 'ERR_VALUE', 'ERR_LIMIT', 'ERR_OPTIONS'];

/** The path of a schema's issue starts with the value that was checked. */
const INPUT_PATH = /^input\b/;

/** Whether a contract refused the input, rather than the result. A schema's own wording plays no part. */
function refusesInput({ message, cause }: PeerwardError): boolean {
  if (message === INPUT_FAILS_REQUIRES || message === INPUT_FAILS_SCHEMA) return true;
  const issues = isRecord(cause) ? cause.issues : undefined;
  const first: unknown = Array.isArray(issues) ? issues[0] : undefined;
  return isRecord(first) && typeof first.path === 'string' && INPUT_PATH.test(first.path);
}

/** Your own grant refuses with an error whose `fault` is `peer`. An error with a receipt is about another call. */
function isRefusal(thrown: unknown): boolean {
  if (thrown instanceof PeerwardError)
    return REFUSALS.includes(thrown.code) && !thrown.receipt && thrown.fault !== 'grant';
  return thrown instanceof Error && Object.getOwnPropertyDescriptor(thrown, 'fault')?.value === 'peer';
}

/**
 * The peer may have thrown the error of a grant or a stream, or one that it had wrapped around that. A grant's error
 * may in turn be that of the peer's callback, or be wrapped around it.
 */
function faultOfThrow(error: PeerwardError, { uses, streams }: Evidence): ErrorFault {
  const ofGrants = new Set(uses?.errors.values());
  let blamed: ErrorFault | undefined;
  let link: unknown = error;
  for (let depth = 0; depth <= MAX_CAUSES + 1 && link instanceof Error && 'cause' in link; depth++) {
    link = link.cause;
    const ofCallback = uses?.callbacks?.faults.get(link as object);
    const fault = ofGrants.has(link) ? 'grant' : streams?.faults.get(link);
    if (ofCallback === 'peer') blamed = undefined;
    else blamed ??= ofCallback ?? (fault && isRefusal(link) ? 'peer' : fault);
    if (blamed && !uses?.callbacks) break;
  }
  return blamed ?? 'peer';
}

/** It goes to whoever took most of the time. A peer may spend nearly all, and then be waiting for a quick grant. */
function faultOfTimeout({ time, uses, streams }: Evidence): ErrorFault {
  const half = time.limits.timeoutMs / 2;
  if (time.turnsMs > half || time.cpuLeftMs <= 0) return 'peer';
  if ((streams?.waitedMs('caller') ?? 0) > half) return 'caller';
  return Math.max(uses?.longestWait?.ms ?? 0, streams?.waitedMs('grant') ?? 0) > half ? 'grant' : 'peer';
}

export function faultOf(error: PeerwardError, evidence: Evidence): ErrorFault {
  if (error.fault !== 'peer') return error.fault;
  if (!evidence.wasDispatched) return 'caller';
  if (error.code === 'ERR_CONTRACT') return refusesInput(error) ? 'caller' : 'peer';
  return error.code === 'ERR_TIMEOUT' ? faultOfTimeout(evidence) : faultOfThrow(error, evidence);
}
