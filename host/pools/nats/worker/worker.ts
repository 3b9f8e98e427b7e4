/**
 * A worker: sandboxes that any host of the cluster may use. It has no grant, and no credential but the cluster's key.
 * @module
 */
import { clearInterval, clearTimeout, setInterval, setTimeout } from 'node:timers';
import { PeerwardError } from '../../../../shared/errors.js';
import { Broker } from '../broker.js';
import { Cluster, DOOR, freshId, lastPartOf, type Greeting, type Introduction } from '../cluster.js';
import type { ClusterOptions } from '../options.js';
import { TICK_MS, Ticks } from '../timeouts.js';
import { HostSession } from './host-session.js';
import { WorkerState } from './worker-state.js';

const MAX_SESSIONS = 4096;

/** A worker tells of its free slots at most once in this time, on average, however many hosts it has. */
const ANNOUNCE_EVERY_MS = 5;

export class Worker {
  readonly #id = freshId();
  readonly #cluster: Cluster;
  readonly #broker: Broker;
  readonly #workerState: WorkerState;
  readonly #log: (message: string) => void;
  readonly #sessions = new Map<string, HostSession>();
  #ticker: NodeJS.Timeout | undefined;
  #announcer: NodeJS.Timeout | undefined;
  #loggedProblem: string | undefined;
  #onDrained: (() => void) | undefined;

  constructor(options: ClusterOptions, slots: number, log: (message: string) => void) {
    this.#log = log;
    this.#workerState = new WorkerState(slots, () => {
      // A host counts its own turns.
      if (this.#sessions.size > 1) this.#announceSlotsSoon();
    });
    this.#cluster = new Cluster(options.key);
    this.#broker = new Broker(options, {
      subjects: [this.#cluster.subject(this.#id, '*'), this.#cluster.subject('workers')],
      onMessage: (subject, bytes) => this.#receive(lastPartOf(subject), bytes),
      onUp: () => {
        for (const { channel } of this.#sessions.values()) channel.resend();
        this.#introduceTo('hosts');
      },
    });
  }

  /** Rejects if the broker cannot be used now. From then on it reconnects for ever. */
  async start(): Promise<void> {
    this.#workerState.dispatcherFor('thread');
    await this.#broker.connect();
    await this.#broker.flush();
    const { problem } = this.#broker;
    if (problem) {
      const message = problem instanceof PeerwardError ? problem.message : this.#broker.describeProblem()!;
      await this.#close();
      throw new PeerwardError('ERR_OPTIONS', message);
    }
    this.#ticker = setInterval(() => this.#tick(), TICK_MS);
  }

  /** Resolves once each host has taken back what has not started, and has had the answers to the rest. */
  async drain(): Promise<void> {
    this.#workerState.isDraining = true;
    for (const { channel } of this.#sessions.values()) channel.send({ type: 'draining' });
    if (this.#sessions.size > 0) await new Promise<void>((resolve) => (this.#onDrained = resolve));
    await this.#close();
  }

  async #close(): Promise<void> {
    clearInterval(this.#ticker);
    clearTimeout(this.#announcer);
    await Promise.all([this.#broker.close(), this.#workerState.close()]);
  }

  #announceSlotsSoon(): void {
    this.#announcer ??= setTimeout(() => {
      this.#announcer = undefined;
      for (const session of this.#sessions.values()) session.announce();
    }, ANNOUNCE_EVERY_MS * this.#sessions.size);
  }

  #receive(part: string, bytes: Uint8Array): void {
    if (part !== DOOR) return this.#sessions.get(part)?.channel.receive(bytes);
    const greeting = this.#cluster.open(bytes);
    if (greeting?.type === 'seek') this.#introduceTo(greeting.host);
    else if (greeting?.type === 'hello' && greeting.worker === this.#id) this.#welcome(greeting);
  }

  #say(end: string, greeting: Greeting): void {
    this.#broker.publish(this.#cluster.subject(end), this.#cluster.seal(greeting));
  }

  #introduceTo(end: string): void {
    if (!this.#workerState.isDraining) this.#say(end, { type: 'here', worker: this.#id });
  }

  #welcome({ host, worker, session: id }: Introduction): void {
    if (this.#workerState.isDraining || this.#sessions.has(id) || this.#sessions.size >= MAX_SESSIONS) return;
    const introduction = { host, worker, session: id };
    const random = freshId();
    const ends = {
      broker: this.#broker,
      subject: this.#cluster.subject(host, id),
      key: this.#cluster.sessionKey(introduction, random),
    };
    const session = new HostSession(ends, this.#workerState);
    this.#sessions.set(id, session);
    this.#say(host, { type: 'welcome', ...introduction, random, slots: this.#workerState.slots });
    session.announce();
  }

  #tick(): void {
    void this.#broker.connect();
    this.#logLink();
    for (const [id, session] of this.#sessions) {
      if (!session.hasEnded) this.#lookAfter(session);
      if (session.hasEnded) this.#sessions.delete(id);
    }
    // Nothing else tells when parked calls have made room.
    this.#announceSlotsSoon();
    if (this.#sessions.size === 0) this.#onDrained?.();
  }

  #lookAfter(session: HostSession): void {
    const { channel, isSettled } = session;
    channel.tick();
    // A host that exits without closing says no goodbye, and must not hold up a drain.
    const patience = this.#workerState.isDraining && isSettled ? Ticks.workerGone : Ticks.hostGone;
    const reason = channel.silence >= patience ? 'stopped answering' : channel.fault;
    if (reason === undefined) return;
    if (channel.fault || !isSettled) this.#log(`dropped a host that ${reason}`);
    channel.send({ type: 'bye', reason });
    channel.flush();
    session.end();
  }

  #logLink(): void {
    const problem = this.#broker.describeProblem();
    if (problem !== this.#loggedProblem) this.#log(problem ?? 'connected again');
    this.#loggedProblem = problem;
  }
}
