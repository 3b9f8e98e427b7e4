/**
 * Reads and creates 32-byte keys, which are written as hex. No error message includes any part of a key.
 * @module
 */
import { randomBytes } from 'node:crypto';
import { PeerwardError } from '../../../shared/errors.js';
import { showFile } from '../documents/problems.js';
import { readText } from '../documents/read-text.js';
import { createFile } from './write-file.js';

const KEY_BYTES = 32;
const KEY_DIGITS = 2 * KEY_BYTES;

/** Room for a key with any white space around it, and for a token or a certificate. */
export const MAX_SECRET_BYTES = 64 * 1024;

export const OWNER_ONLY = 0o600;

function flawOf(digits: string): string | undefined {
  if (digits === '') return 'is empty';
  if (/[^\da-f]/i.test(digits)) return 'has a character that is not a hex digit';
  return digits.length === KEY_DIGITS ? undefined : `has ${digits.length} digits`;
}

/** `subject` says where the text came from, such as `the variable KEY`. */
export function parseKey(text: string, subject: string): Uint8Array {
  // This takes off a byte order mark too.
  const digits = text.trim();
  const flaw = flawOf(digits);
  if (flaw !== undefined) {
    const message = `${subject} ${flaw}; a key is ${KEY_DIGITS} hex digits, as "peerward keygen" writes`;
    throw new PeerwardError('ERR_OPTIONS', message);
  }
  // Not from Node's pool, whose memory other buffers share.
  const key = Buffer.alloc(KEY_BYTES, digits, 'hex');
  return new Uint8Array(key.buffer);
}

export async function readKeyFile(path: string): Promise<Uint8Array> {
  if (flawOf(path.trim()) === undefined) {
    throw new PeerwardError('ERR_OPTIONS', 'a key was given in place of a path; name the file that holds it');
  }
  const subject = `the key file ${showFile(path)}`;
  return parseKey(await readText(path, MAX_SECRET_BYTES, subject), subject);
}

/** Writes a fresh key that only its owner can read. It never replaces a file. */
export async function createKeyFile(path: string): Promise<void> {
  await createFile(path, `${randomBytes(KEY_BYTES).toString('hex')}\n`, OWNER_ONLY);
}
