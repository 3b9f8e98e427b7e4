/**
 * The snapshots that one thread keeps, by peer. One that falls out is rebuilt from its peer's top level.
 * @module
 */
import { LRUCache } from 'lru-cache';
import { BYTES_PER_MB } from '../../shared/limits.js';
import type { HeapImage } from './engine/heap-image.js';

const CACHE_BYTES = 256 * BYTES_PER_MB;

/** Counted for each snapshot beside its bytes, for the views that describe it. */
const OVERHEAD_BYTES = 16 * 1024;

function createCache(): LRUCache<number, HeapImage> {
  return new LRUCache({
    maxSize: CACHE_BYTES,
    sizeCalculation: (image) => Math.min(image.ownBytes + OVERHEAD_BYTES, CACHE_BYTES),
  });
}

export class Snapshots {
  #cache = createCache();
  #isChanging = false;

  get(peer: number): HeapImage | undefined {
    this.#isChanging = true;
    const snapshot = this.#cache.get(peer);
    this.#isChanging = false;
    return snapshot;
  }

  set(peer: number, snapshot: HeapImage): void {
    this.#isChanging = true;
    this.#cache.set(peer, snapshot);
    this.#isChanging = false;
  }

  delete(peer: number): void {
    this.#isChanging = true;
    this.#cache.delete(peer);
    this.#isChanging = false;
  }

  /** Empties the cache if a timeout stopped it in mid-change, after which it could give the wrong peer's snapshot. */
  recover(): void {
    if (this.#isChanging) this.#cache = createCache();
    this.#isChanging = false;
  }
}
