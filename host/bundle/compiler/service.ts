/**
 * Owns esbuild's own process, and holds each build in it to the limits of time and memory.
 * @module
 */
import childProcess, { type ChildProcess, type SpawnOptions } from 'node:child_process';
import { initialize, stop } from 'esbuild';
import pidusage from 'pidusage';
import type { BuildOutcome } from '../job.js';
import { MAX_BUILD_MEMORY_MIB, MAX_BUILD_MS, MIB } from '../limits.js';

/** Most builds end before the first look. */
const WATCH_INTERVAL_MS = 20;

const TOO_SLOW = `The build took more than ${MAX_BUILD_MS / 1000} s; make the peer or its imports smaller`;
const TOO_BIG = `The build needed more than ${MAX_BUILD_MEMORY_MIB} MiB of memory; look for very deep nesting, a constant that grows, or a very large import`;
const CRASHED = 'The bundler stopped during this build; look for very deep nesting in the source';

let service: ChildProcess | undefined;

/**
 * esbuild neither shows its process nor lets its standard error be set, where a crash would print pages
 * into the application's log. `initialize` starts it synchronously, so `spawn` is wrapped for that one call.
 */
function startService(): ChildProcess {
  const { spawn } = childProcess;
  let started: ChildProcess | undefined;
  const spawnQuietly = (command: string, args: string[], options: SpawnOptions): ChildProcess =>
    (started = spawn(command, args, { ...options, stdio: ['pipe', 'pipe', 'ignore'] }));
  Object.assign(childProcess, { spawn: spawnQuietly });
  try {
    void initialize({});
  } finally {
    Object.assign(childProcess, { spawn });
  }
  if (started === undefined)
    throw new Error('This version of esbuild does not start its process as expected');
  return started.once('exit', () => {
    if (service === started) stopService();
  });
}

export function stopService(): void {
  service?.kill('SIGKILL');
  service = undefined;
  void stop();
}

/** Calls `onExcess` if the process passes the memory limit. Returns a function that ends the watch. */
function watchMemory(pid: number, onExcess: () => void): () => void {
  let isWatching = true;
  let timer = setTimeout(look, WATCH_INTERVAL_MS);
  function look(): void {
    // A look fails when the process has just ended, which its `exit` event reports.
    pidusage(pid, (error, usage) => {
      if (!isWatching) return;
      if (!error && usage?.memory > MAX_BUILD_MEMORY_MIB * MIB) onExcess();
      else timer = setTimeout(look, WATCH_INTERVAL_MS);
    });
  }
  return () => {
    isWatching = false;
    clearTimeout(timer);
  };
}

/** Runs one build. If it passes a limit, esbuild's process is killed, and the next build starts another. */
export function withinLimits(build: () => Promise<BuildOutcome>): Promise<BuildOutcome> {
  const child = (service ??= startService());
  return new Promise((resolve) => {
    const timer = setTimeout(() => abandon(TOO_SLOW), MAX_BUILD_MS);
    const endWatch = watchMemory(child.pid ?? NaN, () => abandon(TOO_BIG));
    const onExit = (): void => abandon(CRASHED);
    child.once('exit', onExit);
    build().then(finish, onExit);

    function finish(outcome: BuildOutcome): void {
      clearTimeout(timer);
      endWatch();
      child.off('exit', onExit);
      resolve(outcome);
    }
    function abandon(text: string): void {
      finish({ problems: [{ text }] });
      if (service === child) stopService();
    }
  });
}
