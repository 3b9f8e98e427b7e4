/**
 * Reads a file of the workspace. `path` is the peer's name for it, and the only one in messages.
 * @module
 */
import { isUtf8 } from 'node:buffer';
import { constants, type Stats } from 'node:fs';
import { lstat, readFile } from 'node:fs/promises';
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { systemProblem } from '../confined-path.js';

export interface TextFile {
  bytes: Buffer;
  stats: Stats;
}

export function fileError(path: string, problem: string, cause?: unknown): PeerwardError {
  return new PeerwardError('ERR_OPTIONS', `${quote(path)} ${problem}`, cause === undefined ? {} : { cause });
}

export function checkSize(path: string, size: number, maxBytes: number): void {
  if (size <= maxBytes) return;
  const message = `${quote(path)} has ${size} bytes, and the limit is ${maxBytes}; raise limits.fileBytes`;
  throw new PeerwardError('ERR_LIMIT', message);
}

export function checkText(path: string, bytes: Buffer): void {
  if (isUtf8(bytes) && !bytes.includes(0)) return;
  throw new PeerwardError(
    'ERR_DENIED',
    `${quote(path)} is not UTF-8 text; only text files can be read or patched`,
  );
}

/** Gives nothing if there is no such file. */
export async function readTextFile(
  real: string,
  path: string,
  maxBytes: number,
): Promise<TextFile | undefined> {
  try {
    const stats = await lstat(real);
    if (!stats.isFile())
      throw fileError(path, `is ${stats.isDirectory() ? 'a folder' : 'not a regular file'}`);
    checkSize(path, stats.size, maxBytes);
    const bytes = await readFile(real, { flag: constants.O_NOFOLLOW | constants.O_NONBLOCK });
    checkText(path, bytes);
    return { bytes, stats };
  } catch (cause) {
    if (cause instanceof PeerwardError) throw cause;
    if ((cause as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
    throw fileError(path, `cannot be read: ${systemProblem(cause)}`, cause);
  }
}
