/**
 * Removes old recordings. Receipts and bundles stay, so the ledger still verifies.
 * @module
 */
import { rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, PeerwardError } from '../../shared/errors.js';
import { checkRequired } from '../../shared/wire/arguments.js';
import { layoutOf } from './ledger.js';
import { aDate } from './query.js';
import { namesIn } from './store/layout.js';
import { Reader } from './store/reader.js';

const DAY_NAME = /^\d{4}-\d\d-\d\d$/;
const RECORDING_NAME = /^(\d+)-[\da-f-]{36}\.rec$/;

/** A call lasts a day at most, so nothing is written any more to a day's folder that is this old. */
const SETTLED_AFTER_MS = 3 * 86_400_000;

async function pruneDay(folder: string, before: Date): Promise<number> {
  const old = (await namesIn(folder)).filter(
    (name) => Number(RECORDING_NAME.exec(name)?.[1]) < before.getTime(),
  );
  for (const name of old) await rm(join(folder, name), { force: true });
  return old.length;
}

/** Deletes the recordings of calls made before a time, and returns how many. It is safe while a host is writing. */
export async function pruneRecordings(folder: string | URL, before: Date): Promise<number> {
  const layout = layoutOf(folder, 'pruneRecordings');
  checkRequired(before, aDate, 'the time', 'pruneRecordings');
  await new Reader(layout).files();
  let count = 0;
  try {
    for (const day of await namesIn(layout.recordings)) {
      if (!DAY_NAME.test(day) || Date.parse(day) >= before.getTime()) continue;
      const path = join(layout.recordings, day);
      count += await pruneDay(path, before);
      if (Date.parse(day) < Date.now() - SETTLED_AFTER_MS && (await namesIn(path)).length === 0)
        await rmdir(path);
    }
  } catch (cause) {
    throw new PeerwardError('ERR_OPTIONS', `cannot prune the ledger: ${messageOf(cause)}`, { cause });
  }
  return count;
}
