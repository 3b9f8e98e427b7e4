/**
 * Runs that are ready for a worker. Each peer has its own line, and lines are served in turn.
 * @module
 */
import Denque from 'denque';
import type { Lane } from '../seams/pool.js';

export interface Queued {
  readonly peerId: number;
  /** Set once the run has started, after which only that lane can take it. */
  readonly lane: Lane | undefined;
  /** A top level, or a call made from a grant: other work depends on it. */
  readonly isUrgent: boolean;
  /** An ended run is not looked for; it is dropped when it reaches the front. */
  readonly hasEnded: boolean;
  /** Set while its peer may start no new call. Whoever clears it wakes the pool. */
  readonly mustWait?: boolean;
}

function shiftLive<Run extends Queued>(runs: Denque<Run> | undefined): Run | undefined {
  let run = runs?.shift();
  while (run?.hasEnded) run = runs?.shift();
  return run;
}

class Line<Run extends Queued> {
  readonly fresh = new Denque<Run>();
  readonly urgent = new Denque<Run>();
  readonly started = new Map<Lane, Denque<Run>>();

  constructor(readonly peerId: number) {}

  get isEmpty(): boolean {
    return this.fresh.isEmpty() && this.urgent.isEmpty() && this.started.size === 0;
  }

  placeFor({ lane, isUrgent }: Run): Denque<Run> {
    if (!lane) return isUrgent ? this.urgent : this.fresh;
    let runs = this.started.get(lane);
    if (!runs) this.started.set(lane, (runs = new Denque()));
    return runs;
  }

  /** Runs that have started go first: finishing them frees memory. */
  take(lane: Lane): Run | undefined {
    return (
      this.#takeStarted(lane) ??
      shiftLive(this.urgent) ??
      (this.#mayStartNew(lane) ? shiftLive(this.fresh) : undefined)
    );
  }

  #mayStartNew(lane: Lane): boolean {
    return lane.takesNewCalls && !lane.isBusyWith?.(this.peerId) && !this.fresh.peekFront()?.mustWait;
  }

  #takeStarted(lane: Lane): Run | undefined {
    if (this.started.size === 0) return undefined;
    const run = shiftLive(this.started.get(lane));
    // Other lanes too: one that has died never comes back for its runs.
    for (const [owner, runs] of this.started) {
      while (runs.peekFront()?.hasEnded) runs.shift();
      if (runs.isEmpty()) this.started.delete(owner);
    }
    return run;
  }
}

export class FairQueue<Run extends Queued> {
  readonly #lines = new Map<number, Line<Run>>();
  readonly #turns = new Denque<Line<Run>>();
  /** Until when each peer that held a worker for long lets the others go first. */
  readonly #yielding = new Map<number, number>();

  get isEmpty(): boolean {
    return this.#lines.size === 0;
  }

  push(run: Run): void {
    this.#lineOf(run.peerId).placeFor(run).push(run);
  }

  unshift(run: Run): void {
    this.#lineOf(run.peerId).placeFor(run).unshift(run);
  }

  /** A peer that has just held a worker for `ms` stands back for as long again, if others are waiting. */
  standBack(peerId: number, ms: number): void {
    this.#yielding.set(peerId, performance.now() + ms);
  }

  forget(peerId: number): void {
    this.#yielding.delete(peerId);
    this.#lines.delete(peerId);
  }

  take(lane: Lane): Run | undefined {
    if (lane.peer !== undefined) return this.#takeOwn(lane, lane.peer);
    if (this.#yielding.size === 0) return this.#takeInTurn(lane, false);
    return this.#takeInTurn(lane, true) ?? this.#takeInTurn(lane, false);
  }

  #takeOwn(lane: Lane, peerId: number): Run | undefined {
    const line = this.#lines.get(peerId);
    const run = line?.take(lane);
    if (line?.isEmpty) this.#lines.delete(peerId);
    // Such lanes never go round the turns, which is where finished lines otherwise leave them.
    if (this.#turns.length > 2 * this.#lines.size + 16) this.#dropStaleTurns();
    return run;
  }

  #takeInTurn(lane: Lane, skipsYielding: boolean): Run | undefined {
    for (let index = 0; index < this.#turns.length; index++) {
      const line = this.#turns.peekAt(index) as Line<Run>;
      const isCurrent = this.#isCurrent(line);
      if (isCurrent && skipsYielding && this.#isYielding(line.peerId)) continue;
      const run = isCurrent ? line.take(lane) : undefined;
      if (isCurrent && !run && !line.isEmpty) continue;

      this.#turns.removeOne(index--);
      if (isCurrent && line.isEmpty) this.#lines.delete(line.peerId);
      else if (isCurrent) this.#turns.push(line);
      if (run) return run;
    }
    return undefined;
  }

  #isCurrent(line: Line<Run>): boolean {
    return this.#lines.get(line.peerId) === line;
  }

  #dropStaleTurns(): void {
    this.#turns.clear();
    for (const line of this.#lines.values()) this.#turns.push(line);
  }

  #isYielding(peerId: number): boolean {
    const until = this.#yielding.get(peerId);
    if (until === undefined) return false;
    if (performance.now() < until) return true;
    this.#yielding.delete(peerId);
    return false;
  }

  #lineOf(peerId: number): Line<Run> {
    let line = this.#lines.get(peerId);
    if (!line) {
      this.#lines.set(peerId, (line = new Line(peerId)));
      this.#turns.push(line);
    }
    return line;
  }
}
