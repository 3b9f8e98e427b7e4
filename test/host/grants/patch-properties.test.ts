import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { PeerwardError } from 'peerward';
import { applyPatch } from 'peerward/grants';
import { expect, test } from 'vitest';
import { needs } from '../../support/requirements.js';
import { folderWith } from '../cli/support.js';

const has = (program) => spawnSync(program, ['--version']).status === 0;
const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1', TZ: 'America/Lima' };
const git = (cwd, args, input?) =>
  execFileSync('git', args, { cwd, env, input, encoding: 'utf8', stdio: 'pipe' });

const NAMES = ['a.txt', 'b/c d.txt', 'é"\t.md', 'a/a/run'];
const LINES = [
  '',
  'x',
  'y',
  'long enough to be a rename',
  ' z',
  '-- a/f',
  '++ b/f',
  '@@',
  '```',
  '\\ é',
  '- ',
];

const aLine = fc.constantFrom(...LINES);
const anEdit = fc.record({ at: fc.nat(40), removes: fc.nat(3), adds: fc.array(aLine, { maxLength: 3 }) });
const aFile = fc.record({
  lines: fc.array(aLine, { maxLength: 40, size: 'max' }),
  edits: fc.array(anEdit, { maxLength: 4 }),
  fate: fc.constantFrom('edit', 'edit', 'add', 'delete', 'rename'),
  end: fc.constantFrom('\n', '\n', '\r\n'),
  isEnded: fc.tuple(fc.boolean(), fc.boolean()),
  modes: fc.tuple(fc.constantFrom(0o644, 0o755), fc.constantFrom(0o644, 0o755)),
});

function writeSide(root, files, side) {
  mkdirSync(root, { recursive: true });
  for (const [index, { lines, edits, fate, end, isEnded, modes }] of files.entries()) {
    if (fate === ['add', 'delete'][side]) continue;
    const edited = [...lines];
    for (const { at, removes, adds } of side ? edits : []) edited.splice(at, removes, ...adds);
    const path = join(root, NAMES[index] + (side && fate === 'rename' ? ' moved' : ''));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, edited.join(end) + (isEnded[side] ? end : ''), { mode: modes[side] });
  }
}

function treeOf(root, describe) {
  const names = readdirSync(root, { recursive: true }).filter((name) => statSync(join(root, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, describe(join(root, name))]));
}

const textOf = (path) => readFileSync(path, 'utf8');
const textAndMode = (path) => [textOf(path), statSync(path).mode & 0o100];

test('it gives what git apply gives', async (context) => {
  needs(context, has('git'), 'git');
  const scratch = folderWith();
  const [ours, theirs, next, store] = ['ours', 'theirs', 'next', 'store'].map((name) => join(scratch, name));
  git(scratch, ['init', '--bare', store]);
  const inStore = (folder, ...args) => git(folder, ['--git-dir', store, '--work-tree', folder, ...args]);
  const flags = fc.constantFrom(['-U3'], ['-U1'], ['-U3', '--no-renames']);
  let compared = 0;
  await fc.assert(
    fc.asyncProperty(
      fc.array(aFile, { minLength: 1, maxLength: NAMES.length }),
      flags,
      async (files, chosen) => {
        for (const folder of [ours, theirs, next]) rmSync(folder, { recursive: true, force: true });
        for (const folder of [ours, theirs]) writeSide(folder, files, 0);
        writeSide(next, files, 1);
        inStore(ours, 'add', '--all');
        const before = inStore(ours, 'write-tree').trim();
        inStore(next, 'add', '--all');
        const patch = inStore(next, 'diff', '--cached', ...chosen, before);
        if (patch === '') return;
        git(theirs, ['apply', '--whitespace=nowarn'], patch);
        await applyPatch(ours, { patch });
        expect(treeOf(ours, textAndMode), patch).toEqual(treeOf(theirs, textAndMode));
        compared++;
      },
    ),
  );
  expect(compared).toBeGreaterThan(0);
});

test('it undoes the difference that diff -ruN finds', async (context) => {
  needs(context, has('diff'), 'diff');
  const scratch = folderWith();
  const [old, next] = ['old', 'new'].map((name) => join(scratch, name));
  // Such a diff cannot tell an empty file from none.
  const filled = (root) => Object.entries(treeOf(root, textOf)).filter(([, text]) => text !== '');
  await fc.assert(
    fc.asyncProperty(fc.array(aFile, { minLength: 1, maxLength: NAMES.length }), async (files) => {
      for (const folder of [old, next]) rmSync(folder, { recursive: true, force: true });
      writeSide(old, files, 0);
      writeSide(next, files, 1);
      const patch = spawnSync('diff', ['-ruN', 'old', 'new'], { cwd: scratch, env, encoding: 'utf8' }).stdout;
      if (patch === '') return;
      await applyPatch(old, { patch });
      expect(filled(old), patch).toEqual(filled(next));
    }),
  );
});

test('any text up to the limit is planned or refused, and never breaks the parser', async () => {
  const root = folderWith({ f: 'x\ny\n\nx\n' });
  const pieces = fc.oneof(
    fc.constantFrom(
      '--- a/f\n+++ b/f',
      '--- /dev/null',
      '+++ "b/\\303',
      'diff --git a/f b/f',
      'rename from f',
    ),
    fc.constantFrom('rename to g', 'new mode 100755', '@@ -1,2 +1 @@', '@@ -9999999999 +1 @@', '@@', '@@ x'),
    fc.constantFrom(
      '*** Begin Patch',
      '*** Update File: f',
      '*** Move to: g',
      '*** End of File',
      '*** End Patch',
    ),
    fc.constantFrom(' x', '-y', '+z', '', '\\ No newline', '```', '-- '),
    fc.string({ unit: 'binary' }),
  );
  const repeats = fc.constantFrom(1, 1, 1, 256 * 1024);
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(pieces, repeats), { maxLength: 12 }), async (parts) => {
      const share = Math.floor((256 * 1024) / Math.max(1, parts.length));
      const fill = (line, count) => line.repeat(Math.min(count, Math.floor(share / Buffer.byteLength(line))));
      const patch = parts.map(([piece, count]) => fill(`${piece}\n`, count)).join('');
      const outcome = await applyPatch(root, { patch, dry_run: true }).catch((error) => error);
      if (outcome instanceof Error) expect(outcome).toBeInstanceOf(PeerwardError);
      else expect(outcome.files_touched).not.toEqual([]);
    }),
  );
  expect(treeOf(root, textOf)).toEqual({ f: 'x\ny\n\nx\n' });
});
