/**
 * Checks one segment by itself, and tells damage from a write that was cut off. It trusts no byte.
 *
 * Checkpoints are links of the chain too, so the last signature vouches for all before it. The others are
 * checked only to say where a forgery begins.
 * @module
 */
import { hash, type KeyObject } from 'node:crypto';
import {
  CHECKPOINT_BODY_BYTES,
  CHECKPOINT_BYTES,
  checkpointAt,
  HASH_BYTES,
  Head,
  HEADER_BYTES,
  idOf,
  isSignedBy,
  Kind,
  numberAt,
  type ChainEnd,
  type Checkpoint,
} from './format.js';

export interface Damage {
  /** The first receipt that cannot be trusted, counted from 1. */
  record: number;
  problem: string;
}

export interface Segment {
  bytes: Buffer;
  /** The public key that signed it. */
  key: KeyObject;
  /** How many receipts the earlier segments hold. */
  before: number;
  /** Where each signed receipt begins. */
  receipts: number[];
  checkpoints: number[];
  /** What follows this length is not signed. */
  signedLength: number;
  end: ChainEnd;
  checkpoint: Checkpoint;
}

interface Walk {
  receipts: number[];
  checkpoints: number[];
  /** Where it stopped, and why if that was not the end. */
  offset: number;
  flaw?: 'cut' | 'head' | 'hash' | { foundNumber: number };
}

/** After a loss of power, what had not reached the disk reads as zeros. No record holds so many. */
const UNWRITTEN = Buffer.alloc(32);

const CHECKPOINT_START = Buffer.alloc(Head.number);
CHECKPOINT_START.writeUInt32BE(Kind.checkpoint, Head.kind);
CHECKPOINT_START.writeUInt32BE(CHECKPOINT_BODY_BYTES, Head.length);
CHECKPOINT_START.writeInt32BE(~CHECKPOINT_BODY_BYTES, Head.invertedLength);

export function bodyAt(bytes: Buffer, offset: number): Buffer {
  return bytes.subarray(offset + Head.end, offset + Head.end + bytes.readUInt32BE(offset + Head.length));
}

function flawAt(bytes: Buffer, offset: number, before: number): Walk['flaw'] {
  if (offset + Head.end > bytes.length) return 'cut';
  const kind = bytes.readUInt32BE(offset + Head.kind);
  const length = bytes.readUInt32BE(offset + Head.length);
  const isKnown = kind === Kind.receipt || (kind === Kind.checkpoint && length === CHECKPOINT_BODY_BYTES);
  if (!isKnown || bytes.readInt32BE(offset + Head.invertedLength) !== ~length) return 'head';
  const end = offset + Head.end + length;
  if (end + HASH_BYTES > bytes.length) return 'cut';
  const foundNumber = numberAt(bytes, offset + Head.number);
  if (foundNumber !== before + (kind === Kind.receipt ? 1 : 0)) return { foundNumber };
  const expected = hash('sha256', bytes.subarray(offset - HASH_BYTES, end), 'binary');
  return expected === bytes.toString('binary', end, end + HASH_BYTES) ? undefined : 'hash';
}

function walk(bytes: Buffer, before: number): Walk {
  const receipts: number[] = [];
  const checkpoints: number[] = [];
  let offset = HEADER_BYTES;
  while (offset < bytes.length) {
    const flaw = flawAt(bytes, offset, before + receipts.length);
    if (flaw) return { receipts, checkpoints, offset, flaw };
    (bytes.readUInt32BE(offset + Head.kind) === Kind.receipt ? receipts : checkpoints).push(offset);
    offset += Head.end + bytes.readUInt32BE(offset + Head.length) + HASH_BYTES;
  }
  return { receipts, checkpoints, offset };
}

/** Whether this checkpoint is one of those in the segment. */
export function holds({ bytes, checkpoints }: Segment, kept: Checkpoint): boolean {
  return checkpoints
    .filter((offset) => numberAt(bytes, offset + Head.number) === kept.receipts)
    .some((offset) => checkpointAt(bytes, offset, kept.ledger).head === kept.head);
}

/** Whether the bytes from the flaw onwards can be explained by one interrupted write. */
function isTorn(bytes: Buffer, { offset, flaw, receipts, checkpoints }: Walk): boolean {
  const rest = bytes.subarray(offset);
  const closing = rest.indexOf(CHECKPOINT_START);
  const isClosed = closing !== -1 && closing + CHECKPOINT_BYTES <= rest.length;
  if (isClosed && rest.includes(CHECKPOINT_START, closing + 1)) return false;
  if (rest.includes(UNWRITTEN)) return true;
  const isInGroup = (receipts.at(-1) ?? 0) > checkpoints.at(-1)!;
  const isDamagedCheckpoint = flaw === 'head' && isInGroup && rest.length === CHECKPOINT_BYTES;
  return !isClosed && !isDamagedCheckpoint;
}

function describe(bytes: Buffer, { offset, flaw }: Walk, record: number): string {
  const isCheckpoint = bytes.subarray(offset, offset + Head.number).equals(CHECKPOINT_START);
  if (typeof flaw === 'object' && !(isCheckpoint && flaw.foundNumber < record)) {
    const found = isCheckpoint ? 'a later checkpoint' : `record ${flaw.foundNumber}`;
    return `record ${record} was removed or moved: ${found} is in its place`;
  }
  if (isCheckpoint) return `the checkpoint after record ${record - 1} was changed`;
  if (flaw === 'hash') return `record ${record} was changed`;
  return `record ${record}, or the checkpoint before it, was changed or cut`;
}

function forgeryIn(bytes: Buffer, checkpoints: number[], before: number, key: KeyObject): Damage | undefined {
  const read = (offset: number): Checkpoint => checkpointAt(bytes, offset, idOf(bytes));
  if (isSignedBy(read(checkpoints.at(-1)!), key)) return undefined;
  const first = checkpoints.findIndex((offset) => !isSignedBy(read(offset), key));
  const record = 1 + (first === 0 ? before : read(checkpoints[first - 1]!).receipts);
  const last = read(checkpoints[first]!).receipts;
  const which = last > record ? `one of records ${record} to ${last}` : `record ${record}`;
  return { record, problem: `${which} was changed: the key did not sign the checkpoint that follows` };
}

/** `before` is the number of receipts before it. Only the last segment may have a torn tail. */
export function checkSegment(
  bytes: Buffer,
  before: number,
  key: KeyObject,
  isLast: boolean,
): Segment | Damage {
  const walked = walk(bytes, before);
  const { receipts, checkpoints } = walked;
  if (checkpoints[0] !== HEADER_BYTES) {
    return { record: before + 1, problem: `the start of the segment with record ${before + 1} was changed` };
  }
  const forgery = forgeryIn(bytes, checkpoints, before, key);
  if (forgery) return forgery;

  const last = checkpoints.at(-1)!;
  const signedLength = last + CHECKPOINT_BYTES;
  if (signedLength < bytes.length && !(isLast && isTorn(bytes, walked))) {
    const record = before + receipts.length + 1;
    return { record, problem: describe(bytes, walked, record) };
  }
  const checkpoint = checkpointAt(bytes, last, idOf(bytes));
  const end = {
    hash: Buffer.from(bytes.subarray(signedLength - HASH_BYTES, signedLength)),
    receipts: checkpoint.receipts,
  };
  const signedReceipts = receipts.slice(0, end.receipts - before);
  return { bytes, key, before, receipts: signedReceipts, checkpoints, signedLength, end, checkpoint };
}
