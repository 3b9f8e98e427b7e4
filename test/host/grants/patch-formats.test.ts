import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'peerward/grants';
import { describe, expect, test } from 'vitest';
import { failure } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';

const FENCE = '```';
const ABC = { 'f.txt': 'a\nb\nc\n' };
const ABC_AFTER = { 'f.txt': 'a\nB\nc\n' };
const TWICE = { 'f.txt': 'def one():\n  x\n  end\ndef two(y):\n  x\n  end\n' };
const SECOND_CHANGED = { 'f.txt': 'def one():\n  x\n  end\ndef two(y):\n  z\n  end\n' };
const HUNK = '@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n';

const unified = (hunks) => `--- a/f.txt\n+++ b/f.txt\n${hunks}`;
const agent = (body) => `*** Begin Patch\n${body}*** End Patch\n`;
const update = (hunks) => agent(`*** Update File: f.txt\n${hunks}`);

function filesIn(root) {
  const names = readdirSync(root, { recursive: true }).filter((name) => statSync(join(root, name)).isFile());
  return Object.fromEntries(names.map((name) => [name, readFileSync(join(root, name), 'utf8')]));
}

describe.each([
  ['as written', (patch) => patch],
  ['with a byte order mark and CRLF', (patch) => `\uFEFF${patch.replaceAll('\n', '\r\n')}`],
  [
    'with no last newline, unless it ends in an added line',
    (patch) => (/\n\+.*\n$/.test(patch) ? patch : patch.slice(0, -1)),
  ],
  ['in a fence, with prose', (patch) => `Here:\n\n${FENCE}diff\n${patch}${FENCE}\n\n- Fixed it\n+ more\n`],
])('a patch %s', (_form, save) => {
  test.each([
    ['a plain diff', ABC, unified(HUNK), ABC_AFTER],
    ['no prefix', ABC, `--- f.txt\n+++ f.txt\n${HUNK}`, ABC_AFTER],
    [
      'a backup as the old name',
      ABC,
      `--- f.txt.orig\t2020-01-01\n+++ f.txt\t2020-01-02\n${HUNK}`,
      ABC_AFTER,
    ],
    ['an old name that is not here', ABC, `--- old.txt\n+++ f.txt\n${HUNK}`, ABC_AFTER],
    [
      'an old name that is here',
      { ...ABC, 's/f.txt': 'a\nb\nc\n' },
      `--- s/f.txt\n+++ t/f.txt\n${HUNK}`,
      { ...ABC, 's/f.txt': 'a\nB\nc\n' },
    ],
    ['an old folder outside', ABC, `--- ../old/f.txt\n+++ ./f.txt\n${HUNK}`, ABC_AFTER],
    ['numbers in an update', ABC, update(HUNK), ABC_AFTER],
    ['wrong line numbers', ABC, unified(HUNK.replace('-1,3 +1,3', '-40,3 +40,3')), ABC_AFTER],
    ['counts too low', ABC, unified(HUNK.replace('-1,3 +1,3', '-1,1 +1,1')), ABC_AFTER],
    ['no numbers', ABC, unified(HUNK.replace('-1,3 +1,3', '...')), ABC_AFTER],
    [
      'counts too high, before another file',
      ABC,
      `${unified(HUNK.replace('-1,3 +1,3', '-1,4 +1,4'))}--- /dev/null\n+++ b/n\n@@ -0,0 +1 @@\n+n\n`,
      { ...ABC_AFTER, n: 'n\n' },
    ],
    [
      'an empty context line',
      { 'f.txt': 'a\n\nb\n' },
      unified('@@ -1,3 +1,3 @@\n a\n\n-b\n+B\n\n'),
      { 'f.txt': 'a\n\nB\n' },
    ],
    ['hunks out of order', ABC, unified('@@\n-c\n+C\n@@\n-a\n+A\n'), { 'f.txt': 'A\nb\nC\n' }],
    ['the nearer of two places', TWICE, unified('@@ -7 +7 @@\n-  x\n+  z\n'), SECOND_CHANGED],
    [
      'an anchor after wrong numbers',
      TWICE,
      unified('@@ -1 +1 @@ def two(y):\n-  x\n+  z\n'),
      SECOND_CHANGED,
    ],
    ['an unknown anchor after numbers', TWICE, unified('@@ -7 +7 @@ gone\n-  x\n+  z\n'), SECOND_CHANGED],
    [
      'an anchor that is in the hunk',
      TWICE,
      unified('@@ -1,2 +1,2 @@ end\n-  x\n+  z\n   end\n'),
      { 'f.txt': TWICE['f.txt'].replace('x', 'z') },
    ],
    ...['    2026-01-01 10:00:00.000000000 +0000', ' (new file)'].map((remark) => [
      `a name followed by "${remark}"`,
      {},
      `--- /dev/null\n+++ b/n 1.txt${remark}\n@@ -0,0 +1 @@\n+n\n`,
      { 'n 1.txt': 'n\n' },
    ]),
    ['a name that ends so, with a tab', {}, '--- /dev/null\n+++ b/n (new)\t\n@@\n+n\n', { 'n (new)': 'n\n' }],
    [
      'names in backticks and quotes',
      {},
      agent('*** Add File: `n`\n+n\n*** Add File: "m m"\n+m\n'),
      { n: 'n\n', 'm m': 'm\n' },
    ],
    ['a new file with no /dev/null', {}, unified('@@ -0,0 +1 @@\n+a\n'), { 'f.txt': 'a\n' }],
    ['a mail', ABC, `Subject: x\n\n- why\n---\n f.txt | 2 +-\n\n${unified(HUNK)}-- \n2.39.5\n\n`, ABC_AFTER],
    ['an update', ABC, update('@@\n a\n-b\n+B\n'), ABC_AFTER],
    ['an update with no @@', ABC, update('-b\n+B\n'), ABC_AFTER],
    ['an anchor', TWICE, update('@@ def two\n-  x\n+  z\n'), SECOND_CHANGED],
    ['two anchors', TWICE, update('@@ def two(y):\n@@ x\n-  x\n+  z\n'), SECOND_CHANGED],
    ['End of File', TWICE, update('@@\n-  x\n+  z\n   end\n*** End of File\n'), SECOND_CHANGED],
    ['lines under an anchor', ABC, update('@@ a\n+x\n'), { 'f.txt': 'a\nx\nb\nc\n' }],
    ['lines with no place', ABC, update('@@\n+x\n'), { 'f.txt': 'a\nb\nc\nx\n' }],
    [
      'add, move and delete',
      { ...ABC, old: 'x' },
      agent(
        '*** Add File: d/n\n+1\n\n+2\n*** Update File: f.txt\n*** Move to: e/g\n-b\n+B\n*** delete file: old\n',
      ),
      { 'd/n': '1\n\n2\n', 'e/g': 'a\nB\nc\n' },
    ],
    [
      'CRLF and a mark in the file',
      { 'f.txt': '\uFEFFa\r\nb\r\n' },
      update('-a\n+A\n+x\n'),
      { 'f.txt': '\uFEFFA\r\nx\r\nb\r\n' },
    ],
    ['mixed line ends', { 'f.txt': 'a\nb\r\nc\n' }, unified(HUNK), { 'f.txt': 'a\nB\r\nc\n' }],
    ['a file with no last newline', { 'f.txt': 'a\r\nb' }, update(' b\n+c\n'), { 'f.txt': 'a\r\nb\r\nc' }],
  ])('%s', async (_name, before, patch, after) => {
    const root = folderWith(before);
    await applyPatch(root, { patch: save(patch) });
    expect(filesIn(root)).toEqual(after);
  });
});

test('a list after a whole hunk is prose, unless a fence or a hunk follows it', async () => {
  const before = { 'f.txt': 'a\nb\nc\n\n Done\ne\n' };
  const patch = unified(`${HUNK}\n- Done\n`);
  for (const [ending, after] of [
    ['- `b` is now `B`\n', 'a\nB\nc\n\n Done\ne\n'],
    [FENCE, 'a\nB\nc\n\ne\n'],
    ['@@\n-e\n', 'a\nB\nc\n\n'],
  ]) {
    const root = folderWith(before);
    await applyPatch(root, { patch: patch + ending });
    expect(filesIn(root)).toEqual({ 'f.txt': after });
  }
});

test.each([
  [{ 'f.txt': 'a\nb\nc\n\nd\n' }, unified(`${HUNK}\n+ Run the tests\n`), 'line 9 of the patch may be prose'],
  [ABC_AFTER, unified(HUNK), 'seems to be applied already'],
  [{ 'f.txt': 'x\na\nb \nc\n' }, unified(HUNK), 'line 3 of the file has different whitespace'],
  [{ 'f.txt': 'a\nb\nd\n' }, unified(HUNK), 'its line 4 is not in the file'],
  [TWICE, unified('@@ -6 +6 @@ def one():\n-  x\n+  z\n'), 'several places, such as lines 2 and 5'],
  [ABC, `diff --git a/o/f.txt b/n/f.txt\nindex 1..2\n--- a/o/f.txt\n+++ b/n/f.txt\n${HUNK}`, '--no-index'],
  [ABC, unified(`${HUNK}@@ -9 +9 @@\n-z\n+Z\n`), 'hunk 2 of "f.txt" fits nowhere'],
  [ABC, update('- b\n+B\n'), 'hunk 1 of "f.txt" fits nowhere'],
  [TWICE, update('-  x\n+  z\n'), 'hunk 1 of "f.txt" fits in several places, such as lines 2 and 5'],
  [TWICE, update('@@ def\n-  x\n+  z\n'), 'fits in several places'],
  [ABC, unified('@@\n+x\n'), 'fits in several places'],
  [{ 'f.txt': 'x\ny\nx\n' }, unified('@@ -2 +2 @@\n-x\n+z\n'), 'fits in several places'],
  [ABC, unified(HUNK + HUNK), 'overlaps hunk 1'],
  [ABC, unified('@@ -1,3 +1,3 @@\n-a\n+A\nb\n-c\n+C\n'), 'line 6 of the patch is inside a hunk'],
  [ABC, '--- /dev/null\n+++ b/n\n@@ -0,0 +1,2 @@\n+f {\n}\n', 'line 5 of the patch is inside a hunk'],
  [ABC, `${FENCE}diff\n${unified(HUNK)}${FENCE}\n${FENCE}diff\n-c\n+C\n${FENCE}`, 'without a file header'],
  [ABC, update('@@ c\n-a\n+A\n'), 'fits nowhere under its @@ line'],
  [ABC, update('@@ absent\n-a\n+A\n'), 'fits nowhere under its @@ line'],
  [ABC, agent('*** Add File: src\\n.js\n+x\n'), 'backslash'],
  [ABC, update('a\n-b\n'), 'line 3 of the patch is inside a hunk'],
  [ABC, agent('*** Add File: n\nplain\n'), 'must start with "+"'],
  [ABC, '*** Begin Patch\n*** Delete File: f.txt\n', 'cut short'],
  [ABC, update(''), 'no hunk for "f.txt"'],
  [ABC, HUNK, 'without a file header'],
  [ABC, 'Nothing to do.', 'changes no file'],
  [ABC, `${unified(HUNK)}Binary files a/x and b/x differ\n`, 'binary'],
  [ABC, `${unified(HUNK)}Only in b: x\n`, '-ruN'],
  [ABC, 'diff --git a/l b/l\nnew file mode 120000\n', 'symbolic link'],
  [ABC, 'diff --git a/f.txt b/g\ncopy from f.txt\ncopy to g\n', 'copies'],
  [ABC, '--- a/f.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n', 'does not show'],
])('refusal %#', async (before, patch, reason) => {
  const root = folderWith(before);
  expect((await failure(applyPatch(root, { patch }), 'ERR_OPTIONS')).message).toContain(reason);
  expect(filesIn(root)).toEqual(before);
});

test('a search that would be quadratic is refused, at ten times the limits too', async () => {
  const root = folderWith({ 'f.txt': 'aaaaaaaaa\n'.repeat(2_000_000) });
  const patch = update(`${' aaaaaaaaa\n'.repeat(200_000)}+b\n`);
  const limits = { fileBytes: 21_000_000, patchBytes: 2_600_000 };
  const { message } = await failure(applyPatch(root, { patch, dry_run: true }, { limits }), 'ERR_LIMIT');
  expect(message).toContain('repeats its lines');
});

test('thousands of hunks with no numbers find their places in a file at the limit', async () => {
  const lines = Array.from({ length: 180_000 }, (_, at) => `line ${at}\n`);
  const root = folderWith({ 'f.txt': lines.join('') });
  const hunks = lines.filter((_, at) => at % 12 === 0).map((line) => `@@\n-${line}`);
  await applyPatch(root, { patch: update(hunks.join('')) });
  expect(filesIn(root)['f.txt'] === lines.filter((_, at) => at % 12 !== 0).join('')).toBe(true);
});
