/**
 * One stretch of a job's life on a worker: a call that begins where its log ends, and stores each step.
 *
 * A grant runs only after its intent is stored, and with it all that the peer had been given before. So an answer need not
 * be stored before the peer sees it: if it is lost, so is everything that followed from it.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { tooManyGrantCalls } from '../../../shared/faults.js';
import { isInternal } from '../../../shared/internal-requests.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import type { LogEntry } from '../../../shared/receipt.js';
import { isSlowTask } from '../../../shared/slow-tasks.js';
import type {
  CallCommand,
  CallStart,
  Command,
  Delivery,
  GrantEvent,
  RunEvent,
  TurnBudget,
} from '../../../shared/worker-messages.js';
import { MAX_DURATION_MS } from '../../core/api/option-rules.js';
import type { CallResult } from '../../core/api/types.js';
import { Call } from '../../core/call/call.js';
import type { StoredUses } from '../../core/call/grant-uses.js';
import { brokenWorker, type MachineEvent, type Now, type Outcome } from '../../core/call/machine/events.js';
import { roundMs } from '../../core/call/machine/time-budget.js';
import type { StreamOrigin } from '../../core/call/streams/call-streams.js';
import type { GrantFunction } from '../../core/loading/grant-table.js';
import type { LoadedPeer } from '../../core/loading/loaded-peer.js';
import type { Slices } from '../../core/scheduling/paced-steps.js';
import { callHook } from '../../support/process-warning.js';
import type { Ending } from '../log/ending.js';
import type { AnswerEntry, Entry } from '../log/entries.js';
import { isUnknown, type JobState, type StoredRequest } from '../log/job-state.js';
import { storeError } from '../log/stored-errors.js';
import { cannotResume, encodeForJob, writeForGrant } from '../log/stored-values.js';
import { MAX_TIME } from '../option-rules.js';
import { divergedError, findGoneGrant } from './divergence.js';
import type { Lease } from './lease.js';

/** A resume holds the whole log in memory. */
const MAX_LOG_MB = 128;

/** With nothing pending, a job stays on its worker for short timers until they add up to this many long ones. */
const SHORT_TIMERS_ALLOWANCE = 20;

/** Why a call has left its worker. With neither `ending` nor `error`, the job waits for something. */
export interface Stop {
  ending?: Ending;
  /** Why it cannot go on now. It stays whole. */
  error?: PeerwardError;
  /** It could have gone on, and is left to another process. */
  isHandedBack?: boolean;
  wakeAt?: number | undefined;
}

const NO_SETTLEMENT = { resolve: () => undefined, reject: () => undefined };

function callbackError(subject: string): PeerwardError {
  return cannotResume(subject, 'a callback', 'pass data instead');
}

function isSafeToRepeat(grant: GrantFunction | undefined): boolean {
  return grant?.isIdempotent === true || grant?.isReader === true;
}

export class JobCall extends Call {
  override readonly callId: string;
  readonly stopped: Promise<Stop>;
  readonly stored: StoredUses = {
    started: (request) => this.#noteStarted(request),
    suspended: (request, details) => this.#suspendUse(request, details),
    refuseCallback: (grant) => callbackError(`the argument of host.${grant}`),
  };
  /** Given each new log entry, redacted. */
  onLog: ((entry: LogEntry) => unknown) | undefined;
  readonly #lease: Lease;
  readonly #state: JobState;
  readonly #longTimerMs: number;
  /** Requests that this call must see answered or pending before it can stop, with their names. */
  readonly #inProgress = new Map<number, string>();
  /** Those of them whose grant or task is running. Only then is waiting charged. */
  readonly #running = new Set<number>();
  /** Uses that were cut off. No timer fires until each is settled, or a timeout would stand in for its outcome. */
  readonly #unknown = new Set<number>();
  #resolve!: (stop: Stop) => void;
  #useCount: number;
  #requestDigest = '';
  #isStartStored: boolean;
  #hasCaughtUp = false;
  #isCharging = true;
  #sendDepth = 0;
  /** Requests start in order, each when its intent is stored. */
  #lastStart: Promise<void> | undefined;
  #idleMs = 0;
  #idleForTimerAt: number | undefined;
  #outcome: Outcome | undefined;
  /** Once it is set, nothing that the peer does counts. The call ends when its grants have. */
  #stop: Stop | undefined;
  #stopTimer: NodeJS.Timeout | undefined;

  constructor(peer: LoadedPeer, lease: Lease, longTimerMs: number) {
    const { state } = lease.log;
    const { operation, input, context, tags, callId } = state.header;
    super(peer, operation, { text: input }, { context, tags }, NO_SETTLEMENT);
    this.callId = callId;
    this.#lease = lease;
    this.#state = state;
    this.#longTimerMs = longTimerMs;
    this.#useCount = state.requests.filter(({ name }) => !isSlowTask(name)).length;
    this.#isStartStored = state.start !== undefined;
    this.stopped = new Promise((resolve) => (this.#resolve = resolve));
  }

  /** `isAdmitted` says that `admit` has just agreed to the job's start. */
  run(isAdmitted: boolean): void {
    const { header, past, deliveries } = this.#state;
    this.send({ type: 'restored', past });
    // The peer may yet throw a failure that it was given earlier, and that is the grant's fault.
    for (const each of deliveries) {
      if (each.kind !== 'failure' || isSlowTask(this.#state.requests[each.grant]?.name ?? '')) continue;
      this.grantUses.errors.set(each.grant, Object.assign(new Error(), each.failure));
    }
    this.begin({ text: header.input, ...(isAdmitted && { admittedAfterMs: 0 }) });
  }

  /** Starts no more grants, and stops when those that are running have been stored, or have used up the call's time. */
  stop(stop: Stop): void {
    if (this.#stop || this.#outcome || this.#hasEnded) return;
    this.#stop = stop;
    this.#stopTimer = setTimeout(() => this.abort(stop), this.machine.time.limits.timeoutMs);
    this.#review();
  }

  /** Stops at once. The outcome of a grant that is still running will be unknown. */
  abort(stop: Stop): void {
    this.#stop ??= stop;
    this.fail(new PeerwardError('ERR_ABORTED', 'the job has stopped running in this process'));
  }

  /** Gives the peer the answers that have been stored for it, oldest first. */
  takeAnswers(): void {
    if (!this.#hasCaughtUp || this.#stop || this.#outcome || this.#hasEnded) return;
    const answers = this.#lease.untakenAnswers();
    this.#sendDepth++;
    for (const answer of answers) this.#takeAnswer(answer, answer === answers.at(-1));
    this.#sendDepth--;
    this.#review();
  }

  override handle(event: RunEvent): void {
    if (!this.#stop) super.handle(event);
  }

  override encode(value: unknown, subject: string, { codec }: StreamOrigin): string {
    return encodeForJob(value, subject, codec, this.redactor);
  }

  protected override send(event: MachineEvent, now?: Now): void {
    this.#sendDepth++;
    try {
      super.send(event, now);
    } finally {
      this.#sendDepth--;
    }
    this.#review();
  }

  protected override startCommand(start: CallStart, budget: TurnBudget): Command {
    const command = super.startCommand(start, budget) as CallCommand;
    this.#requestDigest = command.requestDigest;
    return command;
  }

  /** The job's own log shows what a crash cut off. */
  protected override note(): void {}

  /** No timer is too far off for a job. */
  protected override setTimer(): void {
    const ms = this.#untilTimerMs(performance.now());
    super.setTimer(ms > MAX_DURATION_MS ? Infinity : Math.max(0, ms));
  }

  protected override request(request: GrantEvent): void {
    const { name, input } = request;
    const { header } = this.#state;
    if (isInternal(name)) throw callbackError("a grant's argument");
    if (!isSlowTask(name)) {
      if (!header.peer.spec.grants.includes(name))
        throw brokenWorker('asked for something that was not granted');
      const error = findGoneGrant(header, [name], this.policy.grants);
      if (error) return this.stop({ error });
      const { grantCalls } = this.policy.sizes;
      if (++this.#useCount > grantCalls)
        throw new PeerwardError('ERR_LIMIT', tooManyGrantCalls(grantCalls).message);
    }
    this.#checkLogSize();
    const isIdempotent = isSafeToRepeat(this.policy.grants.get(name)) || undefined;
    this.#store({ type: 'request', name, input, isIdempotent });
    this.#start(request);
  }

  protected override storeDelivery(delivery: Delivery): void {
    this.#store({ type: 'delivery', delivery });
    if (delivery.kind === 'timer') return;
    this.#lease.flushWithNextStep();
    this.#noteSettled(delivery.grant);
  }

  protected override storeTurn(takenCount: number): void {
    const { time, timerAt, memoryBytes } = this.machine;
    this.#checkLogSize();
    this.#store({
      type: 'turn',
      takenCount,
      timerAt,
      usage: { cpuMs: time.cpuMs, taskMs: time.taskMs, memoryBytes },
    });
  }

  protected override showLog(entry: LogEntry): void {
    const [redacted] = this.peer.redactLogs([entry], this.policy.sizes.logBytes, this.redactor);
    const shown = redacted?.message ?? '';
    this.#store({ type: 'log', ...entry, shown: shown === entry.message ? undefined : shown });
    if (this.onLog) callHook('onLog', this.onLog, { level: entry.level, message: shown });
  }

  /** Grants that were requested start first, as in any call. */
  protected override readOutcome(outcome: Outcome): Slices | undefined {
    if (!this.machine.progress.hasCaughtUp) {
      // The worker's own error says more, if the worker is to blame.
      if (outcome.type === 'failed' && outcome.fault.code !== 'ERR_THROWN') return super.readOutcome(outcome);
      throw this.machine.progress.fellShort();
    }
    this.#outcome = outcome;
    if (!this.#lastStart) return super.readOutcome(outcome);
    void this.#lastStart.then(() => this.#hasEnded || this.pace(0, () => super.readOutcome(outcome)));
    return undefined;
  }

  protected override report({ receipt }: CallResult<unknown>, error: PeerwardError | undefined): void {
    clearTimeout(this.#stopTimer);
    const stop = this.#stop ?? this.#stopFor(error, receipt);
    this.peer.settled(undefined);
    this.#resolve(stop);
  }

  get #hasEnded(): boolean {
    return this.machine.state === 'ended';
  }

  #stopFor(error: PeerwardError | undefined, receipt: CallResult['receipt']): Stop {
    const { progress, time } = this.machine;
    if (progress.divergence) return { error: divergedError(progress.divergence) };
    const outcome = this.#outcome;
    // Only what the job itself has done ends it.
    const isFromOutside = error?.fault === 'host' || (error?.code === 'ERR_ABORTED' && !outcome);
    if (error && (isFromOutside || !this.#requestDigest || !progress.hasCaughtUp)) return { error };

    this.#storeStart();
    const { memoryMb } = receipt;
    const unanswered = this.#inProgress.size + this.#lease.pendingCount;
    const dropped = !error && (receipt.dropped ?? unanswered > 0);
    const measured = {
      cpuMs: roundMs(time.cpuMs + time.taskMs),
      ...(memoryMb !== undefined && { memoryMb }),
      ...(dropped && {
        dropped: {
          timers: receipt.dropped?.timers ?? 0,
          grants: Math.max(unanswered, receipt.dropped?.grants ?? 0),
        },
      }),
    };
    if (!error)
      return { ending: { status: 'succeeded', output: (outcome as { output: string }).output, measured } };
    const fault = outcome?.type === 'failed' ? outcome.fault : undefined;
    return { ending: { status: 'failed', fault, error: storeError(error, fault && error.cause), measured } };
  }

  #store(entry: Entry): void {
    this.#storeStart();
    this.#lease.add(entry);
  }

  /** Not before the first step, since a call that has done nothing may start anew on another worker. */
  #storeStart(): void {
    const { start } = this.machine;
    if (this.#isStartStored || !start) return;
    this.#isStartStored = true;
    this.#lease.add({ type: 'start', start, requestDigest: this.#requestDigest });
  }

  #checkLogSize(): void {
    if (this.#lease.logBytes <= MAX_LOG_MB * BYTES_PER_MB) return;
    const advice = 'pass ids in place of large values, or split the work into several jobs';
    throw new PeerwardError('ERR_LIMIT', `the job's log is larger than ${MAX_LOG_MB} MiB; ${advice}`);
  }

  /** A slow task has no effect, so it need not wait for the store. */
  #start(request: GrantEvent): void {
    this.#inProgress.set(request.grant, request.name);
    if (isSlowTask(request.name)) {
      this.#running.add(request.grant);
      return super.request(request);
    }
    const started = this.#lease.flush().then((isStored) => {
      if (this.#lastStart === started) this.#lastStart = undefined;
      try {
        if (isStored && !this.#hasEnded) super.request(request);
      } catch (error) {
        this.fail(error as PeerwardError);
      }
    });
    this.#lastStart = started;
  }

  #restart(grant: number, { name, input }: StoredRequest, isProceeding: boolean): void {
    if (isProceeding) (this.grantUses.suspensions.proceeding ??= new Set()).add(grant);
    this.#start({ type: 'grant', run: this.id, grant, name, input });
  }

  #untilTimerMs(monotonicMs: number): number {
    return this.#unknown.size > 0 ? Infinity : this.machine.untilTimerMs(monotonicMs);
  }

  #noteStarted(request: number): void {
    this.#running.add(request);
    this.#review();
  }

  #noteSettled(request: number): void {
    this.#inProgress.delete(request);
    this.#running.delete(request);
    if (this.#unknown.delete(request)) this.setTimer();
  }

  #suspendUse(request: number, value: unknown): void {
    const grant = this.#inProgress.get(request) as string;
    const subject = `what host.${grant} passed to suspend()`;
    const details = writeForGrant(this.#state.header, grant, value, subject, this.redactor);
    this.#store({ type: 'pending', request, reason: 'asked', details });
    this.#lease.flushSoon();
    this.#noteSettled(request);
    this.#review();
  }

  /** A timer that was due before an answer was given fires before it, however late the job is resumed. */
  #takeAnswer(answer: AnswerEntry, isLast: boolean): void {
    const { request, arrival, at } = answer;
    this.#lease.noteTaken(answer);
    const lateMs = Math.max(0, Date.now() - at);
    const then = { monotonicMs: performance.now() - lateMs, unixMs: at };
    if (this.#untilTimerMs(then.monotonicMs) <= 0) this.send({ type: 'timer-fired' }, then);
    if (arrival) return this.send({ type: 'arrived', arrival }, isLast ? undefined : then);
    this.#store({ type: 'proceed', request });
    this.#restart(request, this.#state.requests[request] as StoredRequest, true);
  }

  /** Only now is it known that the peer still makes the requests that were stored. */
  #goLive(): void {
    this.#hasCaughtUp = true;
    const cutOff = [...this.#state.openRequests].filter(([, { status }]) => status === 'running');
    for (const [number, request] of this.#state.openRequests)
      if (isUnknown(request)) this.#unknown.add(number);
    this.takeAnswers();
    this.setTimer();
    for (const [number, request] of cutOff) {
      const isSafe = request.isIdempotent && isSafeToRepeat(this.policy.grants.get(request.name));
      if (isSafe || isSlowTask(request.name)) this.#restart(number, request, request.isProceeding);
      else this.#store({ type: 'pending', request: number, reason: 'unknown', details: '' });
    }
    if (cutOff.length > 0) this.#lease.flushSoon();
  }

  /** Decides what follows from the latest events, once their effects have all been performed. */
  #review(): void {
    if (this.#sendDepth > 0 || this.#hasEnded) return;
    this.#sendDepth++;
    try {
      const { state, progress } = this.machine;
      const hasBegun = state !== 'new' && state !== 'admitting';
      if (hasBegun && !this.#hasCaughtUp && !this.#stop && progress.hasCaughtUp) this.#goLive();
      if (hasBegun && this.#isCharging !== this.#running.size > 0)
        this.send({ type: 'charging', isCharged: (this.#isCharging = !this.#isCharging) });
      if (this.#inProgress.size > 0) return;
      if (this.#stop) this.abort(this.#stop);
      else if (this.machine.state === 'waiting') this.#rest();
    } catch (error) {
      this.fail(error as PeerwardError);
    } finally {
      this.#sendDepth--;
    }
  }

  /** Nothing is running, so the peer waits for a timer or for answers. */
  #rest(): void {
    const { progress, timerAt } = this.machine;
    // A call that lost its worker while it waited has not begun to repeat its turns.
    if (!progress.hasCaughtUp && !progress.isRepeating) throw progress.fellShort();
    if (this.#unknown.size > 0) return this.abort({});
    const timerMs = Math.max(0, this.machine.untilTimerMs(performance.now()));
    if (timerAt !== this.#idleForTimerAt) this.#idleMs += timerMs;
    this.#idleForTimerAt = timerAt;
    const allowanceMs = this.#longTimerMs * (this.#lease.pendingCount > 0 ? 1 : SHORT_TIMERS_ALLOWANCE);
    if (timerMs <= this.#longTimerMs && this.#idleMs <= allowanceMs) return;
    this.abort({
      wakeAt: timerAt === undefined ? undefined : Math.min(Math.ceil(Date.now() + timerMs), MAX_TIME),
    });
  }
}
