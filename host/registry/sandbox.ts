/**
 * Where a registry runs code: a warm thread, for one verification at a time, with a frozen seed and clock.
 * @module
 */
import { splitBundle } from '../../shared/bundle-format.js';
import { digestOf } from '../../shared/digest.js';
import type { Conduct } from '../receipts/replay/recording.js';
import type { PeerSpec, RunStart } from '../../shared/worker-messages.js';
import { ScriptedPeer } from '../scripted/scripted-peer.js';
import { timersOnly } from '../scripted/timers-only.js';
import { ScriptedWorker } from '../scripted/worker.js';

// These are part of the toolchain's identity.
export const FROZEN_START: RunStart = {
  seed: Buffer.alloc(32).toString('base64'),
  now: Date.UTC(2025, 0, 1),
};
const SIZE_LIMITS = { memoryMb: 256, grantCalls: 0, logBytes: 64 * 1024 };
/** A top level may name the global `fetch`, as it may under a host that grants it. No use is allowed. */
const GRANTS = { grants: ['fetch'], fetchGrant: 'fetch' };

/** Of running time, for a top level, a test or a counterexample. Waiting for a timer takes none. */
export const MAX_RUN_MS = 5000;

const TIME_LIMITS = { timeoutMs: MAX_RUN_MS, cpuMs: MAX_RUN_MS };

/** A thread never keeps Node alive. After this long without work its memory is given back. */
const IDLE_MS = 30_000;

export class FrozenPeer implements Disposable {
  readonly #peer: ScriptedPeer;

  constructor(worker: ScriptedWorker, bundle: string, more: Partial<PeerSpec> = {}) {
    const spec = { digest: digestOf(bundle), code: splitBundle(bundle).code, ...GRANTS, limits: SIZE_LIMITS };
    this.#peer = new ScriptedPeer(worker, { ...spec, ...more }, FROZEN_START);
  }

  /** Empty until the top level has ended well. */
  get operations(): unknown[] {
    return this.#peer.operations;
  }

  has(operation: string): boolean {
    return this.#peer.has(operation);
  }

  load(): Promise<Conduct> {
    return this.#peer.load(timersOnly(), TIME_LIMITS);
  }

  /** Each call starts from the state that the top level left. */
  call(operation: string, input = ''): Promise<Conduct> {
    const call = { ...FROZEN_START, id: 'registry', operation, profile: 'ordinary', input } as const;
    return this.#peer.call(call, timersOnly(), TIME_LIMITS);
  }

  [Symbol.dispose](): void {
    this.#peer.forget();
  }
}

/** Threads that no registry is using, so that opening one for each request does not pile them up. */
const warm = new Map<ScriptedWorker, NodeJS.Timeout>();

function takeWorker(): ScriptedWorker {
  const worker = [...warm.keys()].at(-1) ?? new ScriptedWorker();
  clearTimeout(warm.get(worker));
  warm.delete(worker);
  return worker;
}

function keepWarm(worker: ScriptedWorker): void {
  const release = (): void => {
    warm.delete(worker);
    void worker[Symbol.asyncDispose]();
  };
  warm.set(worker, setTimeout(release, IDLE_MS).unref());
}

export class Sandbox {
  #last: Promise<unknown> = Promise.resolve();

  /** Runs `work` once all that was asked for before it has ended. */
  use<Result>(work: (worker: ScriptedWorker) => Promise<Result>): Promise<Result> {
    const result = this.#last.then(() => {
      const worker = takeWorker();
      return work(worker).finally(() => keepWarm(worker));
    });
    this.#last = result.catch(() => undefined);
    return result;
  }
}
