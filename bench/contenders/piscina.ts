/**
 * A worker pool with no sandbox, and piscina's default options. Values cross as JSON text.
 * @module
 */
import { Piscina } from 'piscina';
import { entryPath, moduleUrl } from '../built.js';
import { type Contender, directly, type Pool, WORKERS } from './contender.js';

export function jsonPool(worker: string, workerData: string): Pool {
  const pool = new Piscina<string, string>({
    filename: entryPath(worker),
    workerData,
    minThreads: WORKERS,
    maxThreads: WORKERS,
  });
  return {
    prepare: directly(async (input) => JSON.parse(await pool.run(JSON.stringify(input)))),
    close: () => pool.destroy(),
  };
}

export const piscina: Contender = {
  name: 'piscina',
  open: async (job) => jsonPool('plain-worker', moduleUrl(job).href),
};
