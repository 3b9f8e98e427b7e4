/**
 * `peerward run --watch`. Each run is the same command in a process of its own, so that it reads its config and
 * grants afresh, and can be ended whatever it is doing. Files are polled by path, which works on every file system
 * and does not lose a file that is replaced or removed.
 * @module
 */
import { spawn } from 'node:child_process';
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { PeerwardError } from '../../../shared/errors.js';
import { STANDARD_INPUT } from '../input.js';
import { printNote } from '../output.js';
import { stopRequested } from '../stop-signal.js';
import { dependenciesOf, hasChanged, snapshotOf, type Snapshot, type WatchFlags } from './watched-files.js';
import { HAS_PROCESS_GROUPS, signalGroup } from '../../support/process-group.js';

const POLL_MS = 150;

/** A burst of changes is over after one quiet poll. One that never ends delays a run by at most this many. */
const MAX_SETTLING_POLLS = 20;

/** How long a run has between SIGTERM and SIGKILL. */
const GRACE_MS = 2000;

/** Starts a run. The function that it returns ends the run, with all the processes that it started. */
function startRun(): () => Promise<void> {
  const command = process.argv.slice(1).filter((argument) => argument !== '--watch');
  const child = spawn(process.execPath, [...process.execArgv, ...command], {
    stdio: ['ignore', 'inherit', 'inherit'],
    detached: HAS_PROCESS_GROUPS,
  });
  let state: 'running' | 'stopping' | 'ended' = 'running';

  const kill = (): void => signalGroup(child, 'SIGKILL');
  process.once('exit', kill);

  const ended = new Promise<string>((resolve) => {
    child.once('error', (error) => resolve(`cannot start the run: ${error.message}`));
    child.once('exit', (code, by) =>
      resolve(code === 0 ? 'done' : `failed with ${by ?? `exit code ${code}`}`),
    );
  }).then((summary) => {
    process.off('exit', kill);
    if (state === 'running') printNote(`watch: ${summary}; waiting for changes`);
    else kill();
    state = 'ended';
  });

  return async () => {
    if (state !== 'running') return ended;
    state = 'stopping';
    signalGroup(child, 'SIGTERM');
    const timer = setTimeout(kill, GRACE_MS);
    await ended;
    clearTimeout(timer);
  };
}

function checkWatchable(
  peer: string | undefined,
  { inputFile, each }: WatchFlags & { each?: boolean },
): void {
  const isStream = inputFile === undefined ? each : inputFile === STANDARD_INPUT || isPipe(inputFile);
  if (isStream) {
    const message =
      '--watch reads the input for each run, and a stream can be read only once; name a file with --input-file';
    throw new PeerwardError('ERR_OPTIONS', message);
  }
  if (peer === undefined && inputFile === undefined) {
    throw new PeerwardError('ERR_OPTIONS', '--watch has no file to watch; name a peer, or add --input-file');
  }
}

function isPipe(path: string): boolean {
  try {
    const stats = statSync(path);
    return !stats.isFile() && !stats.isDirectory();
  } catch {
    // The run says why the file cannot be read.
    return false;
  }
}

async function settle(paths: string[]): Promise<void> {
  for (let polls = 0; polls < MAX_SETTLING_POLLS; polls++) {
    const before = snapshotOf(paths);
    await sleep(POLL_MS);
    if (!hasChanged(before)) return;
  }
}

/** Resolves once the user has stopped it. */
export async function watch(peer: string | undefined, flags: WatchFlags & { each?: boolean }): Promise<void> {
  checkWatchable(peer, flags);
  let isStopped = false;
  let last: { files: Snapshot; outcome: string; stop: () => Promise<void> } | undefined;

  async function runOnChanges(): Promise<void> {
    let files: string[] = [];
    let watched: string[] = [];
    while (!isStopped) {
      const beforeBuild = snapshotOf(watched);
      const found = await dependenciesOf(peer, flags, files);
      files = found.files;
      watched = [...new Set([...files, ...found.nearby])];
      if (last?.outcome !== found.outcome || hasChanged(last.files)) {
        await last?.stop();
        if (isStopped) return;
        if (last) printNote('watch: running again');
        last = { files: snapshotOf(files), outcome: found.outcome, stop: startRun() };
      }
      // A path that is new to the list may have changed since the build read it, so that build is repeated.
      const isComplete = watched.every((path) => beforeBuild.has(path));
      while (isComplete && !hasChanged(beforeBuild)) await sleep(POLL_MS);
      await settle(files);
    }
  }

  // A run has no terminal of its own, so it would not hear that this one has closed.
  const hungUp = new Promise((resolve) => process.once('SIGHUP', resolve));
  await Promise.race([stopRequested(), hungUp, runOnChanges()]);
  isStopped = true;
  await last?.stop();
}
