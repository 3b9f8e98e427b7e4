/**
 * Keeps the process's highest resident size in shared memory. It has a thread of its own, since the peak
 * comes while the main thread is busy.
 * @module
 */
import { parentPort, workerData } from 'node:worker_threads';

const peak = workerData as Float64Array;

setInterval(() => (peak[0] = Math.max(peak[0] ?? 0, process.memoryUsage.rss())), 1);
parentPort?.postMessage('sampling');
