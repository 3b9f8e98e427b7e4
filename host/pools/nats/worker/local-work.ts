/**
 * Stands in for a host towards one of a worker's own pools. Peers and runs have local ids here, since many hosts share it.
 * @module
 */
import { isClosing, type Command, type PeerSpec, type RunEvent } from '../../../../shared/worker-messages.js';
import { LONG_TURN_MS, type Lane, type Pool, type WorkSource } from '../../../core/pool.js';
import { FairQueue, type Queued } from '../../../core/queue.js';

export interface LocalRun extends Queued {
  lane: Lane | undefined;
  hasEnded: boolean;
  /** Its latest. */
  command: Command;
  onEvent(event: RunEvent): void;
}

export class LocalWork implements WorkSource {
  readonly #queue = new FairQueue<LocalRun>();
  readonly #runs = new Map<number, LocalRun>();
  readonly #specs = new Map<number, PeerSpec>();

  constructor(readonly pool: Omit<Pool, 'open'> & { open(source: WorkSource): void }) {
    pool.open(this);
  }

  get hasWork(): boolean {
    return this.#runs.size > 0 && !this.#queue.isEmpty;
  }

  define(spec: PeerSpec): void {
    this.#specs.set(spec.id, spec);
  }

  forget(peer: number): void {
    this.#specs.delete(peer);
    this.#queue.forget(peer);
    this.pool.forget(peer);
  }

  enqueue(run: LocalRun): void {
    this.#runs.set(run.command.run, run);
    this.#queue.push(run);
    this.pool.wake(run.peerId);
  }

  cancel(run: LocalRun): void {
    const { lane } = run;
    this.#end(run);
    lane?.cancel(run.command.run);
  }

  take(lane: Lane): Command | undefined {
    const run = this.#queue.take(lane);
    if (run) run.lane = lane;
    return run?.command;
  }

  putBack(commands: readonly Command[]): void {
    for (const command of commands.toReversed()) {
      const run = this.#runs.get(command.run);
      if (!run) continue;
      if (command.type !== 'resume') run.lane = undefined;
      this.#queue.unshift(run);
      this.pool.wake(run.peerId);
    }
  }

  emit(event: RunEvent): boolean {
    const run = this.#runs.get(event.run);
    if (!run) return false;
    if (isClosing(event) && event.cpuMs >= LONG_TURN_MS) this.#queue.standBack(run.peerId, event.cpuMs);
    if (isClosing(event) && event.type !== 'waiting') this.#end(run);
    run.onEvent(event);
    return !run.hasEnded;
  }

  specOf(peer: number): PeerSpec | undefined {
    return this.#specs.get(peer);
  }

  #end(run: LocalRun): void {
    run.hasEnded = true;
    this.#runs.delete(run.command.run);
  }
}
