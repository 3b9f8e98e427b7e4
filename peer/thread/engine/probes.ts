/**
 * Finds two pieces of the engine's private state by watching which bytes an action changes.
 * @module
 */
import type { Address, EngineExports } from './exports.js';
import { DATA_START } from './dirty-blocks.js';
import type { Heap } from './heap.js';

/** WASI's number for "not enough memory". */
export const ENOMEM = 48;

/** The context struct is shorter than this, and the generator's state lies inside it. */
const CONTEXT_BYTES = 512;

/** Static data, where `errno` lives, ends before this. */
const STATIC_END = DATA_START + 128 * 1024;

const WORD_BYTES = 4;
const BLOCK_BYTES = 512;

function changedWords(heap: Heap, start: Address, end: Address, action: () => void): Address[] {
  const before = Buffer.from(heap.bytes.subarray(start, end));
  action();
  const after = heap.bytes.subarray(start, end);
  const changed: Address[] = [];
  for (let block = 0; block < before.length; block += BLOCK_BYTES) {
    if (before.compare(after, block, block + BLOCK_BYTES, block, block + BLOCK_BYTES) === 0) continue;
    for (let word = block; word < block + BLOCK_BYTES; word += WORD_BYTES) {
      if (before.readInt32LE(word) !== after.readInt32LE(word)) changed.push(start + word);
    }
  }
  return changed;
}

function theOnly(candidates: Address[], what: string): Address {
  const [address] = candidates;
  if (address === undefined || candidates.length > 1) throw new Error(`could not find the engine's ${what}`);
  return address;
}

/** libc's `errno`, which shows a request so large that the allocator refused it without asking for pages. */
export function findErrno(exports: EngineExports, heap: Heap): Address {
  const changed = changedWords(heap, DATA_START, STATIC_END, () => exports.malloc(-1));
  const address = theOnly(
    changed.filter((word) => heap.bytes.readInt32LE(word) === ENOMEM),
    'errno',
  );
  heap.bytes.writeInt32LE(0, address);
  return address;
}

/** The eight bytes behind `Math.random`, which would otherwise repeat itself after every reset. */
export function findRandomState(exports: EngineExports, heap: Heap, drawRandom: () => void): Address {
  const context = exports.qjs_get_context_ptr();
  // Until the state has been stirred, a draw may leave half of it at zero.
  drawRandom();
  const changed = changedWords(heap, context, context + CONTEXT_BYTES, drawRandom);
  return theOnly(
    changed.filter((word) => word % 8 === 0 && changed.includes(word + WORD_BYTES)),
    'random state',
  );
}
