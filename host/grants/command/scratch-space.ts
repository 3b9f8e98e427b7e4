/**
 * The folders in memory that a confined command may write to, and the limits on their size.
 * @module
 */
import { stat, statfs } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { PeerwardError } from '../../../shared/errors.js';
import { BYTES_PER_MB } from '../../../shared/limits.js';

/** Each command has its own, and what they hold takes the machine's memory. */
const SCRATCH_MB = new Map([
  ['/tmp', 256],
  ['/dev/shm', 64],
]);

/** A command writes about 20 MB in this time. */
const WATCH_EVERY_MS = 10;

/** Bubblewrap's options for these folders. It has no `--size` before version 0.7, or when it is setuid. */
export function scratchMounts(hasSizeOption: boolean): string[][] {
  return Array.from(SCRATCH_MB, ([folder, megabytes]) => {
    const size = hasSizeOption ? ['--size', String(megabytes * BYTES_PER_MB)] : [];
    return [...size, '--tmpfs', folder];
  });
}

/** What the process `pid` has put in its own `folder`. It is 0 until its sandbox is set up, and after it ends. */
async function usedBytes(pid: number, folder: string): Promise<number> {
  const inside = `/proc/${pid}/root${folder}`;
  try {
    const [own, hosts] = await Promise.all([stat(inside), stat(folder).catch(() => undefined)]);
    if (own.dev === hosts?.dev) return 0;
    const { blocks, bfree, bsize } = await statfs(inside);
    return (blocks - bfree) * bsize;
  } catch {
    return 0;
  }
}

/**
 * Stands in for `--size`. Resolves with an error when a folder is over its limit, or with nothing once `ended`
 * has fired. `findPid` gives the sandbox's first process, as soon as that is known.
 */
export async function watchScratchSpace(
  findPid: () => number | undefined,
  ended: AbortSignal,
): Promise<PeerwardError | undefined> {
  while (!ended.aborted) {
    await sleep(WATCH_EVERY_MS);
    const pid = findPid();
    if (pid === undefined) continue;
    for (const [folder, megabytes] of SCRATCH_MB) {
      if ((await usedBytes(pid, folder)) <= megabytes * BYTES_PER_MB) continue;
      const message = `the command was killed for putting more than ${megabytes} MB in ${folder}; write large files to a writable root`;
      return new PeerwardError('ERR_LIMIT', message);
    }
  }
  return undefined;
}
