/**
 * One soak of durable jobs on one store. The job, the processes and the checks are those of the crash test.
 * @module
 */
import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Application, NoReply } from '../../../test/support/crashes/application.js';
import { Bank } from '../../../test/support/crashes/bank.js';
import { Clerk } from '../../../test/support/crashes/clerk.js';
import { describeError } from '../../measure/rounds.js';
import { PROJECT, sendRange } from '../calls.js';

const PROGRAM = new URL('test/support/crashes/job-process.js', PROJECT);
const PROCESSES = 3;
const IN_FLIGHT = 50;

/** Shorter than the defaults, so that a run holds many lapsed leases and long timers. */
const TIMING = { leaseMs: 3000, sweepMs: 500, longTimerMs: 200 };
const LONG_SLEEP_MS = 500;
const PAUSE_MS = 1.5 * TIMING.leaseMs;
const DATABASE_DOWN_MS = 2000;
const RETRY_MS = 200;

/** The disturbances are spread evenly over the jobs. Every third is a pause, and the others are kills. */
const DISTURBANCES = 30;

/** One look in this many at a running job takes it from its owner, who may be alive and well. */
const LOOKS_PER_RESUME = 20;

/** Once no job has finished for this long, the rest count as lost. */
const STALLED_MS = 120_000;

export interface Place {
  /** Tells a process where the store is. */
  settings: { folder: string } | { database: string };
  restart?(whileDown: () => Promise<unknown>): Promise<void>;
}

export interface Outcome {
  figures: Record<string, number>;
  faults: string[];
}

function isStoreDown(error: unknown): boolean {
  return describeError(error).startsWith("ERR_CRASHED: cannot use the job store's database");
}

export class JobsSoak {
  readonly #place: Place;
  readonly #count: number;
  readonly #bank = new Bank();
  readonly #clerk = new Clerk(this.#bank, LONG_SLEEP_MS);
  readonly #processes: Application[] = [];
  /** By job. */
  readonly #receiptIds = new Map<string, string | undefined>();
  readonly #disturbances = { kills: 0, pauses: 0, restarts: 0 };
  #doneCount = 0;
  #lastDoneAt = performance.now();

  constructor(place: Place, count: number) {
    this.#place = place;
    this.#count = count;
  }

  async run(): Promise<Outcome> {
    const start = performance.now();
    try {
      for (let slot = 0; slot < PROCESSES; slot++) await this.#launch(slot);
      void sendRange([0, this.#count], IN_FLIGHT, (index) => this.#seeThrough(`job-${index}`));
      await this.#disturb();
      await this.#untilDone(this.#count);
      await this.#killAll();
      await this.#readBack(await this.#launch(0));
    } finally {
      await this.#killAll();
    }

    const { counts, faults } = this.#bank;
    const unfinished = this.#count - this.#receiptIds.size;
    if (unfinished > 0) faults.push(`${unfinished} jobs did not finish`);
    const figures = {
      jobs: this.#count,
      effects: counts.effects,
      'processes killed': this.#disturbances.kills,
      'processes paused': this.#disturbances.pauses,
      'database restarts': this.#disturbances.restarts,
      'unknown uses that had had their effect': counts.foundDone,
      'unknown uses that had not, and were voided': counts.foundNotDone,
      'voided uses that a former owner then started': counts.lateUses,
      'idempotent uses repeated with the same useId': counts.idempotentRepeats,
      'jobs lost or unfinished': unfinished,
      violations: faults.length,
      seconds: Math.round((performance.now() - start) / 1000),
    };
    return { figures, faults };
  }

  #launch(slot: number): Promise<Application> {
    const settings = { place: this.#place.settings, timing: TIMING };
    const application = new Application(PROGRAM, settings, this.#bank);
    this.#processes[slot] = application;
    return application.ready();
  }

  async #killAll(): Promise<void> {
    await Promise.all(this.#processes.map((application) => application.kill()));
  }

  #pick(): Application {
    const running = this.#processes.filter(({ state }) => state === 'running');
    if (running.length === 0) throw new NoReply('no process is running');
    return running[randomInt(running.length)] as Application;
  }

  get #isStalled(): boolean {
    return performance.now() - this.#lastDoneAt > STALLED_MS;
  }

  async #seeThrough(id: string): Promise<void> {
    const routine = { pick: () => this.#pick(), shouldResume: () => randomInt(LOOKS_PER_RESUME) === 0 };
    while (!this.#isStalled) {
      try {
        const job = await this.#clerk.finish(id, routine);
        if (job) this.#receiptIds.set(id, job.receipt?.id);
      } catch (error) {
        if (error instanceof NoReply || (this.#disturbances.restarts > 0 && isStoreDown(error))) {
          await sleep(RETRY_MS);
          continue;
        }
        this.#bank.faults.push(`${id}: ${describeError(error)}`);
      }
      this.#doneCount++;
      this.#lastDoneAt = performance.now();
      return;
    }
  }

  async #untilDone(count: number): Promise<void> {
    while (this.#doneCount < count && !this.#isStalled) await sleep(10);
  }

  async #disturb(): Promise<void> {
    for (let turn = 1; turn <= DISTURBANCES; turn++) {
      await this.#untilDone((this.#count * turn) / (DISTURBANCES + 1));
      // With no job left to disturb, a disturbance must not count.
      if (this.#isStalled || this.#doneCount === this.#count) return;

      const slot = randomInt(PROCESSES);
      const application = this.#processes[slot] as Application;
      if (turn % 3 === 0) {
        this.#disturbances.pauses++;
        application.pause();
        await sleep(PAUSE_MS);
        application.continue();
      } else {
        this.#disturbances.kills++;
        await application.kill();
        await this.#launch(slot);
      }
      if (turn === Math.ceil(DISTURBANCES / 2) && this.#place.restart) {
        this.#disturbances.restarts++;
        await this.#place.restart(() => sleep(DATABASE_DOWN_MS));
      }
    }
  }

  /** What was seen to finish must still be there, unchanged, for a process that had no part in it. */
  async #readBack(reader: Application): Promise<void> {
    const seen = [...this.#receiptIds];
    await sendRange([0, seen.length], IN_FLIGHT, async (index) => {
      const [id, receiptId] = seen[index] as [string, string];
      const job = await reader.ask('get', id);
      if (!job) return void this.#receiptIds.delete(id);
      this.#bank.checkFinished(job);
      if (job.receipt?.id !== receiptId) this.#bank.faults.push(`${id}: its receipt changed`);
    });
  }
}
