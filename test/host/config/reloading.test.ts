import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect, test } from 'vitest';
import { folderWith } from '../cli/support.js';

test.each([
  ['grants.mjs', 'export const next'],
  ['grants.cjs', 'exports.next'],
])('%s is imported again once it has changed, and keeps its state until then', (name, start) => {
  const folder = folderWith();
  const outfile = join(folder, 'program.mjs');
  const entryPoints = ['test/host/config/reload-modules.ts'];
  buildSync({ entryPoints, outfile, bundle: true, format: 'esm', platform: 'node' });
  const printed = execFileSync(process.execPath, [outfile, join(folder, name), start], { encoding: 'utf8' });
  expect(JSON.parse(printed)).toEqual([1, 2, 'ERR_OPTIONS', 3, 4]);
});
