/**
 * Carries out the host's commands, one at a time and in order, so that the host knows which is running:
 * the oldest that has no answer yet.
 * @module
 */
import { NEVER_SETTLES } from '../../shared/faults.js';
import { setImmediate } from 'node:timers';
import { announcesTurn, type HostMessage } from '../../shared/process-channel.js';
import {
  DEFAULT_TIME_ZONE,
  LONG_TURN_MS,
  type CallCommand,
  type Delivery,
  type Fault,
  type PeerSpec,
  type ResumeCommand,
} from '../../shared/worker-messages.js';
import { TurnTimer } from '../runtime/turn-timer.js';
import { send } from './output.js';
import type { Sandbox, Steps } from './sandbox.js';
import { StartedRuns, type Placed } from './started-runs.js';

type Queued = Exclude<HostMessage, { type: 'drop' }>;
type TurnCommand = Exclude<Queued, { type: 'define' }>;

const TOP_LEVEL_FAILED: Fault = {
  code: 'ERR_CRASHED',
  message: "the peer's top level failed when it was run again",
};

const REBUILD_DIFFERED: Fault = {
  code: 'ERR_CRASHED',
  message:
    'the call was unloaded to save memory, and behaved differently when it was run again; raise limits.memoryMb',
};

export class CommandRunner {
  #queue: Queued[] = [];
  /** The command that has been taken from the queue, until its turn begins. */
  #next: Queued | undefined;
  readonly #dropped = new Set<Queued>();
  #steps: Steps | undefined;
  #spec!: PeerSpec;
  #runs!: StartedRuns;
  #forLoad: Sandbox | undefined;
  #callCount = 0;
  #timer = new TurnTimer();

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
    this.#runs.remove(run);
    for (const queued of [this.#next, ...this.#queue]) {
      if (queued && 'run' in queued && queued.run === run) this.#dropped.add(queued);
    }
  }

  *#work(): Steps {
    for (let next = this.#queue.shift(); next; next = this.#queue.shift()) {
      if (next.type === 'define') yield* this.#define(next.spec, next.rebuilds);
      else yield* this.#take(next);
      if (this.#queue.length === 0) yield* this.#prepareAhead();
    }
  }

  /** Not after the first call, which for a script is the only one. */
  *#prepareAhead(): Steps {
    const { sandboxes, hasRoomToPrepare } = this.#runs;
    if (this.#callCount < 2 || sandboxes.hasReady || !hasRoomToPrepare) return;
    send({ type: 'preparing' });
    yield* sandboxes.prepare();
    send({ type: 'prepared' });
  }

  *#define(spec: PeerSpec, rebuilds: boolean): Steps {
    // `Date` follows this in every context.
    process.env.TZ = spec.timeZone ?? DEFAULT_TIME_ZONE;
    this.#spec = spec;
    this.#runs = new StartedRuns(spec, (run, fault) =>
      send({ type: 'stopped', run, cpuMs: this.#timer.update().cpuMs, fault }),
    );
    const { sandboxes } = this.#runs;
    if (rebuilds) {
      yield* sandboxes.prepare();
      if (!sandboxes.hasReady) throw new Error(TOP_LEVEL_FAILED.message);
      this.#runs.measureSandbox();
    } else {
      this.#forLoad = sandboxes.createEmpty();
    }
    send({ type: 'ready' });
  }

  /** What comes before the turn is charged to no call. */
  *#take(command: TurnCommand): Steps {
    if (this.#dropped.delete(command)) return send({ type: 'returned', count: 1 });
    this.#runs.makeRoom(command.run);
    if (command.type === 'call' && !command.isUrgent && !this.#runs.takesNewCalls) {
      return send({ type: 'deferred' });
    }
    this.#next = command;
    const fault = yield* this.#prepare(command);
    this.#next = undefined;
    if (this.#dropped.delete(command)) return send({ type: 'returned', count: 1 });
    if (fault) {
      this.#runs.remove(command.run);
      return send({ type: 'failed', run: command.run, cpuMs: 0, fault });
    }

    if (announcesTurn(this.#spec, command)) send({ type: 'began' });
    this.#timer = new TurnTimer();
    this.#runs.peak.start();
    if (command.type === 'call') yield* this.#call(command);
    else if (command.type === 'resume') yield* this.#resume(command);
    else yield* this.#load(command.run, command.now);
  }

  /** Readies the sandbox that the command needs, or gives the reason why there is none. */
  *#prepare({ type, run }: TurnCommand): Steps<Fault | undefined> {
    if (type === 'call') {
      yield* this.#runs.sandboxes.prepare();
      if (!this.#runs.sandboxes.hasReady) return TOP_LEVEL_FAILED;
    } else if (type === 'resume') {
      yield* this.#runs.rebuild(run);
      if (!this.#runs.find(run)) return REBUILD_DIFFERED;
    }
    return undefined;
  }

  *#load(id: number, now: number): Steps {
    const sandbox = this.#forLoad ?? this.#runs.sandboxes.createEmpty();
    this.#forLoad = undefined;
    Object.assign(this.#spec.topLevel, { now, deliveries: [] });
    const placed = this.#runs.add(id, this.#spec.topLevel, sandbox);
    sandbox.open(placed.run);
    yield* sandbox.load(placed.run);
    yield* this.#closeTurn(placed, []);
  }

  *#call(command: CallCommand): Steps {
    const { sandboxes } = this.#runs;
    this.#callCount++;
    const placed = this.#runs.add(command.run, command, (yield* sandboxes.take()) as Sandbox);
    yield* sandboxes.call(placed.sandbox, placed.run, command);
    yield* this.#closeTurn(placed, []);
  }

  *#resume({ run: id, deliveries }: ResumeCommand): Steps {
    const placed = this.#runs.find(id) as Placed;
    if (placed.run.monitor.isTopLevel) this.#spec.topLevel.deliveries.push(...deliveries);
    yield* placed.sandbox.deliver(placed.run, deliveries);
    yield* this.#closeTurn(placed, deliveries);
  }

  *#closeTurn({ run, sandbox }: Placed, deliveries: Delivery[]): Steps {
    const { monitor } = run;
    run.timerAt = monitor.hasEnded ? undefined : sandbox.nextTimerAt(run);
    const woken = sandbox.takeWoken().filter((other) => other !== run);
    yield* sandbox.runJobs();
    // Where calls share a module, another may yet settle the promise.
    const canGoOn = run.timerAt !== undefined || monitor.awaitsGrant || this.#spec.sharesState;
    if (!monitor.hasEnded && !canGoOn) monitor.stop(NEVER_SETTLES);

    // The host measures the turn's wall time itself.
    const { cpuMs } = this.#timer.update();
    const event = monitor.closingEvent(cpuMs, run.timerAt);
    event.memoryBytes = this.#runs.peak.read();
    if (event.type === 'waiting') this.#runs.noteTurn(event.run, deliveries, cpuMs);
    else this.#runs.remove(event.run);
    for (const other of woken) send({ type: 'woken', run: other.monitor.id });
    send(event);
    if (event.type === 'loaded') {
      this.#runs.sandboxes.keep(sandbox);
      this.#runs.measureSandbox();
    }

    // Other peers may be waiting for a share of the machine, and only the host knows.
    if (cpuMs < LONG_TURN_MS || this.#queue.length === 0) return;
    send({ type: 'returned', count: this.#queue.length });
    this.#queue = [];
    this.#dropped.clear();
  }
}
