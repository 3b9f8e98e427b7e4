import { existsSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createHost } from 'peerward';
import { codeTool } from 'peerward/agent';
import { openJobs, postgresStore } from 'peerward/jobs';
import pg from 'pg';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { newDatabase, runSql, stopPostgres } from '../../support/postgres.js';
import { folderWith, peerward, records } from './support.js';

// Each test starts the command several times.
vi.setConfig({ testTimeout: 240_000 });

const KEY = 'ab12'.repeat(16);
const ASK = { script: 'return await host.ask(input).catch((error) => `caught ${error.message}`)' };

const host = createHost();
afterAll(() => host.close());
afterAll(stopPostgres);

const grants = {
  ask: (_input, { suspend, proceeding }) => (proceeding ? 'ran' : suspend({ of: 'finance' })),
};

async function open(store, options = {}) {
  const jobs = await openJobs(host, { store, grants, ...options });
  onTestFinished(() => jobs.close());
  return jobs;
}

function commandIn(cwd) {
  return (...args) => peerward(['jobs', ...args], { cwd });
}

function refusal(message) {
  return { code: 2, stdout: '', stderr: expect.stringContaining(message) };
}

function finished(jobs, id) {
  const read = () => jobs.get(id).then(({ value }) => value);
  return expect.poll(read, { timeout: 60_000 });
}

test('answers are only stored, and the application resumes with each kind', async () => {
  const cwd = folderWith({
    'ops/peerward.yaml': 'jobs: { store: ../store, key: { file: ./key } }',
    'ops/key': KEY,
    'answer.json': '\uFEFF{"ok":{"$bytes":"AQI="}}\r\n',
  });
  const command = (...args) => commandIn(cwd)(...args, '--config', 'ops/peerward.yaml');
  const reopen = () => open(join(cwd, 'store'), { key: Buffer.from(KEY, 'hex') });
  const first = await reopen();
  const use = {};
  for (const id of ['value', 'error', 'proceed']) use[id] = (await first.start(ASK, { id })).pending[0].useId;
  await first.close();

  const answered = await Promise.all([
    command('answer', 'value', use.value, '--value-file', 'answer.json'),
    command('answer', 'error', use.error, '--error', 'no funds'),
    command('answer', 'proceed', use.proceed, '--proceed', '--json'),
  ]);
  expect(answered.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(JSON.parse(answered[2].stdout)).toMatchObject({ id: 'proceed', pending: [] });
  expect(JSON.parse(answered[2].stdout)).not.toHaveProperty('receipt');
  expect(
    await Promise.all([
      command('answer', 'value', use.value, '--value', 'false'),
      command('answer', 'value', use.value, '--value', 'true', '--proceed'),
      commandIn(cwd)('list', '--store', 'store'),
    ]),
  ).toEqual([
    { ...refusal('already has another answer'), code: 1 },
    ...['exactly one of', 'is encrypted'].map(refusal),
  ]);

  const second = await reopen();
  await finished(second, 'value').toEqual({ ok: new Uint8Array([1, 2]) });
  await finished(second, 'error').toBe('caught no funds');
  await finished(second, 'proceed').toBe('ran');
  expect(await command('show', 'value', '--recording', 'job.recording')).toMatchObject({ code: 0 });
  expect(statSync(join(cwd, 'job.recording')).mode & 0o777).toBe(0o600);
  const replayed = await peerward(['replay', 'job.recording', '--json'], { cwd });
  expect(JSON.parse(replayed.stdout)).toMatchObject({ verdict: 'same' });
});

test("show gives the whole argument, and a peer's text can neither hide nor pass for a field", async () => {
  const cwd = folderWith({ 'peerward.yaml': 'jobs: { store: ./store }' });
  const jobs = await open(join(cwd, 'store'));
  const input = {
    to: 'a\u200B\u202E\u{E0041}\u00A0\u009B\nb',
    note: 'x'.repeat(20_000),
    file: new Uint8Array([1]),
  };
  const script = `console.log('\\x1b[2J\\nargument  "harmless"'); ${ASK.script}`;
  const { pending } = await jobs.start({ script }, { id: 'plain', input });
  await jobs.start(ASK, { id: 'structured', values: 'structured', input: new Map([[1n, new Date(5)]]) });

  const command = commandIn(cwd);
  const [shown, asJson, structured] = await Promise.all([
    command('show', 'plain'),
    command('show', 'plain', '--json'),
    command('show', 'structured'),
  ]);
  const written = { ...input, file: { $bytes: 'AQ==' } };
  expect(shown.stdout).toMatch(/^[ -~\n]+$/);
  expect(shown.stdout.match(/(?<=^argument +)\S.*/gm).map((text) => JSON.parse(text))).toEqual([written]);
  expect(shown.stdout).toContain(`use       ${pending[0].useId}\n`);
  expect(JSON.parse(asJson.stdout).pending).toEqual([{ ...pending[0], input: written }]);
  expect(structured.stdout).toContain('{"$bytes":["Map",{"$bytes":["bigint","1"]},{"$bytes":["Date",5]}]}');
});

test('list, cancel and prune leave a running job with its application', async () => {
  const cwd = folderWith({ 'peerward.yaml': 'jobs: { store: ./store }' });
  const command = commandIn(cwd);
  const releases = [];
  const work = () => new Promise((release) => releases.push(release));
  const jobs = await open(join(cwd, 'store'), { grants: { ...grants, work } });
  await jobs.start({ script: 'return 1' }, { id: 'done' });
  await jobs.start(ASK, { id: 'waiting', tags: { order: '7' } });
  await jobs.start(ASK, { id: 'unwanted' });
  const busy = jobs.start({ script: 'return host.work()' }, { id: 'busy', limits: { timeoutMs: 600_000 } });
  await expect.poll(() => releases.length, { timeout: 60_000 }).toBe(1);

  const [table, tagged, old, cancelled, tooLate] = await Promise.all([
    command('list', '--status', 'Suspended', '--since', '1d'),
    command('list', '--tag', 'order=7', '--json'),
    command('list', '--until', '2001-01-01'),
    command('cancel', 'unwanted'),
    command('cancel', 'done'),
  ]);
  expect(table.stdout).toMatch(/^ID +STARTED.*\nwaiting +\S+Z +\S+ +suspended +ask +order=7\n/);
  expect(records(tagged.stdout)).toMatchObject([{ id: 'waiting' }]);
  expect(old).toEqual({ code: 0, stdout: '', stderr: 'no job matches\n' });
  expect(cancelled).toMatchObject({ code: 0, stdout: 'cancelled\n' });
  expect(tooLate).toEqual(refusal('it has already succeeded'));

  expect((await command('prune', '--before', '2999-01-01')).stdout).toBe('removed 2 jobs\n');
  expect((await jobs.list()).map(({ id }) => id).sort()).toEqual(['busy', 'waiting']);
  releases[0]('worked');
  expect(await busy).toMatchObject({ status: 'succeeded', value: 'worked' });
  expect(releases).toHaveLength(1);
});

test('a place that holds no store is refused, and is left as it was', async () => {
  const cwd = folderWith({ 'peerward.yaml': 'jobs: { store: ./jbos }', 'other/notes.txt': '' });
  const command = commandIn(cwd);
  expect(
    await Promise.all([
      command('list'),
      command('prune', '--before', '1d', '--store', 'other'),
      peerward(['mcp'], { cwd }),
    ]),
  ).toEqual([':1: jobs: there is no job store', 'there is no job store', 'nothing to run'].map(refusal));
  expect(existsSync(join(cwd, 'jbos'))).toBe(false);
  expect(readdirSync(join(cwd, 'other'))).toEqual(['notes.txt']);
});

test("PostgreSQL is reached through the project's pg, and an empty database gets no tables", async (context) => {
  const url = await newDatabase(context);
  const cwd = folderWith({
    'peerward.yaml': 'jobs: { store: { postgres: { file: ./url } } }',
    url: 'postgres://app:hunter2#@localhost:port/app',
  });
  const command = commandIn(cwd);
  symlinkSync(resolve('node_modules'), join(cwd, 'node_modules'));
  const malformed = await command('list');
  expect(malformed).toEqual(refusal('must be a URL'));
  expect(malformed.stderr).not.toContain('hunter2');

  writeFileSync(join(cwd, 'url'), `${url}\r\n`);
  expect(await command('list')).toEqual(refusal('there is no job store in that database'));
  expect(await runSql(url, "SELECT 1 FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);

  const pool = new pg.Pool({ connectionString: url });
  onTestFinished(() => pool.end());
  const jobs = await open(postgresStore(pool));
  const { pending } = await jobs.start(ASK, { id: 'a' });
  expect(await command('answer', 'a', pending[0].useId, '--value', '"yes"')).toMatchObject({ code: 0 });
  await finished(jobs, 'a').toBe('yes');
});

test("a code tool's script can be listed, shown, cancelled and pruned, but not answered", async () => {
  const cwd = folderWith({});
  const command = (...args) => commandIn(cwd)(...args, '--store', 'store');
  const tools = { pay: { needsApproval: true, execute: () => 'paid' } };
  const code = codeTool(host, { tools, store: join(cwd, 'store') });
  const { id, pending } = await code.execute({ script: 'await tools.pay({ cents: 900 })' });
  const [{ useId }] = pending;
  expect((await command('list')).stdout).toMatch(new RegExp(`${id} .* suspended +pay`));
  expect((await command('show', id)).stdout).toMatch(new RegExp(`use +${useId}\\n.*"cents":900`, 's'));
  expect(await command('answer', id, useId, '--proceed')).toMatchObject(refusal("a code tool's script"));
  await command('cancel', id);
  expect((await command('prune', '--before', '2999-01-01')).stdout).toContain('removed 1 job');
});
