/**
 * The bundles of a folder store. A file holds a checksum, and then the bundle.
 * @module
 */
import { readdirSync, statSync } from 'node:fs';
import { readFile, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { OWNER_ONLY } from '../../support/files/key-file.js';
import { ignoring } from '../../support/files/pinned-folder.js';
import { stageFile } from '../../support/files/write-file.js';
import { cancelRemoval } from './folder-prune.js';
import { checksumOf } from './frames.js';
import { randomName } from './job-file.js';
import type { StoreFolder } from './store-folder.js';

const CHECKSUM_LENGTH = 8;
const MAX_REMEMBERED = 1000;

export class FolderBundles {
  readonly #folder: StoreFolder;
  /** When each file that was found whole had last changed. */
  readonly #checked = new LRUCache<string, number>({ max: MAX_REMEMBERED });

  constructor(folder: StoreFolder) {
    this.#folder = folder;
  }

  async read(name: string): Promise<Uint8Array | 'damaged' | undefined> {
    const content = await readFile(join(this.#folder.bundles, name)).catch(ignoring('ENOENT'));
    if (!content) return undefined;
    const bytes = content.subarray(CHECKSUM_LENGTH);
    if (content.toString('latin1', 0, CHECKSUM_LENGTH) === checksumOf(bytes)) return bytes;
    this.#checked.delete(name);
    return 'damaged';
  }

  /** Writes the bundle if it is missing or damaged. The job that needs it must be staged, so that later prunes see it. */
  async keep(name: string, bytes: Uint8Array): Promise<void> {
    const { bundles, staging, trash } = this.#folder;
    for (const pruner of readdirSync(trash)) await cancelRemoval(join(trash, pruner, name));
    if (await this.#isWhole(name)) return;

    const staged = join(staging, randomName());
    try {
      await stageFile(staged, Buffer.concat([Buffer.from(checksumOf(bytes)), bytes]), OWNER_ONLY);
      await rename(staged, join(bundles, name));
    } finally {
      await rm(staged, { force: true });
    }
    await this.#folder.flush(bundles);
  }

  async #isWhole(name: string): Promise<boolean> {
    const stats = statSync(join(this.#folder.bundles, name), { throwIfNoEntry: false });
    if (!stats) return false;
    if (this.#checked.get(name) === stats.ctimeMs) return true;
    if (!((await this.read(name)) instanceof Uint8Array)) return false;
    // Whoever wrote it may not have got as far as this.
    await this.#folder.flush(this.#folder.bundles);
    this.#checked.set(name, stats.ctimeMs);
    return true;
  }
}
