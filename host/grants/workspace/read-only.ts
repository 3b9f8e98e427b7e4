/**
 * Keeps a read-only use from seeing half of a patch. It writes nothing, so it can neither take the lock nor undo
 * a patch: it waits for one that is running, and refuses if one was left unfinished.
 * @module
 */
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PeerwardError } from '../../../shared/errors.js';
import { isLocked } from '../../support/files/folder-lock.js';
import { isMissing, STAGING_FOLDER } from '../confined-path.js';
import { failure, hasStaging, LOCK_WAIT_MS } from './commit.js';
import { journalIn, needsRecovery, readJournal } from './journal.js';

/** How often to look again while another process is patching. */
const RETRY_MS = 20;

const failedToRead = failure(`${STAGING_FOLDER} cannot be read`, 'check its permissions');

/** Tells one journal from the next, and is `undefined` while there is none. */
async function stampOfJournal(root: string): Promise<string | undefined> {
  const stats = await lstat(journalIn(root), { bigint: true }).catch((error: unknown) =>
    isMissing(error) ? undefined : failedToRead(error),
  );
  return stats && `${stats.ino} ${stats.ctimeNs}`;
}

/** Resolves once `root` holds no journal. */
export async function refuseUnfinishedPatch(root: string, signal: AbortSignal | undefined): Promise<void> {
  if (!(await hasStaging(root))) return;
  const deadline = performance.now() + LOCK_WAIT_MS;
  for (let stamp = await stampOfJournal(root); stamp !== undefined; stamp = await stampOfJournal(root)) {
    // The patch may have ended, and released the lock, since the journal was seen.
    if (!(await isLocked(join(root, STAGING_FOLDER))) && stamp === (await stampOfJournal(root))) {
      // A journal that is not valid has an error of its own.
      await readJournal(root).catch(failedToRead);
      throw needsRecovery('of an unfinished patch, which a read-only use or a dry run does not undo', 'it');
    }
    if (performance.now() > deadline) {
      throw new PeerwardError('ERR_BUSY', 'another process is still patching this root; try again');
    }
    await sleep(RETRY_MS);
    signal?.throwIfAborted();
  }
}
