/**
 * The pool that runs each kind of isolation on this machine.
 * @module
 */
import type { Isolation } from '../../shared/receipt.js';
import type { Pool, WorkSource } from '../core/seams/pool.js';
import { ProcessPool } from './process/process-pool.js';
import { ThreadPool } from './thread/thread-pool.js';

export function createLocalPool(isolation: Isolation, workers: number | undefined): Pool<WorkSource> {
  return isolation === 'process' ? new ProcessPool(workers) : new ThreadPool(workers);
}
