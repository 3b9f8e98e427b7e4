/**
 * Feeds one pool. It tracks the pool's peers, its runs and its queue, hands each event to the run that it belongs to,
 * and stops a turn that outlasts its budget. A host, a NATS worker and an offline thread each use one.
 * @module
 */
import type { PeerwardError } from '../../../shared/errors.js';
import { OUT_OF_TIME } from '../../../shared/faults.js';
import {
  isClosing,
  LONG_TURN_MS,
  wallMsOf,
  type Command,
  type PeerSpec,
  type RunEvent,
} from '../../../shared/worker-messages.js';
import { poolRefusals, type Lane, type Origin, type Pool, type WorkSource } from '../seams/pool.js';
import { pausedMsSince, UnpausedTimer, watchForPauses } from './pauses.js';
import { FairQueue, type Queued } from './queue.js';
import { RunTable } from './run-table.js';

/** How far past its budget a turn may be before it is ended without the worker's word. */
const LATE_AFTER_MS = 45;

/** The same for processor time. It is less, because a pool measures that only now and then. */
const CPU_LATE_AFTER_MS = 25;

/** A turn this long makes its peer heavy, for `HEAVY_FOR` times that length. A quiet peer's first turn is much shorter. */
const HEAVY_TURN_MS = 500;
const HEAVY_FOR = 4;

/** A run, as a dispatcher sees it. */
export interface Scheduled extends Queued {
  readonly id: number;
  /** That of its latest turn. */
  readonly command: Command | undefined;
  /** Gives the run to a lane. It then has a `command`, unless it has ended instead. */
  dispatch(lane: Lane): void;
  /** The lane did not start the command, so the run must queue itself again. */
  putBack(): void;
  handle(event: RunEvent): void;
  /** What repeating its turns on another worker would take, or `Infinity` if it cannot leave its own. */
  readonly moveMs?: number;
  move?(): void;
  /** These two are needed only where the pool's workers are on other machines. */
  readonly origin?: Origin;
  refuse?(error: PeerwardError): void;
}

interface TimedTurn {
  since: number;
  /** Its processor time, as last reported. */
  cpuMs: number;
  timer: UnpausedTimer;
}

function elapsedMs({ since }: TimedTurn): number {
  return performance.now() - since - pausedMsSince(since);
}

export class Dispatcher implements WorkSource {
  readonly #queue = new FairQueue<Scheduled>();
  readonly #runs = new RunTable<Scheduled>();
  readonly #specs = new Map<number, PeerSpec>();
  /** By run, for turns that the pool has reported as running. */
  readonly #longTurns = new Map<number, TimedTurn>();
  /** By peer, on the monotonic clock. */
  readonly #heavyUntil = new Map<number, number>();

  constructor(readonly pool: Pool) {
    pool.open(this);
  }

  get hasWork(): boolean {
    return this.#runs.size > 0 && !this.#queue.isEmpty;
  }

  get longTurns(): number {
    return [...this.#longTurns.keys()].filter((run) => this.#specs.has(this.#runs.get(run)?.peerId ?? 0))
      .length;
  }

  isHeavy(peer: number): boolean {
    const until = this.#heavyUntil.get(peer);
    return until !== undefined && performance.now() < until;
  }

  addPeer(spec: PeerSpec): void {
    this.#specs.set(spec.id, spec);
  }

  removePeer(peer: number): void {
    this.#specs.delete(peer);
    this.#heavyUntil.delete(peer);
    this.#queue.forget(peer);
    this.pool.forget(peer);
  }

  specOf(peer: number): PeerSpec | undefined {
    return this.#specs.get(peer);
  }

  originOf(run: number): Origin {
    return this.#runs.get(run)?.origin as Origin;
  }

  /** Queues a run for its next turn. */
  enqueue(run: Scheduled, isFirstInLine = false): void {
    watchForPauses();
    this.#runs.add(run);
    this.#queue.add(run, isFirstInLine);
    this.pool.wake(run.peerId);
  }

  /** From now on the run's events are dropped, so nothing that it started has any effect. */
  release(run: Scheduled): void {
    this.#runs.delete(run.id);
    const turn = this.#stopTiming(run);
    if (turn) this.#noteTurn(run, elapsedMs(turn));
  }

  take(lane: Lane): Command | undefined {
    for (let run = this.#queue.take(lane); run; run = this.#queue.take(lane)) {
      run.dispatch(lane);
      if (run.command) return run.command;
    }
    return undefined;
  }

  move(from: Lane, to: Lane, maxMs: number): void {
    let leftMs = maxMs;
    for (const run of this.#queue.startedOn(from)) {
      const { moveMs = Infinity, peerId } = run;
      // A top level has no spec yet, and nothing waits for it but its own load.
      if (moveMs > leftMs || !this.#specs.has(peerId) || to.isBusyWith?.(peerId)) continue;
      leftMs -= moveMs;
      run.move?.();
    }
  }

  putBack(commands: readonly Command[]): void {
    for (const command of commands.toReversed()) this.#runs.get(command.run)?.putBack();
  }

  emit(event: RunEvent): boolean {
    const run = this.#runs.get(event.run);
    if (!run) return false;
    if (event.type === 'running') this.#timeTurn(run);
    if (isClosing(event)) {
      this.#stopTiming(run);
      this.#noteTurn(run, wallMsOf(event));
    }
    run.handle(event);
    if (event.type === 'running' && event.usedMs) this.#checkProcessorTime(run, event.usedMs);
    return this.#runs.has(run.id);
  }

  refuse(run: number, error: PeerwardError): void {
    poolRefusals.add(error);
    this.#runs.get(run)?.refuse?.(error);
  }

  #timeTurn(run: Scheduled): void {
    const { id, lane, command } = run;
    if (!lane || !command || this.#longTurns.has(id)) return;
    const lateMs = command.budgetMs + (lane.lateAfterMs ?? LATE_AFTER_MS);
    const since = performance.now();
    this.#longTurns.set(id, { since, cpuMs: 0, timer: new UnpausedTimer(lateMs, () => this.#stopLate(run)) });
  }

  #checkProcessorTime(run: Scheduled, cpuMs: number): void {
    const turn = this.#longTurns.get(run.id);
    if (!turn || !run.command) return;
    turn.cpuMs = cpuMs;
    if (cpuMs > run.command.cpuBudgetMs + CPU_LATE_AFTER_MS) this.#stopLate(run);
  }

  #stopLate({ id, lane }: Scheduled): void {
    const turn = this.#longTurns.get(id) as TimedTurn;
    this.emit({ type: 'failed', run: id, cpuMs: turn.cpuMs, wallMs: elapsedMs(turn), fault: OUT_OF_TIME });
    lane?.cancel(id);
  }

  /** Gives the run's long turn, if it was in one. */
  #stopTiming({ id }: Scheduled): TimedTurn | undefined {
    const turn = this.#longTurns.size > 0 ? this.#longTurns.get(id) : undefined;
    if (!turn) return undefined;
    turn.timer.clear();
    this.#longTurns.delete(id);
    return turn;
  }

  #noteTurn({ peerId }: Scheduled, ms: number): void {
    if (ms >= LONG_TURN_MS) this.#queue.lowerPriority(peerId, ms);
    // A top level runs once, and says nothing of the peer's calls.
    if (ms >= HEAVY_TURN_MS && this.#specs.has(peerId))
      this.#heavyUntil.set(peerId, performance.now() + HEAVY_FOR * ms);
  }
}
