import { appendFileSync, cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { createHost } from 'peerward';
import { afterAll, expect, test, vi } from 'vitest';
import { failure } from '../../support/hosts.js';
import {
  ask,
  catchWarnings,
  DAY,
  hasEnded,
  memoryStore,
  newFolder,
  skipAhead,
  testJobs,
  untilJob,
} from './job-support.js';

const host = createHost({ workers: 2, limits: { timeoutMs: 60_000 } });
afterAll(() => host.close());

const key = new Uint8Array(32).fill(7);
const grants = { approve: ask };

test.each([
  ['jobs-1', undefined],
  ['jobs-1-encrypted', key],
])('the sample %s opens, and its job goes on', async (sample, key) => {
  const store = newFolder();
  cpSync(`test/samples/${sample}`, store, { recursive: true });
  const look = vi.fn();
  const jobs = await testJobs(host, { store, key, grants: { look, approve: ask, pay: (refund) => refund } });
  expect(await jobs.get('done')).toMatchObject({
    status: 'succeeded',
    receipt: { grants: [{}, {}, {}, {}] },
  });
  const { pending, logs } = await jobs.get('waiting');
  expect(pending).toMatchObject([{ grant: 'approve', input: { amount: 20 }, details: { ask: 'finance' } }]);
  const done = await jobs.answer('waiting', pending[0].useId, { value: true });
  expect(done).toMatchObject({ status: 'succeeded', value: pending[0].input, logs });
  expect(look).not.toHaveBeenCalled();
});

test('with a key, a store holds no payload and no code, and needs that key', async () => {
  const store = memoryStore();
  const jobs = await testJobs(host, { store, key, grants });
  await jobs.start(
    { script: 'await host.approve(input + "marker");' },
    { input: 'marker', context: 'marker' },
  );
  const stored = [...[...store.logs.values()].flatMap(({ records }) => records), ...store.bundles.values()];
  expect(stored.length).toBeGreaterThan(2);
  expect(Buffer.concat(stored).includes('marker')).toBe(false);

  const refusalOf = async (options) => (await failure(testJobs(host, options), 'ERR_OPTIONS')).message;
  expect(await refusalOf({ store })).toContain('is encrypted');
  expect(await refusalOf({ store, key: new Uint8Array(32) })).toContain('another key');
  const plain = newFolder();
  await testJobs(host, { store: plain });
  expect(await refusalOf({ store: plain, key })).toContain('without a key');
  const newer = Buffer.from('{"format":"peerward jobs","version":2}');
  expect(await refusalOf({ store: { ...store, open: async () => newer } })).toContain('upgrade peerward');
});

test('an encrypted record that is changed, or moved to another job or place, is damage', async () => {
  const store = memoryStore();
  const jobs = await testJobs(host, { store, key, grants });
  const start = async (id) => (
    await jobs.start({ script: 'await host.approve();' }, { id }),
    store.logs.get(id).records
  );
  const earlier = await start('a');
  store.logs.delete('a');
  const [own, other] = [await start('a'), await start('b')];
  const flipped = Buffer.from(own[1]).fill(own[1][20] ^ 1, 20, 21);
  for (const records of [
    other,
    [own[0], other[1]],
    [own[0], earlier[1]],
    [own[0], own[2]],
    [own[0], flipped],
    [Buffer.alloc(3)],
  ]) {
    store.logs.get('a').records = records;
    await failure(jobs.get('a'), 'ERR_PROTOCOL');
  }
});

test('a damaged job fails alone, and the sweep tries neither it nor a stopped one again at once', async () => {
  const warnings = catchWarnings();
  const store = memoryStore();
  const first = await testJobs(host, { store });
  const script = `await new Promise((resolve) => setTimeout(resolve, ${DAY}));`;
  for (const id of ['damaged', 'whole']) await first.start({ script }, { id });
  await first.start({ script: `${script};` }, { id: 'codeless' });
  store.logs.get('damaged').records[1] = Buffer.from('[{"type":"delivery"');
  store.bundles.delete([...store.bundles.keys()][1]);

  skipAhead(2 * DAY);
  const findDue = vi.fn(store.findDue);
  const jobs = await testJobs(host, { store: { ...store, findDue } }, { sweepMs: 5 });
  expect((await untilJob(jobs, 'whole', hasEnded)).status).toBe('succeeded');
  await untilJob(jobs, 'codeless', (job) => job.error);
  const sweeps = findDue.mock.calls.length;
  await vi.waitUntil(() => findDue.mock.calls.length > sweeps + 5, 60_000);
  expect(warnings).toHaveLength(2);
  const codes = Object.fromEntries((await jobs.list()).map(({ id, error }) => [id, error?.code]));
  expect(codes).toEqual({ damaged: 'ERR_PROTOCOL', codeless: 'ERR_PROTOCOL', whole: undefined });
});

test('a damaged job can be cancelled, and its id is free only once it is pruned', async () => {
  const store = newFolder();
  const jobs = await testJobs(host, { store, grants: { ask } });
  const start = () => jobs.start({ script: 'await host.ask()' }, { id: 'job' });
  await start();
  appendFileSync(join(store, 'jobs', readdirSync(join(store, 'jobs'))[0]), 'damage');
  expect(await jobs.prune(Date.now() + DAY)).toBe(0);

  const cancelled = { id: 'job', status: 'cancelled', error: { code: 'ERR_PROTOCOL' } };
  expect([await jobs.cancel('job'), ...(await jobs.list())]).toMatchObject([cancelled, cancelled]);
  await failure(start(), 'ERR_PROTOCOL');
  expect(await jobs.prune(Date.now() + DAY)).toBe(1);
  expect((await start()).status).toBe('suspended');
});
