import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { createHost } from 'peerward';
import { connect, serve } from 'peerward/gateway';
import { openLedger, verifyLedger } from 'peerward/receipts';
import { expect, test } from 'vitest';
import { failure, ISOLATIONS, testHost } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';
import { ECHO, key, KEY_PEM, ledgerOf, publicKey, receiptsIn, segmentsOf, withLedger } from './support.js';

test.each(ISOLATIONS)(
  'in a %s, every call through any door leaves its receipt, and no payload',
  async (isolation) => {
    const issued = [];
    const admit = ({ tags }) => tags.deny === undefined;
    const { dir, host } = await withLedger({}, { admit, onReceipt: (receipt) => issued.push(receipt) });
    const peer = await host.load({ source: ECHO }, { isolation });
    const tags = JSON.parse('{"__proto__":"kept","order":"1234"}');
    await peer.call('echo', 'a private payload', { tags });
    await failure(peer.call('fail'), 'ERR_THROWN');
    await failure(peer.call('absent'), 'ERR_NO_OPERATION');
    await failure(peer.call('echo', 1n), 'ERR_VALUE');
    await failure(peer.call('echo', 1, { tags: { deny: '' } }), 'ERR_DENIED');
    await failure(peer.call('echo', 1, { signal: AbortSignal.abort() }), 'ERR_ABORTED');
    await host.run('return host.ask(input)', { input: 'a private payload', grants: { ask: (text) => text } });
    const clients = { app: { key: randomBytes(32), operations: ['peer.*'] } };
    await using gateway = await serve({ listen: { port: 0 }, peers: { peer }, clients });
    await using client = connect(gateway.address, { client: 'app', key: clients.app.key });
    await client.call('peer.echo', 'a private payload');

    expect(issued).toHaveLength(8);
    expect(JSON.stringify(await receiptsIn(dir))).toBe(JSON.stringify(issued));
    expect(await verifyLedger(dir, { key: publicKey })).toMatchObject({
      ok: true,
      receipts: 8,
      recordings: 0,
    });
    expect(readdirSync(join(dir, 'bundles'))).toHaveLength(2);
    const files = readdirSync(dir, { recursive: true }).map((name) => join(dir, name));
    for (const file of files.filter((path) => statSync(path).isFile())) {
      expect(readFileSync(file, 'latin1')).not.toContain('private payload');
    }
  },
);

test('a call resolves only once its receipt is in the file, unless awaitFlush is false', async () => {
  for (const awaitFlush of [true, false]) {
    const { dir, host, ledger } = await withLedger({ awaitFlush });
    const { receipt } = await host.run('return 1');
    expect(readFileSync(segmentsOf(dir)[0]).includes(receipt.id)).toBe(awaitFlush);
    expect((await ledger.checkpoint()).receipts).toBe(1);
    await host.run('return 2');
    await host.close();
    expect(await receiptsIn(dir)).toHaveLength(2);
  }
});

test('opening reads the last segment alone, and the chain goes on across them', async () => {
  const dir = await ledgerOf(Array(6).fill(5000));
  const [first, second] = segmentsOf(dir);
  expect(second).toBeDefined();
  const kept = readFileSync(first);
  writeFileSync(first, 'not read');
  await ledgerOf([1], dir);
  writeFileSync(first, kept);
  expect(await verifyLedger(dir, { key })).toMatchObject({ ok: true, receipts: 30_001 });
});

test('a second writer is refused, also through a link, until the last host has closed', async () => {
  const { dir, ledger, host } = await withLedger();
  const second = testHost({ ledger });
  symlinkSync(dir, `${dir}-link`);
  await host.close();
  for (const path of [dir, `${dir}-link`]) {
    expect((await failure(openLedger(path, { key }), 'ERR_BUSY')).message).toContain(
      `process ${process.pid}`,
    );
  }
  await second.run('return 1');
  await second.close();
  expect(() => createHost({ ledger })).toThrow('the ledger is closed');
  await (await openLedger(`${dir}-link`, { key })).close();
});

test('once the ledger is closed under a host, no call runs', async () => {
  const { host, ledger } = await withLedger();
  await ledger.close();
  let hasRun = false;
  await failure(host.run('host.effect()', { grants: { effect: () => (hasRun = true) } }), 'ERR_CLOSED');
  expect(hasRun).toBe(false);
});

test('filters choose by peer, operation, status, time and tag', async () => {
  const { dir, host } = await withLedger();
  const peer = await host.load({ source: ECHO }, { name: 'shop' });
  const { receipt } = await peer.call('echo', 1, { tags: { order: '1' } });
  await failure(peer.call('fail'), 'ERR_THROWN');
  await host.run('', { tags: { order: '2' } });
  const made = new Date(receipt.startedAt);
  const filters = [
    [{ peer: 'shop' }, 2],
    [{ peer: peer.digest.slice(0, 20), status: 'succeeded' }, 1],
    [{ operation: 'fail' }, 1],
    [{ tags: { order: '2' } }, 1],
    [{ since: made }, 3],
    [{ until: made }, 0],
  ];
  for (const [filter, count] of filters) expect(await receiptsIn(dir, filter)).toHaveLength(count);
});

test('a key may be PEM as people keep it, and a wrong one is refused without being shown', async () => {
  const dir = await ledgerOf([1]);
  const files = folderWith({ saved: `\uFEFF${KEY_PEM.replaceAll('\n', '\r\n')}\r\n` });
  for (const given of [KEY_PEM, Buffer.from(KEY_PEM), join(files, 'saved')]) {
    await (await openLedger(dir, { key: given })).close();
  }
  const body = KEY_PEM.split('\n')[1];
  const wrong = [
    [generateKeyPairSync('ed25519').privateKey, 'signed by another key'],
    [generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey, 'not an Ed25519 key'],
    [publicKey, 'is a public key'],
    [body, 'not PEM'],
    [randomBytes(32), 'keygen --signing'],
    [undefined, 'key must be'],
  ];
  for (const [given, reason] of wrong) {
    const { message } = await failure(openLedger(dir, { key: given }), 'ERR_OPTIONS');
    expect(message).toContain(reason);
    expect(message).not.toContain(body);
  }
  expect(() => createHost({ ledger: openLedger })).toThrow('await openLedger');
  await failure(testHost().run('', { record: 'all' }), 'ERR_OPTIONS');
});

test.each(['none', 'all'])(
  'with record %s, calls fail while the folder is away, and nothing takes its place',
  async (record) => {
    const { dir, host, ledger } = await withLedger({ record });
    const peer = await host.load({ source: ECHO });
    await peer.call('echo');
    renameSync(dir, `${dir}.old`);
    expect((await failure(peer.call('echo'), 'ERR_CRASHED')).message).toContain('moved or removed');
    expect(existsSync(dir)).toBe(false);
    renameSync(`${dir}.old`, dir);
    await ledger.checkpoint();
    await peer.call('echo');
    expect(await verifyLedger(dir)).toMatchObject({ ok: true, receipts: 3, prunedRecordings: 0 });
  },
);

test('a ledger that has lost every segment is damaged, and is not started anew', async () => {
  const dir = await ledgerOf([1]);
  rmSync(join(dir, 'segments'), { recursive: true });
  expect(await verifyLedger(dir)).toMatchObject({ ok: false, record: 1 });
  await failure(openLedger(dir, { key }), 'ERR_PROTOCOL');
});

test('a verdict says what the ledger was held to', async () => {
  const dir = await ledgerOf([1]);
  const { heldTo, checkpoint } = await verifyLedger(dir, { key: undefined });
  expect(heldTo).toBe('itself');
  expect((await verifyLedger(dir, { checkpoint })).heldTo).toBe('checkpoint');
  expect((await verifyLedger(dir, { key, checkpoint })).heldTo).toBe('key');
});

test('a writer that stores a changed bundle again keeps the changed one, and warns', async () => {
  const dir = await ledgerOf([1]);
  const file = join(dir, 'bundles', readdirSync(join(dir, 'bundles'))[0]);
  writeFileSync(file, 'changed');
  const warned = once(process, 'warning');
  await ledgerOf([1], dir);
  expect((await warned)[0].message).toContain('a bundle in the ledger was changed');
  expect(readFileSync(`${file}.changed`, 'utf8')).toBe('changed');
  expect((await verifyLedger(dir)).ok).toBe(true);
});
