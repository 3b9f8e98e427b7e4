/**
 * Runs turns on one engine: guest code goes in, and the run says how it came out.
 * It knows nothing of which run's memory is in the engine; its caller restores the right image first.
 * @module
 */
import { LRUCache } from 'lru-cache';
import { BUNDLE_FILE_NAME, TESTS_FILE_NAME } from '../../shared/bundle-format.js';
import type { ProvedOperation } from '../../shared/contract-texts.js';
import { messageOf } from '../../shared/errors.js';
import { NEVER_SETTLES, OUT_OF_STACK, outOfMemory } from '../../shared/faults.js';
import { BYTES_PER_MB } from '../../shared/limits.js';
import { mayHoldBytes } from '../../shared/values/decode.js';
import type { CallCommand, Delivery, Fault, PeerSpec } from '../../shared/worker-messages.js';
import { Stop, type RunMonitor } from '../runtime/run-monitor.js';
import type { EngineBinary } from './engine/binary.js';
import { Engine } from './engine/engine.js';
import { GuestThrow } from './engine/guest-values.js';
import type { HeapImage } from './engine/heap-image.js';
import type { Heap, ParkedHeap } from './engine/heap.js';
import { Harness } from './harness.js';
import { languageModulesFor, READS_REGEXP_STATICS } from './language-natives.js';
import { LimitChecks, withHarnessTime, type TurnLimits } from './limit-checks.js';
import { nativesFor } from './natives.js';
import { modulesToPreload } from './lazy-modules.js';

/** Compiling is not the peer's own work, so it may use this much even under a smaller limit. */
const MIN_COMPILE_MB = 256;

/** How many images of the harness with preloaded modules are kept. Each takes up to a few MB. */
const MAX_BASES = 16;

const NOT_AS_MARKED: Fault = {
  code: 'ERR_CRASHED',
  message: "the engine's memory changed where no mark says so",
};

export class Sandbox {
  #engine!: Engine;
  #harness!: Harness;
  readonly #bases = new LRUCache<string, HeapImage>({ max: MAX_BASES });
  #run: RunMonitor | undefined;
  readonly #checks = new LimitChecks(() => this.#engine);
  #verifies = false;
  #hasFailedVerification = false;

  /** With `verifies`, all memory is compared with its image around each reset, and a difference fails every later run. */
  static async start(binary: EngineBinary, verifies: boolean): Promise<Sandbox> {
    const sandbox = new Sandbox();
    sandbox.#verifies = verifies;
    const run = (): RunMonitor => sandbox.#run as RunMonitor;
    sandbox.#engine = await Engine.start(binary, {
      interrupt: () => sandbox.#checks.check(),
      check: () => sandbox.#checks.checkInBuiltIn(),
      outOfMemory() {
        throw new Stop(outOfMemory(run().limits.memoryMb));
      },
      clock: (isWall) => (isWall ? sandbox.#run?.dateNow() : sandbox.#run?.performanceNow()) ?? 0,
      dynamicCode: (text) => sandbox.#prepareFor(text),
    });
    const natives = nativesFor(sandbox.#engine, run, () => sandbox.#checks.check());
    sandbox.#harness = new Harness(sandbox.#engine, natives);
    return sandbox;
  }

  get heap(): Heap {
    return this.#engine.heap;
  }

  restore(image: HeapImage, memoryMb: number): void {
    this.#engine.restore(image, memoryMb * BYTES_PER_MB);
    this.#verify();
  }

  park(findRoom: (length: number) => Buffer<ArrayBuffer>): ParkedHeap {
    this.#verify();
    return this.#engine.heap.park(findRoom);
  }

  unpark(parked: ParkedHeap, memoryMb: number): void {
    this.#engine.unpark(parked, memoryMb * BYTES_PER_MB);
    this.#verify();
  }

  #verify(): void {
    if (this.#verifies && !this.heap.isAsMarked()) this.#hasFailedVerification = true;
  }

  /** Compiles the run's bundle and readies the engine, with the globals that it names. Gives nothing if it failed. */
  compile(run: RunMonitor, turnLimits: TurnLimits): Uint8Array | undefined {
    const { code, limits, describes } = run.spec;
    let bytecode: Uint8Array | undefined;
    this.restore(this.#harness.base, Math.max(limits.memoryMb, MIN_COMPILE_MB));
    this.#enter(
      run,
      turnLimits,
      () => (bytecode = this.#engine.compile(code, BUNDLE_FILE_NAME, describes === 'terms')),
    );
    if (bytecode) this.restore(this.#baseFor(run.spec), limits.memoryMb);
    return bytecode;
  }

  // Each of the next four is a turn. If the run is then waiting, it returns when the next timer is due.

  load(run: RunMonitor, bytecode: Uint8Array, limits: TurnLimits): number | undefined {
    return this.#turn(run, limits, () => {
      this.#engine.seedMathRandom(run.random.mathState());
      const { globals, structured, methods, actsAsVersion1, isDurable } = run.spec;
      if (globals.fetch !== undefined)
        this.#harness.enter('offerFetch', globals.fetch, !actsAsVersion1 && !isDurable);
      if (isDurable) this.#harness.enter('allowLongTimers');
      if (methods) this.#harness.enter('useMethods', JSON.stringify(methods));
      if (structured) this.#harness.enter('useStructuredValues', JSON.stringify(structured.jsonGrants));
      const main = this.#engine.evaluate(bytecode);
      const { describes, tests } = run.spec;
      const testsMain =
        tests === undefined ? undefined : this.#engine.evaluate(this.#engine.compile(tests, TESTS_FILE_NAME));
      this.#harness.enter('load', main, describes, testsMain);
      this.#runJobs(run);
    });
  }

  call(
    run: RunMonitor,
    { operation, input, speaksJson, streams }: CallCommand,
    limits: TurnLimits,
  ): number | undefined {
    return this.#turn(run, limits, () => {
      this.#engine.seedMathRandom(run.random.mathState());
      this.#harness.enter('call', operation, input, !mayHoldBytes(input), speaksJson === true, streams);
      this.#runJobs(run);
    });
  }

  /** Makes the answer in the harness's own image, where no peer has run, and then shows it to `origin`'s schemas. */
  callProved(
    run: RunMonitor,
    proved: ProvedOperation,
    input: string,
    origin: HeapImage,
    limits: TurnLimits,
  ): number | undefined {
    const { memoryMb } = run.limits;
    const isPlain = !mayHoldBytes(input);
    this.restore(this.#harness.base, memoryMb);
    this.#enter(run, limits, () => this.#harness.enter('callProved', JSON.stringify(proved), input, isPlain));
    const held = run.holdEnding();
    if (!held) return undefined;
    this.restore(origin, memoryMb);
    return this.#turn(run, limits, () => {
      this.#engine.seedMathRandom(run.random.mathState());
      this.#harness.enter('review', proved.name, input, isPlain, held.output);
      this.#runJobs(run);
    });
  }

  resume(run: RunMonitor, deliveries: readonly Delivery[], limits: TurnLimits): number | undefined {
    return this.#turn(run, limits, () => {
      for (const delivery of deliveries) if (!run.hasEnded) this.#deliver(run, delivery);
    });
  }

  /** The image that calls start from, once `run`, a top level, has succeeded. */
  snapshot(run: RunMonitor, limits: TurnLimits): HeapImage | undefined {
    this.#enter(run, withHarnessTime(limits), () =>
      this.#harness.enter('prepareCalls', JSON.stringify(run.spec.grants)),
    );
    this.#verify();
    return run.hasFailed ? undefined : this.#engine.snapshot();
  }

  /**
   * The harness with the globals that a bundle names. Peers that name the same ones share the image, so it
   * is made with no run's clock or seed. Making it overwrites the engine.
   */
  #baseFor(spec: PeerSpec): HeapImage {
    const lazyModules = modulesInBase(spec);
    const key = lazyModules.join();
    let base = lazyModules.length === 0 ? this.#harness.base : this.#bases.get(key);
    if (!base) {
      this.restore(this.#harness.base, MIN_COMPILE_MB);
      for (const moduleName of lazyModules) this.#harness.enter('preload', moduleName);
      base = this.#engine.snapshot();
      this.#bases.set(key, base);
    }
    return base;
  }

  /** Code that the peer makes as it runs may be the first to read `RegExp.$1`. */
  #prepareFor(dynamicCode: string): void {
    try {
      if (READS_REGEXP_STATICS.test(dynamicCode)) this.#harness.enter('preload', 'regexp-statics');
    } catch (error) {
      // With no room on the stack to load it, reading the property throws.
      if (!(error instanceof GuestThrow)) throw error;
    }
  }

  #deliver(run: RunMonitor, delivery: Delivery): void {
    run.receive(delivery);
    if (delivery.kind === 'timer') {
      while (!run.hasEnded && this.#harness.enter('fireTimer', delivery.now)) this.#runJobs(run);
      return;
    }
    if (delivery.kind === 'answer') {
      this.#harness.enter('answerGrant', delivery.grant, delivery.value, !mayHoldBytes(delivery.value));
    } else {
      this.#harness.enter('failGrant', delivery.grant, JSON.stringify(delivery.failure));
    }
    this.#runJobs(run);
  }

  #runJobs(run: RunMonitor): void {
    do run.stretch++;
    while (!run.hasFailed && this.#engine.runJob());
    const reason = run.hasFailed ? undefined : this.#engine.unhandledRejection();
    if (reason) this.#harness.enter('fail', reason);
    run.endIfFinished(this.#tryToEnd);
  }

  readonly #tryToEnd = (deadline: number): number | undefined => {
    const timers = this.#harness.enter('tryToEnd', deadline);
    return typeof timers === 'number' ? timers : undefined;
  };

  #turn(run: RunMonitor, limits: TurnLimits, work: () => void): number | undefined {
    let timerAt: number | undefined;
    this.#enter(run, limits, () => {
      work();
      if (run.hasEnded) return;
      const dueAt = this.#harness.enter('nextTimerAt');
      if (typeof dueAt === 'number') timerAt = dueAt;
      else if (!run.awaitsGrant) run.stop(NEVER_SETTLES);
    });
    return timerAt;
  }

  /** Runs guest code, and records in `run` whatever ends it. */
  #enter(run: RunMonitor, limits: TurnLimits, work: () => void): void {
    this.#run = run;
    this.#checks.limits = limits;
    try {
      try {
        work();
      } catch (error) {
        if (!(error instanceof GuestThrow)) throw error;
        this.#harness.enter('fail', error);
      }
    } catch (error) {
      this.heap.distrustMarks();
      run.stop(faultFor(error));
    }
    if (this.#engine.hasRefusedMemory) run.stop(outOfMemory(run.limits.memoryMb));
    if (this.#hasFailedVerification) run.stop(NOT_AS_MARKED);
    this.#run = this.#checks.limits = undefined;
  }
}

function modulesInBase(spec: PeerSpec): string[] {
  return [
    ...modulesToPreload(spec),
    ...languageModulesFor(spec),
    ...(spec.structured ? ['structured-values'] : []),
  ];
}

function faultFor(error: unknown): Fault {
  if (error instanceof Stop) return error.fault;
  if (error instanceof GuestThrow)
    return { code: 'ERR_THROWN', message: 'the peer threw something unreadable' };
  // Deep native recursion can use up the thread's stack before the engine's own.
  if (error instanceof RangeError && error.message.includes('call stack')) return OUT_OF_STACK;
  return { code: 'ERR_CRASHED', message: `the engine failed: ${messageOf(error)}` };
}
