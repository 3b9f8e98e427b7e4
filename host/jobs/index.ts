/**
 * The `peerward/jobs` entry: calls that are stored as they run, so that they can wait for days and survive a crash.
 * @module
 */
export { idempotent } from './idempotent.js';
export { openJobs } from './open-jobs.js';
export { postgresStore, type PostgresPool } from './stores/postgres-store.js';
export type { JobStatus } from './stores/store.js';
export type {
  Job,
  JobAnswer,
  JobFilter,
  JobIdentity,
  Jobs,
  JobsOptions,
  JobSource,
  PendingUse,
  StartOptions,
} from './types.js';
