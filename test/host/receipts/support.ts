import { createHash, generateKeyPairSync, sign } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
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

/** Takes a segment apart by docs/internals/ledger-format.md alone. */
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

/** The head record that a writer leaves after this checkpoint of a segment, by docs/internals/ledger-format.md alone. */
export function headRecordOf({ bytes, header }, checkpoint) {
  const fields = Buffer.concat([
    Buffer.from('peerward head 1\n'),
    header.subarray(18, 34),
    checkpoint.bytes.subarray(12, 20),
    bytes.subarray(checkpoint.at - 32, checkpoint.at),
    checkpoint.body,
  ]);
  return Buffer.concat([fields, createHash('sha256').update(fields).digest()]);
}

/** The sample ledger of version 1, or its first records, signed again with the tests' key so that it can be written. */
export function ledgerOfVersion1(recordCount = Infinity) {
  const dir = join(folderWith(), 'ledger');
  cpSync('test/samples/receipts-1/ledger', dir, { recursive: true });
  const [file] = segmentsOf(dir);
  const { header, records: allRecords } = readSegment(file);
  const records = allRecords.slice(0, recordCount);
  header.write(publicKey.export({ format: 'jwk' }).x, 34, 'base64url');
  let previous = createHash('sha256').update(header.subarray(0, -32)).digest();
  previous.copy(header, header.length - 32);
  for (const { isReceipt, number, body, bytes } of records) {
    if (!isReceipt) {
      const time = new Date(Number(body.readBigUInt64BE())).toISOString();
      const lines = [
        'peerward checkpoint 1',
        header.toString('hex', 18, 34),
        number,
        previous.toString('hex'),
        time,
      ];
      sign(null, Buffer.from(`${lines.join('\n')}\n`), key).copy(body, 8);
    }
    previous = createHash('sha256').update(previous).update(bytes.subarray(0, -32)).digest();
    previous.copy(bytes, bytes.length - 32);
  }
  writeSegment(file, header, records);
  return dir;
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
