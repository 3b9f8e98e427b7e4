/**
 * The pool of builder processes. Each runs one build at a time, so a build that kills its process fails alone.
 * Tinypool queues the builds. This file adds what tinypool lacks: recovery from a failed start or a crash.
 * @module
 */
import type { ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { types } from 'node:util';
import { serialize } from 'node:v8';
import type { Tinypool } from 'tinypool';
import { PeerwardError } from '../../shared/errors.js';
import { lazily, loadPackage } from '../support/lazy-load.js';
import { RUNTIME } from '../support/runtime.js';
import {
  checkCanStart,
  explainStartFailure,
  isShortage,
  missingIn,
  NO_THREAD,
  shortageIn,
} from '../support/start-failure.js';
import { killIfStuck } from '../support/stuck-start.js';
import type { BuildJob, BuildOutcome } from './job.js';
import { MAX_BUILD_MEMORY_MIB, MAX_BUILD_MS } from './limits.js';
import { bundleIfPlain } from './plain-script.js';

/** A builder stops its own build at the time limit. One that is silent for this long is stuck, and is killed. */
const STUCK_MS = MAX_BUILD_MS + 10_000;

/** Node says why it crashed within this much of standard error, in a line that looks like this. */
const KEPT_STDERR_LENGTH = 8192;
const CRASH_REASON = /^(?:\w*[Ee]rror\b|FATAL ERROR).*/m;

const ESBUILD_ADVICE = 'reinstall esbuild with its optional dependencies, and check ESBUILD_BINARY_PATH';

const ESBUILD_FILE = /^@?esbuild(?:\/|$)/;
const MISSING_ESBUILD_ADVICE =
  'install esbuild with its optional dependencies, or load a bundle that "peerward build" has made';

/** Tinypool's first message holds a port, which only Node's own serializer lets pass. */
const SENDS_JSON = RUNTIME !== 'Node';

const QUEUE_AGAIN = Symbol('queue again');

const loadTinypool = lazily(() => loadPackage<{ Tinypool: typeof Tinypool }>('tinypool'));

let pool: Tinypool | undefined;

/** Aborting one of these takes its build out of tinypool's queue. */
const waiting = new Set<AbortController>();

/** What esbuild and the memory watch need. `NODE_OPTIONS` must stay out. Node skips a variable that is not set. */
function environment(): NodeJS.ProcessEnv {
  const { PATH, SystemRoot, ESBUILD_BINARY_PATH } = process.env;
  // Makes Go collect garbage before it counts against the limit.
  const GOMEMLIMIT = `${MAX_BUILD_MEMORY_MIB * 0.75}MiB`;
  return { PATH, SystemRoot, ESBUILD_BINARY_PATH, GOMEMLIMIT, PIDUSAGE_SILENT: '1', NO_COLOR: '1' };
}

/** Whether a build failed because esbuild, or its binary, is not installed. */
function isMissingEsbuild(error: unknown): boolean {
  return error instanceof PeerwardError && ESBUILD_FILE.test(missingIn(error.cause ?? '') ?? '');
}

function describeStartFailure(subject: string, cause: unknown, advice?: string): string {
  const missing = missingIn(cause);
  if (missing === undefined) return `${subject} could not start ${explainStartFailure(cause, advice)}`;
  if (!ESBUILD_FILE.test(missing)) return `The source cannot be built ${explainStartFailure(cause)}`;
  return `The source cannot be built, because ${missing} is missing; ${MISSING_ESBUILD_ADVICE}`;
}

function startError(subject: string, cause: unknown, advice?: string): PeerwardError {
  return new PeerwardError('ERR_LOAD', describeStartFailure(subject, cause, advice), {
    cause,
    fault: 'host',
  });
}

function exitReason({ signalCode, exitCode }: ChildProcess, stderr: string): string {
  // V8 and Node explain their own aborts. libuv does not, when it cannot fill its pool of threads.
  if (signalCode === 'SIGABRT' && stderr === '') return `SIGABRT, most likely because ${NO_THREAD}`;
  return shortageIn(stderr) ?? CRASH_REASON.exec(stderr)?.[0] ?? signalCode ?? `exit code ${exitCode}`;
}

/** Watches a builder that is about to be spawned for `build`. These listeners run before tinypool's. */
function supervise(child: ChildProcess, owner: Tinypool, build: AbortController): void {
  let stderr = '';
  let hasStarted = false;
  const exitError = (): Error => new Error(exitReason(child, stderr));
  function failStart(cause: Error): void {
    // The other builds go on waiting, if there is a builder to wait for.
    for (const other of waiting) if (other === build || owner.threads.length === 0) other.abort(cause);
  }

  // A process that could not be spawned has no `send` and never exits. Tinypool needs both to clean up.
  child.send = () => false;
  child.once('error', (error) => {
    if (child.pid !== undefined) return;
    child.emit('exit');
    failStart(error);
  });
  child.once('spawn', () => {
    // Tinypool pipes both streams to the application's.
    child.stdout?.unpipe().resume();
    child.stderr?.unpipe().resume();
    child.stderr?.on('data', (chunk: Buffer) => {
      if (stderr.length < KEPT_STDERR_LENGTH) stderr += chunk.toString();
    });
    killIfStuck(child, () => (stderr += NO_THREAD));
    const timer = setTimeout(() => child.kill('SIGKILL'), STUCK_MS);
    child.once('message', () => {
      hasStarted = child.exitCode === null && child.signalCode === null;
      if (hasStarted) clearTimeout(timer);
    });
    child.once('close', () => {
      clearTimeout(timer);
      if (!hasStarted) failStart(exitError());
    });
  });
  child.once('exit', () => {
    if (!hasStarted) return;
    // Tinypool fails the running build with this error. It starts a new builder only when a build is added.
    child.emit('error', exitError());
    for (const other of waiting) other.abort(QUEUE_AGAIN);
  });
}

function enqueue(Pool: typeof Tinypool, job: BuildJob, build: AbortController, onTaken: () => void): unknown {
  const file = new URL('./build-worker.js', import.meta.url);
  // Each error that the pool emits has been handled by `supervise`.
  const owner = (pool ??= new Pool({
    filename: file.href,
    // Tells the builders from other processes in the output of `ps`.
    argv: [file.href],
    execArgv: [`--max-old-space-size=${MAX_BUILD_MEMORY_MIB}`],
    runtime: 'child_process',
    serialization: SENDS_JSON ? 'json' : 'advanced',
    minThreads: 0,
    // With two, one slow build does not hold up the rest. The second starts only while the first is busy.
    maxThreads: 2,
    idleTimeout: 3000,
  }).on('error', () => undefined));
  owner.options.env = environment() as Record<string, string>;
  // Node announces each new process here. Tinypool shows a process too late to handle a failed spawn.
  const onProcess = (message: unknown): void =>
    supervise((message as { process: ChildProcess }).process, owner, build);
  subscribe('child_process', onProcess);
  try {
    if (owner.threads.length === 0) checkCanStart(file);
    const task = SENDS_JSON ? serialize(job).toString('base64') : job;
    // Tinypool connects a build's channel at the moment it gives the build to a builder.
    return owner.run(task, { signal: build.signal, channel: { onMessage: onTaken } });
  } catch (error) {
    // When `fork` throws, the pool loses a builder's place for good. It finishes its builds, and is replaced.
    pool = undefined;
    throw error;
  } finally {
    unsubscribe('child_process', onProcess);
  }
}

async function runInBuilder(job: BuildJob): Promise<BuildOutcome> {
  const { Tinypool } = await loadTinypool();
  const build = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  waiting.add(build);
  try {
    return (await enqueue(Tinypool, job, build, () => {
      waiting.delete(build);
      timer = setTimeout(() => build.abort(new Error('it did not answer')), STUCK_MS);
    })) as BuildOutcome;
  } catch (error) {
    const cause: unknown = build.signal.reason ?? error;
    if (cause === QUEUE_AGAIN) return runInBuilder(job);
    if (waiting.has(build)) throw startError('The builder process', cause);
    // A builder throws only if esbuild cannot start. Tinypool passes that error on as a plain object.
    if (!types.isNativeError(cause))
      throw startError('esbuild', new Error((cause as Error).message), ESBUILD_ADVICE);
    if (isShortage(cause)) throw startError('The builder process', cause);
    const message = `The builder process died or hung; try again: ${cause.message}`;
    throw new PeerwardError('ERR_LOAD', message, { cause });
  } finally {
    waiting.delete(build);
    clearTimeout(timer);
  }
}

export async function runJob(job: BuildJob): Promise<BuildOutcome> {
  try {
    return await runInBuilder(job);
  } catch (error) {
    if (job.entry.kind !== 'script' || !isMissingEsbuild(error)) throw error;
    const bundle = await bundleIfPlain(job.entry.text);
    if (bundle === undefined) throw error;
    return { bundle, warnings: [], files: [] };
  }
}
