/**
 * The seam between the host and the places where peers run.
 *
 * The host keeps the queue, the clock, the seeds and the timers. A pool pulls commands when it has room,
 * carries them to workers, and hands back their events. It need not be believed: every response is checked.
 * @module
 */
import { availableParallelism } from 'node:os';
import type { PeerwardError } from '../../../shared/errors.js';
import type { Isolation } from '../../../shared/receipt.js';
import type { Command, Fault, PeerSpec, RunEvent } from '../../../shared/worker-messages.js';

/** How many workers a pool keeps busy, unless the host says. */
export function defaultWorkers(): number {
  return Math.min(Math.max(availableParallelism(), 2), 8);
}

/** How many workers a pool may add for quiet peers, while long turns hold all the others. Each slows those down. */
export const MAX_SPARE_WORKERS = 4;

/** One worker of a pool. A run that has started in a lane stays there, unless it is moved or the worker is lost. */
export interface Lane {
  /** If set, the lane serves this peer alone. */
  readonly peer?: number;
  /** False while the lane has no room for new calls, but for those made from a grant. */
  readonly takesNewCalls: boolean;
  /** As if `takesNewCalls` were false, for one peer. */
  isBusyWith?(peer: number): boolean;
  /** Whether a command would start at once. */
  readonly isIdle: boolean;
  /** How long past its budget a turn may be, where news is slow to come. */
  readonly lateAfterMs?: number;
  /** The host has ended this run: stop it if it is running, and free what it holds. */
  cancel(run: number): void;
}

/** Takes any work that has not started, to fail it. */
export const NO_LANE: Lane = { takesNewCalls: true, isIdle: false, cancel: () => undefined };

/** What a worker on another machine needs besides a peer's spec. */
export interface Origin {
  bundle: string;
  isolation: Isolation;
}

/** What the host offers to a pool. */
export interface WorkSource {
  /** Whether any run is waiting for a worker. */
  readonly hasWork: boolean;
  /** How many turns of calls have been reported as `running`, and have not ended. */
  readonly longTurns: number;
  /** Whether the peer has lately held a worker for so long that it gets no spare one. */
  isHeavy(peer: number): boolean;
  /** The next command for a lane, with peers served round robin. Each must be closed by an event, or put back. */
  take(lane: Lane): Command | undefined;
  /** Returns commands that were taken and never started, in the order taken. */
  putBack(commands: readonly Command[]): void;
  /** Frees calls that wait for `from`, so that `to` can rebuild them from their logs, with at most `maxMs` of work. */
  move(from: Lane, to: Lane, maxMs: number): void;
  /** Says whether the event's run is still going. Those of a run that has ended are ignored. */
  emit(event: RunEvent): boolean;
  /** What a worker needs to rebuild a peer that has been loaded. */
  specOf(peer: number): PeerSpec | undefined;
  /** Of a run that has been taken. */
  originOf(run: number): Origin;
  /** Fails a run that has been taken, because there is no worker for it. */
  refuse(run: number, error: PeerwardError): void;
}

/** Takes commands one at a time, until there is none left for `lane`. */
export function* takeAll(source: WorkSource, lane: Lane): Generator<Command> {
  for (let command = source.take(lane); command; command = source.take(lane)) yield command;
}

/** Ends with `fault` every run that `lane` could take. */
export function failAll(source: WorkSource, lane: Lane, fault: Fault): void {
  for (const { run } of takeAll(source, lane)) source.emit({ type: 'failed', run, cpuMs: 0, fault });
}

/** The errors with which a pool has refused runs. They are no fault of the peer. */
export const poolRefusals = new WeakSet<PeerwardError>();

export interface PoolStats {
  workers: number;
  /** Memory held for calls that are waiting on a grant or a timer. */
  parkedBytes: number;
  /** Only threads keep snapshots. */
  snapshotBytes?: number;
  rebuilds?: number;
  evictions?: number;
}

export interface Pool {
  open(source: WorkSource): void;
  /** There is work for `peer`. It must not call back into the source before it returns. */
  wake(peer: number): void;
  /** The peer is closed and has no runs left. */
  forget(peer: number): void;
  stats(): PoolStats;
  close(): Promise<void>;
}
