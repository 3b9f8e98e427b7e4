/**
 * Exits with 0 if `dist/` is newer than all that it is built from. So `npm test` does not repeat the build that
 * `npm ci` has just made, and never tests an old one.
 * @module
 */
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

const FOLDERS = ['host', 'peer', 'shared', 'scripts', 'templates'];
const FILES = ['package.json', 'package-lock.json', 'tsconfig.json', 'tsconfig.build.json'];

/** The first and the last file that a whole build writes. */
const [FIRST_OUTPUT, LAST_OUTPUT] = ['dist/index.js', 'dist/types/host/index.d.ts'];

function changedAt(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? NaN;
}

// Folders count too, since removing a file changes only its folder.
const inFolders = FOLDERS.flatMap((folder) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
);
const sourcesChangedAt = Math.max(...[...FOLDERS, ...inFolders, ...FILES].map(changedAt));
const builtAt = Math.min(changedAt(FIRST_OUTPUT), changedAt(LAST_OUTPUT));
process.exitCode = builtAt > sourcesChangedAt ? 0 : 1;
