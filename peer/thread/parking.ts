/**
 * The runs that wait on one thread. The last one to run stays in the engine until another needs it, so a
 * call that has the thread to itself is never copied.
 *
 * A timeout may cut any method short. Each can be called again, and never leaves a run without its memory.
 * @module
 */
import { PARKING_BUDGET_BYTES, parkedBytes } from '../../shared/thread-channel.js';
import type { WorkerRun } from '../worker-run.js';
import type { HeapImage } from './engine/heap-image.js';
import type { Sandbox } from './sandbox.js';

export interface Waiting {
  run: WorkerRun;
  /** The snapshot that a call started from. A top level has none. */
  origin: HeapImage | undefined;
  /** Absent while the run is in the engine. */
  image?: HeapImage | undefined;
}

export class Parking {
  readonly #waiting = new Map<number, Waiting>();
  readonly #parkedKib: Int32Array;
  readonly #slot: number;
  #resident: Waiting | undefined;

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
    this.#setImage(resident, sandbox.park(resident.origin));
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

  #setImage(waiting: Waiting, image: HeapImage | undefined): void {
    const addedKib = ((image?.ownBytes ?? 0) - (waiting.image?.ownBytes ?? 0)) / 1024;
    waiting.image = image;
    Atomics.add(this.#parkedKib, this.#slot, addedKib);
  }
}
