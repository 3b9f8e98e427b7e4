/**
 * Decides whether a call whose operation has returned must stay alive for work that it did not await.
 * It tracks only the grant uses, one-shot timers and immediates that could keep the call alive; `docs/reference/api.md` has the rule.
 * @module
 */
import type { Bridge } from './bridge.js';
import type { Timer } from './globals/timers/timer.js';

/** One synchronous stretch of the peer's code. */
export interface Stretch {
  readonly id: number;
  /** A `Promise.race` or `Promise.any` begun in it has settled, so its other work lost, and is abandoned. */
  hasSettledRace: boolean;
}

interface Work {
  stretch: Stretch;
  /** Of a request that the peer can abort. */
  signal?: AbortSignal | undefined;
  /** Of a sleep that began before the return. It is not waited for if it cannot end in time. */
  dueAt?: number;
}

function keepsCallAlive({ stretch, signal, dueAt }: Work, deadline: number): boolean {
  if (stretch.hasSettledRace || signal?.aborted) return false;
  return dueAt === undefined || dueAt < deadline;
}

/** Forgets the work that it passes over, so that no later check has to look at it again. */
function findAny(works: Map<number, Work>, deadline: number): boolean {
  for (const [id, work] of works) {
    if (keepsCallAlive(work, deadline)) return true;
    works.delete(id);
  }
  return false;
}

export class UnfinishedWork {
  hasReturned = false;
  readonly #bridge: Bridge;
  readonly #uses = new Map<number, Work>();
  readonly #timers = new Map<number, Work>();
  #stretch: Stretch = { id: -1, hasSettledRace: false };
  /** The callback of a timer that was left behind. A timer that it sets is the next beat of an interval. */
  #ofLeftoverTimer: Stretch | undefined;

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
  }

  /** Gives the stretch in which a use, a timer or a race is starting now. */
  start(): Stretch {
    const id = this.#bridge.startWork();
    if (id !== this.#stretch.id) this.#stretch = { id, hasSettledRace: false };
    return this.#stretch;
  }

  useStarted(grant: number, signal: AbortSignal | undefined): void {
    this.#uses.set(grant, { stretch: this.start(), signal });
  }

  useAnswered(grant: number): void {
    this.#uses.delete(grant);
  }

  /** Before the return, only a sleep or an immediate counts. Any other timer may be a watchdog that is never cleared. */
  timerSet({ id, kind, callback }: Timer, dueAt: number, stretch: Stretch): void {
    if (kind === 'interval' || kind === 'unref' || stretch === this.#ofLeftoverTimer) return;
    if (this.hasReturned || kind === 'immediate') this.#timers.set(id, { stretch });
    else if (kind === 'sleep' || this.#bridge.isResolveFunction(callback))
      this.#timers.set(id, { stretch, dueAt });
  }

  timerCleared(id: number): void {
    this.#timers.delete(id);
  }

  /** Before the return, a one-shot timer that fires is taken for a timeout on every use that is still unanswered. */
  timerFired({ id, kind }: Timer): void {
    const wasAwaited = this.#timers.delete(id);
    if (this.hasReturned && !wasAwaited) this.#ofLeftoverTimer = this.start();
    if (!this.hasReturned && kind !== 'immediate') this.#uses.clear();
  }

  remains(deadline: number): boolean {
    return findAny(this.#uses, deadline) || findAny(this.#timers, deadline);
  }
}
