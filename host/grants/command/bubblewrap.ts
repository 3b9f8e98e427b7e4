/**
 * Runs a command inside bubblewrap.
 * @module
 */
import { spawn, type ChildProcess } from 'node:child_process';
import type { Readable, Writable } from 'node:stream';
import { messageOf } from '../../../shared/errors.js';
import { exactEnvironment } from '../../support/child-environment.js';
import { withoutInheritedFiles } from './inherited-files.js';
import { systemMounts } from './mounts.js';
import { cannotApply } from './options.js';
import { capture } from './output.js';
import { watchScratchSpace } from './scratch-space.js';
import { NOT_STARTED, notStarted, supervise, type Ending, type Launch } from './supervise.js';
import { etcMounts, passwdWithHome } from './system-settings.js';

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
const PASSWD_FD = 5;

const DEFAULT_HOME = '/tmp';

const APPARMOR_HELP = 'docs/reference/command-grant.md#ubuntu-and-apparmor';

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
    ['--ro-bind-data', String(PASSWD_FD), '/etc/passwd'],
    mounts,
    // Both are in memory, with no limit on their size. The devices and /dev/shm are mounts of their own.
    ['--remount-ro', '/dev'],
    ['--remount-ro', '/'],
    ['--chdir', cwd],
    ...Object.entries({ HOME: DEFAULT_HOME, ...env }).map(([name, value]) => ['--setenv', name, value]),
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
      stdio: withoutInheritedFiles(['ignore', 'pipe', 'pipe', 'pipe', 'pipe', 'pipe']),
    },
  );
  if (child.pid === undefined) return supervise(child, launch);
  const options = child.stdio[OPTIONS_FD] as Writable;
  // If bubblewrap ends without reading them, its own message says why.
  options.on('error', () => {}).end(optionsFor(sandbox, launch).join('\0') + '\0');
  const passwd = child.stdio.at(PASSWD_FD) as Writable;
  passwd.on('error', () => {}).end(passwdWithHome(launch.env.HOME ?? DEFAULT_HOME));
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
  const mounts = [...systemMounts(bwrap.hasSizeOption), ...etcMounts()].flat();
  const sandbox = { bwrap, mounts, hasNetwork: false };
  return runConfined(sandbox, TRIAL).then(
    ({ code, signal }) => (code === 0 ? undefined : `A test command ended with ${signal ?? code}`),
    (error: unknown) => messageOf(error).replace(NOT_STARTED, ''),
  );
}

/** A bubblewrap that has just confined a command. */
export async function workingBubblewrap(path: string | undefined): Promise<Bubblewrap> {
  if (path === undefined) {
    throw cannotApply('bubblewrap (bwrap) is not on PATH; install it (Linux only), or set confine: false');
  }
  const bwrap = { path, hasSizeOption: true };
  let problem = await tryBubblewrap(bwrap);
  if (problem?.includes('--size')) {
    bwrap.hasSizeOption = false;
    problem = await tryBubblewrap(bwrap);
  }
  if (problem === undefined) return bwrap;
  // AppArmor's refusal has many wordings, so every failure gets the link. It comes first, since a long message is cut.
  const advice = `allow user namespaces (for Ubuntu, see ${APPARMOR_HELP}) or set confine: false`;
  throw cannotApply(`bubblewrap does not work; ${advice}. ${problem}`);
}
