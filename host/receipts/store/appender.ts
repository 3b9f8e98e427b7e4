/**
 * Appends signed groups of receipts to a ledger's last segment, and notes beside it. The caller holds the ledger's lock.
 * @module
 */
import { randomBytes, type KeyObject } from 'node:crypto';
import { statSync } from 'node:fs';
import { mkdir, open } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import type { Receipt } from '../../../shared/receipt.js';
import { emitWarning } from '../../support/process-warning.js';
import { showFile } from '../../support/documents/problems.js';
import { flushFolder, replaceFile } from '../../support/files/write-file.js';
import { rawPublicKey } from '../keys.js';
import { AppendFile, inodeOf } from './append-file.js';
import { FILES_AT_ONCE } from './attachments.js';
import {
  CHECKPOINT_BYTES,
  hashOf,
  Head,
  ID_BYTES,
  IDENTITY_BYTES,
  idOf,
  keyOf,
  Kind,
  LEDGER_VERSION,
  MARK,
  numberAt,
  packReceipt,
  sealGroup,
  versionOf,
  type ChainEnd,
  type Checkpoint,
} from './format.js';
import { createHeadRecord, HeadWriter } from './head-record.js';
import type { Layout } from './layout.js';
import { NoteStore, type Notes } from './notes.js';
import { OWNER_ONLY_FOLDER } from './private-folders.js';
import { Reader, receiptsBefore } from './reader.js';
import type { Segment } from './segment.js';

/** A segment of this size is closed. It bounds what opening a ledger reads, and a reader's memory. */
const SEGMENT_BYTES = 4 * 1024 * 1024;

/** A write that a crash interrupted, which was moved out of the ledger. */
export interface TornTail {
  /** The file in `torn/` that now holds it. */
  file: string;
  /** Its size. */
  bytes: number;
}

/** How a group changes the set of unfinished calls. */
export interface NoteChanges {
  notes: Notes;
  /** The ids of the group's receipts whose calls were noted in an earlier group. */
  finished: readonly string[];
}

const NO_CHANGES: NoteChanges = { notes: new Map(), finished: [] };

interface Position {
  file: string;
  /** Used to notice that the path has come to name another file. */
  inode: bigint | undefined;
  /** The version of the segment's format. */
  version: number;
  length: number;
  end: ChainEnd;
  checkpoint: Checkpoint;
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
  // A first segment with no head record would read as damage, so the record comes first.
  if (after.receipts === 0) await createHeadRecord(layout.head, checkpoint);
  await replaceFile(file, content);
  return { file, inode: inodeOf(file), version: LEDGER_VERSION, length: content.length, end, checkpoint };
}

async function startLedger(layout: Layout, key: KeyObject): Promise<void> {
  await mkdir(layout.segments, { recursive: true });
  await mkdir(layout.bundles, { recursive: true, mode: OWNER_ONLY_FOLDER });
  for (const folder of [layout.folder, dirname(layout.folder)]) await flushFolder(folder);
  const identity = Buffer.concat([MARK, randomBytes(ID_BYTES), rawPublicKey(key)]);
  await startSegment(layout, identity, { hash: hashOf(identity), receipts: 0 }, key);
}

/** The receipt count in the checkpoint that ends a segment, or `undefined` if it does not end in one. */
async function closingCountOf(file: string): Promise<number | undefined> {
  await using handle = await open(file);
  const { size } = await handle.stat();
  if (size < CHECKPOINT_BYTES) return undefined;
  const { buffer } = await handle.read(Buffer.alloc(Head.end), 0, Head.end, size - CHECKPOINT_BYTES);
  return buffer.readUInt32BE(Head.kind) === Kind.checkpoint ? numberAt(buffer, Head.number) : undefined;
}

/**
 * Warns of a segment that does not begin where the one before it ends, reading only the end of each. The ledger
 * still opens, because no write can hide such a gap from `verify`.
 */
async function warnOfGap(reader: Reader): Promise<void> {
  const files = await reader.files();
  const earlier = files.slice(0, -1);
  const counts: (number | undefined)[] = [0];
  while (earlier.length > 0) {
    const batch = earlier.splice(0, FILES_AT_ONCE);
    counts.push(...(await Promise.all(batch.map((file) => closingCountOf(file).catch(() => undefined)))));
  }
  const file = files.find((each, index) => receiptsBefore(each) !== counts[index]);
  if (file === undefined) return;
  const problem = `the ledger ${showFile(reader.layout.folder)} has lost receipts before record ${receiptsBefore(file) + 1}`;
  emitWarning(`${problem}; run "peerward receipts verify", and restore the segment from a backup`);
}

/** Drops what follows `length`, and flushes the rest. */
async function cutTo(file: string, length: number): Promise<void> {
  // Windows cannot shorten a file through a handle that appends.
  await using cutter = await open(file, 'r+');
  await cutter.truncate(length);
  await cutter.datasync();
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
  readonly #head: HeadWriter;
  readonly #notes: NoteStore;
  #position: Position;
  #output: AppendFile;
  /** Receipts that were written while their group's notes were not. The retry must not repeat them. */
  #written: readonly Buffer[] | undefined;
  /** A failed write may have left bytes past the position. */
  #isDirty = false;

  private constructor(
    layout: Layout,
    key: KeyObject,
    head: HeadWriter,
    notes: NoteStore,
    file: string,
    segment: Segment,
  ) {
    const { signedLength: length, end, checkpoint, bytes } = segment;
    this.#layout = layout;
    this.#key = key;
    this.#head = head;
    this.#notes = notes;
    this.#output = new AppendFile(file);
    this.#identity = Buffer.concat([MARK, bytes.subarray(MARK.length, IDENTITY_BYTES)]);
    this.#position = { file, inode: inodeOf(file), version: versionOf(bytes), length, end, checkpoint };
  }

  static async open(
    layout: Layout,
    key: KeyObject,
  ): Promise<{ appender: Appender; tornTail: TornTail | undefined }> {
    const reader = new Reader(layout);
    if (await reader.isUnused()) await startLedger(layout, key);
    // This throws if the end of the ledger is lost, before anything is written over the evidence.
    const { file, segment } = await reader.last();
    if (!keyOf(segment.bytes).equals(rawPublicKey(key))) {
      const advice = 'use the key that it was created with, or start another ledger';
      throw new PeerwardError(
        'ERR_OPTIONS',
        `${showFile(layout.folder)} is signed by another key; ${advice}`,
      );
    }
    await warnOfGap(reader);
    const tornTail = await setAside(layout, file, segment);
    await cutTo(file, segment.signedLength);
    // The last writer may have died before it flushed this segment's name, or before it wrote the head record.
    await flushFolder(layout.segments);
    const notes = await NoteStore.open(layout, key, segment);
    const head = await HeadWriter.open(layout.head, segment.checkpoint);
    return { appender: new Appender(layout, key, head, notes, file, segment), tornTail };
  }

  get checkpoint(): Checkpoint {
    return { ...this.#position.checkpoint };
  }

  /** Throws if the segment was moved, removed or truncated. Writes to it would succeed, but could never be read. */
  checkPlace(): void {
    const { file, inode, length } = this.#position;
    const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
    if (!stats || stats.ino !== inode)
      throw new Error('its folder was moved or removed; put it back, or restart');
    if (stats.size < length)
      throw new Error('its last segment was cut short; run "peerward receipts verify"');
  }

  /** Gives a receipt to each call that the last writer noted and did not finish, and says how many there were. */
  async recover(): Promise<number> {
    const finished = [...this.#notes.unfinished.keys()];
    const bodies = [...this.#notes.unfinished.values()].map((json) =>
      packReceipt({ ...(JSON.parse(json) as Receipt), outcome: 'unknown' }),
    );
    if (bodies.length > 0) await this.append(bodies, { ...NO_CHANGES, finished });
    return bodies.length;
  }

  /** Resolves when all is on disk. After a failure, it may be called again with the same arguments. */
  async append(bodies: readonly Buffer[], { notes, finished } = NO_CHANGES): Promise<void> {
    this.checkPlace();
    await this.#head.restore(this.#position.checkpoint);
    if (this.#isDirty) await cutTo(this.#position.file, this.#position.length);
    this.#isDirty = false;
    if (this.#needsNewSegment()) await this.#startNextSegment();
    // Both must have ended before a retry begins.
    const outcomes = await Promise.allSettled([
      this.#appendReceipts(bodies, finished),
      this.#notes.add(notes),
    ]);
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    this.#written = undefined;
    // An older segment that was empty can be closed only now. If that fails, the next write tries again.
    if (this.#position.version < LEDGER_VERSION && this.#needsNewSegment())
      await this.#startNextSegment().catch(() => undefined);
  }

  async close(): Promise<void> {
    await this.#output
      .close()
      .finally(() => this.#notes.close())
      .finally(() => this.#head.close());
  }

  async #appendReceipts(bodies: readonly Buffer[], finished: readonly string[]): Promise<void> {
    if (bodies.length === 0 || bodies === this.#written) return;
    const { length, end: after } = this.#position;
    const { bytes, end, checkpoint } = sealGroup(bodies, after, idOf(this.#identity), this.#key);
    this.#isDirty = true;
    await this.#output.append(bytes);
    this.checkPlace();
    await this.#head.write(checkpoint);
    this.#isDirty = false;
    this.#position = { ...this.#position, length: length + bytes.length, end, checkpoint };
    this.#written = bodies;
    this.#notes.finish(finished);
  }

  #needsNewSegment(): boolean {
    const { file, version, length, end } = this.#position;
    // A segment is named by its first receipt, so the one after an empty segment would have the same name.
    if (end.receipts === receiptsBefore(file)) return false;
    return length >= SEGMENT_BYTES || version < LEDGER_VERSION;
  }

  async #startNextSegment(): Promise<void> {
    const { end } = this.#position;
    await this.#output.close();
    await this.#notes.moveTo(end.receipts + 1, async () => {
      this.#position = await startSegment(this.#layout, this.#identity, end, this.#key);
      this.#output = new AppendFile(this.#position.file);
    });
  }
}
