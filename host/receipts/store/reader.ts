/**
 * Reads a ledger a segment at a time, and gives out nothing that its key has not signed. It takes no lock and
 * writes nothing, so it may run beside the writer.
 * @module
 */
import type { KeyObject } from 'node:crypto';
import { open } from 'node:fs/promises';
import { basename } from 'node:path';
import { isDigest } from '../../../shared/digest.js';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import type { Receipt } from '../../../shared/receipt.js';
import { showFile } from '../../documents/problems.js';
import { publicKeyFrom, rawPublicKey } from '../keys.js';
import {
  hashOf,
  HEADER_BYTES,
  IDENTITY_BYTES,
  keyOf,
  LEDGER_VERSION,
  MARK_START,
  unpackReceipt,
  type ChainEnd,
} from './format.js';
import type { Layout } from './layout.js';
import { bodyAt, checkSegment, type Damage, type Segment } from './segment.js';

/** Room for the receipt of a call that used a million grants with the longest names. */
const MAX_SEGMENT_BYTES = 1024 * 1024 * 1024;

const STATED_VERSION = new RegExp(`^${MARK_START}(\\d+)\\n`);

/** These two become part of a path. */
const ID_SHAPE = /^[\da-f-]{36}$/;
const TIME_SHAPE = /^\d{4}-\d\d-\d\dT/;

const damages = new WeakMap<object, Damage>();

export function damaged(damage: Damage): PeerwardError {
  const advice = 'restore it from a backup, or keep it aside and start another';
  const error = new PeerwardError('ERR_PROTOCOL', `the ledger does not verify: ${damage.problem}; ${advice}`);
  damages.set(error, damage);
  return error;
}

export function damageOf(error: unknown): Damage | undefined {
  return damages.get(error as object);
}

export function receiptsBefore(file: string): number {
  return parseInt(basename(file), 10) - 1;
}

export function receiptIn({ bytes, receipts, end }: Segment, index: number): Receipt {
  try {
    const receipt = unpackReceipt(bodyAt(bytes, receipts[index]!));
    if (ID_SHAPE.test(receipt.id) && TIME_SHAPE.test(receipt.startedAt) && isDigest(receipt.peer))
      return receipt;
  } catch {
    // The key's holder has signed something else.
  }
  const record = end.receipts - receipts.length + index + 1;
  throw damaged({ record, problem: `record ${record} is no receipt` });
}

export class Reader {
  /** One for all segments: left to the collector, they would pile up. So each is good until the next read. */
  #buffer = Buffer.alloc(0);

  /** With no `key`, each segment is held to the one that the ledger names itself. */
  constructor(
    readonly layout: Layout,
    readonly key?: KeyObject,
  ) {}

  async files(): Promise<string[]> {
    const files = await this.layout.allSegments().catch((cause: unknown) => this.#unreadable(cause));
    if (files.length > 0) return files;
    if (!(await this.layout.isUnused()))
      throw damaged({ record: 1, problem: 'record 1 was removed, with every segment' });
    throw new PeerwardError('ERR_OPTIONS', `${showFile(this.layout.folder)} holds no ledger; check the path`);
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
      return this.#unreadable(cause);
    }
  }

  /** Checks a segment by itself: it begins with a signed statement of its place in the chain. */
  check(file: string, bytes: Buffer, isLast: boolean): Segment {
    const before = receiptsBefore(file);
    const refuse = (problem: string): PeerwardError => damaged({ record: before + 1, problem });
    const [, version] = STATED_VERSION.exec(bytes.toString('latin1', 0, IDENTITY_BYTES)) ?? [];
    if (Number(version) > LEDGER_VERSION) {
      throw new PeerwardError(
        'ERR_OPTIONS',
        `the ledger has version ${version} of the format; upgrade peerward`,
      );
    }
    if (Number(version) !== LEDGER_VERSION || bytes.length < HEADER_BYTES) {
      throw refuse(`the start of the segment with record ${before + 1} was changed`);
    }
    if (this.key && !rawPublicKey(this.key).equals(keyOf(bytes))) {
      throw refuse(`from record ${before + 1} on, it is signed by another key than the one given`);
    }
    const segment = checkSegment(bytes, before, publicKeyFrom(keyOf(bytes)), isLast);
    if ('problem' in segment) throw damaged(segment);
    return segment;
  }

  async last(): Promise<{ file: string; segment: Segment }> {
    const file = (await this.files()).at(-1)!;
    return { file, segment: this.check(file, await this.bytesOf(file), true) };
  }

  /** The whole chain, in order. */
  async *segments(): AsyncGenerator<Segment> {
    const files = await this.files();
    let identity: Buffer | undefined;
    let end: ChainEnd | undefined;
    for (const [index, file] of files.entries()) {
      const bytes = await this.bytesOf(file);
      identity ??= Buffer.from(bytes.subarray(0, IDENTITY_BYTES));
      end ??= { hash: hashOf(identity), receipts: 0 };
      const record = end.receipts + 1;
      if (receiptsBefore(file) !== end.receipts) {
        throw damaged({
          record,
          problem: `record ${record} was removed or moved: the next segment is ${basename(file)}`,
        });
      }
      const segment = this.check(file, bytes, index === files.length - 1);
      if (!bytes.subarray(0, HEADER_BYTES).equals(Buffer.concat([identity, end.hash]))) {
        throw damaged({ record, problem: `record ${record} does not follow from those before it` });
      }
      end = segment.end;
      yield segment;
    }
  }

  #unreadable(cause: unknown): never {
    throw new PeerwardError('ERR_OPTIONS', `cannot read the ledger: ${messageOf(cause)}`, { cause });
  }
}
