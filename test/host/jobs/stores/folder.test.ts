import {
  appendFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderStore } from '../../../../host/jobs/stores/folder-store.js';
import { fileNameOf } from '../../../../host/jobs/stores/store-folder.js';
import { buildRival } from './rivals.js';
import {
  bytes,
  dueAt,
  ENDED,
  failure,
  listed,
  MARK,
  newJob,
  opened,
  readTexts,
  RUNNING,
  temporaryFolder,
} from './support.js';

async function newStore() {
  const root = join(temporaryFolder(), 'store');
  return { root, store: await opened(folderStore(root)), logOf: (id) => join(root, 'jobs', fileNameOf(id)) };
}

function changeByte(path, at) {
  const content = readFileSync(path);
  content[at < 0 ? content.length + at : at] ^= 1;
  writeFileSync(path, content);
}

test('everything is private, and a pruned job leaves nothing', async () => {
  const { root, store } = await newStore();
  const entries = () => ['.', ...readdirSync(root, { recursive: true })];
  await store.create('job', newJob(dueAt(5)));
  expect(entries().filter((name) => statSync(join(root, name)).mode & 0o077)).toEqual([]);
  await store.append('job', 1, bytes('end'), ENDED);
  await store.prune(101);
  expect(entries().filter((name) => statSync(join(root, name)).isFile())).toEqual(['format']);
});

test('a damaged job fails alone, and keeps its bundle until it is abandoned', async () => {
  const { root, store: writer, logOf } = await newStore();
  const damages = {
    last: (path) => changeByte(path, -3),
    header: (path) => changeByte(path, 70),
    zeros: (path) => appendFileSync(path, Buffer.alloc(9)),
    empty: (path) => truncateSync(path),
    gap: (path) => writeFileSync(path, readFileSync(path, 'latin1').split('\n').toSpliced(3, 1).join('\n')),
  };
  for (const [id, damage] of Object.entries(damages)) {
    await writer.create(id, newJob(dueAt(1), { bundle: id }));
    await writer.append(id, 1, bytes('intent'));
    await writer.append(id, 2, bytes('answer'));
    damage(logOf(id));
  }
  await writer.create('whole', newJob(dueAt(2)));
  for (const folder of ['jobs', 'bundles', 'due', 'staging', 'trash'])
    writeFileSync(join(root, folder, '.DS_Store'), 'x');

  const store = await opened(folderStore(root));
  expect(await store.create('done', newJob(ENDED))).toBe(true);
  expect(await store.prune(Infinity)).toBe(1);
  for (const id of Object.keys(damages)) {
    expect((await failure(store.read(id), 'ERR_PROTOCOL')).message).toContain(`jobs/${fileNameOf(id)}`);
    await failure(store.append(id, 2, bytes('again')), 'ERR_PROTOCOL');
    expect(await store.readBundle(id)).toBeDefined();
  }
  expect(await store.findDue(9, 1)).toEqual(['whole']);
  expect((await listed(store)).map(({ id }) => id)).toEqual(['gap', 'last', 'whole', 'zeros']);

  changeByte(logOf('last'), -3);
  expect(await store.findDue(9, 9)).toEqual(['last', 'whole']);

  changeByte(logOf('last'), -3);
  for (const id of Object.keys(damages)) expect(await store.abandon(id, 100)).toBe('cancelled');
  expect([await store.prune(100), await store.prune(101)]).toEqual([0, 5]);
  for (const id of Object.keys(damages)) expect(await store.readBundle(id)).toBeUndefined();
  expect(await store.findDue(9, 9)).toEqual(['whole']);
});

test('a new job repairs the damaged bundle that it shares', async () => {
  const { root, store } = await newStore();
  await store.create('old', newJob());
  changeByte(join(root, 'bundles', fileNameOf('code')), -1);
  await failure(store.readBundle('code'), 'ERR_PROTOCOL');
  await store.create('new', newJob());
  expect(String(await store.readBundle('code'))).toBe('bytes of code');
});

test('a write that finds no room says so, and its torn frame is skipped', async () => {
  const { root, store, logOf } = await newStore();
  await store.create('job', newJob(RUNNING));
  const { size } = statSync(logOf('job'));
  const refusal = await buildRival()([root, 'rival', 'overfill'], '-f 8').result;
  expect(refusal).toEqual({ code: 'ERR_LIMIT', message: expect.stringContaining('is full') });
  expect(statSync(logOf('job')).size).toBeGreaterThan(size);
  expect(await store.append('job', 1, bytes('next'))).toBe(true);
  expect(await readTexts(store, 'job')).toEqual(['start', 'next']);
});

test('many jobs at once need few descriptors', async () => {
  expect(await buildRival()([temporaryFolder(), 'rival', 'crowd'], '-n 100').result).toBe(150);
});

test('what is not a store of this version is refused', async () => {
  const { root, store } = await newStore();
  const format = join(root, 'format');
  await failure(folderStore(format).open(MARK), 'ERR_OPTIONS');
  for (const [text, problem] of [
    ['peerward-jobs 2\n{}', 'has version 2'],
    ['peerward-jobs 1\nbWF', 'damaged'],
  ]) {
    writeFileSync(format, text);
    expect((await failure(store.open(MARK), 'ERR_PROTOCOL')).message).toContain(problem);
  }
  rmSync(format);
  expect((await failure(store.open(MARK), 'ERR_PROTOCOL')).message).toContain('no file "format"');
});
