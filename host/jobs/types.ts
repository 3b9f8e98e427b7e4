/**
 * The public types of `peerward/jobs`.
 * @module
 */
import type { PeerwardError } from '../../shared/errors.js';
import type { LogEntry, Receipt } from '../../shared/receipt.js';
import type { ValueMode } from '../../shared/values/format.js';
import type { CloseOptions, Grants, LoadOptions, LoadSource } from '../core/api/types.js';
import type { JobStatus, JobStore } from './stores/store.js';

/** What a `grants` function is told of the job that is about to run. */
export interface JobIdentity<Context = unknown> {
  id: string;
  name: string;
  context: Context;
}

export interface JobsOptions<Context = unknown> {
  /** A folder, or `postgresStore(pool)`. */
  store: string | URL | JobStore;
  /** What jobs may use. A function is asked each time that a job starts or resumes. */
  grants?:
    | Grants<Context>
    | ((job: JobIdentity<Context>) => Grants<Context> | PromiseLike<Grants<Context>>)
    | undefined;
  /** 32 bytes that encrypt logs and code. A store has a key from its first use on, or never. */
  key?: Uint8Array | undefined;
}

/** A script, as for `host.run`, or anything that `host.load` takes. */
export type JobSource = { script: string } | LoadSource;

export interface StartOptions<Context = unknown> extends Omit<
  LoadOptions<never, ValueMode>,
  'grants' | 'state' | 'concurrency'
> {
  /** Starting an id again gives the job that has it. Default: a random one. */
  id?: string | undefined;
  /** The function to call. A script needs none, and nor does a module that exports only one. */
  operation?: string | undefined;
  input?: unknown;
  /** Passed to grants and to `admit`. It is stored, so it must be JSON. */
  context?: Context | undefined;
  /** Up to 16 short strings, for the receipt and for `list`. */
  tags?: Readonly<Record<string, string>> | undefined;
  /** If the job is suspended at this time or later, it fails with `ERR_TIMEOUT`. A number is in Unix milliseconds. */
  expiresAt?: Date | number | undefined;
  /** Given each log entry, redacted, until the job first suspends or ends. It is not awaited. */
  onLog?: ((entry: LogEntry) => unknown) | undefined;
  state?: 'fresh' | undefined;
}

/** A use of a grant that waits for `answer`. */
export interface PendingUse {
  useId: string;
  /** The grant's name. */
  grant: string;
  /** The peer's argument. For a method, the list of its arguments. */
  input: unknown;
  /** `asked`: the grant called `suspend`. `unknown`: it was cut off, so its effect may or may not have happened. */
  reason: 'asked' | 'unknown';
  /** What the grant gave to `suspend`. */
  details?: unknown;
}

/** The use's result, its error, or leave to run its grant again with `proceeding: true`. */
export type JobAnswer = { value: unknown } | { error: unknown } | { proceed: true };

/** A job as it was when it was read. */
export interface Job<Value = unknown> {
  id: string;
  name: string;
  tags: Record<string, string>;
  startedAt: Date;
  expiresAt?: Date;
  status: JobStatus;
  /** For a finished job, the uses whose outcome stayed unknown. They take no answer. */
  pending: PendingUse[];
  /** For a suspended job: when its next timer is due. */
  wakeAt?: Date;
  /** For a job that succeeded. */
  value?: Value;
  /** Why it failed or was cancelled. For a suspended job, why it could not go on. */
  error?: PeerwardError;
  logs: LogEntry[];
  /** For a finished job. It covers all of the job's life. */
  receipt?: Receipt;
}

export interface JobFilter {
  status?: JobStatus | undefined;
  name?: string | undefined;
  /** A job must have a pending use with this reason. */
  reason?: PendingUse['reason'] | undefined;
  /** A job must have all of these. */
  tags?: Readonly<Record<string, string>> | undefined;
  /** Stops after this many, which need not be the oldest. */
  limit?: number | undefined;
}

/** `start`, `answer` and `resume` resolve when the job next suspends or ends. A job that fails is no rejection. */
export interface Jobs<Context = unknown> extends AsyncDisposable {
  start<Value = unknown>(from: JobSource, options?: StartOptions<Context>): Promise<Job<Value>>;
  /** Settles a pending use, and resumes the job. */
  answer<Value = unknown>(id: string, useId: string, answer: JobAnswer): Promise<Job<Value>>;
  /** Takes a job over at once, even from a process that is running it. */
  resume<Value = unknown>(id: string): Promise<Job<Value>>;
  get<Value = unknown>(id: string): Promise<Job<Value> | undefined>;
  /** Oldest first. */
  list(filter?: JobFilter): Promise<Job[]>;
  /** Ends a job for good. One that has finished stays as it is. */
  cancel(id: string): Promise<Job>;
  /** Removes the jobs that finished before this time, and gives their number. */
  prune(before: Date | number): Promise<number>;
  /** Lets running grants finish, and hands running jobs back to the store. */
  close(options?: CloseOptions): Promise<void>;
}
