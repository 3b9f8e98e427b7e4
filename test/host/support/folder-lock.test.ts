import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { lockFolder, type FolderLock } from '../../../host/support/files/folder-lock.js';
import { needs } from '../../support/requirements.js';
import { folderWith } from '../cli/support.js';

const AS_CONTAINER = ['unshare', '--user', '--map-root-user', '--pid', '--fork', '--kill-child'];

async function holder(folder: string, prefix: string[] = []) {
  const [command, ...args] = [
    ...prefix,
    process.execPath,
    '--import',
    'tsx',
    'test/host/support/folder-lock-child.ts',
    folder,
  ];
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const [said] = await once(child.stdout, 'data');
  return { said: String(said), kill: () => (child.kill('SIGKILL'), once(child, 'close')) };
}

async function take(folder: string, waitMs?: number) {
  const outcome = await lockFolder(folder, waitMs);
  expect(outcome).toHaveProperty('release');
  return outcome as FolderLock;
}

test('a live holder is named, at once or after the wait, and its death ends a wait', async () => {
  // Longer than a socket's path can be.
  const folder = join(folderWith(), 'x'.repeat(200));
  const { said, kill } = await holder(folder);
  const refusal = { holder: expect.stringMatching(`^process ${said} on `) };
  expect([await lockFolder(folder), await lockFolder(folder, 100)]).toEqual([refusal, refusal]);
  await expect(lockFolder(folder, 600_000, AbortSignal.timeout(20))).rejects.toThrow('timeout');
  const [lock] = await Promise.all([take(folder, 600_000), kill()]);
  await lock.release();
  expect(readdirSync(folder)).toEqual([]);
});

test('of many that race over a dead holder, exactly one wins, though its pid is in use again', async () => {
  const folder = folderWith();
  const { said, kill } = await holder(folder);
  await kill();
  const [entry] = readdirSync(join(folder, 'lock'));
  renameSync(join(folder, 'lock', entry), join(folder, 'lock', entry.replace(said, String(process.pid))));
  const outcomes = await Promise.all(Array.from({ length: 20 }, () => lockFolder(folder)));
  const winners = outcomes.filter((outcome) => 'release' in outcome);
  expect(winners).toHaveLength(1);
  await winners[0].release();
});

test('waiters hold it one at a time', async () => {
  const folder = folderWith();
  let inside = 0;
  const contend = async () => {
    for (let round = 0; round < 20; round++) {
      const lock = await take(folder, 600_000);
      expect(++inside).toBe(1);
      await nextTurn();
      inside--;
      await lock.release();
    }
  };
  await Promise.all(Array.from({ length: 8 }, contend));
  expect(readdirSync(folder)).toEqual([]);
});

test('a container with the same pid is refused while the holder lives, and not after', async (context) => {
  needs(
    context,
    spawnSync(AS_CONTAINER[0], [...AS_CONTAINER.slice(1), 'true']).status === 0,
    'a pid namespace',
  );
  const folder = folderWith();
  const first = await holder(folder, AS_CONTAINER);
  expect(first.said).toBe('1');
  expect((await holder(folder, AS_CONTAINER)).said).toMatch(/^process 1 on /);
  await first.kill();
  expect((await holder(folder, AS_CONTAINER)).said).toBe('1');
});
