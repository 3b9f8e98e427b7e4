/**
 * The head record: a copy of the last checkpoint, in a file of its own. A segment that has lost its end looks like
 * one whose last write was cut off, and only this record tells the two apart.
 *
 * It is written after the receipts that it counts are on disk, so a crash can leave it behind them but never ahead.
 * @module
 */
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  openSync,
  readSync,
  statSync,
  writeSync,
} from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { emitWarning } from '../../support/process-warning.js';
import { showFile } from '../../support/documents/problems.js';
import { ignoring } from '../../support/files/pinned-folder.js';
import { replaceFile } from '../../support/files/write-file.js';
import { HEAD_RECORD_BYTES, packHeadRecord, unpackHeadRecord, type Checkpoint } from './format.js';

/** Flushing it with every group of receipts would add a second wait for the disk to every call. */
const FLUSH_AFTER_MS = 1000;

const READ_AGAIN_AFTER_MS = 10;

export type HeadRecord = Checkpoint | 'missing' | 'damaged';

/** Reads one byte more than a record has, so that a file that is too long is noticed. */
function readStart(file: string): Buffer | undefined {
  let descriptor: number | undefined;
  try {
    // Without the flag, opening a pipe in its place would never return.
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    const bytes = Buffer.alloc(HEAD_RECORD_BYTES + 1);
    return bytes.subarray(0, readSync(descriptor, bytes));
  } catch (error) {
    return ignoring('ENOENT', 'ENOTDIR')(error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/**
 * Does not check the signature. A read that overlaps a write can see parts of two records, so the file counts as
 * damaged only if it holds the same wrong bytes twice.
 */
export async function readHeadRecord(file: string): Promise<HeadRecord> {
  let previous: Buffer | undefined;
  for (;;) {
    const bytes = readStart(file);
    if (!bytes) return 'missing';
    const checkpoint = unpackHeadRecord(bytes);
    if (checkpoint) return checkpoint;
    if (previous?.equals(bytes)) return 'damaged';
    previous = bytes;
    await sleep(READ_AGAIN_AFTER_MS);
  }
}

export function createHeadRecord(file: string, checkpoint: Checkpoint): Promise<void> {
  return replaceFile(file, packHeadRecord(checkpoint));
}

/** Overwrites the record in place. It fits in one disk sector, which a disk writes whole or not at all. */
export class HeadWriter {
  readonly #file: string;
  #handle: FileHandle;
  #inode: bigint;
  #flushTimer: NodeJS.Timeout | undefined;
  #flushing: Promise<void> | undefined;

  private constructor(file: string, handle: FileHandle) {
    this.#file = file;
    this.#handle = handle;
    this.#inode = fstatSync(handle.fd, { bigint: true }).ino;
  }

  /** Brings the record up to `checkpoint`, or creates it for a ledger of version 1. */
  static async open(file: string, checkpoint: Checkpoint): Promise<HeadWriter> {
    if (!existsSync(file)) await createHeadRecord(file, checkpoint);
    const writer = new HeadWriter(file, await open(file, 'r+'));
    await writer.write(checkpoint).catch(async (error: unknown) => {
      await writer.#handle.close();
      throw error;
    });
    return writer;
  }

  /** Writes the file again if it was removed or replaced, since nobody would see further writes to the old one. */
  async restore(checkpoint: Checkpoint): Promise<void> {
    if (statSync(this.#file, { bigint: true, throwIfNoEntry: false })?.ino === this.#inode) return;
    await createHeadRecord(this.#file, checkpoint);
    const old = this.#handle;
    this.#handle = await open(this.#file, 'r+');
    this.#inode = fstatSync(this.#handle.fd, { bigint: true }).ino;
    await old.close();
    emitWarning(`the head record ${showFile(this.#file)} was removed or replaced, and is written again`);
  }

  /** When this resolves, readers see the record and it survives the process. It reaches the disk a little later. */
  async write(checkpoint: Checkpoint): Promise<void> {
    // Bytes that change while the disk is copying them could be stored half old and half new.
    await this.#flushing;
    // This only copies into the system's cache, which is quicker than a trip to the thread pool.
    writeSync(this.#handle.fd, packHeadRecord(checkpoint), 0, HEAD_RECORD_BYTES, 0);
    this.#flushTimer ??= setTimeout(() => this.#flushInBackground(), FLUSH_AFTER_MS).unref();
  }

  async close(): Promise<void> {
    clearTimeout(this.#flushTimer);
    await using handle = this.#handle;
    await handle.datasync();
  }

  #flushInBackground(): void {
    this.#flushTimer = undefined;
    // If this fails, the receipts are still on disk, and the next write or `close` flushes again.
    this.#flushing = this.#handle.datasync().catch(() => undefined);
  }
}
