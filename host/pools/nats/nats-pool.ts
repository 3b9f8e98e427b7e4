/**
 * Workers on other machines, each a lane. It connects at the first load, and keeps Node alive only while there is work.
 * @module
 */
import { clearInterval, setImmediate, setInterval } from 'node:timers';
import { PeerwardError } from '../../../shared/errors.js';
import { LONG_TURN_MS, NO_LANE, type Pool, type PoolStats, type RemoteWorkSource } from '../../core/pool.js';
import { Broker } from './broker.js';
import { Cluster, DOOR, freshId, lastPartOf, TICK_MS, type Greeting } from './cluster.js';
import type { NatsPoolOptions } from './options.js';
import { RemoteLane } from './remote-lane.js';

const DEFAULT_WAIT_MS = 10_000;

/** A worker that has been silent for so long, with the broker up, is taken for dead. */
const DEAD_AFTER_TICKS = 12;

/** Sessions outlast a broker that is away for less than this. */
const MAX_OUTAGE_TICKS = 40;

/** Workers announce themselves. Asking too makes up for an announcement that was lost. */
const SEEK_EVERY_TICKS = 40;
const GREETING_TICKS = 4;

const MAX_SLOTS = 256;

export class NatsPool implements Pool {
  readonly #id = freshId();
  readonly #cluster: Cluster;
  readonly #broker: Broker;
  readonly #waitMs: number;
  #source!: RemoteWorkSource;
  /** By session. */
  readonly #lanes = new Map<string, RemoteLane>();
  /** By worker. `ticks` counts while a greeting is unanswered. */
  readonly #sessions = new Map<string, { session: string; ticks: number }>();
  #ticker: NodeJS.Timeout | undefined;
  #watcher: NodeJS.Timeout | undefined;
  #ticks = 0;
  #outageTicks = 0;
  #unservedTicks = 0;
  #isScheduled = false;
  #isClosed = false;

  constructor(options: NatsPoolOptions) {
    const cluster = (this.#cluster = new Cluster(options.key));
    this.#waitMs = options.waitMs ?? DEFAULT_WAIT_MS;
    this.#broker = new Broker(options, {
      subjects: [cluster.subject(this.#id, '*'), cluster.subject('hosts')],
      onMessage: (subject, bytes) => this.#receive(lastPartOf(subject), bytes),
      onUp: () => this.#resume(),
    });
  }

  open(source: RemoteWorkSource): void {
    if (this.#ticker)
      throw new PeerwardError('ERR_OPTIONS', 'a pool serves one host; call natsPool() for each');
    this.#source = source;
    this.#ticker = setInterval(() => this.#tick(), TICK_MS).unref();
    void this.#broker.connect();
  }

  wake(): void {
    this.#ticker?.ref();
    this.#schedule();
  }

  forget(peer: number): void {
    for (const lane of this.#lanes.values()) lane.forget(peer);
  }

  stats(): PoolStats {
    return { workers: [...this.#lanes.values()].reduce((sum, { slots }) => sum + slots, 0), parkedBytes: 0 };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#ticker);
    clearInterval(this.#watcher);
    for (const session of [...this.#lanes.keys()]) this.#drop(session, 'was let go');
    await this.#broker.close();
  }

  readonly #schedule = (): void => {
    if (this.#isScheduled) return;
    this.#isScheduled = true;
    setImmediate(() => this.#sendWork());
  };

  #sendWork(): void {
    this.#isScheduled = false;
    if (this.#isClosed || !this.#broker.isUp) return;
    const lanes = [...this.#lanes.values()];
    // The others go last, so that they get only what nobody else can take.
    for (const isUsable of [true, false]) this.#deal(lanes.filter((lane) => lane.isUsable === isUsable));
    for (const [session, lane] of this.#lanes) {
      lane.channel.flush();
      if (lane.isDraining && !lane.hasRuns) this.#drop(session, 'has drained');
    }
    const mayHoldUp = lanes.length > 1 && lanes.some(({ load }) => load > 1);
    if (mayHoldUp) this.#watcher ??= setInterval(() => this.#rebalance(), LONG_TURN_MS).unref();
  }

  /** Gives each command to the least loaded lane that will take it. */
  #deal(lanes: RemoteLane[]): void {
    const now = performance.now();
    const open = new Set(lanes);
    while (open.size > 0 && this.#source.hasWork) {
      let best: RemoteLane | undefined;
      for (const lane of open) if (!best || lane.load < best.load) best = lane;
      const command = this.#source.take(best!);
      if (command) best!.add(command, now);
      else open.delete(best!);
    }
  }

  #rebalance(): void {
    const lanes = [...this.#lanes.values()];
    const now = performance.now();
    if (lanes.some((lane) => lane.isUsable && lane.isIdle)) {
      for (const lane of lanes) if (lane.isHoldingUp(now)) lane.recall();
    }
    if (lanes.some((lane) => lane.load > 1 && lane.hasRuns)) return;
    clearInterval(this.#watcher);
    this.#watcher = undefined;
  }

  #receive(part: string, bytes: Uint8Array): void {
    if (part !== DOOR) return this.#lanes.get(part)?.channel.receive(bytes);
    const greeting = this.#isClosed ? undefined : this.#cluster.open(bytes);
    if (greeting?.type === 'here') this.#greet(greeting.worker);
    else if (greeting?.type === 'welcome') this.#join(greeting);
  }

  #greet(worker: string): void {
    if (this.#sessions.has(worker)) return;
    const session = freshId();
    this.#sessions.set(worker, { session, ticks: 0 });
    this.#broker.publish(
      this.#cluster.subject(worker),
      this.#cluster.seal({ type: 'hello', host: this.#id, worker, session }),
    );
  }

  #join({ worker, session, random, slots }: Extract<Greeting, { type: 'welcome' }>): void {
    const isAwaited = this.#sessions.get(worker)?.session === session && !this.#lanes.has(session);
    if (!isAwaited || !(slots >= 1 && slots <= MAX_SLOTS)) return;
    const key = this.#cluster.sessionKey({ host: this.#id, worker, session }, random);
    const ends = { broker: this.#broker, subject: this.#cluster.subject(worker, session), key };
    this.#lanes.set(session, new RemoteLane(slots, ends, this.#source, this.#schedule));
    this.#schedule();
  }

  #seek(): void {
    this.#broker.publish(
      this.#cluster.subject('workers'),
      this.#cluster.seal({ type: 'seek', host: this.#id }),
    );
  }

  #resume(): void {
    this.#outageTicks = 0;
    for (const { channel } of this.#lanes.values()) {
      // The workers need time to come back too.
      channel.silence = 0;
      channel.resend();
    }
    this.#seek();
    this.#schedule();
  }

  #drop(session: string, fate: string): void {
    const lane = this.#lanes.get(session);
    this.#lanes.delete(session);
    for (const [worker, known] of this.#sessions)
      if (known.session === session) this.#sessions.delete(worker);
    lane?.leave(fate);
  }

  #tick(): void {
    const broker = this.#broker;
    this.#lookAfterSessions();
    const lanes = [...this.#lanes.values()];
    const isUnserved = this.#source.hasWork && !(broker.isUp && lanes.some(({ isUsable }) => isUsable));
    this.#unservedTicks = isUnserved ? this.#unservedTicks + 1 : 0;
    if (isUnserved || ++this.#ticks % SEEK_EVERY_TICKS === 0) this.#seek();
    const isHopeless = broker.problem instanceof PeerwardError;
    if (isUnserved && (isHopeless || this.#unservedTicks * TICK_MS >= this.#waitMs))
      this.#refuseWaitingWork();

    broker.letNodeExit();
    if (this.#source.hasWork || lanes.some(({ hasRuns }) => hasRuns)) {
      void broker.connect();
      return this.#schedule();
    }
    this.#ticker?.unref();
    // The client's own tries to reconnect would keep Node alive.
    if (broker.isReconnecting) void broker.close();
    else if (this.#outageTicks % GREETING_TICKS === 0) void broker.connect();
  }

  #lookAfterSessions(): void {
    const { isUp } = this.#broker;
    if (!isUp) this.#outageTicks++;
    for (const known of [...this.#sessions.values()]) {
      const { session } = known;
      const channel = this.#lanes.get(session)?.channel;
      if (isUp) channel?.tick();
      if (!channel && ++known.ticks > GREETING_TICKS) this.#drop(session, 'did not answer');
      else if (this.#outageTicks >= MAX_OUTAGE_TICKS) this.#drop(session, 'was cut off with the broker');
      else if (channel?.isBroken) this.#drop(session, 'could not be understood');
      else if (channel && channel.silence >= DEAD_AFTER_TICKS) this.#drop(session, 'stopped answering');
    }
  }

  #refuseWaitingWork(): void {
    const { problem } = this.#broker;
    const reason =
      this.#broker.describeProblem() ?? 'start "peerward worker" on the same broker, with the same key';
    const [code, message] =
      problem instanceof PeerwardError
        ? [problem.code, problem.message]
        : (['ERR_BUSY', `no worker answered: ${reason}`] as const);
    this.#unservedTicks = 0;
    for (let command = this.#source.take(NO_LANE); command; command = this.#source.take(NO_LANE)) {
      this.#source.refuse(command.run, new PeerwardError(code, message, problem && { cause: problem }));
    }
  }
}
