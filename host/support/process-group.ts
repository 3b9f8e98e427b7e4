/**
 * Ends a child process together with the processes that it started.
 * @module
 */
import type { ChildProcess } from 'node:child_process';

/** Pass this as `detached` to `spawn`, so that the child leads a group of its own. */
export const HAS_PROCESS_GROUPS = process.platform !== 'win32';

/** On Windows, only the child itself gets the signal. */
export function signalGroup(child: ChildProcess | undefined, signal: NodeJS.Signals): void {
  if (child?.pid === undefined) return;
  try {
    if (HAS_PROCESS_GROUPS) process.kill(-child.pid, signal);
    else child.kill(signal);
  } catch {
    // The group has already ended.
  }
}
