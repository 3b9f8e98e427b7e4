/**
 * The life of a call or a top level on the host: it waits for a worker, takes a turn, waits for a grant or
 * a timer, and so on until it ends, exactly once. The clock that the peer sees and the order of its
 * deliveries are decided here.
 * @module
 */
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { PeerwardError } from '../../../shared/errors.js';
import { LogBudget } from '../../../shared/log-budget.js';
import { LOG_LEVELS, type LogEntry } from '../../../shared/receipt.js';
import {
  deliveryLength,
  type Arrival,
  type ClosingEvent,
  type Command,
  type Delivery,
  type GrantEvent,
  type RunEvent,
} from '../../../shared/worker-messages.js';
import { Deliveries, type StartTime } from './deliveries.js';
import { GrantMemory } from './grant-memory.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import { PacedSteps, type Step } from './paced-steps.js';
import { LATE_AFTER_MS, type Lane } from '../seams/pool.js';
import { redactLogs } from '../loading/redactors.js';
import { RunClock, type TimeLimits } from './run-clock.js';
import type { Slices } from './sliced-decoding.js';

/**
 * The trip to an idle worker and back is charged, up to this much; otherwise a run made of very many
 * turns would outlast its timeout.
 */
const MAX_CHARGED_TRIP_MS = 5;

/** A run that has lost this many workers may be what kills them. */
const MAX_WORKERS_LOST = 3;

/** A last word shorter than this, with its logs, is read at once: few can arrive together, and each is quick. */
const MIN_PACED_LENGTH = 2048;

/** A grant's use is paced as if its argument were at least this long, since the grant's own code takes time too. */
const MIN_GRANT_LENGTH = 2048;

/** Counted for each log entry beside its text. */
const LOG_ENTRY_LENGTH = 64;

/** While `finishing`, the worker has said its last word and the host has not yet read it. */
type State = 'new' | 'queued' | 'dispatched' | 'waiting' | 'finishing' | 'ended';

export type FinalEvent = Exclude<ClosingEvent, { type: 'waiting' }>;

let lastRunId = 0;

export abstract class Run {
  readonly id = ++lastRunId;
  /** As the peer wrote them. */
  protected readonly logs: LogEntry[] = [];
  abstract readonly isUrgent: boolean;
  lane: Lane | undefined;
  protected readonly clock: RunClock;
  /** When its first turn began, on the scale of `performance.now()`. */
  protected startedAt: number | undefined;
  #state: State = 'new';
  /** When it entered its present state. */
  #since = 0;
  #isResumed = false;
  #workersLost = 0;
  #wasLaneIdle = false;
  #budgetMs = 0;
  #runningSince: number | undefined;
  /** The size with which it stands in the backlog, while it does. */
  #backlogLength: number | undefined;
  #inputLength = 0;
  #logBudget: LogBudget | undefined;
  #logsLength = 0;
  #start: StartTime | undefined;
  #hasReturned = false;
  #grantRequests = 0;
  /** Most calls never need these three. */
  #deliveries: Deliveries | undefined;
  #steps: PacedSteps | undefined;
  #grantMemory: GrantMemory | undefined;
  #limitTimer: NodeJS.Timeout | undefined;

  constructor(
    readonly peer: LoadedPeer,
    limits: TimeLimits,
  ) {
    this.clock = new RunClock(limits);
    peer.runs.add(this);
  }

  get peerId(): number {
    return this.peer.spec.id;
  }

  get hasEnded(): boolean {
    return this.#state === 'ended';
  }

  get mustWait(): boolean {
    return this.peer.isBackedUp;
  }

  get grantMemory(): GrantMemory {
    return (this.#grantMemory ??= new GrantMemory(this.peer.spec.limits.memoryMb));
  }

  /** The command for its first turn. It may throw, and may be asked for again. */
  protected abstract startCommand(start: StartTime, budgetMs: number): Command;
  protected abstract useGrant(event: GrantEvent): Slices | undefined;
  /** Takes the worker's last word. It must end in `end()`, or throw the run's error, now or in its slices. */
  protected abstract finish(event: FinalEvent): Slices | undefined;
  protected abstract rejected(error: PeerwardError): void;
  /** Forgets its turns so far, before it starts anew. */
  protected rewind?(): void;
  /** Sees each delivery once a turn has taken it. */
  protected delivered?(deliveries: Delivery[]): void;
  /** Hears when the peer's next timer is due. */
  protected awaitsTimer?(dueAt: number): void;
  /** Names what it is waiting for, if that is the application. */
  protected describeWait?(): string | undefined;

  /** Takes a place in the backlog, or throws `ERR_BUSY`. */
  protected reserve(inputLength: number): void {
    this.peer.backlog.checkRoom(this.peer.share, inputLength);
    this.#inputLength = inputLength;
    this.#joinBacklog();
  }

  /** Charges the time until `enqueue` to the timeout. */
  protected wait(): void {
    this.#state = 'waiting';
    this.#since = performance.now();
    this.#limitAfter(this.clock.timeLeftMs);
  }

  protected enqueue(): void {
    if (this.#state === 'waiting' || this.#isResumed) {
      const now = performance.now();
      if (this.#state === 'waiting') this.clock.chargeWait(now - this.#since);
      this.#since = now;
    }
    this.#state = 'queued';
    this.#limitAfter(Infinity);
    this.peer.dispatcher.enqueue(this);
  }

  /** Gives the command for the next turn, or nothing if the run ended instead. */
  dispatch(lane: Lane): Command | undefined {
    const budgetMs = (this.#budgetMs = this.clock.budgetMs);
    let command: Command;
    try {
      if (budgetMs <= 0) throw this.clock.timeoutError();
      command = this.#isResumed
        ? { type: 'resume', run: this.id, peer: this.peerId, budgetMs, deliveries: this.#inbox.send() }
        : this.startCommand((this.#start = { unixMs: Date.now(), monotonicMs: performance.now() }), budgetMs);
    } catch (error) {
      this.fail(error as PeerwardError);
      return undefined;
    }
    this.#leaveBacklog();
    this.#state = 'dispatched';
    this.#wasLaneIdle = lane.isIdle;
    this.lane = lane;
    return command;
  }

  undispatch(): void {
    this.#state = 'queued';
    if (this.#isResumed) return;
    this.lane = undefined;
    this.#joinBacklog();
  }

  /** Makes it ready to start anew on any worker, with all its time, or else fails it. It says whether it is ready. */
  restart(fate: string | undefined): boolean {
    this.#runningSince = undefined;
    const refusal = this.#whyNotAgain(fate);
    if (refusal) {
      this.fail(refusal);
      return false;
    }
    this.#deliveries?.clear();
    this.#deliveries = this.#logBudget = this.startedAt = undefined;
    this.logs.length = this.#logsLength = 0;
    this.#isResumed = this.#hasReturned = false;
    this.rewind?.();
    this.clock.reset();
    this.#limitAfter(Infinity);
    this.undispatch();
    return true;
  }

  handle(event: RunEvent): void {
    try {
      if (event.type === 'log') this.#log(event.entry);
      else if (event.type === 'grant') this.#requestGrant(event);
      else if (event.type === 'running') this.#watchTurn();
      else if (event.type === 'woken') this.#inbox.wake();
      else this.#closeTurn(event);
    } catch (error) {
      this.#failOn(error);
    }
  }

  /** Throws `ERR_MEMORY` if too much is already waiting for the peer. */
  deliver(arrival: Arrival): void {
    if (this.hasEnded) return;
    this.grantMemory.claim(deliveryLength(arrival));
    this.#inbox.add(arrival);
  }

  fail(error: PeerwardError): void {
    if (this.hasEnded) return;
    const { lane } = this;
    if (this.#runningSince !== undefined) {
      const ranMs = performance.now() - this.#runningSince;
      this.clock.cpuMs += ranMs;
      this.peer.dispatcher.noteTurn(this.peerId, ranMs);
    }
    this.end();
    lane?.cancel(this.id);
    error.logs = this.shownLogs();
    this.rejected(error);
  }

  protected shownLogs(): LogEntry[] {
    const { logs, peer } = this;
    return logs.length === 0 ? logs : redactLogs(logs, peer.redactor, peer.spec.limits.logBytes);
  }

  protected end(): void {
    this.#state = 'ended';
    this.#leaveBacklog();
    this.#deliveries?.clear();
    this.#steps?.clear();
    this.#grantMemory?.releaseAll();
    clearTimeout(this.#limitTimer);
    this.peer.runs.delete(this);
    this.peer.dispatcher.release(this);
  }

  get #inbox(): Deliveries {
    return (this.#deliveries ??= new Deliveries(this.#start as StartTime, {
      timeLeftMs: () => {
        const waitedMs = this.#state === 'waiting' ? performance.now() - this.#since : 0;
        return Math.min(this.clock.timeLeftMs - waitedMs, this.clock.untilDeadlineMs);
      },
      arrived: () => {
        if (this.#state === 'waiting') this.enqueue();
      },
    }));
  }

  #failOn(error: unknown): void {
    this.fail(error instanceof PeerwardError ? error : brokenWorker('sent a malformed event', error));
  }

  #paced(length: number, step: Step): void {
    (this.#steps ??= new PacedSteps(this.peer, (error) => this.#failOn(error))).add(length, step);
  }

  /** Requests are numbered, so one that a faulty worker repeats is refused before it has any effect. */
  #requestGrant(event: GrantEvent): void {
    if (event.grant !== this.#grantRequests) throw brokenWorker('repeated or skipped a request for a grant');
    // The first request past the limit fails the call when its turn comes, so no later one need be kept.
    if (this.#grantRequests++ > this.peer.spec.limits.grantCalls) return;
    const { length } = event.input;
    this.grantMemory.claim(length);
    this.#paced(Math.max(length, MIN_GRANT_LENGTH), () => {
      this.grantMemory.release(length);
      return this.useGrant(event);
    });
  }

  #whyNotAgain(fate: string | undefined): PeerwardError | undefined {
    const hasUsedGrant = this.#grantRequests > 0;
    if (fate === undefined) return hasUsedGrant ? brokenWorker('gave back a call that had begun') : undefined;
    const lost = (detail: string): PeerwardError =>
      new PeerwardError('ERR_CRASHED', `the call's worker ${fate}; ${detail}`);
    if (hasUsedGrant) return lost('it had used a grant, so it was not run again');
    this.#workersLost++;
    return this.#workersLost < MAX_WORKERS_LOST ? undefined : lost(`it has lost ${MAX_WORKERS_LOST} workers`);
  }

  #closeTurn(event: ClosingEvent): void {
    if (this.#state !== 'dispatched' && event.type !== 'failed') throw brokenWorker('answered out of turn');
    const now = performance.now();
    const cpuMs = event.cpuMs >= 0 ? event.cpuMs : 0;
    // A long turn began before the host heard that it was running.
    this.startedAt = Math.min(this.startedAt ?? now, now - cpuMs);
    this.#runningSince = undefined;
    this.clock.cpuMs += cpuMs;
    if (this.#isResumed) this.#afterResume(now - this.#since - cpuMs);

    const hasFault = 'fault' in event && event.fault !== undefined;
    if (cpuMs > this.#budgetMs && !hasFault) throw this.clock.timeoutError();
    if (event.type === 'waiting') {
      this.#hasReturned = event.hasReturned === true;
      return this.#continueLater(event.timerAt);
    }
    // The worker has let go of the run, so there is nothing to cancel if it fails from here.
    this.lane = undefined;
    this.#finishInTurn(event);
  }

  /** The grants that it asked for start first, as they would have if the host had been idle. */
  #finishInTurn(event: FinalEvent): void {
    const length = lengthOf(event) + this.#logsLength;
    const hasGrantsToStart = this.#steps?.isEmpty === false;
    if (length < MIN_PACED_LENGTH && !hasGrantsToStart) return void this.finish(event);
    this.#state = 'finishing';
    this.peer.dispatcher.release(this);
    this.#limitAfter(hasGrantsToStart ? this.clock.timeLeftMs : Infinity);
    this.#paced(length, () => this.finish(event));
  }

  #afterResume(tripMs: number): void {
    if (this.#wasLaneIdle) this.clock.chargeWait(Math.max(0, Math.min(tripMs, MAX_CHARGED_TRIP_MS)));
    const taken = this.#inbox.confirm();
    for (const delivery of taken) this.#grantMemory?.release(deliveryLength(delivery));
    this.delivered?.(taken);
  }

  #continueLater(timerAt: number | undefined): void {
    this.#isResumed = true;
    if (timerAt !== undefined) this.awaitsTimer?.(timerAt);
    this.#inbox.setTimer(timerAt, this.clock.timeLeftMs + LATE_AFTER_MS);
    if (this.#inbox.isEmpty) this.wait();
    else this.enqueue();
  }

  #watchTurn(): void {
    if (this.#state !== 'dispatched' || this.#runningSince !== undefined) return;
    this.#runningSince = performance.now();
    this.startedAt ??= this.#runningSince;
    this.#limitAfter(this.#budgetMs + (this.lane?.lateAfterMs ?? LATE_AFTER_MS));
  }

  /** Fails the run after `ms`, or at a frame's deadline, unless this is called again first. */
  #limitAfter(ms: number): void {
    if (this.#limitTimer) clearTimeout(this.#limitTimer);
    const delay = Math.min(ms, this.clock.untilDeadlineMs);
    this.#limitTimer = undefined;
    if (delay === Infinity) return;
    const timer = setTimeout(
      // After the loop's next poll: if the application was busy, an answer that came in time is still unread.
      () => setImmediate(() => this.#limitTimer === timer && this.#timeOut()),
      Math.max(0, Math.ceil(delay)),
    );
    this.#limitTimer = timer;
  }

  #timeOut(): void {
    if (this.#state !== 'waiting') return this.fail(this.clock.timeoutError());
    this.clock.chargeWait(performance.now() - this.#since);
    const awaited = this.describeWait?.() ?? (this.#hasReturned ? 'a timer' : 'a timer or a promise');
    const note = this.#hasReturned ? ', left unfinished at its return,' : '';
    this.fail(this.clock.timeoutError(undefined, awaited + note));
  }

  /** A worker cuts logs itself, with a mark. This holds one that does not to twice the limit. */
  #log({ level, message }: LogEntry): void {
    const kept = (this.#logBudget ??= new LogBudget(2 * this.peer.spec.limits.logBytes)).fit(message);
    if (kept === undefined) return;
    this.logs.push({ level: LOG_LEVELS.includes(level) ? level : 'log', message: kept });
    this.#logsLength += LOG_ENTRY_LENGTH + kept.length;
  }

  #joinBacklog(): void {
    this.peer.backlog.add(this.peer.share, (this.#backlogLength = this.#inputLength));
  }

  #leaveBacklog(): void {
    if (this.#backlogLength === undefined) return;
    this.peer.backlog.remove(this.peer.share, this.#backlogLength);
    this.#backlogLength = undefined;
  }
}

/** How much text the host must decode to read a worker's last word. */
function lengthOf(event: FinalEvent): number {
  if (event.type === 'loaded') return event.operations.length;
  return (event.type === 'answered' ? event.response.length : 0) + (event.fault?.thrown?.length ?? 0);
}

export function brokenWorker(deed: string, cause?: unknown): PeerwardError {
  const options = { kind: 'InvalidResponse', ...(cause === undefined ? {} : { cause }) } as const;
  return new PeerwardError('ERR_PROTOCOL', `the worker ${deed}`, options);
}
