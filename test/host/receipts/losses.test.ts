import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import {
  cpSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { openLedger, pruneRecordings, readReceipts, verifyLedger } from 'peerward/receipts';
import { describe, expect, test } from 'vitest';
import { failure } from '../../support/hosts.js';
import { folderWith, peerward, records } from '../cli/support.js';
import {
  ECHO,
  key,
  KEY_PEM,
  ledgerOf,
  ledgerOfVersion1,
  publicKey,
  readSegment,
  receiptsIn,
  segmentsOf,
  withLedger,
} from './support.js';

const check = (dir) => verifyLedger(dir, { key: publicKey });
const headOf = (dir) => join(dir, 'head');
const lastOf = (dir) => segmentsOf(dir).at(-1);
const remove = (path) => rmSync(path, { recursive: true });
const change = (file, edit) => writeFileSync(file, edit(readFileSync(file)));

function copyOf(dir) {
  const copy = join(folderWith(), 'ledger');
  cpSync(dir, copy, { recursive: true });
  return copy;
}

function contentsOf(dir) {
  const names = readdirSync(dir, { recursive: true }).filter((name) => statSync(join(dir, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(dir, name), 'hex')]));
}

/** Two receipts in a segment of version 1, and three in one of version 2. */
const twoSegments = () => ledgerOf([1, 2], ledgerOfVersion1());

const LOSSES = {
  'the last segment deleted': (dir) => remove(lastOf(dir)),
  'the last segment emptied': (dir) => truncateSync(lastOf(dir), 0),
  'the last byte cut off': (dir) => change(lastOf(dir), (bytes) => bytes.subarray(0, -1)),
  'the end zeroed': (dir) => change(lastOf(dir), (bytes) => bytes.fill(0, bytes.length - 300)),
  'a hole in the last write': (dir) =>
    change(lastOf(dir), (bytes) => bytes.fill(0, bytes.length - 300, bytes.length - 200)),
  'all but the head record deleted': (dir) =>
    ['segments', 'bundles', 'recordings'].forEach((name) => remove(join(dir, name))),
  'the head record deleted': (dir) => remove(headOf(dir)),
  'the head record emptied': (dir) => truncateSync(headOf(dir), 0),
  'the head record zeroed': (dir) => change(headOf(dir), (bytes) => bytes.fill(0)),
  'a bit of the head record changed': (dir) =>
    change(headOf(dir), (bytes) => bytes.fill(bytes[39] ^ 1, 39, 40)),
  "another ledger's head record": (dir) => cpSync('test/samples/ledger-2/ledger/head', headOf(dir)),
};

test('each kind of loss fails verify, reading and opening, and its evidence stays', async () => {
  const whole = await twoSegments();
  for (const [name, damage] of Object.entries(LOSSES)) {
    const dir = copyOf(whole);
    damage(dir);
    const evidence = contentsOf(dir);
    expect(await check(dir), name).toMatchObject({ ok: false });
    await failure(receiptsIn(dir), 'ERR_PROTOCOL');
    expect((await failure(openLedger(dir, { key }), 'ERR_PROTOCOL')).message, name).toMatch(/start another$/);
    expect(contentsOf(dir), name).toEqual(evidence);
  }
});

test('a cut at, or next to, the edge of any record is found', async () => {
  const dir = await ledgerOf([1, 2]);
  const { bytes, records: stored } = readSegment(lastOf(dir));
  for (const end of stored.flatMap(({ at }) => [at - 1, at, at + 1])) {
    writeFileSync(lastOf(dir), bytes.subarray(0, end));
    expect(await check(dir), `at ${end}`).toMatchObject({ ok: false });
  }
});

test('a head record from another history of the same ledger is found', async () => {
  const dir = await ledgerOf([1]);
  const fork = await ledgerOf([1], copyOf(dir));
  cpSync(headOf(fork), headOf(await ledgerOf([1, 1], dir)));
  expect(await check(dir)).toMatchObject({
    ok: false,
    record: 2,
    problem: expect.stringContaining('rewritten'),
  });
  await failure(openLedger(dir, { key }), 'ERR_PROTOCOL');
});

test('opening warns of an earlier segment that is cut short or gone', async () => {
  const dir = await twoSegments();
  for (const damage of [(file) => truncateSync(file, 500), remove]) {
    damage(segmentsOf(dir)[0]);
    const warned = once(process, 'warning');
    await (await openLedger(dir, { key })).close();
    expect((await warned)[0].message).toContain('has lost receipts before record 3');
    expect((await check(dir)).ok).toBe(false);
  }
});

describe('while a writer is at work', () => {
  test('a call that has settled is counted, and a segment that was cut takes no more', async () => {
    const { dir, host, ledger } = await withLedger();
    const peer = await host.load({ source: ECHO });
    const empty = readFileSync(lastOf(dir));
    await peer.call('echo');
    const whole = readFileSync(lastOf(dir));
    truncateSync(lastOf(dir), empty.length);
    expect(await check(dir)).toMatchObject({ ok: false, record: 1 });
    expect((await failure(peer.call('echo'), 'ERR_CRASHED')).message).toContain('cut short');
    expect(readFileSync(lastOf(dir))).toEqual(empty);
    writeFileSync(lastOf(dir), whole);
    expect((await ledger.checkpoint()).receipts).toBe(2);
  });

  test('a head record that is removed is written again, with a warning', async () => {
    const { dir, host } = await withLedger();
    remove(headOf(dir));
    const warned = once(process, 'warning');
    await host.run('');
    expect((await warned)[0].message).toContain('head record');
    expect(await check(dir)).toMatchObject({ ok: true, receipts: 1 });
  });

  test('verify passes, from before a ledger gains its head record, and beside pruning', async () => {
    const dir = ledgerOfVersion1();
    let isWriting = true;
    const writing = (async () => {
      const { host } = await withLedger({ record: 'all' }, {}, dir);
      const peer = await host.load({ source: ECHO });
      for (let count = 0; count < 40; count++) await peer.call('echo');
      await host.close();
    })().finally(() => (isWriting = false));
    while (isWriting) {
      const [outcome] = await Promise.all([check(dir), pruneRecordings(dir, new Date())]);
      expect(outcome).toMatchObject({ ok: true });
    }
    await writing;
  });
});

describe('a crash is no loss', () => {
  test('before the head record was written: opening brings it up to date', async () => {
    const dir = ledgerOfVersion1();
    await (await openLedger(dir, { key })).close();
    const behind = readFileSync(headOf(dir));
    const current = readFileSync(headOf(await ledgerOf([1], dir)));
    writeFileSync(headOf(dir), behind);
    expect(await check(dir)).toMatchObject({ ok: true, receipts: 3 });
    await (await openLedger(dir, { key })).close();
    expect(readFileSync(headOf(dir))).toEqual(current);
  });

  test('before the first segment was written', async () => {
    const dir = join(folderWith(), 'ledger');
    await (await openLedger(dir, { key })).close();
    remove(lastOf(dir));
    expect((await failure(check(dir), 'ERR_OPTIONS')).message).toContain('holds no ledger');
    expect(await check(await ledgerOf([1], dir))).toMatchObject({ ok: true, receipts: 1 });
  });
});

describe('a ledger of version 1', () => {
  test.each([
    ['with receipts', Infinity, 3],
    ['that is empty', 1, 1],
  ])(
    '%s keeps its bytes and checkpoints, and needs a head record once written to',
    async (_, kept, receipts) => {
      const dir = ledgerOfVersion1(kept);
      const { checkpoint } = await check(dir);
      const [first] = segmentsOf(dir);
      const bytes = readFileSync(first);
      await ledgerOf([1], dir);
      expect(readFileSync(first).subarray(0, bytes.length)).toEqual(bytes);
      expect(await verifyLedger(dir, { key, checkpoint })).toMatchObject({ ok: true, receipts });
      remove(headOf(dir));
      expect(await check(dir)).toMatchObject({ ok: false, problem: expect.stringContaining('head record') });
    },
  );

  test('gets no head record from the wrong key', async () => {
    const dir = ledgerOfVersion1();
    const before = contentsOf(dir);
    await failure(openLedger(dir, { key: generateKeyPairSync('ed25519').privateKey }), 'ERR_OPTIONS');
    expect(contentsOf(dir)).toEqual(before);
  });
});

test('the sample of version 2 opens, and shows a loss', async () => {
  const sample = 'test/samples/ledger-2';
  const dir = copyOf(join(sample, 'ledger'));
  const options = { key: join(sample, 'key.pub') };
  expect(await verifyLedger(dir, options)).toMatchObject({ ok: true, receipts: 3 });
  remove(lastOf(dir));
  expect(await verifyLedger(dir, options)).toMatchObject({ ok: false, record: 2 });
});

describe('after a loss', () => {
  test('the segment from a backup makes the ledger whole', async () => {
    const dir = await twoSegments();
    const backup = copyOf(dir);
    remove(lastOf(dir));
    await failure(openLedger(dir, { key }), 'ERR_PROTOCOL');
    cpSync(join(backup, 'segments'), join(dir, 'segments'), { recursive: true });
    expect(await check(await ledgerOf([1], dir))).toMatchObject({ ok: true, receipts: 6 });
  });

  test('a new ledger takes its place, and what is left can be read', async () => {
    const dir = await twoSegments();
    const ids = (await receiptsIn(dir)).map(({ id }) => id);
    change(lastOf(dir), (bytes) => bytes.subarray(0, -1));
    const damaged = `${dir}.damaged`;
    renameSync(dir, damaged);
    expect(await check(await ledgerOf([1], dir))).toMatchObject({ ok: true, receipts: 1 });
    expect((await readReceipts(damaged).next()).value.id).toBe(ids[0]);

    const cwd = folderWith({ key: KEY_PEM });
    const commands = [
      ['list', '--json'],
      ['export', ids[2], '--ledger-key', 'key'],
      ['show', ids[4]],
      ['checkpoint'],
    ];
    const [list, exported, ...refused] = await Promise.all(
      commands.map((args) => peerward(['receipts', ...args, '--ledger', damaged], { cwd })),
    );
    const left = ids.slice(0, 3).map((id) => ({ id }));
    expect(records(list.stdout)).toMatchObject([...left, { error: { code: 'ERR_PROTOCOL' } }]);
    expect(exported.code).toBe(0);
    for (const { code, stderr } of [list, ...refused]) {
      expect(code).not.toBe(0);
      expect(stderr).toContain('record 4 was removed or cut off: the head record counts 5 receipts');
    }
  });
});
