/**
 * The seam between jobs and the places where they are kept.
 *
 * A job is a list of records, which only grows. A store does not read them. Its one guarantee is that of two writers who
 * append at the same index, only one succeeds. Leases, fencing and answers from other processes are all built on that.
 * @module
 */

export const JOB_STATUSES = ['running', 'suspended', 'succeeded', 'failed', 'cancelled'] as const;

/** A `running` or `suspended` job is unfinished. The other three statuses are final. */
export type JobStatus = (typeof JOB_STATUSES)[number];

export const FINISHED_STATUSES: readonly JobStatus[] = ['succeeded', 'failed', 'cancelled'];

/** What a store knows of a job, so that it can find jobs without reading them. It holds no payload. */
export interface JobSummary {
  status: JobStatus;
  /** When a process must next look at the job, in Unix milliseconds: its lease lapses, its timer is due, or it expires. */
  dueAt?: number | undefined;
  /** When it finished. */
  endedAt?: number | undefined;
}

export interface NewJob {
  /**
   * Random text that tells this job from an earlier or later one with the same id. To an `append` or a `read` that names
   * another instance, there is no such job. So a writer that outlives a pruned job cannot touch its successor.
   */
  instance?: string | undefined;
  records: Uint8Array[];
  summary: JobSummary;
  /** Jobs that run the same code share it, by `name`. It is kept for as long as any of them is. */
  bundle: { name: string; bytes: Uint8Array };
}

export interface ListedJob extends JobSummary {
  id: string;
}

/** Whatever a method has written is durable when it resolves. If it rejects, the write may or may not have happened. */
export interface JobStore {
  /** Whether `open` has ever made this store. It changes nothing. */
  exists(): Promise<boolean>;
  /** Makes the store ready, or checks the version of one that exists. Gives the first `mark` that it was opened with. */
  open(mark: Uint8Array): Promise<Uint8Array>;
  /** Gives false, and changes nothing, if there is a job with this id. */
  create(id: string, job: NewJob): Promise<boolean>;
  /**
   * Appends all the records or none. Gives false unless the job has exactly `index` records. Without `summary`, the
   * last one stands, which is the quick case.
   */
  append(
    id: string,
    index: number,
    records: Uint8Array[],
    summary?: JobSummary,
    instance?: string,
  ): Promise<boolean>;
  /** The job's records from `index` on, or nothing if there is no such job. Throws `ERR_PROTOCOL` if they are damaged. */
  read(id: string, index?: number, instance?: string): Promise<Uint8Array[] | undefined>;
  readBundle(name: string): Promise<Uint8Array | undefined>;
  /** In no particular order. */
  list(status?: JobStatus): AsyncIterable<ListedJob>;
  /** The ids of up to `limit` jobs whose `dueAt` is not after `now`, earliest first. Other jobs do not slow it down. */
  findDue(now: number, limit: number): Promise<string[]>;
  /**
   * Ends a job whose records cannot be read, so that it is never due again and can be pruned. Its id stays taken, and
   * `append` and `read` fail from then on. Returns its status, which is `cancelled` unless it is known to have finished.
   */
  abandon(id: string, now: number): Promise<JobStatus | undefined>;
  /** Removes the jobs that ended before this time, and the bundles that only they used. Gives how many jobs. */
  prune(before: number): Promise<number>;
  close(): Promise<void>;
}
