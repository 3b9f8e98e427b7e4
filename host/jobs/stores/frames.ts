/**
 * The frames of a job's log file, and the rule that tells a torn frame from a damaged one.
 *
 * A frame is a line break, then `<length> <checksum> <body>;`. Neither a line break nor a semicolon can occur inside it.
 * A killed writer leaves the beginning of a frame, and the next writer starts a new line after that. So a line is torn
 * only if it is shorter than it says and has no semicolon. Changing one byte of a whole frame cannot bring about both.
 * @module
 */
import { crc32 } from 'node:zlib';

const LINE_BREAK = 0x0a;
const SEMICOLON = 0x3b;

const HEAD_SHAPE = /^[0-9a-f]{8} [0-9a-f]{8} $/;
const ANY_HEAD = '00000000 00000000 ';
const HEAD_LENGTH = ANY_HEAD.length;
const OUTSIDE_BODY = /[^A-Za-z0-9+/= ]/;

export interface Frame {
  /** Of the whole frames with one number, only the first counts. */
  number: number;
  /** Random hex digits, by which a writer knows its own frame. */
  writer: string;
  /** JSON text for the store itself, or empty. */
  note: string;
  /** In base64, since most readers only count them. */
  records: string[];
}

export interface ParsedFrames {
  frames: Frame[];
  /** Where to go on once there are more bytes. If `isDamaged`, where the damaged line starts. */
  end: number;
  isDamaged: boolean;
}

/** A CRC-32, as eight hex digits. */
export function checksumOf(content: string | Uint8Array): string {
  return toHex(crc32(content));
}

function toHex(value: number): string {
  return value.toString(16).padStart(8, '0');
}

export function toBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString('base64');
}

export function encodeFrame({ number, writer, note, records }: Frame): Buffer {
  const body = [number, writer, Buffer.from(note).toString('base64'), ...records].join(' ');
  return Buffer.from(`\n${toHex(body.length)} ${checksumOf(body)} ${body};`, 'latin1');
}

function parseLine(bytes: Buffer, start: number, end: number): Frame | 'torn' | 'damaged' {
  const bodyStart = Math.min(start + HEAD_LENGTH, end);
  const head = bytes.toString('latin1', start, bodyStart);
  if (!HEAD_SHAPE.test(head + ANY_HEAD.slice(head.length))) return 'damaged';
  if (head.length < HEAD_LENGTH) return 'torn';

  const bodyEnd = bodyStart + parseInt(head, 16);
  const body = bytes.toString('latin1', bodyStart, Math.min(bodyEnd, end));
  if (end < bodyEnd) return OUTSIDE_BODY.test(body) ? 'damaged' : 'torn';

  // A frame that lacks only its semicolon counts, or else one changed byte could hide it.
  const endsWell = end === bodyEnd || (end === bodyEnd + 1 && bytes[bodyEnd] === SEMICOLON);
  if (!endsWell || crc32(body) !== parseInt(head.slice(9), 16)) return 'damaged';
  const [number, writer, note, ...records] = body.split(' ');
  if (writer === undefined || note === undefined) return 'damaged';
  return { number: Number(number), writer, note: note && Buffer.from(note, 'base64').toString(), records };
}

/** `bytes` begin at the start of a file, or at an earlier result's `end`. It stops at the first damage. */
export function parseFrames(bytes: Buffer): ParsedFrames {
  const frames: Frame[] = [];
  // The last read may have come just before the end of a frame that was being written.
  let end = bytes[0] === SEMICOLON ? 1 : 0;
  while (end < bytes.length) {
    const nextBreak = bytes.indexOf(LINE_BREAK, end + 1);
    const lineEnd = nextBreak === -1 ? bytes.length : nextBreak;
    const line = bytes[end] === LINE_BREAK ? parseLine(bytes, end + 1, lineEnd) : 'damaged';
    if (line === 'damaged') return { frames, end, isDamaged: true };
    if (line !== 'torn') frames.push(line);
    else if (nextBreak === -1) break;
    end = lineEnd;
  }
  return { frames, end, isDamaged: false };
}
