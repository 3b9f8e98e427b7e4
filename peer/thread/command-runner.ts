/**
 * Carries out commands on one thread: finds or rebuilds the image that a turn starts from, runs the turn,
 * and writes the event that closes it.
 * @module
 */
import type { EventWriter, ThreadEvent } from '../../shared/event-ring.js';
import { OUT_OF_TIME } from '../../shared/faults.js';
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
import { RunMonitor } from '../runtime/run-monitor.js';
import type { HeapImage } from './engine/heap-image.js';
import type { Allowance, Steps } from './vm-timeout.js';
import type { Parking, Waiting } from './parking.js';
import type { Sandbox, TurnLimits } from './sandbox.js';
import { Snapshots } from './snapshots.js';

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

export class CommandRunner {
  sandbox: Sandbox;
  readonly #parking: Parking;
  readonly #events: EventWriter;
  readonly #control: Int32Array;
  readonly #specs = new Map<number, PeerSpec>();
  readonly #snapshots = new Snapshots();
  readonly #emit = (event: RunEvent): void => this.#events.write(event);
  /** The run whose code is in progress, and what to blame if that is cut off. */
  #active: { run: RunMonitor; startedAt: number; fault: Fault } | undefined;
  /** The ticket of the command in progress. */
  #ticket = 0;
  /** That command's closing event, while it is being written. */
  #closing: ThreadEvent | undefined;
  #closedTicket = 0;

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

  /** Does nothing for a command that has been closed. Any other can be taken again, since no turn of it has begun. */
  *take(command: Command, ticket: number): Steps {
    if (ticket === this.#closedTicket) return;
    this.#ticket = ticket;
    if (command.type === 'call') yield* this.#call(command);
    else if (command.type === 'resume') yield* this.#resume(command);
    else yield* this.#load(command);
  }

  /** After the steps were cut off: closes the command if its outcome was known, or fails it if its code was running. */
  recover(): void {
    Atomics.store(this.#control, Control.running, 0);
    this.#snapshots.recover();
    this.#parking.recount();
    if (this.#closing) return this.#close(this.#closing);
    if (!this.#active) return;
    const { run, fault, startedAt } = this.#active;
    this.#parking.drop(run.id);
    run.stop(fault);
    this.#close(run.closingEvent(performance.now() - startedAt));
  }

  /** The first assignment settles the command's outcome, so a timeout anywhere after it only repeats the event. */
  #close(event: ThreadEvent): void {
    this.#closing = event;
    this.#active = undefined;
    this.#events.write(event, this.#ticket);
    this.#closedTicket = this.#ticket;
    this.#closing = undefined;
  }

  *#load(command: LoadCommand): Steps {
    const { spec } = command;
    const run = new RunMonitor(command.run, spec, spec.topLevel, this.#emit);
    this.#parking.vacate(this.sandbox);
    const bytecode = yield* this.#compile(run, run);
    if (!bytecode) return this.#close(run.closingEvent(0));
    yield* this.#turn({ run, origin: undefined }, command, (limits) =>
      this.sandbox.load(run, bytecode, limits),
    );
  }

  *#call(command: CallCommand): Steps {
    this.#parking.vacate(this.sandbox);
    if (!command.isUrgent && this.#parking.isOverBudget) {
      return this.#close({ type: 'deferred', run: command.run });
    }
    const spec = this.#specs.get(command.peer) as PeerSpec;
    const run = new RunMonitor(command.run, spec, command, this.#emit);
    const origin = this.#snapshots.get(spec.id) ?? (yield* this.#rebuild(run));
    if (!origin) return this.#close(run.closingEvent(0));
    const proved = spec.proved?.find(({ name }) => name === command.operation);
    if (proved) {
      return yield* this.#turn({ run, origin }, command, (limits) =>
        this.sandbox.callProved(run, proved, command.input, origin, limits),
      );
    }
    this.sandbox.restore(origin, spec.limits.memoryMb);
    yield* this.#turn({ run, origin }, command, (limits) => this.sandbox.call(run, command, limits));
  }

  *#resume(command: ResumeCommand): Steps {
    const waiting = this.#parking.bringBack(command.run, this.sandbox);
    if (!waiting) return this.#close({ type: 'failed', run: command.run, cpuMs: 0, fault: OUT_OF_TIME });
    yield* this.#turn(waiting, command, (limits) =>
      this.sandbox.resume(waiting.run, command.deliveries, limits),
    );
  }

  *#compile(topLevel: RunMonitor, blamed: RunMonitor): Steps<Uint8Array | undefined> {
    yield compileAllowance(topLevel.spec);
    this.#active = { run: blamed, startedAt: performance.now(), fault: TOO_SLOW_TO_WARM };
    const bytecode = this.sandbox.compile(topLevel);
    this.#active = undefined;
    return bytecode;
  }

  /** Runs the top level again from its record, in silence, for the sake of `call`. */
  *#rebuild(call: RunMonitor): Steps<HeapImage | undefined> {
    const { spec } = call;
    const run = new RunMonitor(call.id, spec, spec.topLevel, () => undefined);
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

  #keepSnapshot(topLevel: RunMonitor): HeapImage | undefined {
    const snapshot = topLevel.hasEnded && !topLevel.hasFailed ? this.sandbox.snapshot(topLevel) : undefined;
    if (snapshot) this.#snapshots.set(topLevel.spec.id, snapshot);
    return snapshot;
  }

  *#turn(waiting: Waiting, { budgetMs }: Command, work: (limits: TurnLimits) => number | undefined): Steps {
    yield { minMs: budgetMs + MIN_OVERRUN_MS, maxMs: budgetMs + MAX_OVERRUN_MS };
    const { run } = waiting;
    const control = this.#control;
    const ticket = this.#ticket;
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
    this.#close(run.closingEvent(cpuMs, timerAt));
  }
}
