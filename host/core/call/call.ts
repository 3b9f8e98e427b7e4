/**
 * One call, through either door: its admission, its command, the check of the worker's answer, and its receipt.
 * Nobody sees an output that has not passed that check.
 * @module
 */
import { AsyncResource } from 'node:async_hooks';
import { randomUUID } from 'node:crypto';
import { digestOf } from '../../../shared/digest.js';
import { PeerwardError } from '../../../shared/errors.js';
import { checkFit, maxValueBytes } from '../../../shared/profile-fit.js';
import { isAboutCallbacks, isInternal } from '../../../shared/internal-requests.js';
import type { SizeLimits } from '../../../shared/limits.js';
import type { Dropped, LogEntry, ProfileName, Receipt } from '../../../shared/receipt.js';
import type { TokenFor } from '../../../shared/values/tokens.js';
import { readUseName } from '../../../shared/use-names.js';
import { fitsIn } from '../../../shared/wire/fields.js';
import type {
  CallCommand,
  CallStart,
  Command,
  Fault,
  GrantEvent,
  TurnBudget,
} from '../../../shared/worker-messages.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import type { CallOptions, CallResult } from '../api/types.js';
import { CALL_ENVELOPE_BYTES, requestDigestOf } from '../frame-door/request-digest.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import type { Slices } from '../scheduling/paced-steps.js';
import { whenPausesAreKnown } from '../scheduling/pauses.js';
import type { CallHistory } from '../seams/journal.js';
import { abortError, unwatchSignal, watchSignal } from './abort-watch.js';
import { askAdmit } from './admission.js';
import { faultOf } from './blame.js';
import { logRoomFor, policyFor, type CallInput, type Frame, type Settlement } from './call-setup.js';
import { JSON_CODEC, type Codec } from './codecs.js';
import { countDropped, GrantUses } from './grant-uses.js';
import { LiveLogs } from './live-logs.js';
import { LiveRun } from './live-run.js';
import { brokenWorker, type Outcome } from './machine/events.js';
import { checkNesting, nestingDepth, nestingPeers } from './nesting.js';
import { receiptOf } from './receipt.js';
import { CallStreams, type StreamOrigin } from './streams/call-streams.js';
import { isStream } from './streams/source.js';
import { withLocationOf } from './thrown.js';

const NO_PEERS: readonly object[] = [];

export class Call extends LiveRun {
  readonly callId: string = randomUUID();
  readonly depth = nestingDepth();
  readonly outerPeers = this.depth > 0 ? nestingPeers() : NO_PEERS;
  readonly profile: ProfileName;
  readonly valueMb: number | undefined;
  readonly context: unknown;
  input = '';
  inputDigest = '';
  protected streams: CallStreams | undefined;
  readonly #signal: AbortSignal | undefined;
  readonly tags: Record<string, string>;
  readonly #frame: Frame | undefined;
  /** Of its input and its result. */
  readonly codec: Codec;
  readonly #settlement: Settlement;
  readonly #liveLogs: LiveLogs | undefined;
  readonly madeAt = performance.now();
  readonly madeAtUnixMs = Date.now();
  /** The caller's async context, for grants and `onReceipt`. */
  readonly #scope: AsyncResource | undefined;
  #requestDigest: string | undefined;
  #grantUses: GrantUses | undefined;
  /** Which of its input and its result have streams. */
  #streamed: CallCommand['streams'];
  /** Requests about streams and callbacks that are waiting for their turn on the event loop. */
  #unhandledCount = 0;
  #isNoted = false;
  #ending: CallHistory['ending'] | undefined;
  #result: { value: unknown; outputDigest: string; dropped: Dropped | undefined } | undefined;

  constructor(
    peer: LoadedPeer,
    readonly operation: string,
    input: CallInput,
    options: CallOptions,
    settlement: Settlement,
  ) {
    const frame = 'frame' in input ? input.frame : undefined;
    const endsAt = frame && performance.now() + frame.deadline - Date.now();
    const policy = policyFor(peer, options);
    super(peer, policy, policy.timeLimits(options.timeoutMs, endsAt), logRoomFor(peer), !!options.onLog);
    this.profile = policy.profileOf(operation);
    this.valueMb = policy.sizes.valueMb;
    this.#liveLogs = options.onLog && new LiveLogs(peer, options.onLog);
    this.context = options.context;
    this.#signal = options.signal;
    this.tags = { ...options.tags };
    this.#frame = frame;
    this.codec = frame ? JSON_CODEC : peer.codecOf(operation);
    this.#settlement = settlement;
    if (policy.grants.size > 0 || peer.host.onReceipt || options.onLog)
      this.#scope = new AsyncResource('peerward.call');
    peer.called();
  }

  get isUrgent(): boolean {
    return this.depth > 0 || this.machine.workersLost > 0;
  }

  get #speaksJson(): true | undefined {
    return this.codec === this.peer.policy.codec ? undefined : true;
  }

  begin(input: CallInput): void {
    try {
      this.#takeInput(input);
      this.inputDigest = this.#frame?.inputDigest ?? digestOf(this.input);
      if (!this.#frame || this.valueMb) checkFit('the input', this.input, 'input', this);
      this.checkCallable();
      this.peer.host.journal?.check();
      checkNesting(this.depth);
      if (this.#signal?.aborted) throw abortError(this.#signal);
      this.reserve(this.input.length);
      if (this.#signal) watchSignal(this.#signal, this);
      if ('admittedAfterMs' in input) this.send({ type: 'ready', waitedMs: input.admittedAfterMs });
      else this.#admit();
    } catch (error) {
      this.fail(error as PeerwardError);
    }
  }

  #takeInput(input: CallInput): void {
    const { output } = this.#settlement;
    if (output) this.streams = new CallStreams(this, output);
    if ('value' in input) {
      this.input = this.encode(input.value, 'input', { name: 'input', codec: this.codec, fault: 'caller' });
    } else {
      this.input = input.text;
      this.streams = input.streams?.passTo(this);
    }
    if (this.streams?.isAnyUnfinished) this.#streamed = output ? 'both' : 'input';
    else if (output) this.#streamed = 'output';
  }

  /** Writes a value of the application's, and takes charge of the streams in it. */
  encode(value: unknown, subject: string, origin: StreamOrigin, tokenFor?: TokenFor): string {
    return origin.codec.encode(value, subject, this.redactor, (member) =>
      isStream(member) ? (this.streams ??= new CallStreams(this)).add(member, origin) : tokenFor?.(member),
    );
  }

  protected checkCallable(): void {
    this.peer.checkCallable(this.operation, this.depth > 0);
  }

  /** Goes on once `admit` has agreed. */
  protected proceed(): void {
    if (this.machine.state === 'ended') return;
    const { concurrency, identity } = this.peer;
    // A call that its own peer is waiting for would otherwise wait for ever.
    const hasPlace = !concurrency || this.outerPeers.includes(identity) || concurrency.join(this);
    this.send({ type: hasPlace ? 'ready' : 'held' });
  }

  /** Its peer's `concurrency` now has room for it. */
  enter(): void {
    this.send({ type: 'ready' });
  }

  #admit(): void {
    const { host, identity } = this.peer;
    if (!host.admit) return this.proceed();
    const { operation, inputDigest, context } = this;
    const admission = {
      peer: identity,
      operation,
      inputDigest,
      context,
      tags: { ...this.tags },
      lease: this.#frame?.lease,
    };
    const verdict = askAdmit(host.admit, admission);
    if (!verdict) return this.proceed();
    this.send({ type: 'admitting' });
    verdict.then(
      () => whenPausesAreKnown(() => this.proceed()),
      (error: PeerwardError) => this.fail(error),
    );
  }

  protected startCommand({ seed, now, timeOrigin, deadline }: CallStart, budget: TurnBudget): Command {
    const { policy } = this;
    const { host, identity } = this.peer;
    host.journal?.check();
    this.#requestDigest ??=
      this.#frame?.requestDigest ??
      requestDigestOf(this, identity.digest, policy.ref, now, this.machine.time.limits.timeoutMs);
    return {
      type: 'call',
      run: this.id,
      peer: this.peerId,
      budgetMs: budget.budgetMs,
      cpuBudgetMs: budget.cpuBudgetMs,
      seed,
      now,
      timeOrigin,
      deadline,
      operation: this.operation,
      input: this.input,
      requestDigest: this.#requestDigest,
      profile: this.profile,
      envelopeBytes: this.#frame?.envelopeBytes ?? CALL_ENVELOPE_BYTES,
      speaksJson: this.#speaksJson,
      isUrgent: this.isUrgent || this.machine.progress.isRepeating,
      limits: this.#ownLimits,
      streams: this.#streamed,
    };
  }

  get #ownLimits(): SizeLimits | undefined {
    return this.policy === this.peer.policy ? undefined : this.policy.sizes;
  }

  protected override showLog(entry: LogEntry): void {
    this.pace(
      entry.message.length,
      () => void this.inCallersScope(() => this.#liveLogs?.show(entry, this.redactor)),
    );
  }

  protected override awaited(): string | undefined {
    const grant = this.#grantUses?.longestWait?.name;
    return grant ? `host.${grant}` : (this.streams?.awaited ?? super.awaited());
  }

  protected get grantUses(): GrantUses {
    return (this.#grantUses ??= new GrantUses(this.peer, this));
  }

  protected requestGrant(request: GrantEvent): void {
    this.grantMemory.claim(request.input.length);
    const isUse = !isInternal(request.name);
    if (!isUse && ++this.#unhandledCount > this.#maxUnhandled)
      throw brokenWorker('used a stream or a callback that the call does not have');
    if (isUse && !this.#isNoted) this.note(request);
    this.pace(request.input.length, () => {
      this.grantMemory.release(request.input.length);
      if (isUse) return this.grantUses.request(request);
      this.#unhandledCount--;
      const handler = isAboutCallbacks(request.name) ? this.#grantUses?.callbacks : this.streams;
      if (!handler) throw brokenWorker('used a stream or a callback that the call does not have');
      return handler.handle(request);
    });
  }

  /** No grant runs until the journal knows of the call, so that a crash cannot hide an effect. */
  protected note({ name, input }: GrantEvent): void {
    this.#isNoted = true;
    const { journal } = this.peer.host;
    if (!journal) return;
    const receipt = this.#receipt(new PeerwardError('ERR_CRASHED', 'the application ended during the call'));
    const use = { name: readUseName(name).name, inputDigest: digestOf(input) };
    // A worker may name anything, but only a grant's name may stand in a receipt.
    if (this.policy.grants.has(use.name))
      receipt.grants = [{ ...use, errorCode: 'ERR_CRASHED', outcome: 'unknown' }];
    const noted = journal.note(receipt, this.peer.code.bundle);
    if (noted) this.steps.waitFor(noted);
  }

  /** For an honest worker. Each use may ask for invocations, and each invocation is answered once. */
  get #maxUnhandled(): number {
    const ofUses = this.policy.codec === JSON_CODEC ? 0 : this.policy.sizes.grantCalls;
    return (this.streams?.maxRequests ?? 0) + ofUses + (this.#grantUses?.callbacks?.pendingCount ?? 0);
  }

  rebuildThrown(thrown: string): Error {
    const error = this.errorFor({ code: 'ERR_THROWN', message: '', thrown }, this.#grantUses?.errors);
    return (error.cause as Error | undefined) ?? error;
  }

  protected readOutcome(outcome: Outcome): Slices | undefined {
    if (outcome.type === 'failed') throw this.#callError(outcome.fault);
    if (outcome.type !== 'answered') throw brokenWorker('answered out of turn');
    const { output, outputDigest } = outcome;
    if (outcome.requestDigest !== this.#requestDigest) throw brokenWorker('answered another request');
    if (!fitsIn(output, maxValueBytes(this, 'output'))) throw brokenWorker('sent a result that is too large');
    if (!output.isWellFormed() || digestOf(output) !== outputDigest) {
      throw brokenWorker('sent a result that does not have its digest');
    }

    const succeed = ({ value }: { value: unknown }): undefined => {
      this.#ending = { output };
      this.#result = { value, outputDigest, dropped: countDropped(outcome.dropped, this.#grantUses) };
      this.send({ type: 'ended' });
    };
    if (this.#frame) return succeed({ value: this.#frame.respond(output, outputDigest) });
    return this.codec.decodeThen(output, 'result', succeed);
  }

  #callError(fault: Fault): PeerwardError {
    this.#ending = { fault };
    const error = this.errorFor(
      fault,
      new Map([...(this.#grantUses?.errors ?? []), ...(this.streams?.errors ?? [])]),
    );
    const origin = (error.cause as Error | undefined)?.cause;
    if (!(origin instanceof PeerwardError) || !this.#grantUses?.refusals.has(origin)) return error;
    const refusal = new PeerwardError(origin.code, origin.message, { cause: error.cause, fault: 'peer' });
    return withLocationOf(refusal, error.cause);
  }

  override get redactor(): Redactor {
    return this.#grantUses?.redactor ?? this.peer.redactor;
  }

  /** Lets go of all that the call holds. */
  protected settle(error: PeerwardError | undefined): void {
    if (this.#signal) unwatchSignal(this.#signal, this);
    this.peer.concurrency?.leave(this);
    if (!error && !this.#result) return this.peer.settled(undefined);
    const { streams } = this;
    const wasDispatched = this.#requestDigest !== undefined;
    if (error)
      error.fault = faultOf(error, {
        wasDispatched,
        time: this.machine.time,
        uses: this.#grantUses,
        streams,
      });
    const receipt = this.#receipt(error);
    if (streams) receipt.streams = streams.end(!error);
    const logs = this.peer.redactLogs(this.machine.progress.logs, this.policy.sizes.logBytes, this.redactor);
    if (this.#liveLogs) this.inCallersScope(() => this.#liveLogs?.showRest(logs));
    this.#grantUses?.end(error, streams?.isAnyUnfinished === true);
    this.report({ value: this.#result?.value, logs, receipt }, error);
  }

  /** Tells the caller, once the journal has the receipt. */
  protected report(result: CallResult<unknown>, error: PeerwardError | undefined): void {
    const { host, code } = this.peer;
    const { logs, receipt } = result;
    const stored = host.journal?.write({ receipt, bundle: code.bundle, history: this.#history(error) });
    this.input = '';
    this.#ending = this.#result = undefined;

    const report = (failure: PeerwardError | undefined): void => {
      this.inCallersScope(() => this.peer.settled(receipt));
      if (failure) this.#settlement.reject(Object.assign(failure, { logs, receipt }));
      else this.#settlement.resolve(result);
    };
    if (stored) stored.then(() => report(error), report);
    else report(error);
  }

  inCallersScope(work: () => void): void {
    if (this.#scope) this.#scope.runInAsyncScope(work);
    else work();
  }

  #history(error: PeerwardError | undefined): CallHistory | undefined {
    const { policy, spec } = this.peer;
    const { start, time, progress } = this.machine;
    const isRecorded = policy.record === 'all' || (policy.record === 'failures' && error !== undefined);
    if (!isRecorded || !start || !this.#requestDigest) return undefined;
    const { log, logs } = progress;
    const { input } = this;
    const ending = this.#ending ?? {};
    return {
      spec,
      limits: time.limits,
      callLimits: this.#ownLimits,
      start,
      input,
      speaksJson: this.#speaksJson,
      streams: this.#streamed,
      log,
      logs,
      ending,
    };
  }

  #receipt(error: PeerwardError | undefined): Receipt {
    const receipt = receiptOf(this, this.peer.identity, this.machine, this.#grantUses?.records ?? [], error);
    if (this.#result?.dropped) receipt.dropped = this.#result.dropped;
    if (this.inputDigest) receipt.inputDigest = this.inputDigest;
    if (this.#result) receipt.outputDigest = this.#result.outputDigest;
    if (this.#requestDigest) {
      receipt.requestDigest = this.#requestDigest;
      receipt.policyRef = this.#frame?.policyRef ?? this.policy.ref;
    }
    return receipt;
  }
}
