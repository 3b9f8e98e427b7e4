/**
 * The globals that act on the current run (timers, `queueMicrotask` and `console`), and Node's `global`.
 * @module
 */
import { createConsole, type Format, type InspectValue } from './console/console.js';
import { plainText } from './console/plain-text.js';
import type { ModuleScope } from '../lazy-modules/scope.js';
import { checkCallback, Timeout, type CurrentRun } from './timers/timeout.js';
import type { Callback } from './timers/timer.js';

/** A `setTimeout` for the other globals to use. Its timers never keep a call alive. */
export function unrefTimeout(currentRun: CurrentRun): (callback: () => void, delayMs: number) => Timeout {
  return (callback, delayMs) => new Timeout(currentRun, 'unref', callback, delayMs, []);
}

export function runGlobals({
  currentRun,
  load,
}: Pick<ModuleScope, 'currentRun' | 'load'>): Record<string, unknown> {
  const format: Format = (values) => plainText(values) ?? (load('format').format as Format)(values);
  const inspect: InspectValue = (value, options) => (load('format').inspect as InspectValue)(value, options);

  function clearTimer(timer: unknown): void {
    if (timer instanceof Timeout) timer.close();
    else currentRun()?.timers.clear(Number(timer));
  }

  async function runAsJob(callback: Callback): Promise<void> {
    // eslint-disable-next-line @typescript-eslint/await-thenable -- no patched `then` can come between.
    await undefined;
    try {
      callback();
    } catch (error) {
      currentRun()?.fail(error);
    }
  }

  const globals = {
    setTimeout: (callback: Callback, delay: unknown, ...inputs: unknown[]) =>
      new Timeout(currentRun, 'timeout', callback, delay, inputs),
    setInterval: (callback: Callback, delay: unknown, ...inputs: unknown[]) =>
      new Timeout(currentRun, 'interval', callback, delay, inputs),
    setImmediate: (callback: Callback, ...inputs: unknown[]) =>
      new Timeout(currentRun, 'immediate', callback, undefined, inputs),
    clearTimeout: clearTimer,
    clearInterval: clearTimer,
    clearImmediate: clearTimer,
    queueMicrotask(callback: Callback): void {
      checkCallback(callback);
      void runAsJob(callback);
    },
    console: createConsole(currentRun, format, inspect),
    global: globalThis,
  };
  for (const name of ['setTimeout', 'setImmediate'] as const) {
    Object.defineProperty(globals[name], Symbol.for('nodejs.util.promisify.custom'), {
      get: () => (load('timers')['node:timers/promises'] as typeof globals)[name],
    });
  }
  return globals;
}
