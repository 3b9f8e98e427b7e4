/**
 * Stands in for a host towards one of a worker's own pools. Peers and runs have local ids here, since many hosts share it.
 * @module
 */
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { OUT_OF_TIME } from '../../../../shared/faults.js';
import {
  isClosing,
  LONG_TURN_MS,
  type Command,
  type PeerSpec,
  type RunEvent,
} from '../../../../shared/worker-messages.js';
import { LATE_AFTER_MS, type Lane, type Pool, type WorkSource } from '../../../core/pool.js';
import { FairQueue, type Queued } from '../../../core/queue.js';

export interface LocalRun extends Queued {
  lane: Lane | undefined;
  hasEnded: boolean;
  /** Its latest. */
  command: Command;
  /** Set during a long turn. */
  lateTimer?: NodeJS.Timeout | undefined;
  onEvent(event: RunEvent): void;
}

function stopWatching(run: LocalRun): void {
  clearTimeout(run.lateTimer);
  run.lateTimer = undefined;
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
    if (event.type === 'running') this.#watchTurn(run);
    if (isClosing(event)) {
      stopWatching(run);
      if (event.cpuMs >= LONG_TURN_MS) this.#queue.standBack(run.peerId, event.cpuMs);
      if (event.type !== 'waiting') this.#end(run);
    }
    run.onEvent(event);
    return !run.hasEnded;
  }

  specOf(peer: number): PeerSpec | undefined {
    return this.#specs.get(peer);
  }

  /** A turn is timed here and not by its host, which may be far off, or gone. */
  #watchTurn(run: LocalRun): void {
    if (run.lateTimer) return;
    const { lane, command } = run;
    const cpuMs = command.budgetMs + LATE_AFTER_MS;
    const stop = (): void => {
      if (run.lateTimer !== timer) return;
      this.emit({ type: 'failed', run: command.run, cpuMs, fault: OUT_OF_TIME });
      lane?.cancel(command.run);
    };
    // After the loop's next poll, in case an answer that came in time is still unread.
    const timer = setTimeout(() => setImmediate(stop), Math.ceil(cpuMs));
    run.lateTimer = timer;
  }

  #end(run: LocalRun): void {
    stopWatching(run);
    run.hasEnded = true;
    this.#runs.delete(run.command.run);
  }
}
