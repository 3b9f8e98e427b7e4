/**
 * The host's end of one sandbox thread: what has been sent to it, and what to do when it is slow or dead.
 * @module
 */
import { receiveMessageOnPort } from 'node:worker_threads';
import { messageOf } from '../../../shared/errors.js';
import {
  EventReader,
  type Notice,
  type SnapshotEvent,
  type ThreadEvent,
} from '../../../shared/event-ring.js';
import { OUT_OF_TIME } from '../../../shared/faults.js';
import {
  Control,
  pack,
  PARKING_BUDGET_BYTES,
  PARKING_LIMIT_BYTES,
  parkedBytes,
  ticketAfter,
  type ThreadMessage,
} from '../../../shared/thread-channel.js';
import { isClosing, LONG_TURN_MS, wallMsOf, type Command } from '../../../shared/worker-messages.js';
import { arePausesKnown } from '../../core/scheduling/pauses.js';
import type { Lane, WorkSource } from '../../core/seams/pool.js';
import { LongTurn } from '../long-turn.js';
import { SendWindow } from '../send-window.js';
import { Thread } from './thread.js';

const WINDOW = { slots: 1, minCommands: 2, workAheadMs: 4, maxLength: 96 * 1024, firstTurnMs: 0.1 };

/** A turn this far past its budget has outlived the thread's own two ways of stopping it. */
const GIVE_UP_AFTER_MS = 1000;

interface Notes {
  /** The ticket sent before this command's. */
  previous: number;
  sentAt: number;
  /** Set once the host has seen that its turn is under way. */
  turn?: LongTurn;
}

export interface LaneOwner {
  readonly source: WorkSource;
  readonly parkedKib: Int32Array;
  /** For each thread's snapshots. */
  readonly snapshotBytes: number;
  /** Peers of which a call has had a short turn. */
  readonly quickPeers: Set<number>;
  /** How many snapshots have been dropped for lack of room. */
  evictions: number;
  /** Whether `peer` must leave this lane to other peers. */
  mustLeave(lane: ThreadLane, peer: number): boolean;
  /** The lane has room, or something to send. */
  schedule(): void;
  /** The lane's thread is gone. `startError` is set if it never listened. */
  remove(lane: ThreadLane, startError?: unknown): void;
}

export class ThreadLane implements Lane {
  isReady = false;
  readonly #owner: LaneOwner;
  readonly #thread: Thread;
  readonly #events: EventReader;
  /** The thread takes its commands in order. */
  readonly #window = new SendWindow<Notes>(WINDOW);
  readonly #waitingRuns = new Set<number>();
  readonly #definedPeers = new Set<number>();
  readonly #loadedPeers = new Set<number>();
  /** Peers whose snapshots the thread has, as it has reported. */
  readonly #heldPeers = new Set<number>();
  /** Peers whose new calls the thread has given back, since they have their share of the parking budget. */
  readonly #deferredPeers = new Set<number>();
  #batch: ThreadMessage[] = [];
  #lastTicket = 0;
  #isGone = false;

  constructor(
    owner: LaneOwner,
    readonly slot: number,
  ) {
    this.#owner = owner;
    const thread = (this.#thread = new Thread(owner.parkedKib, slot, owner.snapshotBytes));
    this.#events = new EventReader(thread.events, (event) => this.#take(event));
    const closed = new Promise((resolve) => thread.port.on('close', resolve));
    thread.port.on('message', (notice: Notice) => this.#events.follow(notice));
    thread.port.unref();
    thread.ready.then(
      async () => {
        this.isReady = !this.#isGone;
        owner.schedule();
        await closed;
        this.#lose('died');
      },
      (error: unknown) => this.#lose('did not start', error),
    );
  }

  get load(): number {
    return this.#window.sent.length;
  }

  get isIdle(): boolean {
    return this.#window.sent.length === 0;
  }

  get takesNewCalls(): boolean {
    return parkedBytes(this.#owner.parkedKib) <= PARKING_LIMIT_BYTES;
  }

  /** Nothing would be lost if it were stopped. */
  get isUnused(): boolean {
    return this.isReady && this.isIdle && this.#waitingRuns.size === 0;
  }

  get snapshotBytes(): number {
    return Atomics.load(this.#thread.control, Control.snapshotKib) * 1024;
  }

  get rebuilds(): number {
    return Atomics.load(this.#thread.control, Control.rebuilds);
  }

  isBusyWith(peer: number): boolean {
    if (this.#deferredPeers.has(peer)) {
      if (parkedBytes(this.#owner.parkedKib) > PARKING_BUDGET_BYTES) return true;
      this.#deferredPeers.clear();
    }
    return this.#owner.mustLeave(this, peer);
  }

  heldMs(now: number): number {
    const [oldest] = this.#window.sent;
    return oldest && this.#window.isStalled ? now - oldest.sentAt : 0;
  }

  runningMs(): number {
    return this.#window.sent[0]?.turn?.wallMs ?? 0;
  }

  holds(peer: number): boolean {
    return this.#heldPeers.has(peer);
  }

  hasCommandOf(isSought: (peer: number) => boolean): boolean {
    return this.#window.sent.some(({ command }) => isSought(command.peer));
  }

  get hasRoom(): boolean {
    return this.isReady && this.#window.hasRoom;
  }

  add(command: Command, now: number): void {
    if (command.type === 'load') this.#loadedPeers.add(command.peer);
    if (command.type === 'call' && !this.#definedPeers.has(command.peer)) this.#define(command.peer);
    const previous = this.#lastTicket;
    this.#lastTicket = ticketAfter(previous);
    this.#batch.push({ type: 'command', previous, command });
    this.#window.add({ command, previous, sentAt: now });
  }

  flush(): void {
    if (this.#batch.length === 0) return;
    const { port, control } = this.#thread;
    port.postMessage(this.#batch.map(pack));
    this.#batch = [];
    Atomics.add(control, Control.batches, 1);
    Atomics.notify(control, Control.batches);
  }

  cancel(run: number): void {
    if (this.#isGone) return;
    if (this.#window.indexOf(run) !== -1) this.#takeBack();
    // Of the commands that have started, only the last can still be running.
    const last = this.#window.sent.at(-1);
    if (last?.command.run === run)
      Atomics.store(this.#thread.control, Control.aborted, ticketAfter(last.previous));
    this.#waitingRuns.delete(run);
    this.#batch.push({ type: 'drop', run });
    this.#owner.schedule();
  }

  forget(peer: number): void {
    this.#deferredPeers.delete(peer);
    this.#heldPeers.delete(peer);
    const wasDefined = this.#definedPeers.delete(peer);
    if (this.#loadedPeers.delete(peer) || wasDefined) this.#batch.push({ type: 'forget', peer });
  }

  /** Called every few milliseconds while there is work: looks after a thread that is taking its time. */
  watch(now: number): void {
    const { sent } = this.#window;
    if (!sent[0] || now - sent[0].sentAt < LONG_TURN_MS) return;
    this.#catchUp();
    const oldest = sent.at(0);
    if (!oldest || now - oldest.sentAt < LONG_TURN_MS) return;
    const { command, previous } = oldest;
    // Until the thread has taken up its first command it is not slow, only still reading the batch.
    if (Atomics.load(this.#thread.control, Control.claimed) === previous) return;
    this.#takeBack();
    this.#window.isStalled = sent.length > 0;

    if (Atomics.load(this.#thread.control, Control.running) !== ticketAfter(previous)) return;
    if (!arePausesKnown()) return;
    const { source } = this.#owner;
    const threadId = Atomics.load(this.#thread.control, Control.threadId);
    oldest.turn ??= new LongTurn(source, command.run, threadId ? `/proc/self/task/${threadId}` : undefined);
    oldest.turn.measure();
    const { wallMs, cpuMs } = oldest.turn;
    if (Math.max(wallMs - command.budgetMs, cpuMs - command.cpuBudgetMs) <= GIVE_UP_AFTER_MS) return;
    source.emit({ type: 'failed', run: command.run, cpuMs, wallMs, fault: OUT_OF_TIME });
    this.#lose('was replaced because a call on it would not stop');
  }

  stop(): Promise<void> {
    this.#isGone = true;
    this.isReady = false;
    return this.#thread.stop();
  }

  #define(peer: number): void {
    const spec = this.#owner.source.specOf(peer);
    if (spec) this.#batch.push({ type: 'define', spec });
    this.#definedPeers.add(peer);
  }

  #catchUp(): void {
    this.#events.catchUp(() => receiveMessageOnPort(this.#thread.port)?.message as Notice | undefined);
  }

  #take(event: ThreadEvent): void {
    const { source } = this.#owner;
    if (event.type === 'snapshot') return this.#noteSnapshot(event);
    if (event.type !== 'deferred' && !isClosing(event)) return void source.emit(event);

    // A thread that has been given up may still answer.
    const command = this.#window.sent[0]?.command;
    if (command?.run !== event.run) return;
    this.#owner.schedule();
    if (event.type === 'deferred') {
      this.#window.isStalled = false;
      this.#deferredPeers.add(command.peer);
      return source.putBack(this.#window.remove(0, 1));
    }

    const turnMs = wallMsOf(event);
    this.#window.close(0, turnMs);
    if (command.type === 'call' && turnMs < LONG_TURN_MS && source.specOf(command.peer))
      this.#owner.quickPeers.add(command.peer);
    // The turn may have ended one of the peer's parked calls.
    if (command.type === 'resume') this.#deferredPeers.delete(command.peer);
    if (event.type === 'waiting') this.#waitingRuns.add(event.run);
    else if (this.#waitingRuns.size > 0) this.#waitingRuns.delete(event.run);
    if (!source.emit(event) && event.type === 'waiting') this.#waitingRuns.delete(event.run);
  }

  #noteSnapshot({ peer, isHeld }: SnapshotEvent): void {
    const isOpen = this.#definedPeers.has(peer) || this.#loadedPeers.has(peer);
    if (isHeld && isOpen) this.#heldPeers.add(peer);
    else if (this.#heldPeers.delete(peer)) this.#owner.evictions++;
  }

  /** Returns to the queue every command that the thread has not started. */
  #takeBack(): void {
    const claimed = Atomics.exchange(this.#thread.control, Control.claimed, this.#lastTicket);
    const first = this.#window.sent.findIndex((sent) => sent.previous === claimed);
    this.#owner.source.putBack(this.#window.remove(first));
  }

  #lose(fate: string, startError?: unknown): void {
    if (this.#isGone) return;
    this.#takeBack();
    // Only the ring is read: asking a port for messages as it closes crashes Node.
    this.#events.catchUp(() => undefined);
    void this.stop().then(() => this.#owner.remove(this, startError));

    const { lastError } = this.#thread;
    const detail = lastError === undefined ? '' : `: ${messageOf(lastError)}`;
    const started = this.#window.remove(0).map(({ run }) => run);
    for (const run of new Set([...started, ...this.#waitingRuns])) {
      this.#owner.source.emit({ type: 'lost', run, cpuMs: 0, fate: fate + detail });
    }
  }
}
