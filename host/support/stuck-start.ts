/**
 * Ends a Node process that hangs as it starts. When the system gives Node only some of the threads that V8 needs,
 * Node waits for the rest for ever, even after the shortage is over. Only Linux counts threads as processes.
 * @module
 */
import type { ChildProcess } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { clearInterval, setInterval } from 'node:timers';

/** The main thread, one for V8's delayed tasks, and the four of `--v8-pool-size`. */
const THREADS_AT_START = 6;

const LOOK_EVERY_MS = 250;

/** The threads are not read at one instant, so a single look could mislead. */
const LOOKS_TO_BE_SURE = 3;

/** A letter for each thread of the process, which is S if it is asleep. Empty if they cannot be read. */
function threadStates(pid: number): string[] {
  try {
    return readdirSync(`/proc/${pid}/task`).map((thread) => {
      const status = readFileSync(`/proc/${pid}/task/${thread}/status`, 'utf8');
      return /^State:\s*(\w)/m.exec(status)?.[1] ?? '';
    });
  } catch {
    return [];
  }
}

/** Calls `onStuck` just before the kill. A child that is merely slow has a thread that is awake, and is left alone. */
export function killIfStuck(child: ChildProcess, onStuck: () => void): void {
  const { pid } = child;
  if (process.platform !== 'linux' || pid === undefined) return;
  let stuckLooks = 0;
  const timer = setInterval(() => {
    const states = threadStates(pid);
    if (states.length >= THREADS_AT_START) return clearInterval(timer);
    const isWaiting = states.length > 1 && states.every((state) => state === 'S');
    stuckLooks = isWaiting ? stuckLooks + 1 : 0;
    if (stuckLooks < LOOKS_TO_BE_SURE) return;
    onStuck();
    child.kill('SIGKILL');
  }, LOOK_EVERY_MS).unref();
  child.once('exit', () => clearInterval(timer));
}
