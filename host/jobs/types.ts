/**
 * The public types of `peerward/jobs`.
 * @module
 */
import type { PeerwardError } from '../../shared/errors.js';
import type { LogEntry, Receipt } from '../../shared/receipt.js';
import type { ValueMode } from '../../shared/values/format.js';
import type { CloseOptions, Grants, LoadOptions, LoadSource } from '../core/api/types.js';
import type { JobStatus, JobStore } from './stores/store.js';

/** The argument of a `grants` function. It describes the job that is about to run. */
export interface JobIdentity<Context = unknown> {
  /** The job's id. */
  id: string;
  /** The name of the job's peer. */
  name: string;
  /** The `context` that was passed to `start`. */
  context: Context;
}

/** The options of `openJobs`. */
export interface JobsOptions<Context = unknown> {
  /** Where jobs are stored: the path of a folder, or `postgresStore(pool)`. */
  store: string | URL | JobStore;
  /** The grants that jobs may call, or a function that returns them each time a job starts or resumes. */
  grants?:
    | Grants<Context>
    | ((job: JobIdentity<Context>) => Grants<Context> | PromiseLike<Grants<Context>>)
    | undefined;
  /** A 32-byte key that encrypts logs and code. You cannot add, change or remove it after the store is created. */
  key?: Uint8Array | undefined;
}

/** A job's code: `{ script }` with a script as for `host.run`, or anything that `host.load` takes. */
export type JobSource = { script: string } | LoadSource;

/** The options of `jobs.start`, which also takes most options of `host.load`. */
export interface StartOptions<Context = unknown> extends Omit<
  LoadOptions<never, ValueMode>,
  'grants' | 'state' | 'concurrency'
> {
  /** The job's id, which is random by default. If a job already has this id, `start` returns that job. */
  id?: string | undefined;
  /** The exported function to call. Leave it out for a script, or for a module that exports only one function. */
  operation?: string | undefined;
  /** The function's first argument. A script sees it as `input`. */
  input?: unknown;
  /** Passed to grants and to `admit`. It is stored, so it must be JSON. */
  context?: Context | undefined;
  /** Up to 16 short strings, for the receipt and for `list`. */
  tags?: Readonly<Record<string, string>> | undefined;
  /** If the job is suspended at this time or later, it fails with `ERR_TIMEOUT`. A number is in Unix milliseconds. */
  expiresAt?: Date | number | undefined;
  /** Called with each redacted log entry until the job first suspends or ends. It is not awaited. */
  onLog?: ((entry: LogEntry) => unknown) | undefined;
  /** A job always starts with fresh state. */
  state?: 'fresh' | undefined;
}

/** One call of a grant that is waiting for `jobs.answer`. */
export interface PendingUse {
  /** The id of this call. Pass it to `jobs.answer`. */
  useId: string;
  /** The grant's name. */
  grant: string;
  /** The argument that the job passed to the grant. For a method, it is the list of arguments. */
  input: unknown;
  /**
   * `asked` means that the grant called `suspend`. `unknown` means that it was interrupted, and may have had its
   * effect.
   */
  reason: 'asked' | 'unknown';
  /** The value that the grant passed to `suspend`. */
  details?: unknown;
}

/** Makes a pending call return `value` or throw `error`. `proceed` runs the grant again, with `proceeding: true`. */
export type JobAnswer = { value: unknown } | { error: unknown } | { proceed: true };

/** A job's state at the time when it was read. Call `jobs.get` for a newer one. */
export interface Job<Value = unknown> {
  /** The id that was passed to `start`, or a random one. */
  id: string;
  /** The name of the job's peer. */
  name: string;
  /** The tags that were passed to `start`. */
  tags: Record<string, string>;
  /** When the job was started. */
  startedAt: Date;
  /** When the job fails if it is still waiting. */
  expiresAt?: Date;
  /** Whether the job is running, waiting (`suspended`) or finished. */
  status: JobStatus;
  /** The grant calls that are waiting for an answer. For a finished job, the calls whose outcome is unknown. */
  pending: PendingUse[];
  /** When a suspended job's next timer fires. */
  wakeAt?: Date;
  /** The result of a job that succeeded. */
  value?: Value;
  /** Why the job failed or was cancelled, or why a suspended job cannot be resumed. */
  error?: PeerwardError;
  /** The job's console output so far, redacted. */
  logs: LogEntry[];
  /** The receipt of a finished job. It covers every resume. */
  receipt?: Receipt;
}

/** Selects jobs for `jobs.list`. A job must match every field that is set. */
export interface JobFilter {
  /** Only jobs with this status. */
  status?: JobStatus | undefined;
  /** Only jobs of the peer with this name. */
  name?: string | undefined;
  /** Only jobs that have a pending call with this reason. */
  reason?: PendingUse['reason'] | undefined;
  /** Only jobs that have all of these tags. */
  tags?: Readonly<Record<string, string>> | undefined;
  /** The most jobs to return. They are not necessarily the oldest ones. */
  limit?: number | undefined;
}

/**
 * An open job store. `start`, `answer` and `resume` resolve when the job next suspends or ends. They do not reject
 * when the job fails, so check its `status`.
 */
export interface Jobs<Context = unknown> extends AsyncDisposable {
  /** Starts a job, or returns the existing job with the same `id`. */
  start<Value = unknown>(from: JobSource, options?: StartOptions<Context>): Promise<Job<Value>>;
  /** Answers a pending grant call, and resumes the job. */
  answer<Value = unknown>(id: string, useId: string, answer: JobAnswer): Promise<Job<Value>>;
  /** Runs an unfinished job in this process now, even if another process is running it. */
  resume<Value = unknown>(id: string): Promise<Job<Value>>;
  /** Returns a job, or `undefined` if there is none with this id. */
  get<Value = unknown>(id: string): Promise<Job<Value> | undefined>;
  /** Returns the matching jobs, oldest first. */
  list(filter?: JobFilter): Promise<Job[]>;
  /** Ends a job permanently. A job that has already finished is not changed. */
  cancel(id: string): Promise<Job>;
  /** Deletes the jobs that finished before this time, and returns how many it deleted. */
  prune(before: Date | number): Promise<number>;
  /** Waits for running grants, and leaves unfinished jobs in the store for another process to resume. */
  close(options?: CloseOptions): Promise<void>;
}
