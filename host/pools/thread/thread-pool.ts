/**
 * Sandbox threads, shared by all peers. They start as they are needed, and keep Node alive only while
 * there is work.
 * @module
 */
import { totalmem } from 'node:os';
import { clearInterval, clearTimeout, setInterval, setTimeout } from 'node:timers';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { parkedBytes } from '../../../shared/thread-channel.js';
import type { Fault } from '../../../shared/worker-messages.js';
import { batched } from '../../core/scheduling/pacer.js';
import {
  defaultWorkers,
  failAll,
  MAX_SPARE_WORKERS,
  NO_LANE,
  type Pool,
  type PoolStats,
  type WorkSource,
} from '../../core/seams/pool.js';
import { explainStartFailure, isShortage } from '../../support/start-failure.js';
import { Affinity, MAX_WAIT_BEHIND_TURN_MS } from './affinity.js';
import { isLastSpare, mustLeaveSpare, needsSpare } from './spares.js';
import { ThreadLane, type LaneOwner } from './thread-lane.js';
import { checkThreadCanStart, sharedWords } from './thread.js';

const WATCH_EVERY_MS = 4;

/** After a thread fails to start, no other is tried for this long, so that a broken install stays cheap. */
const RETRY_START_AFTER_MS = 5000;

/** A spare thread is stopped once no long turn has been seen for this long. */
const KEEP_SPARES_MS = 10_000;

/** A quarter of the container's memory, or of the machine's. */
function defaultSnapshotMb(): number {
  return Math.min(process.constrainedMemory() || Infinity, totalmem()) / 4 / BYTES_PER_MB;
}

interface StartFailure {
  fault: Fault;
  at: number;
  /** Its cause may soon pass, or is cheap to check. So a pool with no thread tries again for the next call. */
  mayRetryAtOnce: boolean;
}

export class ThreadPool implements Pool, LaneOwner {
  source!: WorkSource;
  readonly parkedKib: Int32Array;
  readonly snapshotBytes: number;
  readonly quickPeers = new Set<number>();
  evictions = 0;
  readonly #size: number;
  /** Those that have had work. A lone peer has nobody to hold up. */
  readonly #peers = new Set<number>();
  readonly #affinity = new Affinity();
  #spareTimer: NodeJS.Timeout | undefined;
  /** A peer waits because the only free spare is kept for others. */
  #isSpareWanted = false;
  /** Of threads that are gone. */
  #earlierRebuilds = 0;
  #lanes: ThreadLane[] = [];
  #startFailure: StartFailure | undefined;
  #watcher: NodeJS.Timeout | undefined;
  readonly schedule = batched(() => this.#sendWork());
  #isClosed = false;

  constructor(size: number = defaultWorkers(), snapshotMb: number = defaultSnapshotMb()) {
    this.#size = size;
    this.parkedKib = sharedWords(size + MAX_SPARE_WORKERS);
    this.snapshotBytes = Math.ceil((snapshotMb * BYTES_PER_MB) / size);
  }

  open(source: WorkSource): void {
    this.source = source;
    // The first thread starts while the first bundle is being built.
    this.#startLane();
  }

  wake(peer: number): void {
    this.#peers.add(peer);
    this.schedule();
  }

  mustLeave(lane: ThreadLane, peer: number): boolean {
    const spec = lane.holds(peer) ? undefined : this.source.specOf(peer);
    if (spec && this.#affinity.mustLeave(lane, spec, this.#lanes)) return true;
    if (this.#lanes.length <= this.#size) return false;
    const others = this.#lanes.filter((other) => other !== lane);
    if (mustLeaveSpare(peer, others, this.#size, this.source)) return true;
    if (this.quickPeers.has(peer) || this.#hasFailedLately()) return false;
    if (!isLastSpare(others, this.#size, this.quickPeers)) return false;
    this.#isSpareWanted = true;
    return true;
  }

  forget(peer: number): void {
    this.#peers.delete(peer);
    this.quickPeers.delete(peer);
    this.#affinity.forget(peer);
    for (const lane of this.#lanes) lane.forget(peer);
    this.schedule();
  }

  remove(lane: ThreadLane, startError?: unknown): void {
    this.#lanes = this.#lanes.filter((other) => other !== lane);
    this.#earlierRebuilds += lane.rebuilds;
    Atomics.store(this.parkedKib, lane.slot, 0);
    if (startError !== undefined) this.#noteStartFailure(startError, isShortage(startError));
    this.schedule();
  }

  stats(): PoolStats {
    const lanes = this.#lanes;
    return {
      workers: lanes.length,
      parkedBytes: parkedBytes(this.parkedKib),
      snapshotBytes: lanes.reduce((sum, lane) => sum + lane.snapshotBytes, 0),
      evictions: this.evictions,
      rebuilds: lanes.reduce((sum, lane) => sum + lane.rebuilds, this.#earlierRebuilds),
    };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#watcher);
    clearTimeout(this.#spareTimer);
    await Promise.all(this.#lanes.splice(0).map((lane) => lane.stop()));
    this.parkedKib.fill(0);
  }

  #sendWork(): void {
    if (this.#isClosed) return;
    const hasQueued = this.#fillLanes();
    for (const lane of this.#lanes) lane.flush();
    if (hasQueued || this.source.hasWork) this.#growOrFail();
    if (this.#isBusy()) this.#watcher ??= setInterval(this.#watch, WATCH_EVERY_MS);
  }

  /** Deals commands out to the least loaded lanes, and says whether any has to wait behind another. */
  #fillLanes(): boolean {
    const now = performance.now();
    let open = this.#lanes.filter((lane) => lane.hasRoom);
    while (open.length > 0) {
      const lane = open.reduce((best, other) => (other.load < best.load ? other : best));
      const command = this.source.take(lane);
      if (command) lane.add(command, now);
      // Others may have left a peer's calls to this lane only because it was idle.
      if (command && lane.load === 1) open = this.#lanes.filter((each) => each.hasRoom);
      else if (!command || !lane.hasRoom) open = open.filter((other) => other !== lane);
    }
    return this.#lanes.some((lane) => lane.load > 1);
  }

  #growOrFail(): void {
    const failure = this.#startFailure;
    const hasNoThread = this.#lanes.length === 0;
    if (failure && this.#hasFailedLately() && !(hasNoThread && failure.mayRetryAtOnce)) {
      if (hasNoThread) failAll(this.source, NO_LANE, failure.fault);
    } else if (this.#lanes.length < this.#size && this.#lanes.every((lane) => lane.isReady && !lane.isIdle)) {
      this.#startLane();
    }
  }

  #hasFailedLately(): boolean {
    return performance.now() - (this.#startFailure?.at ?? -Infinity) < RETRY_START_AFTER_MS;
  }

  #keepSpare(now: number): void {
    // Loads do not count: a burst of them would only slow each other down, perhaps past their timeouts.
    if (this.source.longTurns < this.#size) return;
    this.#spareTimer?.refresh();
    if (this.#peers.size < 2 || this.#hasFailedLately()) return;
    if (!needsSpare(this.#lanes, this.#size, this.#isSpareWanted, now)) return;
    this.#isSpareWanted = false;
    this.#startLane();
    this.#spareTimer ??= setTimeout(this.#stopSpares, KEEP_SPARES_MS).unref();
  }

  /** A call that has started would otherwise wait for the whole of a long turn on its thread. */
  #moveStuckCalls(): void {
    const idle = this.source.hasWork && this.#lanes.find((lane) => lane.isReady && lane.isIdle);
    if (!idle || !idle.takesNewCalls) return;
    for (const lane of this.#lanes) {
      const runningMs = lane.runningMs();
      if (runningMs >= MAX_WAIT_BEHIND_TURN_MS) this.source.move(lane, idle, runningMs);
    }
  }

  /** Comes back later for any that is still in use. */
  readonly #stopSpares = (): void => {
    const spareCount = this.#lanes.length - this.#size;
    if (spareCount <= 0) return void (this.#spareTimer = undefined);
    const unused = this.#lanes.filter(({ isUnused }) => isUnused);
    for (const lane of unused.slice(-spareCount)) void lane.stop().then(() => this.remove(lane));
    this.#spareTimer?.refresh();
  };

  #startLane(): void {
    let slot = 0;
    while (this.#lanes.some((lane) => lane.slot === slot)) slot++;
    try {
      checkThreadCanStart();
      this.#lanes.push(new ThreadLane(this, slot));
      this.#startFailure = undefined;
    } catch (error) {
      this.#noteStartFailure(error, true);
    }
  }

  #noteStartFailure(error: unknown, mayRetryAtOnce: boolean): void {
    const message = `a sandbox thread could not start ${explainStartFailure(error)}`;
    const fault: Fault = { code: 'ERR_CRASHED', message };
    this.#startFailure = { fault, at: performance.now(), mayRetryAtOnce };
    if (this.#lanes.length === 0 && this.source.hasWork) failAll(this.source, NO_LANE, fault);
  }

  #isBusy(): boolean {
    return this.source.hasWork || this.#lanes.some((lane) => !lane.isIdle);
  }

  readonly #watch = (): void => {
    const now = performance.now();
    for (const lane of this.#lanes) lane.watch(now);
    if (!this.#isClosed) this.#keepSpare(now);
    this.#moveStuckCalls();
    // Nothing announces that the parking budget has room again.
    if (this.source.hasWork) this.schedule();
    if (this.#isBusy()) return;
    clearInterval(this.#watcher);
    this.#watcher = undefined;
  };
}
