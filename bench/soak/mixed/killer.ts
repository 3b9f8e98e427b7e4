/**
 * Kills sandbox workers at random: only threads and processes that this very process started.
 * @module
 */
import { randomInt } from 'node:crypto';
import type { EventEmitter } from 'node:events';
import type { Worker } from 'node:worker_threads';
import { children, runsPeer } from '../children.js';

/** A worker that dies as it starts is taken for one that cannot start, which is another matter. */
const MIN_AGE_MS = 1000;

/** The host may hear of a death a little after we do, and give the dead worker a call meanwhile. */
const NOTICED_WITHIN_MS = 50;

export class Killer {
  kills = 0;
  /** Each with the time at which it started. */
  readonly #threads = new Map<Worker, number>();
  readonly #dying = new Set<EventEmitter>();
  #lastDeathAt = -Infinity;

  /** Must be made before the host, to see its first thread. */
  constructor() {
    process.on('worker', (thread) => {
      this.#threads.set(thread, performance.now());
      thread.once('exit', () => this.#threads.delete(thread));
    });
  }

  killOne(isolation: 'thread' | 'process'): void {
    const peers = [...children].filter(([child]) => runsPeer(child));
    const victims = (isolation === 'thread' ? [...this.#threads] : peers)
      .filter(([worker, since]) => performance.now() - since > MIN_AGE_MS && !this.#dying.has(worker))
      .map(([worker]) => worker);
    const victim = victims.length > 0 ? victims[randomInt(victims.length)] : undefined;
    if (!victim) return;

    this.kills++;
    this.#dying.add(victim);
    if ('terminate' in victim) {
      void victim.terminate().then(() => this.#noteDeath(victim));
    } else {
      victim.once('close', () => this.#noteDeath(victim));
      victim.kill('SIGKILL');
    }
  }

  /** Whether a kill can explain the crash of a call that was made at `time`. */
  hasKilledSince(time: number): boolean {
    return this.#dying.size > 0 || this.#lastDeathAt + NOTICED_WITHIN_MS >= time;
  }

  #noteDeath(victim: EventEmitter): void {
    this.#dying.delete(victim);
    this.#lastDeathAt = performance.now();
  }
}
