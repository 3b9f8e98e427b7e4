import type { Script } from './scripted-peer.js';

/** Moves the clock straight to each timer, and answers no grant. */
export const TIMERS_ONLY: Script = {
  asked: () => undefined,
  next: (timerAt) => (timerAt === undefined ? undefined : [{ kind: 'timer', now: timerAt }]),
};
