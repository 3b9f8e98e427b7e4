/**
 * Decides which files a confined command sees, as options for bubblewrap.
 * @module
 */
import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isInside } from '../../support/paths.js';
import { cannotApply } from './options.js';
import type { Program } from './programs.js';
import { scratchMounts } from './scratch-space.js';
import { etcMounts, usrMounts, type Mount } from './system-settings.js';

export interface View {
  root: string;
  write: boolean;
  /** Each path that a command sees, with the real one behind it. */
  readOnly: ReadonlyMap<string, string>;
  programs: readonly Program[];
}

const CODE_FOLDERS = ['bin', 'sbin', 'lib', 'lib32', 'lib64', 'libexec', 'include', 'share'];

/** Not all of /usr: containers often keep the application, and its secrets, in /usr/src. */
const SYSTEM = ['/', '/usr', '/usr/local'].flatMap((prefix) =>
  CODE_FOLDERS.map((name) => join(prefix, name)),
);

export function systemMounts(hasSizeOption: boolean): Mount[] {
  return [
    ...SYSTEM.map((path) => ['--ro-bind-try', path, path]),
    ['--proc', '/proc'],
    // Root needs no capability to change the kernel's settings in /proc/sys.
    ['--remount-ro', '/proc'],
    ['--dev', '/dev'],
    ...scratchMounts(hasSizeOption),
  ];
}

function programMounts(programs: readonly Program[], alreadyShown: readonly string[]): Mount[] {
  const shown = [...alreadyShown];
  const isHidden = (path: string): boolean => !shown.some((folder) => isInside(folder, path));
  const mounts: Mount[] = [];
  for (const { installation } of programs) {
    if (!isHidden(installation)) continue;
    mounts.push(['--ro-bind', installation, installation]);
    shown.push(installation);
  }
  for (const { links, file } of programs) {
    for (const link of links.filter(isHidden)) {
      mounts.push(['--symlink', file, link]);
      shown.push(link);
    }
  }
  return mounts;
}

/** Keeps `.git` read-only in a writable root. */
export function gitMounts({ root, write }: View): Mount[] {
  if (!write) return [];
  const git = join(root, '.git');
  const stats = lstatSync(git, { throwIfNoEntry: false });
  // A command may have made the link, and mounting it would show whatever it leads to.
  if (stats?.isSymbolicLink()) {
    throw cannotApply(
      ".git in the root is a link, which cannot be kept read-only; remove it, or don't set write",
    );
  }
  return stats ? [['--ro-bind', git, git]] : [];
}

function pathOf(mount: Mount): string {
  return mount.at(-1) ?? '';
}

function depthOf(mount: Mount): number {
  return pathOf(mount).split('/').filter(Boolean).length;
}

/** Looks at the system's settings as they are now. `git` is the result of `gitMounts`. */
export function mountOptions(view: View, git: readonly Mount[], hasSizeOption: boolean): string[] {
  const { root, write, readOnly } = view;
  const granted = [root, ...readOnly.keys()];
  // A folder that the application granted is shown whole.
  const settings = [...etcMounts(), ...usrMounts()].filter(
    (mount) => !granted.some((folder) => isInside(folder, pathOf(mount))),
  );
  const mounts = [
    ...systemMounts(hasSizeOption),
    ...settings,
    ...Array.from(readOnly, ([path, real]) => ['--ro-bind', real, path]),
    ...programMounts(view.programs, [...SYSTEM, ...granted, ...settings.map(pathOf)]),
    [write ? '--bind' : '--ro-bind', root, root],
    ...git,
  ];
  // Outer paths come first, so that none covers one inside it.
  mounts.sort((one, other) => depthOf(one) - depthOf(other));
  const covers = settings.filter(([option]) => option === '--tmpfs');
  return [...mounts, ...covers.map((cover) => ['--remount-ro', pathOf(cover)])].flat();
}
