/**
 * Workers on other machines, each a lane. It connects at the first load, and keeps Node alive only while there is work.
 * @module
 */
import { clearInterval, setInterval } from 'node:timers';
import TinyQueue from 'tinyqueue';
import { PeerwardError } from '../../../shared/errors.js';
import { LONG_TURN_MS } from '../../../shared/worker-messages.js';
import { batched } from '../../core/scheduling/pacer.js';
import { NO_LANE, takeAll, type Pool, type PoolStats, type WorkSource } from '../../core/seams/pool.js';
import type { ChannelEnds } from './channel.js';
import type { NatsPoolOptions } from './options.js';
import { RemoteLane } from './remote-lane.js';
import { WorkerList, type WorkerListOwner } from './worker-list.js';
import { TICK_MS, Ticks } from './timeouts.js';

const DEFAULT_WAIT_MS = 10_000;

export class NatsPool implements Pool, WorkerListOwner {
  readonly #workerList: WorkerList;
  readonly #waitMs: number;
  #source!: WorkSource;
  #ticker: NodeJS.Timeout | undefined;
  #watcher: NodeJS.Timeout | undefined;
  #ticks = 0;
  #unservedTicks = 0;
  readonly schedule = batched(() => this.#sendWork());
  #isClosed = false;

  constructor(options: NatsPoolOptions) {
    this.#workerList = new WorkerList(options, this);
    this.#waitMs = options.waitMs ?? DEFAULT_WAIT_MS;
  }

  open(source: WorkSource): void {
    if (this.#ticker) {
      throw new PeerwardError('ERR_OPTIONS', 'a pool serves one host; call natsPool() for each');
    }
    this.#source = source;
    this.#ticker = setInterval(() => this.#tick(), TICK_MS).unref();
    void this.#workerList.broker.connect();
  }

  laneFor(slots: number, ends: ChannelEnds): RemoteLane {
    return new RemoteLane(slots, ends, this.#source, () => this.schedule());
  }

  wake(): void {
    this.#ticker?.ref();
    this.schedule();
  }

  forget(peer: number): void {
    for (const lane of this.#workerList.lanes) lane.forget(peer);
  }

  stats(): PoolStats {
    return { workers: this.#workerList.lanes.reduce((sum, { slots }) => sum + slots, 0), parkedBytes: 0 };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#ticker);
    clearInterval(this.#watcher);
    await this.#workerList.close();
  }

  #sendWork(): void {
    const { broker, lanes } = this.#workerList;
    if (this.#isClosed || !broker.isUp) return;
    if (this.#source.hasWork) {
      this.#deal(lanes.filter((lane) => lane.isUsable));
      // These go last, so that they get only what nobody else can take.
      this.#deal(lanes.filter((lane) => !lane.isUsable));
      for (const { channel } of lanes) channel.flush();
    }
    if (!this.#watcher && this.#unevenLanes().length > 0) {
      this.#watcher = setInterval(() => this.#rebalance(), LONG_TURN_MS).unref();
    }
  }

  /** Gives each command to the least loaded lane that will take it. */
  #deal(lanes: RemoteLane[]): void {
    const now = performance.now();
    const open = new TinyQueue(lanes, (one, other) => one.load - other.load);
    for (let lane = open.pop(); lane && this.#source.hasWork; lane = open.pop()) {
      const command = this.#source.take(lane);
      if (!command) continue;
      lane.add(command, now);
      open.push(lane);
    }
  }

  /** Those that have work while another has a free slot. */
  #unevenLanes(): RemoteLane[] {
    const { lanes } = this.#workerList;
    const idle = lanes.filter((lane) => lane.isUsable && lane.isIdle);
    return lanes.filter((lane) => lane.hasTurns && idle.some((other) => other !== lane));
  }

  #rebalance(): void {
    const uneven = this.#unevenLanes();
    const now = performance.now();
    for (const lane of uneven) if (lane.isHoldingUp(now)) lane.recall();
    if (uneven.length > 0) return;
    clearInterval(this.#watcher);
    this.#watcher = undefined;
  }

  #tick(): void {
    this.#ticks++;
    this.#workerList.tick();
    this.#watchForWorkers();
    const { broker, lanes } = this.#workerList;
    broker.letNodeExit();
    if (this.#source.hasWork || lanes.some((lane) => lane.hasRuns)) {
      void broker.connect();
      return this.schedule();
    }
    this.#ticker?.unref();
    // The client's own tries to reconnect would keep Node alive.
    if (broker.isReconnecting) void broker.close();
    else if (this.#ticks % Ticks.redial === 0) void broker.connect();
  }

  #watchForWorkers(): void {
    const { broker, lanes } = this.#workerList;
    const hasWorkers = broker.isUp && lanes.some((lane) => lane.isUsable);
    const isUnserved = this.#source.hasWork && !hasWorkers;
    this.#unservedTicks = isUnserved ? this.#unservedTicks + 1 : 0;
    if (isUnserved || this.#ticks % Ticks.seek === 0) this.#workerList.seek();
    const isHopeless = broker.problem instanceof PeerwardError;
    if (isUnserved && (isHopeless || this.#unservedTicks * TICK_MS >= this.#waitMs))
      this.#refuseWaitingWork();
  }

  #refuseWaitingWork(): void {
    this.#unservedTicks = 0;
    for (const command of takeAll(this.#source, NO_LANE)) {
      this.#source.refuse(command.run, this.#refusal());
    }
  }

  /** Each run needs its own, to carry its receipt. */
  #refusal(): PeerwardError {
    const { broker } = this.#workerList;
    const { problem } = broker;
    if (problem instanceof PeerwardError) return new PeerwardError(problem.code, problem.message);
    const reason =
      broker.describeProblem() ?? 'start "peerward worker" on the same broker, with the same key';
    return new PeerwardError('ERR_BUSY', `no worker answered: ${reason}`, { cause: new Error(reason) });
  }
}
