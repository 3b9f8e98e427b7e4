/**
 * The one way in which peerward writes a file: a reader, or a crash, sees all of the new content or none.
 * write-file-atomic is not used, since it takes a short write, as on a disk that fills, for a whole one.
 * @module
 */
import { randomUUID } from 'node:crypto';
import { constants, type Stats } from 'node:fs';
import { link, mkdir, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';

const PERMISSIONS = 0o777;

/** The system's codes for a full disk, a spent quota, and a file that may grow no further. */
export const OUT_OF_ROOM = ['ENOSPC', 'EDQUOT', 'EFBIG'];

/** Makes the folder's entries durable. Windows cannot flush a folder. */
export async function flushFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  // Opening a pipe in its place would never return.
  await using folder = await open(path, constants.O_DIRECTORY);
  await folder.sync();
}

/** Writes and flushes a file that must not exist. With `like`, it has that file's owner, and exactly `mode`. */
export async function stageFile(
  path: string,
  content: string | Uint8Array,
  mode: number | undefined,
  like?: Stats,
): Promise<void> {
  await using file = await open(path, 'wx', mode === undefined ? undefined : mode & PERMISSIONS);
  await file.writeFile(content);
  if (like) {
    // Only root may give a file away; anyone else's copy is their own, as with any editor.
    await file.chown(like.uid, like.gid).catch(() => undefined);
    await file.chmod((mode ?? like.mode) & PERMISSIONS);
  }
  await file.sync();
}

/** Gives `publish` a temporary path in the folder of `path`, and removes that file afterwards. */
async function throughStaging(path: string, publish: (staged: string) => Promise<void>): Promise<void> {
  const staged = join(dirname(path), `.peerward-${randomUUID()}`);
  await mkdir(dirname(path), { recursive: true });
  await publish(staged).finally(() => rm(staged, { force: true }));
  await flushFolder(dirname(path));
}

function refuse(path: string, problem: string, cause: unknown): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `cannot write ${quote(path)}: ${problem}`, { cause });
}

/**
 * Creates missing folders, and follows a link. Without `mode`, a file that was there keeps its own. A refusal by
 * the file system is `ERR_OPTIONS`.
 */
export async function replaceFile(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  try {
    const existing = await stat(path).catch(() => undefined);
    // The rename would put a file in the place of a device or a pipe.
    if (existing && !existing.isFile()) throw new Error('it is not a regular file; name a file');
    const target = existing ? await realpath(path) : path;
    await throughStaging(target, async (staged) => {
      await stageFile(staged, content, mode ?? existing?.mode, existing);
      await rename(staged, target);
    });
  } catch (cause) {
    throw refuse(path, messageOf(cause), cause);
  }
}

/** As `replaceFile`, but refuses a path where anything is. The file never has a wider mode than `mode`. */
export async function createFile(path: string, content: string | Uint8Array, mode?: number): Promise<void> {
  try {
    await throughStaging(path, async (staged) => {
      await stageFile(staged, content, mode);
      // Unlike a rename, a link fails if the name is taken, even by a link that leads nowhere.
      await link(staged, path);
    });
  } catch (cause) {
    const { code, syscall } = cause as NodeJS.ErrnoException;
    const isTaken = code === 'EEXIST' && syscall === 'link';
    throw refuse(
      path,
      isTaken ? 'it already exists; choose another name, or remove it first' : messageOf(cause),
      cause,
    );
  }
}
