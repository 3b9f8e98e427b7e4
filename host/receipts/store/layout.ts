/**
 * The paths of the files and folders in a ledger.
 * @module
 */
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Receipt } from '../../../shared/receipt.js';
import { ignoring } from '../../support/files/pinned-folder.js';

const SEGMENT_NAME = /^\d{16}\.seg$/;

const NOTES_NAME = /^\d{16}\.notes$/;

const BUNDLE_NAME = /^[\da-f]{64}\.peer$/;

export async function namesIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(ignoring('ENOENT', 'ENOTDIR'));
  return names?.sort() ?? [];
}

function padded(number: number): string {
  return String(number).padStart(16, '0');
}

export class Layout {
  readonly folder: string;
  readonly head: string;
  readonly segments: string;
  readonly notes: string;
  readonly bundles: string;
  readonly recordings: string;
  readonly torn: string;

  constructor(folder: string | URL) {
    this.folder = resolve(typeof folder === 'string' ? folder : fileURLToPath(folder));
    this.head = join(this.folder, 'head');
    this.segments = join(this.folder, 'segments');
    this.notes = join(this.folder, 'notes');
    this.bundles = join(this.folder, 'bundles');
    this.recordings = join(this.folder, 'recordings');
    this.torn = join(this.folder, 'torn');
  }

  /** A segment is named by the number of its first receipt. */
  segment(first: number): string {
    return join(this.segments, `${padded(first)}.seg`);
  }

  /** Oldest first. */
  async allSegments(): Promise<string[]> {
    const names = await namesIn(this.segments);
    return names.filter((name) => SEGMENT_NAME.test(name)).map((name) => join(this.segments, name));
  }

  /** It has the number of the segment that it belongs to. */
  notesFile(first: number): string {
    return join(this.notes, `${padded(first)}.notes`);
  }

  async allNotesFiles(): Promise<string[]> {
    const names = await namesIn(this.notes);
    return names.filter((name) => NOTES_NAME.test(name)).map((name) => join(this.notes, name));
  }

  async hasBundles(): Promise<boolean> {
    return (await namesIn(this.bundles)).some((name) => BUNDLE_NAME.test(name));
  }

  bundle(digest: string): string {
    return join(this.bundles, `${digest.slice('sha256:'.length)}.peer`);
  }

  /** In a folder for each day, and named by its time, so that pruning need not read the ledger. */
  recording({ id, startedAt }: Receipt): string {
    const [day = ''] = startedAt.split('T');
    return join(this.recordings, day, `${Date.parse(startedAt)}-${id}.rec`);
  }
}
