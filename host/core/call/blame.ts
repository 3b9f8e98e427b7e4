/**
 * Decides whose fault a failed call was, so that a platform shows a tenant only the tenant's own mistakes.
 * @module
 */
import { PeerwardError, type ErrorCode, type ErrorFault } from '../../../shared/errors.js';
import { MAX_CAUSES } from '../../../shared/worker-messages.js';
import type { GrantUses } from './grant-uses.js';
import type { RunMachine } from './machine/machine.js';

/** With these a built-in grant refuses what the peer asked for. It has not failed. */
const REFUSALS: ErrorCode[] = ['ERR_DENIED', 'ERR_VALUE', 'ERR_LIMIT', 'ERR_OPTIONS'];

/** How a contract words its refusal of an input. */
const BLAMES_INPUT = /^the input | at input\b/;

function isRefusal(thrown: unknown): boolean {
  return thrown instanceof PeerwardError && REFUSALS.includes(thrown.code);
}

/** Whether the peer threw the error of a failed grant, or one that it had wrapped around that. */
function comesFromGrant(error: PeerwardError, uses: GrantUses): boolean {
  const failures = new Set([...uses.errors.values()].filter((thrown) => !isRefusal(thrown)));
  let link: unknown = error;
  for (let depth = 0; depth <= MAX_CAUSES + 1 && link instanceof Error && 'cause' in link; depth++) {
    link = link.cause;
    if (failures.has(link)) return true;
  }
  return false;
}

export function faultOf(
  error: PeerwardError,
  wasDispatched: boolean,
  { time }: RunMachine,
  uses: GrantUses | undefined,
): ErrorFault {
  if (error.fault !== 'peer') return error.fault;
  if (!wasDispatched) return 'caller';
  if (error.code === 'ERR_CONTRACT') return BLAMES_INPUT.test(error.message) ? 'caller' : 'peer';
  if (!uses) return 'peer';
  if (error.code !== 'ERR_TIMEOUT') return comesFromGrant(error, uses) ? 'grant' : 'peer';
  // A peer may spend nearly all its time, and then be waiting for a quick grant when that runs out.
  const half = time.limits.timeoutMs / 2;
  return uses.longestWaitMs > half && time.turnsMs < half && time.cpuLeftMs > 0 ? 'grant' : 'peer';
}
