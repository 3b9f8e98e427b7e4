import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { openLedger, verifyLedger } from 'peerward/receipts';
import { expect, onTestFinished, test, vi } from 'vitest';
import { failure } from '../../support/hosts.js';
import { needs } from '../../support/requirements.js';
import { folderWith } from '../cli/support.js';
import { key, KEY_PEM, receiptsIn } from './support.js';

const CHILD = 'test/host/receipts/writer-child.js';

function startWriter(folder, inFlight, wrapper = []) {
  const [program, ...args] = [
    ...wrapper,
    process.execPath,
    CHILD,
    join(folder, 'ledger'),
    join(folder, 'key'),
    inFlight,
  ];
  const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'ignore'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const lines = [];
  const reader = createInterface(child.stdout).on('line', (line) => lines.push(JSON.parse(line)));
  const all = (field) => lines.flatMap((line) => line[field] ?? []);
  const until = (isReady) => vi.waitUntil(isReady, { timeout: 30_000, interval: 3 });
  const kill = () => (child.kill('SIGKILL'), Promise.all([once(reader, 'close'), once(child, 'exit')]));
  return { child, all, until, kill };
}

async function expectStored(dir, ids) {
  expect(await verifyLedger(dir, { key })).toMatchObject({ ok: true });
  const stored = (await receiptsIn(dir)).map(({ id }) => id);
  const unique = new Set(stored);
  expect(unique.size).toBe(stored.length);
  expect(ids.filter((id) => !unique.has(id))).toEqual([]);
  return stored;
}

test('killed again and again, it keeps a receipt of every call that had an effect, and its lock blocks no restart', async () => {
  const folder = folderWith({ key: KEY_PEM });
  const [acknowledged, ran] = [[], []];
  for (const count of [1, 30, 100, 250, 7, 500]) {
    const writer = startWriter(folder, 32);
    await writer.until(() => writer.all('acknowledged').length >= count);
    if (count === 1) await failure(openLedger(join(folder, 'ledger'), { key }), 'ERR_BUSY');
    await writer.kill();
    acknowledged.push(...writer.all('acknowledged'));
    const stored = await expectStored(join(folder, 'ledger'), acknowledged);
    const counted = Number(readFileSync(join(folder, 'ledger/head')).readBigUInt64BE(32));
    expect(stored.slice(counted).filter((id) => acknowledged.includes(id))).toEqual([]);
    ran.push(...writer.all('ran'));
  }
  await (await openLedger(join(folder, 'ledger'), { key })).close();
  await expectStored(join(folder, 'ledger'), ran);
});

test('with a full disk no call starts, and with room again all that ran is stored', async (context) => {
  needs(context, spawnSync('prlimit', ['--version']).status === 0, 'prlimit');
  const folder = folderWith({ key: KEY_PEM });
  const writer = startWriter(folder, 4, ['prlimit', '--fsize=20000:unlimited']);
  const refusals = () =>
    writer.all('message').filter((message) => message.startsWith('the call was not run'));
  // The notes may fill up first, but writing them again makes room.
  const segment = join(folder, 'ledger/segments/0000000000000001.seg');
  await writer.until(() => statSync(segment, { throwIfNoEntry: false })?.size === 20_000);
  const earlier = refusals().length;
  await writer.until(() => refusals().length >= earlier + 20);
  const [ran, acknowledged] = [writer.all('ran'), writer.all('acknowledged')];
  await writer.until(() => refusals().length >= earlier + 100);
  expect(writer.all('ran')).toEqual(ran);
  expect(new Set(writer.all('code'))).toEqual(new Set(['ERR_LIMIT']));
  expect(writer.all('message')[0]).toMatch(
    /(receipt is not stored|before its first grant): the ledger's disk is full/,
  );
  await expectStored(join(folder, 'ledger'), acknowledged);

  execFileSync('prlimit', ['--pid', String(writer.child.pid), '--fsize=unlimited']);
  await writer.until(() => writer.all('acknowledged').length > acknowledged.length);
  await writer.kill();
  await expectStored(join(folder, 'ledger'), ran);
});
