/**
 * The globals that act on the current run: timers and `console`.
 * @module
 */
import { createConsole, type Format } from './console/console.js';
import type { GuestRun } from './guest-run.js';

type Callback = (...inputs: unknown[]) => void;

/** `currentRun` gives nothing for code that outlived its run, whose timers and logs are then dropped. */
export function runGlobals(currentRun: () => GuestRun | undefined, format: Format): Record<string, unknown> {
  function setTimer(callback: Callback, delay: unknown, inputs: unknown[], repeats: boolean): number {
    if (typeof callback !== 'function') throw new TypeError('the callback of a timer must be a function');
    const run = currentRun();
    return run?.timers.set(() => callback(...inputs), delay, run.bridge.now(), repeats) ?? 0;
  }

  function clearTimer(id: unknown): void {
    currentRun()?.timers.clear(id);
  }

  return {
    setTimeout: (callback: Callback, delay: unknown, ...inputs: unknown[]) =>
      setTimer(callback, delay, inputs, false),
    setInterval: (callback: Callback, delay: unknown, ...inputs: unknown[]) =>
      setTimer(callback, delay, inputs, true),
    clearTimeout: clearTimer,
    clearInterval: clearTimer,
    console: createConsole(currentRun, format),
  };
}
