/**
 * The open end of a ledger. It holds the lock, and has read the last segment alone.
 * @module
 */
import { randomBytes, type KeyObject } from 'node:crypto';
import { statSync } from 'node:fs';
import { constants, mkdir, open, type FileHandle } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import { showFile } from '../../documents/problems.js';
import { flushFolder, replaceFile } from '../../write-file.js';
import { rawPublicKey } from '../keys.js';
import {
  hashOf,
  ID_BYTES,
  IDENTITY_BYTES,
  idOf,
  keyOf,
  MARK,
  sealGroup,
  type ChainEnd,
  type Checkpoint,
} from './format.js';
import type { Layout } from './layout.js';
import { Reader } from './reader.js';
import type { Segment } from './segment.js';

/** A segment that has reached this is closed. It is what opening reads, and what a reader holds. */
const SEGMENT_BYTES = 4 * 1024 * 1024;

/** That saves a trip to the thread pool. Only on Linux does the flag also empty the disk's own cache. */
const FLUSHES_ON_WRITE = process.platform === 'linux';
const APPEND_AND_FLUSH = constants.O_WRONLY | constants.O_APPEND | constants.O_DSYNC;

/** The end of a write that was cut off. No call was acknowledged by it. */
export interface TornTail {
  /** Where it is kept now. */
  file: string;
  bytes: number;
}

interface Position {
  file: string;
  /** Which file that path led to. */
  inode: bigint | undefined;
  length: number;
  end: ChainEnd;
  checkpoint: Checkpoint;
}

function inodeOf(file: string): bigint | undefined {
  return statSync(file, { bigint: true, throwIfNoEntry: false })?.ino;
}

async function startSegment(
  layout: Layout,
  identity: Buffer,
  after: ChainEnd,
  key: KeyObject,
): Promise<Position> {
  const { bytes, end, checkpoint } = sealGroup([], after, idOf(identity), key);
  const content = Buffer.concat([identity, after.hash, bytes]);
  const file = layout.segment(after.receipts + 1);
  await replaceFile(file, content);
  return { file, inode: inodeOf(file), length: content.length, end, checkpoint };
}

async function startLedger(layout: Layout, key: KeyObject): Promise<void> {
  for (const folder of [layout.segments, layout.bundles]) await mkdir(folder, { recursive: true });
  for (const folder of [layout.folder, dirname(layout.folder)]) await flushFolder(folder);
  const identity = Buffer.concat([MARK, randomBytes(ID_BYTES), rawPublicKey(key)]);
  await startSegment(layout, identity, { hash: hashOf(identity), receipts: 0 }, key);
}

async function setAside(layout: Layout, file: string, segment: Segment): Promise<TornTail | undefined> {
  const tail = segment.bytes.subarray(segment.signedLength);
  if (tail.length === 0) return undefined;
  const name = `${basename(file)}-${segment.signedLength}-${hashOf(tail).toString('hex', 0, 4)}`;
  const kept = join(layout.torn, name);
  await replaceFile(kept, tail);
  await flushFolder(layout.folder);
  return { file: kept, bytes: tail.length };
}

export class Appender {
  readonly #layout: Layout;
  readonly #key: KeyObject;
  readonly #identity: Buffer;
  #position: Position;
  #handle: FileHandle | undefined;
  /** A failed write may have left bytes past the position. */
  #isDirty = true;

  private constructor(layout: Layout, key: KeyObject, file: string, segment: Segment) {
    const { signedLength: length, end, checkpoint, bytes } = segment;
    this.#layout = layout;
    this.#key = key;
    this.#identity = Buffer.from(bytes.subarray(0, IDENTITY_BYTES));
    this.#position = { file, inode: inodeOf(file), length, end, checkpoint };
  }

  static async open(
    layout: Layout,
    key: KeyObject,
  ): Promise<{ appender: Appender; tornTail: TornTail | undefined }> {
    if (await layout.isUnused()) await startLedger(layout, key);
    const { file, segment } = await new Reader(layout).last();
    if (!keyOf(segment.bytes).equals(rawPublicKey(key))) {
      const advice = 'give the key that it was started with, or start another ledger';
      throw new PeerwardError(
        'ERR_OPTIONS',
        `${showFile(layout.folder)} is signed by another key; ${advice}`,
      );
    }
    const tornTail = await setAside(layout, file, segment);
    const appender = new Appender(layout, key, file, segment);
    await appender.#cleanHandle();
    return { appender, tornTail };
  }

  get checkpoint(): Checkpoint {
    return { ...this.#position.checkpoint };
  }

  /** A file that has been moved or removed still takes writes, which nobody would then find. */
  checkPlace(): void {
    const { file, inode } = this.#position;
    if (inodeOf(file) !== inode) throw new Error('its folder was moved or removed; put it back, or restart');
  }

  /** Resolves when the receipts are on disk. After a failure, it may be called again with the same ones. */
  async append(bodies: readonly Buffer[]): Promise<void> {
    if (this.#isDirty) this.checkPlace();
    if (this.#position.length >= SEGMENT_BYTES) {
      this.checkPlace();
      await this.close();
      this.#position = await startSegment(this.#layout, this.#identity, this.#position.end, this.#key);
    }
    const handle = await this.#cleanHandle();
    const { length, end: after } = this.#position;
    const { bytes, end, checkpoint } = sealGroup(bodies, after, idOf(this.#identity), this.#key);
    this.#isDirty = true;
    // A disk that fills takes a part first. `appendFile` would do this too, at more cost.
    for (let done = 0; done < bytes.length;) done += (await handle.write(bytes, done)).bytesWritten;
    if (!FLUSHES_ON_WRITE) await handle.datasync();
    this.checkPlace();
    this.#isDirty = false;
    this.#position = { ...this.#position, length: length + bytes.length, end, checkpoint };
  }

  async close(): Promise<void> {
    const handle = this.#handle;
    this.#handle = undefined;
    await handle?.close();
  }

  async #cleanHandle(): Promise<FileHandle> {
    const { file, length } = this.#position;
    if (this.#isDirty) {
      // Windows cannot shorten a file through a handle that appends.
      await using cutter = await open(file, 'r+');
      await cutter.truncate(length);
      await cutter.datasync();
      this.#isDirty = false;
    }
    return (this.#handle ??= await open(file, FLUSHES_ON_WRITE ? APPEND_AND_FLUSH : 'a'));
  }
}
