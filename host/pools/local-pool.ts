/**
 * The pools that run peers on this machine.
 * @module
 */
import type { Isolation } from '../../shared/receipt.js';
import type { HostOptions } from '../core/api/types.js';
import { Dispatcher } from '../core/scheduling/dispatcher.js';
import type { Pool } from '../core/seams/pool.js';
import { ProcessPool } from './process/process-pool.js';
import { ThreadPool } from './thread/thread-pool.js';

export function createLocalPool(
  isolation: Isolation,
  { workers, snapshotMb }: Pick<HostOptions, 'workers' | 'snapshotMb'>,
): Pool {
  return isolation === 'process' ? new ProcessPool(workers) : new ThreadPool(workers, snapshotMb);
}

/** One worker, for peers that run with no host. Close its `pool` when done. */
export function openOfflineWorker(isolation: Isolation): Dispatcher {
  return new Dispatcher(createLocalPool(isolation, { workers: 1 }));
}
