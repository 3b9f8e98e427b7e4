/**
 * The snapshots that one thread keeps, by peer. One that falls out is rebuilt from its peer's top level.
 * @module
 */
import { LRUCache } from 'lru-cache';
import type { SnapshotEvent } from '../../shared/event-ring.js';
import { Control } from '../../shared/thread-channel.js';
import type { HeapImage } from './engine/heap-image.js';

/** Counted for each snapshot beside its bytes, for the objects that describe it. */
const OVERHEAD_BYTES = 16 * 1024;

export class Snapshots {
  readonly #cache: LRUCache<number, HeapImage>;
  readonly #control: Int32Array;
  readonly #emit: (event: SnapshotEvent) => void;

  /** A snapshot that is larger than `maxBytes` is kept, but alone. */
  constructor(maxBytes: number, control: Int32Array, emit: (event: SnapshotEvent) => void) {
    this.#control = control;
    this.#emit = emit;
    this.#cache = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: (image) => Math.min(image.ownBytes + OVERHEAD_BYTES, maxBytes),
      dispose: (_, peer) => emit({ type: 'snapshot', peer, isHeld: false }),
    });
  }

  get(peer: number): HeapImage | undefined {
    return this.#cache.get(peer);
  }

  set(peer: number, snapshot: HeapImage): void {
    this.#cache.set(peer, snapshot);
    this.#emit({ type: 'snapshot', peer, isHeld: true });
    this.#report();
  }

  delete(peer: number): void {
    this.#cache.delete(peer);
    this.#report();
  }

  #report(): void {
    Atomics.store(this.#control, Control.snapshotKib, Math.ceil(this.#cache.calculatedSize / 1024));
  }
}
