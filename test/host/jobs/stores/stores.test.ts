/** What every store must do, and then what only PostgreSQL's must. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { folderStore } from '../../../../host/jobs/stores/folder-store.js';
import { postgresStore } from '../../../../host/jobs/stores/postgres-store.js';
import { newDatabase, runSql, sharedPostgres, stopPostgres } from '../../../support/postgres.js';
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
  SAMPLE_JOBS,
  temporaryFolder,
} from './support.js';

afterAll(stopPostgres);

function newPool(connectionString, options = {}) {
  const pool = new pg.Pool({ connectionString, max: 1, ...options });
  onTestFinished(() => pool.on('error', () => undefined).end());
  return pool;
}

const FOLDER = {
  kind: 'a folder',
  newPlace: () => join(temporaryFolder(), 'new', 'jobs'),
  connect: folderStore,
  loadSample: (place) => cpSync('test/samples/job-store-1', place, { recursive: true }),
};

const POSTGRES = {
  kind: 'PostgreSQL',
  newPlace: newDatabase,
  connect: (url) => postgresStore(newPool(url)),
  async loadSample(url, context) {
    const psql = join((await sharedPostgres(context)).programs, 'psql');
    execFileSync(psql, ['-X', '-v', 'ON_ERROR_STOP=1', '-f', 'test/samples/job-store-1.sql', url]);
  },
};

describe.each([FOLDER, POSTGRES])('a store in $kind', ({ newPlace, connect, loadSample }) => {
  const newStore = async (context) => opened(connect(await newPlace(context)));

  test('an abandoned job takes no more records, is never due, and keeps its id until it is pruned', async (context) => {
    const store = await newStore(context);
    await store.create('job', newJob(dueAt(1)));
    await store.create('done', newJob(ENDED));
    const statuses = [];
    for (const id of ['job', 'job', 'done', 'none'])
      statuses.push(await store.abandon(id, 200 + statuses.length));
    expect(statuses).toEqual(['cancelled', 'cancelled', 'succeeded', undefined]);
    expect(await store.append('job', 1, bytes('late'), RUNNING).catch(() => false)).toBe(false);
    await failure(store.read('job', 1), 'ERR_PROTOCOL');
    expect(await listed(store)).toEqual([
      { id: 'done', ...ENDED },
      { id: 'job', status: 'cancelled', endedAt: 200 },
    ]);
    expect([await store.findDue(9, 9), await store.create('job', newJob())]).toEqual([[], false]);
    expect([await store.prune(200), await store.prune(201)]).toEqual([1, 1]);
    expect(await store.create('job', newJob())).toBe(true);
  });

  test('exists once it is opened, and keeps its first mark', async (context) => {
    const place = await newPlace(context);
    expect([await connect(place).exists(), await connect(place).exists()]).toEqual([false, false]);
    expect(await connect(place).open(MARK)).toEqual(MARK);
    expect(await connect(place).open(Buffer.from('another'))).toEqual(MARK);
    expect(await connect(place).exists()).toBe(true);
  });

  test('appends only at the end, and reads from any index', async (context) => {
    const place = await newPlace(context);
    const [store, other] = [await opened(connect(place)), await opened(connect(place))];
    expect(await store.append('job', 0, bytes('early'))).toBe(false);
    expect(await store.read('job')).toBeUndefined();
    expect(await store.create('job', newJob())).toBe(true);
    expect(await other.create('job', newJob(dueAt(1), { bundle: 'other' }))).toBe(false);
    expect(await store.readBundle('other')).toBeUndefined();
    expect(await store.findDue(1, 1)).toEqual([]);

    expect(await store.append('job', 1, bytes('a', '', 'b'))).toBe(true);
    for (const index of [0, 1, 3, 5])
      expect(await other.append('job', index, bytes('no'), ENDED)).toBe(false);
    expect(await other.append('job', 4, [], dueAt(7))).toBe(true);
    expect(await other.append('job', 4, bytes('c'))).toBe(true);
    for (const index of [4, 0, 2, 5, 9]) {
      expect(await readTexts(store, 'job', index)).toEqual(['start', 'a', '', 'b', 'c'].slice(index));
    }
    expect(await listed(store)).toEqual([{ id: 'job', ...dueAt(7) }]);

    const large = Uint8Array.from({ length: 1_000_000 }, (_, index) => index).subarray(3);
    await store.append('job', 5, [large]);
    expect(Buffer.compare((await other.read('job', 5))[0], large)).toBe(0);
  });

  test('keeps any two ids apart', async (context) => {
    const store = await newStore(context);
    const ids = [
      'a',
      'A',
      '',
      '..',
      '../a',
      'a\0',
      '\ud800',
      '\ud801',
      'é',
      'e\u0301',
      `'";\\\n`,
      'ü'.repeat(128),
    ];
    await Promise.all(
      ids.map((id, n) => store.create(id, newJob(dueAt(n), { bundle: id, records: bytes(`${n}`) }))),
    );
    for (const [n, id] of ids.entries()) expect(await readTexts(store, id)).toEqual([`${n}`]);
    expect(await store.findDue(99, 99)).toEqual(ids);
    expect((await listed(store)).map(({ id }) => id)).toEqual(ids.toSorted());
  });

  test('finds due jobs by their last summary, earliest first', async (context) => {
    const store = await newStore(context);
    const times = { far: 8.64e15, d: 2 ** 40, c: 2 ** 22, b: 10.5, a: 0 };
    for (const [id, time] of Object.entries(times)) await store.create(id, newJob(dueAt(time)));
    await store.create('never', newJob());
    expect(await store.findDue(10, 9)).toEqual(['a']);
    expect(await store.findDue(2 ** 40, 9)).toEqual(['a', 'b', 'c', 'd']);
    expect(await store.findDue(2 ** 40, 2)).toEqual(['a', 'b']);

    await store.append('a', 1, bytes('later'), dueAt(2 ** 23));
    await store.append('b', 1, bytes('end'), ENDED);
    await store.append('c', 1, bytes('step'));
    await store.append('d', 1, bytes('same'), dueAt(2 ** 40));
    expect(await store.findDue(2 ** 41, 9)).toEqual(['c', 'a', 'd']);
    expect(await listed(store, 'succeeded')).toEqual([{ id: 'b', ...ENDED }]);
  });

  test('prunes only jobs that ended before the time, and bundles that only they used', async (context) => {
    const store = await newStore(context);
    await store.create('old', newJob(ENDED, { bundle: 'own' }));
    await store.create('sharing', newJob(ENDED));
    await store.create('recent', newJob({ status: 'cancelled', endedAt: 101 }, { bundle: 'recent' }));
    await store.create('unfinished', newJob({ ...RUNNING, endedAt: 1 }));
    expect(await store.prune(101)).toBe(2);
    expect((await listed(store)).map(({ id }) => id)).toEqual(['recent', 'unfinished']);
    expect(await store.readBundle('own')).toBeUndefined();
    expect(String(await store.readBundle('code'))).toBe('bytes of code');

    expect(await store.append('old', 1, bytes('stale'), dueAt(1))).toBe(false);
    expect(await store.read('old')).toBeUndefined();
    await store.create('old', newJob(RUNNING, { bundle: 'own', instance: 'two', records: bytes('again') }));
    expect(String(await store.readBundle('own'))).toBe('bytes of own');
    expect(await store.append('old', 1, bytes('stale'), undefined, 'one')).toBe(false);
    expect(await store.read('old', 1, 'one')).toBeUndefined();
    expect(await store.append('old', 1, bytes('fresh'), undefined, 'two')).toBe(true);
    expect(await readTexts(store, 'old')).toEqual(['again', 'fresh']);
  });

  test('has one winner for each race between processes', async (context) => {
    const place = await newPlace(context);
    const run = buildRival();
    const rivals = ['a', 'b', 'c'].map((name) => run([place, name, 'race']));
    await Promise.all(rivals.map(({ child, result }) => Promise.race([once(child.stdout, 'data'), result])));
    for (const { child } of rivals) child.stdin.end();
    const results = await Promise.all(rivals.map(({ result }) => result));
    const total = (key) => results.reduce((sum, result) => sum + result[key], 0);

    expect(new Set(results.map(({ mark }) => mark)).size).toBe(1);
    expect(total('created')).toBe(1);
    const store = await opened(connect(place));
    const winners = Array.from({ length: 40 }, (_, index) =>
      results.filter(({ won }) => won.includes(index)),
    );
    expect(await readTexts(store, 'shared')).toEqual(
      winners.map((all) => all.map(({ name }) => name).join()),
    );
    expect([await store.findDue(38, 9), await store.findDue(39, 9)]).toEqual([[], ['shared']]);
    expect(total('lost')).toBe(0);
    expect(total('made')).toBeGreaterThan(0);
    expect(total('pruned')).toBe(total('made'));
  });

  test('opens the sample of version 1', async (context) => {
    const place = await newPlace(context);
    await loadSample(place, context);
    const store = connect(place);
    const { id, dueAt } = SAMPLE_JOBS[1];
    expect(await store.open(Buffer.from('another'))).toEqual(MARK);
    expect(await listed(store)).toEqual(SAMPLE_JOBS);
    expect(await store.findDue(dueAt, 9)).toEqual([id]);
    expect(await store.append(id, 3, bytes('new'), undefined, 'one')).toBe(true);
    expect(await store.prune(dueAt)).toBe(1);
    expect(await readTexts(store, id)).toEqual(['start', 'intent', 'answer', 'new']);
    expect(String(await store.readBundle('code'))).toBe('bytes of code');
  });
});

describe('PostgreSQL', () => {
  test('loses nothing in a crash, though the session commits without waiting', async (context) => {
    const server = await sharedPostgres(context);
    const pool = newPool(await server.createDatabase(), { options: '-c synchronous_commit=off' });
    const store = await opened(postgresStore(pool));
    await store.create('job', newJob());
    await store.append('job', 1, bytes('intent'));
    await server.restart(() => failure(store.read('job'), 'ERR_CRASHED'));
    expect(await readTexts(store, 'job')).toEqual(['start', 'intent']);

    await store.append('job', 2, bytes('answer'));
    await store.close();
    expect(pool.listenerCount('error')).toBe(0);
    expect((await pool.query('SHOW synchronous_commit')).rows).toEqual([{ synchronous_commit: 'off' }]);
  });

  test("works with the pool's own schema, isolation level and type parsers", async (context) => {
    const url = await newDatabase(context);
    const options = '-c search_path=jobs -c default_transaction_isolation=serializable';
    const types = { getTypeParser: (type) => (type === pg.types.builtins.TEXT ? String : () => 'changed') };
    const connect = () => opened(postgresStore(newPool(url, { options, types, max: 4 })));
    await failure(connect(), 'ERR_OPTIONS');
    await runSql(url, 'CREATE SCHEMA jobs');
    const [store] = await Promise.all([connect(), connect(), connect()]);
    await store.create('job', newJob(dueAt(5)));
    const outcomes = await Promise.all(
      bytes(...'aaaaaaaa').map((record) => store.append('job', 1, [record])),
    );
    expect(outcomes.filter(Boolean)).toHaveLength(1);
    expect(await readTexts(store, 'job')).toEqual(['start', 'a']);
    expect(await listed(store)).toEqual([{ id: 'job', ...dueAt(5) }]);
    expect(await runSql(url, 'SELECT id FROM jobs.peerward_jobs')).toEqual([{ id: 'job' }]);
  });

  test('notices damage, which fails one job alone, and refuses a later version', async (context) => {
    const url = await newDatabase(context);
    const store = await opened(postgresStore(newPool(url)));
    for (const id of ['changed', 'cut', 'whole'])
      await store.create(id, newJob(RUNNING, { records: bytes('start', id) }));
    await runSql(url, `UPDATE peerward_job_records SET bytes = 'other' WHERE bytes = 'changed'`);
    await runSql(url, `DELETE FROM peerward_job_records WHERE bytes = 'cut'`);
    for (const id of ['changed', 'cut']) await failure(store.read(id), 'ERR_PROTOCOL');
    expect(await readTexts(store, 'whole')).toEqual(['start', 'whole']);

    await runSql(url, `UPDATE peerward_job_bundles SET bytes = 'other'`);
    await failure(store.readBundle('code'), 'ERR_PROTOCOL');
    await store.create('new', newJob());
    expect(String(await store.readBundle('code'))).toBe('bytes of code');

    await runSql(url, 'UPDATE peerward_job_store SET version = 2');
    expect((await failure(store.open(MARK), 'ERR_PROTOCOL')).message).toContain('has version 2');
  });

  test('lists and prunes more jobs than one statement takes', async (context) => {
    const url = await newDatabase(context);
    const store = await opened(postgresStore(newPool(url)));
    await store.create('first', newJob(ENDED));
    const columns = 'bundle, record_count, status, ended_at';
    await runSql(
      url,
      `INSERT INTO peerward_jobs (id, ${columns}) SELECT n, ${columns} FROM peerward_jobs, generate_series(1, 2000) n`,
    );
    expect(await listed(store)).toHaveLength(2001);
    expect(await store.prune(101)).toBe(2001);
  });

  test('refuses what is not a pool', () => {
    for (const value of [undefined, 'postgres://db/app', new pg.Client()]) {
      expect(() => postgresStore(value)).toThrow('takes a pool');
    }
  });
});
