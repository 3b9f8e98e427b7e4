/**
 * Keeps a read-only use from seeing half of a patch. It writes nothing, so it can neither take the lock nor undo
 * a patch: it waits for one that is running, and refuses if one was left unfinished.
 * @module
 */
import { once } from 'node:events';
import { lstat, readdir } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PeerwardError } from '../../../shared/errors.js';
import { inFolder } from '../../pinned-folder.js';
import { isMissing, STAGING_FOLDER } from '../confined-path.js';
import { failure, hasStaging, LOCK_WAIT_MS } from './commit.js';
import { HOW_TO_RECOVER, journalIn, readJournal } from './journal.js';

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

/** On Linux the lock's entry is a socket that its holder listens on. Elsewhere it is a file named after the holder. */
async function isAlive(folder: string, entry: string): Promise<boolean> {
  const [, pid] = /^lock-([1-9]\d*)@/.exec(entry) ?? [];
  if (pid === undefined) return false;
  if (process.platform !== 'linux') return process.kill(Number(pid), 0);
  const path = join(folder, entry);
  if (!(await lstat(path)).isSocket()) return false;
  const connection = connect(path);
  await once(connection, 'connect').finally(() => connection.destroy());
  return true;
}

function isLocked(root: string): Promise<boolean> {
  return inFolder(join(root, STAGING_FOLDER, 'lock'), async (pinned) => {
    const [entry] = await readdir(pinned);
    return entry !== undefined && isAlive(pinned, entry);
    // EAGAIN is from a live holder that has too many waiters to take another.
  }).catch((error: NodeJS.ErrnoException) => error.code === 'EAGAIN');
}

async function refuse(root: string): Promise<never> {
  // A journal that could not be undone has an error of its own.
  await readJournal(root).catch(failedToRead);
  const problem = 'of an unfinished patch, which a read-only use or a dry run does not undo';
  const advice = `to undo it, ${HOW_TO_RECOVER}; to keep the files as they are, remove the folder`;
  throw new PeerwardError('ERR_OPTIONS', `${STAGING_FOLDER} holds a journal ${problem}; ${advice}`);
}

/** Resolves once `root` holds no journal. */
export async function refuseUnfinishedPatch(root: string, signal: AbortSignal | undefined): Promise<void> {
  if (!(await hasStaging(root))) return;
  const deadline = performance.now() + LOCK_WAIT_MS;
  for (let stamp = await stampOfJournal(root); stamp !== undefined; stamp = await stampOfJournal(root)) {
    // The patch may have ended, and released the lock, since the journal was seen.
    if (!(await isLocked(root)) && stamp === (await stampOfJournal(root))) return refuse(root);
    if (performance.now() > deadline) {
      throw new PeerwardError('ERR_BUSY', 'another process is still patching this root; try again');
    }
    await sleep(RETRY_MS);
    signal?.throwIfAborted();
  }
}
