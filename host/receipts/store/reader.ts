/**
 * Reads a ledger one segment at a time, and returns only what its key has signed. It takes no lock and writes nothing,
 * so it can be used while a writer is running.
 * @module
 */
import type { KeyObject } from 'node:crypto';
import { open } from 'node:fs/promises';
import { basename } from 'node:path';
import { count } from '../../support/count.js';
import { isDigest } from '../../../shared/digest.js';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import type { Receipt } from '../../../shared/receipt.js';
import { showFile } from '../../support/documents/problems.js';
import { publicKeyFrom, rawPublicKey } from '../keys.js';
import {
  FIRST_VERSION_WITH_HEAD,
  hashOf,
  HEADER_BYTES,
  IDENTITY_BYTES,
  isSignedBy,
  keyOf,
  LEDGER_VERSION,
  MARK,
  unpackReceipt,
  versionOf,
  type ChainEnd,
  type Checkpoint,
} from './format.js';
import { readHeadRecord, type HeadRecord } from './head-record.js';
import type { Layout } from './layout.js';
import { bodyAt, checkSegment, holds, type Damage, type Segment } from './segment.js';

/** Room for the receipt of a call that used a million grants with the longest names. */
const MAX_SEGMENT_BYTES = 1024 * 1024 * 1024;

/** A receipt's id and time are checked, because they become part of a recording's path. */
const ID_SHAPE = /^[\da-f-]{36}$/;
const TIME_SHAPE = /^\d{4}-\d\d-\d\dT/;

const damages = new WeakMap<object, Damage>();

/** The error for a ledger that cannot be trusted from this record on. */
export function damaged(record: number, problem: string): PeerwardError {
  const advice = 'restore it from a backup, or rename its folder to keep what is left, and start another';
  const error = new PeerwardError('ERR_PROTOCOL', `the ledger does not verify: ${problem}; ${advice}`);
  damages.set(error, { record, problem });
  return error;
}

export function damageOf(error: unknown): Damage | undefined {
  return damages.get(error as object);
}

function unreadable(cause: unknown): never {
  throw new PeerwardError('ERR_OPTIONS', `cannot read the ledger: ${messageOf(cause)}`, { cause });
}

export function receiptsBefore(file: string): number {
  return parseInt(basename(file), 10) - 1;
}

export function receiptIn({ bytes, before, receipts }: Segment, index: number): Receipt {
  try {
    const receipt = unpackReceipt(bodyAt(bytes, receipts[index]!));
    if (ID_SHAPE.test(receipt.id) && TIME_SHAPE.test(receipt.startedAt) && isDigest(receipt.peer))
      return receipt;
  } catch {
    // The record is signed, but cannot be decoded.
  }
  const record = before + index + 1;
  throw damaged(record, `record ${record} is not a receipt`);
}

/** Each receipt of a segment, with its place in the ledger, counted from 1. */
export function* receiptsIn(segment: Segment): Generator<[receipt: Receipt, number: number]> {
  for (const index of segment.receipts.keys()) yield [receiptIn(segment, index), segment.before + index + 1];
}

/** Whether a checkpoint or head record names the segment's ledger, and is signed by its key. */
export function belongsTo(head: HeadRecord, { key, checkpoint }: Segment): head is Checkpoint {
  return typeof head !== 'string' && head.ledger === checkpoint.ledger && isSignedBy(head, key);
}

/** The segment that has the head record's last receipt must also have its checkpoint. */
function checkSameHistory(head: HeadRecord, segment: Segment): void {
  if (typeof head === 'string') return;
  const { receipts: record } = head;
  if (record <= segment.before || record > segment.end.receipts) return;
  if (holds(segment, head) || !belongsTo(head, segment)) return;
  const problem = `the ledger was rewritten at or before record ${record}: it differs from its head record`;
  throw damaged(record, problem);
}

export class Reader {
  /** Reused for every segment to keep memory low, so a segment's bytes are valid only until the next read. */
  #buffer = Buffer.alloc(0);

  /** Without `key`, each segment is verified with the public key that it contains. */
  constructor(
    readonly layout: Layout,
    readonly key?: KeyObject,
  ) {}

  /** Whether no ledger has been started in the folder. */
  async isUnused(): Promise<boolean> {
    if ((await this.#list()).length > 0) return false;
    const head = await this.#head();
    // A new ledger gets its head record first, so a crash can leave one that counts no receipt.
    const hadReceipts = typeof head === 'string' ? head === 'damaged' : head.receipts > 0;
    return !hadReceipts && !(await this.layout.hasBundles().catch(unreadable));
  }

  async files(): Promise<string[]> {
    const files = await this.#list();
    if (files.length > 0) return files;
    const { folder } = this.layout;
    if (await this.isUnused())
      throw new PeerwardError('ERR_OPTIONS', `${showFile(folder)} holds no ledger; check the path`);
    // A writer may have started the ledger meanwhile.
    const started = await this.#list();
    if (started.length > 0) return started;
    throw damaged(1, 'record 1 was removed, with every segment');
  }

  async bytesOf(file: string): Promise<Buffer> {
    try {
      await using handle = await open(file);
      const { size } = await handle.stat();
      if (size > MAX_SEGMENT_BYTES) throw new Error(`${basename(file)} is larger than any segment`);
      if (size > this.#buffer.length) this.#buffer = Buffer.allocUnsafe(Math.ceil(size * 1.25));
      const { bytesRead } = await handle.read(this.#buffer, 0, size, 0);
      return this.#buffer.subarray(0, bytesRead);
    } catch (cause) {
      return unreadable(cause);
    }
  }

  /** Checks a segment by itself: it begins with a signed statement of its place in the chain. */
  check(file: string, bytes: Buffer, isLast: boolean): Segment {
    const before = receiptsBefore(file);
    const refuse = (problem: string): PeerwardError => damaged(before + 1, problem);
    const version = versionOf(bytes);
    if (version > LEDGER_VERSION) {
      throw new PeerwardError(
        'ERR_OPTIONS',
        `the ledger has version ${version} of the format; upgrade peerward`,
      );
    }
    if (version === 0 || bytes.length < HEADER_BYTES) {
      throw refuse(`the start of the segment with record ${before + 1} was changed`);
    }
    if (this.key && !rawPublicKey(this.key).equals(keyOf(bytes))) {
      throw refuse(`from record ${before + 1} on, it is signed by another key than the one given`);
    }
    const segment = checkSegment(bytes, before, publicKeyFrom(keyOf(bytes)), isLast);
    if ('problem' in segment) throw damaged(segment.record, segment.problem);
    return segment;
  }

  /** The last segment, checked against the head record. */
  async last(): Promise<{ file: string; segment: Segment }> {
    const head = await this.#head();
    const file = (await this.files()).at(-1)!;
    const segment = this.check(file, await this.bytesOf(file), true);
    checkSameHistory(head, segment);
    await this.#checkNothingLost(head, segment);
    return { file, segment };
  }

  /** Whether a receipt has this id. It reads from the newest segment back, so an absent one takes the longest. */
  async has(id: string): Promise<boolean> {
    const files = await this.files();
    for (const file of files.toReversed()) {
      const bytes = await this.bytesOf(file);
      if (!bytes.includes(id)) continue;
      const segment = this.check(file, bytes, file === files.at(-1));
      for (const [receipt] of receiptsIn(segment)) if (receipt.id === id) return true;
    }
    return false;
  }

  /** The whole chain, in order. A loss at its end is thrown after the receipts that are left have been given. */
  async *segments(): AsyncGenerator<Segment> {
    const head = await this.#head();
    const files = await this.files();
    let identity: Buffer | undefined;
    let version = 0;
    let end: ChainEnd | undefined;
    for (const [index, file] of files.entries()) {
      const bytes = await this.bytesOf(file);
      identity ??= Buffer.from(bytes.subarray(0, IDENTITY_BYTES));
      end ??= { hash: hashOf(identity), receipts: 0 };
      const record = end.receipts + 1;
      if (receiptsBefore(file) !== end.receipts) {
        throw damaged(record, `record ${record} was removed or moved: the next segment is ${basename(file)}`);
      }
      const isLast = index === files.length - 1;
      const segment = this.check(file, bytes, isLast);
      const expected = Buffer.concat([identity.subarray(MARK.length), end.hash]);
      if (versionOf(bytes) < version || !bytes.subarray(MARK.length, HEADER_BYTES).equals(expected)) {
        throw damaged(record, `record ${record} does not follow from those before it`);
      }
      checkSameHistory(head, segment);
      version = versionOf(bytes);
      end = segment.end;
      yield segment;
      if (isLast) await this.#checkNothingLost(head, segment);
    }
  }

  /** `head` must have been read before the segments were listed, or a writer could have moved it past them. */
  async #checkNothingLost(head: HeadRecord, last: Segment): Promise<void> {
    const left = last.end.receipts;
    const record = left + 1;
    if (belongsTo(head, last)) {
      if (head.receipts <= left) return;
      const counts = `the head record counts ${count(head.receipts, 'receipt')}, and the segments hold ${left}`;
      throw damaged(record, `record ${record} was removed or cut off: ${counts}`);
    }
    if (head === 'missing' && versionOf(last.bytes) < FIRST_VERSION_WITH_HEAD) return;
    // A writer may have created it since it was read.
    if (belongsTo(await this.#head(), last)) return;
    const fate = typeof head === 'string' ? `is ${head}` : "is another ledger's, or forged";
    const problem = `the head record (the file "head") ${fate}, so receipts after record ${left} may be lost`;
    throw damaged(record, problem);
  }

  #list(): Promise<string[]> {
    return this.layout.allSegments().catch(unreadable);
  }

  #head(): Promise<HeadRecord> {
    return readHeadRecord(this.layout.head).catch(unreadable);
  }
}
