/**
 * A slow task is work that a peer's globals need and that would hold a worker too long, such as making an RSA key.
 * The host does it on Node's thread pool. Its request and answer travel as those of a grant, so they are logged,
 * replayed and waited for in the same way. It is no grant: it has no effect, and no receipt lists it.
 * @module
 */
import { isInternal } from './internal-requests.js';
import { BYTES_PER_MB } from './limits.js';
import type { ErrorCode } from './receipt.js';

/** Starts the name in the request. No grant's name can start so. */
export const SLOW_TASK_MARK = '.';

/** In one call, or one top level. */
export const MAX_SLOW_TASKS = 1000;

/** Of a task's input as text, in characters. */
const MAX_INPUT_LENGTH = 8 * BYTES_PER_MB;

export function isSlowTask(name: string): boolean {
  return name.startsWith(SLOW_TASK_MARK) && !isInternal(name);
}

/** Says why a run that has started `count` tasks may not start this one. */
export function refuseSlowTask(
  count: number,
  input: string,
): { code: ErrorCode; message: string } | undefined {
  const subject = 'slow operations, such as deriving or generating a key';
  if (count >= MAX_SLOW_TASKS) {
    return { code: 'ERR_LIMIT', message: `a call may start ${MAX_SLOW_TASKS} ${subject}; use several calls` };
  }
  if (input.length <= MAX_INPUT_LENGTH) return undefined;
  return {
    code: 'ERR_LIMIT',
    message: `the input of ${subject}, may be at most 8 MiB as text; pass less data`,
  };
}
