/**
 * Carries out the host's commands, one at a time and in order, so that the host knows which is running:
 * the oldest that has no answer yet.
 * @module
 */
import { setImmediate } from 'node:timers';
import type { BundleMain } from '../../shared/bundle-format.js';
import type { HostMessage } from '../../shared/process-channel.js';
import { mayHoldBytes } from '../../shared/values/decode.js';
import {
  LONG_TURN_MS,
  type Delivery,
  type PeerSpec,
  type CallCommand,
  type CallStart,
} from '../../shared/worker-messages.js';
import { fromTexts } from '../guest/contract/proved.js';
import type { Operation, Operations } from '../guest/operations.js';
import { RunMonitor } from '../runtime/run-monitor.js';
import { send } from './output.js';
import { evaluateProved } from './realm/proved-scope.js';
import type { Realm } from './realm/realm.js';
import type { RunEntry, Runs } from './runs.js';

type Queued = Exclude<HostMessage, { type: 'drop' }>;

/**
 * Each yield lets Node run the peer's pending jobs, report the rejections that nobody handled, and read what
 * the host has sent meanwhile.
 */
type Steps = Generator<void, void>;

/** No run of the host's has this id. */
const REBUILD_RUN = 0;

export class CommandRunner {
  readonly #runs: Runs;
  readonly #realm: Realm;
  #queue: Queued[] = [];
  readonly #dropped = new Set<Queued>();
  #steps: Steps | undefined;
  #spec!: PeerSpec;
  #main!: BundleMain;
  #operations: Operations | undefined;
  #proved = new Map<string, Operation>();
  #turnStartedAt = 0;

  constructor(runs: Runs, realm: Realm) {
    this.#runs = runs;
    this.#realm = realm;
  }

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
    this.#runs.close(run);
    for (const queued of this.#queue) if ('run' in queued && queued.run === run) this.#dropped.add(queued);
  }

  *#work(): Steps {
    for (let next = this.#queue.shift(); next; next = this.#queue.shift()) {
      if (next.type === 'define') yield* this.#define(next.spec, next.rebuilds);
      else if (this.#dropped.delete(next)) send({ type: 'returned', count: 1 });
      else yield* this.#turn(next);
    }
  }

  *#define(spec: PeerSpec, rebuilds: boolean): Steps {
    this.#spec = spec;
    this.#main = this.#realm.compile(spec);
    this.#proved = new Map(spec.proved?.map((proved) => [proved.name, fromTexts(proved, evaluateProved)]));
    if (rebuilds) {
      const run = this.#runs.open(new RunMonitor(REBUILD_RUN, spec, spec.topLevel, ignore), ignore);
      yield* this.#load(run);
      yield* this.#deliver(run, spec.topLevel.deliveries);
      this.#runs.close(REBUILD_RUN);
      if (!this.#operations) throw new Error("the peer's top level failed when it was run again");
    }
    send({ type: 'ready' });
  }

  *#turn(command: Exclude<Queued, { type: 'define' }>): Steps {
    this.#turnStartedAt = performance.now();
    let run: RunEntry;
    if (command.type === 'resume') {
      run = this.#runs.find(command.run) as RunEntry;
      yield* this.#deliver(run, command.deliveries);
    } else if (command.type === 'call') {
      yield* this.#call((run = this.#open(command.run, command)), command);
    } else {
      this.#spec.topLevel.now = command.now;
      yield* this.#load((run = this.#open(command.run, this.#spec.topLevel)));
    }
    this.#closeTurn(run);
  }

  #open(id: number, start: CallStart): RunEntry {
    return this.#runs.open(new RunMonitor(id, this.#spec, start, send), (fault) =>
      send({ type: 'stopped', run: id, cpuMs: performance.now() - this.#turnStartedAt, fault }),
    );
  }

  *#load(run: RunEntry): Steps {
    const { describes } = run.worker.spec;
    this.#runs.enter(run, () => {
      void run.guest.load(this.#main, ignore, describes, (found) => (this.#operations = found));
    });
    yield;
  }

  *#call(run: RunEntry, { operation, input }: CallCommand): Steps {
    const found = this.#operations?.[operation];
    const proved = this.#proved.get(operation);
    const isPlain = !mayHoldBytes(input);
    this.#runs.enter(run, () => {
      run.guest.call(proved ?? (found as Operation), input, isPlain);
      const held = proved && run.worker.holdEnding();
      if (held) run.guest.review(found, input, isPlain, held.output);
    });
    yield* this.#runJobs(run);
  }

  *#deliver(run: RunEntry, deliveries: readonly Delivery[]): Steps {
    const { worker, guest } = run;
    for (const delivery of deliveries) {
      worker.receive(delivery);
      let hasMore = true;
      while (hasMore && !worker.hasEnded && this.#runs.find(worker.id)) {
        this.#runs.enter(run, () => {
          hasMore = delivery.kind === 'timer' && guest.fireTimer(delivery.now);
          if (delivery.kind === 'failure') guest.failGrant(delivery.grant, delivery.failure);
          if (delivery.kind === 'answer') {
            guest.answerGrant(delivery.grant, delivery.value, !mayHoldBytes(delivery.value));
          }
        });
        yield* this.#runJobs(run);
      }
    }
  }

  *#runJobs({ worker, guest }: RunEntry): Steps {
    yield;
    worker.endIfFinished((deadline) => guest.tryToEnd(deadline));
  }

  #closeTurn(run: RunEntry): void {
    const cpuMs = performance.now() - this.#turnStartedAt;
    run.timerAt = run.guest.timers.nextDueAt();
    const event = run.worker.closingEvent(cpuMs, run.timerAt);
    if (event.type !== 'waiting') this.#runs.close(event.run);
    for (const { worker } of this.#runs.takeWoken()) send({ type: 'woken', run: worker.id });
    send(event);

    // Other peers may be waiting for a share of the machine, and only the host knows.
    if (cpuMs < LONG_TURN_MS || this.#queue.length === 0) return;
    send({ type: 'returned', count: this.#queue.length });
    this.#queue = [];
    this.#dropped.clear();
  }
}

function ignore(): void {}
