/**
 * Lists a folder of the workspace. Links are shown and never followed.
 * @module
 */
import type { Dirent } from 'node:fs';
import { opendir } from 'node:fs/promises';
import { join } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { confine, isReserved, pathFrom, systemProblem } from '../confined-path.js';
import { fileError } from './text-file.js';
import type { ListEntry, ListRequest } from './types.js';

function typeOf(entry: Dirent): ListEntry['type'] {
  if (entry.isSymbolicLink()) return 'link';
  if (entry.isDirectory()) return 'folder';
  return entry.isFile() ? 'file' : 'other';
}

export async function listFolder(
  root: string,
  request: ListRequest,
  maxEntries: number,
): Promise<ListEntry[]> {
  const { path = '.', recursive = false } = request;
  const entries: ListEntry[] = [];
  const folders = [await confine(root, path)];
  for (const folder of folders) {
    const opened = await opendir(folder).catch((cause: unknown) => {
      throw fileError(pathFrom(root, folder), `cannot be listed: ${systemProblem(cause)}`, cause);
    });
    for await (const entry of opened) {
      if (isReserved(entry.name)) continue;
      if (entries.length === maxEntries) {
        const advice = 'list a smaller part, or raise limits.listEntries';
        throw new PeerwardError('ERR_LIMIT', `${quote(path)} has more than ${maxEntries} entries; ${advice}`);
      }
      const real = join(folder, entry.name);
      entries.push({ path: pathFrom(root, real), type: typeOf(entry) });
      if (recursive && entry.isDirectory()) folders.push(real);
    }
  }
  return entries.sort((first, second) => (first.path < second.path ? -1 : 1));
}
