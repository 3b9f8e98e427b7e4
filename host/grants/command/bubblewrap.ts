/**
 * Runs a command inside bubblewrap.
 * @module
 */
import { spawn, type ChildProcess } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { messageOf } from '../../../shared/errors.js';
import { exactEnvironment } from '../../support/child-environment.js';
import { systemMounts } from './mounts.js';
import { cannotApply } from './options.js';
import { capture } from './output.js';
import { watchScratchSpace } from './scratch-space.js';
import { notStarted, supervise, type Ending, type Launch } from './supervise.js';

export interface Bubblewrap {
  path: string;
  /** Whether it can limit the size of a folder in memory. */
  hasSizeOption: boolean;
}

export interface Sandbox {
  bwrap: Bubblewrap;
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
    // Both are in memory, with no limit on their size. The devices and /dev/shm are mounts of their own.
    ['--remount-ro', '/dev'],
    ['--remount-ro', '/'],
    ['--chdir', cwd],
    ...Object.entries({ HOME: '/tmp', ...env }).map(([name, value]) => ['--setenv', name, value]),
  ].flat();
}

/** Like `supervise`, but kills a command that fills its folders in memory, and then rejects. */
async function superviseScratchSpace(child: ChildProcess, launch: Launch): Promise<Ending> {
  let status = '';
  (child.stdio[STATUS_FD] as Readable).on('data', (chunk: Buffer) => (status += chunk.toString()));
  const findPid = (): number | undefined => Number(/"child-pid": *(\d+)\D/.exec(status)?.[1]) || undefined;

  const stop = new AbortController();
  void watchScratchSpace(findPid, stop.signal).then((overLimit) => stop.abort(overLimit));
  const signal = launch.signal ? AbortSignal.any([launch.signal, stop.signal]) : stop.signal;
  try {
    return await supervise(child, { ...launch, signal });
  } finally {
    stop.abort();
  }
}

export async function runConfined(sandbox: Sandbox, launch: Launch): Promise<Ending> {
  // Variables go through a pipe. Any user can read arguments, and in bubblewrap's own environment one
  // such as LD_PRELOAD would act outside the sandbox.
  const child = spawn(
    sandbox.bwrap.path,
    ['--args', String(OPTIONS_FD), '--', launch.program, ...launch.args],
    {
      cwd: '/',
      env: exactEnvironment({}),
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
    },
  );
  if (child.pid === undefined) return supervise(child, launch);
  const options = child.stdio[OPTIONS_FD] as Writable;
  // If bubblewrap ends without reading them, its own message says why.
  options.on('error', () => {}).end(optionsFor(sandbox, launch).join('\0') + '\0');
  const status = capture(child.stdio[STATUS_FD] as Readable);

  const ending = await (sandbox.bwrap.hasSizeOption
    ? supervise(child, launch)
    : superviseScratchSpace(child, launch));
  // It reports an exit code only for a command that it did start.
  if (ending.signal !== null || status().text.includes('"exit-code"')) return ending;
  throw notStarted(ending.stderr.text.trim() || `bwrap exited with ${ending.code}`);
}

/** Confines a command that does nothing, and says what went wrong, if anything. */
function tryBubblewrap(bwrap: Bubblewrap): Promise<string | undefined> {
  const sandbox = { bwrap, mounts: systemMounts(bwrap.hasSizeOption).flat(), hasNetwork: false };
  return runConfined(sandbox, TRIAL).then(
    ({ code, signal }) => (code === 0 ? undefined : `a trial ended with ${signal ?? code}`),
    messageOf,
  );
}

/** A bubblewrap that has just confined a command. */
export async function workingBubblewrap(path: string | undefined): Promise<Bubblewrap> {
  if (path === undefined) {
    throw cannotApply('bubblewrap (bwrap) is not on PATH; install it, on Linux, or say confine: false');
  }
  const bwrap = { path, hasSizeOption: true };
  let problem = await tryBubblewrap(bwrap);
  if (problem?.includes('--size')) {
    bwrap.hasSizeOption = false;
    problem = await tryBubblewrap(bwrap);
  }
  if (problem === undefined) return bwrap;
  throw cannotApply(`bubblewrap does not work; allow user namespaces, or say confine: false (${problem})`);
}
