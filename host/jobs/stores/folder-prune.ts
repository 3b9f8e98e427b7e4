/**
 * Removes finished jobs and unused bundles from a folder store.
 *
 * A pruner may be paused between deciding to remove a file and removing it, and by then the name may belong to a new job.
 * So it never unlinks a file by that name. It moves the file into a folder of its own in `trash`, which it made before it
 * decided. Whoever could make the decision wrong first removes that folder, and the move then fails:
 *
 * - Another pruner removes the whole folder, so that only one at a time can free a job's name.
 * - A process that creates a job removes the part of it that is meant for the job's bundle.
 * @module
 */
import { mkdir, readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ignoring } from '../../support/files/pinned-folder.js';
import { JobFile, type LogState, randomName } from './job-file.js';
import { exists, hashedNamesIn, isOlderThan, PRIVATE_FOLDER, type StoreFolder } from './store-folder.js';
import { FINISHED_STATUSES } from './store.js';

/** A staged file this old is taken for a dead process's. If that process was only paused, its `create` fails. */
const ABANDONED_MS = 60 * 60 * 1000;

/** A pruner that another has interrupted waits about this long, and twice as long each further time. */
const FIRST_RETRY_MS = 50;

/** Once this resolves, nothing can be moved into the folder. */
export async function cancelRemoval(folder: string): Promise<void> {
  for (;;) {
    try {
      return await rm(folder, { recursive: true, force: true });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return;
      ignoring('ENOTEMPTY')(error);
    }
  }
}

function endedBefore({ summary, isDamaged, isAbandoned }: LogState, before: number): boolean {
  if ((isDamaged && !isAbandoned) || summary?.endedAt === undefined) return false;
  return FINISHED_STATUSES.includes(summary.status) && summary.endedAt < before;
}

/** Gives false if the file, or the folder that it was to go into, is gone. */
function move(from: string, to: string): Promise<boolean> {
  return rename(from, to).then(
    () => true,
    (error) => ignoring('ENOENT')(error) ?? false,
  );
}

/** Reads a job's file, and seals it if the job ended before this time. */
async function inspect(path: string, before: number): Promise<LogState | undefined> {
  const file = JobFile.open(path, 'append');
  if (!file) return undefined;
  try {
    await file.load();
    // An abandoned job needs no seal, since no writer can change it.
    while (!file.state.isSealed && !file.state.isAbandoned && endedBefore(file.state, before))
      await file.seal();
    return file.state;
  } finally {
    file.close();
  }
}

/** One attempt, which another pruner may interrupt. */
class Pruning {
  removedJobs = 0;
  readonly #folder: StoreFolder;
  readonly #name = randomName();
  readonly #trash: string;
  readonly #unusedBundles = new Set<string>();

  constructor(folder: StoreFolder) {
    this.#folder = folder;
    this.#trash = join(folder.trash, this.#name);
  }

  /** Gives false if it was interrupted. */
  async run(before: number): Promise<boolean> {
    await mkdir(this.#trash, PRIVATE_FOLDER);
    try {
      for (const other of await readdir(this.#folder.trash)) {
        if (other !== this.#name) await cancelRemoval(join(this.#folder.trash, other));
      }
      // A new job is staged before it is named. In this order, either the pruner sees it or its creator sees the pruner.
      await this.#announceBundles();
      await this.#readStaging();
      if (!(await this.#removeJobs(before))) return false;
      for (const name of this.#unusedBundles) {
        await move(join(this.#folder.bundles, name), join(this.#trash, name, 'bundle'));
      }
      return exists(this.#trash);
    } finally {
      await cancelRemoval(this.#trash);
    }
  }

  async #announceBundles(): Promise<void> {
    for await (const name of hashedNamesIn(this.#folder.bundles)) {
      await mkdir(join(this.#trash, name), PRIVATE_FOLDER).catch(ignoring('ENOENT', 'EEXIST'));
      this.#unusedBundles.add(name);
    }
  }

  async #readStaging(): Promise<void> {
    for (const name of await readdir(this.#folder.staging)) {
      const path = join(this.#folder.staging, name);
      if (await isOlderThan(path, ABANDONED_MS)) await rm(path, { force: true });
      const header = (await inspect(path, -Infinity))?.header;
      if (header) this.#unusedBundles.delete(header.bundle);
    }
  }

  async #removeJobs(before: number): Promise<boolean> {
    for await (const name of hashedNamesIn(this.#folder.jobs)) {
      const path = join(this.#folder.jobs, name);
      const state = await inspect(path, before).catch(ignoring('EACCES', 'EISDIR', 'EIO'));
      if (state?.isSealed || (state?.isAbandoned && endedBefore(state, before))) {
        // Each takes the place of the last, which frees its space at once.
        if (!(await move(path, join(this.#trash, 'job')))) return false;
        this.removedJobs++;
      } else if (state?.header) {
        this.#unusedBundles.delete(state.header.bundle);
      } else if (exists(path)) {
        // The job may yet be repaired, and any bundle may be its own.
        this.#unusedBundles.clear();
      }
    }
    await this.#folder.flush(this.#folder.jobs);
    return true;
  }
}

export async function pruneFolder(folder: StoreFolder, before: number): Promise<number> {
  let removedJobs = 0;
  for (let waitMs = FIRST_RETRY_MS; ; waitMs *= 2) {
    const pruning = new Pruning(folder);
    const isComplete = await pruning.run(before);
    removedJobs += pruning.removedJobs;
    if (isComplete) return removedJobs;
    await sleep(waitMs * (0.5 + Math.random()));
  }
}
