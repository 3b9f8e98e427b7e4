/**
 * One reader's and writer's view of a job's log. A write is decided on the state as it was read, and is stored only if
 * nothing has been appended since. Otherwise the new entries are read, and it is decided again.
 * @module
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { digestOf } from '../../../shared/digest.js';
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import type { JobStore, JobSummary } from '../stores/store.js';
import type { Entry, JobHeader } from './entries.js';
import type { RecordFormat, StoreFormat } from './format.js';
import { JobState, summaryAfter } from './job-state.js';

const FIRST_RETRY_MS = 25;
const MAX_RETRY_MS = 1000;

export interface OpenStore {
  store: JobStore;
  format: StoreFormat;
}

/** Says whether to try again after this many failures of the store in a row. */
export type ShouldRetry = (failures: number) => boolean;

export const retryBriefly: ShouldRetry = (failures) => failures < 4;

export function noSuchJob(id: string): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `there is no job ${quote(id)}; it may have been pruned`);
}

function damaged(id: string, part: string): PeerwardError {
  // The cause would quote a payload.
  return new PeerwardError(
    'ERR_PROTOCOL',
    `${part} of the job ${quote(id)} is damaged; restore it from a backup, or cancel and prune the job`,
  );
}

export function isDamage(error: unknown): error is PeerwardError {
  return error instanceof PeerwardError && error.code === 'ERR_PROTOCOL';
}

async function retrying<Result>(attempt: () => Promise<Result>, shouldRetry: ShouldRetry): Promise<Result> {
  for (let failures = 1; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (isDamage(error) || !shouldRetry(failures)) throw error;
      await sleep(Math.min(FIRST_RETRY_MS * 2 ** (failures - 1), MAX_RETRY_MS));
    }
  }
}

export class JobLog {
  state!: JobState;
  /** The size of its stored records. */
  byteLength = 0;
  readonly #opened: OpenStore;
  readonly #format: RecordFormat;
  #recordCount = 0;
  /** Reads and writes take turns. */
  #lastOperation: Promise<unknown> = Promise.resolve();

  private constructor(
    opened: OpenStore,
    readonly id: string,
  ) {
    this.#opened = opened;
    this.#format = opened.format.recordsOf(id);
  }

  static async read(opened: OpenStore, id: string): Promise<JobLog | undefined> {
    const records = await opened.store.read(id);
    if (!records) return undefined;
    if (records.length === 0) throw damaged(id, 'the log');
    const log = new JobLog(opened, id);
    log.#addRecords(records);
    return log;
  }

  /** Gives the job that has this id afterwards. It is another, if that was there first. */
  static async create(
    opened: OpenStore,
    id: string,
    entries: [JobHeader, ...Entry[]],
    bundle: string,
  ): Promise<JobLog> {
    const { store, format } = opened;
    const log = new JobLog(opened, id);
    const [{ callId, peer }] = entries;
    const records = [log.#format.write(entries, 0, callId)];
    log.#addRecords(records);
    const { digest } = peer.spec;
    const stored = { name: format.bundleName(digest), bytes: format.writeBundle(bundle, digest) };
    const job = { instance: callId, records, summary: log.state.summary, bundle: stored };
    for (;;) {
      if (await retrying(() => store.create(id, job), retryBriefly)) return log;
      const existing = await JobLog.read(opened, id);
      if (existing) return existing;
    }
  }

  async readBundle(): Promise<string> {
    const { store, format } = this.#opened;
    const { digest } = this.state.header.peer.spec;
    const bytes = await store.readBundle(format.bundleName(digest));
    try {
      const bundle = bytes && format.readBundle(bytes, digest);
      if (bundle !== undefined && digestOf(bundle) === digest) return bundle;
    } catch {
      // It is reported below.
    }
    throw damaged(this.id, 'the code');
  }

  /** Takes in what others have appended. */
  refresh(shouldRetry = retryBriefly): Promise<void> {
    return this.#inTurn(async () => this.#addRecords(await this.#readNew(shouldRetry)));
  }

  /** Appends what `decide` gives as one record, and says whether it gave anything. `decide` may be asked several times. */
  append(decide: (state: JobState) => Entry[] | undefined, shouldRetry = retryBriefly): Promise<boolean> {
    return this.#inTurn(async () => {
      for (let entries = decide(this.state); entries; entries = decide(this.state)) {
        if (await this.#tryToAppend(entries, shouldRetry)) return true;
      }
      return false;
    });
  }

  #inTurn<Result>(operation: () => Promise<Result>): Promise<Result> {
    const result = this.#lastOperation.then(operation);
    this.#lastOperation = result.catch(() => undefined);
    return result;
  }

  async #tryToAppend(entries: Entry[], shouldRetry: ShouldRetry): Promise<boolean> {
    const { callId } = this.state.header;
    const index = this.#recordCount;
    const record = this.#format.write(entries, index, callId);
    const summary = this.#summaryAfter(entries);
    let attempts = 0;
    const isStored = await retrying(() => {
      attempts++;
      return this.#opened.store.append(this.id, index, [record], summary, callId);
    }, shouldRetry);
    if (isStored) {
      this.#add(entries, record);
      return true;
    }
    const newer = await this.#readNew(shouldRetry);
    if (!newer[0]) throw damaged(this.id, 'the end of the log');
    this.#addRecords(newer);
    // An attempt that rejected may have been stored all the same.
    return attempts > 1 && record.equals(newer[0]);
  }

  #summaryAfter(entries: Entry[]): JobSummary | undefined {
    const summary = entries.reduce(summaryAfter, this.state.summary);
    if (summary === this.state.summary) return undefined;
    // Without `endedAt`, a job is not pruned before its receipt is in a ledger.
    const awaitsLedger = this.state.header.hasLedger && summary.dueAt !== undefined;
    return awaitsLedger ? { ...summary, endedAt: undefined } : summary;
  }

  async #readNew(shouldRetry: ShouldRetry): Promise<Uint8Array[]> {
    const read = (): Promise<Uint8Array[] | undefined> =>
      this.#opened.store.read(this.id, this.#recordCount, this.state.header.callId);
    const records = await retrying(read, shouldRetry);
    if (!records) throw noSuchJob(this.id);
    return records;
  }

  #addRecords(records: Uint8Array[]): void {
    try {
      for (const record of records) {
        const index = this.#recordCount;
        const entries = this.#format.read(record, index, index === 0 ? '' : this.state.header.callId);
        if (index === 0) this.#begin(entries.shift());
        this.#add(entries, record);
      }
    } catch {
      throw damaged(this.id, `record ${this.#recordCount}`);
    }
  }

  #begin(header: Entry | undefined): void {
    if (header?.type !== 'job') throw new TypeError('the log has no header');
    this.state = new JobState(this.id, header);
  }

  #add(entries: Entry[], record: Uint8Array): void {
    for (const entry of entries) this.state.apply(entry);
    this.#recordCount++;
    this.byteLength += record.length;
  }
}
