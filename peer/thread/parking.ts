/**
 * The runs that wait on one thread. The last one to run stays in the engine until another needs it, so a
 * call that has the thread to itself is never copied.
 *
 * A timeout may cut any method short. Each can be called again after `recount`, and never leaves a run
 * without its memory.
 * @module
 */
import { PARKING_BUDGET_BYTES, parkedBytes } from '../../shared/thread-channel.js';
import type { RunMonitor } from '../runtime/run-monitor.js';
import type { HeapImage } from './engine/heap-image.js';
import type { Sandbox } from './sandbox.js';

export interface Waiting {
  run: RunMonitor;
  /** The snapshot that a call started from. A top level has none. */
  origin: HeapImage | undefined;
  /** Absent while the run is in the engine. */
  image?: HeapImage | undefined;
  /** The bay that `image` lies in, if it does. */
  bay?: Buffer | undefined;
}

/**
 * A small heap is parked whole, in a buffer that is used again and again: that is three times quicker than
 * finding what it changed. It also takes more room, so only this many calls at once are parked so.
 */
const BAY_BYTES = 512 * 1024;
const MAX_BAYS = 64;

/** A run that has returned also holds its result, which cannot change while the run is parked. */
function parkedKibOf({ image, run }: Waiting): number {
  return image ? Math.ceil((image.ownBytes + run.resultLength) / 1024) : 0;
}

export class Parking {
  readonly #waiting = new Map<number, Waiting>();
  readonly #parkedKib: Int32Array;
  readonly #slot: number;
  #resident: Waiting | undefined;
  #spareBays: Buffer[] = [];
  #baysInUse = 0;

  constructor(parkedKib: Int32Array, slot: number) {
    this.#parkedKib = parkedKib;
    this.#slot = slot;
  }

  get isOverBudget(): boolean {
    return parkedBytes(this.#parkedKib) > PARKING_BUDGET_BYTES;
  }

  /** Notes that the run now in the engine is waiting. */
  keep(waiting: Waiting): void {
    this.#waiting.set(waiting.run.id, waiting);
    this.#resident = waiting;
  }

  /** Makes the engine free for another run. */
  vacate(sandbox: Sandbox): void {
    const resident = this.#resident;
    if (!resident) return;
    const fitsBay = sandbox.heap.usedBytes <= BAY_BYTES && this.#baysInUse < MAX_BAYS;
    const bay = fitsBay ? (this.#spareBays.pop() ?? Buffer.allocUnsafeSlow(BAY_BYTES)) : undefined;
    this.#setImage(resident, bay ? sandbox.heap.copyInto(bay) : sandbox.park(resident.origin), bay);
    this.#resident = undefined;
  }

  /** Puts a waiting run back into the engine. */
  bringBack(id: number, sandbox: Sandbox): Waiting | undefined {
    const waiting = this.#waiting.get(id);
    if (!waiting) return undefined;
    if (waiting !== this.#resident) {
      this.vacate(sandbox);
      sandbox.restore(waiting.image as HeapImage, waiting.run.spec.limits.memoryMb);
      this.#resident = waiting;
    }
    this.#setImage(waiting, undefined);
    return waiting;
  }

  drop(id: number): void {
    const waiting = this.#waiting.get(id);
    if (!waiting) return;
    if (this.#resident === waiting) this.#resident = undefined;
    this.#setImage(waiting, undefined);
    this.#waiting.delete(id);
  }

  /** Corrects the totals after a timeout, which may have come between a change and its count. */
  recount(): void {
    let kib = 0;
    this.#baysInUse = 0;
    for (const waiting of this.#waiting.values()) {
      kib += parkedKibOf(waiting);
      if (waiting.bay) this.#baysInUse++;
    }
    Atomics.store(this.#parkedKib, this.#slot, kib);
  }

  freeSpareBays(): void {
    this.#spareBays = [];
  }

  #setImage(waiting: Waiting, image: HeapImage | undefined, bay?: Buffer): void {
    const formerKib = parkedKibOf(waiting);
    const freed = waiting.bay;
    waiting.image = image;
    waiting.bay = bay;
    this.#baysInUse += (bay ? 1 : 0) - (freed ? 1 : 0);
    Atomics.add(this.#parkedKib, this.#slot, parkedKibOf(waiting) - formerKib);
    if (freed) this.#spareBays.push(freed);
  }
}
