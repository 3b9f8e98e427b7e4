/**
 * One call, through either door: admission, its request, the check of the worker's observation, and the
 * receipt. Nobody sees an output that has not passed that check.
 * @module
 */
import { AsyncResource } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { digestOf } from '../../../shared/digest.js';
import { PeerwardError } from '../../../shared/errors.js';
import { wireCodeOf } from '../../../shared/observation.js';
import { checkFit } from '../../../shared/profile-fit.js';
import type { Dropped, ProfileName, Receipt } from '../../../shared/receipt.js';
import type { BoundRequest } from '../../../shared/wire/messages.js';
import { profiles } from '../../../shared/wire/profiles.js';
import { checkResponse } from '../../../shared/wire/response.js';
import type { Command, Delivery, Fault, GrantEvent } from '../../../shared/worker-messages.js';
import { abortError, unwatchSignal, watchSignal } from './abort-watch.js';
import { askAdmit } from './admission.js';
import type { StartTime } from './deliveries.js';
import { GrantUses } from './grant-uses.js';
import { encodeHostValue } from './host-value.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import { checkNesting, nestingDepth } from './nesting.js';
import { ownRequest } from './own-request.js';
import { isoTime, roundMs } from './receipt-times.js';
import { Recorder } from './recorder.js';
import { brokenWorker, Run, type FinalEvent } from './driver.js';
import { drawSeed } from './seeds.js';
import { decodeThen, type Slices } from './sliced-decoding.js';
import { errorFor, withLocationOf } from './thrown.js';
import type { CallOptions, CallResult } from '../api/types.js';

/** A script's input, as `admit` was asked about it before the script was built. */
export interface Admitted {
  text: string;
  /** How long `admit` took, which counts against the timeout. */
  waitedMs: number;
}

/** A value from `peer.call()`, the request from an accepted frame, or an input that has been admitted. */
export type CallInput = { value: unknown } | { frame: BoundRequest } | { admitted: Admitted };

export interface Settlement {
  /** A frame's `value` is the text of its checked response. */
  resolve(result: CallResult<unknown>): void;
  reject(error: PeerwardError): void;
}

function countOf(reported: unknown): number {
  return Number.isSafeInteger(reported) ? Math.max(0, reported as number) : 0;
}

export class Call extends Run {
  readonly callId: string = randomUUID();
  readonly depth = nestingDepth();
  readonly isUrgent = this.depth > 0;
  readonly operation: string;
  readonly profile: ProfileName;
  readonly context: unknown;
  /** The text of a value's input. A frame's is already in its request. */
  input = '';
  inputDigest = '';
  readonly #signal: AbortSignal | undefined;
  readonly #tags: Record<string, string>;
  readonly #frame: BoundRequest | undefined;
  readonly #settlement: Settlement;
  readonly #madeAt = performance.now();
  readonly #madeAtUnixMs = Date.now();
  /** The caller's async context, for grants and `onReceipt`. */
  readonly #scope: AsyncResource | undefined;
  #request: BoundRequest | undefined;
  #grantUses: GrantUses | undefined;
  #recorder: Recorder | undefined;
  #dropped: Dropped | undefined;

  constructor(
    peer: LoadedPeer,
    operation: string,
    input: CallInput,
    options: CallOptions,
    settlement: Settlement,
  ) {
    const frame = 'frame' in input ? input.frame : undefined;
    super(peer, peer.timeLimits(options.timeoutMs, frame && Number(frame.request.deadline_unix_ms)));
    this.operation = operation;
    this.profile = peer.profileOf(operation);
    this.context = options.context;
    this.#signal = options.signal;
    this.#tags = { ...options.tags };
    this.#frame = frame;
    this.#settlement = settlement;
    if (peer.grants.size > 0 || peer.hooks.onReceipt) this.#scope = new AsyncResource('peerward.call');
  }

  begin(input: CallInput): void {
    try {
      this.#readInput(input);
      this.checkCallable();
      this.peer.journal?.check();
      checkNesting(this.depth);
      if (this.#signal?.aborted) throw abortError(this.#signal);
      this.reserve(this.#frame?.size ?? this.input.length);
      if (this.#signal) watchSignal(this.#signal, this);
      if ('admitted' in input) this.#resumeAdmitted(input.admitted);
      else this.#admit();
    } catch (error) {
      this.fail(error as PeerwardError);
    }
  }

  protected checkCallable(): void {
    this.peer.checkCallable(this.operation, this.isUrgent);
  }

  /** Goes on once `admit` has agreed. */
  protected proceed(): void {
    this.enqueue();
  }

  /** Ends it as if it had never been made, with no receipt. */
  protected withdraw(): void {
    this.end();
    if (this.#signal) unwatchSignal(this.#signal, this);
    this.peer.withdrawn();
  }

  #resumeAdmitted({ waitedMs }: Admitted): void {
    this.clock.chargeWait(waitedMs);
    this.enqueue();
  }

  #readInput(input: CallInput): void {
    if ('frame' in input) {
      this.inputDigest = input.frame.request.invocation.input_digest;
      return;
    }
    this.input = 'admitted' in input ? input.admitted.text : encodeHostValue(input.value, 'input');
    this.inputDigest = digestOf(this.input);
    checkFit('the input', this.input, 'input', this.profile);
  }

  #admit(): void {
    const { admit } = this.peer.hooks;
    const verdict =
      admit &&
      askAdmit(admit, {
        peer: this.peer.identity,
        operation: this.operation,
        inputDigest: this.inputDigest,
        context: this.context,
        tags: { ...this.#tags },
        lease: this.#frame?.request.lease_b64 ?? undefined,
      });
    const proceed = (): void => void (this.hasEnded || this.proceed());
    if (!verdict) return proceed();
    if (!this.hasEnded) this.wait();
    verdict.then(proceed, (error: PeerwardError) => this.fail(error));
  }

  protected startCommand({ unixMs: now, monotonicMs }: StartTime, budgetMs: number): Command {
    this.peer.journal?.check();
    this.#request ??= this.#frame ?? ownRequest(this.peer, this, now, this.clock.limits.timeoutMs);
    const seed = drawSeed();
    const timeOrigin = now - Math.floor(monotonicMs - this.peer.loadedAt);
    const deadline = now + Math.floor(Math.min(this.clock.timeLeftMs, this.clock.untilDeadlineMs));
    if (this.peer.record !== 'none') {
      this.#recorder = new Recorder({ seed, now, timeOrigin, deadline, input: this.#inputText() });
    }
    return {
      type: 'call',
      run: this.id,
      peer: this.peerId,
      budgetMs,
      seed,
      now,
      timeOrigin,
      deadline,
      request: this.#request.text,
      profile: this.profile,
      nested: this.isUrgent,
    };
  }

  /** A frame's request has let go of its own copy. */
  #inputText(): string {
    return this.#frame ? (JSON.parse(this.#frame.text) as { input: string }).input : this.input;
  }

  protected override delivered(deliveries: Delivery[]): void {
    this.#recorder?.delivered(deliveries);
  }

  protected override awaitsTimer(dueAt: number): void {
    this.#recorder?.awaitsTimer(dueAt);
  }

  protected override describeWait(): string | undefined {
    const grant = this.#grantUses?.firstUnanswered;
    if (grant !== undefined) return `host.${grant}`;
    return this.lane ? undefined : 'admit';
  }

  protected useGrant(event: GrantEvent): Slices | undefined {
    this.#recorder?.asked(event);
    const uses = (this.#grantUses ??= new GrantUses(this.peer, this));
    uses.check(event);
    return decodeThen(event.input, `the argument of host.${event.name}`, (argument) => {
      if (this.#scope) this.#scope.runInAsyncScope(() => uses.start(event, argument));
      else uses.start(event, argument);
    });
  }

  protected finish(event: FinalEvent): Slices | undefined {
    if (event.type === 'failed') throw this.#errorFor(event.fault);
    if (event.type !== 'answered' || !this.#request) throw brokenWorker('answered out of turn');
    const { response, text } = checkResponse(event.response, this.#request, profiles[this.profile]);
    const { status, failure, output_digest: outputDigest } = response.observation;
    if (this.clock.untilDeadlineMs <= 0) throw this.clock.timeoutError();
    if (status !== 'succeeded') {
      const { fault } = event;
      if (!fault || wireCodeOf(fault.code) !== failure?.code)
        throw brokenWorker('failed without a fitting reason');
      throw this.#errorFor(fault);
    }

    const output = response.output ?? '';
    const succeed = ({ value }: { value: unknown }): undefined => {
      this.#noteDropped(event.dropped);
      this.end();
      if (this.#recorder) this.#recorder.ending = { output };
      this.#conclude(this.#receipt(undefined, outputDigest ?? undefined), undefined, value);
    };
    return this.#frame ? succeed({ value: text }) : decodeThen(output, 'result', succeed);
  }

  protected rejected(error: PeerwardError): void {
    this.#conclude(this.#receipt(error, undefined), error);
  }

  /** Only the worker knows which answers the peer took, but the host knows which were never given. */
  #noteDropped(reported: Dropped | undefined): void {
    const uses = this.#grantUses;
    if (!reported && !uses?.unanswered) return;
    const timers = countOf(reported?.timers);
    const untaken = Math.min(countOf(reported?.grants), uses?.records.length ?? 0);
    const grants = Math.max(untaken, uses?.unanswered ?? 0);
    if (timers > 0 || grants > 0) this.#dropped = { timers, grants };
  }

  #errorFor(fault: Fault): PeerwardError {
    if (this.#recorder) this.#recorder.ending = { fault };
    const uses = this.#grantUses;
    const error = errorFor(fault, {
      mapStack: this.peer.mapStack,
      redactor: this.peer.redactor,
      clock: this.clock,
      grantErrors: uses?.errors,
    });
    const origin = (error.cause as Error | undefined)?.cause;
    if (!(origin instanceof PeerwardError) || !uses?.refusals.has(origin)) return error;
    return withLocationOf(
      new PeerwardError(origin.code, origin.message, { cause: error.cause }),
      error.cause,
    );
  }

  /** Lets go of all that the call holds, and settles it once the journal has its receipt. */
  #conclude(receipt: Receipt, error: PeerwardError | undefined, value?: unknown): void {
    if (this.#signal) unwatchSignal(this.#signal, this);
    this.#grantUses?.end(error);
    const { peer } = this;
    const isRecorded = error !== undefined || peer.record === 'all';
    const recording = isRecorded
      ? this.#recorder?.finish(peer, receipt, this.clock.limits, this.logs)
      : undefined;
    this.input = '';
    this.#request = this.#recorder = undefined;
    const stored = peer.journal?.write({ receipt, bundle: peer.bundle, recording });
    if (!stored) return this.#settle(receipt, error, value);
    stored.then(
      () => this.#settle(receipt, error, value),
      (failure: PeerwardError) => this.#settle(receipt, Object.assign(failure, { logs: this.shownLogs() })),
    );
  }

  #settle(receipt: Receipt, error: PeerwardError | undefined, value?: unknown): void {
    if (error) error.receipt = receipt;
    if (this.#scope) this.#scope.runInAsyncScope(() => this.peer.concluded(receipt));
    else this.peer.concluded(receipt);
    if (error) this.#settlement.reject(error);
    else this.#settlement.resolve({ value, logs: this.shownLogs(), receipt });
  }

  #receipt(error: PeerwardError | undefined, outputDigest: string | undefined): Receipt {
    const now = performance.now();
    const startedAt = Math.max(this.#madeAt, this.startedAt ?? now);
    const receipt: Receipt = {
      id: this.callId,
      peer: this.peer.identity.digest,
      name: this.peer.identity.name,
      operation: this.operation,
      isolation: this.peer.isolation,
      profile: this.profile,
      tags: this.#tags,
      status: error ? 'failed' : 'succeeded',
      grants: this.#grantUses?.records ?? [],
      startedAt: isoTime(this.#madeAtUnixMs),
      queueMs: roundMs(startedAt - this.#madeAt),
      runMs: roundMs(now - startedAt),
      cpuMs: roundMs(Math.min(this.clock.cpuMs, now - startedAt)),
    };
    if (error) receipt.errorCode = error.code;
    if (this.#dropped) receipt.dropped = this.#dropped;
    if (this.inputDigest) receipt.inputDigest = this.inputDigest;
    if (outputDigest) receipt.outputDigest = outputDigest;
    if (this.#request) {
      receipt.requestDigest = this.#request.digest;
      receipt.policyRef = this.#request.request.invocation.policy_admission.policy_ref;
    }
    return receipt;
  }
}
