/**
 * Has this process paused at random while some work goes on.
 * @module
 */
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { entryPath } from '../../built.js';

/** Gives the number of pauses. */
export async function withPauses(work: () => Promise<void>): Promise<number> {
  const pauser = fork(entryPath('pauser'), { execArgv: [] });
  const exited = once(pauser, 'exit');
  let pauses = 0;
  pauser.on('message', () => pauses++);
  try {
    await work();
  } finally {
    if (pauser.connected) pauser.disconnect();
    await exited;
  }
  return pauses;
}
