/**
 * `process.nextTick`. As on Node, ticks run straight after a timer's callback, and otherwise once the promise jobs
 * have run out. Ticks that ticks add run before any further job.
 * @module
 */
import type { ModuleScope } from '../../../lazy-modules/scope.js';
import { checkType, type AnyFunction } from '../errors.js';

export function createNextTick({
  currentRun,
}: ModuleScope): (callback: AnyFunction, ...inputs: unknown[]) => void {
  let ticks: [callback: AnyFunction, inputs: unknown[]][] = [];
  let isWaiting = false;

  function runTicks(): void {
    try {
      while (ticks.length > 0) {
        const due = ticks;
        ticks = [];
        for (const [callback, inputs] of due) callback(...inputs);
      }
    } catch (error) {
      ticks = [];
      currentRun()?.fail(error);
    }
  }

  async function runAfterJobs(): Promise<void> {
    isWaiting = true;
    const bridge = currentRun()?.bridge;
    let before: number | undefined;
    let stretch: number | undefined;
    do {
      before = stretch;
      // eslint-disable-next-line @typescript-eslint/await-thenable -- goes to the back of the job queue.
      await undefined;
      stretch = bridge?.startWork();
    } while (ticks.length > 0 && stretch !== undefined && (before === undefined || stretch > before + 1));
    runTicks();
    isWaiting = false;
  }

  return function nextTick(callback, ...inputs) {
    checkType(callback, 'callback', 'function');
    ticks.push([callback, inputs]);
    const run = currentRun();
    if (run) run.timers.afterCallback = runTicks;
    if (!isWaiting) void runAfterJobs();
  };
}
