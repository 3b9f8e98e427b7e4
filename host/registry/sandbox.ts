/**
 * Where a registry runs code: a warm thread, for one verification at a time, with a frozen seed and clock.
 * @module
 */
import { splitBundle } from '../../shared/bundle-format.js';
import { digestOf } from '../../shared/digest.js';
import { isSlowTask } from '../../shared/slow-tasks.js';
import type { Fault, PeerSpec, RunStart } from '../../shared/worker-messages.js';
import { OfflinePeer, type AnswerSource, type RunReport } from '../core/call/offline-peer.js';
import type { Dispatcher } from '../core/scheduling/dispatcher.js';
import { openOfflineWorker } from '../pools/local-pool.js';

// These are part of the toolchain's identity.
const FROZEN_START: RunStart = {
  seed: Buffer.alloc(32).toString('base64'),
  now: Date.UTC(2025, 0, 1),
};
const SIZE_LIMITS = { memoryMb: 256, grantCalls: 0, logBytes: 64 * 1024 };
/** A top level may name the global `fetch`, as it may under a host that grants it. No use is allowed. */
const GRANTS = { grants: ['fetch'], globals: { fetch: 'fetch' } };
const MAX_TIMERS = 10_000;

/** Of running time, for a top level, a test or a counterexample. Waiting for a timer takes none. */
export const MAX_RUN_MS = 5000;

/** A thread never keeps Node alive. After this long without work its memory is given back. */
const IDLE_MS = 30_000;

const USED_SLOW_TASK: Fault = {
  code: 'ERR_LIMIT',
  message: 'it started a slow operation, such as generating an RSA key; use a fixed key, or fewer rounds',
};

/** For one run: moves the clock straight to each timer, and answers no grant or slow task. */
function timersOnly(): AnswerSource {
  let timersLeft = MAX_TIMERS;
  let hasSlowTask = false;
  return {
    asked: ({ name }) => void (hasSlowTask ||= isSlowTask(name)),
    next(timerAt) {
      if (hasSlowTask) return USED_SLOW_TASK;
      if (timerAt === undefined) return undefined;
      if (timersLeft-- > 0) return [{ kind: 'timer', now: timerAt }];
      return { code: 'ERR_LIMIT', message: `it waited for timers more than ${MAX_TIMERS} times` };
    },
  };
}

export class FrozenPeer extends OfflinePeer {
  constructor(thread: Dispatcher, bundle: string, more: Partial<PeerSpec> = {}) {
    const spec = { digest: digestOf(bundle), code: splitBundle(bundle).code, ...GRANTS, limits: SIZE_LIMITS };
    super(thread, { ...spec, ...more }, FROZEN_START);
  }

  runTopLevel(limitMs: number = MAX_RUN_MS): Promise<RunReport> {
    return this.load(timersOnly(), { timeoutMs: limitMs, cpuMs: limitMs });
  }

  /** Each call starts from the state that the top level left. */
  runOperation(operation: string, input = ''): Promise<RunReport> {
    const call = { ...FROZEN_START, operation, profile: 'ordinary', input } as const;
    return this.call(call, timersOnly(), { timeoutMs: MAX_RUN_MS, cpuMs: MAX_RUN_MS });
  }
}

/** Threads that no registry is using, so that opening one for each request does not pile them up. */
const warm = new Map<Dispatcher, NodeJS.Timeout>();

function takeWorker(): Dispatcher {
  const worker = [...warm.keys()].at(-1) ?? openOfflineWorker('thread');
  clearTimeout(warm.get(worker));
  warm.delete(worker);
  return worker;
}

function keepWarm(worker: Dispatcher): void {
  const release = (): void => {
    warm.delete(worker);
    void worker.pool.close();
  };
  warm.set(worker, setTimeout(release, IDLE_MS).unref());
}

export class Sandbox {
  #last: Promise<unknown> = Promise.resolve();

  /** Runs `work` once all that was asked for before it has ended. */
  use<Result>(work: (worker: Dispatcher) => Promise<Result>): Promise<Result> {
    const result = this.#last.then(() => {
      const worker = takeWorker();
      return work(worker).finally(() => keepWarm(worker));
    });
    this.#last = result.catch(() => undefined);
    return result;
  }
}
