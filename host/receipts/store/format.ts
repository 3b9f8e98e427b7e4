/**
 * The bytes of a segment and of the head record. `docs/internals/ledger-format.md` specifies them.
 *
 * Each record ends with its hash, so the bytes that the next hash covers lie together in the file.
 * @module
 */
import { hash, sign, verify, type KeyObject } from 'node:crypto';
import { Packr } from 'msgpackr';
import type { Receipt } from '../../../shared/receipt.js';

/** Version 2 has the layout of version 1, and says that the ledger must have a head record. */
export const LEDGER_VERSION = 2;
export const FIRST_VERSION_WITH_HEAD = 2;
export const CHECKPOINT_VERSION = 1;
const MARK_START = 'peerward ledger ';
export const MARK = Buffer.from(`${MARK_START}${LEDGER_VERSION}\n`);

export const ID_BYTES = 16;
export const HASH_BYTES = 32;
const KEY_BYTES = 32;
const SIGNATURE_BYTES = 64;
const TIME_BYTES = 8;

/** A segment starts with the mark, the ledger's id and its public key. The hash of the previous record follows. */
export const IDENTITY_BYTES = MARK.length + ID_BYTES + KEY_BYTES;
export const HEADER_BYTES = IDENTITY_BYTES + HASH_BYTES;

export const Kind = { receipt: 0x50_57_52_31, checkpoint: 0x50_57_43_31 } as const;

/** The offsets in a record's header. The length is stored twice, so that a changed one is not taken for a torn tail. */
export const Head = { kind: 0, length: 4, invertedLength: 8, number: 12, end: 20 } as const;

export const CHECKPOINT_BODY_BYTES = TIME_BYTES + SIGNATURE_BYTES;
export const CHECKPOINT_BYTES = Head.end + CHECKPOINT_BODY_BYTES + HASH_BYTES;

const HEAD_RECORD_MARK = Buffer.from('peerward head 1\n');

/** Where each field of the head record is. `checksum` is the hash of all that comes before it. */
const HeadField = { ledger: 16, receipts: 32, head: 40, time: 72, signature: 80, checksum: 144 } as const;

export const HEAD_RECORD_BYTES = HeadField.checksum + HASH_BYTES;

const STATED_VERSION = new RegExp(`^${MARK_START}([1-9]\\d*)\\n`);

/** Plain MessagePack maps, which any decoder reads. */
export const packer = new Packr({ useRecords: false, variableMapSize: true });

/** The signed state of a ledger. Kept elsewhere, it shows whether the ledger has been rolled back since. */
export interface Checkpoint {
  /** The version of the checkpoint's format. */
  version: typeof CHECKPOINT_VERSION;
  /** The ledger's id, in hex. */
  ledger: string;
  /** How many receipts the ledger had. */
  receipts: number;
  /** The chain's hash after that many receipts, in hex. */
  head: string;
  /** When it was signed, in ISO 8601, by the writer's clock. */
  time: string;
  /** The Ed25519 signature, in base64. */
  signature: string;
}

export function hashOf(bytes: Uint8Array): Buffer {
  return hash('sha256', bytes, 'buffer');
}

/** The version that a segment states, or 0 if it states none. */
export function versionOf(segment: Buffer): number {
  const [, version = 0] = STATED_VERSION.exec(segment.toString('latin1', 0, IDENTITY_BYTES)) ?? [];
  return Number(version);
}

export function idOf(identity: Buffer): string {
  return identity.toString('hex', MARK.length, MARK.length + ID_BYTES);
}

export function keyOf(identity: Buffer): Buffer {
  return identity.subarray(MARK.length + ID_BYTES, IDENTITY_BYTES);
}

/** Tags go as pairs, since msgpackr renames a key called `__proto__`. */
export function packReceipt(receipt: Receipt): Buffer {
  return packer.pack({ ...receipt, tags: Object.entries(receipt.tags) });
}

export function unpackReceipt(body: Buffer): Receipt {
  const receipt = packer.unpack(body) as Receipt;
  receipt.tags = Object.fromEntries(receipt.tags as unknown as [string, string][]);
  return receipt;
}

function signedText({ ledger, receipts, head, time }: Omit<Checkpoint, 'version' | 'signature'>): Buffer {
  return Buffer.from(`peerward checkpoint ${CHECKPOINT_VERSION}\n${ledger}\n${receipts}\n${head}\n${time}\n`);
}

export function isSignedBy(checkpoint: Checkpoint, key: KeyObject): boolean {
  return verify(null, signedText(checkpoint), key, Buffer.from(checkpoint.signature, 'base64'));
}

export function numberAt(bytes: Buffer, offset: number): number {
  return bytes.readUInt32BE(offset) * 2 ** 32 + bytes.readUInt32BE(offset + 4);
}

function writeNumber(bytes: Buffer, offset: number, value: number): void {
  bytes.writeUInt32BE(Math.floor(value / 2 ** 32), offset);
  bytes.writeUInt32BE(value % 2 ** 32, offset + 4);
}

/** A forged time may be out of range, and then has no text. */
function timeAt(bytes: Buffer, offset: number): string {
  return new Date(numberAt(bytes, offset)).toJSON() ?? '';
}

/** Reads the checkpoint whose record begins at `offset`. */
export function checkpointAt(bytes: Buffer, offset: number, ledger: string): Checkpoint {
  const body = offset + Head.end;
  return {
    version: CHECKPOINT_VERSION,
    ledger,
    receipts: numberAt(bytes, offset + Head.number),
    head: bytes.toString('hex', offset - HASH_BYTES, offset),
    time: timeAt(bytes, body),
    signature: bytes.toString('base64', body + TIME_BYTES, body + CHECKPOINT_BODY_BYTES),
  };
}

export function packHeadRecord({ ledger, receipts, head, time, signature }: Checkpoint): Buffer {
  const bytes = Buffer.alloc(HEAD_RECORD_BYTES);
  HEAD_RECORD_MARK.copy(bytes);
  bytes.write(ledger, HeadField.ledger, 'hex');
  writeNumber(bytes, HeadField.receipts, receipts);
  bytes.write(head, HeadField.head, 'hex');
  writeNumber(bytes, HeadField.time, Date.parse(time));
  bytes.write(signature, HeadField.signature, 'base64');
  hashOf(bytes.subarray(0, HeadField.checksum)).copy(bytes, HeadField.checksum);
  return bytes;
}

/** Returns `undefined` if the bytes are not a whole head record. */
export function unpackHeadRecord(bytes: Buffer): Checkpoint | undefined {
  if (!bytes.subarray(0, HeadField.ledger).equals(HEAD_RECORD_MARK)) return undefined;
  if (!hashOf(bytes.subarray(0, HeadField.checksum)).equals(bytes.subarray(HeadField.checksum)))
    return undefined;
  return {
    version: CHECKPOINT_VERSION,
    ledger: bytes.toString('hex', HeadField.ledger, HeadField.receipts),
    receipts: numberAt(bytes, HeadField.receipts),
    head: bytes.toString('hex', HeadField.head, HeadField.time),
    time: timeAt(bytes, HeadField.time),
    signature: bytes.toString('base64', HeadField.signature, HeadField.checksum),
  };
}

/** Writes a record after the hash that ends at `offset`, and gives its own end. */
function writeRecord(bytes: Buffer, offset: number, kind: number, number: number, body: Buffer): number {
  bytes.writeUInt32BE(kind, offset + Head.kind);
  bytes.writeUInt32BE(body.length, offset + Head.length);
  bytes.writeUInt32BE(~body.length >>> 0, offset + Head.invertedLength);
  writeNumber(bytes, offset + Head.number, number);
  bytes.set(body, offset + Head.end);
  const end = offset + Head.end + body.length;
  // The hash is taken as text, since allocating a buffer costs more than hashing.
  bytes.write(hash('sha256', bytes.subarray(offset - HASH_BYTES, end), 'binary'), end, 'binary');
  return end + HASH_BYTES;
}

/** The end of a chain. */
export interface ChainEnd {
  hash: Buffer;
  receipts: number;
}

interface Group {
  bytes: Buffer;
  end: ChainEnd;
  checkpoint: Checkpoint;
}

/** The records of some packed receipts, or of none, and the checkpoint that closes them. */
export function sealGroup(bodies: readonly Buffer[], after: ChainEnd, ledger: string, key: KeyObject): Group {
  const size = bodies.reduce((sum, body) => sum + Head.end + body.length + HASH_BYTES, CHECKPOINT_BYTES);
  const bytes = Buffer.allocUnsafe(HASH_BYTES + size);
  let offset = after.hash.copy(bytes);
  let { receipts } = after;
  for (const body of bodies) offset = writeRecord(bytes, offset, Kind.receipt, ++receipts, body);

  const now = new Date();
  const head = bytes.toString('hex', offset - HASH_BYTES, offset);
  const body = Buffer.alloc(CHECKPOINT_BODY_BYTES);
  writeNumber(body, 0, now.getTime());
  sign(null, signedText({ ledger, receipts, head, time: now.toJSON() }), key).copy(body, TIME_BYTES);
  writeRecord(bytes, offset, Kind.checkpoint, receipts, body);
  return {
    bytes: bytes.subarray(HASH_BYTES),
    end: { hash: bytes.subarray(-HASH_BYTES), receipts },
    checkpoint: checkpointAt(bytes, offset, ledger),
  };
}
