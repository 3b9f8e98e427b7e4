/**
 * The host's end of one sandbox thread: what has been sent to it, and what to do when it is slow or dead.
 * @module
 */
import { receiveMessageOnPort } from 'node:worker_threads';
import { messageOf } from '../../../shared/errors.js';
import { EventReader, type Notice, type ThreadEvent } from '../../../shared/event-ring.js';
import { OUT_OF_TIME } from '../../../shared/faults.js';
import {
  Control,
  pack,
  PARKING_BUDGET_BYTES,
  parkedBytes,
  ticketAfter,
  type Batch,
  type ThreadMessage,
  type Ticketed,
} from '../../../shared/thread-channel.js';
import {
  isClosing,
  LONG_TURN_MS,
  payloadLength,
  type Command,
  type Fault,
} from '../../../shared/worker-messages.js';
import { meanTurnAfter, type Lane, type WorkSource } from '../../core/seams/pool.js';
import { Thread } from './thread.js';

/** A thread is sent about this much work ahead, so that it need not wait for the host between turns. */
const WORK_AHEAD_MS = 4;
const MAX_COMMANDS_AHEAD = 64;
const MAX_LENGTH_AHEAD = 96 * 1024;

/** A turn this far past its budget has outlived the thread's own two ways of stopping it. */
const GIVE_UP_AFTER_MS = 1000;

interface Sent {
  message: Ticketed;
  length: number;
  sentAt: number;
  /** When the host first saw that its turn was under way. */
  runningSince?: number;
}

export interface LaneOwner {
  readonly source: WorkSource;
  readonly parkedKib: Int32Array;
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
  /** Commands with no closing event yet, in the order in which the thread takes them. */
  readonly #sent: Sent[] = [];
  readonly #waitingRuns = new Set<number>();
  readonly #definedPeers = new Set<number>();
  readonly #loadedPeers = new Set<number>();
  #batch: ThreadMessage[] = [];
  /** Batches that the thread may not have stored yet, oldest first. */
  readonly #unconfirmed: Batch[] = [];
  #lastBatch = 0;
  #lastTicket = 0;
  #sentLength = 0;
  #meanTurnMs = 0.1;
  #isStalled = false;
  #isGone = false;

  constructor(
    owner: LaneOwner,
    readonly slot: number,
  ) {
    this.#owner = owner;
    const thread = (this.#thread = new Thread(owner.parkedKib, slot));
    this.#events = new EventReader(thread.events, (event, ticket) => this.#take(event, ticket));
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
    return this.#sent.length;
  }

  get isIdle(): boolean {
    return this.#sent.length === 0;
  }

  get takesNewCalls(): boolean {
    return parkedBytes(this.#owner.parkedKib) <= PARKING_BUDGET_BYTES;
  }

  get hasRoom(): boolean {
    const count = this.#sent.length;
    if (!this.isReady || count === 0) return this.isReady;
    if (this.#isStalled || count >= MAX_COMMANDS_AHEAD || this.#meanTurnMs > LONG_TURN_MS) return false;
    return count === 1 || (count * this.#meanTurnMs < WORK_AHEAD_MS && this.#sentLength < MAX_LENGTH_AHEAD);
  }

  add(command: Command, now: number): void {
    if (command.type === 'load') this.#loadedPeers.add(command.peer);
    if (command.type === 'call' && !this.#definedPeers.has(command.peer)) this.#define(command.peer);
    const message: Ticketed = { type: 'command', previous: this.#lastTicket, command };
    const length = payloadLength(command);
    this.#lastTicket = ticketAfter(this.#lastTicket);
    this.#batch.push(message);
    this.#sent.push({ message, length, sentAt: now });
    this.#sentLength += length;
  }

  flush(): void {
    this.#forgetConfirmed();
    if (this.#batch.length === 0) return;
    this.#lastBatch = ticketAfter(this.#lastBatch);
    const batch: Batch = [this.#lastBatch, this.#batch.map(pack)];
    this.#batch = [];
    this.#unconfirmed.push(batch);
    this.#post(batch);
  }

  cancel(run: number): void {
    if (this.#isGone) return;
    if (this.#sent.some((sent) => sent.message.command.run === run)) this.#takeBack();
    // Of the commands that have started, only the last can still be running.
    const last = this.#sent.at(-1)?.message;
    if (last?.command.run === run)
      Atomics.store(this.#thread.control, Control.aborted, ticketAfter(last.previous));
    this.#waitingRuns.delete(run);
    this.#batch.push({ type: 'drop', run });
    this.#owner.schedule();
  }

  forget(peer: number): void {
    const wasDefined = this.#definedPeers.delete(peer);
    if (this.#loadedPeers.delete(peer) || wasDefined) this.#batch.push({ type: 'forget', peer });
  }

  /** Called every few milliseconds while there is work: looks after a thread that is taking its time. */
  watch(now: number): void {
    if (!this.#sent[0] || now - this.#sent[0].sentAt < LONG_TURN_MS) return;
    this.#catchUp();
    const oldest = this.#sent[0] as Sent | undefined;
    if (!oldest || now - oldest.sentAt < LONG_TURN_MS) return;
    const { command, previous } = oldest.message;
    // Until the thread has taken up its first command it is not slow, only still reading the batch.
    if (Atomics.load(this.#thread.control, Control.claimed) === previous) return;
    this.#takeBack();
    this.#isStalled = this.#sent.length > 0;

    if (Atomics.load(this.#thread.control, Control.running) !== ticketAfter(previous)) return;
    if (oldest.runningSince === undefined) {
      oldest.runningSince = now;
      this.#owner.source.emit({ type: 'running', run: command.run });
    } else if (now - oldest.runningSince > command.budgetMs + GIVE_UP_AFTER_MS) {
      this.#owner.source.emit({
        type: 'failed',
        run: command.run,
        cpuMs: command.budgetMs,
        fault: OUT_OF_TIME,
      });
      this.#lose('was replaced because a call on it would not stop');
    }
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

  #post(batch: Batch): void {
    const { port, control } = this.#thread;
    port.postMessage(batch);
    Atomics.add(control, Control.batches, 1);
    Atomics.notify(control, Control.batches);
  }

  #forgetConfirmed(): void {
    const received = Atomics.load(this.#thread.control, Control.received);
    this.#unconfirmed.splice(0, this.#unconfirmed.findIndex(([number]) => number === received) + 1);
  }

  #resend(): void {
    this.#forgetConfirmed();
    for (const batch of this.#unconfirmed) this.#post(batch);
  }

  #catchUp(): void {
    this.#events.catchUp(() => receiveMessageOnPort(this.#thread.port)?.message as Notice | undefined);
  }

  #take(event: ThreadEvent, ticket: number): void {
    const { source } = this.#owner;
    if (event.type === 'resend') return this.#resend();
    if (event.type !== 'deferred' && !isClosing(event)) return void source.emit(event);

    // After a timeout the thread closes a command again if it cannot tell whether it had done so.
    const [sent] = this.#sent;
    if (!sent || ticketAfter(sent.message.previous) !== ticket) return;
    this.#sent.shift();
    this.#sentLength -= sent.length;
    this.#isStalled = false;
    this.#owner.schedule();
    if (event.type === 'deferred') return source.putBack([sent.message.command]);

    this.#meanTurnMs = meanTurnAfter(this.#meanTurnMs, event.cpuMs);
    if (event.type === 'waiting') this.#waitingRuns.add(event.run);
    else if (this.#waitingRuns.size > 0) this.#waitingRuns.delete(event.run);
    if (!source.emit(event) && event.type === 'waiting') this.#waitingRuns.delete(event.run);
  }

  /** Returns to the queue every command that the thread has not started. */
  #takeBack(): void {
    const claimed = Atomics.exchange(this.#thread.control, Control.claimed, this.#lastTicket);
    const first = this.#sent.findIndex((sent) => sent.message.previous === claimed);
    if (first === -1) return;
    const unstarted = this.#sent.splice(first);
    for (const sent of unstarted) this.#sentLength -= sent.length;
    this.#owner.source.putBack(unstarted.map((sent) => sent.message.command));
  }

  #lose(fate: string, startError?: unknown): void {
    if (this.#isGone) return;
    this.#takeBack();
    // Only the ring is read: asking a port for messages as it closes crashes Node.
    this.#events.catchUp(() => undefined);
    void this.stop().then(() => this.#owner.remove(this, startError));

    const { lastError } = this.#thread;
    const detail = lastError === undefined ? '' : `: ${messageOf(lastError)}`;
    const fault: Fault = { code: 'ERR_CRASHED', message: `the call's worker ${fate}${detail}` };
    const started = this.#sent.splice(0).map((sent) => sent.message.command.run);
    for (const run of new Set([...started, ...this.#waitingRuns])) {
      this.#owner.source.emit({ type: 'failed', run, cpuMs: 0, fault });
    }
  }
}
