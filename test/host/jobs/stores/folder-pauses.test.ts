/**
 * Pauses an operation before each of its writes in turn, while a second store uses the folder. What that one sees is also
 * what it would see if the first had been killed there. Flushes are left out, since no process can see them.
 */
import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { folderStore } from '../../../../host/jobs/stores/folder-store.js';
import { bytes, dueAt, ENDED, newJob, opened, readTexts, RUNNING, temporaryFolder } from './support.js';

const { beforeWrite, pausing } = await vi.hoisted(async () => {
  const { AsyncLocalStorage } = await import('node:async_hooks');
  const beforeWrite = new AsyncLocalStorage<() => Promise<void>>();
  const pausing =
    (work) =>
    async (...args) => {
      await beforeWrite.getStore()?.();
      return work(...args);
    };
  return { beforeWrite, pausing };
});

vi.mock('node:fs/promises', async (original) => {
  const real = await original();
  const open = async (...args) => Object.assign(await real.open(...args), { sync: async () => undefined });
  const writes = { ...real, open };
  const names = ['link', 'mkdir', 'open', 'rename', 'rm', 'rmdir', 'unlink', 'writeFile'];
  return { ...real, ...Object.fromEntries(names.map((name) => [name, pausing(writes[name])])) };
});

vi.mock('node:fs', async (original) => {
  const real = await original();
  const { promisify } = await import('node:util');
  const withPromise = (work) => Object.assign(() => undefined, { [promisify.custom]: pausing(work) });
  return { ...real, write: withPromise(promisify(real.write)), fdatasync: withPromise(() => undefined) };
});

/** `scenario` calls `pause` once, which runs `meanwhile` in the middle of `operation` and gives the latter's result. */
async function atEveryWrite(scenario) {
  let step = 0;
  for (let wasPaused = true; wasPaused; step++) {
    wasPaused = false;
    const root = temporaryFolder();
    const pause = async (operation, meanwhile) => {
      let writes = 0;
      let interlude;
      const hook = () => {
        if (writes++ === step) interlude = beforeWrite.run(undefined, meanwhile);
        return interlude;
      };
      const result = await beforeWrite.run(hook, operation);
      wasPaused = interlude !== undefined;
      await (interlude ?? meanwhile());
      return result;
    };
    await scenario({
      root,
      pause,
      slow: await opened(folderStore(root)),
      other: await opened(folderStore(root)),
    });
  }
  expect(step).toBeGreaterThan(4);
}

function makeOld(folder) {
  for (const name of readdirSync(folder, { recursive: true })) utimesSync(join(folder, name), 1, 1);
}

test('a job that is being created is found as soon as it exists, and its bundle is not pruned', () =>
  atEveryWrite(async ({ pause, slow, other }) => {
    await other.create('done', newJob(ENDED));
    const check = async () => {
      await other.prune(101);
      const isThere = (await other.read('job')) !== undefined;
      expect(await other.findDue(9, 9)).toEqual(isThere ? ['job'] : []);
      if (isThere) expect(await other.readBundle('code')).toBeDefined();
    };
    expect(await pause(() => slow.create('job', newJob(dueAt(5))), check)).toBe(true);
    await check();
  }));

test('a job is due by its stored summary, even if its writer was taken for dead', () =>
  atEveryWrite(async ({ root, pause, slow, other }) => {
    await other.create('job', newJob(dueAt(9000)));
    const check = async () => {
      makeOld(join(root, 'due'));
      const isStored = (await other.read('job')).length === 2;
      expect(await other.findDue(5, 9)).toEqual(isStored ? ['job'] : []);
      expect(await other.findDue(9000, 9)).toEqual(['job']);
    };
    expect(await pause(() => slow.append('job', 1, bytes('sooner'), dueAt(5)), check)).toBe(true);
    expect(await readTexts(other, 'job')).toEqual(['start', 'sooner']);
    await check();
  }));

test('of two writers with the same record and time, one wins, and the job stays due', () =>
  atEveryWrite(async ({ pause, slow, other }) => {
    await other.create('job', newJob(dueAt(9000)));
    const append = (store) => store.append('job', 1, bytes('same'), dueAt(5));
    let otherWon;
    const slowWon = await pause(
      () => append(slow),
      async () => (otherWon = await append(other)),
    );
    expect(slowWon).toBe(!otherWon);
    expect(await readTexts(slow, 'job')).toEqual(['start', 'same']);
    expect(await slow.findDue(5, 9)).toEqual(['job']);
  }));

test('a paused pruner spares a new job of the same id, and its bundle', () =>
  atEveryWrite(async ({ pause, slow, other }) => {
    await other.create('job', newJob(ENDED));
    const replace = async () => {
      await other.prune(101);
      expect(await other.create('job', newJob(RUNNING, { records: bytes('again') }))).toBe(true);
    };
    await pause(() => slow.prune(101), replace);
    expect(await readTexts(slow, 'job')).toEqual(['again']);
    expect(await slow.readBundle('code')).toBeDefined();
  }));

test('a paused pruner spares a bundle that came into use, and a job that went on', () =>
  atEveryWrite(async ({ pause, slow, other }) => {
    await other.create('done', newJob(ENDED));
    await other.create('revived', newJob(ENDED, { bundle: 'own' }));
    let wentOn;
    const use = async () => {
      await other.create('new', newJob());
      wentOn = await other.append('revived', 1, bytes('more'), RUNNING);
    };
    expect(await pause(() => slow.prune(101), use)).toBe(wentOn ? 1 : 2);
    expect(await slow.readBundle('code')).toBeDefined();
    expect(await readTexts(slow, 'revived')).toEqual(wentOn ? ['start', 'more'] : undefined);
  }));
