/**
 * The layout of a folder store, its version, and the file operations that its parts share.
 * @module
 */
import { hash } from 'node:crypto';
import { statSync } from 'node:fs';
import { mkdir, opendir, readFile, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import { showFile } from '../../support/documents/problems.js';
import { OWNER_ONLY } from '../../support/files/key-file.js';
import { ignoring } from '../../support/files/pinned-folder.js';
import { createFile, flushFolder } from '../../support/files/write-file.js';
import { toBase64 } from './frames.js';

const VERSION = 1;
const FORMAT_SHAPE = /^peerward-jobs (\d+)\r?\n(?:([A-Za-z0-9+/=]*)\r?\n$)?/;
const HASHED_NAME = /^[0-9a-f]{64}$/;

export const PRIVATE_FOLDER = 0o700;

/** A file name for any text. JSON keeps apart the lone surrogates that UTF-8 would merge. */
export function fileNameOf(text: string): string {
  return hash('sha256', JSON.stringify(text));
}

/** Passes over what other programs leave, such as `.DS_Store`. */
export async function* hashedNamesIn(folder: string): AsyncGenerator<string> {
  for await (const { name } of await opendir(folder)) {
    if (HASHED_NAME.test(name)) yield name;
  }
}

/** Synchronous, since the threads that Node would give it to are busy with flushes. */
export function exists(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false }) !== undefined;
}

export async function isOlderThan(path: string, ms: number): Promise<boolean> {
  const stats = await stat(path).catch(ignoring('ENOENT'));
  return stats !== undefined && Date.now() - stats.mtimeMs > ms;
}

export class StoreFolder {
  readonly root: string;
  readonly formatFile: string;
  readonly jobs: string;
  readonly bundles: string;
  readonly due: string;
  /** Files that are being written, and have no name in `jobs` or `bundles` yet. */
  readonly staging: string;
  readonly trash: string;

  readonly #flushes = new Map<string, { running: Promise<void>; next?: Promise<void> }>();

  constructor(path: string) {
    this.root = resolve(path);
    this.formatFile = join(this.root, 'format');
    this.jobs = join(this.root, 'jobs');
    this.bundles = join(this.root, 'bundles');
    this.due = join(this.root, 'due');
    this.staging = join(this.root, 'staging');
    this.trash = join(this.root, 'trash');
  }

  /** Makes what is missing, and gives the mark of whoever came first. */
  async open(mark: Uint8Array): Promise<Uint8Array> {
    await this.makeFolder(this.root);
    const { formatFile } = this;
    // In this order, since a process that is opening the store now makes them in the other.
    const hasJobs = exists(this.jobs);
    if (!exists(formatFile)) {
      if (hasJobs)
        throw this.#unreadable(
          'has a folder "jobs" but no file "format"; restore it, or name another folder',
        );
      const text = `peerward-jobs ${VERSION}\n${toBase64(mark)}\n`;
      await createFile(formatFile, text, OWNER_ONLY).catch((error: Error) => {
        if (!exists(formatFile)) throw error.cause;
      });
    }

    const [, version, firstMark] = FORMAT_SHAPE.exec(await readFile(formatFile, 'latin1')) ?? [];
    if (version !== undefined && Number(version) !== VERSION) {
      throw this.#unreadable(
        `has version ${version}, and this release reads version ${VERSION}; upgrade peerward`,
      );
    }
    if (firstMark === undefined)
      throw this.#unreadable('has a damaged file "format"; restore it from a backup');
    for (const folder of [this.jobs, this.bundles, this.due, this.staging, this.trash])
      await this.makeFolder(folder);
    return Buffer.from(firstMark, 'base64');
  }

  /** Makes a folder and its parents, privately and durably. */
  async makeFolder(path: string): Promise<void> {
    const first = await mkdir(path, { recursive: true, mode: PRIVATE_FOLDER });
    if (first === undefined) return;
    const parents = [dirname(path)];
    for (let made = dirname(path); made.length >= first.length; made = dirname(made))
      parents.push(dirname(made));
    await Promise.all(parents.map((parent) => this.flush(parent)));
  }

  /** Makes a folder's entries durable. All who ask while one flush is running share the next. */
  flush(folder: string): Promise<void> {
    const current = this.#flushes.get(folder);
    if (!current) return this.#startFlush(folder);
    const start = (): Promise<void> => this.#startFlush(folder);
    return (current.next ??= current.running.then(start, start));
  }

  #startFlush(folder: string): Promise<void> {
    const running = flushFolder(folder).finally(() => {
      if (!this.#flushes.get(folder)?.next) this.#flushes.delete(folder);
    });
    this.#flushes.set(folder, { running });
    return running;
  }

  #unreadable(problem: string): PeerwardError {
    return new PeerwardError('ERR_PROTOCOL', `the job store ${showFile(this.root)} ${problem}`);
  }
}
