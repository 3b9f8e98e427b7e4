/**
 * Finds a folder store's due jobs without reading the others. An entry is an empty file in a tree of folders by time.
 *
 * An entry is flushed before the frame that it stands for is written, and removed after a later frame is flushed. So a
 * crash can leave an entry too many but never one too few, and a reader must check each against the job's log.
 * @module
 */
import { readdir, rmdir, unlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { OWNER_ONLY } from '../../support/files/key-file.js';
import { ignoring } from '../../support/files/pinned-folder.js';
import type { LogState } from './job-file.js';
import { isOlderThan, type StoreFolder } from './store-folder.js';

/** The milliseconds that a folder covers, at each level: about 12 days, 35 minutes and 4 seconds. */
const SPANS_MS = [2 ** 30, 2 ** 21, 2 ** 12];

const FOLDER_SHAPE = /^\d+$/;
const ENTRY_SHAPE = /^\d+\.[0-9a-f]{64}\.[0-9a-f]{32}\.\d+$/;

export interface DueEntry {
  dueAt: number;
  /** The name of the job's file. */
  name: string;
  fileId: string;
  /** The number of the frame that sets this time. */
  frame: number;
}

function toWholeTime(time: number): number {
  return Math.min(Math.max(Math.floor(time), 0), Number.MAX_SAFE_INTEGER);
}

/** The entry that a job in this state must have. */
export function entryOf(name: string, { summary, fileId, summaryFrame }: LogState): DueEntry | undefined {
  return summary?.dueAt === undefined
    ? undefined
    : { dueAt: summary.dueAt, name, fileId, frame: summaryFrame };
}

export function isCurrent(entry: DueEntry, state: LogState): boolean {
  const current = entryOf(entry.name, state);
  return current !== undefined && entryName(current) === entryName(entry);
}

function entryName({ dueAt, name, fileId, frame }: DueEntry): string {
  return [toWholeTime(dueAt), name, fileId, frame].join('.');
}

function parseEntry(text: string): DueEntry {
  const [dueAt, name = '', fileId = '', frame] = text.split('.');
  return { dueAt: Number(dueAt), name, fileId, frame: Number(frame) };
}

export class DueIndex {
  readonly #folder: StoreFolder;

  constructor(folder: StoreFolder) {
    this.#folder = folder;
  }

  async add(entry: DueEntry): Promise<void> {
    const path = this.#pathOf(entry);
    for (;;) {
      try {
        await writeFile(path, '', { mode: OWNER_ONLY });
        return await this.#folder.flush(dirname(path));
      } catch (error) {
        ignoring('ENOENT')(error);
      }
      // Any process may remove an empty folder, even this one before the entry is in it.
      await this.#folder.makeFolder(dirname(path)).catch(ignoring('ENOENT'));
    }
  }

  /** Never fails, since an entry too many does no harm. */
  async remove(entry: DueEntry): Promise<void> {
    const path = this.#pathOf(entry);
    await unlink(path)
      .then(() => rmdir(dirname(path)))
      .catch(() => undefined);
  }

  isOlderThan(entry: DueEntry, ms: number): Promise<boolean> {
    return isOlderThan(this.#pathOf(entry), ms);
  }

  /** Earliest first. It removes the empty folders that it meets. */
  entriesUntil(now: number): AsyncGenerator<DueEntry> {
    return this.#walk(this.#folder.due, 0, toWholeTime(now));
  }

  async *#walk(folder: string, level: number, now: number): AsyncGenerator<DueEntry> {
    const names = (await readdir(folder).catch(ignoring('ENOENT'))) ?? [];
    if (names.length === 0 && level > 0) await rmdir(folder).catch(() => undefined);
    const isLeaf = level === SPANS_MS.length;
    const shape = isLeaf ? ENTRY_SHAPE : FOLDER_SHAPE;
    const reached = names
      .map((name) => ({ name, time: parseInt(name, 10) }))
      .filter(({ time }) => time <= now)
      .sort((one, other) => one.time - other.time);
    for (const { name } of reached) {
      if (!shape.test(name)) continue;
      if (isLeaf) yield parseEntry(name);
      else yield* this.#walk(join(folder, name), level + 1, now);
    }
  }

  #pathOf(entry: DueEntry): string {
    const time = toWholeTime(entry.dueAt);
    const folders = SPANS_MS.map((span) => String(time - (time % span)));
    return join(this.#folder.due, ...folders, entryName(entry));
  }
}
