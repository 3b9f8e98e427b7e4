/**
 * Carries out the host's commands, one at a time and in order, so that the host knows which is running:
 * the oldest that has no answer yet.
 * @module
 */
import { setImmediate } from 'node:timers';
import { announcesTurn, type HostMessage } from '../../shared/process-channel.js';
import {
  LONG_TURN_MS,
  type CallCommand,
  type CallStart,
  type Fault,
  type PeerSpec,
  type ResumeCommand,
} from '../../shared/worker-messages.js';
import { RunMonitor } from '../runtime/run-monitor.js';
import { send } from './output.js';
import type { Run, Sandbox, Steps } from './sandbox.js';
import { Sandboxes } from './sandboxes.js';

type Queued = Exclude<HostMessage, { type: 'drop' }>;
type TurnCommand = Exclude<Queued, { type: 'define' }>;

/** A run that has started, and where. */
interface Started {
  run: Run;
  sandbox: Sandbox;
}

const NEVER_SETTLES: Fault = {
  code: 'ERR_TIMEOUT',
  message: 'the peer awaits a promise that can never settle: no grant call or timer is pending',
};

const TOP_LEVEL_FAILED: Fault = {
  code: 'ERR_CRASHED',
  message: "the peer's top level failed when it was run again",
};

export class CommandRunner {
  #queue: Queued[] = [];
  /** The command that has been taken from the queue, until its turn begins. */
  #next: Queued | undefined;
  readonly #dropped = new Set<Queued>();
  readonly #started = new Map<number, Started>();
  #steps: Steps | undefined;
  #spec!: PeerSpec;
  #sandboxes!: Sandboxes;
  #forLoad: Sandbox | undefined;
  #callCount = 0;
  #turnStartedAt = 0;

  receive(message: HostMessage): void {
    if (message.type === 'drop') return this.#drop(message.run);
    this.#queue.push(message);
    if (this.#steps) return;
    this.#steps = this.#work();
    setImmediate(this.#advance);
  }

  readonly #advance = (): void => {
    if (this.#steps?.next().done) this.#steps = undefined;
    else setImmediate(this.#advance);
  };

  #drop(run: number): void {
    this.#close(run);
    for (const queued of [this.#next, ...this.#queue]) {
      if (queued && 'run' in queued && queued.run === run) this.#dropped.add(queued);
    }
  }

  #close(run: number): void {
    this.#started.get(run)?.sandbox.close(run);
    this.#started.delete(run);
  }

  *#work(): Steps {
    for (let next = this.#queue.shift(); next; next = this.#queue.shift()) {
      if (next.type === 'define') yield* this.#define(next.spec, next.rebuilds);
      else yield* this.#take(next);
      // Not after the first call, which for a script is the only one.
      if (this.#queue.length === 0 && this.#callCount > 1) yield* this.#sandboxes.prepare();
    }
  }

  *#define(spec: PeerSpec, rebuilds: boolean): Steps {
    // `Date` follows this in every context.
    process.env.TZ = spec.timeZone ?? 'UTC';
    this.#spec = spec;
    this.#sandboxes = new Sandboxes(spec);
    if (rebuilds) yield* this.#sandboxes.prepare();
    else this.#forLoad = this.#sandboxes.createEmpty();
    if (rebuilds && !this.#sandboxes.hasReady) throw new Error(TOP_LEVEL_FAILED.message);
    send({ type: 'ready' });
  }

  /** What comes before the turn is charged to no call. */
  *#take(command: TurnCommand): Steps {
    this.#next = command;
    if (command.type === 'call' && !this.#dropped.has(command)) yield* this.#sandboxes.prepare();
    this.#next = undefined;
    if (this.#dropped.delete(command)) return send({ type: 'returned', count: 1 });
    if (command.type === 'call' && !this.#sandboxes.hasReady) {
      return send({ type: 'failed', run: command.run, cpuMs: 0, fault: TOP_LEVEL_FAILED });
    }

    if (announcesTurn(this.#spec, command)) send({ type: 'began' });
    this.#turnStartedAt = performance.now();
    if (command.type === 'call') yield* this.#closeTurn(yield* this.#call(command));
    else if (command.type === 'resume') yield* this.#closeTurn(yield* this.#resume(command));
    else yield* this.#closeTurn(yield* this.#load(command.run, command.now));
  }

  #start(id: number, start: CallStart, sandbox: Sandbox): Started {
    const onStop = (fault: Fault): void =>
      send({ type: 'stopped', run: id, cpuMs: performance.now() - this.#turnStartedAt, fault });
    const started = { run: { monitor: new RunMonitor(id, this.#spec, start, send), onStop }, sandbox };
    this.#started.set(id, started);
    return started;
  }

  *#load(id: number, now: number): Steps<Started> {
    const sandbox = this.#forLoad ?? this.#sandboxes.createEmpty();
    this.#forLoad = undefined;
    Object.assign(this.#spec.topLevel, { now, deliveries: [] });
    const started = this.#start(id, this.#spec.topLevel, sandbox);
    sandbox.open(started.run);
    yield* sandbox.load(started.run);
    return started;
  }

  *#call(command: CallCommand): Steps<Started> {
    this.#callCount++;
    const started = this.#start(command.run, command, (yield* this.#sandboxes.take()) as Sandbox);
    yield* this.#sandboxes.call(started.sandbox, started.run, command);
    return started;
  }

  *#resume({ run: id, deliveries }: ResumeCommand): Steps<Started> {
    const started = this.#started.get(id) as Started;
    if (started.run.monitor.isTopLevel) this.#spec.topLevel.deliveries.push(...deliveries);
    yield* started.sandbox.deliver(started.run, deliveries);
    return started;
  }

  *#closeTurn({ run, sandbox }: Started): Steps {
    const { monitor } = run;
    run.timerAt = monitor.hasEnded ? undefined : sandbox.nextTimerAt(run);
    const woken = sandbox.takeWoken();
    yield* sandbox.runJobs();
    // Where calls share a module, another may yet settle the promise.
    const canGoOn = run.timerAt !== undefined || monitor.awaitsGrant || this.#spec.sharesState;
    if (!monitor.hasEnded && !canGoOn) monitor.stop(NEVER_SETTLES);

    const cpuMs = performance.now() - this.#turnStartedAt;
    const event = monitor.closingEvent(cpuMs, run.timerAt);
    if (event.type !== 'waiting') this.#close(event.run);
    if (event.type === 'loaded') this.#sandboxes.keep(sandbox);
    for (const other of woken) send({ type: 'woken', run: other.monitor.id });
    send(event);

    // Other peers may be waiting for a share of the machine, and only the host knows.
    if (cpuMs < LONG_TURN_MS || this.#queue.length === 0) return;
    send({ type: 'returned', count: this.#queue.length });
    this.#queue = [];
    this.#dropped.clear();
  }
}
