/**
 * Child processes, one for each peer that is in use. Only so many run a turn at once, so that a call's time
 * is its own, and only so many live, so that any number of peers can be loaded.
 * @module
 */
import { clearInterval, setImmediate, setInterval } from 'node:timers';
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
import { RUNTIME } from '../../support/runtime.js';
import { findGuards } from './guards.js';
import { ProcessLane, type LaneOwner } from './process-lane.js';

/** Past this many children, the least recently used one that has no call in it makes way for a new one. */
const MAX_CHILDREN = 32;

/** This many stay even so. Otherwise, beside many waiting peers, each call of a quiet one would start a process. */
const KEPT_UNUSED = 8;

/** Children whose calls are only waiting cannot make way, so more may start beside them, up to this many. */
const MAX_CHILDREN_IF_WAITING = 96;

/** Loads and calls made from a grant cannot wait for the others, which may be waiting for them. */
const MAX_CHILDREN_IF_URGENT = 128;

const TOO_MANY_CHILDREN: Fault = {
  code: 'ERR_LIMIT',
  message: `the host has reached its limit of ${MAX_CHILDREN_IF_URGENT} child processes, and all are waiting; nest fewer calls, or use thread isolation`,
};

const WATCH_EVERY_MS = 4;

const NEEDS_NODE: Fault = {
  code: 'ERR_CRASHED',
  message: `process isolation needs Node's permission model, which ${RUNTIME} lacks; use isolation: 'thread', or run on Node`,
};

export class ProcessPool implements Pool, LaneOwner {
  source!: WorkSource;
  readonly #size: number;
  /** By peer, least recently used first. */
  readonly #lanes = new Map<number, ProcessLane>();
  /** Those that have been killed with no call in them, until they are gone. */
  readonly #retired = new Set<ProcessLane>();
  /** Peers that may have work, in the order in which they are served. */
  readonly #line = new Set<number>();
  #watcher: NodeJS.Timeout | undefined;
  readonly schedule = batched(() => this.#sendWork());

  constructor(size: number = defaultWorkers()) {
    this.#size = size;
  }

  open(source: WorkSource): void {
    this.source = source;
    // The guards are tried while the first bundle is being built. A failure shows when a child is started.
    if (RUNTIME === 'Node') findGuards().catch(() => undefined);
  }

  wake(peer: number): void {
    this.#line.add(peer);
    this.schedule();
  }

  served(lane: ProcessLane): void {
    if (this.#line.delete(lane.peer)) this.#line.add(lane.peer);
    this.schedule();
  }

  forget(peer: number): void {
    this.#line.delete(peer);
    const lane = this.#lanes.get(peer);
    if (lane) this.#retire(lane);
  }

  remove(lane: ProcessLane, fault?: Fault): void {
    if (this.#retired.delete(lane)) return;
    this.#lanes.delete(lane.peer);
    if (fault) this.#fail(lane.peer, fault, true);
    this.served(lane);
  }

  stats(): PoolStats {
    return { workers: this.#lanes.size, parkedBytes: 0 };
  }

  async close(): Promise<void> {
    for (const lane of [...this.#lanes.values()]) this.#retire(lane);
    await Promise.all([...this.#retired].map((lane) => lane.stop()));
  }

  #sendWork(): void {
    if (RUNTIME !== 'Node') return failAll(this.source, NO_LANE, NEEDS_NODE);
    let free = this.#size - this.#busyLanes().length;
    for (const peer of this.#line) {
      const known = this.#lanes.get(peer);
      const needsPlace = known?.isIdle ?? true;
      // Those behind it get nothing more, so a place soon comes free.
      if (needsPlace && free <= 0 && !this.#hasSparePlace(this.#size - free)) break;
      if (needsPlace && free <= 0 && this.source.isHeavy(peer)) continue;
      const lane = known ?? new ProcessLane(this, peer);
      if (known) this.#fill(known);
      else this.#open(lane);
      if (needsPlace && !lane.isIdle) free--;
    }
    this.#retireUnused();
    if (this.#watchedLanes().length > 0) this.#watcher ??= setInterval(this.#watchSoon, WATCH_EVERY_MS);
  }

  /** When every busy child is in a long turn, one more may run, for a peer whose turns are short. */
  #hasSparePlace(busy: number): boolean {
    return this.source.longTurns >= busy && busy < this.#size + MAX_SPARE_WORKERS;
  }

  #fill(lane: ProcessLane): void {
    while (lane.hasRoom) {
      const command = this.source.take(lane);
      if (!command) {
        if (lane.takesNewCalls) this.#line.delete(lane.peer);
        break;
      }
      lane.add(command);
      this.#lanes.delete(lane.peer);
      this.#lanes.set(lane.peer, lane);
    }
    lane.flush();
  }

  /** Gives a new lane its first command, and so a process, if the bounds allow. */
  #open(lane: ProcessLane): void {
    const hasPlace = this.#lanes.size < MAX_CHILDREN_IF_WAITING || this.#findUnused() !== undefined;
    if (!hasPlace && this.#lanes.size >= MAX_CHILDREN_IF_URGENT) {
      return this.#fail(lane.peer, TOO_MANY_CHILDREN, false);
    }
    lane.hasPlace = hasPlace;
    this.#fill(lane);
    lane.hasPlace = true;
  }

  #fail(peer: number, fault: Fault, takesNewCalls: boolean): void {
    failAll(this.source, { ...NO_LANE, peer, takesNewCalls }, fault);
  }

  #findUnused(): ProcessLane | undefined {
    for (const lane of this.#lanes.values()) if (lane.isUnused) return lane;
    return undefined;
  }

  #retireUnused(): void {
    if (this.#lanes.size <= MAX_CHILDREN) return;
    const unused = [...this.#lanes.values()].filter((lane) => lane.isUnused);
    for (const [index, lane] of unused.entries()) {
      const bound = unused.length - index > KEPT_UNUSED ? MAX_CHILDREN : MAX_CHILDREN_IF_WAITING;
      if (this.#lanes.size > bound) this.#retire(lane);
    }
  }

  #retire(lane: ProcessLane): void {
    this.#lanes.delete(lane.peer);
    this.#retired.add(lane);
    void lane.stop();
    this.schedule();
  }

  #busyLanes(): ProcessLane[] {
    return [...this.#lanes.values()].filter((lane) => !lane.isIdle);
  }

  #watchedLanes(): ProcessLane[] {
    return [...this.#lanes.values()].filter((lane) => lane.needsWatching);
  }

  /** After the loop's next poll: if the application was busy, a child's answers are still unread. */
  readonly #watchSoon = (): void => {
    const now = performance.now();
    setImmediate(() => {
      const watched = this.#watchedLanes();
      for (const lane of watched) lane.watch(now);
      // A turn may have become a long one.
      if (this.source.hasWork && this.source.longTurns >= this.#size) this.schedule();
      if (watched.length > 0) return;
      clearInterval(this.#watcher);
      this.#watcher = undefined;
    });
  };
}
