/**
 * Checks the text of a build, and reads its files within the size limit.
 * @module
 */
import { readFileSync, statSync } from 'node:fs';
import { PeerwardError } from '../../shared/errors.js';
import { cleanText } from '../support/lines.js';
import { locationAt, setLocation } from '../support/source-location.js';
import { describeProblem } from './job.js';
import { SCRIPT_FILE_NAME } from './layout.js';
import { MAX_TEXT_BYTES, MIB } from './limits.js';

export const TOO_LARGE = `is larger than ${MAX_TEXT_BYTES / MIB} MiB; pass large data as input or through a grant`;

export function checkSize(bytes: number, subject: string): void {
  if (bytes > MAX_TEXT_BYTES) throw new PeerwardError('ERR_LOAD', `${subject} ${TOO_LARGE}`);
}

export const IN_FENCE = 'The script is in a Markdown code fence; pass only the code inside it';

/** Three backticks are valid JavaScript, which fails only as it runs, with a message that hides the cause. */
export function refuseFence(script: string): void {
  if (!script.trimStart().startsWith('```')) return;
  const text = cleanText(script);
  const location = locationAt(SCRIPT_FILE_NAME, text, text.indexOf('`'));
  const error = new PeerwardError('ERR_LOAD', describeProblem({ text: IN_FENCE, location }), {
    fault: 'peer',
  });
  setLocation(error, location);
  throw error;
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
