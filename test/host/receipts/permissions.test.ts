import { chmodSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openLedger } from 'peerward/receipts';
import { expect, test } from 'vitest';
import { folderWith } from '../cli/support.js';
import { key, ledgerOf, ledgerOfVersion1, withLedger } from './support.js';

const modeOf = (path) => statSync(path).mode & 0o777;

function privatePathsIn(dir) {
  const names = readdirSync(dir, { recursive: true }).filter((name) => /^(bundles|recordings)/.test(name));
  return names.map((name) => join(dir, name));
}

function expectOwnerOnly(paths, count) {
  expect(paths).toHaveLength(count);
  for (const path of paths) expect(modeOf(path), path).toBe(statSync(path).isDirectory() ? 0o700 : 0o600);
}

test("a new ledger's bundles and recordings are for its owner only", async () => {
  const { dir, host } = await withLedger({ record: 'all' });
  await host.run('return "private"');
  expectOwnerOnly(privatePathsIn(dir), 5);
});

test('so are a changed bundle that is set aside, and the one that takes its place', async () => {
  const dir = await ledgerOf([1]);
  const [, bundle] = privatePathsIn(dir);
  writeFileSync(bundle, 'changed');
  chmodSync(bundle, 0o644);
  await ledgerOf([1], dir);
  expectOwnerOnly(privatePathsIn(dir), 3);
});

test('opening closes those of an existing ledger to others, and follows no link', async () => {
  const dir = ledgerOfVersion1();
  const paths = privatePathsIn(dir);
  const outside = join(folderWith({ outside: '' }), 'outside');
  for (const path of [...paths, outside]) chmodSync(path, 0o755);
  symlinkSync(outside, join(dir, 'bundles/link.peer'));
  await (await openLedger(dir, { key })).close();
  expectOwnerOnly(paths, 6);
  expect(modeOf(outside)).toBe(0o755);
});
