/**
 * Reads and writes as much DER and PEM as key files need. The worker takes a peer's key apart with this, so that
 * OpenSSL only ever parses a structure whose kind and size have been checked.
 * @module
 */
import { Buffer } from 'node:buffer';
import { asBuffer, bitLength, failure, toBytes, toNumber } from './numbers.js';

export const INTEGER = 0x02;
export const BIT_STRING = 0x03;
export const OCTET_STRING = 0x04;
export const NULL = 0x05;
export const OID = 0x06;
export const SEQUENCE = 0x30;
/** The tag of the optional field `[0]`. */
export const FIRST_OPTION = 0xa0;

export interface Element {
  tag: number;
  content: Buffer;
  /** With its tag and length. */
  encoded: Buffer;
}

/** What OpenSSL says of anything that is no key. */
export function undecodable(): Error {
  return failure('ERR_OSSL_UNSUPPORTED', 'error:1E08010C:DECODER routines::unsupported');
}

/** Reads the element at the start of `bytes`. */
export function readElement(bytes: Uint8Array): Element {
  const [tag, lengthByte] = bytes;
  if (tag === undefined || lengthByte === undefined || lengthByte === 0x80) throw undecodable();
  const start = lengthByte < 0x80 ? 2 : 2 + lengthByte - 0x80;
  const length = start === 2 ? lengthByte : Number(toNumber(bytes.subarray(2, start)));
  if (start + length > bytes.length) throw undecodable();
  const encoded = asBuffer(bytes).subarray(0, start + length);
  return { tag, content: encoded.subarray(start), encoded };
}

export function contentOf(element: Element | undefined, tag: number): Buffer {
  if (element?.tag !== tag) throw undecodable();
  return element.content;
}

/** More than any structure in a key or a certificate has. */
const MAX_MEMBERS = 16;

export function membersOf(sequence: Element | undefined): Element[] {
  const members: Element[] = [];
  for (let rest = contentOf(sequence, SEQUENCE); rest.length > 0;) {
    const member = readElement(rest);
    if (members.push(member) > MAX_MEMBERS) throw undecodable();
    rest = rest.subarray(member.encoded.length);
  }
  return members;
}

/** It ignores the sign, as OpenSSL does in a key. */
export function integerOf(element: Element | undefined): bigint {
  return toNumber(contentOf(element, INTEGER));
}

/** An object identifier, as the hex of its content. */
export function oidOf(element: Element | undefined): string {
  return contentOf(element, OID).toString('hex');
}

export function write(tag: number, ...parts: Uint8Array[]): Buffer {
  const content = Buffer.concat(parts);
  const { length } = content;
  let lengthBytes = [0x82, length >> 8, length & 0xff];
  if (length < 0x100) lengthBytes = length < 0x80 ? [length] : [0x81, length];
  return Buffer.concat([Uint8Array.of(tag, ...lengthBytes), content]);
}

export function writeInteger(value: bigint): Buffer {
  return write(INTEGER, toBytes(value, (bitLength(value) >> 3) + 1));
}

export function writeOid(hex: string): Buffer {
  return write(OID, Buffer.from(hex, 'hex'));
}

export interface PemBlock {
  label: string;
  der: Buffer;
  /** The `DEK-Info` header of an encrypted block: the cipher, a comma, and the IV in hex. */
  encryption?: string | undefined;
}

export function readPem(text: string): PemBlock[] {
  const blocks: PemBlock[] = [];
  let open: { label: string; body: string; encryption?: string } | undefined;
  for (const padded of text.replace(/^\uFEFF/, '').split('\n')) {
    const line = padded.trimEnd();
    const label = /^-----BEGIN ([A-Z\d .]+)-----$/.exec(line)?.[1];
    if (label) open = { label, body: '' };
    else if (!open || line.startsWith('Proc-Type:')) continue;
    else if (line.startsWith('DEK-Info:')) open.encryption = line.slice('DEK-Info:'.length).trim();
    else if (line !== `-----END ${open.label}-----`) open.body += line;
    else {
      blocks.push({ label: open.label, der: Buffer.from(open.body, 'base64'), encryption: open.encryption });
      open = undefined;
    }
  }
  return blocks;
}

export function writePem({ label, der, encryption }: PemBlock): string {
  const headers = encryption ? `Proc-Type: 4,ENCRYPTED\nDEK-Info: ${encryption}\n\n` : '';
  const body = der.toString('base64').replace(/.{1,64}/g, '$&\n');
  return `-----BEGIN ${label}-----\n${headers}${body}-----END ${label}-----\n`;
}
