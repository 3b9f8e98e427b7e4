/**
 * The life of a run, which is a call or a module's top level. It waits for a worker, takes a turn, waits for a grant
 * or a timer, and so on until it settles, exactly once.
 *
 * The machine takes one event at a time, and returns the effects to perform. It has no clock, timer or I/O, so the
 * same code drives live calls, replay, a registry's tests and a run whose worker was lost.
 * @module
 */
import { PeerwardError } from '../../../../shared/errors.js';
import { isInternal } from '../../../../shared/internal-requests.js';
import type { SizeLimits } from '../../../../shared/limits.js';
import type { LogEntry } from '../../../../shared/receipt.js';
import { MAX_SLOW_TASKS } from '../../../../shared/slow-tasks.js';
import {
  wallMsOf,
  type Arrival,
  type CallStart,
  type ClosingEvent,
  type GrantEvent,
  type TurnBudget,
} from '../../../../shared/worker-messages.js';
import { brokenWorker, type Effect, type MachineEvent, type Now, type Outcome, type Past } from './events.js';
import { Inbox } from './inbox.js';
import { Progress } from './progress.js';
import { UNBOUNDED_LOG, type LogRoom } from './run-log.js';
import { TimeBudget, type TimeLimits } from './time-budget.js';

/**
 * The trip to an idle worker and back is charged, up to this much; otherwise a run made of very many
 * turns would outlast its timeout.
 */
const MAX_CHARGED_TRIP_MS = 5;

/** A run that has lost this many workers may be what kills them. */
const MAX_WORKERS_LOST = 3;

/** A timer that is due this soon after the timeout may still fire before the timeout is noticed. */
const TIMER_SLACK_MS = 45;

/** A stored run may be repeated on a slower machine, so it gets this many times its `cpuMs` more, and a second. */
const REPEAT_MARGIN = 4;
const MIN_REPEAT_MARGIN_MS = 1000;

/** While `finishing`, the worker has sent the outcome and the host has not yet read it. */
type State = 'new' | 'admitting' | 'queued' | 'dispatched' | 'waiting' | 'finishing' | 'ended';

export interface MachineSettings {
  time: TimeLimits;
  sizes: SizeLimits;
  logRoom: LogRoom;
  /** Whether the run starts from a snapshot, so that its log alone decides what it does. */
  hasFreshState: boolean;
  /** Whether someone sees each log entry as it is written. */
  showsLogs?: boolean;
  /** Gives the run's seed and clock, when its first turn is dispatched. */
  startAt(now: Now, timeLeftMs: number): CallStart;
  /** For how long the process has been paused since a reading of the monotonic clock. */
  pausedMsSince(monotonicMs: number): number;
}

export class RunMachine {
  state: State = 'new';
  readonly time: TimeBudget;
  progress: Progress;
  start: CallStart | undefined;
  /** When its first turn began, on the monotonic clock. */
  startedAt: number | undefined;
  /** When the peer's next timer is due, by the peer's clock. */
  timerAt: number | undefined;
  workersLost = 0;
  /** The most that a worker has reported. */
  memoryBytes = 0;
  #settings: MachineSettings;
  #isStored = false;
  #isWaitCharged = true;
  #effects: Effect[] = [];
  #now!: Now;
  #dispatchedAt!: Now;
  #inbox: Inbox | undefined;
  /** When it began to wait, or was queued. */
  #since = 0;
  #budget!: TurnBudget;
  #wasWorkerIdle = false;
  /** The processor time of the long turn in progress, as last reported. */
  #runningCpuMs = 0;
  #repeatedMs = 0;
  #repeatedCpuMs = 0;
  #hasReturned = false;
  #hasLimit = false;
  /** Of grants and slow tasks. */
  #useCount = 0;

  constructor(settings: MachineSettings) {
    this.#settings = settings;
    this.time = new TimeBudget(settings.time);
    this.progress = new Progress(settings.logRoom, settings.sizes.logBytes);
  }

  /** Whether it waits for its own worker, and another could take it over by repeating its turns. */
  get canMove(): boolean {
    const { progress } = this;
    if (this.state !== 'queued' || progress.isWorkerNew) return false;
    return this.#settings.hasFreshState && progress.log.isWhole;
  }

  /** How long it is until the peer's next timer is due. */
  untilTimerMs(monotonicMs: number): number {
    return this.timerAt === undefined ? Infinity : this.timerAt - this.#openInbox().clockAt(monotonicMs);
  }

  step(event: MachineEvent, now: Now): Effect[] {
    const effects = (this.#effects = []);
    if (this.state === 'ended') return effects;
    this.#now = now;
    this.time.now = now.monotonicMs;
    try {
      this.#apply(event);
    } catch (error) {
      this.#end(error instanceof PeerwardError ? error : brokenWorker('sent a malformed event', error));
    }
    return effects;
  }

  /** Throws the error with which the run must end. */
  #apply(event: MachineEvent): void {
    switch (event.type) {
      case 'restored':
        return this.#restore(event.past);
      case 'charging':
        this.#chargeWait();
        this.#isWaitCharged = event.isCharged;
        return this.state === 'waiting' ? this.#wait('waiting') : undefined;
      case 'admitting':
        return this.#wait('admitting');
      case 'held':
        this.#chargeWait();
        this.state = 'new';
        return this.#setLimit(this.time.untilDeadlineMs);
      case 'ready':
        this.time.waitedMs += event.waitedMs ?? 0;
        return this.#queue();
      case 'dispatched':
        return this.#dispatch(event.isWorkerIdle);
      case 'put-back':
        return this.#putBack();
      case 'refused':
        throw this.progress.hasRequestedGrant ? lostError('was lost', event.error.message) : event.error;
      case 'running':
        return this.#noteRunning(event.usedMs);
      case 'log':
        return this.#addLog(event.entry);
      case 'grant':
        return this.#request(event);
      case 'arrived':
        return this.#receive(event.arrival);
      case 'task-ran':
        this.time.taskMs += event.ms;
        return;
      case 'woken':
        // Any unsent delivery gets the run a turn, so a worker cannot pile these up.
        return this.#inbox?.hasUnsent ? undefined : this.#receive({ kind: 'timer' });
      case 'timer-fired':
        return this.#fireTimer();
      case 'supplied':
        this.#openInbox().addTimed(event.deliveries);
        return this.#queue();
      case 'limit-reached':
        throw this.#timeoutError(event.awaited);
      case 'lost':
        return this.#loseWorker(event.fate);
      case 'moved':
        return this.#move();
      case 'ended':
        return this.#end(event.error);
      default:
        return this.#closeTurn(event);
    }
  }

  /** Its processor time adds up, but its timeout starts anew. */
  #restore(past: Past | undefined): void {
    this.#isStored = true;
    this.#settings = { ...this.#settings, logRoom: UNBOUNDED_LOG, showsLogs: true };
    this.progress = new Progress(UNBOUNDED_LOG, this.#settings.sizes.logBytes);
    if (!past) return;
    this.progress.restore(past);
    this.start = past.start;
    this.#inbox = Inbox.restore(past, this.#now);
    this.timerAt = past.timerAt;
    this.time.cpuMs = past.usage.cpuMs;
    this.time.taskMs = past.usage.taskMs;
    this.memoryBytes = past.usage.memoryBytes;
  }

  #wait(state: 'admitting' | 'waiting'): void {
    this.state = state;
    this.#since = this.time.now;
    this.#setLimit(this.#isWaitCharged ? this.time.timeLeftMs : Infinity);
  }

  #chargeWait(): void {
    if (this.#isWaitCharged && (this.state === 'admitting' || this.state === 'waiting'))
      this.time.waitedMs += this.time.now - this.#since - this.#settings.pausedMsSince(this.#since);
    this.#since = this.time.now;
  }

  #queue(isFirstInLine = false): void {
    this.#chargeWait();
    this.state = 'queued';
    this.#setLimit(this.time.untilDeadlineMs);
    this.#effects.push({ type: 'queue', isFirstInLine });
  }

  #setLimit(ms: number): void {
    if (this.#hasLimit || ms !== Infinity) this.#effects.push({ type: 'set-limit', ms });
    this.#hasLimit = ms !== Infinity;
  }

  #dispatch(isWorkerIdle: boolean): void {
    const { progress, time } = this;
    // Turns that are being repeated have been charged once. They get the same time again.
    const { timeoutMs, cpuMs } = time.limits;
    const extraMs = this.#isStored ? REPEAT_MARGIN * cpuMs + MIN_REPEAT_MARGIN_MS : 0;
    const budget = (this.#budget = progress.isRepeating
      ? {
          budgetMs: timeoutMs + extraMs - this.#repeatedMs,
          cpuBudgetMs: cpuMs + extraMs - this.#repeatedCpuMs,
        }
      : { budgetMs: time.timeLeftMs, cpuBudgetMs: time.cpuLeftMs });
    if (budget.budgetMs <= 0 || budget.cpuBudgetMs <= 0) throw time.timeoutError();
    this.state = 'dispatched';
    this.#wasWorkerIdle = isWorkerIdle;
    if (!progress.isWorkerNew) {
      const deliveries = progress.isRepeating ? progress.deliveriesToRepeat : this.#openInbox().send();
      return void this.#effects.push({ type: 'send-resume', deliveries, budget });
    }
    if (!this.start) this.#dispatchedAt = this.#now;
    this.start ??= this.#settings.startAt(this.#now, time.timeLeftMs);
    this.#effects.push({ type: 'send-start', start: this.start, budget });
  }

  #putBack(): void {
    if (this.state !== 'dispatched') return;
    if (this.progress.isWorkerNew) {
      if (this.progress.hasWorkerRequestedGrant) throw brokenWorker('gave back a call that had begun');
      this.#leaveWorker(true);
    }
    this.#queue(true);
  }

  #noteRunning(usedMs = 0): void {
    if (this.state !== 'dispatched' || this.progress.isRepeating) return;
    if (usedMs > this.#runningCpuMs) this.#runningCpuMs = usedMs;
    this.startedAt ??= this.time.now;
  }

  #addLog(written: LogEntry): void {
    const entry = this.progress.addLog(written);
    if (entry && this.#settings.showsLogs) this.#effects.push({ type: 'show-log', entry });
  }

  #request(request: GrantEvent): void {
    // The first request past a limit fails the call, after those before it have started. No later one matters.
    if (this.#useCount > this.#settings.sizes.grantCalls + MAX_SLOW_TASKS) return;
    if (!this.progress.addRequest(request)) return;
    if (!isInternal(request.name)) this.#useCount++;
    this.#effects.push({ type: 'use-grant', request });
  }

  #openInbox(): Inbox {
    return (this.#inbox ??= new Inbox(this.#dispatchedAt));
  }

  #receive(arrival: Arrival, notBefore?: number): void {
    if (this.state === 'waiting') this.#queue();
    const delivery = this.#openInbox().add(arrival, this.#now, this.time.timeLeftMs, notBefore);
    if (this.#isStored) this.#effects.push({ type: 'store-delivery', delivery });
  }

  #fireTimer(): void {
    const dueAt = this.timerAt;
    this.timerAt = undefined;
    if (dueAt !== undefined) this.#receive({ kind: 'timer' }, dueAt);
  }

  /** Follows the peer's next timer, unless that is too far off ever to fire. */
  #setTimer(dueAt: number | undefined): void {
    if (dueAt === this.timerAt) return;
    this.timerAt = dueAt;
    const ms = Math.max(0, (dueAt ?? Infinity) - this.#openInbox().peerNow);
    this.#effects.push({
      type: 'set-timer',
      ms: ms <= this.time.timeLeftMs + TIMER_SLACK_MS ? ms : Infinity,
    });
    if (dueAt !== undefined) this.progress.log.addTimer(dueAt);
  }

  #closeTurn(event: Exclude<ClosingEvent, { type: 'lost' }>): void {
    const { progress } = this;
    const isInTurn = this.state === 'dispatched';
    // A run can also fail between its turns, when it shares a process that has died.
    if (!isInTurn && (event.type !== 'failed' || this.state === 'finishing'))
      throw brokenWorker('answered out of turn');
    const { isRepeating } = progress;
    const cpuMs = event.cpuMs >= 0 ? event.cpuMs : 0;
    const wallMs = wallMsOf(event);
    if (Number.isFinite(event.memoryBytes)) this.memoryBytes = Math.max(this.memoryBytes, event.memoryBytes!);
    let takenCount = 0;
    if (isRepeating) {
      this.#repeatedMs += wallMs;
      this.#repeatedCpuMs += cpuMs;
    } else {
      takenCount = this.#chargeTurn(cpuMs, wallMs, isInTurn && !progress.isWorkerNew);
    }
    if (event.type === 'failed') return this.#finish(event);

    if (wallMs > this.#budget.budgetMs || cpuMs > this.#budget.cpuBudgetMs) throw this.time.timeoutError();
    progress.addTurn(event.type !== 'waiting');
    if (event.type !== 'waiting') return this.#finish(event);
    if (!isRepeating) {
      this.#hasReturned = event.hasReturned === true;
      this.#setTimer(event.timerAt);
      if (this.#isStored) this.#effects.push({ type: 'store-turn', takenCount });
    }
    if (progress.isRepeating || this.#inbox?.isEmpty === false) this.#queue();
    else this.#wait('waiting');
  }

  /** Gives the number of deliveries that the turn took. */
  #chargeTurn(cpuMs: number, wallMs: number, hadDeliveries: boolean): number {
    const { time } = this;
    // A long turn began before the host heard that it was running.
    this.startedAt = Math.min(this.startedAt ?? time.now, time.now - wallMs);
    this.#runningCpuMs = 0;
    time.cpuMs += cpuMs;
    time.turnsMs += wallMs;
    if (!hadDeliveries) return 0;
    const tripMs = time.now - this.#since - wallMs;
    if (this.#wasWorkerIdle) time.waitedMs += Math.max(0, Math.min(tripMs, MAX_CHARGED_TRIP_MS));
    const deliveries = this.#openInbox().confirm();
    this.progress.log.addTurn(deliveries);
    this.#effects.push({ type: 'release', deliveries });
    return deliveries.length;
  }

  #finish(outcome: Outcome): void {
    if (outcome.type === 'answered' && this.time.untilDeadlineMs <= 0) throw this.time.timeoutError();
    this.state = 'finishing';
    this.#setLimit(this.time.untilDeadlineMs);
    this.#effects.push(
      { type: 'leave-worker' },
      { type: 'read-outcome', outcome, timeLeftMs: this.time.timeLeftMs },
    );
  }

  /** The run goes on elsewhere if that can repeat no effect. One that is waiting is rebuilt when its wait is over. */
  #loseWorker(fate: string): void {
    if (this.state === 'finishing') return;
    const { hasFreshState } = this.#settings;
    const canRebuild = hasFreshState && this.progress.log.isWhole;
    if (this.progress.hasRequestedGrant && !canRebuild) {
      const reason = hasFreshState
        ? 'the results were too large to keep'
        : 'it shared its state with other calls';
      throw lostError(fate, `it had used a grant and ${reason}, so it was not run again`);
    }
    if (++this.workersLost >= MAX_WORKERS_LOST)
      throw lostError(fate, `it has lost ${MAX_WORKERS_LOST} workers, so it was not run again`);
    this.#leaveWorker(canRebuild);
    if (this.state !== 'waiting' || !this.start) this.#queue(true);
  }

  #move(): void {
    if (!this.canMove) return;
    this.#leaveWorker(true);
    this.#queue(true);
  }

  #leaveWorker(canRebuild: boolean): void {
    const { progress } = this;
    this.#effects.push({ type: 'leave-worker' });
    this.#runningCpuMs = this.#repeatedMs = this.#repeatedCpuMs = 0;
    const hasShownLogs = this.#settings.showsLogs === true && progress.logs.length > 0;
    if (progress.hasRequestedGrant || (canRebuild && (progress.hasClosedTurn || hasShownLogs)))
      return progress.changeWorker();

    // It has had no effect, so it starts anew, with all its time.
    this.#setTimer(undefined);
    if (progress.hasClosedTurn) this.time.cpuMs = this.time.turnsMs = this.time.waitedMs = 0;
    this.#since = this.time.now;
    progress.release();
    this.progress = new Progress(this.#settings.logRoom, this.#settings.sizes.logBytes);
    this.start = this.startedAt = this.#inbox = undefined;
    this.#hasReturned = false;
  }

  #timeoutError(grant: string | undefined): PeerwardError {
    this.#chargeWait();
    if (this.state === 'admitting') return this.time.timeoutError(undefined, 'admit');
    if (this.state !== 'waiting') return this.time.timeoutError();
    return this.time.timeoutError(undefined, grant ?? 'a timer or a promise', this.#hasReturned);
  }

  #end(error: PeerwardError | undefined): void {
    this.time.cpuMs += this.#runningCpuMs;
    this.state = 'ended';
    this.#inbox = undefined;
    this.progress.release();
    this.#effects.push({ type: 'settle', error });
  }
}

function lostError(fate: string, detail: string): PeerwardError {
  return new PeerwardError('ERR_CRASHED', `the call's worker ${fate}; ${detail}`);
}
