/**
 * Sees jobs through to their end as an application's user would: starts them, approves them, and settles their unknown
 * uses from the bank's record. It never starts a job again that is known to have begun, so a lost job stays lost.
 * @module
 */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Application } from './application.js';
import type { Bank } from './bank.js';

const POLL_MS = 500;

export interface Routine {
  /** The process to ask next. */
  pick(): Application;
  isFormerOwnerDead?: boolean;
  /** Whether to take a running job over now, rather than leave it to its owner or a sweep. */
  shouldResume?(): boolean;
}

export class Clerk {
  readonly #bank: Bank;
  readonly #longSleepMs: number;
  readonly #seenJobs = new Set<string>();
  readonly #answeredUses = new Set<string>();

  constructor(bank: Bank, longSleepMs: number) {
    this.#bank = bank;
    this.#longSleepMs = longSleepMs;
  }

  /** Gives the finished job, or nothing after a fault. Rejects if a command does, and may then be called again. */
  async finish(id: string, { pick, isFormerOwnerDead = false, shouldResume }: Routine) {
    const hasBegun = this.#seenJobs.has(id) || this.#bank.knows(id);
    let job = await pick().ask('get', id);
    if (!job && !hasBegun) job = await pick().ask('start', id, { job: id, longSleepMs: this.#longSleepMs });

    for (;;) {
      if (!job) return this.#fail(id, 'lost');
      this.#seenJobs.add(id);
      if (job.status !== 'running' && job.status !== 'suspended') break;
      if (job.error) return this.#fail(id, `cannot go on: ${job.error.message}`);

      const use = job.status === 'suspended' ? job.pending.at(-1) : undefined;
      if (use) {
        if (this.#answeredUses.has(use.useId)) return this.#fail(id, 'an answer was lost');
        const answer = this.#bank.answerFor(use, isFormerOwnerDead);
        job = await pick().ask('answer', id, use.useId, answer);
        if ('value' in answer) this.#answeredUses.add(use.useId);
      } else if (job.status === 'running' && shouldResume?.()) {
        job = await pick().ask('resume', id);
      } else {
        await sleep(Math.max(POLL_MS, job.wakeAt ? this.#longSleepMs : 0));
        job = await pick().ask('get', id);
      }
    }
    this.#bank.checkFinished(job);
    return job;
  }

  #fail(id: string, problem: string): undefined {
    this.#bank.faults.push(`${id}: ${problem}`);
    return undefined;
  }
}
