/**
 * Frames: the magic, the plaintext's size, a nonce, the ciphertext and its tag.
 * @module
 */
import { Buffer } from 'node:buffer';
import { randomFillSync } from 'node:crypto';
import { TextEncoder } from 'node:util';
import { PeerwardError } from '../errors.js';
import { cipherFor, type CipherInputs, NONCE_BYTES, TAG_BYTES } from './cipher.js';
import type { Profile } from './profiles.js';
import { protocolError } from './refusal.js';

/** Which way a frame travels. A frame sealed for one direction cannot be opened as the other. */
export type Direction = 'request' | 'response';

const utf8 = new TextEncoder();
const MAGIC = utf8.encode('LCTXIR02');
export const HEADER_BYTES = 12;
const BODY_OFFSET = HEADER_BYTES + NONCE_BYTES;
const OVERHEAD_BYTES = BODY_OFFSET + TAG_BYTES;

/** The associated data: a frame's header, which is copied in each time, and its direction. */
const ASSOCIATED = {
  request: utf8.encode(`${' '.repeat(HEADER_BYTES)}request\0`),
  response: utf8.encode(`${' '.repeat(HEADER_BYTES)}response\0`),
};

// One call to the system's generator costs about as much as sealing a small frame.
const noncePool = new Uint8Array(NONCE_BYTES * 256);
let noncePoolUsed = noncePool.length;

function nextNonce(): Uint8Array {
  if (noncePoolUsed === noncePool.length) {
    randomFillSync(noncePool);
    noncePoolUsed = 0;
  }
  noncePoolUsed += NONCE_BYTES;
  return noncePool.subarray(noncePoolUsed - NONCE_BYTES, noncePoolUsed);
}

function checkSize(size: number, direction: Direction, profile: Profile): void {
  if (size >= 1 && size <= profile[direction]) return;
  const allowed = `1 to ${profile[direction]} bytes under this profile`;
  throw protocolError('InvalidLength', `a ${direction} frame holds ${allowed}, not ${size}`);
}

function cipherInputs(frame: Uint8Array, key: Uint8Array, direction: Direction): CipherInputs {
  const associated = ASSOCIATED[direction];
  associated.set(frame.subarray(0, HEADER_BYTES));
  return { key, nonce: frame.subarray(HEADER_BYTES, BODY_OFFSET), associated };
}

/** The length of the whole frame that starts with these 12 bytes. */
export function lengthFromHeader(header: Uint8Array, direction: Direction, profile: Profile): number {
  if (header.length !== HEADER_BYTES) {
    throw protocolError('InvalidHeader', `a frame header is ${HEADER_BYTES} bytes, not ${header.length}`);
  }
  if (!MAGIC.every((byte, index) => header[index] === byte)) {
    throw protocolError('InvalidHeader', 'the frame does not start with LCTXIR02');
  }
  const size = new DataView(header.buffer, header.byteOffset).getUint32(MAGIC.length);
  checkSize(size, direction, profile);
  return size + OVERHEAD_BYTES;
}

/** Text is written straight into the frame, and encrypted where it lies. */
export function seal(
  payload: Uint8Array | string,
  key: Uint8Array,
  direction: Direction,
  profile: Profile,
): Uint8Array {
  const size = Buffer.byteLength(payload);
  checkSize(size, direction, profile);
  const frame = new Uint8Array(size + OVERHEAD_BYTES);
  frame.set(MAGIC);
  new DataView(frame.buffer).setUint32(MAGIC.length, size);
  frame.set(nextNonce(), HEADER_BYTES);

  const body = frame.subarray(BODY_OFFSET);
  if (typeof payload === 'string') Buffer.from(frame.buffer).write(payload, BODY_OFFSET, size);
  else body.set(payload);
  cipherFor(size).encryptInPlace(body, cipherInputs(frame, key, direction));
  return frame;
}

export function open(frame: Uint8Array, key: Uint8Array, direction: Direction, profile: Profile): Uint8Array {
  if (frame.length < OVERHEAD_BYTES) {
    throw protocolError('InvalidLength', `${frame.length} bytes are too few for a frame`);
  }
  const length = lengthFromHeader(frame.subarray(0, HEADER_BYTES), direction, profile);
  if (frame.length !== length) {
    throw protocolError('InvalidLength', `the frame is ${frame.length} bytes, but its header says ${length}`);
  }
  const cipher = cipherFor(length - OVERHEAD_BYTES);
  const plaintext = cipher.decrypt(frame.subarray(BODY_OFFSET), cipherInputs(frame, key, direction));
  if (plaintext === undefined) {
    throw protocolError(
      'AuthenticationFailed',
      `the frame was altered, or is not a ${direction} under this key`,
    );
  }
  return plaintext;
}

/** As `open`, but a refusal has the kind `Frame`, with the frame's own error as its cause. */
export function openInSession(
  frame: Uint8Array,
  key: Uint8Array,
  direction: Direction,
  profile: Profile,
): Uint8Array {
  try {
    return open(frame, key, direction, profile);
  } catch (cause) {
    if (!(cause instanceof PeerwardError)) throw cause;
    throw new PeerwardError('ERR_PROTOCOL', cause.message, { kind: 'Frame', cause });
  }
}
