/**
 * The host's end of one peer's process: what has been sent to it, what it may say, and who pays for its death.
 * A child takes commands in order, so the oldest without an answer is the one that it is running.
 * @module
 */
import { announcesTurn, type ChildMessage } from '../../../shared/process-channel.js';
import { profiles } from '../../../shared/wire/profiles.js';
import {
  isClosing,
  LONG_TURN_MS,
  payloadLength,
  type ClosingEvent,
  type Command,
  type Fault,
  type PeerSpec,
} from '../../../shared/worker-messages.js';
import { arePausesKnown, pausedMsSince } from '../../core/scheduling/pauses.js';
import type { Lane, WorkSource } from '../../core/seams/pool.js';
import { LongTurn } from '../long-turn.js';
import { SendWindow } from '../send-window.js';
import { Child, type ChildListener, type Death } from './child.js';
import { crashed, limitPassed, startFault } from './exit-faults.js';

/** A child gives its batch back after a long turn, but not after many short ones, for which other peers must wait. */
const WINDOW = {
  slots: 1,
  minCommands: 1,
  workAheadMs: 4 * LONG_TURN_MS,
  maxLength: 512 * 1024,
  firstTurnMs: 0,
};

/** A turn whose run has ended may last this long, since a kill would cost the peer's other calls. */
const KILL_AFTER_MS = 50;

/** A slow pipe carries this many characters in a millisecond. A turn is not timed while it is on its way. */
const LENGTH_PER_MS = 100_000;

const TOO_SLOW_TO_START: Fault = {
  code: 'ERR_TIMEOUT',
  message: 'the bundle took too long to compile or start',
};

/** Starting is not charged to the peer. This is many times what it needs, on a busy machine too. */
function startAllowanceMs({ code, topLevel }: PeerSpec): number {
  return 30_000 + code.length / 200 + 10 * topLevel.cpuMs;
}

/** Nor is running the top level again, which takes the same steps as before unless the peer contrives otherwise. */
function prepareAllowanceMs({ topLevel }: PeerSpec): number {
  return 15_000 + 10 * topLevel.cpuMs;
}

interface Notes {
  /** How long its turn had lasted when the host last saw it running. A child is not asked. */
  wallMs?: number;
  turn?: LongTurn;
  isCancelled?: boolean;
  /** The child has yet to say that the turn has begun. */
  isPreparing?: boolean;
  /** It was sent to a child that had other calls, and so may have had no memory for it. */
  mayDefer?: boolean;
}

export interface LaneOwner {
  readonly source: WorkSource;
  schedule(): void;
  /** The lane has finished a turn, and has room. */
  served(lane: ProcessLane): void;
  /** The lane's process is gone. With a `fault` it never became ready, and the peer's queue fails too. */
  remove(lane: ProcessLane, fault?: Fault): void;
}

export class ProcessLane implements Lane, ChildListener {
  /** False while the pool has no place for another process, unless a grant needs it. */
  hasPlace = true;
  readonly #owner: LaneOwner;
  #spec!: PeerSpec;
  #child: Child | undefined;
  #isReady = false;
  readonly #window = new SendWindow<Notes>(WINDOW);
  /** Runs that have begun in the child and not ended. */
  readonly #started = new Set<number>();
  /** When the child began to start, or could begin the oldest command. */
  #since = 0;
  /** How long the child took to get ready for the latest turn. */
  #preparedMs = 0;
  /** When the child began to prepare for a call that has yet to come. */
  #preparingSince: number | undefined;
  #mayReturn = false;
  #isLate = false;
  /** The child has put off a call, and none has ended since. */
  #isFull = false;

  constructor(
    owner: LaneOwner,
    readonly peer: number,
  ) {
    this.#owner = owner;
  }

  get takesNewCalls(): boolean {
    return this.hasPlace && (!this.#isFull || this.#started.size === 0);
  }

  get isIdle(): boolean {
    return this.#window.sent.length === 0;
  }

  get needsWatching(): boolean {
    return !this.isIdle || this.#preparingSince !== undefined;
  }

  /** Whether its process could end without any call noticing. */
  get isUnused(): boolean {
    return this.isIdle && this.#started.size === 0;
  }

  get isDying(): boolean {
    return this.#child?.isKilled ?? false;
  }

  get hasRoom(): boolean {
    return !this.isDying && (this.#isReady ? this.#window.hasRoom : this.isIdle);
  }

  /** The first command starts the process. */
  add(command: Command): void {
    const child = (this.#child ??= this.#start(command));
    if (this.isIdle && this.#isReady) this.#since = performance.now();
    const mayDefer = command.type === 'call' && !command.isUrgent && !this.isUnused;
    this.#window.add({ command, mayDefer, isPreparing: announcesTurn(this.#spec, command) });
    if (command.type === 'call') child.expect(profiles[command.profile].response);
    if (command.type !== 'load') child.send(command);
    else child.send({ type: 'load', run: command.run, now: command.spec.topLevel.now });
  }

  flush(): void {
    // Not before: a child that has no death signal yet could outlive the host with a turn to run.
    if (this.#isReady) this.#child?.flush();
  }

  cancel(run: number): void {
    this.#noteEnded(run);
    for (const sent of this.#window.sent) if (sent.command.run === run) sent.isCancelled = true;
    this.#child?.send({ type: 'drop', run });
    this.flush();
    this.#owner.schedule();
  }

  /** Called every few milliseconds while there is work: looks after a child that is taking its time. */
  watch(now: number): void {
    const [oldest] = this.#window.sent;
    if (this.isDying || !this.needsWatching || !arePausesKnown()) return;
    const since = this.#preparingSince ?? this.#since;
    const elapsedMs = now - since - pausedMsSince(since);
    if (elapsedMs >= LONG_TURN_MS) this.#child?.checkMemory();
    if (!this.#isReady || !oldest || oldest.isPreparing) {
      const spec = this.#owner.source.specOf(this.peer) ?? this.#spec;
      this.#isLate = elapsedMs > (this.#isReady ? prepareAllowanceMs(spec) : startAllowanceMs(spec));
      if (this.#isLate) this.#child?.kill();
      return;
    }
    const turnMs =
      now - this.#since - pausedMsSince(this.#since) - payloadLength(oldest.command) / LENGTH_PER_MS;
    if (oldest.isCancelled && turnMs >= KILL_AFTER_MS) return this.#child?.kill();
    oldest.wallMs = turnMs;
    if (turnMs < LONG_TURN_MS) return;
    this.#window.isStalled = true;
    oldest.turn ??= new LongTurn(this.#owner.source, oldest.command.run, `/proc/${this.#child?.pid}`);
    oldest.turn.measure();
  }

  async stop(): Promise<void> {
    this.#child?.kill();
    await this.#child?.gone;
  }

  heard(message: ChildMessage): void {
    if (this.#isReady === (message.type === 'ready')) throw new Error('it spoke out of turn');
    if (message.type === 'ready') {
      this.#isReady = true;
      this.#since = performance.now();
      this.flush();
      return this.#owner.schedule();
    }
    if (message.type === 'began') return this.#beginTurn();
    if (message.type === 'preparing' || message.type === 'prepared') {
      this.#preparingSince = message.type === 'preparing' ? performance.now() : undefined;
      return this.#owner.schedule();
    }
    if (message.type === 'deferred') return this.#defer();
    if (message.type === 'returned') return this.#takeBack(message.count);
    if (message.type !== 'stopped' && isClosing(message)) return this.#closeTurn(message);

    const [oldest] = this.#window.sent;
    if (oldest?.command.run === message.run && !oldest.isCancelled) this.#started.add(message.run);
    // A run of another peer's, or one that has just been cancelled.
    if (!this.#started.has(message.run)) return;
    if (message.type !== 'stopped') return void this.#owner.source.emit(message);
    this.#owner.source.emit({ ...message, type: 'failed' });
    this.cancel(message.run);
  }

  died(death: Death): void {
    const { source } = this.#owner;
    const limit = limitPassed(death, this.#spec.limits.memoryMb);
    const [oldest] = this.#window.sent;
    const commands = this.#window.remove(0);
    if (!this.#isReady) {
      source.putBack(commands);
      return this.#owner.remove(this, this.#isLate ? TOO_SLOW_TO_START : (limit ?? startFault(death)));
    }

    const wasStopped = this.isDying && death.offence === undefined;
    let fate = `died (${death.cause})`;
    if (limit) fate = 'was ended by another of its calls, which passed a limit';
    if (wasStopped) fate = 'was killed to stop another of its calls';
    if (death.offence !== undefined) fate = `was killed because ${death.offence}`;
    const fault = crashed(fate);

    // If the kill was meant for an earlier turn, one that has shown no effect can safely run again.
    if (oldest && (this.#isLate || !wasStopped)) {
      const cpuMs = oldest.turn?.cpuMs ?? 0;
      const ownFault = this.#isLate ? TOO_SLOW_TO_START : (limit ?? fault);
      source.emit({
        type: 'failed',
        run: oldest.command.run,
        cpuMs,
        wallMs: oldest.wallMs ?? 0,
        fault: ownFault,
      });
      this.#started.delete(oldest.command.run);
    }
    const others = new Set(this.#started);
    for (const run of others) {
      if (this.#spec.sharesState) source.emit({ type: 'failed', run, cpuMs: 0, fault });
      else source.emit({ type: 'lost', run, cpuMs: 0, fate });
    }
    source.putBack(commands.filter(({ run }) => !others.has(run)));
    this.#owner.remove(this);
  }

  #start(command: Command): Child {
    const spec = command.type === 'load' ? command.spec : (this.#owner.source.specOf(this.peer) as PeerSpec);
    this.#spec = spec;
    this.#since = performance.now();
    return new Child({ type: 'define', spec, rebuilds: command.type !== 'load' }, this);
  }

  #beginTurn(): void {
    const [oldest] = this.#window.sent;
    if (!oldest?.isPreparing) throw new Error('it spoke out of turn');
    oldest.isPreparing = false;
    this.#preparedMs = performance.now() - this.#since;
    this.#since = performance.now();
  }

  #defer(): void {
    const [oldest] = this.#window.sent;
    if (!oldest?.mayDefer || !oldest.isPreparing) throw new Error('it refused its work');
    this.#isFull = true;
    this.#owner.source.putBack(this.#window.remove(0, 1));
    this.#noteServed();
  }

  #noteEnded(run: number): void {
    if (this.#started.delete(run)) this.#isFull = false;
  }

  #noteServed(): void {
    this.#since = performance.now();
    this.#owner.served(this);
  }

  #closeTurn(event: ClosingEvent): void {
    const [oldest] = this.#window.sent;
    if (oldest?.command.run !== event.run) throw new Error('it answered out of turn');
    event.wallMs = Math.max(event.cpuMs, oldest.wallMs ?? 0);
    this.#window.close(0, event.wallMs + this.#preparedMs);
    this.#mayReturn = this.#window.isStalled = event.cpuMs >= LONG_TURN_MS;
    this.#noteServed();
    const isGoing = this.#owner.source.emit(event);
    if (isGoing && event.type === 'waiting') this.#started.add(event.run);
    else this.#noteEnded(event.run);
  }

  /** A child may give back a cancelled command, or its batch after a long turn. */
  #takeBack(count: number): void {
    const isAllowed = this.#mayReturn || (count === 1 && this.#window.sent[0]?.isCancelled);
    if (!isAllowed || count === 0 || count > this.#window.sent.length) throw new Error('it refused its work');
    this.#mayReturn = false;
    this.#owner.source.putBack(this.#window.remove(0, count));
    this.#noteServed();
  }
}
