/**
 * Reads a small text file that a person saved.
 * @module
 */
import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { cleanText } from '../lines.js';

const REFUSALS: Record<string, string> = {
  ENOENT: 'does not exist',
  ENOTDIR: 'does not exist',
  EISDIR: 'is a folder; name a file',
  EACCES: 'may not be read by this user; check its owner and mode',
};

/** The text has no byte order mark, and LF line ends. `subject` names the file in messages. */
export async function readText(path: string, maxBytes: number, subject: string): Promise<string> {
  let bytes: Buffer;
  try {
    // `end` is inclusive, so one byte more is read from a file that is too large.
    bytes = await buffer(createReadStream(path, { end: maxBytes }));
  } catch (cause) {
    const problem = REFUSALS[(cause as NodeJS.ErrnoException).code ?? ''];
    const message = `${subject} ${problem ?? `cannot be read: ${messageOf(cause)}`}`;
    throw new PeerwardError('ERR_OPTIONS', message, { cause });
  }
  if (bytes.length > maxBytes) {
    throw new PeerwardError('ERR_OPTIONS', `${subject} is larger than the limit of ${maxBytes / 1024} KiB`);
  }
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new PeerwardError('ERR_OPTIONS', `${subject} is not UTF-8 text; save it as UTF-8`);
  }
  return cleanText(bytes.toString());
}
