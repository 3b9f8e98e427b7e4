import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { needs } from '../../support/requirements.js';
import { CLI, folderWith, peerward } from './support.js';

const FILES = {
  'peer/main.ts': `import { tax } from '../lib/index.js';
    import note from './note.md' with { type: 'text' };
    export const total = (net: number) => note + (net + tax);`,
  'peer/note.md': 'EUR ',
  'lib/index.ts': "export * from './tax.js';",
  'lib/tax.ts': 'export const tax = 2;',
};
const BUILD = ['build', 'peer/main.ts', '--root', '.', '-o'];

test('writes a bundle that run accepts, and prints its digest', async () => {
  const cwd = folderWith(FILES);
  const built = await peerward([...BUILD, 'out/total.peer'], { cwd });
  const hash = createHash('sha256').update(readFileSync(join(cwd, 'out/total.peer')));
  const digest = `sha256:${hash.digest('hex')}`;
  expect(built).toEqual({ code: 0, stdout: `${digest}\n`, stderr: '' });
  expect(readdirSync(join(cwd, 'out'))).toEqual(['total.peer']);

  const run = ['run', 'out/total.peer', '--input', '5', '--digest'];
  expect((await peerward([...run, digest], { cwd })).stdout).toBe('"EUR 7"\n');
  expect(await peerward([...run, `sha256:${'0'.repeat(64)}`], { cwd })).toMatchObject({
    code: 1,
    stdout: '',
  });
});

test('replaces an earlier bundle, whatever its name', async () => {
  const cwd = folderWith({ ...FILES, 'out.js': '// peerward bundle 1\n' });
  expect((await peerward([...BUILD, 'out.js'], { cwd })).code).toBe(0);
  expect(readFileSync(join(cwd, 'out.js'), 'utf8')).toContain('tax');
});

test.each([...Object.keys(FILES), 'link.peer'])('does not overwrite the source file %s', async (name) => {
  const cwd = folderWith(FILES);
  symlinkSync('peer/main.ts', join(cwd, 'link.peer'));
  const before = readFileSync(join(cwd, name), 'utf8');
  const { code, stderr } = await peerward([...BUILD, name], { cwd });
  expect(code).toBe(2);
  expect(stderr).toMatch(/source files.*pass another name to -o/);
  expect(readFileSync(join(cwd, name), 'utf8')).toBe(before);
});

test('refuses to write over what is not a file', async () => {
  const { code, stderr } = await peerward([...BUILD, 'lib'], { cwd: folderWith(FILES) });
  expect(code).toBe(2);
  expect(stderr).toMatch(/cannot write "lib": it is not a regular file/);
});

test('a failed build leaves the old file', async () => {
  const cwd = folderWith({ 'bad.js': 'let = ;', 'old.peer': 'old' });
  expect((await peerward(['build', 'bad.js', '-o', 'old.peer'], { cwd })).code).toBe(1);
  expect(readFileSync(join(cwd, 'old.peer'), 'utf8')).toBe('old');
});

test('both commands give warnings in plain words on standard error', async () => {
  const cwd = folderWith({ 'web.js': 'export const get = (url) => url && fetch(url);' });
  const built = await peerward(['build', 'web.js', '-o', 'web.peer', '--json'], { cwd });
  expect(JSON.parse(built.stdout).warnings).toEqual([expect.stringContaining('fetch')]);
  expect(built.stderr).toMatch(/^warning: .*fetch.*\n$/);
  expect((await peerward(['run', 'web.js'], { cwd })).stderr).toMatch(/^warning: .*fetch.*\n$/);
});

test('a disk that fills in mid-write leaves the old bundle', (context) => {
  needs(context, spawnSync('prlimit', ['--version']).status === 0, 'prlimit');
  const cwd = folderWith({ ...FILES, 'old.peer': 'old' });
  const { status, stderr } = spawnSync(
    'prlimit',
    ['--fsize=200', process.execPath, CLI, ...BUILD, 'old.peer'],
    { cwd },
  );
  expect(String(stderr)).toContain('cannot write "old.peer"');
  expect(status).toBe(2);
  expect(readFileSync(join(cwd, 'old.peer'), 'utf8')).toBe('old');
  expect(readdirSync(cwd)).toEqual(['lib', 'old.peer', 'peer']);
});
