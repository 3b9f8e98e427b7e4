/**
 * A peer that runs with no host around it, for replay and for a registry. Whoever uses it chooses each seed, clock
 * reading and delivery, so a run is the same every time, and no timer takes real time.
 * @module
 */
import { digestOf } from '../../../shared/digest.js';
import { PeerwardError } from '../../../shared/errors.js';
import { OUT_OF_TIME } from '../../../shared/faults.js';
import type { SizeLimits } from '../../../shared/limits.js';
import type { ErrorCode, LogEntry, ProfileName } from '../../../shared/receipt.js';
import type {
  CallCommand,
  CallStart,
  Command,
  Delivery,
  Fault,
  GrantEvent,
  GrantRequest,
  PeerSpec,
  RunEvent,
  RunStart,
  TurnBudget,
} from '../../../shared/worker-messages.js';
import { CALL_ENVELOPE_BYTES } from '../frame-door/request-digest.js';
import { nameIn } from '../loading/operations.js';
import { Backlog } from '../scheduling/backlog.js';
import type { Dispatcher } from '../scheduling/dispatcher.js';
import { PeerTraffic } from '../scheduling/peer-traffic.js';
import { NO_LANE } from '../seams/pool.js';
import { RunDriver } from './driver.js';
import type { MachineEvent, Outcome } from './machine/events.js';
import type { TimeLimits } from './machine/time-budget.js';
import { UNBOUNDED_LOG } from './machine/run-log.js';
import { keepTopLevel } from './top-level.js';

/** Stands in for the grants and the clock. */
export interface AnswerSource {
  asked(request: GrantEvent): void;
  /** The next turn's deliveries. A fault ends the run, and so does nothing. */
  next(timerAt: number | undefined): Delivery[] | Fault | undefined;
}

export interface OfflineCall extends CallStart {
  operation: string;
  profile: ProfileName;
  input: string;
  callLimits?: SizeLimits | undefined;
  speaksJson?: true | undefined;
  streams?: CallCommand['streams'];
}

/** What a run did. It has an `output` or an `errorCode`, unless its answers ran out. */
export interface RunReport {
  grantCalls: GrantRequest[];
  /** Before redaction. */
  logs: LogEntry[];
  /** Of a top level, the list of its operations. */
  output?: string | undefined;
  errorCode?: ErrorCode | undefined;
  /** The worker's account, if it was the worker that ended the run. */
  fault?: Fault | undefined;
}

/** Charged for each turn at the least, so that endless timers use up a run's time. */
const MIN_TURN_MS = 0.05;

/** Only turns are charged, so the clock need not move. */
const STOPPED_CLOCK = { monotonicMs: 0, unixMs: 0 };

class OfflineRun extends RunDriver {
  readonly isUrgent = true;
  readonly report: Promise<RunReport>;
  readonly #spec: PeerSpec;
  readonly #call: OfflineCall | undefined;
  readonly #answers: AnswerSource;
  #resolve!: (report: RunReport | Promise<never>) => void;
  #ending: Pick<RunReport, 'output' | 'fault'> = {};

  /** Without a call, it runs the top level. */
  constructor(
    traffic: PeerTraffic,
    spec: PeerSpec,
    call: OfflineCall | undefined,
    answers: AnswerSource,
    time: TimeLimits,
  ) {
    const startAt = (): CallStart => call ?? spec.topLevel;
    super(traffic, {
      time,
      sizes: call?.callLimits ?? spec.limits,
      logRoom: UNBOUNDED_LOG,
      hasFreshState: true,
      startAt,
      pausedMsSince: () => 0,
    });
    this.#spec = spec;
    this.#call = call;
    this.#answers = answers;
    this.report = new Promise((resolve) => (this.#resolve = resolve));
    this.send({ type: 'ready' });
  }

  override handle(event: RunEvent): void {
    // A worker that cannot start says nothing about the peer.
    if (event.type === 'failed' && this.lane === NO_LANE) {
      this.#resolve(Promise.reject(new PeerwardError('ERR_CRASHED', event.fault.message)));
    }
    this.send(event.type === 'waiting' ? { ...event, cpuMs: Math.max(event.cpuMs, MIN_TURN_MS) } : event);
    if (this.machine.state !== 'waiting') return;
    const next = this.#answers.next(this.machine.timerAt);
    if (Array.isArray(next)) return this.send({ type: 'supplied', deliveries: next });
    this.#ending = { fault: next };
    this.send({ type: 'ended' });
  }

  protected override send(event: MachineEvent): void {
    super.send(event, STOPPED_CLOCK);
  }

  protected override setTimer(): undefined {}

  protected override setLimit(): undefined {}

  protected request(request: GrantEvent): void {
    this.#answers.asked(request);
  }

  protected startCommand({ seed, now, timeOrigin, deadline }: CallStart, budget: TurnBudget): Command {
    const turn = { run: this.id, peer: this.peerId, ...budget };
    if (!this.#call) return { type: 'load', ...turn, spec: this.#spec };
    const { operation, input, speaksJson, streams, profile } = this.#call;
    const request = {
      operation,
      input,
      speaksJson,
      streams,
      profile,
      limits: this.#call.callLimits,
      requestDigest: digestOf(input),
      envelopeBytes: CALL_ENVELOPE_BYTES,
    };
    return { type: 'call', ...turn, ...request, seed, now, timeOrigin, deadline, isUrgent: true };
  }

  protected readOutcome(outcome: Outcome): undefined {
    if (outcome.type === 'failed') this.#ending = { fault: outcome.fault };
    else this.#ending = { output: outcome.type === 'loaded' ? outcome.operations : outcome.output };
    if (outcome.type === 'loaded') keepTopLevel(this.#spec, this.machine);
    this.send({ type: 'ended' });
  }

  protected settle(error: PeerwardError | undefined): void {
    const { log, logs } = this.machine.progress;
    const ownFault =
      error?.code === 'ERR_TIMEOUT' ? OUT_OF_TIME : error && { code: error.code, message: error.message };
    const { output, fault = ownFault } = this.#ending;
    this.#resolve({ grantCalls: log.requests, logs, output, fault, errorCode: fault?.code });
  }
}

export class OfflinePeer implements Disposable {
  /** What the sandbox said of each operation: its name, or a description that has it. Empty until it has loaded. */
  operations: unknown[] = [];
  readonly #traffic: PeerTraffic;
  readonly #spec: PeerSpec;

  constructor(worker: Dispatcher, spec: Omit<PeerSpec, 'id' | 'topLevel'>, { seed, now }: RunStart) {
    this.#traffic = new PeerTraffic(worker, new Backlog(1));
    this.#spec = { ...spec, id: this.#traffic.peerId, topLevel: { seed, now, deliveries: [], cpuMs: 0 } };
  }

  has(operation: string): boolean {
    return this.operations.some((each) => nameIn(each) === operation);
  }

  /** Runs the top level. */
  async load(answers: AnswerSource, limits: TimeLimits): Promise<RunReport> {
    const { output, ...report } = await new OfflineRun(this.#traffic, this.#spec, undefined, answers, limits)
      .report;
    if (output !== undefined) this.operations = [JSON.parse(output) as unknown].flat();
    this.#traffic.dispatcher.addPeer(this.#spec);
    return report;
  }

  call(call: OfflineCall, answers: AnswerSource, limits: TimeLimits): Promise<RunReport> {
    return new OfflineRun(this.#traffic, this.#spec, call, answers, limits).report;
  }

  [Symbol.dispose](): void {
    this.#traffic.dispatcher.removePeer(this.#spec.id);
  }
}
