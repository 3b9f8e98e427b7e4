/**
 * The jobs that this process is running. It runs each at most once at a time, and hands all of them back when it stops.
 * @module
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { PeerwardError } from '../../../shared/errors.js';
import type { GrantTable } from '../../core/loading/grant-table.js';
import { JobLog, type OpenStore } from '../log/job-log.js';
import { POLL_MS } from '../stored-jobs.js';
import { JobRun, type RunSettings } from './job-run.js';
import { leaseEntry } from './lease.js';
import type { NewJob } from './new-job.js';

export class Runner {
  isStopping = false;
  readonly #opened: OpenStore;
  readonly #active = new Map<string, { run: JobRun; done: Promise<unknown> }>();

  constructor(
    opened: OpenStore,
    readonly settings: RunSettings,
  ) {
    this.#opened = opened;
  }

  isRunning(id: string): boolean {
    return this.#active.has(id);
  }

  checkIsOpen(): void {
    if (this.isStopping)
      throw new PeerwardError(
        'ERR_CLOSED',
        'the job store or its host is closed; call openJobs again with an open host',
      );
  }

  /** Resolves when the job next suspends or ends. */
  async start(job: NewJob, mayExist: boolean): Promise<JobLog> {
    let log = mayExist ? await JobLog.read(this.#opened, job.id) : undefined;
    // Another start of the same id may not have stored its job yet.
    while (!log && this.isRunning(job.id)) {
      await sleep(POLL_MS);
      log = await JobLog.read(this.#opened, job.id);
    }
    this.checkIsOpen();
    let isNew = false;
    if (!log) ({ log, isNew } = await this.#asRun(job.id, (run) => this.#create(job, run)));
    if (!isNew) job.checkIsSame(log);
    await this.follow(log, { hasRun: isNew });
    return log;
  }

  /** Runs the job once, if it is due or `isForced`. It must not be running here. */
  resume(log: JobLog, isForced: boolean, grants?: GrantTable): Promise<void> {
    return this.#asRun(log.id, (run) => run.resume(log, isForced, grants));
  }

  /** Tells the job's run, if it is here, that something has been stored for it. */
  async notify(id: string): Promise<void> {
    await this.#active.get(id)?.run.refresh();
  }

  /** Resolves when the job next suspends or ends, wherever it runs. If nobody is running it, this process does. */
  async follow(log: JobLog, { isForced = false, hasRun = false } = {}): Promise<void> {
    for (;;) {
      const active = this.#active.get(log.id);
      const { header, summary, suspension, hasAnswers, ending } = log.state;
      const awaitsOtherHost = ending !== undefined && header.hasLedger && !this.settings.host.state.journal;
      // A timer that is due again so soon is the sweep's to wake.
      const hasStopped = hasRun && suspension !== undefined && !hasAnswers;
      if (active) {
        await active.done;
        await log.refresh();
        isForced = false;
      } else if (this.isStopping || hasStopped || awaitsOtherHost) {
        return;
      } else if (isForced || log.state.isDue(Date.now())) {
        await this.resume(log, isForced);
        isForced = false;
        hasRun = true;
      } else if (summary.status === 'running') {
        await sleep(POLL_MS);
        await log.refresh();
      } else {
        return;
      }
    }
  }

  /** Resolves when every running job is back in the store. */
  async stop(): Promise<void> {
    this.isStopping = true;
    const active = [...this.#active.values()];
    for (const { run } of active) run.handBack();
    await Promise.all(active.map(({ done }) => done));
    await this.settings.peers.close();
  }

  abort(): void {
    for (const { run } of this.#active.values()) run.abort();
  }

  #asRun<Result>(id: string, work: (run: JobRun) => Promise<Result>): Promise<Result> {
    const run = new JobRun(this.settings);
    const result = work(run).finally(() => this.#active.delete(id));
    this.#active.set(id, { run, done: result.catch(() => undefined) });
    return result;
  }

  async #create(job: NewJob, run: JobRun): Promise<{ log: JobLog; isNew: boolean }> {
    const { peers, timing } = this.settings;
    const { peer, header } = await job.load(peers);
    try {
      const log = await JobLog.create(
        this.#opened,
        job.id,
        [header, leaseEntry(run.owner, timing)],
        peer.code.bundle,
      );
      const isNew = log.state.header.callId === header.callId;
      run.onLog = job.onLog;
      if (isNew) await run.runNew(log, peer);
      return { log, isNew };
    } finally {
      peers.release(peer);
    }
  }
}
