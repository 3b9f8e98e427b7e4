/**
 * The engine's memory, with an end that the worker owns.
 *
 * The first MiB is the C stack, which grows down; static data and the heap follow. With the stack pointer,
 * those bytes are the engine's whole state. Everything past the heap's end is kept at zero.
 * @module
 */
import { MAX_PAGES, PAGE_BYTES } from './binary.js';
import type { EngineExports } from './exports.js';
import { captureImage, type HeapImage } from './heap-image.js';

export const STACK_TOP = 1024 * 1024;

/** About 2,000 plain frames. The thread's own stack must be 16 times this, or V8's overflows first. */
export const MAX_STACK_BYTES = 512 * 1024;

/** Native code runs a little past the limit before it checks. */
const STACK_FLOOR = STACK_TOP - MAX_STACK_BYTES - 16 * 1024;

/** Most calls stay above this. */
const USUAL_FLOOR = STACK_TOP - 16 * 1024;
const CLEAN_REGION = Buffer.alloc(16 * 1024);
const REGION_START = USUAL_FLOOR - CLEAN_REGION.length;

export class Heap {
  /** Replaced whenever real memory grows, so never kept across a call into the engine. */
  bytes: Buffer;
  /** The same memory as 32-bit words. */
  words: Int32Array;
  end: number;
  readonly #exports: EngineExports;
  #maxEnd = MAX_PAGES * PAGE_BYTES;

  constructor(exports: EngineExports) {
    this.#exports = exports;
    this.bytes = Buffer.from(exports.memory.buffer);
    this.words = new Int32Array(exports.memory.buffer);
    this.end = this.bytes.length;
  }

  /** The size of an image of it. */
  get usedBytes(): number {
    return this.end - STACK_TOP;
  }

  /** Moves the end up, and says whether that was within the limit. */
  grow(pages: number): boolean {
    const end = this.end + pages * PAGE_BYTES;
    if (end > this.#maxEnd) return false;
    this.#reserve(end);
    this.end = end;
    return true;
  }

  capture(grain: number, parent?: HeapImage): HeapImage {
    return captureImage(this.bytes, { start: STACK_TOP, end: this.end }, grain, parent);
  }

  /** A whole copy in `room`, which must be large enough. It is quicker to make than an image that shares. */
  copyInto(room: Buffer): HeapImage {
    const bytes = room.subarray(0, this.usedBytes);
    bytes.set(this.bytes.subarray(STACK_TOP, this.end));
    return { spans: [{ address: STACK_TOP, bytes }], end: this.end, ownBytes: room.length };
  }

  /** Puts the engine back to `image`, however it was left, and lets it grow to `maxBytes` from there. */
  restore(image: HeapImage, maxBytes: number): void {
    this.#reserve(image.end);
    const { bytes } = this;
    if (this.end > image.end) bytes.fill(0, image.end, this.end);
    this.end = image.end;
    this.#maxEnd = Math.min(maxBytes, MAX_PAGES * PAGE_BYTES);
    this.#wipeStack();
    for (const span of image.spans) bytes.set(span.bytes, span.address);
    this.#exports.__stack_pointer.value = STACK_TOP;
  }

  /**
   * No guest can read old stack, so this only limits what a flaw in the engine could show. Wiping it all
   * would empty the processor's cache on every call, so the rest is wiped only if the region below the
   * usual part was written. Only a frame with thousands of operands could step over that region.
   */
  #wipeStack(): void {
    const isShallow =
      this.bytes.compare(CLEAN_REGION, 0, CLEAN_REGION.length, REGION_START, USUAL_FLOOR) === 0;
    this.bytes.fill(0, isShallow ? USUAL_FLOOR : STACK_FLOOR, STACK_TOP);
  }

  #reserve(end: number): void {
    if (end <= this.bytes.length) return;
    const { memory } = this.#exports;
    const pages = memory.buffer.byteLength / PAGE_BYTES;
    // Each growth is costly, and a page takes no real memory until it is used.
    const wanted = Math.min(Math.max(end / PAGE_BYTES, pages * 2), MAX_PAGES);
    memory.grow(wanted - pages);
    // `bytes` comes last: if a timeout falls before it, the old view is empty and the next call renews both.
    this.words = new Int32Array(memory.buffer);
    this.bytes = Buffer.from(memory.buffer);
  }
}
