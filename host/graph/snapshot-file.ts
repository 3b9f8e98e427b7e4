/**
 * Snapshots on disk.
 * @module
 */
import { PeerwardError } from '../../shared/errors.js';
import { showFile } from '../support/documents/problems.js';
import { readText } from '../support/documents/read-text.js';
import { replaceFile } from '../support/files/write-file.js';
import { pastLimit, readLimits, type LimitOptions } from './model/limits.js';
import { parseSnapshot, snapshotText } from './model/snapshot.js';
import type { Snapshot } from './model/types.js';

/** Reads a snapshot file. Rejects if the file is malformed or does not match its hash. */
export async function readSnapshot(file: string, options: LimitOptions = {}): Promise<Snapshot> {
  const limits = readLimits(options.limits);
  const subject = showFile(file);
  return parseSnapshot(await readText(file, limits.snapshotBytes, subject), limits, subject);
}

/** Writes a snapshot to a file, replacing any existing file atomically. */
export async function writeSnapshot(
  file: string,
  snapshot: Snapshot,
  options: LimitOptions = {},
): Promise<void> {
  const limits = readLimits(options.limits);
  const text = snapshotText(snapshot);
  if (Buffer.byteLength(text) > limits.snapshotBytes) {
    throw new PeerwardError(
      'ERR_LIMIT',
      `the snapshot is not written: ${pastLimit('snapshotBytes', limits)}`,
    );
  }
  await replaceFile(file, text);
}
