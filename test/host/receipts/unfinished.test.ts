import { spawn } from 'node:child_process';
import { createHash, createHmac, hkdfSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { openLedger, verifyLedger } from 'peerward/receipts';
import { expect, onTestFinished, test, vi } from 'vitest';
import { failure } from '../../support/hosts.js';
import { folderWith, peerward } from '../cli/support.js';
import { key, KEY_PEM, ledgerOf, ledgerOfVersion1, receiptsIn, segmentsOf, withLedger } from './support.js';

const SOURCE = 'export const pay = (input, host) => host.pay(input); export const echo = (input) => input;';
const FIRST_NOTES = 'notes/0000000000000001.notes';

/** A host whose `hang` starts a call that pays and stays running. */
async function paying(options = {}, existing?: string) {
  const opened = await withLedger(options, {}, existing);
  const paid = [];
  const pay = (input, { callId }) => (paid.push(callId), input === 'hang' ? new Promise(() => {}) : null);
  const peer = await opened.host.load(
    { source: SOURCE },
    { grants: { pay }, limits: { timeoutMs: 600_000 } },
  );
  const ending = new AbortController();
  onTestFinished(() => ending.abort());
  async function hang() {
    const before = paid.length;
    peer.call('pay', 'hang', { signal: ending.signal }).catch(() => undefined);
    await vi.waitUntil(() => paid.length > before, { timeout: 60_000, interval: 2 });
    return paid.at(-1);
  }
  return { ...opened, peer, paid, hang };
}

/** The folder as a kill would leave it now. */
function copyOf(dir) {
  const copy = join(folderWith(), 'ledger');
  cpSync(dir, copy, { recursive: true, filter: (path) => path !== join(dir, 'lock') });
  return copy;
}

/** Opens the ledger again, and gives the ids of its receipts with an unknown outcome. */
async function recovered(dir) {
  await (await openLedger(dir, { key })).close();
  const receipts = await receiptsIn(dir);
  expect(await verifyLedger(dir, { key })).toMatchObject({ ok: true, receipts: receipts.length });
  expect(new Set(receipts.map(({ id }) => id)).size).toBe(receipts.length);
  expect(notesIn(dir)).toEqual([]);
  return receipts.filter(({ outcome }) => outcome === 'unknown').map(({ id }) => id);
}

const notesIn = (dir) => (existsSync(join(dir, 'notes')) ? readdirSync(join(dir, 'notes')) : []);

test('a process that pays and is then killed leaves one receipt, which says that the outcome is unknown', async () => {
  const folder = folderWith({ key: KEY_PEM });
  const dir = join(folder, 'ledger');
  const child = spawn(process.execPath, ['test/host/receipts/paying-child.js', dir, join(folder, 'key')]);
  const [id, [, signal]] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  expect(signal).toBe('SIGKILL');
  expect(await verifyLedger(dir, { key })).toMatchObject({ ok: true, receipts: 0, tornBytes: 0 });
  expect(readFileSync(join(dir, FIRST_NOTES), 'utf8')).not.toContain('card');

  const warned = once(process, 'warning');
  expect(await recovered(dir)).toEqual([id]);
  expect((await warned)[0].message).toContain('left 1 call unfinished');
  expect(await recovered(dir)).toEqual([id]);
  const inputDigest = `sha256:${createHash('sha256').update('"card 4242"').digest('hex')}`;
  expect(await receiptsIn(dir)).toMatchObject([
    {
      status: 'failed',
      errorCode: 'ERR_CRASHED',
      tags: { order: '1234' },
      grants: [{ name: 'pay', inputDigest, outcome: 'unknown' }],
    },
  ]);

  const [list, show] = await Promise.all([
    peerward(['receipts', 'list', '--ledger', dir]),
    peerward(['receipts', 'show', id, '--ledger', dir]),
  ]);
  expect(list.stdout).toMatch(/refund +outcome unknown +- +no +order=1234/);
  expect(show.stderr).toContain('the outcome of this call is unknown');
  expect(JSON.parse(show.stdout)).toMatchObject({ id, outcome: 'unknown' });
});

test('only a call that uses a grant is noted, and closing leaves no note', async () => {
  const { dir, host, ledger, peer } = await paying();
  await peer.call('echo');
  expect(notesIn(dir)).toEqual([]);
  await peer.call('pay');
  expect(notesIn(dir)).toHaveLength(1);
  expect((await ledger.checkpoint()).receipts).toBe(2);
  expect(await recovered(copyOf(dir))).toEqual([]);
  await host.close();
  expect(notesIn(dir)).toEqual([]);
});

test('a recovery that is cut off at any point is finished by the next, with no receipt twice', async () => {
  const { dir, hang, peer } = await paying();
  const ids = [await hang(), await hang()];
  await peer.call('pay');
  const done = copyOf(dir);
  expect(await recovered(done)).toEqual(ids);
  const [before, after] = [dir, done].map((each) => readFileSync(segmentsOf(each)[0]));
  for (const length of [before.length + 30, after.length - 200, after.length - 1, after.length]) {
    const cut = copyOf(dir);
    writeFileSync(segmentsOf(cut)[0], after.subarray(0, length));
    expect(await recovered(cut)).toEqual(ids);
  }
});

test('a call whose own receipt was torn gets one, and a torn note gets none', async () => {
  const { dir, peer } = await paying();
  const head = readFileSync(join(dir, 'head'));
  const { receipt } = await peer.call('pay');
  const copy = copyOf(dir);
  writeFileSync(join(copy, 'head'), head);
  truncateSync(segmentsOf(copy)[0], readFileSync(segmentsOf(copy)[0]).length - 10);
  appendFileSync(join(copy, FIRST_NOTES), readFileSync(join(copy, FIRST_NOTES)).subarray(0, 100));
  expect(await recovered(copy)).toEqual([receipt.id]);
  expect(readdirSync(join(copy, 'torn'))).toEqual([expect.stringContaining('.seg')]);
});

test('an unfinished note follows the segments, and a finished one is dropped and cannot be brought back', async () => {
  const { dir, hang, peer } = await paying();
  const id = await hang();
  await peer.call('pay');
  const old = readFileSync(join(dir, FIRST_NOTES));
  const tags = Object.fromEntries(Array.from({ length: 16 }, (_, index) => [`t${index}`, 'x'.repeat(250)]));
  const refuse = () => peer.call('absent', null, { tags }).catch(() => undefined);
  while (segmentsOf(dir).length < 3) await Promise.all(Array.from({ length: 200 }, refuse));
  const [name, ...others] = notesIn(dir);
  expect(others).toEqual([]);
  expect(readFileSync(join(dir, 'notes', name), 'utf8').match(/\n/g)).toHaveLength(1);

  const copy = copyOf(dir);
  // As kills just before and just after a new segment was started would leave them.
  writeFileSync(join(copy, FIRST_NOTES), old);
  writeFileSync(join(copy, 'notes/0000000099999999.notes'), old);
  appendFileSync(join(copy, 'notes', name), old);
  expect(await recovered(copy)).toEqual([id]);
});

test.each([1, Infinity])('a ledger of version 1 with %d records takes notes', async (records) => {
  const { dir, hang, peer } = await paying({}, ledgerOfVersion1(records));
  const id = await hang();
  expect(await recovered(copyOf(dir))).toEqual([id]);
  await peer.call('pay');
  expect(await recovered(copyOf(dir))).toEqual([id]);
});

test('a note that is changed in any way gets no receipt, and the next one still does', async () => {
  const { dir, hang } = await paying();
  const [, second] = [await hang(), await hang()];
  const notes = readFileSync(join(dir, FIRST_NOTES));
  const changes = fc.tuple(fc.nat(notes.indexOf('\n') - 1), fc.integer({ min: 1, max: 255 }));
  const property = fc.asyncProperty(changes, async ([offset, bits]) => {
    const [copy, changed] = [copyOf(dir), Buffer.from(notes)];
    changed[offset] ^= bits;
    writeFileSync(join(copy, FIRST_NOTES), changed);
    expect(await recovered(copy)).toEqual([second]);
    expect((await verifyLedger(copy)).tornFiles).toHaveLength(1);
  });
  await fc.assert(property, { seed: 1, numRuns: 12, examples: [[[0, 1]], [[64, 1]], [[75, 1]]] });
});

test('a note made by docs/internals/ledger-format.md counts only with this key and for this ledger', async () => {
  const dir = await ledgerOf([1]);
  const [receipt] = await receiptsIn(dir);
  const { ledger } = (await verifyLedger(dir)).checkpoint;
  const { d, x } = key.export({ format: 'jwk' });
  const lineOf = (id, seed, ledgerId) => {
    const info = `peerward notes 1\n${ledgerId}\n1\n`;
    const macKey = Buffer.from(hkdfSync('sha256', Buffer.from(seed, 'base64url'), '', info, 32));
    const json = JSON.stringify({ ...receipt, id });
    return `${createHmac('sha256', macKey).update(json).digest('hex')} ${json}\n`;
  };
  const id = randomUUID();
  const lines = [
    lineOf(randomUUID(), x, ledger),
    lineOf(randomUUID(), d, '0'.repeat(32)),
    lineOf(id, d, ledger),
  ];
  mkdirSync(join(dir, 'notes'));
  writeFileSync(join(dir, FIRST_NOTES), lines.join(''));
  expect(await recovered(dir)).toEqual([id]);
});

test('no grant runs while its note cannot be written, and notes that were removed are written again', async () => {
  const { dir, hang, ledger, paid, peer } = await paying();
  const id = await hang();
  rmSync(join(dir, 'notes'), { recursive: true });
  writeFileSync(join(dir, 'notes'), '');
  const error = await failure(peer.call('pay'), 'ERR_CRASHED');
  expect(error.fault).toBe('host');
  expect(paid).toEqual([id]);
  rmSync(join(dir, 'notes'));
  await vi.waitFor(() => ledger.checkpoint(), { timeout: 60_000 });
  expect(await recovered(copyOf(dir))).toEqual([id]);
  expect(await receiptsIn(dir)).toMatchObject([{ id: error.receipt.id, grants: [] }]);
});

test('with awaitFlush: false a running call is noted too, and closing the ledger under it keeps the note', async () => {
  const { dir, hang, ledger, peer } = await paying({ awaitFlush: false });
  const id = await hang();
  await Promise.all(Array.from({ length: 20 }, () => peer.call('pay')));
  await ledger.close();
  expect(await recovered(dir)).toEqual([id]);
});
