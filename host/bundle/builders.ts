/**
 * The builder processes. Each runs one build at a time, so a build that kills its process fails alone.
 * @module
 */
import { fork, type ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { PeerwardError } from '../../shared/errors.js';
import { checkCanStart, explainStartFailure } from '../support/start-failure.js';
import type { BuilderMessage, BuildJob, BuildOutcome } from './job.js';
import { MAX_BUILD_MEMORY_MIB, MAX_BUILD_MS } from './limits.js';

/** With two, one slow build does not hold up the rest. The second starts only while the first is busy. */
const BUILDER_COUNT = 2;

const IDLE_MS = 3000;

/** A builder stops its own build at the time limit. This much later it is taken to be stuck, and killed. */
const GRACE_MS = 10_000;

/** Node says why it crashed within this much of standard error, in a line that looks like this. */
const KEPT_STDERR_LENGTH = 8192;
const CRASH_REASON = /^(?:\w*Error\b|FATAL ERROR).*/m;

/** What esbuild and the memory watch need to find their programs. `NODE_OPTIONS` must stay out. */
const INHERITED_VARIABLES = ['PATH', 'SystemRoot', 'ESBUILD_BINARY_PATH'];

const ESBUILD_ADVICE = 'reinstall esbuild with its optional dependencies, and check ESBUILD_BINARY_PATH';

function environment(): Record<string, string> {
  const variables: Record<string, string> = {
    // Makes Go collect garbage before it counts against the limit.
    GOMEMLIMIT: `${MAX_BUILD_MEMORY_MIB * 0.75}MiB`,
    PIDUSAGE_SILENT: '1',
  };
  for (const name of INHERITED_VARIABLES) {
    const value = process.env[name];
    if (value !== undefined) variables[name] = value;
  }
  return variables;
}

function startError(subject: string, cause: unknown, advice?: string): PeerwardError {
  const message = `${subject} could not start ${explainStartFailure(cause, advice)}`;
  return new PeerwardError('ERR_LOAD', message, { cause });
}

/** One process, from its start to its end. It keeps Node alive only during a build. */
class Builder {
  isGone = false;
  readonly #child: ChildProcess;
  #hasStarted = false;
  #stderr = '';
  #build: { resolve(outcome: BuildOutcome): void; reject(error: PeerwardError): void } | undefined;
  /** The time limit of the build, or between builds the idle time. */
  #timer: NodeJS.Timeout | undefined;

  constructor() {
    const file = new URL('./build-worker.js', import.meta.url);
    checkCanStart(file);
    const child = (this.#child = fork(file, {
      execArgv: [`--max-old-space-size=${MAX_BUILD_MEMORY_MIB}`],
      env: environment(),
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      serialization: 'advanced',
    }));
    child.on('error', (error) => this.#lose(error));
    // It could not be spawned, and has no streams. The `error` event follows.
    if (child.pid === undefined) return;
    child.on('message', (message: BuilderMessage) => this.#hear(message));
    child.on('close', (code, signal) => {
      const reason = CRASH_REASON.exec(this.#stderr)?.[0] ?? signal ?? `exit code ${code}`;
      this.#lose(new Error(reason));
    });
    const stderr = child.stderr as Socket;
    stderr.on('data', (chunk: Buffer) => {
      if (this.#stderr.length < KEPT_STDERR_LENGTH) this.#stderr += chunk.toString();
    });
    child.unref();
    child.channel?.unref();
    stderr.unref();
  }

  run(job: BuildJob): Promise<BuildOutcome> {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#lose(new Error('it did not answer')), MAX_BUILD_MS + GRACE_MS);
    return new Promise((resolve, reject) => {
      this.#build = { resolve, reject };
      // A send fails only if the process has ended, and its `close` event says why.
      if (this.#child.connected) this.#child.send(job, () => undefined);
    });
  }

  #hear(message: BuilderMessage): void {
    if (message.type === 'started') {
      this.#hasStarted = true;
    } else if (message.type === 'no-esbuild') {
      this.#build?.reject(startError('esbuild', new Error(message.reason), ESBUILD_ADVICE));
      this.#stop('SIGTERM');
    } else {
      this.#build?.resolve(message.outcome);
      this.#build = undefined;
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#stop('SIGTERM'), IDLE_MS).unref();
    }
  }

  #lose(cause: Error): void {
    const error = this.#hasStarted
      ? new PeerwardError('ERR_LOAD', `The builder process died or hung; try again: ${cause.message}`, {
          cause,
        })
      : startError('The builder process', cause);
    this.#build?.reject(error);
    this.#stop('SIGKILL');
  }

  #stop(signal: NodeJS.Signals): void {
    if (this.isGone) return;
    this.isGone = true;
    clearTimeout(this.#timer);
    if (this.#child.pid !== undefined) this.#child.kill(signal);
  }
}

/** The place of one builder. It is empty until a build needs it. */
interface Slot {
  builder?: Builder;
}

const free = Array.from({ length: BUILDER_COUNT }, (): Slot => ({}));
const waiting: ((slot: Slot) => void)[] = [];

function builderIn(slot: Slot): Builder {
  if (slot.builder !== undefined && !slot.builder.isGone) return slot.builder;
  try {
    return (slot.builder = new Builder());
  } catch (cause) {
    throw startError('The builder process', cause);
  }
}

export async function runJob(job: BuildJob): Promise<BuildOutcome> {
  const slot = free.pop() ?? (await new Promise<Slot>((resolve) => waiting.push(resolve)));
  try {
    return await builderIn(slot).run(job);
  } finally {
    const next = waiting.shift();
    if (next === undefined) free.push(slot);
    else next(slot);
  }
}
