/**
 * Runs a command with all that the host's user has.
 * @module
 */
import { spawn, type ChildProcess } from 'node:child_process';
import { exactEnvironment } from '../../support/child-environment.js';
import { supervise, type Ending, type Launch } from './supervise.js';

/** Only the host holds the other end of this shell's input, so `read` returns when the host dies. */
function killWithHost(group: number): ChildProcess {
  const watcher = spawn('/bin/sh', ['-c', 'read -r line; kill -s KILL -- "-$0"', String(group)], {
    env: exactEnvironment({}),
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  return watcher.on('error', (error) => process.emitWarning(error));
}

export async function runUnconfined(launch: Launch): Promise<Ending> {
  const { program, args, cwd, env } = launch;
  const child = spawn(program, args, {
    cwd,
    env: exactEnvironment(env),
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const watcher = child.pid === undefined ? undefined : killWithHost(child.pid);
  try {
    return await supervise(child, launch);
  } finally {
    watcher?.kill('SIGKILL');
  }
}
