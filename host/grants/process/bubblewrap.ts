/**
 * Runs a command inside bubblewrap.
 * @module
 */
import { spawn } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { messageOf } from '../../../shared/errors.js';
import { SYSTEM_MOUNTS } from './mounts.js';
import { cannotApply } from './options.js';
import { capture } from './output.js';
import { notStarted, supervise, type Ending, type Launch } from './supervise.js';

export interface Sandbox {
  bwrap: string;
  mounts: readonly string[];
  hasNetwork: boolean;
}

const OPTIONS_FD = 3;
const STATUS_FD = 4;

const TRIAL: Launch = { program: '/bin/sh', args: ['-c', ''], cwd: '/', env: {}, timeoutMs: 20_000 };

/**
 * There is no `--new-session`: a detached child has no terminal anyway, and the sandbox's first process
 * must stay in the group that is killed. Its death ends every other.
 */
function optionsFor({ mounts, hasNetwork }: Sandbox, { cwd, env }: Launch): string[] {
  return [
    ['--unshare-all', ...(hasNetwork ? ['--share-net'] : [])],
    ['--die-with-parent'],
    ['--cap-drop', 'ALL'],
    ['--json-status-fd', String(STATUS_FD)],
    mounts,
    ['--remount-ro', '/'],
    ['--chdir', cwd],
    ...Object.entries({ HOME: '/tmp', ...env }).map(([name, value]) => ['--setenv', name, value]),
  ].flat();
}

export async function runConfined(sandbox: Sandbox, launch: Launch): Promise<Ending> {
  // Variables go through a pipe. Any user can read arguments, and in bubblewrap's own environment one
  // such as LD_PRELOAD would act outside the sandbox.
  const child = spawn(sandbox.bwrap, ['--args', String(OPTIONS_FD), '--', launch.program, ...launch.args], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
  });
  if (child.pid === undefined) return supervise(child, launch);
  const options = child.stdio[OPTIONS_FD] as Writable;
  // If bubblewrap ends without reading them, its own message says why.
  options.on('error', () => {}).end(optionsFor(sandbox, launch).join('\0') + '\0');
  const status = capture(child.stdio[STATUS_FD] as Readable);

  const ending = await supervise(child, launch);
  // It reports an exit code only for a command that it did start.
  if (ending.signal !== null || status().text.includes('"exit-code"')) return ending;
  throw notStarted(ending.stderr.text.trim() || `bwrap exited with ${ending.code}`);
}

/** The path of a bubblewrap that has just confined a command. */
export async function workingBubblewrap(bwrap: string | undefined): Promise<string> {
  if (bwrap === undefined) {
    throw cannotApply('bubblewrap (bwrap) is not on PATH; install it, on Linux, or say confine: false');
  }
  const sandbox = { bwrap, mounts: SYSTEM_MOUNTS.flat(), hasNetwork: false };
  const problem = await runConfined(sandbox, TRIAL).then(
    ({ code, signal }) => (code === 0 ? undefined : `a trial ended with ${signal ?? code}`),
    messageOf,
  );
  if (problem === undefined) return bwrap;
  throw cannotApply(`bubblewrap does not work; allow user namespaces, or say confine: false (${problem})`);
}
