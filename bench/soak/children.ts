/**
 * The living processes that this process has spawned: those of peers, and the bundler's.
 * @module
 */
import type { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';

/** Each with the time at which it started. */
export const children = new Map<ChildProcess, number>();

export function runsPeer({ spawnargs }: ChildProcess): boolean {
  return spawnargs.some((argument) => argument.includes('process-worker'));
}

subscribe('child_process', (message) => {
  const child = (message as { process: ChildProcess }).process;
  child.once('spawn', () => children.set(child, performance.now()));
  child.once('exit', () => children.delete(child));
});
