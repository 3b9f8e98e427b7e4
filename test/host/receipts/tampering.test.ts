import { createHash, generateKeyPairSync, verify } from 'node:crypto';
import { appendFileSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { unpack } from 'msgpackr';
import { openLedger, verifyLedger } from 'peerward/receipts';
import { expect, test } from 'vitest';
import { failure } from '../../support/hosts.js';
import {
  headRecordOf,
  key,
  ledgerOf,
  publicKey,
  readSegment,
  receiptsIn,
  segmentsOf,
  writeSegment,
} from './support.js';

const check = (dir, more = {}) => verifyLedger(dir, { key: publicKey, ...more });

async function small() {
  const dir = await ledgerOf([1, 3, 1, 2]);
  const [file] = segmentsOf(dir);
  const segment = readSegment(file);
  const indexOf = (number) =>
    segment.records.findIndex((record) => record.isReceipt && record.number === number);
  /** Puts the head record back to where it was before the write that began with this receipt. */
  const rewindHeadTo = (number) =>
    writeFileSync(join(dir, 'head'), headRecordOf(segment, segment.records[indexOf(number) - 1]));
  return { dir, file, indexOf, rewindHeadTo, ...segment };
}

test('a segment and the head record are as their page says', async () => {
  const { dir, bytes: whole, header, records } = await small();
  expect(header.toString('latin1', 0, 18)).toBe('peerward ledger 2\n');
  let head = createHash('sha256').update(header.subarray(0, -32)).digest();
  expect(header.subarray(-32)).toEqual(head);
  for (const { isReceipt, number, body, bytes } of records) {
    if (!isReceipt) {
      const time = new Date(Number(body.readBigUInt64BE())).toISOString();
      const lines = [
        'peerward checkpoint 1',
        header.toString('hex', 18, 34),
        number,
        head.toString('hex'),
        time,
        '',
      ];
      expect(verify(null, Buffer.from(lines.join('\n')), publicKey, body.subarray(8))).toBe(true);
    }
    head = createHash('sha256').update(head).update(bytes.subarray(0, -32)).digest();
    expect(bytes.subarray(-32)).toEqual(head);
  }
  expect(records.map(({ isReceipt }) => (isReceipt ? 'r' : 'C')).join('')).toBe('CrCrrrCrCrrC');
  expect(unpack(records[1].body)).toEqual({ ...(await receiptsIn(dir))[0], tags: [] });
  expect(readFileSync(join(dir, 'head'))).toEqual(headRecordOf({ bytes: whole, header }, records.at(-1)));
});

test('a change of any one byte is found, at its record', async () => {
  const { dir, file, bytes, records } = await small();
  for (let at = 0; at < bytes.length; at++) {
    const changed = Buffer.from(bytes);
    changed[at] ^= 0x40;
    writeFileSync(file, changed);
    const { isReceipt = false, number = 0 } = records.findLast((record) => record.at <= at) ?? {};
    expect(await check(dir), `byte ${at}`).toMatchObject({
      ok: false,
      record: isReceipt ? number : number + 1,
    });
  }
}, 180_000);

test.each([1, 3, 5, 6, 7])('the removal of record %i is named', async (number) => {
  const { dir, file, header, records, indexOf } = await small();
  writeSegment(file, header, records.toSpliced(indexOf(number), 1));
  expect(await check(dir)).toMatchObject({
    ok: false,
    record: number,
    problem: expect.stringContaining('removed'),
  });
  await failure(openLedger(dir, { key }), 'ERR_PROTOCOL');
  await failure(receiptsIn(dir), 'ERR_PROTOCOL');
});

test('a swap is named by its first record', async () => {
  const { dir, file, header, records, indexOf } = await small();
  const at = indexOf(3);
  writeSegment(file, header, records.toSpliced(at, 2, records[at + 1], records[at]));
  expect(await check(dir)).toMatchObject({
    ok: false,
    record: 3,
    problem: expect.stringContaining('record 4'),
  });
});

test('a forger who mends every hash lacks the signatures', async () => {
  const { dir, file, header, records, indexOf } = await small();
  const { body } = records[indexOf(3)];
  body.write('thread'.toUpperCase(), body.indexOf('thread'));
  writeSegment(file, header, records, true);
  expect(await check(dir)).toMatchObject({
    ok: false,
    record: 2,
    problem: expect.stringContaining('records 2 to 4'),
  });
  await failure(openLedger(dir, { key }), 'ERR_PROTOCOL');
});

test('receipts that someone appends are never signed', async () => {
  const { dir, file, header, records, indexOf } = await small();
  const forged = Buffer.from(records[indexOf(7)].bytes);
  forged.writeBigUInt64BE(8n, 12);
  writeSegment(file, header, [...records, { bytes: forged }], true);
  expect(await check(dir)).toMatchObject({ ok: true, receipts: 7, tornBytes: forged.length });
  await ledgerOf([1], dir);
  expect(new Set((await receiptsIn(dir)).map(({ id }) => id)).size).toBe(8);
});

test("another key's ledger, a lost segment and a changed bundle are found", async () => {
  const dir = await ledgerOf(Array(12).fill(4000));
  expect(await check(dir, { key: generateKeyPairSync('ed25519').publicKey })).toMatchObject({
    ok: false,
    record: 1,
  });
  const [first, middle, last] = segmentsOf(dir);
  expect(last).toBeDefined();
  const inFirst = readSegment(first).records.at(-1).number;
  rmSync(middle);
  expect(await check(dir)).toMatchObject({ ok: false, record: inFirst + 1 });
  appendFileSync(join(dir, 'bundles', readdirSync(join(dir, 'bundles'))[0]), ' ');
  expect(await check(dir)).toMatchObject({
    ok: false,
    record: 1,
    problem: expect.stringContaining('bundle'),
  });
  rmSync(first);
  expect(await check(dir)).toMatchObject({
    ok: false,
    record: 1,
    problem: expect.stringContaining('removed'),
  });
});

test('a rollback of both the segment and the head record shows against a checkpoint alone', async () => {
  const { dir, file, header, records, indexOf, rewindHeadTo } = await small();
  const { checkpoint } = await check(dir);
  const later = `${dir}-later`;
  cpSync(dir, later, { recursive: true });
  expect(await check(await ledgerOf([1], later), { checkpoint })).toMatchObject({ ok: true, receipts: 8 });
  expect((await check(later, { checkpoint: { ...checkpoint, time: new Date(0).toJSON() } })).ok).toBe(false);
  expect((await check(await ledgerOf([7]), { checkpoint })).problem).toContain('another ledger');

  writeSegment(file, header, records.slice(0, indexOf(6)));
  rewindHeadTo(6);
  expect(await check(dir)).toMatchObject({ ok: true, receipts: 5 });
  expect(await check(dir, { checkpoint })).toMatchObject({ ok: false, record: 6 });
  expect((await check(await ledgerOf([2], dir), { checkpoint })).problem).toContain('rewritten');
});

test('a write that stops at any byte, or leaves zeros, is a torn tail and not tampering', async () => {
  const { dir, file, bytes, records, indexOf, rewindHeadTo } = await small();
  rewindHeadTo(6);
  const signed = records[indexOf(6)].at;
  for (let end = signed + 1; end < bytes.length; end++) {
    writeFileSync(file, bytes.subarray(0, end));
    expect(await check(dir), `at ${end}`).toMatchObject({ ok: true, receipts: 5, tornBytes: end - signed });
  }
  writeFileSync(file, Buffer.from(bytes).fill(0, signed + 100, signed + 200));
  expect(await check(dir)).toMatchObject({ ok: true, receipts: 5 });

  const tail = readFileSync(file).subarray(signed);
  await using ledger = await openLedger(dir, { key });
  expect(readFileSync(ledger.tornTail.file)).toEqual(tail);
  expect(await check(dir)).toMatchObject({
    ok: true,
    receipts: 5,
    tornBytes: 0,
    tornFiles: [expect.any(String)],
  });
});

test('whatever is spliced into a segment, no receipt but a true one is given out', async () => {
  const { dir, file, bytes, records } = await small();
  const genuine = await receiptsIn(dir);
  const noise = fc.oneof(
    fc.uint8Array({ maxLength: 200 }),
    fc.constantFrom(
      Buffer.alloc(4 * 1024 * 1024),
      Buffer.alloc(64, 0xff),
      ...records.map((each) => each.bytes),
    ),
  );
  await fc.assert(
    fc.asyncProperty(fc.nat(bytes.length), fc.nat(700), noise, async (at, removed, inserted) => {
      writeFileSync(file, Buffer.concat([bytes.subarray(0, at), inserted, bytes.subarray(at + removed)]));
      const outcome = await check(dir);
      if (outcome.ok) expect(await receiptsIn(dir)).toEqual(genuine);
      else await failure(receiptsIn(dir), 'ERR_PROTOCOL');
    }),
  );
});
