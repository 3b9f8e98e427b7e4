/**
 * A copy of the engine's state at one moment. It is only bytes, so any instance of the engine can take it.
 * An image shares with its parent every block that is the same, so a small peer's snapshot costs what it changed.
 * @module
 */
import { BLOCK_BYTES, DATA_START, mayBeDirty, type MemoryViews } from './dirty-blocks.js';

const ZEROS = Buffer.alloc(64 * 1024);

/** Whole blocks, from the end of the span before it. */
interface Span {
  end: number;
  /** Where its bytes are kept. Absent for zeros. */
  store: ArrayBuffer | undefined;
  /** An address plus this is its place in `store`. */
  shift: number;
}

export interface HeapImage {
  /** In order, from `DATA_START`. The last is of zeros, and has no end. */
  spans: Span[];
  /** The end of the heap. */
  end: number;
  /** The bytes that it does not share with its parent. */
  ownBytes: number;
}

const ENDLESS_ZEROS: Span = { end: 2 ** 31 - 1, store: undefined, shift: 0 };

export const EMPTY_IMAGE: HeapImage = { spans: [ENDLESS_ZEROS], end: DATA_START, ownBytes: 0 };

function isSameSource(first: Span, second: Span): boolean {
  return first.store === second.store && first.shift === second.shift;
}

function indexOfSpan({ spans }: HeapImage, address: number): number {
  let [low, high] = [0, spans.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((spans[middle] as Span).end <= address) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Leaves alone a large part that is zero already, since a page takes no real memory until it is written. */
function fillWithZeros(memory: Buffer, start: number, end: number): void {
  for (let from = start; from < end; from += ZEROS.length) {
    const to = Math.min(from + ZEROS.length, end);
    const isZero = to - from === ZEROS.length && memory.compare(ZEROS, 0, ZEROS.length, from, to) === 0;
    if (!isZero) Uint8Array.prototype.fill.call(memory, 0, from, to);
  }
}

/** Copies that part of the image into memory. */
export function copyFromImage(image: HeapImage, memory: Buffer, start: number, end: number): void {
  for (let index = indexOfSpan(image, start), from = start; from < end; index++) {
    const span = image.spans[index] as Span;
    const to = Math.min(span.end, end);
    if (span.store) memory.set(new Uint8Array(span.store, from + span.shift, to - from), from);
    else fillWithZeros(memory, from, to);
    from = to;
  }
}

export function matchesImage(image: HeapImage, memory: Buffer, start: number, end: number): boolean {
  for (let index = indexOfSpan(image, start), from = start; from < end;) {
    const span = image.spans[index] as Span;
    const length = Math.min(span.end - from, end - from, ZEROS.length);
    const expected = span.store ? new Uint8Array(span.store, from + span.shift, length) : ZEROS;
    if (memory.compare(expected, 0, length, from, from + length) !== 0) return false;
    if ((from += length) === span.end) index++;
  }
  return true;
}

/** Calls `visit` with each range that the two images do not share. */
export function forEachDifference(
  first: HeapImage,
  second: HeapImage,
  visit: (start: number, end: number) => void,
): void {
  let [firstIndex, secondIndex] = [0, 0];
  for (let start = DATA_START; start < ENDLESS_ZEROS.end;) {
    const [one, other] = [first.spans[firstIndex] as Span, second.spans[secondIndex] as Span];
    const end = Math.min(one.end, other.end);
    if (!isSameSource(one, other)) visit(start, end);
    if (one.end === end) firstIndex++;
    if (other.end === end) secondIndex++;
    start = end;
  }
}

/** Runs of blocks that are all changed, or that all come from one span of the parent. */
function findRegions(memory: MemoryViews, end: number, parent: HeapImage): { end: number; source?: Span }[] {
  const regions: { end: number; source?: Span }[] = [];
  for (let start = DATA_START, index = 0; start < end; start += BLOCK_BYTES) {
    if ((parent.spans[index] as Span).end === start) index++;
    const blockEnd = start + BLOCK_BYTES;
    const isChanged = mayBeDirty(memory, start) && !matchesImage(parent, memory.bytes, start, blockEnd);
    const source = isChanged ? undefined : parent.spans[index];
    const last = regions.at(-1);
    if (last && last.source === source) last.end = blockEnd;
    else regions.push(source ? { end: blockEnd, source } : { end: blockEnd });
  }
  return regions;
}

/** Memory must be as `parent` has it, but for its dirty blocks. */
export function captureImage(memory: MemoryViews, end: number, parent: HeapImage): HeapImage {
  const regions = findRegions(memory, end, parent);
  const startOf = (index: number): number => regions[index - 1]?.end ?? DATA_START;
  const ownBytes = regions.reduce(
    (sum, region, index) => sum + (region.source ? 0 : region.end - startOf(index)),
    0,
  );
  const own = Buffer.allocUnsafeSlow(ownBytes);

  let used = 0;
  const spans = regions.map((region, index): Span => {
    if (region.source) return { ...region.source, end: region.end };
    const shift = used - startOf(index);
    used += memory.bytes.copy(own, used, startOf(index), region.end);
    return { end: region.end, store: own.buffer, shift };
  });
  return { spans: [...spans, ENDLESS_ZEROS], end, ownBytes };
}
