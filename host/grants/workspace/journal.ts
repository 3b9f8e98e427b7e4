/**
 * The record of a patch under way, and its undoing. While the journal exists, the patch has not happened.
 *
 * A cloned repository or a copied folder can hold one too. So a journal records the folders that it was written in,
 * and undoing one can do no more than a patch could.
 * @module
 */
import { hash } from 'node:crypto';
import { lstat, readFile, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { PeerwardError } from '../../../shared/errors.js';
import { isRecord } from '../../../shared/options.js';
import { flushFolder } from '../../support/files/write-file.js';
import { confine, isMissing, MAX_PATH_BYTES, pathFrom, STAGING_FOLDER } from '../confined-path.js';
import { MAX_FILE_BYTES, MAX_FILES } from './options.js';

const VERSION = 2;

/** Version 1 has no `writtenIn`. */
const UNBOUND_VERSION = 1;

const HOW_TO_RECOVER = 'run "peerward patch --recover" in the root, or pass recover: true to applyPatch';

/** Room for two paths of each file, escaped, and the folders made for them. */
const MAX_JOURNAL_BYTES = MAX_FILES * MAX_PATH_BYTES * 16;

/** Tells a folder from its copies. The numbers are decimal text, since they can pass 2^53. */
interface FolderId {
  inode: string;
  birthTimeNs: string;
}

export interface Journal {
  writtenIn?: { root: FolderId; staging: FolderId };
  /** `after` is the hash of what the patch puts there. What was there is kept as `old-<index>`. */
  files: { path: string; existed: boolean; after: string | null }[];
  /** Those that the patch makes, outermost first. */
  folders: string[];
}

export function journalIn(root: string): string {
  return join(root, STAGING_FOLDER, 'journal.json');
}

/** For a journal that only the user may undo. `subject` is what to undo, in the advice. */
export function needsRecovery(problem: string, subject: string): PeerwardError {
  const advice = `to undo ${subject}, ${HOW_TO_RECOVER}; to keep the files as they are, remove the folder`;
  return new PeerwardError('ERR_OPTIONS', `${STAGING_FOLDER} holds a journal ${problem}; ${advice}`);
}

export function stagedFile(root: string, kind: 'old' | 'new', index: number): string {
  return join(root, STAGING_FOLDER, `${kind}-${index}`);
}

async function idOf(folder: string): Promise<FolderId> {
  const { ino, birthtimeNs } = await lstat(folder, { bigint: true });
  return { inode: String(ino), birthTimeNs: String(birthtimeNs) };
}

/** The staging folder counts too, so that a journal which is restored into its own root is not taken for a live one. */
async function idsOf(root: string): Promise<Journal['writtenIn']> {
  return { root: await idOf(root), staging: await idOf(join(root, STAGING_FOLDER)) };
}

export async function wasWrittenIn(root: string, { writtenIn }: Journal): Promise<boolean> {
  return isDeepStrictEqual(writtenIn, await idsOf(root));
}

export async function writeJournal(root: string, journal: Journal): Promise<void> {
  const staging = join(root, STAGING_FOLDER);
  const draft = join(staging, 'draft');
  const text = JSON.stringify({ version: VERSION, writtenIn: await idsOf(root), ...journal });
  await writeFile(draft, text, { flag: 'wx', flush: true });
  // The old files must be on disk before a journal that counts on them.
  await flushFolder(staging);
  await rename(draft, journalIn(root));
  await flushFolder(staging);
  await flushFolder(root);
}

/** Once the folders are on disk as they now stand, the journal goes. */
export async function closeJournal(root: string, { files, folders }: Journal): Promise<void> {
  const parents = new Set([...files.map(({ path }) => path), ...folders].map((path) => dirname(path)));
  for (const parent of parents) {
    await flushFolder(await confine(root, parent)).catch(
      (error: Error) => isMissing(error) || Promise.reject(error),
    );
  }
  await rm(journalIn(root));
  // The outcome stands by now, so a failure here must not be reported as the other one.
  await flushFolder(join(root, STAGING_FOLDER)).catch(() => undefined);
}

function isFileRecord(file: unknown): boolean {
  if (!isRecord(file) || typeof file.path !== 'string' || typeof file.existed !== 'boolean') return false;
  return file.after === null || typeof file.after === 'string';
}

function isJournal(value: unknown): value is Journal {
  if (!isRecord(value)) return false;
  if (value.version !== (isRecord(value.writtenIn) ? VERSION : UNBOUND_VERSION)) return false;
  const { files, folders } = value;
  if (!Array.isArray(files) || !Array.isArray(folders) || files.length > 2 * MAX_FILES) return false;
  return files.every(isFileRecord) && folders.every((folder) => typeof folder === 'string');
}

/** A patch records only paths that are granted and have no link in them. */
async function namesOnlyRealPaths(root: string, { files, folders }: Journal): Promise<boolean> {
  for (const path of [...files.map((file) => file.path), ...folders]) {
    if (path === '.' || pathFrom(root, await confine(root, path)) !== path) return false;
  }
  return true;
}

/** `null` if there is nothing, and `undefined` if there is no regular file of that size. */
export async function contentOf(file: string, maxBytes: number): Promise<Buffer | null | undefined> {
  const stats = await lstat(file).catch((error: Error) => (isMissing(error) ? null : Promise.reject(error)));
  if (!stats) return null;
  return stats.isFile() && stats.size <= maxBytes ? readFile(file) : undefined;
}

export async function readJournal(root: string): Promise<Journal | undefined> {
  const content = await contentOf(journalIn(root), MAX_JOURNAL_BYTES);
  if (content === null) return undefined;
  try {
    const journal: unknown = JSON.parse(String(content));
    if (isJournal(journal) && (await namesOnlyRealPaths(root, journal))) return journal;
  } catch {
    // Reported below, without the text that the parser would quote.
  }
  const advice = 'if a later peerward wrote it, use that one; otherwise remove the folder';
  throw new PeerwardError('ERR_OPTIONS', `${STAGING_FOLDER} holds a journal that cannot be used; ${advice}`);
}

/** A file that was put back as it was, or removed because the patch had added it. */
export interface UndoneFile {
  path: string;
  operation: 'restore' | 'delete';
}

/** May be cut off and run again. A file that holds anything but the patch's own result is left as it is. */
export async function rollBack(root: string, journal: Journal): Promise<UndoneFile[]> {
  const undone: UndoneFile[] = [];
  for (const [index, { path, existed, after }] of journal.files.entries()) {
    const file = await confine(root, path);
    const content = await contentOf(file, MAX_FILE_BYTES);
    if ((content && hash('sha256', content)) !== after) continue;
    const old = stagedFile(root, 'old', index);
    if (!existed) {
      await rm(file, { force: true });
      undone.push({ path, operation: 'delete' });
    } else if ((await lstat(old).catch(() => undefined))?.isFile()) {
      await rename(old, file);
      undone.push({ path, operation: 'restore' });
    }
  }
  for (const folder of journal.folders.toReversed()) {
    // One that is not empty has been used since.
    await rmdir(await confine(root, folder)).catch(() => undefined);
  }
  await closeJournal(root, journal);
  return undone;
}
