/**
 * Performs the effects of a run's state machine, and feeds it events from the clock, the dispatcher and the worker.
 * A call, a top level and an offline run each extend it with what their first command and their outcome mean.
 * @module
 */
import { clearTimeout, setTimeout } from 'node:timers';
import { PeerwardError } from '../../../shared/errors.js';
import type { LogEntry } from '../../../shared/receipt.js';
import {
  deliveryLength,
  isClosing,
  type Arrival,
  type CallStart,
  type Command,
  type Delivery,
  type GrantEvent,
  type RunEvent,
  type TurnBudget,
} from '../../../shared/worker-messages.js';
import type { Scheduled } from '../scheduling/dispatcher.js';
import { PacedSteps, type Step } from '../scheduling/paced-steps.js';
import { UnpausedTimer, whenPausesAreKnown } from '../scheduling/pauses.js';
import type { PeerTraffic } from '../scheduling/peer-traffic.js';
import type { Lane } from '../seams/pool.js';
import { GrantMemory } from './grant-memory.js';
import { brokenWorker, type Effect, type MachineEvent, type Outcome } from './machine/events.js';
import { RunMachine, type MachineSettings } from './machine/machine.js';

/** Work on less text than this takes about as long as work on this much. */
const MIN_PACED_LENGTH = 2048;

let lastRunId = 0;

/** How much text the host must decode to read an outcome. */
function lengthOf(outcome: Outcome): number {
  if (outcome.type === 'failed') return outcome.fault.thrown?.length ?? 0;
  return outcome.type === 'loaded' ? outcome.operations.length : outcome.output.length;
}

export abstract class RunDriver implements Scheduled {
  readonly id = ++lastRunId;
  lane: Lane | undefined;
  command: Command | undefined;
  protected readonly machine: RunMachine;
  readonly #traffic: PeerTraffic;
  readonly #memoryMb: number;
  /** The size of its input, if it has a place in the backlog. */
  #backlogLength: number | undefined;
  #isInBacklog = false;
  #timer: NodeJS.Timeout | undefined;
  #limitTimer: UnpausedTimer | undefined;
  /** Most calls never need these two. */
  #steps: PacedSteps | undefined;
  #grantMemory: GrantMemory | undefined;

  constructor(traffic: PeerTraffic, settings: MachineSettings) {
    this.machine = new RunMachine(settings);
    this.#traffic = traffic;
    this.#memoryMb = settings.sizes.memoryMb;
    traffic.runs.add(this);
  }

  abstract readonly isUrgent: boolean;
  /** The command for its first turn. It may throw, and may be asked for again. */
  protected abstract startCommand(start: CallStart, budget: TurnBudget): Command;
  /** Of a grant or a slow task. */
  protected abstract request(request: GrantEvent): void;
  /** Must send `ended` or throw the run's error, at once or in the slices that it returns. */
  protected abstract readOutcome(outcome: Outcome): ReturnType<Step>;
  protected abstract settle(error: PeerwardError | undefined): void;
  /** Names the grant or the task that it is waiting for. */
  protected awaited?(): string | undefined;
  protected showLog?(entry: LogEntry): void;
  protected storeDelivery?(delivery: Delivery): void;
  protected storeTurn?(takenCount: number): void;
  /** Lets go of what it holds, just before it settles. */
  protected release?(): void;

  get peerId(): number {
    return this.#traffic.peerId;
  }

  get isQueued(): boolean {
    return this.machine.state === 'queued';
  }

  get mustWait(): boolean {
    return this.#traffic.isBackedUp;
  }

  get grantMemory(): GrantMemory {
    return (this.#grantMemory ??= new GrantMemory(this.#memoryMb));
  }

  dispatch(lane: Lane): void {
    this.command = undefined;
    this.lane = lane;
    this.#setInBacklog(false);
    this.send({ type: 'dispatched', isWorkerIdle: lane.isIdle });
  }

  putBack(): void {
    this.send({ type: 'put-back' });
  }

  get moveMs(): number {
    return this.machine.canMove ? this.machine.time.cpuMs : Infinity;
  }

  move(): void {
    this.lane?.cancel(this.id);
    this.send({ type: 'moved' });
  }

  handle(event: RunEvent): void {
    if (isClosing(event)) this.command = undefined;
    this.send(event);
  }

  refuse(error: PeerwardError): void {
    this.send({ type: 'refused', error });
  }

  /** Throws `ERR_MEMORY` if too much is already waiting for the peer. */
  deliver(arrival: Arrival): void {
    this.grantMemory.claim(deliveryLength(arrival));
    this.endWait({ type: 'arrived', arrival });
  }

  fail(error: PeerwardError): void {
    this.send({ type: 'ended', error });
  }

  /** Takes a place in the backlog until a worker has the run, or throws `ERR_BUSY`. */
  protected reserve(inputLength: number): void {
    this.#traffic.backlog.checkRoom(this.#traffic.share, inputLength);
    this.#backlogLength = inputLength;
    this.#setInBacklog(true);
  }

  protected send(event: MachineEvent, now = { monotonicMs: performance.now(), unixMs: Date.now() }): void {
    for (const effect of this.machine.step(event, now)) {
      if (effect.type === 'settle') return this.#end(effect.error);
      try {
        this.#perform(effect);
      } catch (error) {
        return this.#failOn(error);
      }
    }
  }

  /** Sends an event at which the wait so far is charged. */
  protected endWait(event: MachineEvent): void {
    whenPausesAreKnown(() => this.send(event));
  }

  protected setTimer(ms: number): void {
    if (this.#timer) clearTimeout(this.#timer);
    const fire = (): void => this.endWait({ type: 'timer-fired' });
    this.#timer = ms === Infinity ? undefined : setTimeout(fire, Math.ceil(ms));
  }

  protected setLimit(ms: number): void {
    this.#limitTimer?.clear();
    if (ms === Infinity) return;
    const report = (): void => this.send({ type: 'limit-reached', awaited: this.awaited?.() });
    this.#limitTimer = new UnpausedTimer(ms, report, this.machine.time.limits.endsAt);
  }

  #perform(effect: Exclude<Effect, { type: 'settle' }>): void {
    switch (effect.type) {
      case 'queue':
        this.#setInBacklog(!this.machine.start);
        return this.#traffic.dispatcher.enqueue(this, effect.isFirstInLine);
      case 'send-start':
        this.command = this.startCommand(effect.start, effect.budget);
        return;
      case 'send-resume': {
        const { deliveries, budget } = effect;
        this.command = { type: 'resume', run: this.id, peer: this.peerId, ...budget, deliveries };
        return;
      }
      case 'leave-worker':
        this.lane = this.command = undefined;
        return;
      case 'use-grant':
        return this.request(effect.request);
      case 'show-log':
        return this.showLog?.(effect.entry);
      case 'store-delivery':
        return this.storeDelivery?.(effect.delivery);
      case 'store-turn':
        return this.storeTurn?.(effect.takenCount);
      case 'release':
        return effect.deliveries.forEach((delivery) => this.#grantMemory?.release(deliveryLength(delivery)));
      case 'set-timer':
        return this.setTimer(effect.ms);
      case 'set-limit':
        return this.setLimit(effect.ms);
      case 'read-outcome':
        return this.#readOutcomePaced(effect.outcome, effect.timeLeftMs);
    }
  }

  /** Grants that were requested start first, as they would have if the host had been idle. */
  #readOutcomePaced(outcome: Outcome, timeLeftMs: number): void {
    const length = lengthOf(outcome) + this.machine.progress.logsLength;
    const hasGrantsToStart = this.#steps?.isEmpty === false;
    const isShort = length < MIN_PACED_LENGTH && !hasGrantsToStart;
    // Even a short value may come in slices, if it is structured.
    const slices = isShort ? this.readOutcome(outcome) : undefined;
    if (isShort && !slices) return;
    this.#traffic.dispatcher.release(this);
    if (hasGrantsToStart) this.setLimit(timeLeftMs);
    this.pace(length, () => slices ?? this.readOutcome(outcome));
  }

  /** Takes a costly step when the event loop has time for it, after the run's earlier steps. */
  protected pace(length: number, step: Step): void {
    this.steps.add(Math.max(length, MIN_PACED_LENGTH), step);
  }

  protected get steps(): PacedSteps {
    return (this.#steps ??= new PacedSteps(this.#traffic, (error) => this.#failOn(error)));
  }

  #failOn(error: unknown): void {
    this.fail(error instanceof PeerwardError ? error : brokenWorker('sent a malformed event', error));
  }

  #setInBacklog(isIn: boolean): void {
    if (isIn === this.#isInBacklog || this.#backlogLength === undefined) return;
    const { backlog, share } = this.#traffic;
    if (isIn) backlog.add(share, this.#backlogLength);
    else backlog.remove(share, this.#backlogLength);
    this.#isInBacklog = isIn;
  }

  #end(error: PeerwardError | undefined): void {
    if (this.#timer) clearTimeout(this.#timer);
    this.#limitTimer?.clear();
    this.#setInBacklog(false);
    this.#steps?.clear();
    this.#grantMemory?.releaseAll();
    this.#traffic.runs.delete(this.id);
    this.#traffic.dispatcher.release(this);
    this.lane?.cancel(this.id);
    this.command = undefined;
    this.release?.();
    this.settle(error);
  }
}
