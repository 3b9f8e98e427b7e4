/**
 * Enforces `memoryMb` on memory outside V8's heap, where the operating system does not.
 *
 * Each built-in that can allocate such memory reports here. After every megabyte the process measures itself.
 * If it is over a limit even after collecting garbage, it exits.
 * @module
 */
import { getHeapStatistics } from 'node:v8';
import { BYTES_PER_MB } from '../../shared/limits.js';
import { dieOfMemory } from './output.js';

/** A measurement takes about as long as filling 100 KB, so it is not made for every allocation. */
const MEASURE_EVERY_BYTES = BYTES_PER_MB;

/** Added for each allocation, so that many tiny ones are measured too. */
const OVERHEAD_BYTES = 256;

/** V8 frees buffers in the background. Those that one collection finds are gone when the next has run. */
const COLLECTIONS = 2;

/** Buffers below this share of the heap change little about which waiting calls keep their sandboxes. */
const NEGLIGIBLE_SHARE = 1 / 16;

/** A smaller rise of the resident size may be Node's own. */
const NOTABLE_RISE_BYTES = 8 * BYTES_PER_MB;

interface Usage {
  /** V8's heap, and the buffers and strings that it knows of outside the heap. */
  countedBytes: number;
  /** The resident size, which includes what V8 does not count, but not pages that were never written. */
  residentBytes: number;
}

let limits: Usage | undefined;
let unmeasuredBytes = 0;

/** V8's heap, and the buffers and strings that it knows of outside the heap. Garbage counts too. */
export function usedBytes(): number {
  const { used_heap_size: heapBytes, external_memory: externalBytes } = getHeapStatistics();
  return heapBytes + externalBytes;
}

/** Marking a large heap is slow, so it is done again only if enough buffers may be left to matter. */
export function collectGarbage(): void {
  for (let collections = 0; collections < COLLECTIONS; collections++) {
    globalThis.gc?.();
    const { used_heap_size: heapBytes, external_memory: externalBytes } = getHeapStatistics();
    if (externalBytes < NEGLIGIBLE_SHARE * heapBytes) return;
  }
}

function peakResidentBytes(): number {
  return process.resourceUsage().maxRSS * 1024;
}

/**
 * Estimates the most memory that a turn has held, beyond what the process had when this was made. V8 keeps no such
 * figure, so it is what is in use at the turn's end, or the resident size if the turn took that to a new height.
 */
export class PeakMemory {
  readonly #ownBytes = usedBytes();
  readonly #ownResidentBytes = peakResidentBytes();
  #earlierPeak = 0;

  start(): void {
    this.#earlierPeak = peakResidentBytes();
  }

  read(): number {
    const peak = peakResidentBytes();
    const hasRisen = peak - this.#earlierPeak >= NOTABLE_RISE_BYTES;
    return Math.max(1, usedBytes() - this.#ownBytes, hasRisen ? peak - this.#ownResidentBytes : 0);
  }
}

function measure(): Usage {
  return { countedBytes: usedBytes(), residentBytes: process.memoryUsage.rss() };
}

/** From this call on, the process may grow by this much. It must have been started with `--expose-gc`. */
export function limitGrowth(growth: Usage): void {
  const { countedBytes, residentBytes } = measure();
  limits = {
    countedBytes: countedBytes + growth.countedBytes,
    residentBytes: residentBytes + growth.residentBytes,
  };
}

export function isCounting(): boolean {
  return limits !== undefined;
}

/** Exits unless the process is within its limits, with room for `neededBytes` more. */
function checkMemory(neededBytes = 0): void {
  if (!limits) return;
  unmeasuredBytes = 0;
  for (let collections = 0; ; collections++) {
    const { countedBytes, residentBytes } = measure();
    if (countedBytes + neededBytes <= limits.countedBytes && residentBytes <= limits.residentBytes) return;
    if (collections === COLLECTIONS) dieOfMemory();
    globalThis.gc?.();
  }
}

/** For a built-in that would write to all of this memory before it returns. */
export function checkRoomFor(bytes: number): void {
  if (bytes >= MEASURE_EVERY_BYTES && bytes <= Number.MAX_SAFE_INTEGER) checkMemory(bytes);
}

export function countBytes(bytes: number): void {
  if (!limits) return;
  unmeasuredBytes += bytes + OVERHEAD_BYTES;
  if (unmeasuredBytes >= MEASURE_EVERY_BYTES) checkMemory();
}
