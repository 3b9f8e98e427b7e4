/**
 * The handshake's messages, as docs/internals/gateway-handshake.md specifies them: the magic, a 16-bit size and a body.
 * @module
 */
import { Buffer, isUtf8 } from 'node:buffer';
import { isId } from '../../../../shared/wire/fields.js';
import { protocolError } from '../../../../shared/wire/refusal.js';
import { RANDOM_BYTES } from './derive.js';

/** Its last two characters are the version. */
const MAGIC = Buffer.from('PWGATE01');
const HEADER_BYTES = MAGIC.length + 2;

/** The longest hello is 802 bytes. Neither end buffers more than one body before authentication. */
export const MAX_BODY_BYTES = 4096;

export const PROOF_BYTES = 32;

export const LABELS = {
  clientProof: 'PWGATE01 client proof',
  serverProof: 'PWGATE01 server proof',
  sessionKey: 'PWGATE01 session key',
};

/** What a connection is for, as its hello states it. Each is a protocol id, so none contains a line feed. */
export interface Route {
  client: string;
  peer: string;
  operation: string;
}

export function message(...parts: Uint8Array[]): Buffer {
  const whole = Buffer.concat([MAGIC, Buffer.alloc(2), ...parts]);
  whole.writeUInt16BE(whole.length - HEADER_BYTES, MAGIC.length);
  return whole;
}

export function bodyOf(whole: Buffer): Buffer {
  return whole.subarray(HEADER_BYTES);
}

export function checkSize(whole: Buffer, name: string, size: number): void {
  const actual = bodyOf(whole).length;
  if (actual === size) return;
  throw protocolError('InvalidLength', `the handshake's ${name} is ${size} bytes, not ${actual}`);
}

export function writeHello({ client, peer, operation }: Route, random: Uint8Array): Buffer {
  return message(random, Buffer.from(`${client}\n${peer}\n${operation}`));
}

export function readHello(whole: Buffer): Route {
  const text = bodyOf(whole).subarray(RANDOM_BYTES);
  const [client, peer, operation, ...surplus] = text.toString().split('\n');
  if (isUtf8(text) && isId(client) && isId(peer) && isId(operation) && surplus.length === 0) {
    return { client, peer, operation };
  }
  throw protocolError(
    'InvalidScope',
    "the handshake's hello does not name a client, a peer and an operation",
  );
}

/** Collects one message at a time. Each end waits for the other's message, so any extra byte is an error. */
export class MessageReader {
  #held = Buffer.alloc(0);

  /** The message, once `chunk` completes it. Throws `ERR_PROTOCOL` at the first byte that cannot be right. */
  push(chunk: Uint8Array): Buffer | undefined {
    const room = HEADER_BYTES + MAX_BODY_BYTES + 1 - this.#held.length;
    const bytes = Buffer.concat([this.#held, chunk.subarray(0, room)]);
    const start = bytes.subarray(0, MAGIC.length);
    if (!start.equals(MAGIC.subarray(0, start.length))) {
      throw protocolError('InvalidHeader', `the handshake does not start with ${MAGIC.toString()}`);
    }
    this.#held = bytes;
    if (bytes.length < HEADER_BYTES) return undefined;

    const size = bytes.readUInt16BE(MAGIC.length);
    if (size > MAX_BODY_BYTES) {
      throw protocolError('InvalidLength', `a handshake message holds ${MAX_BODY_BYTES} bytes, not ${size}`);
    }
    if (bytes.length < HEADER_BYTES + size) return undefined;
    if (bytes.length > HEADER_BYTES + size) {
      throw protocolError('InvalidLength', 'bytes came out of turn in the handshake');
    }
    this.#held = Buffer.alloc(0);
    return bytes;
  }
}
