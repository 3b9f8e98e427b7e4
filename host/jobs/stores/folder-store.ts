/**
 * Keeps jobs in a folder, which the processes of one machine can share. Any of them may be killed or paused at any
 * point, so none ever holds a lock. docs/internals/job-format.md describes the format.
 * @module
 */
import { link, stat, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import Denque from 'denque';
import { LRUCache } from 'lru-cache';
import { type ErrorCode, messageOf, PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { showFile } from '../../support/documents/problems.js';
import { OWNER_ONLY } from '../../support/files/key-file.js';
import { ignoring } from '../../support/files/pinned-folder.js';
import { OUT_OF_ROOM, stageFile } from '../../support/files/write-file.js';
import { type DueEntry, DueIndex, entryOf, isCurrent } from './due-index.js';
import { FolderBundles } from './folder-bundles.js';
import { pruneFolder } from './folder-prune.js';
import type { Frame } from './frames.js';
import { encodeNewFile, FIRST_FRAME, JobFile, type LogState, randomName } from './job-file.js';
import { exists, fileNameOf, hashedNamesIn, StoreFolder } from './store-folder.js';
import {
  FINISHED_STATUSES,
  type JobStatus,
  type JobStore,
  type JobSummary,
  type ListedJob,
  type NewJob,
} from './store.js';

/** Each operation has a few files open at most, and none stays open between operations. */
const MAX_OPERATIONS = 32;

/** For this many jobs, the store remembers how far it has read. */
const MAX_REMEMBERED = 4096;

/** An index entry whose frame has not come after this long is taken for a dead process's. */
const ABANDONED_ENTRY_MS = 60_000;

/** Failures that concern one file, and must not hide the other jobs. */
const ignoreUnreadable = ignoring('EACCES', 'EISDIR', 'EIO');

function isInstance({ header }: LogState, instance: string | undefined): boolean {
  return instance === undefined || header?.instance === instance;
}

class FolderStore implements JobStore {
  readonly #folder: StoreFolder;
  readonly #index: DueIndex;
  readonly #bundles: FolderBundles;
  readonly #states = new LRUCache<string, LogState>({ max: MAX_REMEMBERED });
  readonly #waiting = new Denque<() => void>();
  readonly #whenIdle: (() => void)[] = [];
  #running = 0;

  constructor(path: string) {
    this.#folder = new StoreFolder(path);
    this.#index = new DueIndex(this.#folder);
    this.#bundles = new FolderBundles(this.#folder);
  }

  exists(): Promise<boolean> {
    return this.#run(async () =>
      Boolean(await stat(this.#folder.formatFile).catch(ignoring('ENOENT', 'ENOTDIR'))),
    );
  }

  open(mark: Uint8Array): Promise<Uint8Array> {
    return this.#folder.open(mark).catch((error: unknown) => {
      throw this.#explain(error, 'ERR_OPTIONS');
    });
  }

  create(id: string, job: NewJob): Promise<boolean> {
    return this.#run(async () => {
      const name = fileNameOf(id);
      const path = join(this.#folder.jobs, name);
      const isCreated = !exists(path) && (await this.#createFile(name, id, job));
      // Even if the job is another's, since its creator may not have got this far.
      await this.#folder.flush(this.#folder.jobs);
      return isCreated;
    });
  }

  append(
    id: string,
    index: number,
    records: Uint8Array[],
    summary?: JobSummary,
    instance?: string,
  ): Promise<boolean> {
    return this.#run(async () => {
      const name = fileNameOf(id);
      const isAppended = await this.#withFile(name, 'append', this.#states.get(name), async (file) => {
        // A frame without records may come first, and leave the index free.
        for (;;) {
          const { state } = file;
          if (state.isDamaged) throw this.#damaged(id);
          if (state.isSealed || state.recordCount !== index || !isInstance(state, instance)) return false;
          if (await this.#appendOnce(name, file, records, summary)) return true;
        }
      });
      return isAppended ?? false;
    });
  }

  read(id: string, index = 0, instance?: string): Promise<Uint8Array[] | undefined> {
    return this.#run(() => {
      const name = fileNameOf(id);
      const last = this.#states.get(name);
      const known = last && index > 0 && last.recordCount <= index ? last : undefined;
      return this.#withFile(name, 'read', known, ({ state }, frames) => {
        const wasCutShort = last?.fileId === state.fileId && state.frameCount < last.frameCount;
        if (state.isDamaged || wasCutShort) throw this.#damaged(id);
        if (!isInstance(state, instance)) return undefined;
        const records = frames.flatMap((frame) => frame.records);
        const skipped = state.recordCount - records.length;
        return records.slice(index - skipped).map((record) => Buffer.from(record, 'base64'));
      });
    });
  }

  readBundle(name: string): Promise<Uint8Array | undefined> {
    return this.#run(async () => {
      const bytes = await this.#bundles.read(fileNameOf(name));
      if (bytes !== 'damaged') return bytes;
      const message = `the job's code is damaged; restore bundles/${fileNameOf(name)} from a backup of the store`;
      throw new PeerwardError('ERR_PROTOCOL', message);
    });
  }

  async *list(status?: JobStatus): AsyncGenerator<ListedJob> {
    try {
      for await (const name of hashedNamesIn(this.#folder.jobs)) {
        const { header, summary } =
          (await this.#run(() => this.#stateOf(name).catch(ignoreUnreadable))) ?? {};
        if (!header) continue;
        // Only a job whose first records are damaged has no summary.
        const job: ListedJob = { id: header.id, ...(summary ?? { status: 'failed' }) };
        if (status === undefined || job.status === status) yield job;
      }
    } catch (error) {
      throw this.#explain(error);
    }
  }

  findDue(now: number, limit: number): Promise<string[]> {
    return this.#run(async () => {
      const ids = new Set<string>();
      for await (const entry of this.#index.entriesUntil(now)) {
        if (ids.size >= limit) break;
        const state = await this.#checkEntry(entry).catch(ignoreUnreadable);
        if (state?.header && (state.summary?.dueAt ?? Infinity) <= now) ids.add(state.header.id);
      }
      return [...ids];
    });
  }

  abandon(id: string, now: number): Promise<JobStatus | undefined> {
    return this.#run(() =>
      this.#withFile(fileNameOf(id), 'append', undefined, async (file) => {
        const { summary, isAbandoned } = file.state;
        const status = summary && FINISHED_STATUSES.includes(summary.status) ? summary.status : 'cancelled';
        if (!isAbandoned) await file.abandon({ status, endedAt: summary?.endedAt ?? now });
        await file.flush();
        return status;
      }),
    );
  }

  prune(before: number): Promise<number> {
    return this.#run(() => pruneFolder(this.#folder, before));
  }

  async close(): Promise<void> {
    if (this.#running > 0) await new Promise<void>((resolve) => this.#whenIdle.push(resolve));
    this.#states.clear();
  }

  async #createFile(name: string, id: string, job: NewJob): Promise<boolean> {
    const fileId = randomName();
    const staged = join(this.#folder.staging, fileId);
    const bundle = fileNameOf(job.bundle.name);
    const { dueAt } = job.summary;
    const entry = dueAt === undefined ? undefined : { dueAt, name, fileId, frame: FIRST_FRAME };
    try {
      await stageFile(staged, encodeNewFile(fileId, { id, instance: job.instance, bundle }, job), OWNER_ONLY);
      await this.#bundles.keep(bundle, job.bundle.bytes);
      if (entry) await this.#index.add(entry);
      // Unlike a rename, a link fails if the name is taken.
      await link(staged, join(this.#folder.jobs, name));
      return true;
    } catch (error) {
      ignoring('EEXIST')(error);
      if (entry) await this.#index.remove(entry);
      return false;
    } finally {
      await unlink(staged).catch(() => undefined);
    }
  }

  async #appendOnce(
    name: string,
    file: JobFile,
    records: Uint8Array[],
    summary?: JobSummary,
  ): Promise<boolean> {
    const before = file.state;
    const added = summary && entryOf(name, { ...before, summary, summaryFrame: before.frameCount });
    if (added) await this.#index.add(added);
    const hasWon = await file.append(records, summary);
    await file.flush();
    if (file.state.isDamaged) return hasWon;
    for (const entry of [added, summary && entryOf(name, before)]) {
      if (entry && !isCurrent(entry, file.state)) await this.#index.remove(entry);
    }
    return hasWon;
  }

  /** Gives the job's state if the entry is its current one. Removes an entry that can never be that again. */
  async #checkEntry(entry: DueEntry): Promise<LogState | undefined> {
    // Asked first, since a new file leaves `staging` only after it has its name.
    const isStaged = entry.frame === FIRST_FRAME && exists(join(this.#folder.staging, entry.fileId));
    const state = await this.#stateOf(entry.name);
    if (state?.isDamaged) return undefined;
    if (state?.fileId !== entry.fileId) {
      if (!isStaged) await this.#index.remove(entry);
      return undefined;
    }
    if (isCurrent(entry, state)) return state;
    if (entry.frame < state.frameCount || (await this.#index.isOlderThan(entry, ABANDONED_ENTRY_MS))) {
      await this.#withFile(entry.name, 'append', state, (file) => this.#retireEntry(entry, file));
    }
    return undefined;
  }

  async #retireEntry(entry: DueEntry, file: JobFile): Promise<void> {
    if (file.state.isDamaged || file.state.fileId !== entry.fileId) return;
    // The entry's writer may be only paused. With its frame's number taken, it loses, and starts again with a new entry.
    if (entry.frame === file.state.frameCount) await file.append([]);
    await file.flush();
    if (!file.state.isDamaged && !isCurrent(entry, file.state)) await this.#index.remove(entry);
  }

  #stateOf(name: string): Promise<LogState | undefined> {
    return this.#withFile(name, 'read', this.#states.get(name), (file) => file.state);
  }

  /** Gives nothing if there is no such job. `work` gets the frames that came after `known`. */
  async #withFile<Result>(
    name: string,
    access: 'read' | 'append',
    known: LogState | undefined,
    work: (file: JobFile, frames: Frame[]) => Result | Promise<Result>,
  ): Promise<Result | undefined> {
    const file = JobFile.open(join(this.#folder.jobs, name), access);
    if (!file) return undefined;
    try {
      const result = await work(file, await file.load(known));
      if (!file.state.isDamaged) this.#states.set(name, file.state);
      return result;
    } finally {
      if (file.state.isDamaged) this.#states.delete(name);
      file.close();
    }
  }

  /** Runs an operation when there is room for it. */
  async #run<Result>(operation: () => Promise<Result>): Promise<Result> {
    if (this.#running < MAX_OPERATIONS) this.#running++;
    else await new Promise<void>((resolve) => this.#waiting.push(resolve));
    try {
      return await operation();
    } catch (error) {
      throw this.#explain(error);
    } finally {
      const next = this.#waiting.shift();
      if (next) next();
      else if (--this.#running === 0) for (const resolve of this.#whenIdle.splice(0)) resolve();
    }
  }

  #damaged(id: string): PeerwardError {
    const message = `the log of job ${quote(id)} is damaged; restore jobs/${fileNameOf(id)} in the store, or cancel and prune the job`;
    return new PeerwardError('ERR_PROTOCOL', message);
  }

  #explain(cause: unknown, code: ErrorCode = 'ERR_CRASHED'): PeerwardError {
    if (cause instanceof PeerwardError) return cause;
    const store = `the job store ${showFile(this.#folder.root)}`;
    if (OUT_OF_ROOM.includes((cause as NodeJS.ErrnoException).code ?? '')) {
      const message = `the disk of ${store} is full; free some space`;
      return new PeerwardError('ERR_LIMIT', message, { cause, fault: 'host' });
    }
    return new PeerwardError(code, `cannot use ${store}: ${messageOf(cause)}`, { cause });
  }
}

/** A store in this folder, which `open` makes if need be. It must be on a local file system. */
export function folderStore(path: string): JobStore {
  return new FolderStore(path);
}
