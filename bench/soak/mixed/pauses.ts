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
  let pauses = 0;
  pauser.on('message', () => pauses++);
  try {
    await work();
  } finally {
    pauser.disconnect();
    await once(pauser, 'exit');
  }
  return pauses;
}
