/**
 * The globals that act on the current run: timers and `console`.
 * @module
 */
import { createConsole, type Format } from './console/console.js';
import { plainText } from './console/plain-text.js';
import type { GuestContext } from '../guest-context.js';
import type { ModuleScope } from '../lazy-modules/scope.js';
import type { Callback, TimerKind } from './timers/timers.js';

/** Gives nothing for code that outlived its run, whose timers and logs are then dropped. */
type CurrentRun = () => GuestContext | undefined;

function setTimer(
  run: GuestContext | undefined,
  kind: TimerKind,
  callback: Callback,
  delay: unknown,
  inputs: unknown[],
): number {
  if (typeof callback !== 'function') throw new TypeError('the callback of a timer must be a function');
  return run?.timers.set(kind, callback, delay, inputs, run.bridge.now()) ?? 0;
}

/** A `setTimeout` for the other globals to use. Its timers never keep a call alive. */
export function unrefTimeout(currentRun: CurrentRun): (callback: () => void, delayMs: number) => number {
  return (callback, delayMs) => setTimer(currentRun(), 'unref', callback, delayMs, []);
}

export function runGlobals({
  currentRun,
  load,
}: Pick<ModuleScope, 'currentRun' | 'load'>): Record<string, unknown> {
  const format: Format = (values) => plainText(values) ?? (load('format').format as Format)(values);

  function clearTimer(id: unknown): void {
    currentRun()?.timers.clear(id);
  }

  async function runAsJob(callback: Callback): Promise<void> {
    await undefined;
    try {
      callback();
    } catch (error) {
      currentRun()?.fail(error);
    }
  }

  function queueMicrotask(callback: Callback): void {
    if (typeof callback !== 'function') throw new TypeError('the callback of a microtask must be a function');
    void runAsJob(callback);
  }

  return {
    queueMicrotask,
    setTimeout: (callback: Callback, delay: unknown, ...inputs: unknown[]) =>
      setTimer(currentRun(), 'timeout', callback, delay, inputs),
    setInterval: (callback: Callback, delay: unknown, ...inputs: unknown[]) =>
      setTimer(currentRun(), 'interval', callback, delay, inputs),
    clearTimeout: clearTimer,
    clearInterval: clearTimer,
    console: createConsole(currentRun, format),
  };
}
