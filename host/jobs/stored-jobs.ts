/**
 * What can be done to the jobs in a store without running any: read, answer, cancel and prune. It needs no host, no grant
 * and no lease, so the command line uses it as it is.
 * @module
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { PeerwardError } from '../../shared/errors.js';
import { aString, checkOptions, isPlace, quote } from '../../shared/options.js';
import { checkRequired } from '../../shared/wire/arguments.js';
import { packRecording, withBundle } from '../receipts/replay/recording.js';
import { Redactor } from '../support/redaction/redactor.js';
import { viewOf, viewOfDamaged } from './job-view.js';
import { CANCELLED, endEntry, EXPIRED, historyOf } from './log/ending.js';
import type { Entry } from './log/entries.js';
import { StoreFormat } from './log/format.js';
import { isDamage, JobLog, noSuchJob, type OpenStore } from './log/job-log.js';
import { isUnknown, type JobState, type StoredRequest } from './log/job-state.js';
import { arrivalOf } from './log/stored-values.js';
import { aTime, checkAnswer, checkId, FILTER_RULES } from './option-rules.js';
import { folderStore } from './stores/folder-store.js';
import type { JobStore, ListedJob } from './stores/store.js';
import type { Job, JobAnswer, JobFilter } from './types.js';

/** How often a job that another process is running is read again, by someone who waits for it. */
export const POLL_MS = 50;

/** How many jobs `list` reads at once. */
const LIST_BATCH = 16;

function matches(job: Job, { status, name, reason, tags = {} }: JobFilter): boolean {
  if (reason && !job.pending.some((use) => use.reason === reason)) return false;
  if ((status ?? job.status) !== job.status || (name ?? job.name) !== job.name) return false;
  return Object.entries(tags).every(([tag, text]) => job.tags[tag] === text);
}

export function findUse({ id, state }: JobLog, useId: string): [number, StoredRequest] {
  const number = Number(useId.slice(useId.lastIndexOf('.') + 1));
  const request = state.requests[number];
  if (request && useId === `${state.header.callId}.${number}`) return [number, request];
  const message = `the job ${quote(id)} has no use ${quote(useId)}; take a useId from its pending list`;
  throw new PeerwardError('ERR_OPTIONS', message);
}

function notPending(
  id: string,
  { ending }: JobState,
  { name, answer, status }: StoredRequest,
): PeerwardError {
  let problem = `that use of host.${name} is not pending`;
  if (ending) problem = `it has ${ending.status === 'cancelled' ? 'been cancelled' : ending.status}`;
  if (ending ? ending.error?.message === EXPIRED.error?.message : status === 'pending')
    problem = 'it has expired';
  if (answer && status !== 'pending') problem = `that use of host.${name} already has another answer`;
  return new PeerwardError('ERR_CLOSED', `the job ${quote(id)} cannot be answered: ${problem}`);
}

export class StoredJobs {
  constructor(readonly opened: OpenStore) {}

  /** Throws if there is no such job. */
  async read(id: string, subject: string): Promise<JobLog> {
    checkId(id, subject);
    const log = await JobLog.read(this.opened, id);
    if (!log) throw noSuchJob(id);
    return log;
  }

  /** As `read`, for a caller that is about to resume the job with the application's grants. */
  async readToResume(id: string, subject: string): Promise<JobLog> {
    const log = await this.read(id, subject);
    if (!log.state.header.isCodeTool) return log;
    const message = `the job ${quote(id)} is a code tool's script; resume it with that tool's answer(), or cancel it`;
    throw new PeerwardError('ERR_OPTIONS', message);
  }

  async get(id: string): Promise<Job | undefined> {
    checkId(id, 'jobs.get');
    const log = await JobLog.read(this.opened, id);
    return log && viewOf(log);
  }

  async list(filter: JobFilter = {}): Promise<Job[]> {
    checkOptions(filter, FILTER_RULES, 'jobs.list');
    const { limit = Infinity } = filter;
    const found: Job[] = [];
    const batch: ListedJob[] = [];
    const readBatch = async (): Promise<void> => {
      const jobs = await Promise.all(batch.splice(0).map((listed) => this.#getListed(listed)));
      for (const job of jobs) if (job && matches(job, filter)) found.push(job);
    };
    for await (const listed of this.opened.store.list(filter.status)) {
      if (batch.push(listed) === LIST_BATCH) await readBatch();
      if (found.length >= limit) break;
    }
    await readBatch();
    return found.sort((first, second) => +first.startedAt - +second.startedAt).slice(0, limit);
  }

  /** Only stores the answer. A host that has the store open then resumes the job. */
  async answer(id: string, useId: string, answer: JobAnswer): Promise<Job> {
    const log = await this.readToResume(id, 'jobs.answer');
    await this.storeAnswer(log, useId, answer, new Redactor());
    return viewOf(log);
  }

  /** The same answer may be given again, since a caller cannot always know that the first was stored. */
  async storeAnswer(log: JobLog, useId: string, answer: JobAnswer, redactor: Redactor): Promise<void> {
    checkRequired(useId, aString, 'the useId', 'jobs.answer');
    checkAnswer(answer);
    const [number, request] = findUse(log, useId);
    const arrival = arrivalOf(log.state.header, number, request.name, answer, redactor);
    const isRepeat = (): boolean => !!request.answer && isDeepStrictEqual(request.answer.arrival, arrival);
    // A grant may hand out its useId before its suspension is stored.
    while (request.status === 'running' && !isRepeat() && log.state.owner && !log.state.isDue(Date.now())) {
      await sleep(POLL_MS);
      await log.refresh();
    }
    await this.expire(log);
    await log.append((state): Entry[] | undefined => {
      const isLate = !isUnknown(request) && (state.header.expiresAt ?? Infinity) <= Date.now();
      if (request.status === 'pending' && !state.ending && !isLate)
        return [{ type: 'answer', request: number, at: Date.now(), arrival }];
      if (isRepeat()) return undefined;
      throw notPending(log.id, state, request);
    });
  }

  /** Ends a suspended job whose time has passed. A host then reports its receipt. */
  async expire(log: JobLog): Promise<void> {
    await log.append((state) => {
      const now = Date.now();
      const isRunning = state.owner !== undefined && !state.isDue(now);
      return state.hasExpired(now) && !isRunning ? [endEntry(state, EXPIRED, now)] : undefined;
    });
  }

  /** `afterwards` runs once the cancel is stored. A damaged job gets no receipt, since that is made from the log. */
  async cancel(id: string, afterwards?: (log: JobLog) => Promise<void>): Promise<Job> {
    let log: JobLog;
    try {
      log = await this.read(id, 'jobs.cancel');
    } catch (error) {
      if (!isDamage(error)) throw error;
      const status = await this.opened.store.abandon(id, Date.now());
      if (!status) throw noSuchJob(id);
      return viewOfDamaged({ id, status }, error);
    }
    await this.storeCancel(log);
    await afterwards?.(log);
    return viewOf(log);
  }

  async storeCancel(log: JobLog): Promise<void> {
    await log.append((state) => (state.ending ? undefined : [endEntry(state, CANCELLED, Date.now())]));
  }

  async prune(before: Date | number): Promise<number> {
    checkRequired(before, aTime, 'the time', 'jobs.prune');
    return await this.opened.store.prune(Math.ceil(+before));
  }

  /** A finished job's log, as the file that `replay` reads. */
  async recording(id: string): Promise<Buffer> {
    const log = await this.read(id, 'jobs');
    const { ending } = log.state;
    const history = historyOf(log.state);
    const recording = ending && history && packRecording(ending.receipt, history);
    if (recording) return withBundle(recording, await log.readBundle());
    const reason = history ? 'its log is too large' : `it ${ending ? 'never ran' : 'has not finished'}`;
    throw new PeerwardError('ERR_OPTIONS', `the job ${quote(id)} has no recording: ${reason}`);
  }

  close(): Promise<void> {
    return this.opened.store.close();
  }

  async #getListed(listed: ListedJob): Promise<Job | undefined> {
    try {
      return await this.get(listed.id);
    } catch (error) {
      if (isDamage(error)) return viewOfDamaged(listed, error);
      throw error;
    }
  }
}

/** Makes the store if there is none. */
export async function openStoredJobs(
  place: string | URL | JobStore,
  key: Uint8Array | undefined,
): Promise<StoredJobs> {
  const store = isPlace(place)
    ? folderStore(place instanceof URL ? fileURLToPath(place) : resolve(place))
    : place;
  const format = new StoreFormat(key);
  try {
    format.checkMark(await store.open(format.mark));
  } catch (error) {
    if (store !== place) await store.close();
    throw error;
  }
  return new StoredJobs({ store, format });
}
