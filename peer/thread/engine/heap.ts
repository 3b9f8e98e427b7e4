/**
 * The engine's memory, with an end that the worker owns.
 *
 * After the table of dirty blocks come static data and the heap, whose first allocation is the C stack. With the stack
 * pointer, those bytes are the engine's whole state. Every block that is not dirty is as the last image has it, and an
 * image has zeros in the stack and past the heap's end. So going to any other state copies only what differs.
 * @module
 */
import { MAX_PAGES, PAGE_BYTES } from './binary.js';
import {
  BLOCK_BYTES,
  DATA_START,
  dirtyRanges,
  distrustTable,
  OVERHANG_BYTES,
  repairTable,
  setMarks,
} from './dirty-blocks.js';
import type { Address, EngineExports } from './exports.js';
import {
  captureImage,
  copyFromImage,
  EMPTY_IMAGE,
  forEachDifference,
  matchesImage,
  type HeapImage,
} from './heap-image.js';

/** About 13,000 plain frames. The thread's own stack must be 16 times this, or V8's overflows first. */
export const MAX_STACK_BYTES = 3 * 1024 * 1024;

/** Native code runs a little past the limit before it checks. None of this counts against a peer's memory. */
const STACK_ROOM_BYTES = MAX_STACK_BYTES + 256 * 1024;

/** A page of real memory always lies past the heap's end, for the overhang of its last block. */
const MAX_END = (MAX_PAGES - 1) * PAGE_BYTES;

/** The memory of a waiting run: the image that it started from, and the blocks that it has written. */
export interface ParkedHeap {
  image: HeapImage;
  end: number;
  /** As `dirtyRanges` gives them. */
  ranges: number[];
  /** Each range and its overhang, one after the other. */
  bytes: Buffer<ArrayBuffer>;
}

export class Heap {
  /** Replaced whenever real memory grows, so never kept across a call into the engine. */
  bytes: Buffer;
  /** The same memory as 32-bit words. */
  words: Int32Array;
  end: number;
  readonly #exports: EngineExports;
  #image = EMPTY_IMAGE;
  #maxEnd = MAX_END;
  #stackBottom = 0;
  #stackEnd = 0;

  constructor(exports: EngineExports) {
    this.#exports = exports;
    this.bytes = Buffer.from(exports.memory.buffer);
    this.words = new Int32Array(exports.memory.buffer);
    this.end = this.bytes.length;
  }

  /** Moves the C stack out of the way of the table. No other code of the engine may have run. */
  moveStack(): void {
    const start = this.#exports.malloc(STACK_ROOM_BYTES);
    this.#stackBottom = Math.ceil(start / BLOCK_BYTES) * BLOCK_BYTES;
    this.#stackEnd = Math.floor((start + STACK_ROOM_BYTES) / BLOCK_BYTES) * BLOCK_BYTES;
    this.#resetStackPointer();
    // The old stack lay in the table.
    this.bytes.fill(0, DATA_START - BLOCK_BYTES, DATA_START);
    setMarks(this, 0, DATA_START, 0);
  }

  /** For after a module is instantiated, which writes its data with no marks. */
  markAllButStack(): void {
    setMarks(this, DATA_START, this.#stackBottom, 1);
    setMarks(this, this.#stackEnd, this.end, 1);
  }

  /** The size of its data and heap. */
  get usedBytes(): number {
    return this.end - DATA_START - STACK_ROOM_BYTES;
  }

  /** The worker must call this for whatever it writes to the memory itself. */
  mark(address: Address, length: number): void {
    setMarks(this, address, address + length, 1);
  }

  /** Call this when the engine was stopped abruptly, which may have been between a write and its mark. */
  distrustMarks(): void {
    distrustTable(this);
  }

  /** Moves the end up, and says whether that was within the limit. */
  grow(pages: number): boolean {
    const end = this.end + pages * PAGE_BYTES;
    if (end > this.#maxEnd) return false;
    this.#reserve(end);
    this.end = end;
    return true;
  }

  /** Makes an image, which shares what it can with the last one. No guest code may be running. */
  capture(): HeapImage {
    this.#wipeStack();
    this.#image = captureImage(this, this.end, this.#image);
    setMarks(this, DATA_START, this.end, 0);
    return this.#image;
  }

  /** Copies out the dirty blocks, into what `findRoom` gives for their size. No guest code may be running. */
  park(findRoom: (length: number) => Buffer<ArrayBuffer>): ParkedHeap {
    this.#wipeStack();
    const ranges = dirtyRanges(this, DATA_START, this.end);
    const length = ranges.reduce(
      (sum, address, index) => sum + (index % 2 ? address + OVERHANG_BYTES : -address),
      0,
    );
    const bytes = findRoom(length);
    const { buffer } = this.bytes;
    for (let index = 0, used = 0; index < ranges.length; index += 2) {
      const start = ranges[index] as number;
      const part = new Uint8Array(buffer, start, (ranges[index + 1] as number) + OVERHANG_BYTES - start);
      bytes.set(part, used);
      used += part.length;
    }
    return { image: this.#image, end: this.end, ranges, bytes };
  }

  /** Puts the engine back to `image`, however it was left, and lets it grow to `maxBytes` from there. */
  restore(image: HeapImage, maxBytes: number): void {
    this.#cleanBlocks(this.#switchTo(image, image.end, maxBytes));
  }

  unpark({ image, end, ranges, bytes }: ParkedHeap, maxBytes: number): void {
    const dirtyEnd = this.#switchTo(image, end, maxBytes);
    // What is about to be overwritten need not be cleaned.
    for (let index = 0; index < ranges.length; index += 2) {
      setMarks(this, ranges[index] as number, ranges[index + 1] as number, 0);
    }
    this.#cleanBlocks(dirtyEnd);
    for (let index = 0, used = 0; index < ranges.length; index += 2) {
      const [start, stop] = [ranges[index] as number, ranges[index + 1] as number];
      const length = stop + OVERHANG_BYTES - start;
      this.bytes.set(new Uint8Array(bytes.buffer, bytes.byteOffset + used, length), start);
      setMarks(this, start, stop, 1);
      used += length;
    }
  }

  /** Whether every byte that is not marked as dirty is indeed as the image has it. This reads all of real memory. */
  isAsMarked(): boolean {
    repairTable(this, this.bytes.length - PAGE_BYTES);
    const bounds = [
      DATA_START - OVERHANG_BYTES,
      ...dirtyRanges(this, DATA_START, this.bytes.length),
      this.bytes.length,
    ];
    for (let index = 0; index < bounds.length; index += 2) {
      const start = (bounds[index] as number) + OVERHANG_BYTES;
      if (!matchesImage(this.#image, this.bytes, start, bounds[index + 1] as number)) return false;
    }
    return true;
  }

  /** Marks whatever differs from `image`, and gives the address up to which blocks may be dirty. */
  #switchTo(image: HeapImage, end: number, maxBytes: number): number {
    this.#reserve(end);
    const dirtyEnd = Math.max(this.end, end);
    repairTable(this, dirtyEnd);
    if (image !== this.#image)
      forEachDifference(this.#image, image, (start, stop) => setMarks(this, start, stop, 1));
    this.#image = image;
    this.end = end;
    this.#maxEnd = Math.min(maxBytes + STACK_ROOM_BYTES, MAX_END);
    this.#resetStackPointer();
    return dirtyEnd;
  }

  /** Copies the image over the dirty blocks in a range, and clears their marks. */
  #cleanBlocks(end: number, start: number = DATA_START, overhang: number = OVERHANG_BYTES): void {
    const ranges = dirtyRanges(this, start, end);
    for (let index = 0; index < ranges.length; index += 2) {
      const [from, to] = [ranges[index] as number, ranges[index + 1] as number];
      copyFromImage(this.#image, this.bytes, from, to === end ? to + overhang : to + OVERHANG_BYTES);
      setMarks(this, from, to, 0);
    }
  }

  /** Between turns the stack holds nothing that is needed. No write to it reaches past its end. */
  #wipeStack(): void {
    repairTable(this, this.end);
    this.#cleanBlocks(this.#stackEnd, this.#stackBottom, 0);
  }

  #resetStackPointer(): void {
    this.#exports.__stack_pointer.value = this.#stackEnd - OVERHANG_BYTES;
  }

  #reserve(end: number): void {
    if (end < this.bytes.length) return;
    const { memory } = this.#exports;
    const pages = this.bytes.length / PAGE_BYTES;
    // Each growth is costly, and a page takes no real memory until it is used.
    const wanted = Math.min(Math.max(end / PAGE_BYTES + 1, pages * 2), MAX_PAGES);
    memory.grow(wanted - pages);
    this.words = new Int32Array(memory.buffer);
    this.bytes = Buffer.from(memory.buffer);
  }
}
