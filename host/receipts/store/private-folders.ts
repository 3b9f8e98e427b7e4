/**
 * Keeps other users out of the folders that hold code, inputs and outputs: `bundles/` and `recordings/`.
 * @module
 */
import { chmod, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../../shared/errors.js';
import { emitWarning } from '../../support/process-warning.js';
import { showFile } from '../../support/documents/problems.js';
import { OWNER_ONLY } from '../../support/files/key-file.js';
import { ignoring } from '../../support/files/pinned-folder.js';
import type { Layout } from './layout.js';

export const OWNER_ONLY_FOLDER = 0o700;

const GROUP_AND_OTHERS = 0o077;

/** Other files are not the ledger's, and keep their modes. */
const PRIVATE_FILE = /\.(?:peer|changed|rec)$/;

/** Follows no link. The folder's own mode changes last, so work that was interrupted is done again next time. */
async function makePrivate(folder: string): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    // Pruning may remove an entry at any time.
    if (entry.isDirectory()) await makePrivate(path).catch(ignoring('ENOENT'));
    else if (entry.isFile() && PRIVATE_FILE.test(entry.name))
      await chmod(path, OWNER_ONLY).catch(ignoring('ENOENT'));
  }
  await chmod(folder, OWNER_ONLY_FOLDER);
}

/** For a ledger that was written with wider modes, or copied without its modes. */
export async function restrictPrivateFolders({ bundles, recordings }: Layout): Promise<void> {
  // Windows has access lists in place of modes.
  if (process.platform === 'win32') return;
  for (const folder of [bundles, recordings]) {
    try {
      const stats = await stat(folder).catch(ignoring('ENOENT'));
      if (stats && (stats.mode & GROUP_AND_OTHERS) !== 0) await makePrivate(folder);
    } catch (error) {
      const advice = 'as its owner, run chmod -R go= on it';
      emitWarning(`other users can read ${showFile(folder)} (${messageOf(error)}); ${advice}`);
    }
  }
}
