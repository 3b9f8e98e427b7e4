import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';

export const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

export const block = (...parts: string[]) => `*** Begin Patch\n${parts.join('')}*** End Patch\n`;
export const add = (path: string, line = 'new') => `*** Add File: ${path}\n+${line}\n`;
export const update = (path: string, old: string, line: string) =>
  `*** Update File: ${path}\n@@\n-${old}\n+${line}\n`;
export const remove = (path: string) => `*** Delete File: ${path}\n`;
export const move = (from: string, to: string, old: string, line: string) =>
  `*** Update File: ${from}\n*** Move to: ${to}\n@@\n-${old}\n+${line}\n`;

/** Everything under a folder: each file's text, and `null` for anything else. */
export function treeOf(root: string) {
  const entries = readdirSync(root, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return [relative(root, path), entry.isFile() ? readFileSync(path, 'utf8') : null];
  });
  return Object.fromEntries(entries);
}

/** One patch with each operation, and the tree on either side of it. */
export const FILES = { 'a.txt': 'one\n', 'old/b.txt': 'two\n', 'c.txt': 'three\n' };
export const BEFORE = { ...FILES, old: null };
export const PATCH = block(
  update('a.txt', 'one', 'ONE'),
  remove('old/b.txt'),
  move('c.txt', 'd.txt', 'three', 'THREE'),
  add('new/deep/e.txt'),
);
export const AFTER = {
  'a.txt': 'ONE\n',
  'd.txt': 'THREE\n',
  new: null,
  'new/deep': null,
  'new/deep/e.txt': 'new\n',
};
