/**
 * The host's end of one worker: what it has been sent, and what becomes of that if it goes away.
 * @module
 */
import {
  isClosing,
  LONG_TURN_MS,
  wallMsOf,
  type Command,
  type PeerSpec,
  type RunEvent,
} from '../../../shared/worker-messages.js';
import type { Lane, WorkSource } from '../../core/seams/pool.js';
import { SendWindow } from '../send-window.js';
import { Channel, type ChannelEnds } from './channel.js';
import { DefinedPeers } from './defined-peers.js';
import type { ToHost, ToWorker } from './messages.js';
import { TICK_MS, Ticks } from './timeouts.js';

const WINDOW = { minCommands: 1, workAheadMs: 8, maxLength: 1024 * 1024, firstTurnMs: LONG_TURN_MS };

interface Notes {
  at: number;
  /** As far as the host has heard, its run has not started, so another worker could take it. */
  isMovable: boolean;
}

export class RemoteLane implements Lane {
  /** The worker stops a late turn itself. The host's own timer must not fire before a dead one is noticed. */
  readonly lateAfterMs = (Ticks.outage + 2 * Ticks.workerGone) * TICK_MS;
  readonly channel: Channel<ToWorker, ToHost>;
  readonly #source: WorkSource;
  readonly #onChange: () => void;
  readonly #peers = new DefinedPeers();
  /** Those that have been sent here and have not ended. */
  readonly #runs = new Set<number>();
  readonly #window: SendWindow<Notes>;
  #freeSlots: number;
  #isRecalling = false;
  #isDraining = false;
  #parting: string | undefined;

  constructor(
    readonly slots: number,
    ends: ChannelEnds,
    source: WorkSource,
    onChange: () => void,
  ) {
    this.channel = new Channel(ends, 'request', (message) => this.#hear(message));
    this.#window = new SendWindow({ ...WINDOW, slots });
    this.#source = source;
    this.#onChange = onChange;
    this.#freeSlots = slots;
  }

  /** Commands for each slot, with those of other hosts. */
  get load(): number {
    return (this.#window.sent.length + this.slots - this.#freeSlots) / this.slots;
  }

  get isIdle(): boolean {
    return this.load < 1;
  }

  get hasRuns(): boolean {
    return this.#runs.size > 0;
  }

  get hasTurns(): boolean {
    return this.#window.sent.length > 0;
  }

  get isUsable(): boolean {
    return !this.#isDraining && this.#parting === undefined && this.channel.silence < Ticks.quiet;
  }

  /** Each host may fill every slot once, whatever others do, so that none starves. */
  get takesNewCalls(): boolean {
    return this.isUsable && this.#window.hasRoom;
  }

  /** Why the session is over, if it is. */
  get fate(): string | undefined {
    if (this.#isDraining && !this.hasRuns) return 'has drained';
    return this.#parting ?? this.channel.fault;
  }

  /** A peer's process runs one turn at a time, and cannot give back a call that waits behind a long one. */
  isBusyWith(peer: number): boolean {
    if (this.#peers.isolationOf(peer) !== 'process') return false;
    return this.#window.sent.some(({ command }) => command.peer === peer);
  }

  /** Whether a call may have been waiting there behind a long turn. */
  isHoldingUp(now: number): boolean {
    const oldest = this.#window.sent.find(({ isMovable }) => isMovable);
    return oldest !== undefined && now - oldest.at >= LONG_TURN_MS;
  }

  add(command: Command, now: number): void {
    this.#runs.add(command.run);
    this.#window.add({ command, at: now, isMovable: command.type !== 'resume' });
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
    this.#window.remove(this.#window.indexOf(run), 1);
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
    this.#window.remove(0);
    const runs = [...this.#runs];
    this.#runs.clear();
    for (const run of runs.toReversed()) this.#source.emit({ type: 'lost', run, cpuMs: 0, fate });
  }

  #define(spec: PeerSpec, run: number, hasLoaded: boolean): void {
    const origin = this.#source.originOf(run);
    this.#peers.set(spec, origin, hasLoaded);
    this.channel.send({ type: 'define', spec: { ...spec, code: '' }, isolation: origin.isolation });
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
    this.#window.isStalled ||= runs.length > 0;
    const commands = runs.flatMap((run) => {
      const index = this.#window.indexOf(run);
      return this.#window.sent[index]?.isMovable ? this.#window.remove(index, 1) : [];
    });
    for (const { run } of commands) this.#runs.delete(run);
    this.#source.putBack(commands);
  }

  #pass(event: RunEvent): void {
    const index = this.#window.indexOf(event.run);
    const sent = this.#window.sent[index];
    if (sent) sent.isMovable = false;
    if (event.type === 'running' && event.usedMs === undefined) this.#stall();
    if (isClosing(event)) {
      this.#window.close(index, wallMsOf(event));
      if (event.type !== 'waiting') this.#runs.delete(event.run);
    }
    this.#source.emit(event);
  }

  /** What was sent ahead of a long turn goes back to the host's queue, where peers are served round robin. */
  #stall(): void {
    this.#window.isStalled = true;
    if (this.#window.sent.length > this.slots) this.recall();
  }
}
