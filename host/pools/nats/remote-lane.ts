/**
 * The host's end of one worker: what it has been sent, and what becomes of that if it goes away.
 * @module
 */
import {
  isClosing,
  LONG_TURN_MS,
  payloadLength,
  type Command,
  type PeerSpec,
  type RunEvent,
} from '../../../shared/worker-messages.js';
import { meanTurnAfter, takeAll, type Lane, type RemoteWorkSource } from '../../core/seams/pool.js';
import { Channel, type ChannelEnds } from './channel.js';
import { DefinedPeers } from './defined-peers.js';
import type { ToHost, ToWorker } from './messages.js';
import { TICK_MS, Ticks } from './timeouts.js';

/** Each slot is sent about this much work ahead, so that it need not wait for the network between short turns. */
const WORK_AHEAD_MS = 8;
const MAX_AHEAD_FOR_EACH_SLOT = 64;
const MAX_LENGTH_AHEAD = 1024 * 1024;

interface Sent {
  peer: number;
  length: number;
  at: number;
  /** As far as the host has heard, its run has not started, so another worker could take it. */
  isMovable: boolean;
}

export class RemoteLane implements Lane {
  /** The worker stops a late turn itself. The host's own timer must not fire before a dead one is noticed. */
  readonly lateAfterMs = (Ticks.outage + 2 * Ticks.workerGone) * TICK_MS;
  readonly channel: Channel<ToWorker, ToHost>;
  readonly #source: RemoteWorkSource;
  readonly #onChange: () => void;
  readonly #peers = new DefinedPeers();
  /** Those that have been sent here and have not ended. */
  readonly #runs = new Set<number>();
  /** Commands with no closing event yet, by run, oldest first. */
  readonly #sent = new Map<number, Sent>();
  #sentLength = 0;
  #freeSlots: number;
  #meanTurnMs = LONG_TURN_MS;
  #isStalled = false;
  #isRecalling = false;
  #isDraining = false;
  #parting: string | undefined;

  constructor(
    readonly slots: number,
    ends: ChannelEnds,
    source: RemoteWorkSource,
    onChange: () => void,
  ) {
    this.channel = new Channel(ends, 'request', (message) => this.#hear(message));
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

  get hasTurns(): boolean {
    return this.#sent.size > 0;
  }

  get isUsable(): boolean {
    return !this.#isDraining && this.#parting === undefined && this.channel.silence < Ticks.quiet;
  }

  /** Each host may fill every slot once, whatever others do, so that none starves. */
  get takesNewCalls(): boolean {
    const ahead = this.#sent.size / this.slots;
    if (!this.isUsable || ahead < 1) return this.isUsable;
    if (this.#isStalled || this.#sentLength >= MAX_LENGTH_AHEAD) return false;
    return ahead < MAX_AHEAD_FOR_EACH_SLOT && ahead * this.#meanTurnMs < WORK_AHEAD_MS;
  }

  /** Why the session is over, if it is. */
  get fate(): string | undefined {
    if (this.#isDraining && !this.hasRuns) return 'has drained';
    return this.#parting ?? this.channel.fault;
  }

  /** A peer's process runs one turn at a time, and cannot give back a call that waits behind a long one. */
  isBusyWith(peer: number): boolean {
    if (this.#peers.isolationOf(peer) !== 'process') return false;
    for (const sent of this.#sent.values()) if (sent.peer === peer) return true;
    return false;
  }

  /** Whether a call may have been waiting there behind a long turn. */
  isHoldingUp(now: number): boolean {
    for (const { isMovable, at } of this.#sent.values()) if (isMovable) return now - at >= LONG_TURN_MS;
    return false;
  }

  add(command: Command, now: number): void {
    const length = payloadLength(command);
    this.#runs.add(command.run);
    this.#sent.set(command.run, {
      peer: command.peer,
      length,
      at: now,
      isMovable: command.type !== 'resume',
    });
    this.#sentLength += length;
    if (command.type === 'load') {
      const { spec, ...load } = command;
      this.#define(spec, command.run, false);
      return this.channel.send(load);
    }
    if (command.type === 'call' && !this.#peers.hasLoaded(command.peer)) {
      this.#define(this.#source.specOf(command.peer)!, command.run, true);
    }
    this.channel.send(command);
  }

  /** Asks for the runs that are waiting for a slot. */
  recall(): void {
    if (!this.#isRecalling) this.channel.send({ type: 'recall' });
    this.#isRecalling = true;
  }

  cancel(run: number): void {
    if (!this.#runs.delete(run)) return;
    this.#settle(run);
    this.channel.send({ type: 'cancel', run });
    this.#onChange();
  }

  forget(peer: number): void {
    if (this.#peers.delete(peer)) this.channel.send({ type: 'forget', peer });
  }

  /** Nothing that it says is heard from here on, so no run can ask for a grant from two workers. */
  leave(fate: string): void {
    this.#parting = fate;
    this.channel.send({ type: 'bye' });
    this.channel.flush();
    // Its runs that are queued for their next turn must leave the queue before they can start anew.
    const taken = [...takeAll(this.#source, this)];
    this.#source.putBack(taken.filter(({ run }) => !this.#runs.has(run)));
    this.#restart([...this.#runs], fate);
  }

  #define(spec: PeerSpec, run: number, hasLoaded: boolean): void {
    const origin = this.#source.originOf(run);
    this.#peers.set(spec, origin, hasLoaded);
    this.channel.send({ type: 'define', spec: { ...spec, code: '' }, isolation: origin.isolation });
  }

  #settle(run: number): void {
    this.#sentLength -= this.#sent.get(run)?.length ?? 0;
    this.#sent.delete(run);
  }

  /** Not `putBack`, which would believe a worker that had begun one, and repeat a grant's effect. */
  #restart(runs: number[], fate?: string): void {
    for (const run of runs.toReversed()) {
      this.#runs.delete(run);
      this.#settle(run);
      this.#source.restart(run, fate);
    }
  }

  #hear(message: ToHost): void {
    if (this.#parting !== undefined) return;
    if (message.type === 'want') this.#supply(message.digest);
    else if (message.type === 'returned') this.#takeBack(message.runs);
    else if (message.type === 'free') this.#freeSlots = message.slots;
    else if (message.type === 'draining') this.#drain();
    else if (message.type === 'bye') this.#parting = `ended the session: this host ${message.reason}`;
    else if (this.#runs.has(message.run)) this.#pass(message);
    this.#onChange();
  }

  /** Even if a recall is under way: the worker may have answered that one before it began to drain. */
  #drain(): void {
    this.#isDraining = true;
    this.channel.send({ type: 'recall' });
  }

  #supply(digest: string): void {
    const bundle = this.#peers.bundleOf(digest);
    if (bundle !== undefined) this.channel.send({ type: 'bundle', digest, bundle });
  }

  #takeBack(runs: number[]): void {
    this.#isRecalling = false;
    this.#isStalled ||= runs.length > 0;
    this.#restart([...new Set(runs)].filter((run) => this.#sent.get(run)?.isMovable));
  }

  #pass(event: RunEvent): void {
    const sent = this.#sent.get(event.run);
    if (sent) sent.isMovable = false;
    if (event.type === 'running') this.#stall();
    if (isClosing(event)) {
      this.#settle(event.run);
      this.#isStalled = false;
      this.#meanTurnMs = meanTurnAfter(this.#meanTurnMs, event.cpuMs || 0);
      if (event.type !== 'waiting') this.#runs.delete(event.run);
    }
    this.#source.emit(event);
  }

  /** What was sent ahead of a long turn goes back to the host's queue, where peers are served in turn. */
  #stall(): void {
    this.#isStalled = true;
    if (this.#sent.size > this.slots) this.recall();
  }
}
