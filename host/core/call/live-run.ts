/**
 * What a call and a top level share when they run for an application: a secret seed, the real clock, and a bounded log.
 * @module
 */
import { randomFillSync } from 'node:crypto';
import { getHeapStatistics } from 'node:v8';
import type { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import type { Fault } from '../../../shared/worker-messages.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import type { Origin } from '../seams/pool.js';
import { RunDriver } from './driver.js';
import type { LogRoom } from './machine/run-log.js';
import type { TimeLimits } from './machine/time-budget.js';
import { errorFor } from './thrown.js';

/** For a log that is kept only in case a worker is lost. All hosts share a heap, so they share this. */
export const LIVE_LOG_ROOM: LogRoom = {
  maxLength: 16 * BYTES_PER_MB,
  shared: { freeLength: getHeapStatistics().heap_size_limit / 32 },
};

const SEED_BYTES = 32;

// Drawn many at a time, since each draw from the system costs more than a small call.
const seeds = Buffer.alloc(SEED_BYTES * 256);
let usedBytes = seeds.length;

function drawSeed(): string {
  if (usedBytes === seeds.length) {
    randomFillSync(seeds);
    usedBytes = 0;
  }
  return seeds.toString('base64', usedBytes, (usedBytes += SEED_BYTES));
}

export abstract class LiveRun extends RunDriver {
  constructor(
    protected readonly peer: LoadedPeer,
    time: TimeLimits,
    logRoom: LogRoom,
  ) {
    super(peer.traffic, {
      time,
      sizes: peer.policy.sizes,
      logRoom,
      hasFreshState: peer.policy.isolation === 'thread',
      startAt: ({ monotonicMs, unixMs: now }, timeLeftMs) => ({
        seed: drawSeed(),
        now,
        timeOrigin: now - Math.floor(monotonicMs - (peer.code.loadedAt ?? monotonicMs)),
        deadline: now + Math.floor(timeLeftMs),
      }),
    });
  }

  get origin(): Origin {
    return { bundle: this.peer.code.bundle, isolation: this.peer.policy.isolation };
  }

  protected errorFor(fault: Fault, grantErrors?: ReadonlyMap<number, unknown>): PeerwardError {
    const { code, redactor } = this.peer;
    return errorFor(fault, { mapStack: code.mapStack, redactor, time: this.machine.time, grantErrors });
  }
}
