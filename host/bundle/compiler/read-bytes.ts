import { readFileSync, statSync } from 'node:fs';
import { isRecord } from '../../../shared/options.js';
import { MAX_TEXT_BYTES } from '../limits.js';
import { TOO_LARGE } from '../text.js';

/** Returns a file's bytes, or completes the sentence "The file …" without naming its path. */
export function readBytes(path: string): Buffer | string {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return 'is not a regular file';
    return stats.size > MAX_TEXT_BYTES ? TOO_LARGE : readFileSync(path);
  } catch (error) {
    return `cannot be read (${String(isRecord(error) && error.code)})`;
  }
}
