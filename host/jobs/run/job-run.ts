/**
 * One turn of this process at a job: it takes the lease, runs the job until that stops, stores why, and reports the receipt
 * if the job has ended.
 * @module
 */
import { randomUUID } from 'node:crypto';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import type { Receipt } from '../../../shared/receipt.js';
import type { GrantTable } from '../../core/loading/grant-table.js';
import type { LoadedPeer } from '../../core/loading/loaded-peer.js';
import type { HostAccess } from '../../core/seams/host-access.js';
import { callHook, emitWarning } from '../../support/process-warning.js';
import { endEntry, EXPIRED, historyOf, type Ending } from '../log/ending.js';
import type { SuspendEntry } from '../log/entries.js';
import { retryBriefly, type JobLog } from '../log/job-log.js';
import type { JobState } from '../log/job-state.js';
import { storeError } from '../log/stored-errors.js';
import { findGoneGrant } from './divergence.js';
import { JobCall, type Stop } from './job-call.js';
import type { JobPeers } from './job-peers.js';
import { Lease, leaseEntry } from './lease.js';
import type { Timing } from './timing.js';

/** A job that could not go on is tried again after one lease, then after two, and so on up to this. */
const MAX_RETRY_MS = 6 * 3_600_000;

const HANDED_BACK: Stop = { isHandedBack: true };

export interface RunSettings {
  host: HostAccess;
  peers: JobPeers;
  timing: Timing;
  /** Given the new log entries of any job that has no listener of its own. */
  onLog?: JobCall['onLog'];
}

export class JobRun {
  readonly owner = randomUUID();
  onLog: JobCall['onLog'];
  readonly #settings: RunSettings;
  #lease: Lease | undefined;
  #call: JobCall | undefined;
  #isHandingBack = false;

  constructor(settings: RunSettings) {
    this.#settings = settings;
  }

  /** For a job that was created with this run's lease, and that `admit` has agreed to. */
  runNew(log: JobLog, peer: LoadedPeer): Promise<void> {
    return this.#run(log, (lease) => this.#runCall(lease, peer, true));
  }

  /** Does nothing unless the job is due or, with `isForced`, unfinished. `grants` are the job's, if they are known. */
  async resume(log: JobLog, isForced: boolean, grants?: GrantTable): Promise<void> {
    const { timing, peers } = this.#settings;
    const wasLeased = log.state.owner !== undefined;
    const isTaken = await log.append((state) => {
      const isWanted = state.isDue(Date.now()) || (isForced && !state.ending);
      return isWanted && !this.#isHandingBack ? [leaseEntry(this.owner, timing)] : undefined;
    });
    if (!isTaken) return;
    const { header, ending, requests } = log.state;
    if (ending) return this.#report(log, true, wasLeased || ending.dueAt !== ending.at);
    await this.#run(log, async (lease) => {
      const current =
        grants ?? (await peers.grantsFor({ id: log.id, name: header.peer.name, context: header.context }));
      const error = findGoneGrant(header, new Set(requests.map(({ name }) => name)), current);
      if (error) return { error };
      const peer = await peers.restore(log, current);
      return this.#runCall(lease, peer, false).finally(() => peers.release(peer));
    });
  }

  /** Something has been stored for the job, such as an answer or a cancel. */
  async refresh(): Promise<void> {
    await this.#lease?.refresh();
  }

  handBack(): void {
    this.#isHandingBack = true;
    this.#call?.stop(HANDED_BACK);
  }

  abort(): void {
    this.#isHandingBack = true;
    this.#call?.abort(HANDED_BACK);
  }

  async #run(log: JobLog, work: (lease: Lease) => Promise<Stop>): Promise<void> {
    const { timing } = this.#settings;
    // An outage must not lose a grant's answer, so only closing ends the wait for the store.
    const shouldRetry = (failures: number): boolean => !this.#isHandingBack || retryBriefly(failures);
    const lease = (this.#lease = new Lease(log, this.owner, timing, shouldRetry));
    const hasExpired = log.state.hasExpired(Date.now());
    const stop = hasExpired ? { ending: EXPIRED } : await work(lease).catch((cause) => this.#stopFor(cause));
    if (stop.ending) await this.#end(lease, stop.ending);
    else if ((await lease.release((state) => this.#suspension(state, lease, stop), false)) && stop.error)
      emitWarning(`the job ${quote(log.id)} cannot be resumed: ${stop.error.message}`);
    if (lease.failure) throw lease.failure;
  }

  async #runCall(lease: Lease, peer: LoadedPeer, isAdmitted: boolean): Promise<Stop> {
    if (this.#isHandingBack || !lease.isHeld) return HANDED_BACK;
    const call = (this.#call = new JobCall(peer, lease, this.#settings.timing.longTimerMs));
    lease.onChange = () => (lease.isHeld ? call.takeAnswers() : call.abort(HANDED_BACK));
    call.onLog = this.onLog ?? this.#settings.onLog;
    call.run(isAdmitted);
    return await call.stopped;
  }

  #stopFor(cause: unknown): Stop {
    if (this.#isHandingBack) return HANDED_BACK;
    if (cause instanceof PeerwardError) return { error: cause };
    return { error: new PeerwardError('ERR_CRASHED', 'the job could not be loaded', { cause }) };
  }

  #suspension(state: JobState, lease: Lease, { error, isHandedBack, wakeAt }: Stop): SuspendEntry {
    const now = Date.now();
    let dueAt = isHandedBack || lease.untakenAnswers().length > 0 ? now : (wakeAt ?? Infinity);
    if (error) dueAt = now + Math.min(this.#settings.timing.leaseMs * 2 ** state.stallCount, MAX_RETRY_MS);
    dueAt = Math.min(dueAt, state.expiresAt);
    return {
      type: 'suspend',
      dueAt: dueAt === Infinity ? undefined : dueAt,
      wakeAt,
      error: error && storeError(error),
    };
  }

  /** Of all the processes that may finish a job, the one whose entry is stored reports the receipt, unless that needs a ledger. */
  async #end(lease: Lease, ending: Ending): Promise<void> {
    const { host, timing } = this.#settings;
    const isTracked = host.state.journal !== undefined;
    if (!isTracked && lease.log.state.header.hasLedger)
      return void (await lease.release((state) => endEntry(state, ending, Date.now()), true));
    const reportAt = isTracked ? Date.now() + timing.leaseMs : undefined;
    if (await lease.release((state) => endEntry(state, ending, reportAt), true))
      await this.#report(lease.log, isTracked, false);
  }

  /** If `isTracked`, the log says that the receipt has still to be reported, and is told when it has been. */
  async #report(log: JobLog, isTracked: boolean, mayBeInLedger: boolean): Promise<void> {
    const { counts, onReceipt } = this.#settings.host.state;
    const receipt = structuredClone(log.state.ending?.receipt as Receipt);
    try {
      await this.#addToLedger(log, receipt, mayBeInLedger);
      const { recordingDigest } = receipt;
      if (isTracked) await log.append(() => [{ type: 'reported', recordingDigest }]);
    } catch (error) {
      return emitWarning(
        `the receipt of the job ${quote(log.id)} will be reported later: ${messageOf(error)}`,
      );
    }
    counts[receipt.status]++;
    if (onReceipt) callHook('onReceipt', onReceipt, receipt);
  }

  async #addToLedger(log: JobLog, receipt: Receipt, mayBeInLedger: boolean): Promise<void> {
    const { journal } = this.#settings.host.state;
    if (!journal || (mayBeInLedger && (await journal.has(receipt)))) return;
    const { record } = log.state.header;
    const isRecorded = record === 'all' || (record === 'failures' && receipt.status === 'failed');
    const bundle = await log.readBundle();
    journal.check();
    await journal.write({ receipt, bundle, history: isRecorded ? historyOf(log.state) : undefined });
  }
}
