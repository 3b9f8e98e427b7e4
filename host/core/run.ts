/**
 * The life of a call or a top level on the host: it waits for a worker, takes a turn, waits for a grant or
 * a timer, and so on until it ends, exactly once. The clock that the peer sees and the order of its
 * deliveries are decided here.
 * @module
 */
import { clearTimeout, setImmediate, setTimeout } from 'node:timers';
import { PeerwardError } from '../../shared/errors.js';
import { LogBudget } from '../../shared/log-budget.js';
import { LOG_LEVELS, type LogEntry } from '../../shared/receipt.js';
import type { ClosingEvent, Command, Delivery, GrantEvent, RunEvent } from '../../shared/worker-messages.js';
import { Deliveries, type Arrival } from './deliveries.js';
import type { LoadedPeer } from './loaded-peer.js';
import { LATE_AFTER_MS, type Lane } from './pool.js';
import { redactLogs } from './redactors.js';
import { RunClock, type TimeLimits } from './run-clock.js';

/**
 * The trip to an idle worker and back is charged, up to this much; otherwise a run made of very many
 * turns would outlast its timeout.
 */
const MAX_CHARGED_TRIP_MS = 5;

/** A run that has lost this many workers may be what kills them. */
const MAX_WORKERS_LOST = 3;

type State = 'new' | 'queued' | 'dispatched' | 'waiting' | 'ended';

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
  /** The peer's clock at its first turn. */
  #startNow = 0;
  /** Most calls never have any. */
  #deliveries: Deliveries | undefined;
  #limitTimer: NodeJS.Timeout | undefined;

  constructor(
    readonly peer: LoadedPeer,
    limits: TimeLimits,
  ) {
    this.clock = new RunClock(limits);
  }

  get peerId(): number {
    return this.peer.spec.id;
  }

  get hasEnded(): boolean {
    return this.#state === 'ended';
  }

  /** The command for its first turn. It may throw, and may be asked for again. */
  protected abstract startCommand(now: number, budgetMs: number): Command;
  protected abstract useGrant(event: GrantEvent): void;
  /** Takes the worker's last word. It must end in `end()`, or throw the run's error. */
  protected abstract finish(event: FinalEvent): void;
  protected abstract rejected(error: PeerwardError): void;
  /** Forgets its turns so far, unless they have had an effect, and says whether it did. */
  protected abstract rewind(): boolean;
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
        : this.startCommand((this.#startNow = Date.now()), budgetMs);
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
    this.logs.length = 0;
    this.#isResumed = false;
    this.clock.reset();
    this.#limitAfter(Infinity);
    this.undispatch();
    return true;
  }

  handle(event: RunEvent): void {
    try {
      if (event.type === 'log') this.#log(event.entry);
      else if (event.type === 'grant') this.useGrant(event);
      else if (event.type === 'running') this.#watchTurn();
      else if (event.type === 'woken') this.#inbox.wake();
      else this.#closeTurn(event);
    } catch (error) {
      this.fail(error instanceof PeerwardError ? error : brokenWorker('sent a malformed event', error));
    }
  }

  deliver(arrival: Arrival): void {
    if (!this.hasEnded) this.#inbox.add(arrival);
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
    clearTimeout(this.#limitTimer);
    this.peer.dispatcher.release(this);
  }

  get #inbox(): Deliveries {
    return (this.#deliveries ??= new Deliveries(this.#startNow, () => {
      if (this.#state === 'waiting') this.enqueue();
    }));
  }

  #whyNotAgain(fate: string | undefined): PeerwardError | undefined {
    if (fate === undefined)
      return this.rewind() ? undefined : brokenWorker('gave back a call that had begun');
    const lost = (detail: string): PeerwardError =>
      new PeerwardError('ERR_CRASHED', `the call's worker ${fate}; ${detail}`);
    if (!this.rewind()) return lost('it had used a grant, so it was not run again');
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
    if (event.type === 'waiting') return this.#continueLater(event.timerAt);
    // The worker has let go of the run, so there is nothing to cancel if it fails from here.
    this.lane = undefined;
    this.finish(event);
  }

  #afterResume(tripMs: number): void {
    if (this.#wasLaneIdle) this.clock.chargeWait(Math.max(0, Math.min(tripMs, MAX_CHARGED_TRIP_MS)));
    const taken = this.#inbox.confirm();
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
    this.fail(this.clock.timeoutError(undefined, this.describeWait?.() ?? 'a timer or a promise'));
  }

  /** A worker cuts logs itself, with a mark. This holds one that does not to twice the limit. */
  #log({ level, message }: LogEntry): void {
    const kept = (this.#logBudget ??= new LogBudget(2 * this.peer.spec.limits.logBytes)).fit(message);
    if (kept !== undefined)
      this.logs.push({ level: LOG_LEVELS.includes(level) ? level : 'log', message: kept });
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

export function brokenWorker(deed: string, cause?: unknown): PeerwardError {
  const options = { kind: 'InvalidResponse', ...(cause === undefined ? {} : { cause }) } as const;
  return new PeerwardError('ERR_PROTOCOL', `the worker ${deed}`, options);
}
