/**
 * The failures that more than one of the workers and the host may have to report, worded once.
 * @module
 */
import type { Fault } from './worker-messages.js';

/** The host rewords this one, since it alone knows which limit the turn's budget came from. */
export const OUT_OF_TIME: Fault = { code: 'ERR_TIMEOUT', message: 'the peer ran out of time' };

export const NEVER_SETTLES: Fault = {
  code: 'ERR_TIMEOUT',
  message: 'the peer awaits a promise that can never settle: no grant call or timer is pending',
};

export function outOfMemory(memoryMb: number): Fault {
  return {
    code: 'ERR_MEMORY',
    message: `the peer needed more than its ${memoryMb} MB of memory; use less, or raise limits.memoryMb`,
  };
}

export function tooManyGrantCalls(grantCalls: number): Fault {
  return {
    code: 'ERR_LIMIT',
    message: `the call used grants more than ${grantCalls} times; batch the work, or raise limits.grantCalls`,
  };
}

export const OUT_OF_STACK: Fault = {
  code: 'ERR_STACK',
  message: 'the peer overflowed its stack; look for endless recursion, or use a loop',
};

/** A contract's two refusals of an input that list no `issues`. The host blames the caller for exactly these. */
export const INPUT_FAILS_REQUIRES = "the input does not meet the contract's requires clause";
export const INPUT_FAILS_SCHEMA = 'the input does not fit its schema';
