/**
 * Works inside a folder that another process may try to swap for a link. Node has no `openat`, but on Linux
 * a path through `/proc/self/fd` does the same. Elsewhere the folder is only checked first.
 * @module
 */
import { constants, open, readdir, readlink, realpath, rmdir, unlink } from 'node:fs/promises';
import { constants as system } from 'node:os';
import { basename, dirname, join } from 'node:path';

function moved(): Error {
  return Object.assign(new Error('the folder was moved'), { code: 'ENOENT', errno: -system.errno.ENOENT });
}

/** For `catch`: lets these system errors pass, and throws any other. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!codes.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  };
}

/** `folder` is a real path, and counts as missing if it leads elsewhere. `pinned` holds until `work` ends. */
export async function inFolder<Result>(
  folder: string,
  work: (pinned: string) => Promise<Result>,
): Promise<Result> {
  if (process.platform !== 'linux') {
    if ((await realpath(folder)).toLowerCase() !== folder.toLowerCase()) throw moved();
    return work(folder);
  }
  const handle = await open(folder, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
  try {
    const pinned = `/proc/self/fd/${handle.fd}`;
    if ((await readlink(pinned)) !== folder) throw moved();
    return await work(pinned);
  } finally {
    await handle.close();
  }
}

/** As `inFolder`, for one entry of a folder. */
export function atEntry<Result>(path: string, work: (pinned: string) => Promise<Result>): Promise<Result> {
  return inFolder(dirname(path), (pinned) => work(join(pinned, basename(path))));
}

/** Removes a folder that holds only files. It never descends, so a link cannot lead it away. */
export async function removeFlatFolder(folder: string): Promise<void> {
  await inFolder(folder, async (pinned) => {
    for (const name of await readdir(pinned)) await unlink(join(pinned, name));
  });
  await atEntry(folder, rmdir);
}
