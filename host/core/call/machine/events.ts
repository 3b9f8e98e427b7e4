/**
 * What goes into a run's state machine, and what comes out of it.
 * @module
 */
import { PeerwardError } from '../../../../shared/errors.js';
import type { LogEntry } from '../../../../shared/receipt.js';
import type {
  Arrival,
  CallStart,
  ClosingEvent,
  Delivery,
  GrantEvent,
  GrantRequest,
  RunEvent,
  TurnBudget,
} from '../../../../shared/worker-messages.js';

/** The time at which an event happens. The machine has no clock of its own. */
export interface Now {
  monotonicMs: number;
  unixMs: number;
}

/** A worker's last message about a run. */
export type Outcome = Extract<ClosingEvent, { type: 'loaded' | 'answered' | 'failed' }>;

/** What a run has used, in all of its life. */
export interface Usage {
  cpuMs: number;
  taskMs: number;
  memoryBytes: number;
}

/** All that a stored run had done when it last stopped. */
export interface Past {
  start: CallStart;
  requests: GrantRequest[];
  deliveries: Delivery[];
  /** How many of the deliveries were taken by turns that closed. Absent if not even the first turn closed. */
  takenCount: number | undefined;
  /** As of the last turn that closed. */
  timerAt: number | undefined;
  logs: LogEntry[];
  usage: Usage;
}

export type MachineEvent =
  | RunEvent
  /** The run's log is stored as it goes. With a past, it goes on as if its worker had been lost. */
  | { type: 'restored'; past: Past | undefined }
  /** Says whether waiting is charged from now on. */
  | { type: 'charging'; isCharged: boolean }
  /** `admit` has returned a promise. The wait counts against the timeout. */
  | { type: 'admitting' }
  /** Its peer has as many calls as it may have at once. The wait is not charged. */
  | { type: 'held' }
  /** The run may start. `waitedMs` is time that it spent waiting before it had a machine. */
  | { type: 'ready'; waitedMs?: number | undefined }
  /** A worker has room for the run's next turn. */
  | { type: 'dispatched'; isWorkerIdle: boolean }
  /** That worker never started the turn. */
  | { type: 'put-back' }
  /** Its worker is held by another run's long turn, so it should go on elsewhere if it can. */
  | { type: 'moved' }
  /** The pool has no worker to give it. */
  | { type: 'refused'; error: PeerwardError }
  /** A grant has answered. */
  | { type: 'arrived'; arrival: Arrival }
  /** The host has spent this long on a slow task for the run. */
  | { type: 'task-ran'; ms: number }
  /** The deliveries of one turn, with their times, from a recording or a simulated clock. */
  | { type: 'supplied'; deliveries: Delivery[] }
  | { type: 'timer-fired' }
  /** `awaited` names the grant that the run is waiting for, if there is one. */
  | { type: 'limit-reached'; awaited: string | undefined }
  /** The outcome has been read or, with an error, something outside has ended the run. */
  | { type: 'ended'; error?: PeerwardError | undefined };

export type Effect =
  | { type: 'queue'; isFirstInLine: boolean }
  | { type: 'send-start'; start: CallStart; budget: TurnBudget }
  | { type: 'send-resume'; deliveries: Delivery[]; budget: TurnBudget }
  /** No worker holds the run any more. */
  | { type: 'leave-worker' }
  | { type: 'use-grant'; request: GrantEvent }
  | { type: 'show-log'; entry: LogEntry }
  /** These two are only for a stored run. */
  | { type: 'store-delivery'; delivery: Delivery }
  | { type: 'store-turn'; takenCount: number }
  /** The peer has taken these, so the host need not hold them for it. */
  | { type: 'release'; deliveries: Delivery[] }
  /** Each replaces the earlier timeout of its kind. `Infinity` only clears it. */
  | { type: 'set-timer' | 'set-limit'; ms: number }
  /** `timeLeftMs` bounds the wait for grants that were requested and have not started. */
  | { type: 'read-outcome'; outcome: Outcome; timeLeftMs: number }
  /** Comes exactly once, and is the last effect. */
  | { type: 'settle'; error: PeerwardError | undefined };

export function brokenWorker(deed: string, cause?: unknown): PeerwardError {
  const options = { kind: 'InvalidResponse', ...(cause === undefined ? {} : { cause }) } as const;
  return new PeerwardError('ERR_PROTOCOL', `the worker ${deed}`, options);
}
