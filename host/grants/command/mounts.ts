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

export interface View {
  root: string;
  write: boolean;
  /** Each path that a command sees, with the real one behind it. */
  readOnly: ReadonlyMap<string, string>;
  programs: readonly Program[];
}

/** An option, whose last word is the path inside the sandbox. */
type Mount = string[];

const CODE_FOLDERS = ['bin', 'sbin', 'lib', 'lib32', 'lib64', 'libexec', 'include', 'share'];

/** By name, since /etc also holds keys and passwords. */
const PUBLIC_SETTINGS = [
  'alternatives',
  'ca-certificates',
  'group',
  'hosts',
  'ld.so.cache',
  'localtime',
  'nsswitch.conf',
  'os-release',
  'passwd',
  'pki/ca-trust',
  'pki/tls/certs',
  'protocols',
  'resolv.conf',
  'services',
  'ssl/cert.pem',
  'ssl/certs',
];

/** Not all of /usr: containers often keep the application, and its secrets, in /usr/src. */
const SYSTEM = [
  ...['/', '/usr', '/usr/local'].flatMap((prefix) => CODE_FOLDERS.map((name) => join(prefix, name))),
  ...PUBLIC_SETTINGS.map((name) => join('/etc', name)),
];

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

function programMounts({ root, readOnly, programs }: View): Mount[] {
  const shown = [...SYSTEM, root, ...readOnly.keys()];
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

function gitMounts(root: string): Mount[] {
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

function depthOf(mount: Mount): number {
  return (mount.at(-1) ?? '').split('/').filter(Boolean).length;
}

/** Outer paths come first, so that none covers one inside it. */
export function mountOptions(view: View, hasSizeOption: boolean): string[] {
  const { root, write, readOnly } = view;
  const mounts = [
    ...systemMounts(hasSizeOption),
    ...Array.from(readOnly, ([path, real]) => ['--ro-bind', real, path]),
    ...programMounts(view),
    [write ? '--bind' : '--ro-bind', root, root],
    ...(write ? gitMounts(root) : []),
  ];
  return mounts.sort((one, other) => depthOf(one) - depthOf(other)).flat();
}
