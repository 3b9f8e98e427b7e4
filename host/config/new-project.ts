/**
 * Writes a small working project from the templates that ship beside the built code.
 * @module
 */
import { lstat, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { PeerwardError } from '../../shared/errors.js';
import { quote } from '../../shared/options.js';
import { createKeyFile } from '../support/files/key-file.js';
import { createFile } from '../support/files/write-file.js';
import { CONFIG_NAMES } from './types.js';

const TEMPLATES = new URL('./templates/init/', import.meta.url);

const KEY_FILE = 'keys/app.key';

/** In this order, so that the key is never there without the file that hides it from git. */
const FILES = ['keys/.gitignore', KEY_FILE, 'grants.mjs', 'pricing.ts', 'peerward.yaml'];

/** A folder that has one of its own keeps it. */
const TSCONFIG = 'tsconfig.json';

async function exists(path: string): Promise<boolean> {
  return (await lstat(path).catch(() => undefined)) !== undefined;
}

async function checkFree(path: string): Promise<void> {
  if (!(await exists(path))) return;
  const message = `${quote(path)} already exists, so nothing was written; name another folder`;
  throw new PeerwardError('ERR_OPTIONS', message);
}

async function write(name: string, path: string): Promise<void> {
  if (name === KEY_FILE) return createKeyFile(path);
  // npm leaves a file named .gitignore out of a package.
  const template = new URL(name.replace('.gitignore', 'gitignore'), TEMPLATES);
  return createFile(path, await readFile(template, 'utf8'));
}

/** Resolves to the paths of its files. It writes all of them or none, and replaces nothing. */
export async function createProject(folder: string): Promise<string[]> {
  for (const name of new Set([...CONFIG_NAMES, ...FILES])) await checkFree(join(folder, name));
  const names = (await exists(join(folder, TSCONFIG))) ? FILES : [...FILES, TSCONFIG];
  const written: string[] = [];
  try {
    for (const name of names) {
      const path = join(folder, name);
      await write(name, path);
      written.push(path);
    }
    return written;
  } catch (error) {
    await Promise.all(written.map((path) => rm(path)));
    throw error;
  }
}
