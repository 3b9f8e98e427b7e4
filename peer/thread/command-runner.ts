/**
 * Carries out commands on one thread: finds or rebuilds the image that a turn starts from, runs the turn,
 * and gives the event that closes it.
 * @module
 */
import type { ThreadEvent } from '../../shared/event-ring.js';
import { OUT_OF_TIME, outOfMemory } from '../../shared/faults.js';
import { BYTES_PER_MB } from '../../shared/limits.js';
import { Control, type ThreadLink } from '../../shared/thread-channel.js';
import type {
  CallCommand,
  Command,
  Fault,
  LoadCommand,
  PeerSpec,
  ResumeCommand,
} from '../../shared/worker-messages.js';
import { RunMonitor } from '../runtime/run-monitor.js';
import { openThreadClock, TurnTimer } from '../runtime/turn-timer.js';
import type { HeapImage } from './engine/heap-image.js';
import type { TurnLimits } from './limit-checks.js';
import type { Parking } from './parking.js';
import type { Sandbox } from './sandbox.js';
import { Snapshots } from './snapshots.js';

/** Compiling is not charged to the peer, and the largest bundle takes a few seconds. */
const MAX_COMPILE_MS = 60_000;

const TOO_SLOW_TO_WARM: Fault = {
  code: 'ERR_TIMEOUT',
  message: 'the bundle took too long to compile or start',
};

const FAILED_AGAIN: Fault = {
  code: 'ERR_CRASHED',
  message: "the peer's top level failed when it was run again",
};

/** For work that is charged to no call. */
function warmUpLimits(ms: number): TurnLimits {
  return { timer: new TurnTimer(ms), isAborted: () => false, fault: TOO_SLOW_TO_WARM };
}

/** The top level will take the same steps as it did the first time, though perhaps on a busier machine. */
function rebuildLimits({ topLevel }: PeerSpec): TurnLimits {
  return warmUpLimits(6000 + 30 * topLevel.cpuMs);
}

export class CommandRunner {
  sandbox: Sandbox;
  readonly #parking: Parking;
  readonly #emit: (event: ThreadEvent) => void;
  readonly #control: Int32Array;
  readonly #specs = new Map<number, PeerSpec>();
  readonly #snapshots: Snapshots;
  /** The ticket of the command in progress. */
  #ticket = 0;
  readonly #isAborted = (): boolean => Atomics.load(this.#control, Control.aborted) === this.#ticket;

  /** `emit` takes the events that come in the middle of a turn. */
  constructor(
    sandbox: Sandbox,
    parking: Parking,
    emit: (event: ThreadEvent) => void,
    link: ThreadLink<unknown>,
  ) {
    this.sandbox = sandbox;
    this.#parking = parking;
    this.#emit = emit;
    this.#control = link.control;
    Atomics.store(link.control, Control.threadId, openThreadClock());
    this.#snapshots = new Snapshots(link.snapshotBytes, link.control, emit);
  }

  define(spec: PeerSpec): void {
    this.#specs.set(spec.id, spec);
  }

  forget(peer: number): void {
    this.#specs.delete(peer);
    this.#snapshots.delete(peer);
  }

  take(command: Command, ticket: number): ThreadEvent {
    this.#ticket = ticket;
    if (command.type === 'call') return this.#call(command);
    return command.type === 'resume' ? this.#resume(command) : this.#load(command);
  }

  #load(command: LoadCommand): ThreadEvent {
    const { spec } = command;
    const run = new RunMonitor(command.run, spec, spec.topLevel, this.#emit);
    this.#parking.vacate(this.sandbox);
    const bytecode = this.sandbox.compile(run, warmUpLimits(MAX_COMPILE_MS));
    if (!bytecode) return run.closingEvent(0);
    return this.#turn(run, command, (limits) => this.sandbox.load(run, bytecode, limits));
  }

  #call(command: CallCommand): ThreadEvent {
    this.#parking.vacate(this.sandbox);
    if (!command.isUrgent && !this.#parking.hasRoomFor(command.peer))
      return { type: 'deferred', run: command.run };
    const spec = this.#specs.get(command.peer) as PeerSpec;
    const run = new RunMonitor(command.run, spec, command, this.#emit);
    const origin = this.#snapshots.get(spec.id) ?? this.#rebuild(run);
    if (!origin) return run.closingEvent(0);
    const proved = spec.proved?.find(({ name }) => name === command.operation);
    if (proved) {
      return this.#turn(run, command, (limits) =>
        this.sandbox.callProved(run, proved, command.input, origin, limits),
      );
    }
    const { memoryMb } = run.limits;
    this.sandbox.restore(origin, memoryMb);
    if (memoryMb < spec.limits.memoryMb && this.sandbox.heap.usedBytes > memoryMb * BYTES_PER_MB)
      return { type: 'failed', run: run.id, cpuMs: 0, fault: outOfMemory(memoryMb) };
    return this.#turn(run, command, (limits) => this.sandbox.call(run, command, limits));
  }

  #resume(command: ResumeCommand): ThreadEvent {
    const run = this.#parking.bringBack(command.run, this.sandbox);
    if (!run) return { type: 'failed', run: command.run, cpuMs: 0, fault: OUT_OF_TIME };
    return this.#turn(run, command, (limits) => this.sandbox.resume(run, command.deliveries, limits));
  }

  /** Runs the top level again from its record, in silence, for the sake of `call`. */
  #rebuild(call: RunMonitor): HeapImage | undefined {
    const { spec } = call;
    Atomics.add(this.#control, Control.rebuilds, 1);
    const run = new RunMonitor(call.id, spec, spec.topLevel, () => undefined);
    const bytecode = this.sandbox.compile(run, warmUpLimits(MAX_COMPILE_MS));
    const limits = rebuildLimits(spec);
    if (bytecode) this.sandbox.load(run, bytecode, limits);
    if (!run.hasEnded) this.sandbox.resume(run, spec.topLevel.deliveries, limits);
    const snapshot = this.#keepSnapshot(run, limits);
    if (!snapshot) call.stop(run.fault === TOO_SLOW_TO_WARM ? TOO_SLOW_TO_WARM : FAILED_AGAIN);
    return snapshot;
  }

  #keepSnapshot(topLevel: RunMonitor, limits: TurnLimits): HeapImage | undefined {
    const snapshot =
      topLevel.hasEnded && !topLevel.hasFailed ? this.sandbox.snapshot(topLevel, limits) : undefined;
    if (snapshot) this.#snapshots.set(topLevel.spec.id, snapshot);
    return snapshot;
  }

  #turn(
    run: RunMonitor,
    { budgetMs, cpuBudgetMs }: Command,
    work: (limits: TurnLimits) => number | undefined,
  ): ThreadEvent {
    const timer = new TurnTimer(budgetMs, cpuBudgetMs);
    const limits = { timer, isAborted: this.#isAborted };
    Atomics.store(this.#control, Control.running, this.#ticket);
    const timerAt = work(limits);
    const { cpuMs, wallMs } = timer.update();
    Atomics.store(this.#control, Control.running, 0);

    if (run.isTopLevel) this.#keepSnapshot(run, limits);
    if (run.hasEnded) this.#parking.drop(run.id);
    else this.#parking.keep(run);
    const event = run.closingEvent(cpuMs, timerAt);
    event.wallMs = wallMs;
    // The heap's end never moves back within a run.
    event.memoryBytes = this.sandbox.heap.usedBytes;
    return event;
  }
}
