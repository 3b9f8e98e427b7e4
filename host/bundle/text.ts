/**
 * Reads the files of a build, within its size limit.
 * @module
 */
import { readFileSync, statSync } from 'node:fs';
import { PeerwardError } from '../../shared/errors.js';
import { MAX_TEXT_BYTES, MIB } from './limits.js';

export const TOO_LARGE = `is larger than ${MAX_TEXT_BYTES / MIB} MiB; pass large data as input or through a grant`;

export function checkSize(bytes: number, subject: string): void {
  if (bytes > MAX_TEXT_BYTES) throw new PeerwardError('ERR_LOAD', `${subject} ${TOO_LARGE}`);
}

/** Returns a file's bytes, or completes the sentence "The file …" without naming its path. */
export function readBytes(path: string): Buffer | string {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return 'is not a regular file';
    return stats.size > MAX_TEXT_BYTES ? TOO_LARGE : readFileSync(path);
  } catch (error) {
    return `cannot be read (${(error as NodeJS.ErrnoException).code})`;
  }
}
