import { applyPatch } from 'peerward/grants';
import { expect, test } from 'vitest';
import { add, AFTER, BEFORE, block, FILES, PATCH, treeOf, update } from '../grants/workspace-support.js';
import { folderWith, peerward, utf16 } from './support.js';

test('applies a file as Windows saves it to --root, and lists what changed', async () => {
  const root = folderWith(FILES);
  const cwd = folderWith({ 'fix.patch': `\uFEFF${PATCH.replaceAll('\n', '\r\n')}` });
  const { code, stdout } = await peerward(['patch', 'fix.patch', '--root', root], { cwd });
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /^update +a\.txt\ndelete +old\/b\.txt\nrename +c\.txt.*d\.txt\nadd +new\/deep\/e\.txt\n$/,
  );
  expect(treeOf(root)).toEqual(AFTER);
});

test('a dry run from standard input prints the result as JSON, and writes nothing', async () => {
  const cwd = folderWith(FILES);
  const { code, stdout } = await peerward(['patch', '-', '--dry-run', '--json'], { cwd, stdin: PATCH });
  expect([code, treeOf(cwd)]).toEqual([0, BEFORE]);
  expect(JSON.parse(stdout)).toEqual(await applyPatch(cwd, { patch: PATCH }));
});

test.each([
  ['a missing file', ['none.patch'], '', 2, 'does not exist'],
  ['a missing root', ['-', '--root', 'none'], PATCH, 2, 'name a folder'],
  ['an empty patch', ['-'], '', 1, 'changes no file'],
  ['UTF-16', ['-'], utf16(PATCH), 2, 'save it as UTF-8'],
  ['a hunk that does not fit', ['-'], block(update('a.txt', 'other', 'x')), 1, '"a.txt"'],
  ['a path outside', ['-'], block(add('../x')), 1, 'contains ".."'],
  ['a patch that is too large', ['-'], block(add('x', 'x'.repeat(300_000))), 1, 'split it'],
])('refuses %s', async (_, args, stdin, expected, message) => {
  const cwd = folderWith(FILES);
  const { code, stdout, stderr } = await peerward(['patch', ...args], { cwd, stdin });
  expect({ code, stdout, stderr }).toEqual({
    code: expected,
    stdout: '',
    stderr: expect.stringContaining(message),
  });
  expect(treeOf(cwd)).toEqual(BEFORE);
});
