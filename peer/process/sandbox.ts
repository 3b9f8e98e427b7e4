/**
 * One V8 context with the harness in it, and the runs that use it: a top level and then one call, or every call of a
 * peer that shares its state. Then the code of one run can go on during another's turn, or after its own run has ended.
 *
 * All contexts share Node's queue of jobs. So the process lets that queue empty before it turns to another sandbox.
 * @module
 */
import type { Context } from 'node:vm';
import type { ProvedOperation } from '../../shared/contract-texts.js';
import { mayHoldBytes } from '../../shared/values/decode.js';
import type { CallCommand, Delivery, Fault, ThrownDetail } from '../../shared/worker-messages.js';
import type { StartHarness, V8Entries, V8Handover } from '../guest/v8/handover.js';
import type { RunMonitor } from '../runtime/run-monitor.js';
import { forgetInvocations, progress, runThatMade } from './attribution.js';
import { nativesFor, type Run } from './natives.js';
import type { PeerCode } from './peer-code.js';

/**
 * Each yield lets Node run the peer's pending jobs, report the rejections that nobody handled, and read what
 * the host has sent meanwhile.
 */
export type Steps<Result = void> = Generator<void, Result>;

const UNREADABLE: Fault = { code: 'ERR_THROWN', message: 'the peer threw something unreadable' };

const numberFrom = (value: unknown): number | undefined => (typeof value === 'number' ? value : undefined);

export class Sandbox {
  /** The one that was entered last, and so the only one whose code can be running. */
  static latest: Sandbox | undefined;
  readonly context: Context;
  /** The run whose turn it is. */
  active!: Run;
  readonly #entries: V8Entries;
  readonly #runs = new Map<number | undefined, Run>();
  /** Runs whose code has acted during another's turn. */
  readonly #stirred = new Set<Run>();
  #mayHaveJobs = false;

  constructor(readonly code: PeerCode) {
    this.context = code.newContext();
    const handover: V8Handover = { natives: nativesFor(this) };
    (code.runHarness(this.context) as StartHarness)(handover);
    this.#entries = { ...(handover.entries as V8Entries) };
  }

  open(run: Run): void {
    const { id, isTopLevel, spec } = run.monitor;
    this.#runs.set(id, run);
    this.#guard(run, () => this.#entries.openRun(id, JSON.stringify(isTopLevel ? [] : spec.grants)));
  }

  close(id: number): void {
    this.#stirred.delete(this.#runs.get(id) as Run);
    this.#runs.delete(id);
    forgetInvocations(id);
    this.#entries.closeRun(id);
  }

  /** Lets it be collected. Its jobs must all have run. */
  release(): void {
    if (Sandbox.latest === this) Sandbox.latest = undefined;
  }

  find(id: number | undefined): Run | undefined {
    return this.#runs.get(id);
  }

  /** As `find`, and notes that the run may need a turn. */
  stir(id: number | undefined): Run | undefined {
    const run = this.#runs.get(id);
    if (run && run !== this.active) this.#stirred.add(run);
    return run;
  }

  /** The run that started the code in progress, unless it has ended. */
  currentRun(): Run | undefined {
    return this.stir(progress.run);
  }

  /** The runs that have ended, returned or changed their timers outside their own turns, and so need one. */
  takeWoken(): Run[] {
    const stirred = [...this.#stirred];
    this.#stirred.clear();
    return stirred.filter(
      (run) => run.monitor.hasEnded || run.monitor.hasReturned || this.nextTimerAt(run) !== run.timerAt,
    );
  }

  *load(run: Run): Steps {
    const { compileError, spec } = this.code;
    if (compileError) return failToCompile(run.monitor, compileError);
    this.#enter(run, (entries) => {
      const streamsBodies = !spec.actsAsVersion1 && !spec.isDurable;
      if (spec.globals.fetch !== undefined) entries.offerFetch(spec.globals.fetch, streamsBodies);
      if (spec.isDurable) entries.allowLongTimers();
      if (spec.methods) entries.useMethods(JSON.stringify(spec.methods));
      if (spec.structured) entries.useStructuredValues(JSON.stringify(spec.structured.jsonGrants));
      entries.load(this.code.runBundle(this.context), spec.describes, undefined);
    });
    yield* this.runJobs();
  }

  *call(run: Run, { operation, input, speaksJson, streams }: CallCommand): Steps {
    this.#enter(run, (entries) =>
      entries.call(operation, input, !mayHoldBytes(input), speaksJson === true, streams),
    );
    yield* this.#finishStep(run);
  }

  /** Only for a sandbox in which no peer has run. */
  *callProved(run: Run, proved: ProvedOperation, input: string): Steps {
    this.#enter(run, (entries) => entries.callProved(JSON.stringify(proved), input, !mayHoldBytes(input)));
    // The answer must come at once, so what a job does later must not reach the run.
    this.close(run.monitor.id);
    yield* this.runJobs();
  }

  *review(run: Run, { operation, input }: CallCommand, output: string | undefined): Steps {
    this.#enter(run, (entries) => entries.review(operation, input, !mayHoldBytes(input), output));
    yield* this.#finishStep(run);
  }

  *deliver(run: Run, deliveries: readonly Delivery[]): Steps {
    const { monitor } = run;
    for (const delivery of deliveries) {
      monitor.receive(delivery);
      let hasMore = true;
      while (hasMore && !monitor.hasEnded && this.#runs.has(monitor.id)) {
        hasMore = this.#enter(run, (entries) => handOver(delivery, entries)) === true;
        yield* this.#finishStep(run);
      }
    }
  }

  nextTimerAt(run: Run): number | undefined {
    return numberFrom(this.#enter(run, (entries) => entries.nextTimerAt()));
  }

  *runJobs(): Steps {
    while (this.#mayHaveJobs) {
      this.#mayHaveJobs = false;
      yield;
    }
  }

  failUnhandled(reason: unknown, promise: object): void {
    const run = this.code.spec.sharesState ? this.stir(runThatMade(promise)) : this.active;
    if (run) this.#enter(run, (entries) => entries.fail(reason));
  }

  refuseImport(specifier: string): never {
    throw this.#entries.refuseImport(specifier);
  }

  *#finishStep(run: Run): Steps {
    yield* this.runJobs();
    run.monitor.endIfFinished((deadline) =>
      numberFrom(this.#enter(run, (entries) => entries.tryToEnd(deadline))),
    );
  }

  /** What `work` gives comes from the context, and may be anything. */
  #enter(run: Run, work: (entries: V8Entries) => unknown): unknown {
    if (!this.#runs.has(run.monitor.id)) return undefined;
    return this.#guard(run, () => {
      this.#entries.selectRun(run.monitor.id);
      try {
        return work(this.#entries);
      } catch (thrown) {
        return this.#entries.fail(thrown);
      }
    });
  }

  /** The harness can fail if the peer has changed the built-ins that it uses. */
  #guard(run: Run, work: () => unknown): unknown {
    Sandbox.latest = this;
    this.active = run;
    this.#mayHaveJobs = true;
    progress.run = run.monitor.id;
    progress.invocation = 0;
    progress.stretch++;
    try {
      return work();
    } catch {
      return run.monitor.stop(UNREADABLE);
    }
  }
}

/** Says whether the delivery may have more to do, as a timer's does until none is due. */
function handOver(delivery: Delivery, entries: V8Entries): boolean {
  if (delivery.kind === 'timer') return entries.fireTimer(delivery.now);
  if (delivery.kind === 'failure') entries.failGrant(delivery.grant, JSON.stringify(delivery.failure));
  else entries.answerGrant(delivery.grant, delivery.value, !mayHoldBytes(delivery.value));
  return false;
}

function failToCompile(monitor: RunMonitor, { name, message }: Error): void {
  const thrown: ThrownDetail = { name, message };
  monitor.fail(name === 'RangeError' ? 'ERR_STACK' : 'ERR_THROWN', JSON.stringify(thrown));
}
