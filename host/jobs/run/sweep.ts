/**
 * Finds the jobs that are due, and runs them: those whose timer has fired, whose answer has come, whose lease has lapsed
 * or that have expired. It does not keep Node alive.
 * @module
 */
import { messageOf } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import type { GrantTable } from '../../core/loading/grant-table.js';
import { emitWarning } from '../../support/process-warning.js';
import { isDamage, JobLog, type OpenStore } from '../log/job-log.js';
import { findGoneGrant } from './divergence.js';
import type { Runner } from './runner.js';

/** How many jobs the sweep runs at once. */
const MAX_RUNS = 64;

/** How long a damaged job is left alone. */
const DAMAGED_MS = 3_600_000;

export class Sweep {
  readonly #opened: OpenStore;
  readonly #runner: Runner;
  readonly #timer: NodeJS.Timeout;
  readonly #inProgress = new Map<string, Promise<void>>();
  /** Jobs that are due and are not to be tried before a time. */
  readonly #skipped = new Map<string, number>();
  #search: Promise<void> | undefined;
  /** Whether the last search may have left due jobs behind. */
  #hasMore = false;
  #isStoreDown = false;

  constructor(opened: OpenStore, runner: Runner) {
    this.#opened = opened;
    this.#runner = runner;
    this.#timer = setInterval(() => this.#sweep(), runner.settings.timing.sweepMs).unref();
  }

  async stop(): Promise<void> {
    clearInterval(this.#timer);
    await this.#search;
    await Promise.all(this.#inProgress.values());
  }

  #sweep(): void {
    if (this.#runner.isStopping || this.#inProgress.size >= MAX_RUNS) return;
    this.#search ??= this.#startDueJobs().finally(() => (this.#search = undefined));
  }

  async #startDueJobs(): Promise<void> {
    const now = Date.now();
    for (const [id, until] of this.#skipped) if (until <= now) this.#skipped.delete(id);
    const limit = MAX_RUNS + this.#skipped.size;
    const due = await this.#findDue(now, limit);
    this.#hasMore = due.length === limit;
    for (const id of due) {
      if (this.#skipped.has(id) || this.#inProgress.has(id) || this.#runner.isRunning(id)) continue;
      if (this.#inProgress.size >= MAX_RUNS) this.#hasMore = true;
      else this.#inProgress.set(id, this.#take(id));
    }
  }

  async #findDue(now: number, limit: number): Promise<string[]> {
    try {
      const due = await this.#opened.store.findDue(now, limit);
      this.#isStoreDown = false;
      return due;
    } catch (error) {
      if (!this.#isStoreDown)
        emitWarning(`jobs cannot be woken until their store is back: ${messageOf(error)}`);
      this.#isStoreDown = true;
      return [];
    }
  }

  async #take(id: string): Promise<void> {
    const { sweepMs, leaseMs } = this.#runner.settings.timing;
    try {
      const log = await JobLog.read(this.#opened, id);
      // Only its code tool resumes a script. Once it has ended, any host may report its receipt.
      if (log?.state.header.isCodeTool && !log.state.ending) this.#skipped.set(id, Date.now() + leaseMs);
      else if (!log || !(await this.#resume(log))) this.#skipped.set(id, Date.now() + sweepMs);
    } catch (error) {
      if (isDamage(error)) emitWarning(`the job ${quote(id)} cannot be woken: ${error.message}`);
      this.#skipped.set(id, Date.now() + (isDamage(error) ? DAMAGED_MS : sweepMs));
    }
    this.#inProgress.delete(id);
    if (this.#hasMore && this.#inProgress.size <= MAX_RUNS / 2) this.#sweep();
  }

  /** Gives false if the job is left for now. */
  async #resume(log: JobLog): Promise<boolean> {
    if (!log.state.isDue(Date.now())) return false;
    const grants = await this.#grantsFor(log);
    if (this.#isForOthers(log, grants) || this.#runner.isStopping || this.#runner.isRunning(log.id))
      return false;
    await this.#runner.resume(log, false, grants);
    return true;
  }

  /** If the `grants` function throws, it is asked again under the lease, and the job then says why it cannot go on. */
  async #grantsFor({ id, state: { header, ending } }: JobLog): Promise<GrantTable | undefined> {
    if (ending) return undefined;
    const job = { id, name: header.peer.name, context: header.context };
    return await this.#runner.settings.peers.grantsFor(job).catch(() => undefined);
  }

  /** For the length of a lease, a job is left to a process that has all that it was started with. A receipt always is. */
  #isForOthers({ state }: JobLog, grants: GrantTable | undefined): boolean {
    const { host, timing } = this.#runner.settings;
    const { header } = state;
    const now = Date.now();
    const lacksLedger = header.hasLedger && !host.state.journal;
    if (state.isDue(now - timing.leaseMs)) return lacksLedger && state.ending !== undefined;
    if (lacksLedger) return true;
    if (state.ending || state.hasExpired(now)) return false;
    return !grants || findGoneGrant(header, header.peer.spec.grants, grants) !== undefined;
  }
}
