/**
 * Waits for a command to end, and then kills what is left of its process group.
 * @module
 */
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { PeerwardError } from '../../../shared/errors.js';
import { exactEnvironment } from '../../support/child-environment.js';
import { systemProblem } from '../confined-path.js';
import { capture, type Captured } from './output.js';

export interface Launch {
  program: string;
  args: readonly string[];
  cwd: string;
  env: Record<string, string>;
  timeoutMs: number;
  signal?: AbortSignal | undefined;
}

export interface Ending {
  code: number | null;
  signal: string | null;
  timedOut: boolean;
  stdout: Captured;
  stderr: Captured;
}

/** How long the pipes may stay open after the command has ended. A process that left the group can hold them. */
const DRAIN_MS = 250;

export const NOT_STARTED = 'the command could not be started: ';

export function notStarted(problem: string, cause?: unknown): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', NOT_STARTED + problem, { cause });
}

function killGroup(leader: number): void {
  try {
    process.kill(-leader, 'SIGKILL');
  } catch {
    // The group has already ended.
  }
}

async function drain(child: ChildProcess, closed: Promise<unknown>): Promise<void> {
  const closePipes = (): void => child.stdio.forEach((pipe) => pipe?.destroy());
  // A busy host runs its timers before it reads, so the pipes are read once more before they close.
  const timer = setTimeout(() => setImmediate(closePipes), DRAIN_MS);
  await closed;
  clearTimeout(timer);
}

/** `child` has just been spawned, `detached` and with pipes for its output. */
export async function supervise(child: ChildProcess, { timeoutMs, signal }: Launch): Promise<Ending> {
  const { pid } = child;
  if (pid === undefined) {
    const [cause] = (await once(child, 'error')) as unknown[];
    throw notStarted(systemProblem(cause), cause);
  }
  const stdout = capture(child.stdout as Readable);
  const stderr = capture(child.stderr as Readable);
  const closed = once(child, 'close');
  const stop = (): void => killGroup(pid);
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    stop();
  }, timeoutMs);
  signal?.addEventListener('abort', stop);

  await once(child, 'exit');
  clearTimeout(timer);
  signal?.removeEventListener('abort', stop);
  stop();
  await drain(child, closed);
  signal?.throwIfAborted();
  const { exitCode: code, signalCode } = child;
  return { code, signal: signalCode, timedOut: isLate && code === null, stdout: stdout(), stderr: stderr() };
}

/** Only the host holds the other end of this shell's input, so `read` returns when the host dies. */
function killWithHost(group: number): ChildProcess {
  const watcher = spawn('/bin/sh', ['-c', 'read -r line; kill -s KILL -- "-$0"', String(group)], {
    env: exactEnvironment({}),
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  return watcher.on('error', (error) => process.emitWarning(error));
}

/** Runs a command with all the rights of the host's user. */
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
