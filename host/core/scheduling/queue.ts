/**
 * Runs that are ready for a worker. Each peer has its own line, and lines are served round robin.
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
  /** A run that has ended or lost its lane is not looked for. Its entry is dropped when it reaches the front. */
  readonly isQueued: boolean;
  /** Set while its peer may start no new call. Whoever clears it wakes the pool. */
  readonly mustWait?: boolean;
}

function isStale(run: Queued, lane: Lane | undefined): boolean {
  return !run.isQueued || run.lane !== lane;
}

function shiftLive<Run extends Queued>(runs: Denque<Run> | undefined, lane?: Lane): Run | undefined {
  let run = runs?.shift();
  while (run && isStale(run, lane)) run = runs?.shift();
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
    const run = shiftLive(this.started.get(lane), lane);
    // Other lanes too: one that has died never comes back for its runs.
    for (const [owner, runs] of this.started) {
      while (!runs.isEmpty() && isStale(runs.peekFront() as Run, owner)) runs.shift();
      if (runs.isEmpty()) this.started.delete(owner);
    }
    return run;
  }
}

export class FairQueue<Run extends Queued> {
  readonly #lines = new Map<number, Line<Run>>();
  readonly #rotation = new Denque<Line<Run>>();
  /** Until when each peer that held a worker for long lets the others go first. */
  readonly #yielding = new Map<number, number>();

  get isEmpty(): boolean {
    return this.#lines.size === 0;
  }

  add(run: Run, isFirstInLine: boolean): void {
    const place = this.#lineOf(run.peerId).placeFor(run);
    if (isFirstInLine) place.unshift(run);
    else place.push(run);
  }

  /** After holding a worker for `ms`, a peer goes behind all others for the next `ms`. */
  lowerPriority(peerId: number, ms: number): void {
    this.#yielding.set(peerId, performance.now() + ms);
  }

  forget(peerId: number): void {
    this.#yielding.delete(peerId);
    this.#lines.delete(peerId);
  }

  take(lane: Lane): Run | undefined {
    if (lane.peer !== undefined) return this.#takeOwn(lane, lane.peer);
    if (this.#yielding.size === 0) return this.#takeNext(lane, false);
    return this.#takeNext(lane, true) ?? this.#takeNext(lane, false);
  }

  /** The runs that only `lane` can take. */
  startedOn(lane: Lane): Run[] {
    const runs = [...this.#lines.values()].flatMap((line) => line.started.get(lane)?.toArray() ?? []);
    return runs.filter((run) => !isStale(run, lane));
  }

  #takeOwn(lane: Lane, peerId: number): Run | undefined {
    const line = this.#lines.get(peerId);
    const run = line?.take(lane);
    if (line?.isEmpty) this.#lines.delete(peerId);
    // Such lanes never go through the rotation, which is where finished lines are otherwise removed from it.
    if (this.#rotation.length > 2 * this.#lines.size + 16) this.#dropStaleLines();
    return run;
  }

  #takeNext(lane: Lane, skipsYielding: boolean): Run | undefined {
    for (let index = 0; index < this.#rotation.length; index++) {
      const line = this.#rotation.peekAt(index) as Line<Run>;
      const isCurrent = this.#isCurrent(line);
      if (isCurrent && skipsYielding && this.#isYielding(line.peerId)) continue;
      const run = isCurrent ? line.take(lane) : undefined;
      if (isCurrent && !run && !line.isEmpty) continue;

      this.#rotation.removeOne(index--);
      if (isCurrent && line.isEmpty) this.#lines.delete(line.peerId);
      else if (isCurrent) this.#rotation.push(line);
      if (run) return run;
    }
    return undefined;
  }

  #isCurrent(line: Line<Run>): boolean {
    return this.#lines.get(line.peerId) === line;
  }

  #dropStaleLines(): void {
    this.#rotation.clear();
    for (const line of this.#lines.values()) this.#rotation.push(line);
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
      this.#rotation.push(line);
    }
    return line;
  }
}
