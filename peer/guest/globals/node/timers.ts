/**
 * `node:timers` and `node:timers/promises`. The run waits for the timer behind a promise as it does for any sleep.
 * @module
 */
import type { Install, ModuleScope } from '../../lazy-modules/scope.js';
import { Timeout } from '../timers/timeout.js';
import type { TimerKind } from '../timers/timer.js';
import { abortError, checkObject, checkSignal, checkType } from './errors.js';

interface TimerOptions {
  signal?: AbortSignal;
  ref?: boolean;
}

function createPromises({ currentRun }: ModuleScope): object {
  /** Calls `onAbort` if the signal stops the timer, and gives the function that stops it otherwise. */
  function start(
    kind: TimerKind,
    delay: unknown,
    options: TimerOptions,
    callback: () => void,
    onAbort: (error: Error) => void,
  ): () => void {
    if (delay !== undefined) checkType(delay, 'delay', 'number');
    checkObject(options, 'options');
    const { signal, ref = true }: TimerOptions = options;
    checkSignal(signal, 'options.signal');
    checkType(ref, 'options.ref', 'boolean');
    if (signal?.aborted) throw abortError(signal);
    const timer = new Timeout(currentRun, kind, callback, delay, []);
    if (!ref) timer.unref();
    function stop(): void {
      timer.close();
      signal?.removeEventListener('abort', abort);
    }
    function abort(): void {
      stop();
      onAbort(abortError(signal as AbortSignal));
    }
    signal?.addEventListener('abort', abort);
    return stop;
  }

  function wait(
    kind: TimerKind,
    delay: unknown,
    value: unknown,
    options: TimerOptions = {},
  ): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const stop = start(kind, delay, options, finish, reject);
      function finish(): void {
        stop();
        resolve(value);
      }
    });
  }

  async function* setInterval(delay?: number, value?: unknown, options: TimerOptions = {}): AsyncGenerator {
    let beats = 0;
    let failure: Error | undefined;
    let wake: (() => void) | undefined;
    function beat(): void {
      beats++;
      wake?.();
    }
    function abort(error: Error): void {
      failure = error;
      wake?.();
    }
    const stop = start('interval', delay, options, beat, abort);
    try {
      while (!failure) {
        if (beats === 0) await new Promise<void>((resolve) => (wake = resolve));
        for (; beats > 0; beats--) yield value;
      }
      throw failure;
    } finally {
      stop();
    }
  }

  return {
    setTimeout: (delay?: number, value?: unknown, options?: TimerOptions) =>
      wait('sleep', delay, value, options),
    setImmediate: (value?: unknown, options?: TimerOptions) => wait('immediate', undefined, value, options),
    setInterval,
    scheduler: {
      wait: (delay?: number, options?: TimerOptions) => wait('sleep', delay, undefined, options),
      yield: () => wait('immediate', undefined, undefined),
    },
  };
}

export const install: Install = (scope) => {
  const promises = createPromises(scope);
  return {
    'node:timers': {
      setTimeout,
      clearTimeout,
      setImmediate,
      clearImmediate,
      setInterval,
      clearInterval,
      promises,
    },
    'node:timers/promises': promises,
  };
};
