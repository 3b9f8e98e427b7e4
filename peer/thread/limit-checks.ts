/**
 * Stops guest code that is past its limits. The engine calls in here between instructions and inside long built-ins.
 * @module
 */
import { OUT_OF_TIME } from '../../shared/faults.js';
import type { Fault, ThrownDetail } from '../../shared/worker-messages.js';
import { Stop } from '../runtime/run-monitor.js';
import { TurnTimer } from '../runtime/turn-timer.js';
import type { Engine } from './engine/engine.js';

const MAX_STACK_LENGTH = 16 * 1024;

/** A built-in gets this much longer, so that the interrupt hook, which can say where the peer was, usually comes first. */
const BUILT_IN_GRACE_MS = 10;

/** For the harness's own work after a timeout or a top level. Only a peer that has changed its built-ins makes it slow. */
const HARNESS_MS = 30;

const ABORTED: Fault = { code: 'ERR_ABORTED', message: 'the host ended the run' };

export interface TurnLimits {
  timer: Pick<TurnTimer, 'isLateBy'>;
  isAborted(): boolean;
  /** What a run that is out of time fails with, if not the usual timeout. */
  fault?: Fault;
}

/** The same limits, but with time for the harness's own work even if the turn has none left. */
export function withHarnessTime(limits: TurnLimits): TurnLimits {
  const harnessTimer = new TurnTimer(HARNESS_MS);
  const isLateBy = (ms: number): boolean => limits.timer.isLateBy(ms) && harnessTimer.isLateBy(ms);
  return { ...limits, timer: { isLateBy } };
}

export class LimitChecks {
  /** Those of the guest code that is running. */
  limits: TurnLimits | undefined;
  readonly #engine: () => Engine;

  constructor(engine: () => Engine) {
    this.#engine = engine;
  }

  /** Throws, because a guest can outlive the engine's own kind of interruption inside a promise. */
  check(): void {
    if (!this.#isLateBy(0)) return;
    const { fault } = this.limits as TurnLimits;
    if (fault) throw new Stop(fault);

    // Taking the stack may run the peer's own `prepareStackTrace`, which must not be asked for a stack itself.
    this.limits = { timer: new TurnTimer(HARNESS_MS), isAborted: () => false, fault: OUT_OF_TIME };
    const where: ThrownDetail = {
      name: 'Error',
      message: 'the peer was stopped here',
      stack: this.#tryStack(),
    };
    throw new Stop({ ...OUT_OF_TIME, thrown: JSON.stringify(where) });
  }

  checkInBuiltIn(): void {
    if (this.#isLateBy(BUILT_IN_GRACE_MS)) throw new Stop(this.limits?.fault ?? OUT_OF_TIME);
  }

  /** Throws if the run must stop for another reason than time. */
  #isLateBy(ms: number): boolean {
    const { limits } = this;
    if (!limits) return false;
    if (limits.isAborted() || this.#engine().hasRefusedMemory) throw new Stop(ABORTED);
    return limits.timer.isLateBy(ms);
  }

  #tryStack(): string | undefined {
    try {
      return String(this.#engine().currentStack()).slice(0, MAX_STACK_LENGTH);
    } catch {
      return undefined;
    }
  }
}
