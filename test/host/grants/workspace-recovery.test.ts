import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { lstatSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { applyPatch, workspaceGrant } from 'peerward/grants';
import { describe, expect, onTestFinished, test } from 'vitest';
import { failure, testHost } from '../../support/hosts.js';
import { folderWith, peerward } from '../cli/support.js';
import { add, AFTER, BEFORE, block, FILES, PATCH, sha256, treeOf } from './workspace-support.js';

const JOURNAL = '.peerward-patch/journal.json';

/** By then `a.txt` is patched and `old/b.txt` is gone. */
const HALF_WAY = { matching: 'rename .*new-', at: 2 };

function start(job: object) {
  const child = spawn(
    process.execPath,
    ['test/host/grants/workspace-child.js', JSON.stringify({ patches: [PATCH], ...job })],
    {
      stdio: ['ignore', 'pipe', 'inherit'],
    },
  );
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

async function run(job: object) {
  const child = start(job);
  const [output] = await Promise.all([text(child.stdout), once(child, 'exit')]);
  return output.trim();
}

describe('a patch that is cut short', () => {
  test(
    'is all or nothing at the next use, wherever the process is killed',
    { timeout: 300_000 },
    async () => {
      const outcomes: string[] = [];
      let halfDone = 0;
      for (let at = 1; ; at++) {
        const root = folderWith(FILES);
        if ((await run({ root, fault: 'SIGKILL', at })) === 'applied') break;
        const left = treeOf(root);
        if (left['a.txt'] === 'ONE\n' && !left['new/deep/e.txt']) halfDone++;

        const grant = workspaceGrant({ root, write: true });
        const uses = [() => grant.read('a.txt'), () => grant.list()];
        await uses[at % uses.length]();
        const tree = treeOf(root);
        const isApplied = tree['a.txt'] === 'ONE\n';
        // A kill after the patch is in may leave the folder that it emptied.
        expect({ ...tree, old: null }, `killed at ${at}`).toEqual(
          isApplied ? { ...AFTER, old: null } : BEFORE,
        );
        outcomes.push(isApplied ? 'all' : 'nothing');
      }
      expect(halfDone).toBeGreaterThan(2);
      expect(outcomes.join(' ')).toMatch(/^(nothing )+all( all)*$/);
    },
  );

  test('is undone even if the undoing is killed too', async () => {
    const root = folderWith(FILES);
    await run({ root, fault: 'SIGKILL', ...HALF_WAY });
    expect(await run({ root, fault: 'SIGKILL', matching: 'rename .*old-', at: 2 })).toBe('SIGKILL');
    await applyPatch(root, { patch: PATCH });
    expect(treeOf(root)).toEqual(AFTER);
  });

  test('keeps an edit that was made after the kill', async () => {
    const root = folderWith(FILES);
    await run({ root, fault: 'SIGKILL', ...HALF_WAY });
    writeFileSync(join(root, 'a.txt'), 'mine\n');
    await workspaceGrant({ root, write: true }).list();
    expect(treeOf(root)).toEqual({ ...BEFORE, 'a.txt': 'mine\n' });
  });

  test.each([
    ['writeFile .*draft', 1],
    ['mkdir .*deep', 1],
    ['rename .*new-', 2],
    ['rename .*new-', 3],
    ['rm .*journal', 1],
  ])('is rolled back at once if the disk is full at %s %i', async (matching, at) => {
    const root = folderWith(FILES);
    expect(await run({ root, fault: 'fail', matching, at })).toBe(
      'ERR_OPTIONS: the workspace cannot be written (no space left on device); the patch is not applied',
    );
    expect(treeOf(root)).toEqual(BEFORE);
  });

  test('counts as applied if only the tidying fails', async () => {
    const root = folderWith(FILES);
    expect(await run({ root, fault: 'fail', matching: 'rm .*old-\\d', at: 1 })).toBe('applied');
    await workspaceGrant({ root, write: true }).list();
    expect(treeOf(root)).toEqual(AFTER);
  });
});

describe('two processes', () => {
  test('lose none of each other’s changes', async () => {
    const root = folderWith({ log: 'end\n' });
    const lines = ['a', 'b', 'c'].map((name) => Array.from({ length: 15 }, (_, index) => name + index));
    const patchFor = (line) => block(`*** Update File: log\n@@\n+${line}\n end\n`);
    await Promise.all(lines.map((own) => run({ root, patches: own.map(patchFor) })));
    const { log, ...rest } = treeOf(root);
    expect(log.trim().split('\n').sort()).toEqual([...lines.flat(), 'end'].sort());
    expect(rest).toEqual({});
  });

  test('a read waits for a stalled patch, and an aborted call stops waiting', async () => {
    const root = folderWith(FILES);
    const child = start({ root, fault: 'SIGSTOP', ...HALF_WAY });
    await once(child.stdout, 'data');
    const grant = workspaceGrant({ root, write: true });
    const input = { patch: block(add('late')) };
    const call = testHost().run('await host.workspace.patch(input)', {
      input,
      grants: { workspace: grant },
      limits: { timeoutMs: 500 },
    });
    await failure(call, 'ERR_TIMEOUT');

    const reads = [grant.read('d.txt'), workspaceGrant({ root }).read('d.txt')];
    expect(await Promise.race([...reads, sleep(200, 'waiting')])).toBe('waiting');
    child.kill('SIGCONT');
    expect(await Promise.all(reads)).toEqual(['THREE\n', 'THREE\n']);
    expect(treeOf(root)).toEqual(AFTER);
  });
});

/** The root as a patch leaves it half way, with a journal from the samples. */
function rootWithSample(version: number) {
  return folderWith({
    'a.txt': 'ONE\n',
    'old/kept': '',
    'c.txt': 'three\n',
    [JOURNAL]: readFileSync(`test/samples/patch-journal-${version}.json`, 'utf8'),
    '.peerward-patch/old-0': 'one\n',
    '.peerward-patch/old-1': 'two\n',
  });
}

async function killedRoot() {
  const root = folderWith(FILES);
  await run({ root, fault: 'SIGKILL', ...HALF_WAY });
  return root;
}

/** Changes with any write, even of an entry that is removed again. */
const stampsOf = (root) =>
  ['.', ...readdirSync(root, { recursive: true })].map(
    (name) => `${name} ${lstatSync(join(root, name), { bigint: true }).ctimeNs}`,
  );

describe('a read-only use', () => {
  test.each([
    ['its own', killedRoot],
    ['a cloned', () => rootWithSample(1)],
  ])('refuses a root with %s journal, and writes nothing', async (_, makeRoot) => {
    const root = await makeRoot();
    const before = stampsOf(root);
    const grant = workspaceGrant({ root });
    const dryRun = { patch: block(add('z')), dry_run: true };
    const uses = [
      () => grant.read('a.txt'),
      () => grant.list(),
      () => grant.patch(dryRun),
      () => workspaceGrant({ root, write: true }).patch(dryRun),
      () => applyPatch(root, dryRun),
    ];
    for (const use of uses) {
      expect((await failure(use(), 'ERR_OPTIONS')).message).toContain('peerward patch --recover');
    }
    await failure(applyPatch(root, dryRun, { recover: true }), 'ERR_OPTIONS');
    const command = (...flags) => peerward(['patch', '-', ...flags], { cwd: root, stdin: dryRun.patch });
    expect([(await command('--dry-run')).code, (await command('--dry-run', '--recover')).code]).toEqual([
      1, 2,
    ]);
    expect(stampsOf(root)).toEqual(before);
  });

  test('leaves staged files alone where there is no journal', async () => {
    const root = folderWith({ 'a.txt': 'one\n', '.peerward-patch/new-0': 'ONE\n' });
    const before = stampsOf(root);
    expect(await workspaceGrant({ root }).read('a.txt')).toBe('one\n');
    expect(stampsOf(root)).toEqual(before);
  });
});

describe('a journal', () => {
  test('of version 2 is what a patch writes', async () => {
    const sample = JSON.parse(readFileSync('test/samples/patch-journal-2.json', 'utf8'));
    const id = { inode: expect.stringMatching(/^\d+$/), birthTimeNs: expect.stringMatching(/^\d+$/) };
    const written = JSON.parse(treeOf(await killedRoot())[JOURNAL]);
    expect(written).toEqual({ ...sample, writtenIn: { root: id, staging: id } });
  });

  test.each([1, 2])('of version %i from elsewhere is undone only on request', async (version) => {
    const root = rootWithSample(version);
    const before = treeOf(root);
    const grant = workspaceGrant({ root, write: true });
    const request = { patch: block(add('z')) };
    for (const use of [() => grant.list(), () => grant.patch(request), () => applyPatch(root, request)]) {
      expect((await failure(use(), 'ERR_OPTIONS')).message).toContain('peerward patch --recover');
    }
    await failure(grant.patch({ ...request, recover: true }), 'ERR_OPTIONS');
    expect(treeOf(root)).toEqual(before);
    await applyPatch(root, request, { recover: true });
    expect(treeOf(root)).toEqual({ ...BEFORE, 'old/kept': '', z: 'new\n' });
  });

  test('is undone by peerward patch --recover, which lists the files', async () => {
    const cwd = rootWithSample(1);
    const { code, stdout } = await peerward(['patch', '--recover'], { cwd });
    expect([code, stdout]).toEqual([0, 'restore a.txt\nrestore old/b.txt\n']);
    expect(treeOf(cwd)).toEqual({ ...BEFORE, 'old/kept': '' });
    expect((await peerward(['patch', '--recover', '--json'], { cwd })).stdout).toBe('{"recovered":[]}\n');
    expect((await peerward(['patch'], { cwd })).code).toBe(2);
  });

  test('stays bound to a root that is renamed, and not to one that it is moved into', async () => {
    const [root, other] = [join(folderWith(), 'renamed'), folderWith({ 'a.txt': 'ONE\n' })];
    renameSync(await killedRoot(), root);
    renameSync(join(root, '.peerward-patch'), join(other, '.peerward-patch'));
    await failure(workspaceGrant({ root: other, write: true }).list(), 'ERR_OPTIONS');
    renameSync(join(other, '.peerward-patch'), join(root, '.peerward-patch'));
    await workspaceGrant({ root, write: true }).list();
    expect(treeOf(root)).toEqual(BEFORE);
  });

  const naming = (path: string) =>
    JSON.stringify({ version: 1, files: [{ path, existed: true, after: sha256('kept') }], folders: [] });

  test.each([
    ['leads up', naming('../outside/file')],
    ['leads through a link', naming('out/file')],
    ['leads under .git', naming('.git/config')],
    ['names a folder outside', JSON.stringify({ version: 1, files: [], folders: ['../outside'] })],
    ['lacks a hash', JSON.stringify({ version: 1, files: [{ path: 'a', existed: false }], folders: [] })],
    ['is of a later version', JSON.stringify({ version: 3, writtenIn: {}, files: [], folders: [] })],
    ['is not JSON', '{'],
  ])('that %s is refused, and nothing is touched', async (_, journal) => {
    const top = folderWith({
      'outside/file': 'kept',
      'root/.git/config': 'kept',
      [`root/${JOURNAL}`]: journal,
      'root/.peerward-patch/old-0': 'planted',
    });
    symlinkSync('../outside', join(top, 'root/out'));
    const before = treeOf(top);
    const error = await failure(workspaceGrant({ root: join(top, 'root') }).list(), 'ERR_OPTIONS');
    expect(error.message).toMatch(/^\.peerward-patch holds a journal .* remove the folder$/);
    await failure(applyPatch(join(top, 'root'), { patch: PATCH }, { recover: true }), 'ERR_OPTIONS');
    expect(treeOf(top)).toEqual(before);
  });

  test('that names a pipe as a folder does not hang', async () => {
    const root = folderWith({ [JOURNAL]: naming('pipe/file') });
    execFileSync('mkfifo', [join(root, 'pipe')]);
    await applyPatch(root, { patch: block(add('a')) }, { recover: true });
    expect(treeOf(root)).toEqual({ a: 'new\n', pipe: null });
  });

  test.each([
    ['.peerward-patch', 'ERR_DENIED'],
    ['.peerward-patch/lock', 'ERR_OPTIONS'],
  ])('is not sought through a link at %s', async (link, code) => {
    const top = folderWith({ 'outside/file': 'kept', [join('root', link, '../other')]: '' });
    symlinkSync(join(top, 'outside'), join(top, 'root', link));
    await failure(applyPatch(join(top, 'root'), { patch: block(add('a')) }), code);
    expect(treeOf(join(top, 'outside'))).toEqual({ file: 'kept' });
  });
});

test.each([
  ['a.txt', { matching: 'mkdir .*new/deep', at: 1 }],
  ['old/b.txt', { matching: 'rename .*new-', at: 1 }],
  ['c.txt', { matching: 'rename .*new-', at: 1 }],
  ['d.txt', { matching: 'rename .*new-', at: 1 }],
])(
  "another program's write to %s during a patch is kept, and the patch is not applied",
  async (edited, when) => {
    const root = folderWith(FILES);
    const printed = await text(start({ root, edited, ...when }).stdout);
    expect(printed).toContain(`ERR_BUSY: another program changed "${edited}"`);
    expect(treeOf(root)).toEqual({ ...BEFORE, [edited]: 'edited\n' });
  },
);
