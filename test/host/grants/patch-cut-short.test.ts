import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PeerwardError } from 'peerward';
import { applyPatch } from 'peerward/grants';
import { describe, expect, test } from 'vitest';
import { failure } from '../../support/hosts.js';
import { needs } from '../../support/requirements.js';
import { folderWith } from '../cli/support.js';
import { add, block, move, sha256, treeOf, update } from './workspace-support.js';

const has = (program) => spawnSync(program, ['--version']).status === 0;
const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
const git = (cwd, args, input?) =>
  execFileSync('git', ['-c', 'user.name=A', '-c', 'user.email=a@example.com', ...args], {
    cwd,
    env,
    input,
    encoding: 'utf8',
    stdio: 'pipe',
  });

const FENCE = '```';
const RESEND = /cut short.*resend the whole patch/;
const unified = (hunks) => `--- a/f\n+++ b/f\n${hunks}`;

const numbered = (word) => Array.from({ length: 9 }, (_, at) => `${word} ${at}\n`).join('');
const OLD = {
  'auth.js': `open();\nif (!user) deny();\n\n${numbered('step')}drop();\ndrop(); drop();\nend();\n\n\n`,
  'gone.txt': 'bye\n',
  'moved.txt': numbered('kept'),
  'same.txt': 'only the name changes\n',
  'z.txt': 'one\ntwo\n\n\n',
};
const NEW = {
  'auth.js': `open();\nif (!user?.isAdmin) deny();\n\n${numbered('step')}drop();\nend();\n\n\n`,
  'new.txt': 'first\nsecond\n',
  'moved2.txt': `${numbered('kept')}more\n`,
  'same2.txt': 'only the name changes\n',
  'z.txt': 'one\nTWO\n\n\n',
};

/** A repository with a commit for each tree. */
function repositoryOf(...trees) {
  const store = folderWith();
  git(store, ['init', '--bare']);
  for (const tree of trees) {
    const place = ['--git-dir', store, '--work-tree', folderWith(tree)];
    git(place[3], [...place, 'add', '--all']);
    git(place[3], [...place, 'commit', '--message', 'Change']);
  }
  return store;
}

const fromGit = (args, before = OLD, after = NEW) => git(repositoryOf(before, after), args);

function fromDiff() {
  const cwd = folderWith();
  cpSync(folderWith(OLD), join(cwd, 'old'), { recursive: true });
  cpSync(folderWith(NEW), join(cwd, 'new'), { recursive: true });
  return spawnSync('diff', ['-ruN', 'old', 'new'], { cwd, env, encoding: 'utf8' }).stdout;
}

/** The hash that each path would have, or nothing if the patch is refused. */
async function planOf(root, patch) {
  const result = await applyPatch(root, { patch, dry_run: true }).catch((error) => error);
  if (result instanceof PeerwardError) return undefined;
  return result.files_touched.map(({ path, sha256_after }) => `${path} ${sha256_after}`);
}

function appliedByGit(patch, paths) {
  const root = folderWith(OLD);
  git(root, ['apply', '--unidiff-zero', '--whitespace=nowarn'], patch);
  const hashOf = (file) => (existsSync(file) ? sha256(readFileSync(file, 'utf8')) : null);
  const hashes = paths.map((path) => `${path} ${hashOf(join(root, path))}`);
  rmSync(root, { recursive: true });
  return hashes;
}

describe('a diff that is cut at any character', () => {
  test.for([
    ['git diff', () => fromGit(['diff', 'HEAD~', 'HEAD'])],
    ['git diff -U0', () => fromGit(['diff', '-U0', 'HEAD~', 'HEAD'])],
    ['git format-patch', () => fromGit(['format-patch', '-1', '--stdout'])],
    ['git format-patch --attach', () => fromGit(['format-patch', '-1', '--stdout', '--attach'])],
    ['diff -ruN', fromDiff],
  ])('from %s is refused, or gives what git gives for its whole hunks', async ([, make], context) => {
    needs(context, has('git') && has('diff'), 'git or diff');
    const [patch, root] = [make(), folderWith(OLD)];
    const whole = await planOf(root, patch);
    const pathsOf = (plan) => plan.map((entry) => entry.split(' ')[0]);
    expect(whole).toEqual(appliedByGit(patch, pathsOf(whole)));
    // The one file with two hunks may also have only its first.
    const secondHunk = [...patch.matchAll(/^@@/gm)][1].index;
    const allowed = [...whole, ...appliedByGit(patch.slice(0, secondHunk), ['auth.js'])];

    const forms = [patch, `${FENCE}diff\n${patch}`.replaceAll('\n', '\r\n')];
    for (const text of forms) {
      for (let length = 0; length < text.length; length++) {
        const cut = text.slice(0, length);
        const wrong = (await planOf(root, cut))?.filter((entry) => !allowed.includes(entry)) ?? [];
        if (wrong.length > 0)
          expect.fail(`${wrong.join()} from a patch that ends ${JSON.stringify(cut.slice(-90))}`);
      }
    }
    for (const { index } of [...patch.matchAll(/^diff -/gm)].slice(1)) {
      expect(await planOf(root, patch.slice(0, index)), 'a cut between files').toBeDefined();
    }
  });

  test('in the Begin Patch format is refused', async () => {
    const root = folderWith({ a: 'one\n', b: 'two\n' });
    const patch = block(update('a', 'one', 'ONE'), move('b', 'c', 'two', 'TWO'), add('d')).trimEnd();
    expect(await planOf(root, patch)).toHaveLength(3);
    for (let length = 0; length < patch.length; length++) {
      expect(await planOf(root, patch.slice(0, length))).toBeUndefined();
    }
  });
});

const SHORT = unified('@@ -1,3 +1,3 @@\n a\n-b\n');

test.each([
  ['is short of both counts', SHORT],
  ['is short of its new count alone', unified('@@ -1,2 +1,3 @@\n a\n-b\n+B\n')],
  ['is short of its old count alone', unified('@@ -1,3 +1 @@\n a\n-b\n')],
  ['ends in an added line with no newline', unified('@@ -1,2 +1,2 @@\n a\n-b\n+B')],
  ['does so and has no counts', unified('@@\n a\n-b\n+B')],
  ['is in a fence that is not closed', `${FENCE}diff\n${SHORT}`],
  ['follows a closed fence', `${FENCE}\ncode\n${FENCE}\n${SHORT}`],
  ['is followed by another block', `${SHORT}${FENCE}sh\nnpm test\n${FENCE}\n`],
  ['is followed by a sentence', `${SHORT}\nThe output was too long.\n`],
  ['is followed by a note', `${SHORT}[truncated]\n`],
  ['is filled up by blank lines that the file lacks', `${unified('@@ -1,2 +1,2 @@\n-a\n+A\n')}\n\n`],
  ['ends in half of a line that fits elsewhere', unified('@@ -4 +3,0 @@\n-c')],
])('a last hunk that %s is refused, with advice', async (_name, patch) => {
  const files = { f: 'a\nb\nc\ncd\n' };
  const root = folderWith(files);
  expect((await failure(applyPatch(root, { patch }), 'ERR_OPTIONS')).message).toMatch(RESEND);
  expect(treeOf(root)).toEqual(files);
});

const WHOLE = unified('@@ -1,2 +1,2 @@\n a\n-b\n+B\n');

test.each([
  ['high counts in a closed fence', `${FENCE}diff\n${unified('@@ -1,9 +1,9 @@\n a\n-b\n+B\n')}${FENCE}`],
  ['high counts in a fence of tildes', `~~~\n${unified('@@ -1,9 +1,9 @@\n a\n-b\n+B\n')}~~~~ \nDone.`],
  ['high counts in an earlier hunk', unified('@@ -1,9 +1,9 @@\n-a\n+a\n@@ -2 +2 @@\n-b\n+B\n')],
  ['low counts', unified('@@ -1 +1 @@\n a\n-b\n+B\n')],
  ['a last line of context that has lost its space', unified('@@ -1,3 +1,3 @@\n a\n-b\n+B\n\n')],
  ['a last line of context with no newline', unified('@@ -2,3 +2,3 @@\n-b\n+B\n \n c')],
  ...[
    ' \n',
    '    \n',
    '  ',
    '\t\n',
    '\n  \n \n',
    '  \nDone.\n',
    '  \n- Done\n',
    '-- \nAda\n',
    '\n--=_part.1--\n',
  ].map((ending) => [`${JSON.stringify(ending)} after it`, WHOLE + ending]),
  ['spaces before the end of its fence', `${FENCE}\n${WHOLE}   \n${FENCE}\n`],
  ['no counts, and spaces after it', `${unified('@@\n a\n-b\n+B\n')}    `],
])('a diff with %s applies', async (_name, patch) => {
  const root = folderWith({ f: 'a\nb\n\nc\n' });
  await applyPatch(root, { patch });
  expect(treeOf(root)).toEqual({ f: 'a\nB\n\nc\n' });
});

test.for(['--attach', '--inline', '--attach=part', '--no-signature'])(
  'a series of mails from git format-patch %s applies',
  async (flag, context) => {
    needs(context, has('git'), 'git');
    const last = { ...NEW, 'later.txt': 'later\n' };
    const patch = git(repositoryOf(OLD, NEW, last), ['format-patch', '-2', '--stdout', flag]);
    const root = folderWith(OLD);
    await applyPatch(root, { patch });
    expect(treeOf(root)).toEqual(last);
  },
);

describe('a file whose last byte is a return', () => {
  test('is patched exactly by what git diff writes', async (context) => {
    needs(context, has('git'), 'git');
    const texts = [
      'a\nb\r',
      'a\nB\r',
      'A\nb\r',
      'a\nb',
      'a\nb\n',
      'a\r\nb\r\n',
      'a\r\nb\r',
      'a\nb\r\nc\r',
      'a\rb\r',
    ];
    const pairs = [...texts, 'a\n\r', 'a\r\r'].flatMap((old, _, all) => all.map((next) => [old, next]));
    const treeAt = (side) => Object.fromEntries(pairs.map((pair, at) => [`f${at}`, pair[side]]));
    for (const lines of ['-U3', '-U0']) {
      const root = folderWith(treeAt(0));
      const patch = fromGit(['diff', lines, 'HEAD~', 'HEAD'], treeAt(0), treeAt(1));
      const result = await applyPatch(root, { patch, dry_run: true }, { limits: { files: pairs.length } });
      const changed = Object.entries(treeAt(1)).filter(([path, text]) => text !== treeAt(0)[path]);
      const hashes = result.files_touched.map(({ path, sha256_after }) => [path, sha256_after]);
      expect(hashes.sort()).toEqual(changed.map(([path, text]) => [path, sha256(text)]).sort());
    }
  });

  test('keeps it under a patch that does not show it', async () => {
    const root = folderWith({ f: 'a\r\nb\r' });
    await applyPatch(root, { patch: block(update('f', 'b', 'B')) });
    expect(treeOf(root)).toEqual({ f: 'a\r\nB\r' });
  });
});
