/**
 * Stands in for a host towards one of a worker's own pools. Peers and runs have local ids here, since many hosts share it.
 * @module
 */
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { OUT_OF_TIME } from '../../../../shared/faults.js';
import { isClosing, type Command, type RunEvent } from '../../../../shared/worker-messages.js';
import { LATE_AFTER_MS, type Lane, type Pool, type WorkSource } from '../../../core/seams/pool.js';
import type { Queued } from '../../../core/scheduling/queue.js';
import { RunTable } from '../../../core/scheduling/run-table.js';

export interface LocalRun extends Queued {
  readonly id: number;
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

export class LocalWork extends RunTable<LocalRun> implements WorkSource {
  constructor(pool: Pool<WorkSource>) {
    super(pool);
    pool.open(this);
  }

  cancel(run: LocalRun): void {
    const { lane } = run;
    this.#end(run);
    lane?.cancel(run.id);
  }

  take(lane: Lane): Command | undefined {
    const run = this.queue.take(lane);
    if (run) run.lane = lane;
    return run?.command;
  }

  putBack(commands: readonly Command[]): void {
    for (const command of commands.toReversed()) {
      const run = this.runs.get(command.run);
      if (!run) continue;
      if (command.type !== 'resume') run.lane = undefined;
      this.requeue(run);
    }
  }

  emit(event: RunEvent): boolean {
    const run = this.runs.get(event.run);
    if (!run) return false;
    if (event.type === 'running') this.#watchTurn(run);
    if (isClosing(event)) {
      stopWatching(run);
      this.noteTurn(run.peerId, event.cpuMs);
      if (event.type !== 'waiting') this.#end(run);
    }
    run.onEvent(event);
    return !run.hasEnded;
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
    this.release(run);
  }
}
