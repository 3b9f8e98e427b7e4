import { createHash, generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openLedger, readReceipts } from 'peerward/receipts';
import { testHost } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';

export const { privateKey: key, publicKey } = generateKeyPairSync('ed25519');
export const KEY_PEM = key.export({ type: 'pkcs8', format: 'pem' });

export const ECHO =
  'export const echo = (input) => input; export const fail = () => { throw new Error("no") };';

export async function withLedger(options = {}, hostOptions = {}, dir = join(folderWith(), 'ledger')) {
  const ledger = await openLedger(dir, { key, ...options });
  return { dir, ledger, host: testHost({ ledger, ...hostOptions }) };
}

/** A closed ledger with one flush for each of `groups`. */
export async function ledgerOf(groups: number[], dir?: string) {
  const opened = await withLedger({}, {}, dir);
  const peer = await opened.host.load({ source: ECHO });
  // Refused calls end in the turn in which they are made, so they share a flush.
  const call = (size) => peer.call(size === 1 ? 'echo' : 'absent').catch(() => undefined);
  for (const size of groups) await Promise.all(Array.from({ length: size }, () => call(size)));
  await opened.host.close();
  return opened.dir;
}

export async function all(items) {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}

export const receiptsIn = (dir, filter?) => all(readReceipts(dir, filter));

export function segmentsOf(dir) {
  return readdirSync(join(dir, 'segments')).map((name) => join(dir, 'segments', name));
}

const HEADER_BYTES = 18 + 16 + 32 + 32;

/** Takes a segment apart by docs/ledger-format.md alone. */
export function readSegment(file) {
  const bytes = readFileSync(file);
  const records = [];
  for (let at = HEADER_BYTES; at < bytes.length; at += records.at(-1).bytes.length) {
    const length = bytes.readUInt32BE(at + 4);
    records.push({
      at,
      isReceipt: bytes.toString('latin1', at, at + 4) === 'PWR1',
      number: Number(bytes.readBigUInt64BE(at + 12)),
      body: bytes.subarray(at + 20, at + 20 + length),
      bytes: bytes.subarray(at, at + 20 + length + 32),
    });
  }
  return { bytes, header: bytes.subarray(0, HEADER_BYTES), records };
}

/** With `rehash`, as a forger would who has all but the key. */
export function writeSegment(file, header, records, rehash = false) {
  let previous = header.subarray(-32);
  for (const { bytes } of rehash ? records : []) {
    previous = createHash('sha256').update(previous).update(bytes.subarray(0, -32)).digest();
    previous.copy(bytes, bytes.length - 32);
  }
  writeFileSync(file, Buffer.concat([header, ...records.map(({ bytes }) => bytes)]));
}
