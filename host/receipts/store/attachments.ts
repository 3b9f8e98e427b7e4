/**
 * Stores a ledger's bundles and recordings. Each is on disk before the receipt that names it.
 * @module
 */
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { LRUCache } from 'lru-cache';
import { digestOf } from '../../../shared/digest.js';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { emitWarning } from '../../support/process-warning.js';
import { showFile } from '../../support/documents/problems.js';
import { OWNER_ONLY } from '../../support/files/key-file.js';
import { flushFolder, replaceFile } from '../../support/files/write-file.js';
import type { Layout } from './layout.js';
import { OWNER_ONLY_FOLDER } from './private-folders.js';

/** How many digests of bundles are cached as present and unchanged. */
export const REMEMBERED_BUNDLES = 10_000;

/** Most files that are read or written at once. Each needs a file descriptor. */
export const FILES_AT_ONCE = 16;

export interface Attachments {
  /** By digest. */
  bundles: Map<string, string>;
  /** By path. */
  recordings: Map<string, Buffer>;
}

/** Returns `undefined` if there is no such file. */
export function readIfPresent(file: string): Promise<Buffer | undefined> {
  return readFile(file).catch((error: NodeJS.ErrnoException) => {
    if (error.code === 'ENOENT') return undefined;
    const problem =
      error.code === 'EACCES'
        ? "only a ledger's owner may read its bundles and recordings"
        : 'cannot read the ledger';
    throw new PeerwardError('ERR_OPTIONS', `${problem}: ${messageOf(error)}`, { cause: error });
  });
}

/** Works in batches. It rejects only when the whole batch has ended, so that a retry does not overlap with it. */
async function forEach<Item>(items: Iterable<Item>, work: (item: Item) => Promise<void>): Promise<void> {
  const left = [...items];
  while (left.length > 0) {
    const outcomes = await Promise.allSettled(left.splice(-FILES_AT_ONCE).map(work));
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }
}

/** Keeps a copy of a changed bundle. The correct one replaces it and `verify` passes, so this is the only evidence. */
async function setAside(file: string, changed: Buffer): Promise<void> {
  const copy = `${file}.changed`;
  await replaceFile(copy, changed, OWNER_ONLY);
  emitWarning(`a bundle in the ledger was changed; it is set aside as ${showFile(copy)}`);
}

export class AttachmentStore {
  readonly #kept = new LRUCache<string, true>({ max: REMEMBERED_BUNDLES });

  constructor(readonly layout: Layout) {}

  hasBundle(digest: string): boolean {
    return this.#kept.get(digest) === true;
  }

  async write({ bundles, recordings }: Attachments): Promise<void> {
    await forEach(bundles, ([digest, bundle]) => this.#keepBundle(digest, bundle));
    const folders = new Set([...recordings.keys()].map((file) => dirname(file)));
    for (const folder of folders) {
      if (!(await mkdir(folder, { recursive: true, mode: OWNER_ONLY_FOLDER }))) continue;
      for (const parent of [this.layout.recordings, this.layout.folder]) await flushFolder(parent);
    }
    // No receipt names one until it is whole, so it needs no rename.
    await forEach(recordings, ([file, bytes]) => writeFile(file, bytes, { mode: OWNER_ONLY, flush: true }));
    await forEach(folders, flushFolder);
  }

  async #keepBundle(digest: string, bundle: string): Promise<void> {
    if (this.hasBundle(digest)) return;
    const file = this.layout.bundle(digest);
    const stored = await readIfPresent(file);
    const isChanged = stored !== undefined && digestOf(stored) !== digest;
    if (isChanged) await setAside(file, stored);
    if (!stored) await mkdir(this.layout.bundles, { recursive: true, mode: OWNER_ONLY_FOLDER });
    if (!stored || isChanged) await replaceFile(file, bundle, OWNER_ONLY);
    this.#kept.set(digest, true);
  }
}
