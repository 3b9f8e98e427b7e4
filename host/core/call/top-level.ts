/**
 * The first run of a module's top level. What it depended on is kept in the peer's spec, so that any
 * worker can later arrive at the same snapshot without the host.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import {
  deliveryLength,
  type Arrival,
  type CallStart,
  type Command,
  type Fault,
  type GrantEvent,
  type PeerSpec,
  type TurnBudget,
} from '../../../shared/worker-messages.js';
import { locationOf } from '../../support/source-location.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import { LiveRun } from './live-run.js';
import { brokenWorker, type Outcome } from './machine/events.js';
import type { RunMachine } from './machine/machine.js';
import { UNBOUNDED_LOG } from './machine/run-log.js';
import { roundMs, type TimeLimits } from './machine/time-budget.js';
import { withLocationOf } from './thrown.js';

/** Of the list of a module's operations and their grants, in characters. The host reads it in one go. */
const MAX_LIST_LENGTH = BYTES_PER_MB;

/** Of the inputs and answers of a top level's slow tasks, in characters. Every worker that runs the peer is sent them. */
const MAX_TASKS_LENGTH = 8 * BYTES_PER_MB;

/** Completes the spec of a peer whose top level has succeeded. */
export function keepTopLevel({ topLevel }: PeerSpec, { progress, time }: RunMachine): void {
  topLevel.deliveries = progress.log.turns.flat();
  if (progress.hasRequestedGrant) topLevel.requests = progress.log.requests;
  topLevel.cpuMs = time.cpuMs;
}

class TopLevel extends LiveRun {
  readonly isUrgent = true;
  #operations: unknown[] = [];
  #tasksLength = 0;

  constructor(
    peer: LoadedPeer,
    limits: TimeLimits,
    readonly resolve: (operations: unknown[]) => void,
    readonly reject: (error: PeerwardError) => void,
  ) {
    // Timers add to its log only within its time limit, and slow tasks have a limit of their own.
    super(peer, peer.policy, limits, UNBOUNDED_LOG);
  }

  begin(): void {
    try {
      this.reserve(this.peer.spec.code.length);
      this.send({ type: 'ready' });
    } catch (error) {
      this.fail(error as PeerwardError);
    }
  }

  protected startCommand({ seed, now }: CallStart, budget: TurnBudget): Command {
    const { spec, code } = this.peer;
    // A worker may have been told the seed before the command was put back.
    spec.topLevel.seed ||= seed;
    if (spec.topLevel.now !== now) code.loadedAt = this.machine.time.now;
    spec.topLevel.now = now;
    return { type: 'load', run: this.id, peer: spec.id, ...budget, spec };
  }

  protected override request(request: GrantEvent): void {
    this.#countTaskText(request.input.length);
    super.request(request);
  }

  override deliver(arrival: Arrival): void {
    this.#countTaskText(deliveryLength(arrival));
    super.deliver(arrival);
  }

  #countTaskText(length: number): void {
    if ((this.#tasksLength += length) <= MAX_TASKS_LENGTH) return;
    const problem =
      "the top level's slow operations, such as deriving a key, have more than 8 MiB of input and output";
    throw new PeerwardError('ERR_LOAD', `${problem}; do that work in an operation`);
  }

  protected requestGrant(): never {
    throw brokenWorker('asked for a grant at the top level');
  }

  protected readOutcome(outcome: Outcome): undefined {
    if (outcome.type === 'failed') throw this.#loadError(outcome.fault);
    if (outcome.type !== 'loaded') throw brokenWorker('answered out of turn');
    if (!this.peer.spec.describes && outcome.operations.length > MAX_LIST_LENGTH) {
      const problem = "the names of the module's functions and their grants take more than 1 MiB";
      throw new PeerwardError('ERR_LOAD', `${problem}; export fewer`);
    }
    const operations: unknown = JSON.parse(outcome.operations);
    if (Array.isArray(operations)) this.#operations = operations;
    keepTopLevel(this.peer.spec, this.machine);
    this.send({ type: 'ended' });
  }

  protected settle(error: PeerwardError | undefined): void {
    if (!error) return this.resolve(this.#operations);
    error.logs = this.peer.redactLogs(this.machine.progress.logs);
    error.loadCpuMs = roundMs(this.machine.time.cpuMs);
    this.reject(error);
  }

  #loadError(fault: Fault): PeerwardError {
    const error = this.errorFor(fault);
    if (error.code !== 'ERR_THROWN') return error;
    const location = locationOf(error);
    const place = location ? `${location.file}:${location.line}:${location.column}` : 'the top level';
    const { cause } = error;
    return withLocationOf(new PeerwardError('ERR_LOAD', `${place}: ${error.message}`, { cause }), cause);
  }
}

/** Resolves to what the sandbox says of the peer's operations, unchecked. */
export function runTopLevel(peer: LoadedPeer, limits: TimeLimits): Promise<unknown[]> {
  return new Promise((resolve, reject) => new TopLevel(peer, limits, resolve, reject).begin());
}
