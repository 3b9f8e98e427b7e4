/**
 * The one way in which peerward writes a file: a reader, or a crash, sees all of the new content or none.
 * @module
 */
import { randomUUID } from 'node:crypto';
import { constants, link, mkdir, open, realpath, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { messageOf, PeerwardError } from '../shared/errors.js';
import { quote } from '../shared/options.js';

/** write-file-atomic flushes the file, but not the rename. Windows cannot flush a folder. */
export async function flushFolder(path: string): Promise<void> {
  if (process.platform === 'win32') return;
  // Opening a pipe in the folder's place would wait for ever.
  const folder = await open(path, constants.O_RDONLY | constants.O_DIRECTORY);
  await folder.sync().finally(() => folder.close());
}

function refuse(path: string, problem: string, cause: unknown): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `cannot write ${quote(path)}: ${problem}`, { cause });
}

/** Creates missing folders. A refusal by the file system is `ERR_OPTIONS`. */
export async function replaceFile(path: string, content: string): Promise<void> {
  try {
    const existing = await stat(path).catch(() => undefined);
    // The rename would put a file in the place of a device or a pipe.
    if (existing && !existing.isFile()) throw new Error('it is not a regular file; name a file');
    await mkdir(dirname(path), { recursive: true });
    await writeFileAtomic(path, content);
    await flushFolder(dirname(await realpath(path)));
  } catch (cause) {
    throw refuse(path, messageOf(cause), cause);
  }
}

/** As `replaceFile`, but refuses a path where anything is. The file never has a wider mode than `mode`. */
export async function createFile(path: string, content: string, mode?: number): Promise<void> {
  const staged = join(dirname(path), `.peerward-${randomUUID()}`);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFileAtomic(staged, content, { mode });
    // Unlike a rename, a link fails if the name is taken, even by a link that leads nowhere.
    await link(staged, path).finally(() => rm(staged));
    await flushFolder(dirname(path));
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
