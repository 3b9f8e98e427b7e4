/**
 * Owns esbuild's own process, and holds each build in it to the limits of time and memory.
 * @module
 */
import childProcess, { type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { initialize, stop, transform } from 'esbuild';
import pidusage from 'pidusage';
import { messageOf } from '../../../shared/errors.js';
import { shortageIn } from '../../support/start-failure.js';
import type { BuildOutcome } from '../job.js';
import { MAX_BUILD_MEMORY_MIB, MAX_BUILD_MS, MIB } from '../limits.js';

/** Most builds end before the first look. */
const WATCH_INTERVAL_MS = 20;

const TOO_SLOW = `The build took more than ${MAX_BUILD_MS / 1000} s; make the peer or its imports smaller`;
const TOO_BIG = `The build needed more than ${MAX_BUILD_MEMORY_MIB} MiB of memory; look for very deep nesting, a constant that grows, or a very large import`;
const CRASHED = 'The bundler stopped during this build; look for very deep nesting in the source';

/** Go says why it gave up within this much of standard error. Pages of stack follow. */
const KEPT_STDERR_LENGTH = 512;

let service: ChildProcess | undefined;

/** Resolves when the latest process has ended, to the shortage that it died of, if any. */
let fatalShortage: Promise<string | undefined> | undefined;

function readShortage({ stderr }: ChildProcess): Promise<string | undefined> | undefined {
  if (!stderr) return undefined;
  let text = '';
  stderr.on('data', (chunk: Buffer) => (text = (text + chunk.toString()).slice(0, KEPT_STDERR_LENGTH)));
  return new Promise((resolve) => stderr.once('close', () => resolve(shortageIn(text))));
}

/**
 * esbuild neither shows its process nor lets its standard error be set, where a crash would print pages
 * into the application's log. `initialize` starts it synchronously, so `spawn` is wrapped for that one call.
 */
function startService(): ChildProcess {
  const { spawn } = childProcess;
  let started: ChildProcess | undefined;
  const spawnQuietly = (command: string, args: string[], options: SpawnOptions): ChildProcess =>
    (started = spawn(command, args, { ...options, stdio: ['pipe', 'pipe', 'pipe'] }));
  Object.assign(childProcess, { spawn: spawnQuietly });
  try {
    void initialize({});
  } finally {
    Object.assign(childProcess, { spawn });
  }
  if (started === undefined)
    throw new Error('This version of esbuild does not start its process as expected');
  fatalShortage = readShortage(started);
  return started.once('exit', () => {
    if (service === started) stopService();
  });
}

export function stopService(): void {
  if (service?.pid !== undefined) service.kill('SIGKILL');
  service = undefined;
  void stop();
}

function failToStart(): never {
  throw new Error('its process ended or did not answer');
}

/** Rejects unless a new process answers, so that a failed start is not blamed on the source of a build. */
async function checkAnswers(child: ChildProcess): Promise<void> {
  await once(child, 'spawn');
  await transform('');
}

/** Runs one build. If it passes a limit, esbuild's process is killed, and the next build starts another. */
async function runWatched(build: () => Promise<BuildOutcome>): Promise<BuildOutcome> {
  let hasAnswered = service !== undefined;
  const child = (service ??= startService());
  let isSpent = false;
  let abandon: (...reasons: string[]) => void = () => {};
  const abandoned = new Promise<BuildOutcome>((resolve) => {
    abandon = (...reasons) => {
      isSpent = true;
      resolve({ problems: reasons.map((text) => ({ text })) });
    };
  });

  const timer = setTimeout(() => abandon(TOO_SLOW), MAX_BUILD_MS);
  const watch = setTimeout(() => pidusage(child.pid ?? NaN, checkMemory), WATCH_INTERVAL_MS);
  // A look fails when the process has just ended, which its `exit` event reports.
  function checkMemory(error: Error | null, usage?: { memory: number }): void {
    const used = error ? 0 : (usage?.memory ?? 0) / MIB;
    if (used > MAX_BUILD_MEMORY_MIB) abandon(TOO_BIG);
    // What a large build leaves behind must not count against the next.
    if (used > MAX_BUILD_MEMORY_MIB / 2) isSpent = true;
    watch.refresh();
  }
  const onExit = (): void => abandon(CRASHED);
  child.once('exit', onExit);
  try {
    if (!hasAnswered) await Promise.race([checkAnswers(child), abandoned.then(failToStart)]);
    hasAnswered = true;
    return await Promise.race([build(), abandoned]);
  } catch (error) {
    if (!hasAnswered) throw error;
    abandon(CRASHED, messageOf(error));
    return await abandoned;
  } finally {
    clearTimeout(timer);
    clearTimeout(watch);
    child.off('exit', onExit);
    if (isSpent || !hasAnswered) stopService();
  }
}

/** Go starts threads as it needs them, so a shortage can end it in the middle of a build, whose source is not to blame. */
async function checkForShortage(): Promise<void> {
  const shortage = service ? undefined : await fatalShortage;
  if (shortage !== undefined) throw new Error(shortage);
}

/** Runs one build within the limits. Rejects only if esbuild's process, or a thread of it, cannot start. */
export async function withinLimits(build: () => Promise<BuildOutcome>): Promise<BuildOutcome> {
  const outcome = await runWatched(build).catch(async (error: unknown) => {
    await checkForShortage();
    throw error;
  });
  if ('problems' in outcome && outcome.problems[0]?.text === CRASHED) await checkForShortage();
  return outcome;
}
