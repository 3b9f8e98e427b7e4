/**
 * Measures the resident memory of this process and its children, in MB.
 * @module
 */
import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import pidusage from 'pidusage';
import { children, runsPeer } from './children.js';
import { atMost, type Figure } from './part.js';

export const MB = 1024 * 1024;

const SAMPLE_EVERY_MS = 2;

/** Long enough for an idle thread to replace an engine that has grown. */
export const REST_MS = 1000;

/** What counts as flat. Resident memory wanders with the allocator; a collected heap hardly does. */
const FLAT_RESIDENT_MB = 32;
const FLAT_HEAP_MB = 2;

/** A child may end just as it is looked at. */
function bytesOf(pid: number): Promise<number> {
  return pidusage(pid).then(
    ({ memory }) => memory,
    () => 0,
  );
}

async function childrenMb(isCounted: (child: ChildProcess) => boolean): Promise<number> {
  const counted = [...children.keys()].filter(isCounted);
  const sizes = await Promise.all(counted.map(({ pid }) => bytesOf(pid as number)));
  return sizes.reduce((sum, bytes) => sum + bytes, 0) / MB;
}

/** Without the bundler, whose processes end when idle: their going would hide growth. */
export async function residentMb(): Promise<number> {
  return (await childrenMb(runsPeer)) + process.memoryUsage.rss() / MB;
}

export function bundlerMb(): Promise<number> {
  return childrenMb((child) => !runsPeer(child));
}

/** The highest value that `read` gives until `work` settles. */
export async function peakDuring(
  work: Promise<unknown>,
  read: () => number | Promise<number>,
): Promise<number> {
  let isOver = false;
  let peak = 0;
  const sample = async (): Promise<void> => {
    do {
      await sleep(SAMPLE_EVERY_MS);
      peak = Math.max(peak, await read());
    } while (!isOver);
  };
  await Promise.all([work.finally(() => (isOver = true)), sample()]);
  return peak;
}

async function atRest(): Promise<{ resident: number; heap: number }> {
  if (!globalThis.gc) throw new Error('run this with --expose-gc');
  // Otherwise pidusage's record of each child that has been would count as growth.
  pidusage.clear();
  globalThis.gc();
  await sleep(REST_MS);
  globalThis.gc();
  const heap = process.memoryUsage().heapUsed / MB;
  return { resident: await residentMb(), heap };
}

/** Does the first fifth of `count` jobs and then the rest, and compares memory at rest after each. */
export async function growthOver(
  count: number,
  work: (range: [number, number]) => Promise<void>,
): Promise<Figure[]> {
  const fifth = Math.ceil(count / 5);
  await work([0, fifth]);
  const early = await atRest();
  await work([fifth, count]);
  const bundler = await bundlerMb();
  const late = await atRest();
  return [
    { name: 'MB resident after the first fifth', value: early.resident },
    atMost(FLAT_RESIDENT_MB, 'MB more at the end', late.resident - early.resident),
    atMost(FLAT_HEAP_MB, "MB more in the host's heap", late.heap - early.heap),
    { name: "MB in the bundler's processes at the end", value: bundler },
  ];
}
