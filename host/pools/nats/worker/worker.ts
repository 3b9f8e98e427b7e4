/**
 * A worker: sandboxes that any host of the cluster may use. It has no grant, and no credential but the cluster's key.
 * @module
 */
import { clearInterval, setInterval, setTimeout } from 'node:timers';
import { LRUCache } from 'lru-cache';
import { PeerwardError } from '../../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../../shared/limits.js';
import type { Isolation } from '../../../../shared/receipt.js';
import { ProcessPool } from '../../process/process-pool.js';
import { ThreadPool } from '../../thread/thread-pool.js';
import { Broker } from '../broker.js';
import { Cluster, DOOR, freshId, lastPartOf, TICK_MS, type Introduction } from '../cluster.js';
import type { ClusterOptions } from '../options.js';
import { HostSession, type Workshop } from './host-session.js';
import { LocalWork } from './local-work.js';

const BUNDLE_CACHE_BYTES = 128 * BYTES_PER_MB;

const MAX_SESSIONS = 4096;

/** Long, since an application may block its own event loop. */
const HOST_GONE_AFTER_TICKS = 120;

/** Hosts hear of a change in the free slots this much later, so that short turns do not flood them. */
const ANNOUNCE_AFTER_MS = 5;

export class Worker implements Workshop {
  readonly bundles = new LRUCache<string, string>({
    maxSize: BUNDLE_CACHE_BYTES,
    sizeCalculation: (code) => 2 * code.length + 1,
  });
  readonly #id = freshId();
  readonly #cluster: Cluster;
  readonly #broker: Broker;
  readonly #work = new Map<Isolation, LocalWork>();
  readonly #sessions = new Map<string, HostSession>();
  #lastId = 0;
  #ticker: NodeJS.Timeout | undefined;
  #isReviewDue = false;
  #onDrained: (() => void) | undefined;

  constructor(
    options: ClusterOptions,
    readonly slots: number,
    log: (message: string) => void,
  ) {
    const cluster = (this.#cluster = new Cluster(options.key));
    this.#broker = new Broker(options, {
      subjects: [cluster.subject(this.#id, '*'), cluster.subject('workers')],
      onMessage: (subject, bytes) => this.#receive(lastPartOf(subject), bytes),
      onDown: () => log('lost the broker; trying to reconnect'),
      onUp: () => {
        if (this.#ticker) log('reconnected to the broker');
        for (const { channel } of this.#sessions.values()) channel.resend();
        this.#announceTo('hosts');
      },
    });
  }

  /** Rejects if the broker cannot be used now. From then on it reconnects for ever. */
  async start(): Promise<void> {
    this.workFor('thread');
    await this.#broker.connect();
    const { problem } = this.#broker;
    if (problem instanceof PeerwardError) throw problem;
    if (problem) throw new PeerwardError('ERR_OPTIONS', this.#broker.describeProblem()!);
    this.#ticker = setInterval(() => this.#tick(), TICK_MS);
  }

  /** Resolves once each host has taken back what has not started, and has had the answers to the rest. */
  async drain(): Promise<void> {
    await new Promise<void>((resolve) => {
      this.#onDrained = resolve;
      for (const { channel } of this.#sessions.values()) channel.send({ type: 'draining' });
      this.onChange();
    });
    clearInterval(this.#ticker);
    await Promise.all([this.#broker.close(), ...[...this.#work.values()].map(({ pool }) => pool.close())]);
  }

  workFor(isolation: Isolation): LocalWork {
    if (!this.#work.has(isolation)) {
      this.#work.set(
        isolation,
        new LocalWork(new (isolation === 'process' ? ProcessPool : ThreadPool)(this.slots)),
      );
    }
    return this.#work.get(isolation)!;
  }

  newId(): number {
    return ++this.#lastId;
  }

  onChange(): void {
    if (!this.#isReviewDue) setTimeout(() => this.#review(), ANNOUNCE_AFTER_MS);
    this.#isReviewDue = true;
  }

  #review(): void {
    this.#isReviewDue = false;
    for (const [id, { hasEnded }] of this.#sessions) if (hasEnded) this.#sessions.delete(id);
    const sessions = [...this.#sessions.values()];
    const turns = sessions.reduce((sum, session) => sum + session.turns, 0);
    for (const session of sessions) session.announce(Math.max(0, this.slots - (turns - session.turns)));
    if (sessions.length === 0) this.#onDrained?.();
  }

  #receive(part: string, bytes: Uint8Array): void {
    if (part !== DOOR) return this.#sessions.get(part)?.channel.receive(bytes);
    const greeting = this.#cluster.open(bytes);
    if (greeting?.type === 'seek') this.#announceTo(greeting.host);
    else if (greeting?.type === 'hello' && greeting.worker === this.#id) this.#welcome(greeting);
  }

  #announceTo(end: string): void {
    if (this.#onDrained) return;
    this.#broker.publish(this.#cluster.subject(end), this.#cluster.seal({ type: 'here', worker: this.#id }));
  }

  #welcome({ host, worker, session }: Introduction): void {
    if (this.#onDrained || this.#sessions.has(session) || this.#sessions.size >= MAX_SESSIONS) return;
    const cluster = this.#cluster;
    const random = freshId();
    const key = cluster.sessionKey({ host, worker, session }, random);
    this.#sessions.set(
      session,
      new HostSession({ broker: this.#broker, subject: cluster.subject(host, session), key }, this),
    );
    this.#broker.publish(
      cluster.subject(host),
      cluster.seal({ type: 'welcome', host, worker, session, random, slots: this.slots }),
    );
    this.onChange();
  }

  #tick(): void {
    void this.#broker.connect();
    for (const session of this.#sessions.values()) {
      const { channel } = session;
      channel.tick();
      if (!channel.isBroken && channel.silence < HOST_GONE_AFTER_TICKS) continue;
      session.end();
      this.onChange();
    }
  }
}
