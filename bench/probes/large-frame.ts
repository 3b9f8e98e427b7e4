/**
 * Answers a few small frames and then a large one, and prints the time and the peak memory that it took.
 * @module
 */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Worker } from 'node:worker_threads';
import { createHost, type ProfileName } from 'peerward';
import { entryPath } from '../built.js';
import { TIMEOUT_MS, WORKERS } from '../contenders/contender.js';
import { scopeFor } from '../scope.js';

export interface LargeFrameOrder {
  profile: ProfileName;
  bundle: string;
  keyHex: string;
  /** Small frames that come first in the session, in base64. */
  warmUps: string[];
  frameFile: string;
}

export interface LargeFrameReport {
  ms: number;
  peakBytes: number;
  /** In base64. */
  reply: string;
}

const order = JSON.parse(readFileSync(process.argv[2] as string, 'utf8')) as LargeFrameOrder;
const host = createHost({ workers: WORKERS, limits: { timeoutMs: TIMEOUT_MS, memoryMb: 1024 } });
const peer = await host.load({ bundle: order.bundle }, { profile: order.profile });
const session = peer.accept(scopeFor(Buffer.from(order.keyHex, 'hex')));

const peak = new Float64Array(new SharedArrayBuffer(Float64Array.BYTES_PER_ELEMENT));
const sampler = new Worker(entryPath('memory-sampler'), { workerData: peak });
await once(sampler, 'message');
for (const frame of order.warmUps) await session.exchange(Buffer.from(frame, 'base64'));

const before = process.memoryUsage.rss();
peak[0] = before;
const frame = readFileSync(order.frameFile);
const start = performance.now();
const reply = await session.exchange(frame);
const report: LargeFrameReport = {
  ms: performance.now() - start,
  peakBytes: Math.max(peak[0], process.memoryUsage.rss()) - before,
  reply: Buffer.from(reply).toString('base64'),
};
console.log(JSON.stringify(report));
await Promise.all([sampler.terminate(), host.close()]);
