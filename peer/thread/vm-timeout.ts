/**
 * Stops work that overruns inside a built-in, where the engine's own interrupt never fires.
 *
 * Only a `node:vm` timeout can do that and leave the thread alive, and entering one costs more than a
 * small call. So the work is a generator that says, before each step, when that step may be cut off, and
 * one timeout covers all the steps that it suits.
 * @module
 */
import { Script } from 'node:vm';

/** The next step needs at least `minMs`, and must be cut off by `maxMs`. */
export interface Allowance {
  minMs: number;
  maxMs: number;
}

export type Steps<Result = void> = Generator<Allowance, Result, void>;

/** For a step that must not be cut off at all. It may stay under a timeout that is still far away. */
export const UNDISTURBED: Allowance = { minMs: 900, maxMs: Infinity };

const scope = globalThis as { timedWork?: () => void };
const callTimedWork = new Script('timedWork()');

function isTimeout(error: unknown): boolean {
  return (error as { code?: unknown } | undefined)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
}

/** Runs every step, and says whether it got to the end. After a cut, the generator is of no more use. */
export function runSteps(steps: Steps): boolean {
  let next = steps.next();
  while (!next.done) {
    if (next.value.maxMs === Infinity) {
      next = steps.next();
      continue;
    }
    const timeout = Math.floor(next.value.maxMs);
    const cutAt = performance.now() + timeout;
    scope.timedWork = () => {
      for (next = steps.next(); !next.done; next = steps.next()) {
        const msLeft = cutAt - performance.now();
        if (msLeft < next.value.minMs || msLeft > next.value.maxMs) return;
      }
    };
    try {
      callTimedWork.runInThisContext({ timeout });
    } catch (error) {
      if (!isTimeout(error)) throw error;
      return false;
    }
  }
  return true;
}
