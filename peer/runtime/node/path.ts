/**
 * The worker's side of a peer's `node:path`. A peer's working directory is `/`, so each function that would read the
 * machine's is given paths that are already absolute.
 * @module
 */
import { posix, win32, type PlatformPath } from 'node:path';
import type { BridgedFunction } from '../lazy-modules/definition.js';
import { boundedText } from './inputs.js';

/** Of all the arguments as JSON. Removing each `..` copies the path, so the time grows with the square of this. */
const MAX_LENGTH = 16 * 1024;

/** `win32` looks at the machine until it has found a drive or a share. This one stands in, and is then taken off. */
const SHARE = '\\\\peerward\\cwd';

const PURE = ['normalize', 'isAbsolute', 'join', 'dirname', 'basename', 'extname', 'parse'] as const;

function resolve(path: PlatformPath, parts: string[]): string {
  if (path === posix) return posix.resolve('/', ...parts);
  const driveRoots = parts.filter((part) => /^[a-z]:/i.test(part)).map((part) => `${part.slice(0, 2)}\\`);
  return win32.resolve(`${SHARE}\\`, ...driveRoots, ...parts);
}

function withoutShare(path: string): string {
  return path.startsWith(`${SHARE}\\`) ? path.slice(SHARE.length) : path;
}

export const callPath: BridgedFunction = (_run, style, name, json) => {
  const path = style === 'win32' ? win32 : posix;
  const list: unknown = JSON.parse(boundedText(json, MAX_LENGTH, 'path'));
  if (!Array.isArray(list) || !list.every((part) => typeof part === 'string')) {
    throw new TypeError('path takes strings');
  }
  const [first = '', second = '', base, fileName, ext] = list;
  switch (name) {
    case 'resolve':
      return withoutShare(resolve(path, list));
    case 'relative':
      return withoutShare(path.relative(resolve(path, [first]), resolve(path, [second])));
    case 'toNamespacedPath': {
      const resolved = resolve(win32, [first]);
      return resolved.startsWith(SHARE) ? withoutShare(resolved) : win32.toNamespacedPath(resolved);
    }
    case 'format':
      return path.format({ root: first, dir: second, base, name: fileName, ext });
  }
  const pure = PURE.find((each) => each === name);
  if (!pure) throw new TypeError('path has no such function');
  return path[pure](...(list as [string]));
};
