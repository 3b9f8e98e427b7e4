/**
 * What all the sessions of a worker share: its sandboxes, its slots and its bundles.
 * @module
 */
import { LRUCache } from 'lru-cache';
import { BYTES_PER_MB } from '../../../../shared/limits.js';
import type { Isolation } from '../../../../shared/receipt.js';
import { PARKING_BUDGET_BYTES } from '../../../../shared/thread-channel.js';
import { Dispatcher } from '../../../core/scheduling/dispatcher.js';
import { createLocalPool } from '../../local-pool.js';

const BUNDLE_CACHE_BYTES = 128 * BYTES_PER_MB;

/** A string may take two bytes for each character, and an entry has a cost of its own. */
const sizeOf = (code: string): number => 2 * code.length + 256;

export class WorkerState {
  /** Bundles' code, by digest. */
  readonly bundles = new LRUCache<string, string>({ maxSize: BUNDLE_CACHE_BYTES, sizeCalculation: sizeOf });
  isDraining = false;
  readonly #dispatchers = new Map<Isolation, Dispatcher>();
  readonly #onChange: () => void;
  /** Commands that are running, or waiting to. */
  #turns = 0;
  #lastId = 0;

  /** `onChange` hears that the free slots may have changed. */
  constructor(
    readonly slots: number,
    onChange: () => void,
  ) {
    this.#onChange = onChange;
  }

  /** Whether a run that has not started would be better off elsewhere. */
  get isFull(): boolean {
    return this.isDraining || this.#turns > this.slots || this.#isOutOfParking;
  }

  get #isOutOfParking(): boolean {
    return (this.#dispatchers.get('thread')?.pool.stats().parkedBytes ?? 0) > PARKING_BUDGET_BYTES;
  }

  /** How many slots the other sessions leave to one that has `ownTurns`. */
  freeSlotsBeside(ownTurns: number): number {
    return this.#isOutOfParking ? 0 : Math.max(0, this.slots - (this.#turns - ownTurns));
  }

  countTurns(change: number): void {
    this.#turns += change;
    this.#onChange();
  }

  dispatcherFor(isolation: Isolation): Dispatcher {
    let dispatcher = this.#dispatchers.get(isolation);
    if (!dispatcher) {
      dispatcher = new Dispatcher(createLocalPool(isolation, { workers: this.slots }));
      this.#dispatchers.set(isolation, dispatcher);
    }
    return dispatcher;
  }

  /** For a peer or a run. */
  newId(): number {
    return ++this.#lastId;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#dispatchers.values()].map(({ pool }) => pool.close()));
  }
}
