import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { inspect } from 'node:util';
import { createHost } from 'peerward';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { createPlatform } from '../../examples/platform/server.js';
import { Store } from '../../examples/platform/store.js';
import { Tenant } from '../../examples/platform/tenant.js';

const read = (name) => readFileSync(`examples/platform/plugin/${name}`, 'utf8');
const points = {
  entry: 'index.ts',
  files: { 'index.ts': read('index.ts'), 'accounts.ts': read('accounts.ts') },
};
const plugin = (source) => ({ entry: 'index.ts', files: { 'index.ts': source } });
const probe = plugin(`
  export const get = async (key, { kv }) => (await kv.get(key)) ?? null;
  export const peek = (key, { kv }) => kv.get(key).catch((error) => error.message + ' ' + error.cause);
  export const badValue = (_, { kv }) => kv.set('a', () => 1);
  export const badKey = (_, { kv }) => kv.set(1, 1);
  export async function secret(name, { secrets }) {
    const value = await secrets.get(name);
    console.log('it is', value);
    return value?.length ?? null;
  }
  export async function wait() {
    console.log('waiting');
    await new Promise((resolve) => setTimeout(resolve, 50_000));
  }
  export function doubled() {
    let value = [];
    for (let level = 0; level < 60; level++) value = [value, value];
    return value;
  }
  export function* endless() { for (;;) yield 'x'.repeat(10_000); }
  export function* numbers() { yield 1; }
  export function* broken() { yield 'a'; throw new Error('half way'); }
`);

function client(origin, token) {
  const open = (method, path, body, signal) =>
    fetch(origin + path, {
      method,
      signal,
      body: JSON.stringify(body),
      headers: { authorization: `Bearer ${token}` },
    });
  async function send(method, path, body) {
    const response = await open(method, path, body);
    return { status: response.status, ...(await response.json()) };
  }
  return {
    open,
    send,
    upload: (name, source) => send('PUT', `/plugins/${name}`, source),
    run: (name, operation, input) => send('POST', `/plugins/${name}/run/${operation}`, input),
    usage: () => send('GET', '/usage'),
  };
}

test('the service starts, and accepts a token that it printed', async () => {
  const child = spawn(process.execPath, ['examples/platform/main.js'], {
    env: { ...process.env, PORT: '0' },
  });
  onTestFinished(() => void child.kill());
  const printed = {};
  for await (const line of createInterface(child.stdout)) {
    const [name, value] = line.split('=');
    printed[name] = value;
    if (name === 'PLATFORM') break;
  }
  expect(await client(printed.PLATFORM, printed.ACME).usage()).toMatchObject({ status: 200, cpuMs: 0 });
  expect(await client(printed.PLATFORM, 'guess').usage()).toMatchObject({ status: 401 });
});

describe.each(['thread', 'process'])('in a %s', (isolation) => {
  const host = createHost();
  const reported = [];
  const brokenStore = new Store({
    get() {
      throw new Error('db-7 is down');
    },
  });
  const tenants = new Map([
    ['acme', new Tenant(host, 'acme', { isolation })],
    ['globex', new Tenant(host, 'globex', { isolation, quota: { concurrency: 1 }, store: brokenStore })],
    ['small', new Tenant(host, 'small', { isolation })],
  ]);
  const server = createPlatform(tenants, (error) => reported.push(error));
  const poll = (read) => expect.poll(read, { timeout: 50_000 });
  let acme, globex, small;

  /** Gives a function that returns all that `/logs` has sent so far. */
  async function follow(tenant) {
    const { body } = await tenant.open('GET', '/logs');
    let text = '';
    const sink = new WritableStream({ write: (chunk) => void (text += Buffer.from(chunk)) });
    body.pipeTo(sink).catch(() => {});
    return () => text;
  }

  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const origin = `http://127.0.0.1:${server.address().port}`;
    [acme, globex, small] = [...tenants.keys()].map((token) => client(origin, token));
    expect(await acme.upload('points', points)).toMatchObject({ status: 200 });
    for (const tenant of [acme, globex, small]) await tenant.upload('probe', probe);
  });

  afterAll(async () => {
    server.close().closeAllConnections();
    await host.close({ timeoutMs: 0 });
  });

  test('transactions lose no update, a failed one keeps nothing, and the export shows it', async () => {
    const awards = [1, 2, 3].map(() => acme.run('points', 'award', { to: 'north', points: 10 }));
    expect((await Promise.all(awards)).map(({ value }) => value).sort()).toEqual([10, 20, 30]);
    expect(await acme.run('points', 'transfer', { from: 'north', to: 'south', points: 31 })).toMatchObject({
      status: 422,
      error: expect.stringContaining('north has too few points'),
    });
    const csv = await (await acme.open('POST', '/plugins/points/export/balances')).text();
    expect(csv).toMatch(/^"account","points","changed"\r\n"north","30","[\dT:.-]+Z"\r\n$/);
    expect(await acme.run('probe', 'get', 'north')).toMatchObject({ value: { points: 30 } });
    expect(await small.run('probe', 'get', 'north')).toMatchObject({ value: null });
    expect(await small.run('points', 'award')).toMatchObject({ status: 404 });
  });

  test('a bad upload leaves the version in use, and a good one can be rolled back', async () => {
    const first = await acme.upload('v', plugin('export const version = () => 1'));
    await acme.upload('v', plugin('export const version = () => 2'));
    const bad = [
      [plugin('export const = 3'), 'index.ts:1:'],
      [plugin('throw new Error("at the top")'), 'at the top'],
      [{ entry: '../a.ts', files: { '../a.ts': '' } }, '../a.ts'],
    ];
    for (const [source, message] of bad) {
      expect(await acme.upload('v', source)).toMatchObject({
        status: 422,
        error: expect.stringContaining(message),
      });
    }
    expect(await acme.run('v', 'version')).toMatchObject({ value: 2 });
    await acme.send('POST', '/plugins/v/rollback');
    expect(await acme.run('v', 'version')).toMatchObject({ value: 1, digest: first.digest });
    expect(await acme.send('POST', '/plugins/v/rollback')).toMatchObject({ status: 409 });
  });

  test("a secret reaches its tenant's plugins alone, and not their logs", async () => {
    await acme.send('PUT', '/secrets/crm', 'plum-orchard');
    expect(await acme.run('probe', 'secret', 'crm')).toMatchObject({
      value: 12,
      logs: [{ message: 'it is [REDACTED]' }],
    });
    expect(await globex.run('probe', 'secret', 'crm')).toMatchObject({ value: null });
  });

  test('a tenant is told of their own faults only', async () => {
    expect(await acme.run('probe', 'badKey')).toEqual({
      status: 422,
      error: expect.stringContaining('A key must be'),
    });
    expect(await acme.run('probe', 'badValue')).toEqual({
      status: 422,
      error: 'A value cannot hold a function.',
    });
    expect(await acme.run('probe', 'missing')).toMatchObject({ status: 422, code: 'ERR_NO_OPERATION' });
    expect(await acme.run('probe', 'doubled')).toMatchObject({
      status: 422,
      error: expect.stringContaining('too large'),
    });
    expect(await acme.send('POST', '/plugins/probe/export/numbers')).toMatchObject({ status: 422 });
    expect(await globex.run('probe', 'get', 'a')).toEqual({
      status: 500,
      error: expect.not.stringContaining('db-7'),
    });
    expect(reported.map((error) => inspect(error, { depth: 5 }))).toEqual([expect.stringContaining('db-7')]);
    expect(await globex.run('probe', 'peek', 'a')).toMatchObject({ value: 'The store failed. undefined' });
  });

  test('logs are live, and a call holds its place until its client leaves', async () => {
    const [own, others] = await Promise.all([follow(globex), follow(acme)]);
    const leave = new AbortController();
    globex.open('POST', '/plugins/probe/run/wait', null, leave.signal).catch(() => {});
    await poll(own).toContain('waiting');
    expect(await globex.run('probe', 'secret', 'a')).toMatchObject({ status: 429 });
    expect(await acme.run('probe', 'secret', 'a')).toMatchObject({ status: 200 });
    await poll(others).toContain('it is');
    expect(others()).not.toContain('waiting');
    leave.abort();
    await poll(globex.usage).toMatchObject({ running: 0 });
  });

  test('an export that fails breaks the connection, and logs why', async () => {
    const logs = await follow(acme);
    const download = acme.open('POST', '/plugins/probe/export/broken').then((response) => response.text());
    await expect(download).rejects.toThrow();
    await poll(logs).toContain('half way');
  });

  test('an abandoned export ends and is charged, and a tenant with no time left is refused', async () => {
    const before = await small.usage();
    const { body } = await small.open('POST', '/plugins/probe/export/endless');
    // Past the call's first turn, whose time is reported when it ends.
    let bytes = 0;
    for await (const chunk of body) if ((bytes += chunk.length) > 100_000) break;
    await poll(small.usage).toMatchObject({ running: 0 });
    const { cpuMs } = await small.usage();
    expect(cpuMs).toBeGreaterThan(before.cpuMs);
    tenants.get('small').quota.cpuMs = cpuMs;
    expect(await small.run('probe', 'get', 'a')).toMatchObject({ status: 429 });
  });
});
