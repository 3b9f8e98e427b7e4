/**
 * Carries out commands on one thread: finds or rebuilds the image that a turn starts from, runs the turn,
 * and writes the event that closes it.
 * @module
 */
import { LRUCache } from 'lru-cache';
import type { EventWriter } from '../../shared/event-ring.js';
import { OUT_OF_TIME } from '../../shared/faults.js';
import { BYTES_PER_MB } from '../../shared/limits.js';
import { Control } from '../../shared/thread-channel.js';
import type {
  CallCommand,
  Command,
  Fault,
  LoadCommand,
  PeerSpec,
  ResumeCommand,
  RunEvent,
} from '../../shared/worker-messages.js';
import { readCall } from '../received-call.js';
import { WorkerRun } from '../worker-run.js';
import type { HeapImage } from './engine/heap-image.js';
import type { Allowance, Steps } from './guard.js';
import type { Parking, Waiting } from './parking.js';
import type { Sandbox, TurnLimits } from './sandbox.js';

/** Snapshots that one thread keeps. One that falls out is rebuilt from its peer's top level. */
const SNAPSHOT_CACHE_BYTES = 256 * BYTES_PER_MB;

/** Counted for each snapshot beside its bytes, for the views that describe it. */
const SNAPSHOT_OVERHEAD_BYTES = 16 * 1024;

/** A turn is cut off this long after its budget at the earliest, so the interrupt gets there first. */
const MIN_OVERRUN_MS = 3;
const MAX_OVERRUN_MS = 35;

const MAX_WARM_UP_MS = 60_000;

const TOO_SLOW_TO_WARM: Fault = {
  code: 'ERR_TIMEOUT',
  message: 'the bundle took too long to compile or start',
};

/** Compiling is not charged to the peer. A second, and 5 ms for each KB, is many times what it needs. */
function compileAllowance({ code }: PeerSpec): Allowance {
  return { minMs: Math.min(1000 + code.length / 200, MAX_WARM_UP_MS / 2), maxMs: MAX_WARM_UP_MS };
}

/** The top level will take the same steps as it did the first time, though perhaps on a busier machine. */
function rebuildAllowance({ topLevel }: PeerSpec): Allowance {
  const minMs = 2000 + 10 * topLevel.cpuMs;
  return { minMs, maxMs: 3 * minMs };
}

const NO_LIMITS: TurnLimits = { deadline: Infinity, isAborted: () => false };

export class Turns {
  sandbox: Sandbox;
  readonly #parking: Parking;
  readonly #events: EventWriter;
  readonly #control: Int32Array;
  readonly #specs = new Map<number, PeerSpec>();
  readonly #snapshots = new LRUCache<number, HeapImage>({
    maxSize: SNAPSHOT_CACHE_BYTES,
    sizeCalculation: (image) => Math.min(image.ownBytes + SNAPSHOT_OVERHEAD_BYTES, SNAPSHOT_CACHE_BYTES),
  });
  readonly #emit = (event: RunEvent): void => this.#events.write(event);
  /** The run whose code is in progress, and what to blame if that is cut off. */
  #active: { run: WorkerRun; startedAt: number; fault: Fault } | undefined;

  constructor(sandbox: Sandbox, parking: Parking, events: EventWriter, control: Int32Array) {
    this.sandbox = sandbox;
    this.#parking = parking;
    this.#events = events;
    this.#control = control;
  }

  define(spec: PeerSpec): void {
    this.#specs.set(spec.id, spec);
  }

  forget(peer: number): void {
    this.#specs.delete(peer);
    this.#snapshots.delete(peer);
  }

  take(command: Command, ticket: number): Steps {
    if (command.type === 'call') return this.#call(command, ticket);
    return command.type === 'resume' ? this.#resume(command, ticket) : this.#load(command, ticket);
  }

  /** After the steps were cut off: fails the run that was to blame, and says whether there was one. */
  failOverrun(): boolean {
    const active = this.#active;
    if (!active) return false;
    this.#active = undefined;
    Atomics.store(this.#control, Control.running, 0);
    this.#parking.drop(active.run.id);
    active.run.stop(active.fault);
    this.#events.write(active.run.closingEvent(performance.now() - active.startedAt));
    return true;
  }

  *#load(command: LoadCommand, ticket: number): Steps {
    const { spec } = command;
    const run = new WorkerRun(command.run, spec, spec.topLevel, this.#emit);
    this.#parking.vacate(this.sandbox);
    const bytecode = yield* this.#compile(run, run);
    if (!bytecode) return this.#events.write(run.closingEvent(0));
    yield* this.#turn({ run, origin: undefined }, command, ticket, (limits) =>
      this.sandbox.load(run, bytecode, limits),
    );
  }

  *#call(command: CallCommand, ticket: number): Steps {
    this.#parking.vacate(this.sandbox);
    if (!command.nested && this.#parking.isOverBudget) {
      return this.#events.write({ type: 'deferred', run: command.run });
    }
    const spec = this.#specs.get(command.peer) as PeerSpec;
    const call = readCall(command);
    const run = new WorkerRun(command.run, spec, command, this.#emit, call);
    const origin = this.#snapshots.get(spec.id) ?? (yield* this.#rebuild(run));
    if (!origin) return this.#events.write(run.closingEvent(0));
    const proved = spec.proved?.find(({ name }) => name === call.operation);
    if (proved) {
      return yield* this.#turn({ run, origin }, command, ticket, (limits) =>
        this.sandbox.callProved(run, proved, call.input, origin, limits),
      );
    }
    this.sandbox.restore(origin, spec.limits.memoryMb);
    yield* this.#turn({ run, origin }, command, ticket, (limits) => this.sandbox.call(run, call, limits));
  }

  *#resume(command: ResumeCommand, ticket: number): Steps {
    const waiting = this.#parking.bringBack(command.run, this.sandbox);
    if (!waiting)
      return this.#events.write({ type: 'failed', run: command.run, cpuMs: 0, fault: OUT_OF_TIME });
    yield* this.#turn(waiting, command, ticket, (limits) =>
      this.sandbox.resume(waiting.run, command.deliveries, limits),
    );
  }

  *#compile(topLevel: WorkerRun, blamed: WorkerRun): Steps<Uint8Array | undefined> {
    yield compileAllowance(topLevel.spec);
    this.#active = { run: blamed, startedAt: performance.now(), fault: TOO_SLOW_TO_WARM };
    const bytecode = this.sandbox.compile(topLevel);
    this.#active = undefined;
    return bytecode;
  }

  /** Runs the top level again from its record, in silence, for the sake of `call`. */
  *#rebuild(call: WorkerRun): Steps<HeapImage | undefined> {
    const { spec } = call;
    const run = new WorkerRun(call.id, spec, spec.topLevel, () => undefined);
    const bytecode = yield* this.#compile(run, call);
    yield rebuildAllowance(spec);
    this.#active = { run: call, startedAt: performance.now(), fault: TOO_SLOW_TO_WARM };
    if (bytecode) this.sandbox.load(run, bytecode, NO_LIMITS);
    if (!run.hasEnded) this.sandbox.resume(run, spec.topLevel.deliveries, NO_LIMITS);
    const snapshot = this.#keepSnapshot(run);
    this.#active = undefined;
    if (!snapshot)
      call.stop({ code: 'ERR_CRASHED', message: "the peer's top level failed when it was run again" });
    return snapshot;
  }

  #keepSnapshot(topLevel: WorkerRun): HeapImage | undefined {
    const snapshot = topLevel.hasEnded && !topLevel.hasFailed ? this.sandbox.snapshot(topLevel) : undefined;
    if (snapshot) this.#snapshots.set(topLevel.spec.id, snapshot);
    return snapshot;
  }

  *#turn(
    waiting: Waiting,
    { budgetMs }: Command,
    ticket: number,
    work: (limits: TurnLimits) => number | undefined,
  ): Steps {
    yield { minMs: budgetMs + MIN_OVERRUN_MS, maxMs: budgetMs + MAX_OVERRUN_MS };
    const { run } = waiting;
    const control = this.#control;
    const startedAt = performance.now();
    this.#active = { run, startedAt, fault: OUT_OF_TIME };
    Atomics.store(control, Control.running, ticket);
    const timerAt = work({
      deadline: startedAt + budgetMs,
      isAborted: () => Atomics.load(control, Control.aborted) === ticket,
    });
    const cpuMs = performance.now() - startedAt;
    Atomics.store(control, Control.running, 0);

    if (run.isTopLevel) this.#keepSnapshot(run);
    if (run.hasEnded) this.#parking.drop(run.id);
    else this.#parking.keep(waiting);
    this.#events.write(run.closingEvent(cpuMs, timerAt));
    this.#active = undefined;
  }
}
