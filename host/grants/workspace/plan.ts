/**
 * Works out all that a patch would do, and writes nothing.
 * @module
 */
import { hash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import { confine, pathFrom } from '../confined-path.js';
import { applyHunks } from '../patch/apply.js';
import { oldLinesOf, type FileChange } from '../patch/change.js';
import type { Limits } from './options.js';
import { checkSize, checkText, fileError, readTextFile, type TextFile } from './text-file.js';
import type { TouchedFile } from './types.js';

/** One path's part of a patch. A rename has two. */
export interface Step {
  /** From the root, with no link in it. */
  path: string;
  before: TextFile | undefined;
  after: { bytes: Buffer; like: Stats | undefined; isExecutable: boolean | undefined } | undefined;
}

export interface Plan {
  steps: Step[];
  touched: TouchedFile[];
}

const IGNORES_CASE = process.platform === 'darwin' || process.platform === 'win32';

export function hashOf(content: { bytes: Buffer } | undefined): string | null {
  return content ? hash('sha256', content.bytes) : null;
}

class Planner implements Plan {
  readonly steps: Step[] = [];
  readonly touched: TouchedFile[] = [];
  readonly #files = new Set<string>();
  readonly #folders = new Set<string>();

  constructor(
    readonly root: string,
    readonly limits: Limits,
  ) {}

  async add(written: FileChange): Promise<void> {
    const change = await this.#settle(written);
    const { operation, from, hunks, isExecutable } = change;
    const sourcePath = from ?? change.path;
    const source = await this.#claim(sourcePath);
    const target = from === undefined ? source : await this.#claim(change.path);
    if (operation !== 'add' && !source.before) throw fileError(sourcePath, 'does not exist; check its path');
    if ((operation === 'add' || operation === 'rename') && target.before) {
      throw fileError(change.path, 'already exists; update it, or choose another path');
    }
    if (!target.before && target.path.includes('\\')) throw fileError(change.path, 'has a backslash; use /');
    if (operation === 'delete' || operation === 'rename') await this.#refuseLink(sourcePath);

    const text = applyHunks(sourcePath, source.before?.bytes.toString() ?? '', hunks);
    if (operation !== 'delete') {
      const bytes = Buffer.from(text);
      checkSize(change.path, bytes.length, this.limits.fileBytes);
      checkText(change.path, bytes);
      target.after = { bytes, like: source.before?.stats, isExecutable };
    } else if (hunks.length > 0 && text.trim() !== '') {
      throw fileError(sourcePath, 'has lines that the patch to delete it does not show; read it again');
    }
    this.touched.push({
      path: target.path,
      operation,
      ...(from !== undefined && { from: source.path }),
      sha256_before: hashOf(source.before),
      sha256_after: hashOf(target.after),
      size_before: source.before?.bytes.length ?? null,
      size_after: target.after?.bytes.length ?? null,
    });
  }

  /** Decides what a diff leaves to the files that exist. */
  async #settle(change: FileChange): Promise<FileChange> {
    const { operation, path, otherName, hunks } = change;
    if (operation === 'add' || operation === 'rename' || (await this.#exists(path))) return change;
    if (otherName !== undefined) return { ...change, path: otherName };
    if (operation === 'delete') return change;
    const startsEmpty = hunks.length === 1 && hunks[0]!.start === 0 && oldLinesOf(hunks[0]!).length === 0;
    return startsEmpty ? { ...change, operation: 'add' } : change;
  }

  async #exists(path: string): Promise<boolean> {
    return (await lstat(await confine(this.root, path)).catch(() => undefined)) !== undefined;
  }

  /** Its target would be removed in its place. */
  async #refuseLink(path: string): Promise<void> {
    const stats = await lstat(join(await confine(this.root, dirname(path)), basename(path)));
    if (!stats.isSymbolicLink()) return;
    throw new PeerwardError('ERR_DENIED', `${quote(path)} is a link, which cannot be deleted or moved`);
  }

  async #claim(written: string): Promise<Step> {
    const real = await confine(this.root, written);
    const path = pathFrom(this.root, real);
    // Links can make it one that the journal would refuse.
    if (path !== written) await confine(this.root, path);
    const key = IGNORES_CASE ? path.normalize().toLowerCase() : path;
    const folders = [...key.matchAll(/\//g)].map(({ index }) => key.slice(0, index));
    if (this.#files.has(key) || this.#folders.has(key) || folders.some((folder) => this.#files.has(folder))) {
      throw fileError(
        written,
        'is in two operations of the patch, as a file or a folder; combine them, or use two patches',
      );
    }
    this.#files.add(key);
    for (const folder of folders) this.#folders.add(folder);
    const step: Step = {
      path,
      before: await readTextFile(real, written, this.limits.fileBytes),
      after: undefined,
    };
    this.steps.push(step);
    return step;
  }
}

export async function planPatch(root: string, changes: readonly FileChange[], limits: Limits): Promise<Plan> {
  if (changes.length > limits.files) {
    const size = `${changes.length} files, and the limit is ${limits.files}`;
    throw new PeerwardError('ERR_LIMIT', `the patch changes ${size}; split it, or raise limits.files`);
  }
  const planner = new Planner(root, limits);
  for (const change of changes) await planner.add(change);
  return planner;
}
