/**
 * Words a child's death for the calls that it ends.
 * @module
 */
import { OUT_OF_STACK, outOfMemory } from '../../../shared/faults.js';
import { MEMORY_REFUSED } from '../../../shared/process-channel.js';
import type { Fault } from '../../../shared/worker-messages.js';
import { explainStartFailure, shortageIn } from '../../support/start-failure.js';
import type { Death } from './child.js';

/** How V8, Node and the C++ library say that they could not get memory. */
const NO_MEMORY = [
  /out of memory|\bOOM\b|ENOMEM|bad_alloc/i,
  /allocation failed|failed to allocate/i,
  /invalid (array length|size)/i,
  // V8 asserts that some of its own allocations succeed.
  /Check failed: \(result\.ptr\) != nullptr/,
];

const NO_STACK = 'Maximum call stack size exceeded';

/** V8 calls it a lack of memory when the stack runs out as it compiles a regular expression. */
const NO_STACK_FOR_PATTERN = 'RegExpCompiler Allocation failed';

/** The line of a Node crash that says what was thrown, or else a wrapper's complaint. */
const REASON = /^\w*Error\b.*|^(?:unshare|setpriv|prlimit|.*node): .*/m;

export function crashed(fate: string): Fault {
  return { code: 'ERR_CRASHED', message: `the peer's process ${fate}` };
}

/** The limit that the running call passed, if that is what the child died of. */
export function limitPassed({ cause, stderr }: Death, memoryMb: number): Fault | undefined {
  if (stderr.includes(NO_STACK_FOR_PATTERN)) return OUT_OF_STACK;
  if (stderr.includes(MEMORY_REFUSED) || NO_MEMORY.some((wording) => wording.test(stderr)))
    return outOfMemory(memoryMb);
  // Some of V8's allocations are not checked, and crash without a word when the limit refuses them.
  if (cause === 'SIGSEGV' && stderr === '') {
    const fault = outOfMemory(memoryMb);
    return { ...fault, message: `its process died (SIGSEGV), most likely because ${fault.message}` };
  }
  return stderr.includes(NO_STACK) ? OUT_OF_STACK : undefined;
}

export function startFault({ cause, stderr, offence }: Death): Fault {
  if (offence !== undefined) return crashed(`was killed because ${offence}`);
  const reason = shortageIn(stderr) ?? REASON.exec(stderr)?.[0] ?? cause;
  return crashed(`could not start ${explainStartFailure(reason, 'run `peerward doctor`')}`);
}
