/**
 * The runs that wait on one thread. The last one to run stays in the engine until another needs it, so a
 * call that has the thread to itself is never copied.
 * @module
 */
import { PARKING_BUDGET_BYTES, PARKING_LIMIT_BYTES, parkedBytes } from '../../shared/thread-channel.js';
import type { RunMonitor } from '../runtime/run-monitor.js';
import type { ParkedHeap } from './engine/heap.js';
import type { Sandbox } from './sandbox.js';

/**
 * A small heap is parked in a buffer that is used again and again, which is much quicker than a new one. That also
 * takes more room, so only this many calls at once are parked so.
 */
const BAY_BYTES = 256 * 1024;
const MAX_BAYS = 64;

/**
 * A heap this large is parked in a resizable buffer, whose memory can be given back to the system at once.
 * An ordinary one waits for a collection, and the allocator often keeps it even then.
 */
const LARGE_BYTES = 4 * 1024 * 1024;

/** What a peer may have parked on each thread, and still start calls when the budget is spent. */
const SHARE_KIB = 4 * 1024;

/** A run that has returned also holds its result, which cannot change while the run is parked. */
function kibOf(run: RunMonitor, { bytes }: ParkedHeap): number {
  return Math.ceil((bytes.length + run.resultLength) / 1024);
}

export class Parking {
  readonly #parked = new Map<number, { run: RunMonitor; heap: ParkedHeap }>();
  readonly #parkedKib: Int32Array;
  readonly #kibByPeer = new Map<number, number>();
  readonly #slot: number;
  #resident: RunMonitor | undefined;
  readonly #baysInUse = new Set<Buffer>();
  #spareBays: Buffer<ArrayBuffer>[] = [];

  constructor(parkedKib: Int32Array, slot: number) {
    this.#parkedKib = parkedKib;
    this.#slot = slot;
  }

  hasRoomFor(peer: number): boolean {
    const hasShare = (this.#kibByPeer.get(peer) ?? 0) >= SHARE_KIB;
    return parkedBytes(this.#parkedKib) <= (hasShare ? PARKING_BUDGET_BYTES : PARKING_LIMIT_BYTES);
  }

  /** Notes that the run now in the engine is waiting. */
  keep(run: RunMonitor): void {
    this.#resident = run;
  }

  /** Makes the engine free for another run. */
  vacate(sandbox: Sandbox): void {
    const run = this.#resident;
    if (!run) return;
    const heap = sandbox.park(this.#findRoom);
    this.#parked.set(run.id, { run, heap });
    this.#count(run, kibOf(run, heap));
    this.#resident = undefined;
  }

  /** Puts a waiting run back into the engine. */
  bringBack(id: number, sandbox: Sandbox): RunMonitor | undefined {
    if (this.#resident?.id === id) return this.#resident;
    const parked = this.#parked.get(id);
    if (!parked) return undefined;
    this.vacate(sandbox);
    sandbox.unpark(parked.heap, parked.run.limits.memoryMb);
    this.drop(id);
    return (this.#resident = parked.run);
  }

  drop(id: number): void {
    if (this.#resident?.id === id) this.#resident = undefined;
    const parked = this.#parked.get(id);
    if (!parked) return;
    this.#parked.delete(id);
    this.#count(parked.run, -kibOf(parked.run, parked.heap));
    const { bytes } = parked.heap;
    if (this.#baysInUse.delete(bytes)) this.#spareBays.push(bytes);
    else if (bytes.buffer.resizable) bytes.buffer.resize(0);
  }

  freeSpareBays(): void {
    this.#spareBays = [];
  }

  #count({ spec }: RunMonitor, kib: number): void {
    Atomics.add(this.#parkedKib, this.#slot, kib);
    const ofPeer = (this.#kibByPeer.get(spec.id) ?? 0) + kib;
    if (ofPeer === 0) this.#kibByPeer.delete(spec.id);
    else this.#kibByPeer.set(spec.id, ofPeer);
  }

  readonly #findRoom = (length: number): Buffer<ArrayBuffer> => {
    if (length >= LARGE_BYTES) return Buffer.from(new ArrayBuffer(length, { maxByteLength: length }));
    if (length > BAY_BYTES || this.#baysInUse.size >= MAX_BAYS) return Buffer.allocUnsafeSlow(length);
    const bay = this.#spareBays.pop() ?? Buffer.allocUnsafeSlow(BAY_BYTES);
    this.#baysInUse.add(bay);
    return bay;
  };
}
