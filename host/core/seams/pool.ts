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
import {
  LONG_TURN_MS,
  type Command,
  type Fault,
  type PeerSpec,
  type RunEvent,
} from '../../../shared/worker-messages.js';

/** How far past its budget a turn may be before it is ended without the worker's word. */
export const LATE_AFTER_MS = 45;

/** How many workers a pool keeps busy, unless the host says. */
export function defaultWorkers(): number {
  return Math.min(Math.max(availableParallelism(), 2), 8);
}

/** A lane's running mean of its turns, by which it judges how much to send ahead. One very long turn is soon forgotten. */
export function meanTurnAfter(meanMs: number, turnMs: number): number {
  return meanMs + (Math.min(turnMs, 4 * LONG_TURN_MS) - meanMs) / 4;
}

/** One worker of a pool. A run that has started in a lane stays there. */
export interface Lane {
  /** If set, the lane serves this peer alone. */
  readonly peer?: number;
  /** False while the lane has no room for new calls, but for those made from a grant. */
  readonly takesNewCalls: boolean;
  /** As if `takesNewCalls` were false, for one peer. */
  isBusyWith?(peer: number): boolean;
  /** Whether a command would start at once. */
  readonly isIdle: boolean;
  /** In place of `LATE_AFTER_MS`, where news may be slow to come. */
  readonly lateAfterMs?: number;
  /** The host has ended this run: stop it if it is running, and free what it holds. */
  cancel(run: number): void;
}

/** Takes any work that has not started, to fail it. */
export const NO_LANE: Lane = { takesNewCalls: true, isIdle: false, cancel: () => undefined };

/** What the host offers to a pool. */
export interface WorkSource {
  /** Whether any run is waiting for a worker. */
  readonly hasWork: boolean;
  /** The next command for a lane, with peers served in turn. Each must be closed by an event, or put back. */
  take(lane: Lane): Command | undefined;
  /** Returns commands that were taken and never started, in the order taken. */
  putBack(commands: readonly Command[]): void;
  /** Says whether the event's run is still going. Those of a run that has ended are ignored. */
  emit(event: RunEvent): boolean;
  /** What a worker needs to rebuild a peer that has been loaded. */
  specOf(peer: number): PeerSpec | undefined;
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

export interface Origin {
  bundle: string;
  isolation: Isolation;
}

/** What it offers besides, for workers that have none of its memory and may vanish. */
export interface RemoteWorkSource extends WorkSource {
  /** Of a run that has been taken. */
  originOf(run: number): Origin;
  /**
   * Puts a run at the front of the queue to start anew, which is safe until it has used a grant. After that it fails, as
   * it does when it has been lost too often. `fate` says what became of its worker, if that was lost. It must not be queued.
   */
  restart(run: number, fate?: string): void;
  refuse(run: number, error: PeerwardError): void;
}

export interface PoolStats {
  workers: number;
  /** Memory held for calls that are waiting on a grant or a timer. */
  parkedBytes: number;
}

export interface Pool<Source extends WorkSource = RemoteWorkSource> {
  open(source: Source): void;
  /** There is work for `peer`. It must not call back into the source before it returns. */
  wake(peer: number): void;
  /** The peer is closed and has no runs left. */
  forget(peer: number): void;
  stats(): PoolStats;
  close(): Promise<void>;
}
