/**
 * The host's end of one worker: what it has been sent, and what becomes of that if it goes away.
 * @module
 */
import { PeerwardError } from '../../../shared/errors.js';
import {
  isClosing,
  payloadLength,
  type Command,
  type PeerSpec,
  type RunEvent,
} from '../../../shared/worker-messages.js';
import { LONG_TURN_MS, type Lane, type RemoteWorkSource } from '../../core/pool.js';
import { Channel, type ChannelEnds } from './channel.js';
import type { ToHost, ToWorker } from './messages.js';

/** Each slot is sent about this much work ahead, so that it need not wait for the network between short turns. */
const WORK_AHEAD_MS = 8;
const MAX_AHEAD_FOR_EACH_SLOT = 64;
const MAX_LENGTH_AHEAD = 1024 * 1024;

/** It should have been heard twice by now, so it gets no new call. */
const QUIET_AFTER_TICKS = 5;

export class RemoteLane implements Lane {
  readonly channel: Channel<ToWorker, ToHost>;
  isDraining = false;
  readonly #source: RemoteWorkSource;
  readonly #onChange: () => void;
  /** Those that have been sent here and have not ended. */
  readonly #runs = new Set<number>();
  /** Commands with no closing event yet, oldest first. */
  readonly #sent = new Map<number, { command: Command; at: number }>();
  readonly #peers = new Map<number, { digest: string; bundle: string; hasLoaded: boolean }>();
  #sentLength = 0;
  #freeSlots: number;
  #meanTurnMs = LONG_TURN_MS;
  #isStalled = false;
  #isGone = false;

  constructor(
    readonly slots: number,
    ends: Omit<ChannelEnds<ToHost>, 'onMessage' | 'sends'>,
    source: RemoteWorkSource,
    onChange: () => void,
  ) {
    this.channel = new Channel({ ...ends, sends: 'request', onMessage: (message) => this.#hear(message) });
    this.#source = source;
    this.#onChange = onChange;
    this.#freeSlots = slots;
  }

  /** Commands for each slot, with those of other hosts. */
  get load(): number {
    return (this.#sent.size + this.slots - this.#freeSlots) / this.slots;
  }

  get isIdle(): boolean {
    return this.load < 1;
  }

  get hasRuns(): boolean {
    return this.#runs.size > 0;
  }

  get isUsable(): boolean {
    return !this.isDraining && !this.#isGone && this.channel.silence < QUIET_AFTER_TICKS;
  }

  /** Each host may fill every slot once, whatever others do, so that none starves. */
  get takesNewCalls(): boolean {
    const ahead = this.#sent.size / this.slots;
    if (!this.isUsable || ahead < 1) return this.isUsable;
    if (this.#isStalled || this.#sentLength >= MAX_LENGTH_AHEAD) return false;
    return ahead < MAX_AHEAD_FOR_EACH_SLOT && ahead * this.#meanTurnMs < WORK_AHEAD_MS;
  }

  /** Whether a command has been waiting there behind a long turn. */
  isHoldingUp(now: number): boolean {
    const [oldest] = this.#sent.values();
    return this.load > 1 && oldest !== undefined && now - oldest.at >= LONG_TURN_MS;
  }

  add(command: Command, now: number): void {
    this.#runs.add(command.run);
    this.#sent.set(command.run, { command, at: now });
    this.#sentLength += payloadLength(command);
    if (command.type === 'load') {
      const { spec, ...load } = command;
      this.#define(spec, command.run, false);
      return this.channel.send(load);
    }
    if (command.type === 'call' && !this.#peers.get(command.peer)?.hasLoaded) {
      this.#define(this.#source.specOf(command.peer)!, command.run, true);
    }
    this.channel.send(command);
  }

  recall(): void {
    this.#isStalled = true;
    this.channel.send({ type: 'recall' });
  }

  cancel(run: number): void {
    if (!this.#runs.delete(run) || this.#isGone) return;
    this.#settle(run);
    this.channel.send({ type: 'cancel', run });
    this.#onChange();
  }

  forget(peer: number): void {
    if (this.#peers.delete(peer)) this.channel.send({ type: 'forget', peer });
  }

  /** Nothing that it says is heard from here on, so no run can ask for a grant from two workers. */
  leave(fate: string): void {
    this.#isGone = true;
    this.channel.send({ type: 'bye' });
    this.channel.flush();
    // Its runs that are queued for their next turn must leave the queue before they can start anew.
    const others: Command[] = [];
    for (let command = this.#source.take(this); command; command = this.#source.take(this)) {
      if (!this.#runs.has(command.run)) others.push(command);
    }
    this.#source.putBack(others);
    for (const run of [...this.#runs]) {
      this.#source.restart(run, new PeerwardError('ERR_CRASHED', `the call's worker ${fate}`));
    }
    this.#runs.clear();
  }

  #define(spec: PeerSpec, run: number, hasLoaded: boolean): void {
    const { bundle, isolation } = this.#source.originOf(run);
    this.#peers.set(spec.id, { digest: spec.digest, bundle, hasLoaded });
    this.channel.send({
      type: 'define',
      spec: { ...spec, code: undefined } as Omit<PeerSpec, 'code'>,
      isolation,
    });
  }

  #settle(run: number): Command | undefined {
    const command = this.#sent.get(run)?.command;
    this.#sent.delete(run);
    if (command) this.#sentLength -= payloadLength(command);
    return command;
  }

  #hear(message: ToHost): void {
    if (this.#isGone) return;
    if (message.type === 'want') this.#supply(message.digest);
    else if (message.type === 'returned') this.#takeBack(message.runs);
    else if (message.type === 'free') this.#freeSlots = Math.max(0, Math.min(this.slots, message.slots)) || 0;
    else if (message.type === 'draining') this.#drain();
    else if (this.#runs.has(message.run)) this.#pass(message);
    this.#onChange();
  }

  #drain(): void {
    this.isDraining = true;
    this.recall();
  }

  #supply(digest: string): void {
    const peer = [...this.#peers.values()].find((each) => each.digest === digest);
    if (peer) this.channel.send({ type: 'bundle', digest, bundle: peer.bundle });
  }

  #takeBack(runs: number[]): void {
    const isUnstarted = (run: number): boolean =>
      (this.#sent.get(run)?.command.type ?? 'resume') !== 'resume';
    for (const run of runs) {
      if (!isUnstarted(run)) continue;
      this.#runs.delete(run);
      // Not `putBack`: a worker that lies must not get a grant's effect repeated.
      this.#settle(run);
      this.#source.restart(
        run,
        new PeerwardError('ERR_CRASHED', "the call's worker gave it back after it had begun"),
        false,
      );
    }
  }

  #pass(event: RunEvent): void {
    if (isClosing(event)) {
      this.#settle(event.run);
      this.#isStalled = false;
      this.#meanTurnMs += (Math.min(event.cpuMs || 0, 4 * LONG_TURN_MS) - this.#meanTurnMs) / 4;
      if (event.type !== 'waiting') this.#runs.delete(event.run);
    }
    this.#source.emit(event);
  }
}
