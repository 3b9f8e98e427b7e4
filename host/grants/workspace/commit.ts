/**
 * Carries out a plan, all or nothing: stage, flush, write the journal, rename, remove the journal.
 * @module
 */
import type { Stats } from 'node:fs';
import { lstat, mkdir, readdir, rename, rm, rmdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { isClaim, lockFolder, type LockOutcome } from '../../support/files/folder-lock.js';
import { stageFile } from '../../support/files/write-file.js';
import { STAGING_FOLDER, systemProblem } from '../confined-path.js';
import {
  closeJournal,
  contentOf,
  needsRecovery,
  readJournal,
  rollBack,
  stagedFile,
  wasWrittenIn,
  writeJournal,
  type Journal,
  type UndoneFile,
} from './journal.js';
import { hashOf, type Plan, type Step } from './plan.js';

export const LOCK_WAIT_MS = 30_000;

const READ_BITS = 0o444;
const EXECUTE_BITS = 0o111;

function modeOf({ mode }: Stats, isExecutable: boolean | undefined): number {
  if (isExecutable === undefined) return mode;
  // As git does: whoever may read it may run it.
  return isExecutable ? mode | ((mode & READ_BITS) >> 2) : mode & ~EXECUTE_BITS;
}

function stage(file: string, { bytes, like, isExecutable }: NonNullable<Step['after']>): Promise<void> {
  const newMode = isExecutable ? 0o777 : 0o666;
  return stageFile(file, bytes, like ? modeOf(like, isExecutable) : newMode, like);
}

async function missingFolders(root: string, steps: readonly Step[]): Promise<string[]> {
  const missing = new Set<string>();
  for (const { path } of steps) {
    for (let folder = posix.dirname(path); folder !== '.'; folder = posix.dirname(folder)) {
      if (await lstat(join(root, folder)).catch(() => undefined)) break;
      missing.add(folder);
    }
  }
  return [...missing].sort();
}

/** Editors and other programs do not take the lock, and flushing the staged files can take seconds. */
async function checkUnchanged(root: string, { path, before }: Step): Promise<void> {
  const content = await contentOf(join(root, path), before?.bytes.length ?? 0);
  if (before ? content?.equals(before.bytes) : content === null) return;
  const problem = `another program changed ${quote(path)} during the patch, so the patch is not applied`;
  throw new PeerwardError('ERR_BUSY', `${problem}; read the file again and retry`);
}

async function carryOut(root: string, steps: readonly Step[]): Promise<void> {
  for (const [index, { before, after }] of steps.entries()) {
    if (after) await stage(stagedFile(root, 'new', index), after);
    if (!before) continue;
    await stage(stagedFile(root, 'old', index), {
      bytes: before.bytes,
      like: before.stats,
      isExecutable: undefined,
    });
  }
  const files = steps.map(({ path, before, after }) => ({ path, existed: !!before, after: hashOf(after) }));
  const journal: Journal = { files, folders: await missingFolders(root, steps) };
  // Without a journal there is nothing to roll back, so a file that was deleted meanwhile stays deleted.
  for (const step of steps) await checkUnchanged(root, step);
  await writeJournal(root, journal);
  for (const folder of journal.folders) await mkdir(join(root, folder));
  for (const [index, step] of steps.entries()) {
    const { path, after } = step;
    await checkUnchanged(root, step);
    await (after ? rename(stagedFile(root, 'new', index), join(root, path)) : rm(join(root, path)));
  }
  await closeJournal(root, journal);
}

/** Which journal may be undone: only one that was written in this root, or any. */
type Trust = 'own' | 'any';

/** Undoes a patch that did not finish, and removes what was staged. */
async function undoAndClean(root: string, trust: Trust): Promise<UndoneFile[]> {
  const journal = await readJournal(root);
  if (journal && trust === 'own' && !(await wasWrittenIn(root, journal))) {
    throw needsRecovery('that is not known to come from this root, as in a clone or a copy', 'its patch');
  }
  const undone = journal ? await rollBack(root, journal) : [];
  const staging = join(root, STAGING_FOLDER);
  for (const name of await readdir(staging)) {
    if (!isClaim(name)) await rm(join(staging, name), { recursive: true, force: true });
  }
  return undone;
}

/** Makes a `catch` handler that replaces the system's message, which would show where the root is. */
export function failure(problem: string, advice: string): (cause: unknown) => never {
  return (cause) => {
    if (cause instanceof PeerwardError) throw cause;
    throw new PeerwardError('ERR_OPTIONS', `${problem} (${systemProblem(cause)}); ${advice}`, { cause });
  };
}

const failedToLock = failure('the workspace cannot be locked', `check that ${STAGING_FOLDER} can be written`);
const failedToWrite = failure('the workspace cannot be written', 'the patch is not applied');
const failedToUndo = failure('an unfinished patch cannot be undone', 'the next use will try again');

/** Whether a patch is under way in another process, or was when that process died. */
export async function hasStaging(root: string): Promise<boolean> {
  const stats = await lstat(join(root, STAGING_FOLDER)).catch(() => undefined);
  if (!stats || stats.isDirectory()) return stats !== undefined;
  throw new PeerwardError('ERR_DENIED', `${STAGING_FOLDER} in the root is not a folder; remove it`);
}

/** Removes the folders that the patch left empty, as git does. */
async function removeEmptiedFolders(root: string, steps: readonly Step[]): Promise<void> {
  for (const { path } of steps.filter(({ after }) => !after)) {
    for (let folder = posix.dirname(path); folder !== '.'; folder = posix.dirname(folder)) {
      await rmdir(join(root, folder)).catch(() => undefined);
    }
  }
}

async function carryOutOrUndo(root: string, steps: readonly Step[]): Promise<void> {
  try {
    await carryOut(root, steps);
  } catch (error) {
    await undoAndClean(root, 'any').catch(failedToUndo);
    return failedToWrite(error);
  }
  // The patch is in, so a failed clean-up must not fail it. The next use removes what is left.
  await undoAndClean(root, 'any').catch(() => undefined);
  await removeEmptiedFolders(root, steps);
}

async function whileLocked<Result>(
  root: string,
  signal: AbortSignal | undefined,
  work: () => Promise<Result>,
): Promise<Result> {
  const staging = join(root, STAGING_FOLDER);
  await hasStaging(root);
  let lock: LockOutcome | undefined;
  try {
    lock = await lockFolder(staging, LOCK_WAIT_MS, signal).catch((error: unknown) => {
      signal?.throwIfAborted();
      return failedToLock(error);
    });
    if ('holder' in lock)
      throw new PeerwardError('ERR_BUSY', `${lock.holder} is still patching this root; try again`);
    return await work();
  } finally {
    if (lock && 'release' in lock) await lock.release();
    // It stays while another process has a claim in it.
    await rmdir(staging).catch(() => undefined);
  }
}

/** Makes the plan and carries it out, with no other patch in between. */
export function commit(
  root: string,
  signal: AbortSignal | undefined,
  makePlan: () => Promise<Plan>,
): Promise<Plan> {
  return whileLocked(root, signal, async () => {
    await undoAndClean(root, 'own').catch(failedToUndo);
    const plan = await makePlan();
    signal?.throwIfAborted();
    if (plan.steps.length > 0) await carryOutOrUndo(root, plan.steps);
    return plan;
  });
}

/** Waits for another process's patch, or undoes it if that process has died. */
export async function recover(root: string, trust: Trust, signal?: AbortSignal): Promise<UndoneFile[]> {
  if (!(await hasStaging(root))) return [];
  return whileLocked(root, signal, () => undoAndClean(root, trust).catch(failedToUndo));
}
