/**
 * Reads a checkpoint or an envelope from a JSON file that peerward exported.
 * @module
 */
import { z } from 'zod';
import { PeerwardError } from '../../shared/errors.js';
import { showFile } from '../support/documents/problems.js';
import { readText } from '../support/documents/read-text.js';
import type { Checkpoint } from './store/format.js';
import { aCheckpoint } from './verify.js';

/** Room for the receipt of a call that used 100,000 grants, in base64. */
const MAX_FILE_BYTES = 64 * 1024 * 1024;

/** `kind` completes "… is not". */
export function parseJsonAs<Value>(
  text: string,
  schema: z.ZodType<Value>,
  subject: string,
  kind: string,
): Value {
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    throw new PeerwardError('ERR_OPTIONS', `${subject} is not ${kind}`, { cause });
  }
}

export async function readJsonFile<Value>(
  file: string,
  schema: z.ZodType<Value>,
  kind: string,
): Promise<Value> {
  const subject = showFile(file);
  return parseJsonAs(await readText(file, MAX_FILE_BYTES, subject), schema, subject, kind);
}

export function readCheckpoint(file: string): Promise<Checkpoint> {
  return readJsonFile(
    file,
    z.custom<Checkpoint>((value) => aCheckpoint.accepts(value)),
    aCheckpoint.expected,
  );
}
