/**
 * The workers that a host knows of: it finds them, greets them, and gives up on those that fall silent.
 * @module
 */
import { Broker } from './broker.js';
import type { ChannelEnds } from './channel.js';
import { Cluster, DOOR, freshId, lastPartOf, type Greeting } from './cluster.js';
import type { ClusterOptions } from './options.js';
import type { RemoteLane } from './remote-lane.js';
import { Ticks } from './timeouts.js';

export interface WorkerListOwner {
  laneFor(slots: number, ends: ChannelEnds): RemoteLane;
  /** There may be room for work. */
  schedule(): void;
}

interface Session {
  id: string;
  worker: string;
  /** Absent until the worker has answered. */
  lane?: RemoteLane;
  ticksUnanswered: number;
}

export class WorkerList {
  readonly broker: Broker;
  /** Replaced at each change, so it can be walked while workers leave. */
  lanes: readonly RemoteLane[] = [];
  readonly #id = freshId();
  readonly #cluster: Cluster;
  readonly #owner: WorkerListOwner;
  readonly #sessions = new Map<string, Session>();
  readonly #greetedWorkers = new Set<string>();
  #outageTicks = 0;
  #isClosed = false;

  constructor(options: ClusterOptions, owner: WorkerListOwner) {
    this.#owner = owner;
    this.#cluster = new Cluster(options.key);
    this.broker = new Broker(options, {
      subjects: [this.#cluster.subject(this.#id, '*'), this.#cluster.subject('hosts')],
      onMessage: (subject, bytes) => this.#receive(lastPartOf(subject), bytes),
      onUp: () => this.#resume(),
    });
  }

  /** Asks every worker to announce itself. */
  seek(): void {
    this.#say('workers', { type: 'seek', host: this.#id });
  }

  tick(): void {
    const { isUp } = this.broker;
    if (!isUp) this.#outageTicks++;
    for (const session of this.#sessions.values()) {
      if (isUp) session.lane?.channel.tick();
      if (!session.lane) session.ticksUnanswered++;
      const fate = this.#fateOf(session);
      if (fate !== undefined) this.#drop(session, fate);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const session of this.#sessions.values()) this.#drop(session, 'was let go');
    await this.broker.close();
  }

  #fateOf({ lane, ticksUnanswered }: Session): string | undefined {
    if (!lane) return ticksUnanswered > Ticks.greeting ? 'did not answer' : undefined;
    if (this.#outageTicks >= Ticks.outage) return 'was lost when the connection to the broker failed';
    if (lane.channel.silence >= Ticks.workerGone) return 'stopped answering';
    return lane.fate;
  }

  #receive(part: string, bytes: Uint8Array): void {
    if (part !== DOOR) return this.#sessions.get(part)?.lane?.channel.receive(bytes);
    const greeting = this.#isClosed ? undefined : this.#cluster.open(bytes);
    if (greeting?.type === 'here') this.#greet(greeting.worker);
    else if (greeting?.type === 'welcome') this.#join(greeting);
  }

  #say(end: string, greeting: Greeting): void {
    this.broker.publish(this.#cluster.subject(end), this.#cluster.seal(greeting));
  }

  #greet(worker: string): void {
    if (this.#greetedWorkers.has(worker)) return;
    const id = freshId();
    this.#greetedWorkers.add(worker);
    this.#sessions.set(id, { id, worker, ticksUnanswered: 0 });
    this.#say(worker, { type: 'hello', host: this.#id, worker, session: id });
  }

  #join({ worker, session: id, random, slots }: Extract<Greeting, { type: 'welcome' }>): void {
    const session = this.#sessions.get(id);
    if (session?.worker !== worker || session.lane) return;
    session.lane = this.#owner.laneFor(slots, {
      broker: this.broker,
      subject: this.#cluster.subject(worker, id),
      key: this.#cluster.sessionKey({ host: this.#id, worker, session: id }, random),
    });
    this.lanes = [...this.lanes, session.lane];
    this.#owner.schedule();
  }

  #resume(): void {
    this.#outageTicks = 0;
    for (const { channel } of this.lanes) {
      // The workers need time to come back too.
      channel.silence = 0;
      channel.resend();
    }
    this.seek();
    this.#owner.schedule();
  }

  #drop({ id, worker, lane }: Session, fate: string): void {
    this.#sessions.delete(id);
    this.#greetedWorkers.delete(worker);
    if (!lane) return;
    this.lanes = this.lanes.filter((other) => other !== lane);
    lane.leave(fate);
  }
}
