/**
 * What a call and a top level share when they run for an application: a secret seed, the real clock, a bounded log,
 * and slow tasks.
 * @module
 */
import { randomFillSync } from 'node:crypto';
import { getHeapStatistics } from 'node:v8';
import type { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';
import { isSlowTask } from '../../../shared/slow-tasks.js';
import type { Arrival, Fault, GrantEvent } from '../../../shared/worker-messages.js';
import type { Redactor } from '../../support/redaction/redactor.js';
import type { LoadedPeer } from '../loading/loaded-peer.js';
import { pausedMsSince, whenPausesAreKnown } from '../scheduling/pauses.js';
import type { PeerPolicy } from '../loading/peer-policy.js';
import type { Origin } from '../seams/pool.js';
import { RunTasks } from '../slow-tasks/run-tasks.js';
import { RunDriver } from './driver.js';
import type { LogRoom } from './machine/run-log.js';
import type { TimeLimits } from './machine/time-budget.js';
import { decodeThen, memoryOf } from './sliced-decoding.js';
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
  #tasks: RunTasks | undefined;

  constructor(
    protected readonly peer: LoadedPeer,
    /** The peer's, or one with a call's own limits. */
    readonly policy: PeerPolicy,
    time: TimeLimits,
    logRoom: LogRoom,
    showsLogs = false,
  ) {
    super(peer.trafficFor(policy), {
      time,
      sizes: policy.sizes,
      logRoom,
      showsLogs,
      hasFreshState: !peer.policy.sharesState,
      pausedMsSince,
      startAt: ({ monotonicMs, unixMs: now }, timeLeftMs) => ({
        seed: drawSeed(),
        now,
        timeOrigin: now - Math.floor(monotonicMs - (peer.code.loadedAt ?? monotonicMs)),
        deadline: now + Math.floor(timeLeftMs),
      }),
    });
  }

  protected abstract requestGrant(request: GrantEvent): void;

  get origin(): Origin {
    return { bundle: this.peer.code.bundle, isolation: this.peer.policy.isolation };
  }

  protected request(request: GrantEvent): void {
    if (isSlowTask(request.name)) this.#requestTask(request);
    else this.requestGrant(request);
  }

  protected override awaited(): string | undefined {
    return this.#tasks?.isWaiting ? 'a slow operation, such as deriving or generating a key,' : undefined;
  }

  protected override release(): void {
    this.#tasks?.end();
  }

  #requestTask(request: GrantEvent): void {
    const tasks = (this.#tasks ??= new RunTasks(this.peerId, this.peer.redactor));
    const task = tasks.accept(request);
    const { grant, input } = request;
    this.grantMemory.claim(input.length);
    this.pace(input.length, () =>
      decodeThen(input, 'the input of a task', (decoded) => {
        const bytes = memoryOf(input, decoded);
        this.grantMemory.claim(bytes - input.length);
        const answer = (arrival: Arrival, ms: number): void => this.#answerTask(arrival, ms, bytes);
        tasks.start(grant, () => task(decoded.value), answer);
      }),
    );
  }

  #answerTask(arrival: Arrival, ms: number, inputBytes: number): void {
    this.grantMemory.release(inputBytes);
    const startedAt = performance.now() - ms;
    whenPausesAreKnown(() => this.send({ type: 'task-ran', ms: Math.max(0, ms - pausedMsSince(startedAt)) }));
    try {
      this.deliver(arrival);
    } catch (error) {
      this.fail(error as PeerwardError);
    }
  }

  protected get redactor(): Redactor {
    return this.peer.redactor;
  }

  protected errorFor(fault: Fault, grantErrors?: ReadonlyMap<number, unknown>): PeerwardError {
    const { redactor } = this;
    const { code, spec } = this.peer;
    const { time } = this.machine;
    return errorFor(fault, { mapStack: code.mapStack, redactor, time, grantNames: spec.grants, grantErrors });
  }
}
