/**
 * The host's side of one pool: its queue, and the runs that events belong to.
 * @module
 */
import type { PeerwardError } from '../../../shared/errors.js';
import { isClosing, type Command, type RunEvent } from '../../../shared/worker-messages.js';
import { poolRefusals, type Lane, type Origin, type Pool, type RemoteWorkSource } from '../seams/pool.js';
import { RunTable } from './run-table.js';
import type { Run } from '../call/driver.js';

export class Dispatcher extends RunTable<Run> implements RemoteWorkSource {
  constructor(pool: Pool) {
    super(pool);
    pool.open(this);
  }

  take(lane: Lane): Command | undefined {
    for (let run = this.queue.take(lane); run; run = this.queue.take(lane)) {
      const command = run.dispatch(lane);
      if (command) return command;
    }
    return undefined;
  }

  putBack(commands: readonly Command[]): void {
    for (const command of commands.toReversed()) {
      const run = this.runs.get(command.run);
      if (!run) continue;
      run.undispatch();
      this.requeue(run);
    }
  }

  /** Events of a run that has ended are dropped here, so nothing that it started has any effect. */
  emit(event: RunEvent): boolean {
    const run = this.runs.get(event.run);
    if (!run) return false;
    if (isClosing(event)) this.noteTurn(run.peerId, event.cpuMs);
    run.handle(event);
    return !run.hasEnded;
  }

  originOf(run: number): Origin {
    return this.runs.get(run)!.peer;
  }

  restart(id: number, fate?: string): void {
    const run = this.runs.get(id);
    if (run?.restart(fate)) this.requeue(run);
  }

  refuse(run: number, error: PeerwardError): void {
    poolRefusals.add(error);
    this.runs.get(run)?.fail(error);
  }
}
