/**
 * What whoever feeds a pool has to keep: its peers, its runs, and the queue of those that are ready for a turn.
 * @module
 */
import { LONG_TURN_MS, type PeerSpec } from '../../../shared/worker-messages.js';
import type { Pool } from '../seams/pool.js';
import { FairQueue, type Queued } from './queue.js';

export class RunTable<Run extends Queued & { readonly id: number }> {
  protected readonly queue = new FairQueue<Run>();
  protected readonly runs = new Map<number, Run>();
  readonly #specs = new Map<number, PeerSpec>();

  constructor(readonly pool: Omit<Pool, 'open'>) {}

  get hasWork(): boolean {
    return this.runs.size > 0 && !this.queue.isEmpty;
  }

  addPeer(spec: PeerSpec): void {
    this.#specs.set(spec.id, spec);
  }

  removePeer(peer: number): void {
    this.#specs.delete(peer);
    this.queue.forget(peer);
    this.pool.forget(peer);
  }

  specOf(peer: number): PeerSpec | undefined {
    return this.#specs.get(peer);
  }

  /** Queues a run for its next turn. */
  enqueue(run: Run): void {
    this.runs.set(run.id, run);
    this.queue.push(run);
    this.pool.wake(run.peerId);
  }

  release(run: Run): void {
    this.runs.delete(run.id);
  }

  /** Notes that a peer has held a worker for `ms`. */
  noteTurn(peer: number, ms: number): void {
    if (ms >= LONG_TURN_MS) this.queue.standBack(peer, ms);
  }

  /** Puts a run that was taken at the front again. */
  protected requeue(run: Run): void {
    this.queue.unshift(run);
    this.pool.wake(run.peerId);
  }
}
