/**
 * Finds the files on which a run depends, by building its peer, and reads their state.
 * @module
 */
import { readdirSync, statSync, type Dirent } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { build } from '../../bundle/build.js';
import { CONFIG_NAMES } from '../../config/types.js';
import { isFile, settingsOf, sourceOf, type PeerFlags } from '../peer-source.js';

export interface WatchFlags extends PeerFlags {
  inputFile?: string;
  grants?: string;
}

export interface Dependencies {
  /** A change to one of these calls for another run. */
  files: string[];
  /** A change to one of these may change the build, such as a new file that an import now leads to. */
  nearby: string[];
  /** The build's digest, or its error. */
  outcome: string;
}

/** The state of each path, as text that differs after any write, replacement or removal. */
export type Snapshot = Map<string, string>;

/** Most files and folders under a root that are watched while its build fails. Each costs one `stat` a poll. */
const MAX_NEARBY = 10_000;

const BUILD_SETTINGS = ['package.json', 'tsconfig.json', 'node_modules'];

function stateOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? [stats.ino, stats.size, stats.mtimeMs, stats.ctimeMs].join() : 'missing';
  } catch {
    return 'unreadable';
  }
}

export function snapshotOf(paths: Iterable<string>): Snapshot {
  return new Map(Array.from(paths, (path) => [path, stateOf(path)]));
}

export function hasChanged(snapshot: Snapshot): boolean {
  return [...snapshot].some(([path, state]) => stateOf(path) !== state);
}

function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Shallow paths come first. Packages and hidden folders are left out. */
function pathsUnder(root: string): string[] {
  const paths: string[] = [];
  const folders = [root];
  for (const folder of folders) {
    for (const entry of entriesOf(folder)) {
      const path = join(folder, entry.name);
      if (paths.push(path) === MAX_NEARBY) return paths;
      if (entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name)) folders.push(path);
    }
  }
  return paths;
}

function settingsFrom(folder: string): string[] {
  const above = dirname(folder) === folder ? [] : settingsFrom(dirname(folder));
  return [...BUILD_SETTINGS.map((name) => join(folder, name)), ...above];
}

/** A failed build lists no files, so it keeps those of `previous`, and watches all that is under the root. */
export async function dependenciesOf(
  peer: string | undefined,
  flags: WatchFlags,
  previous: string[],
): Promise<Dependencies> {
  const named = [flags.inputFile, flags.grants, flags.config].flatMap((path) => path ?? []);
  if (peer === undefined) return { files: named, nearby: [], outcome: '' };
  let root: string | undefined;
  try {
    const settings = await settingsOf(peer, flags);
    if (settings.from !== peer && flags.config === undefined) named.push(...CONFIG_NAMES);
    if (isFile(settings)) named.push(settings.from);
    if (settings.grants?.module !== undefined) named.push(settings.grants.module);
    const source = await sourceOf(settings);
    if (source === undefined) return { files: named, nearby: [], outcome: '' };
    root = source.root;
    const entry = { kind: 'file', path: source.entry } as const;
    const { files, digest } = await build({ entry, root, modules: settings.modules });
    const folders = new Set(files.filter(({ isOwn }) => isOwn).map(({ path }) => dirname(path)));
    return {
      files: [...named, ...files.map(({ path }) => path)],
      nearby: [...folders].flatMap((folder) => [folder, ...settingsFrom(folder)]),
      outcome: digest,
    };
  } catch (error) {
    if (!(error instanceof PeerwardError)) throw error;
    const nearby = root === undefined ? CONFIG_NAMES : [root, ...pathsUnder(root), ...settingsFrom(root)];
    return {
      files: [...new Set([...named, ...previous])],
      nearby: [...nearby, resolve(flags.root ?? peer)],
      outcome: `${error.message}\n${messageOf(error.cause)}`,
    };
  }
}
