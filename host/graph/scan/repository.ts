/**
 * Works out where the files that a snapshot cites are in their Git repository. Code scanning needs those paths, and a
 * snapshot may be exported later from another directory or on another machine.
 * @module
 */
import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isInside, routeFrom } from '../../support/paths.js';
import { compareText } from '../model/order.js';
import type { RepositoryPath, Snapshot } from '../model/types.js';

/** In a linked worktree or a submodule, `.git` is a file. */
function repositoryAround(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  const parent = dirname(folder);
  return parent === folder ? undefined : repositoryAround(parent);
}

function citedFiles({ nodes, edges }: Snapshot): string[] {
  const files = new Set<string>();
  for (const items of [nodes, edges]) {
    for (const { at } of items) if (at) files.add(at.file);
  }
  return [...files].sort(compareText);
}

/** GitHub cannot show an alert in a symbolic link. Another tool's facts may cite a file that does not exist. */
function followLinks(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}

/**
 * Adds `repositoryPaths` if any cited file has a different path in the repository. Outside a repository, the scanned
 * folder counts as the root.
 *
 * @param folder The real path of the scanned folder.
 * @param outsideFiles The real paths of files outside that folder which the snapshot cites by base name only.
 */
export function withRepositoryPaths(
  snapshot: Snapshot,
  folder: string,
  outsideFiles: ReadonlyMap<string, string>,
): Snapshot {
  const root = repositoryAround(folder) ?? folder;
  const repositoryPaths = citedFiles(snapshot).flatMap((file): RepositoryPath[] => {
    const real = outsideFiles.get(file) ?? followLinks(resolve(folder, file));
    const path = (isInside(root, real) && routeFrom(root, real)) || null;
    return path === file ? [] : [{ file, path }];
  });
  return repositoryPaths.length === 0 ? snapshot : { ...snapshot, repositoryPaths };
}
