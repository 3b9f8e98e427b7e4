/**
 * The table of dirty blocks: one byte for each 2 KiB of the engine's memory, which the rewritten engine sets after
 * each write. It fills the first MiB of that memory, where the C stack used to be.
 * @module
 */

export const BLOCK_SHIFT = 11;
export const BLOCK_BYTES = 1 << BLOCK_SHIFT;

/** A write may end this far past the block that it marks, which spares most marks an addition. */
export const OVERHANG_BYTES = 64;

/** Where the table ends and the engine's own data begins. */
export const DATA_START = 1024 * 1024;

/** The first entries are for the blocks that the table itself lies in. */
const OWN_ENTRIES = DATA_START >> BLOCK_SHIFT;

const ENTRIES_PER_WORD = 4;

/** The engine's memory, as bytes and as 32-bit words. */
export interface MemoryViews {
  bytes: Buffer;
  words: Int32Array;
}

/** Sets or clears the marks of every block with a byte from `start` up to `end`. */
export function setMarks({ bytes }: MemoryViews, start: number, end: number, value: 0 | 1): void {
  const last = (end - 1) >> BLOCK_SHIFT;
  for (let block = start >> BLOCK_SHIFT; block <= last; block++) bytes[block] = value;
}

/** Makes the next `repairTable` mark everything. */
export function distrustTable({ bytes }: MemoryViews): void {
  bytes[0] = 1;
}

/**
 * Code that has corrupted the engine could erase marks, to leave something behind for the next call. But the mark
 * of a write comes after the write, so the last write to the table always leaves one of the table's own entries set.
 * Then no mark can be trusted, and all memory up to `end` counts as dirty.
 */
export function repairTable(memory: MemoryViews, end: number): void {
  let ownMarks = 0;
  for (let word = 0; word < OWN_ENTRIES / ENTRIES_PER_WORD; word++) ownMarks |= memory.words[word] as number;
  if (ownMarks === 0) return;
  setMarks(memory, 0, DATA_START, 0);
  setMarks(memory, DATA_START, end, 1);
}

/** Gives the start and the end of each run of marked blocks, one after the other. No end includes the overhang. */
export function dirtyRanges({ bytes, words }: MemoryViews, start: number, end: number): number[] {
  const ranges: number[] = [];
  const endBlock = end >> BLOCK_SHIFT;
  const endWord = endBlock >> 2;
  let block = start >> BLOCK_SHIFT;
  while (block < endBlock) {
    let word = block >> 2;
    if (words[word] === 0) {
      // Most of the table is clear, so this loop is kept as short as can be.
      while (++word < endWord && words[word] === 0);
      block = word * ENTRIES_PER_WORD;
    } else if (bytes[block] === 0) {
      block++;
    } else {
      ranges.push(block << BLOCK_SHIFT);
      while (block < endBlock && bytes[block] !== 0) block++;
      ranges.push(block << BLOCK_SHIFT);
    }
  }
  return ranges;
}

/** Whether the block at `address` may have been written, by its own mark or by the overhang of the one before. */
export function mayBeDirty({ bytes }: MemoryViews, address: number): boolean {
  const block = address >> BLOCK_SHIFT;
  return bytes[block] !== 0 || bytes[block - 1] !== 0;
}
