import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { hasRegistry, INSTALL_MS, manifest, pack, run } from '../package/support.js';
import { bubblewrapWorks, needs } from '../support/requirements.js';
import { blocksOf, MANUAL } from './pages.js';
import { packagesIn, Reader } from './reader.js';

const pages = MANUAL.filter((page) => blocksOf(page).some(({ language }) => language !== 'text'));
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'peerward-manual-')));
const installed = join(scratch, 'installed');
const PROJECT = '{ "private": true, "type": "module" }';

let isOnline = false;

/** One install serves every page. A package that the pages name gets the version that the other tests use. */
beforeAll(async () => {
  isOnline = hasRegistry();
  if (!isOnline) return;
  const versions = { ...manifest.dependencies, ...manifest.devDependencies };
  const named = new Set(pages.flatMap((page) => packagesIn(blocksOf(page))));
  const packages = [...named].map((name) => (versions[name] ? `${name}@${versions[name]}` : name));
  mkdirSync(installed);
  writeFileSync(join(installed, 'package.json'), PROJECT);
  const args = ['install', '--prefer-offline', '--no-audit', '--no-fund', await pack(scratch), ...packages];
  await run(installed, 'npm', args, INSTALL_MS);
}, INSTALL_MS);

afterAll(() => rmSync(scratch, { recursive: true, force: true }), INSTALL_MS);

test('every guide has examples', () => {
  const guides = MANUAL.filter((page) => page.startsWith('docs/guides/'));
  expect(guides.length).toBeGreaterThan(0);
  expect(pages).toEqual(expect.arrayContaining(guides));
});

test.for(pages)('a reader can follow %s', { timeout: INSTALL_MS }, async (page, context) => {
  needs(context, isOnline, 'the npm registry');
  const blocks = blocksOf(page);
  if (blocks.some(({ code }) => /processGrant\(|--allow-run/.test(code)))
    needs(context, bubblewrapWorks(), 'bubblewrap');
  const folder = mkdtempSync(join(scratch, 'project-'));
  writeFileSync(join(folder, 'package.json'), PROJECT);
  // Hard links make a real `node_modules` quickly. A symbolic link would make each package a linked one.
  await run(folder, 'cp', ['-RlP', join(installed, 'node_modules'), '.']);
  const reader = new Reader(folder);
  onTestFinished(() => reader.stop());

  for (const block of blocks) await reader.follow(block);
  expect([...reader.promises.keys()], 'files that promise output, and that no command ran').toEqual([]);
});
