/**
 * One run as its worker sees it, outside the sandbox: the clock, the counts that limits apply to, and how
 * it ended. Both kinds of isolation use it. Whatever arrives through the bridge is the peer's to choose.
 * @module
 */
import { digestOf } from '../../shared/digest.js';
import type { ErrorCode, PeerwardError } from '../../shared/errors.js';
import { OUT_OF_STACK, outOfMemory, tooManyGrantCalls } from '../../shared/faults.js';
import {
  CallbackRequest,
  getsNoAnswer,
  isAboutCallbacks,
  isInternal,
} from '../../shared/internal-requests.js';
import { BYTES_PER_MB, type SizeLimits } from '../../shared/limits.js';
import { LogBudget } from '../../shared/log-budget.js';
import { checkResultFit, maxValueBytes, tooLarge, type ValueBound } from '../../shared/profile-fit.js';
import type { Dropped, LogEntry } from '../../shared/receipt.js';
import { isSlowTask, refuseSlowTask } from '../../shared/slow-tasks.js';
import { MAX_THROWN_LENGTH } from '../../shared/thrown-limits.js';
import { readUseName } from '../../shared/use-names.js';
import { fitsIn } from '../../shared/wire/fields.js';
import {
  DEFAULT_LOCALE,
  DEFAULT_TIME_ZONE,
  type CallCommand,
  type CallStart,
  type ClosingEvent,
  type Delivery,
  type Fault,
  type PeerSpec,
  type RunEvent,
} from '../../shared/worker-messages.js';
import { SeededRandom } from './seeded-random.js';

/** Thrown through the sandbox when a run must end at once, whatever the peer catches. */
export class Stop extends Error {
  constructor(readonly fault: Fault) {
    super(fault.message);
  }
}

function faultOf(error: PeerwardError): Fault {
  return { code: error.code, message: error.message };
}

type Emit = (event: Extract<RunEvent, { type: 'grant' | 'log' }>) => void;

/** How a proved operation's texts ended the call: with one of the two. */
interface Ending {
  output: string | undefined;
  fault: Fault | undefined;
}

export class RunMonitor {
  readonly random: SeededRandom;
  readonly limits: SizeLimits;
  /** Whether the peer has used a grant or set a timer. If not, it can have no unfinished work. */
  hasStartedWork = false;
  /** In a thread, numbers the synchronous stretches of the peer's code. */
  stretch = 0;
  readonly #emit: Emit;
  readonly #logBudget: LogBudget;
  readonly #bound: ValueBound;
  /** Absent for a top level. */
  readonly #request: Pick<CallCommand, 'requestDigest' | 'envelopeBytes'> | undefined;
  /** The size of each unanswered grant's argument, which the host is holding for this run. */
  readonly #pendingGrants = new Map<number, number>();
  #pendingLength = 0;
  readonly #pendingInternal = new Set<number>();
  /** Of grants, slow tasks and streams together, which share their numbers. */
  #requestCount = 0;
  #useCount = 0;
  #taskCount = 0;
  #clock: number;
  #clockStep = 0;
  readonly #timeOrigin: number;
  #deadline: number | undefined;
  /** Set at the return, and held until no unfinished work keeps the call alive. */
  #output: string | undefined;
  #isFinished = false;
  #dropped: Dropped | undefined;
  #fault: Fault | undefined;
  #held: Ending | undefined;

  constructor(
    readonly id: number,
    readonly spec: PeerSpec,
    start: CallStart | CallCommand,
    emit: Emit,
  ) {
    this.random = new SeededRandom(start.seed);
    this.#clock = start.now;
    this.#timeOrigin = start.timeOrigin ?? spec.topLevel.now;
    this.#deadline = start.deadline;
    this.#emit = emit;
    const call = 'requestDigest' in start ? start : undefined;
    this.limits = call?.limits ?? spec.limits;
    this.#logBudget = new LogBudget(this.limits.logBytes);
    this.#bound = { profile: call?.profile ?? 'ordinary', valueMb: call && this.limits.valueMb };
    // Not the command itself, whose input would then be held for as long as the call waits.
    this.#request = call && { requestDigest: call.requestDigest, envelopeBytes: call.envelopeBytes };
  }

  get isTopLevel(): boolean {
    return this.#request === undefined;
  }

  get locale(): string {
    return this.spec.locale ?? DEFAULT_LOCALE;
  }

  get timeZone(): string {
    return this.spec.timeZone ?? DEFAULT_TIME_ZONE;
  }

  get hasReturned(): boolean {
    return this.#output !== undefined;
  }

  get resultLength(): number {
    return this.#output?.length ?? 0;
  }

  get hasEnded(): boolean {
    return this.#isFinished || this.#fault !== undefined;
  }

  get fault(): Fault | undefined {
    return this.#fault;
  }

  get hasFailed(): boolean {
    return this.#fault !== undefined;
  }

  get awaitsGrant(): boolean {
    return this.#pendingGrants.size > 0 || this.#pendingInternal.size > 0;
  }

  /** The most that a result, or the argument of a grant, may hold. */
  get maxOutputBytes(): number {
    return maxValueBytes(this.#bound, 'output');
  }

  /** The clock that timers follow. A step of the system clock does not move it. */
  now(): number {
    return this.#clock;
  }

  dateNow(): number {
    return this.#clock + this.#clockStep;
  }

  performanceNow(): number {
    return this.#clock - this.#timeOrigin;
  }

  /** Throws `Stop` past a limit. Gives the request's number or, if it gets no answer, the length of its input. */
  grant(name: string, input: string): number {
    if (isInternal(name)) return this.#requestInternal(name, input);
    const { memoryMb } = this.limits;
    const refusal = isSlowTask(name)
      ? refuseSlowTask(this.#taskCount, input)
      : this.#refuseGrant(name, input);
    if (refusal) throw new Stop(refusal);
    if ((this.#pendingLength += input.length) > memoryMb * BYTES_PER_MB) {
      const message = `unanswered grant calls hold more than the peer's ${memoryMb} MB; await some first`;
      throw new Stop({ code: 'ERR_LIMIT', message });
    }
    if (isSlowTask(name)) this.#taskCount++;
    else this.#useCount++;
    const grant = this.#requestCount++;
    this.#pendingGrants.set(grant, input.length);
    if (!this.hasEnded) this.#emit({ type: 'grant', run: this.id, grant, name, input });
    return grant;
  }

  #requestInternal(name: string, input: string): number {
    const isThrow = name.startsWith(CallbackRequest.threw);
    if (isThrow ? input.length > MAX_THROWN_LENGTH : !fitsIn(input, this.maxOutputBytes)) {
      const subject = isAboutCallbacks(name) ? "a callback's result" : 'a yielded value';
      throw new Stop(faultOf(tooLarge(subject, input, 'output', this.#bound)));
    }
    const grant = this.#requestCount++;
    if (!this.hasEnded) this.#emit({ type: 'grant', run: this.id, grant, name, input });
    if (getsNoAnswer(name)) return input.length;
    this.#pendingInternal.add(grant);
    return grant;
  }

  #refuseGrant(name: string, input: string): Fault | undefined {
    const { grantCalls } = this.limits;
    if (this.#useCount >= grantCalls) return tooManyGrantCalls(grantCalls);
    if (fitsIn(input, this.maxOutputBytes)) return undefined;
    return faultOf(tooLarge(`the argument of host.${readUseName(name).name}`, input, 'output', this.#bound));
  }

  log(level: LogEntry['level'], text: string): boolean {
    const message = this.#logBudget.fit(text);
    if (message !== undefined) this.#emit({ type: 'log', run: this.id, entry: { level, message } });
    return !this.#logBudget.isSpent;
  }

  succeed(output: string): void {
    if (this.#held?.fault) this.#fault ??= this.#held.fault;
    else this.#output ??= this.#held?.output ?? output;
    if (this.#deadline === undefined) this.#isFinished = true;
  }

  /**
   * Ends a call that has returned, unless unfinished work keeps it alive. Call it whenever the peer's pending
   * jobs have all run. `tryToEnd` is `GuestContext.tryToEnd`.
   */
  endIfFinished(tryToEnd: (deadline: number) => number | undefined): void {
    if (this.#output === undefined || this.hasEnded) return;
    // A result that is too large fails the call at the end of this turn, rather than being held.
    const mayWait = this.hasStartedWork && fitsIn(this.#output, this.maxOutputBytes);
    const timers = mayWait ? tryToEnd(this.#deadline as number) : 0;
    if (timers === undefined) return;
    const grants = this.#pendingGrants.size;
    if (timers > 0 || grants > 0) this.#dropped = { timers, grants };
    this.#isFinished = true;
  }

  /**
   * Puts aside an answer or a contract's refusal, and lets the run go on. It may yet fail, but whatever it
   * succeeds with, this is how it ends. Gives nothing if the run has failed for another reason.
   */
  holdEnding(): Ending | undefined {
    if (this.#fault && this.#fault.code !== 'ERR_CONTRACT') return undefined;
    if (!this.hasReturned && !this.hasFailed) {
      this.stop({ code: 'ERR_CONTRACT', message: 'a proved operation must return its result synchronously' });
      return undefined;
    }
    this.#held = { output: this.#output, fault: this.#fault };
    this.#output = this.#fault = undefined;
    this.#isFinished = false;
    return this.#held;
  }

  fail(code: ErrorCode, detail: string): void {
    const thrown = detail.length <= MAX_THROWN_LENGTH ? detail : undefined;
    if (code === 'ERR_STACK') this.#fault ??= { ...OUT_OF_STACK, thrown };
    else if (code === 'ERR_MEMORY') this.#fault ??= { ...outOfMemory(this.limits.memoryMb), thrown };
    // With no message of its own, the fault takes that of what was thrown.
    else this.#fault ??= { code, message: '', thrown };
  }

  /** Ends the run on a limit, which outranks whatever the peer returned or threw. */
  stop(fault: Fault): void {
    this.#fault = fault;
  }

  /** Moves the clock and settles the accounts for a delivery that the sandbox is about to get. */
  receive(delivery: Delivery): void {
    this.#clock = delivery.now;
    this.#clockStep = delivery.clockStep ?? this.#clockStep;
    if (this.#deadline !== undefined) this.#deadline = delivery.deadline ?? this.#deadline;
    if (delivery.kind === 'timer') return;
    this.#pendingLength -= this.#pendingGrants.get(delivery.grant) ?? 0;
    this.#pendingGrants.delete(delivery.grant);
    this.#pendingInternal.delete(delivery.grant);
  }

  /** The event that closes the current turn. `timerAt` is when the run's next timer is due. */
  closingEvent(cpuMs: number, timerAt?: number): Exclude<ClosingEvent, { type: 'lost' }> {
    const run = this.id;
    const output = this.#output;
    if (this.#fault) return { type: 'failed', run, cpuMs, fault: this.#fault };
    if (output === undefined) return { type: 'waiting', run, cpuMs, timerAt };
    if (!this.#isFinished) return { type: 'waiting', run, cpuMs, timerAt, hasReturned: true };
    if (!this.#request) return { type: 'loaded', run, cpuMs, operations: output };
    const { requestDigest, envelopeBytes } = this.#request;
    try {
      checkResultFit(output, this.#bound, envelopeBytes);
    } catch (error) {
      return { type: 'failed', run, cpuMs, fault: faultOf(error as PeerwardError) };
    }
    const outputDigest = digestOf(output);
    return { type: 'answered', run, cpuMs, requestDigest, outputDigest, output, dropped: this.#dropped };
  }
}
