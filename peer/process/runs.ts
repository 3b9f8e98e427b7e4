/**
 * The runs in this process. They share one module, so code of one can go on during another's turn, or after
 * its own run has ended. Each piece of code is traced to the run that started it.
 * @module
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { promiseHooks } from 'node:v8';
import { nodeBase64 } from '../../shared/values/node-base64.js';
import type { Fault } from '../../shared/worker-messages.js';
import type { Bridge } from '../guest/bridge.js';
import { GuestContext } from '../guest/guest-context.js';
import { Stop, type RunMonitor } from '../runtime/run-monitor.js';
import type { ResolveFunctions } from './realm/resolve-functions.js';

export interface RunEntry {
  readonly worker: RunMonitor;
  readonly guest: GuestContext;
  /** Stands for the run in async context. A peer can find it on its promises, so it holds nothing. */
  readonly token: object;
  /** When its next timer is due, as the host last heard. */
  timerAt?: number | undefined;
}

export class Runs {
  /** The run whose turn it is. */
  active: RunEntry | undefined;
  /** Set once the peer's code is known. */
  resolveFunctions: ResolveFunctions | undefined;
  /** Numbers the synchronous stretches of the peer's code. Each begins with `enter`, or is a promise's job. */
  #stretch = 0;
  readonly #context = new AsyncLocalStorage<object>();
  readonly #byToken = new Map<object | undefined, RunEntry>();
  readonly #byId = new Map<number, RunEntry>();
  /** Runs whose code has acted since the last turn ended. */
  readonly #stirred = new Set<RunEntry>();

  constructor() {
    promiseHooks.onBefore(() => void this.#stretch++);
  }

  /** `onStop` hears at once of a limit that was passed, since the peer may catch the refusal and go on. */
  open(worker: RunMonitor, onStop: (fault: Fault) => void): RunEntry {
    const grants = worker.isTopLevel ? [] : worker.spec.grants;
    const guest = new GuestContext(this.#bridgeTo(worker, onStop), nodeBase64, grants);
    const run = { worker, guest, token: Object.freeze(Object.create(null) as object) };
    this.#byToken.set(run.token, run);
    this.#byId.set(worker.id, run);
    return run;
  }

  find(id: number): RunEntry | undefined {
    return this.#byId.get(id);
  }

  close(id: number): void {
    const run = this.#byId.get(id);
    if (!run) return;
    this.#byId.delete(id);
    this.#byToken.delete(run.token);
    this.#stirred.delete(run);
  }

  enter(run: RunEntry, work: () => void): void {
    this.active = run;
    this.#stretch++;
    this.#context.run(run.token, work);
  }

  /** The run that started the code in progress, unless it has ended. */
  current(): GuestContext | undefined {
    const run = this.#byToken.get(this.#context.getStore());
    if (run && run !== this.active) this.#stirred.add(run);
    return run?.guest;
  }

  /** The runs that have ended, returned or changed their timers outside their own turns, and so need one. */
  takeWoken(): RunEntry[] {
    if (this.#stirred.size === 0) return [];
    const stirred = [...this.#stirred];
    this.#stirred.clear();
    return stirred.filter(
      ({ worker, guest, timerAt }) =>
        worker.hasEnded || worker.hasReturned || guest.timers.nextDueAt() !== timerAt,
    );
  }

  #bridgeTo(worker: RunMonitor, onStop: (fault: Fault) => void): Bridge {
    const stir = (): void => {
      const run = this.#byId.get(worker.id);
      if (run && run !== this.active) this.#stirred.add(run);
    };
    return {
      now: () => worker.now(),
      startWork: () => {
        worker.hasStartedWork = true;
        return this.#stretch;
      },
      isResolveFunction: (callback) => this.resolveFunctions?.includes(callback) ?? false,
      log: (level, message) => worker.log(level, message),
      grant: (name, input) => {
        if (!this.#byId.has(worker.id) || !this.current()) {
          throw new Error(`host.${name} was used by a call that has ended; await it before returning`);
        }
        return useGrant(worker, name, input, onStop);
      },
      succeed(output) {
        worker.succeed(output);
        stir();
      },
      fail(code, thrown) {
        worker.fail(code, thrown);
        stir();
      },
    };
  }
}

function useGrant(worker: RunMonitor, name: string, input: string, onStop: (fault: Fault) => void): number {
  let fault: Fault;
  try {
    return worker.grant(name, input);
  } catch (error) {
    if (!(error instanceof Stop)) throw error;
    fault = error.fault;
  }
  if (!worker.hasFailed) onStop(fault);
  worker.stop(fault);
  // Not the `Stop` itself, whose class is the worker's.
  throw new Error(fault.message);
}
