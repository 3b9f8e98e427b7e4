/**
 * The files that one build sees: the disk, and the job's files in memory as if they were in its `root`.
 * @module
 */
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, parse, sep } from 'node:path';
import type { BuildJob, FileContents } from '../job.js';
import { foldersOf } from '../memory-sources.js';
import { readBytes } from '../text.js';

/** Every path is absolute and normalised. A path in memory never reaches the disk. */
export class FileSystem {
  readonly #root: string | undefined;
  readonly #files = new Map<string, FileContents>();
  readonly #folders = new Set<string>();

  constructor({ root, files }: BuildJob) {
    if (files === undefined) return;
    this.#root = root;
    for (const [path, contents] of files) this.#files.set(join(root, path), contents);
    for (const folder of ['', ...foldersOf(files.keys())]) this.#folders.add(join(root, folder));
  }

  isInMemory(path: string): boolean {
    return this.#root !== undefined && (path === this.#root || path.startsWith(this.#root + sep));
  }

  exists(path: string): boolean {
    return this.isInMemory(path) ? this.#files.has(path) || this.#folders.has(path) : existsSync(path);
  }

  isFile(path: string): boolean {
    return this.isInMemory(path) ? this.#files.has(path) : existsSync(path) && statSync(path).isFile();
  }

  realPath(path: string): string {
    return this.isInMemory(path) ? path : realpathSync.native(path);
  }

  /** Returns a file's bytes, or completes the sentence "The file …" without naming its path. */
  read(path: string): Buffer | string {
    if (!this.isInMemory(path)) return readBytes(path);
    const contents = this.#files.get(path);
    return contents === undefined ? 'does not exist' : Buffer.from(contents);
  }

  /** Whether a missing path would exist on a disk that ignored the letter case of its last name. */
  existsInOtherCase(path: string): boolean {
    const folder = dirname(path);
    if (this.isInMemory(path) || !existsSync(folder) || this.isFile(folder)) return false;
    const wanted = basename(path).toLowerCase();
    return readdirSync(folder).some((name) => name.toLowerCase() === wanted);
  }

  /** The names, without extensions, of what is in memory in the same folder as `path`. */
  namesBeside(path: string): string[] {
    const folder = dirname(path);
    if (!this.#folders.has(folder)) return [];
    const all = [...this.#files.keys(), ...this.#folders];
    return all
      .filter((other) => other !== this.#root && dirname(other) === folder)
      .map((other) => parse(other).name);
  }
}
