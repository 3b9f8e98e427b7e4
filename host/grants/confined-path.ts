/**
 * Turns a path that a peer gave into a real one inside a root. No message shows where that root is.
 * @module
 */
import { lstat, realpath, stat } from 'node:fs/promises';
import { join, relative, resolve, sep, win32 } from 'node:path';
import { fileURLToPath } from 'node:url';
import { getSystemErrorMap } from 'node:util';
import { PeerwardError } from '../../shared/errors.js';
import { quote, type Rule } from '../../shared/options.js';
import { isInside, routeFrom } from '../support/paths.js';

/** Longest path, in UTF-8 bytes. Each of its parts costs a system call. */
export const MAX_PATH_BYTES = 1024;

/** Windows also reaches `.git` by its short name, with dots or spaces after it, and as a stream. */
const GIT_FOLDER = /^(?:\.git|git~1)[. ]*(?::|$)/i;

/** macOS leaves these out when it compares names. */
const IGNORED_IN_NAMES = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** Where a patch is staged, in the root, so that renaming is within one file system. */
export const STAGING_FOLDER = '.peerward-patch';

const RESERVED_NAMES = `.git or ${STAGING_FOLDER}`;

export const aRoot: Rule = {
  accepts: (value) =>
    value instanceof URL ? value.protocol === 'file:' : typeof value === 'string' && value !== '',
  expected: "a folder's path or file: URL",
};

export const aPathInRoot: Rule = {
  accepts: (value) => typeof value === 'string',
  expected: 'a path relative to the root',
};

export function isReserved(name: string): boolean {
  const plain = name.replace(IGNORED_IN_NAMES, '');
  return GIT_FOLDER.test(plain) || plain.toLowerCase().startsWith(STAGING_FOLDER);
}

/** A real path as the peer knows it. */
export function pathFrom(root: string, real: string): string {
  return routeFrom(root, real) || '.';
}

/** What the system said, without the absolute path that Node's own message holds. */
export function systemProblem(error: unknown): string {
  const { errno } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno ?? 0)?.[1] ?? 'the file system failed';
}

export function isMissing(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === 'ENOENT' || code === 'ENOTDIR';
}

/** Throws `ERR_OPTIONS` unless `root` is a folder. The message names it, so it is for the host alone. */
export async function realRoot(root: string | URL): Promise<string> {
  const refuse = (problem: string, cause?: unknown): PeerwardError =>
    new PeerwardError('ERR_OPTIONS', `the root ${quote(String(root))} ${problem}; name a folder`, { cause });
  try {
    const real = await realpath(typeof root === 'string' ? root : fileURLToPath(root));
    if ((await stat(real)).isDirectory()) return real;
  } catch (cause) {
    throw refuse(isMissing(cause) ? 'does not exist' : `cannot be opened (${systemProblem(cause)})`, cause);
  }
  throw refuse('is not a folder');
}

export function absoluteRoot(root: string | URL): string {
  return resolve(typeof root === 'string' ? root : fileURLToPath(root));
}

function denied(path: string, problem: string): PeerwardError {
  return new PeerwardError('ERR_DENIED', `the path ${quote(path)} ${problem}`);
}

function checkSpelling(path: string): void {
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) {
    throw new PeerwardError('ERR_LIMIT', `the path ${quote(path)} is longer than ${MAX_PATH_BYTES} bytes`);
  }
  if (/[\0\p{Surrogate}]/u.test(path))
    throw denied(path, 'contains a character that is not allowed in file names');
  if (win32.parse(path).root !== '') throw denied(path, 'is absolute; use a path relative to the root');
  const names = path.split(/[/\\]/);
  if (names.includes('..')) throw denied(path, 'contains ".."; use a path relative to the root without it');
  if (names.some(isReserved)) throw denied(path, `is under ${RESERVED_NAMES}, which are never granted`);
}

async function follow(root: string, entry: string, path: string): Promise<string> {
  const real = await realpath(entry).catch(() => undefined);
  // One message for both, so that a link cannot be used to ask what exists outside.
  if (real === undefined || !isInside(root, real)) {
    throw denied(path, 'passes through a link that leads out of the root, or nowhere');
  }
  if (relative(root, real).split(sep).some(isReserved)) {
    throw denied(path, `leads under ${RESERVED_NAMES}, which are never granted`);
  }
  return real;
}

/**
 * The real absolute path of `path`, which need not exist yet. `root` comes from `realRoot`.
 * Throws `ERR_DENIED` for a path that is absolute, holds `..`, or leads out of the root or under `.git`.
 */
export async function confine(root: string, path: string): Promise<string> {
  checkSpelling(path);
  const names = path.split(sep === '/' ? '/' : /[/\\]/).filter((name) => name !== '' && name !== '.');
  let reached = root;
  for (const [index, name] of names.entries()) {
    const entry = join(reached, name);
    const stats = await lstat(entry).catch((error: unknown) => {
      if (!isMissing(error)) throw denied(path, `cannot be reached: ${systemProblem(error)}`);
    });
    if (!stats) return join(reached, ...names.slice(index));
    reached = stats.isSymbolicLink() ? await follow(root, entry, path) : entry;
  }
  return reached;
}
