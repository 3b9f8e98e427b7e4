/**
 * `openJobs`: puts a store, a host and the application's grants together.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { checkOptions } from '../../shared/options.js';
import { checkRequired } from '../../shared/wire/arguments.js';
import { closeWithin } from '../core/api/close-deadline.js';
import { HostCore } from '../core/api/host.js';
import type { CloseOptions, Host } from '../core/api/types.js';
import type { HostAccess } from '../core/seams/host-access.js';
import { viewOf } from './job-view.js';
import { aStore, JOBS_RULES } from './option-rules.js';
import { JobPeers } from './run/job-peers.js';
import type { RunSettings } from './run/job-run.js';
import { NewJob } from './run/new-job.js';
import { Runner } from './run/runner.js';
import { Sweep } from './run/sweep.js';
import { timingIn } from './run/timing.js';
import { openStoredJobs, type StoredJobs } from './stored-jobs.js';
import type { Job, JobAnswer, JobFilter, Jobs, JobsOptions, JobSource, StartOptions } from './types.js';

/** Its types come from the `Jobs` interface. */
class JobsHandle {
  readonly #stored: StoredJobs;
  readonly #host: HostAccess;
  readonly #runner: Runner;
  readonly #sweep: Sweep;
  /** Calls of its methods that are in progress, which closing waits for. */
  readonly #tasks = new Set<Promise<unknown>>();
  #stopped: Promise<void> | undefined;
  #closed: Promise<void> | undefined;

  constructor(stored: StoredJobs, settings: RunSettings) {
    this.#stored = stored;
    this.#host = settings.host;
    this.#runner = new Runner(stored.opened, settings);
    this.#sweep = new Sweep(stored.opened, this.#runner);
    this.#host.dependents.add(this.#stopRunning);
    this.#host.overdue.addEventListener('abort', this.#abort);
  }

  start(from: JobSource, options: StartOptions = {}): Promise<Job> {
    return this.#track(async () => {
      this.#runner.checkIsOpen();
      const job = await NewJob.prepare(this.#host, from, options, this.#stored.opened.format.isEncrypted);
      return viewOf(await this.#runner.start(job, options.id !== undefined));
    });
  }

  answer(id: string, useId: string, answer: JobAnswer): Promise<Job> {
    return this.#track(async () => {
      this.#runner.checkIsOpen();
      const log = await this.#stored.readToResume(id, 'jobs.answer');
      await this.#stored.storeAnswer(log, useId, answer, this.#host.state.redactor);
      await this.#runner.notify(id);
      await this.#runner.follow(log);
      return viewOf(log);
    });
  }

  resume(id: string): Promise<Job> {
    return this.#track(async () => {
      this.#runner.checkIsOpen();
      const log = await this.#stored.readToResume(id, 'jobs.resume');
      await this.#runner.follow(log, { isForced: true });
      return viewOf(log);
    });
  }

  get(id: string): Promise<Job | undefined> {
    return this.#track(() => this.#stored.get(id));
  }

  list(filter?: JobFilter): Promise<Job[]> {
    return this.#track(() => this.#stored.list(filter));
  }

  cancel(id: string): Promise<Job> {
    return this.#track(() =>
      this.#stored.cancel(id, async (log) => {
        await this.#runner.notify(id);
        await this.#runner.follow(log);
      }),
    );
  }

  prune(before: Date | number): Promise<number> {
    return this.#track(() => this.#stored.prune(before));
  }

  close(options?: CloseOptions): Promise<void> {
    const close = (): Promise<void> => (this.#closed ??= this.#close());
    return closeWithin({ close, abort: this.#abort }, options, 'jobs.close');
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #close(): Promise<void> {
    await this.#stopRunning();
    await Promise.allSettled(this.#tasks);
    await this.#stored.close();
  }

  /** A host that closes first does this too. The store can then still be read. */
  readonly #stopRunning = (): Promise<void> =>
    (this.#stopped ??= Promise.all([this.#runner.stop(), this.#sweep.stop()]).then(() => {
      this.#host.dependents.delete(this.#stopRunning);
      this.#host.overdue.removeEventListener('abort', this.#abort);
    }));

  readonly #abort = (): void => this.#runner.abort();

  async #track<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#closed)
      throw new PeerwardError('ERR_CLOSED', 'jobs.close() has been called; call openJobs again');
    const task = work();
    this.#tasks.add(task);
    try {
      return await task;
    } finally {
      this.#tasks.delete(task);
    }
  }
}

/**
 * Opens a job store, and creates it if it does not exist. Until you close it, this process resumes each job whose timer
 * fires, whose answer arrives, or whose process has died.
 *
 * ```js
 * const jobs = await openJobs(host, { store: './jobs', grants: { approve: (refund, { suspend }) => suspend() } });
 * const job = await jobs.start({ script: 'return await host.approve(input);' }, { input: { amount: 20 } });
 * await jobs.answer(job.id, job.pending[0].useId, { value: true });
 * ```
 */
export async function openJobs<Context = unknown>(
  host: Host<Context>,
  options: JobsOptions<Context>,
): Promise<Jobs<Context>> {
  const access = HostCore.accessTo(host);
  if (!access)
    throw new PeerwardError('ERR_OPTIONS', 'openJobs: the first argument must be a host, from createHost()');
  checkOptions(options ?? {}, JOBS_RULES, 'openJobs');
  checkRequired(options?.store, aStore, 'store', 'openJobs');
  const peers = new JobPeers(access, (options as JobsOptions).grants);
  const stored = await openStoredJobs(options.store, options.key);
  try {
    access.checkIsOpen();
  } catch (error) {
    await stored.close();
    throw error;
  }
  return new JobsHandle(stored, {
    host: access,
    peers,
    timing: timingIn(options),
  }) as unknown as Jobs<Context>;
}
