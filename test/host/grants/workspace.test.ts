import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { PeerwardError } from 'peerward';
import { applyPatch, reachOf, workspaceGrant } from 'peerward/grants';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, testHost } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';
import {
  add,
  AFTER,
  BEFORE,
  block,
  FILES,
  move,
  PATCH,
  remove,
  sha256,
  treeOf,
  update,
} from './workspace-support.js';

const KIB = 1024;
const MIB = 1024 * KIB;

describe('a peer', () => {
  test.each(ISOLATIONS)('lists, reads and patches in a %s, and can catch a refusal', async (isolation) => {
    const root = folderWith(FILES);
    const script = `
      const listed = await host.workspace.list();
      await host.workspace.patch({ patch: input });
      const refusal = await host.workspace.read('../x').catch((error) => error.code);
      return [listed.length, await host.workspace.read({ path: 'a.txt' }), refusal];`;
    const grants = { workspace: workspaceGrant({ root, write: true }) };
    const { value, receipt } = await testHost().run(script, { input: PATCH, grants, isolation });
    expect(value).toEqual([3, 'ONE\n', 'ERR_DENIED']);
    expect(receipt.grants.map(({ errorCode }) => errorCode)).toEqual([
      undefined,
      undefined,
      'ERR_DENIED',
      undefined,
    ]);
    expect(treeOf(root)).toEqual(AFTER);
  });

  test('is not loaded if the root is no folder', async () => {
    const grants = { workspace: workspaceGrant({ root: join(folderWith(FILES), 'a.txt') }) };
    expect((await failure(testHost().run('return 1', { grants }), 'ERR_OPTIONS')).message).toMatch(
      'is not a folder',
    );
  });

  test('is told which limit would hold a large file', async () => {
    const grants = { workspace: workspaceGrant({ root: folderWith({ big: 'x'.repeat(2 * MIB) }) }) };
    const source = `export const size = (_, host) => host.workspace.read('big').then((text) => text.length, (error) => error.message)`;
    const host = testHost();
    const sizeUnder = async (valueMb) =>
      (await (await host.load({ source }, { grants, limits: { valueMb } })).call('size')).value;
    const [, valueMb] = /set limits.valueMb to (\d+)/.exec(await sizeUnder(undefined))!;
    expect(await sizeUnder(Number(valueMb))).toBe(2 * MIB);
  });

  test('gets a redacted preview, and the file gets the secrets', async () => {
    const root = folderWith();
    const patch = block(add('.env', 'API_KEY=abc123'), add('notes', 'open-sesame for Project Falcon'));
    const { value } = await testHost({ redact: { secrets: ['open-sesame'] } }).run(
      'return host.workspace.patch(input)',
      {
        input: { patch, redaction_policy: { patterns: ['Project Falcon'] } },
        grants: { workspace: workspaceGrant({ root, write: true }) },
      },
    );
    const redacted_preview = block(
      add('.env', 'API_KEY=[REDACTED]'),
      add('notes', '[REDACTED] for [REDACTED]'),
    );
    expect(value).toMatchObject({ redacted_preview });
    expect(treeOf(root)).toEqual({ '.env': 'API_KEY=abc123\n', notes: 'open-sesame for Project Falcon\n' });
  });
});

test('the grant states its reach', () => {
  const root = folderWith();
  expect(reachOf(workspaceGrant({ root }))).toEqual({
    hosts: [],
    folders: [{ path: root, write: false }],
    commands: [],
    secrets: [],
  });
});

test('list sorts, hides .git and does not descend through a link', async () => {
  const root = folderWith({ 'src/b': '', 'src/a': '', '.git/config': '' });
  symlinkSync('src', join(root, 'alias'));
  const grant = workspaceGrant({ root });
  const files = ['src/a', 'src/b'].map((path) => ({ path, type: 'file' }));
  expect(await grant.list({ recursive: true })).toEqual([
    { path: 'alias', type: 'link' },
    { path: 'src', type: 'folder' },
    ...files,
  ]);
  expect(await grant.list('src')).toEqual(files);
  await failure(grant.list('src/a'), 'ERR_OPTIONS');
  await failure(workspaceGrant({ root, limits: { listEntries: 3 } }).list({ recursive: true }), 'ERR_LIMIT');
});

describe('a patch', () => {
  test('reports each file, and a dry run reports the same and writes nothing', async () => {
    const root = folderWith(FILES);
    const changedAt = statSync(root, { bigint: true }).mtimeNs;
    const readOnly = workspaceGrant({ root });
    await failure(readOnly.patch({ patch: PATCH }), 'ERR_DENIED');
    const dry = await readOnly.patch({ patch: PATCH, dry_run: true });
    expect([treeOf(root), statSync(root, { bigint: true }).mtimeNs]).toEqual([BEFORE, changedAt]);

    const sides = (before, after) => ({
      sha256_before: before && sha256(before),
      sha256_after: after && sha256(after),
      size_before: before && before.length,
      size_after: after && after.length,
    });
    expect(dry).toEqual({
      patch_sha256: sha256(PATCH),
      redacted_preview: PATCH,
      files_touched: [
        { path: 'a.txt', operation: 'update', ...sides('one\n', 'ONE\n') },
        { path: 'old/b.txt', operation: 'delete', ...sides('two\n', null) },
        { path: 'd.txt', from: 'c.txt', operation: 'rename', ...sides('three\n', 'THREE\n') },
        { path: 'new/deep/e.txt', operation: 'add', ...sides(null, 'new\n') },
      ],
    });
    expect(await applyPatch(root, { patch: PATCH })).toEqual(dry);
    expect(treeOf(root)).toEqual(AFTER);
  });

  test('keeps line ends, a byte order mark and the mode', async () => {
    const root = folderWith({ run: '\uFEFFone\r\ntwo\r\n' });
    chmodSync(join(root, 'run'), 0o750);
    await applyPatch(root, { patch: block(move('run', 'go', 'one', 'ONE')) });
    expect(await workspaceGrant({ root }).read('go')).toBe('\uFEFFONE\r\ntwo\r\n');
    expect(statSync(join(root, 'go')).mode & 0o777).toBe(0o750);
    await applyPatch(root, { patch: 'diff --git a/go b/go\nold mode 100755\nnew mode 100644\n' });
    expect(statSync(join(root, 'go')).mode & 0o777).toBe(0o640);
  });

  test('does not interleave with others', async () => {
    const root = folderWith({ log: 'end\n' });
    const lines = Array.from({ length: 20 }, (_, index) => `line ${index}`);
    await Promise.all(
      lines.map((line) => applyPatch(root, { patch: block(`*** Update File: log\n@@\n+${line}\n end\n`) })),
    );
    expect(treeOf(root).log.trim().split('\n').sort()).toEqual([...lines, 'end'].sort());
  });

  test('is refused if a link makes its path too long to record', async () => {
    const deep = Array(4).fill('d'.repeat(250)).join('/');
    const root = folderWith();
    mkdirSync(join(root, deep), { recursive: true });
    symlinkSync(deep, join(root, 'short'));
    await failure(applyPatch(root, { patch: block(add(`short/${'e'.repeat(50)}/file`)) }), 'ERR_LIMIT');
    expect(await workspaceGrant({ root }).list(deep)).toEqual([]);
  });
});

describe('refusals', () => {
  function setUp() {
    const top = folderWith({
      'outside/secret': 'one\n',
      'root/a': 'one\n',
      'root/b': 'one\n',
      'root/.git/config': 'one\n',
      'root/binary': 'one\n\0',
      'root/latin1': Buffer.from('one\n\xe9', 'latin1'),
    });
    const root = join(top, 'root');
    const links = {
      out: '../outside',
      leak: '../outside/secret',
      dangling: '../none',
      git: '.git',
      alias: 'b',
    };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(root, name));
    execFileSync('mkfifo', [join(root, 'pipe')]);
    return { top, grant: workspaceGrant({ root, write: true }) };
  }

  const DENIED = [
    '/a',
    'C:\\a',
    '../outside/secret',
    'x/../b',
    'out/secret',
    'leak',
    'dangling',
    '.git/config',
    '.GIT/config',
    'git/config',
    'x/.git/y',
    '.peerward-patch/journal.json',
    'binary',
    'latin1',
  ];

  test.each([
    ...DENIED.map((path) => [path, 'ERR_DENIED']),
    ['pipe', 'ERR_OPTIONS'],
    ['none', 'ERR_OPTIONS'],
    ['b/c', 'ERR_OPTIONS'],
  ])('%s is neither read nor patched', async (path, code) => {
    const { top, grant } = setUp();
    const before = treeOf(top);
    const patch = block(update('a', 'one', 'two'), update(path, 'one', 'two'));
    for (const use of [() => grant.read(path), () => grant.patch({ patch })]) {
      expect((await failure(use(), code)).message).not.toContain(top);
    }
    expect(treeOf(top)).toEqual(before);
  });

  test.each([
    ['two operations on a path', update('b', 'one', 'two') + remove('./b'), 'ERR_OPTIONS'],
    ['two names of one file', update('b', 'one', 'two') + update('alias', 'one', 'two'), 'ERR_OPTIONS'],
    ['a file that is also a folder', add('x') + add('x/y'), 'ERR_OPTIONS'],
    ['adding over a file', add('b'), 'ERR_OPTIONS'],
    ['moving out of the root', move('b', 'out/b', 'one', 'two'), 'ERR_DENIED'],
    ['deleting a link', remove('alias'), 'ERR_DENIED'],
    ['writing a journal', add('.peerward-patch/journal.json'), 'ERR_DENIED'],
    ['a hunk that does not fit', update('b', 'other', 'two'), 'ERR_OPTIONS'],
  ])('%s leaves every file as it was', async (_, part, code) => {
    const { top, grant } = setUp();
    const before = treeOf(top);
    await failure(grant.patch({ patch: block(update('a', 'one', 'two'), part) }), code);
    expect(treeOf(top)).toEqual(before);
  });
});

describe('the default limits', () => {
  test('a patch has 256 KiB, and its preview 16 KiB', async () => {
    const ofSize = (size) => block(add('a', 'x'.repeat(size - block(add('a', '')).length)));
    const root = folderWith();
    await failure(applyPatch(root, { patch: ofSize(256 * KIB + 1) }), 'ERR_LIMIT');
    const { redacted_preview } = await applyPatch(root, { patch: ofSize(256 * KIB) });
    expect([redacted_preview.length, redacted_preview.endsWith('(truncated)')]).toEqual([16 * KIB, true]);
  });

  test('a patch has 64 files', async () => {
    const ofFiles = (length) => block(...Array.from({ length }, (_, index) => add(`file${index}`)));
    const root = folderWith();
    await failure(applyPatch(root, { patch: ofFiles(65) }), 'ERR_LIMIT');
    expect((await applyPatch(root, { patch: ofFiles(64) })).files_touched).toHaveLength(64);
  });

  test('a file has 2 MiB, before and after', async () => {
    const full = 'one\n'.padEnd(2 * MIB, 'x');
    const grant = workspaceGrant({ root: folderWith({ full, over: `${full}x` }), write: true });
    await grant.patch({ patch: block(update('full', 'one', 'two')) });
    await failure(grant.patch({ patch: block(update('full', 'two', 'four')) }), 'ERR_LIMIT');
    expect((await failure(grant.read('over'), 'ERR_LIMIT')).message).toMatch('raise limits.fileBytes');
  });
});

describe('envelopes', () => {
  const VALID = {
    read: { path: 'a.txt' },
    list: { path: 'old', recursive: true },
    patch: { patch: PATCH, dry_run: true, redaction_policy: {} },
  };
  const aMethod = fc.constantFrom('read', 'list', 'patch');

  test('an unknown field is refused', async () => {
    const grant = workspaceGrant({ root: folderWith(FILES) });
    await fc.assert(
      fc.asyncProperty(aMethod, fc.string(), fc.jsonValue(), async (method, field, value) => {
        fc.pre(!Object.hasOwn(VALID[method], field));
        const error = await failure(
          grant[method]({ ...VALID[method], [field]: value } as never),
          'ERR_OPTIONS',
        );
        expect(error.message).toMatch('unknown option');
      }),
    );
    await failure(grant.patch({ ...VALID.patch, redaction_policy: { secrets: [] } as never }), 'ERR_OPTIONS');
  });

  test('any input gives a result or a refusal that hides the root, and a read-only root stays as it is', async () => {
    const root = folderWith(FILES);
    const grant = workspaceGrant({ root });
    const around = (limit) =>
      fc.integer({ min: limit - 64, max: limit + 1 }).map((length) => 'x'.repeat(length));
    const name = fc.oneof(
      fc.constantFrom('a.txt', 'old', '.', '..', '', '.git', '\0', '\ud800', '\\'),
      fc.string({ unit: 'binary' }),
      around(255),
    );
    const path = fc.oneof(
      fc.array(name, { maxLength: 5 }).map((names) => names.join('/')),
      around(KIB),
    );
    const patch = fc
      .tuple(path, fc.oneof(fc.string(), around(256 * KIB)))
      .map(([file, line]) => block(add(file, line)));
    const patterns = fc.oneof(
      fc.array(fc.oneof(fc.string(), around(KIB))),
      fc.integer({ min: 255, max: 257 }).map((length) => Array(length).fill('x')),
    );
    const orJunk = (valid) =>
      fc.oneof({ arbitrary: valid, weight: 5 }, { arbitrary: fc.anything(), weight: 1 });
    const envelope = (fields) =>
      orJunk(
        fc.record(Object.fromEntries(Object.entries(fields).map(([field, valid]) => [field, orJunk(valid)]))),
      );
    const use = fc.oneof(
      fc.tuple(fc.constant('read'), envelope({ path })),
      fc.tuple(fc.constant('list'), envelope({ path, recursive: fc.boolean() })),
      fc.tuple(
        fc.constant('patch'),
        envelope({ patch, dry_run: fc.boolean(), redaction_policy: envelope({ patterns }) }),
      ),
    );
    await fc.assert(
      fc.asyncProperty(use, async ([method, input]) => {
        await grant[method](input as never).catch((error) => {
          expect(error).toBeInstanceOf(PeerwardError);
          expect(['ERR_OPTIONS', 'ERR_DENIED', 'ERR_LIMIT']).toContain(error.code);
          expect(error.message).not.toContain(root);
        });
      }),
      { numRuns: 500 },
    );
    expect(treeOf(root)).toEqual(BEFORE);
  });
});
