import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { applyPatch, workspaceGrant } from 'peerward/grants';
import { describe, expect, onTestFinished, test } from 'vitest';
import { failure, testHost } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';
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
  test('is all or nothing at the next use, wherever the process is killed', async () => {
    const outcomes: string[] = [];
    let halfDone = 0;
    for (let at = 1; ; at++) {
      const root = folderWith(FILES);
      if ((await run({ root, fault: 'SIGKILL', at })) === 'applied') break;
      const left = treeOf(root);
      if (left['a.txt'] === 'ONE\n' && !left['new/deep/e.txt']) halfDone++;

      const grant = workspaceGrant({ root });
      const uses = [
        () => grant.read('a.txt'),
        () => grant.list(),
        () => grant.patch({ patch: block(add('z')), dry_run: true }),
      ];
      await uses[at % uses.length]();
      const tree = treeOf(root);
      const isApplied = tree['a.txt'] === 'ONE\n';
      // A kill after the patch is in may leave the folder that it emptied.
      expect({ ...tree, old: null }, `killed at ${at}`).toEqual(isApplied ? { ...AFTER, old: null } : BEFORE);
      outcomes.push(isApplied ? 'all' : 'nothing');
    }
    expect(halfDone).toBeGreaterThan(2);
    expect(outcomes.join(' ')).toMatch(/^(nothing )+all( all)*$/);
  });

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
    await workspaceGrant({ root }).list();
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
    await workspaceGrant({ root }).list();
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

    const read = grant.read('d.txt');
    expect(await Promise.race([read, sleep(200, 'waiting')])).toBe('waiting');
    child.kill('SIGCONT');
    expect(await read).toBe('THREE\n');
    expect(treeOf(root)).toEqual(AFTER);
  });
});

describe('a journal', () => {
  test('of version 1 is what a patch writes, and is undone', async () => {
    const sample = readFileSync('test/samples/patch-journal-1.json', 'utf8');
    const root = folderWith(FILES);
    await run({ root, fault: 'SIGKILL', ...HALF_WAY });
    expect(JSON.parse(treeOf(root)[JOURNAL])).toEqual(JSON.parse(sample));

    const stored = folderWith({
      'a.txt': 'ONE\n',
      'old/kept': '',
      'c.txt': 'three\n',
      [JOURNAL]: sample,
      '.peerward-patch/old-0': 'one\n',
      '.peerward-patch/old-1': 'two\n',
    });
    await workspaceGrant({ root: stored }).list();
    expect(treeOf(stored)).toEqual({ ...BEFORE, 'old/kept': '' });
  });

  const naming = (path: string) =>
    JSON.stringify({ version: 1, files: [{ path, existed: true, after: sha256('kept') }], folders: [] });

  test.each([
    ['leads up', naming('../outside/file')],
    ['leads through a link', naming('out/file')],
    ['leads under .git', naming('.git/config')],
    ['names a folder outside', JSON.stringify({ version: 1, files: [], folders: ['../outside'] })],
    ['lacks a hash', JSON.stringify({ version: 1, files: [{ path: 'a', existed: false }], folders: [] })],
    ['is of a later version', JSON.stringify({ version: 2, files: [], folders: [] })],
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
    expect(treeOf(top)).toEqual(before);
  });

  test('that names a pipe as a folder does not hang', async () => {
    const root = folderWith({ [JOURNAL]: naming('pipe/file') });
    execFileSync('mkfifo', [join(root, 'pipe')]);
    expect(await workspaceGrant({ root }).list()).toEqual([{ path: 'pipe', type: 'other' }]);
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
