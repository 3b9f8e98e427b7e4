import type { Script } from './scripted-peer.js';

/** Part of the registry's toolchain identity. */
const MAX_TIMERS = 10_000;

/** For one run: moves the clock straight to each timer, and answers no grant. */
export function timersOnly(): Script {
  let timersLeft = MAX_TIMERS;
  return {
    asked: () => undefined,
    next(timerAt) {
      if (timerAt === undefined) return undefined;
      if (timersLeft-- > 0) return [{ kind: 'timer', now: timerAt }];
      return { code: 'ERR_LIMIT', message: `it waited for timers more than ${MAX_TIMERS} times` };
    },
  };
}
