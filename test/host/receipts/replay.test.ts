import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { connect, serve } from 'peerward/gateway';
import { fetchGrant } from 'peerward/grants';
import { pruneRecordings, replay, replayAll, verifyLedger } from 'peerward/receipts';
import { describe, expect, test, vi } from 'vitest';
import { engineOf } from '../../../host/receipts/replay/recording.js';
import { failure } from '../../support/hosts.js';
import { peerward, records } from '../cli/support.js';
import { all, ECHO, receiptsIn, withLedger } from './support.js';

const receiptOf = (call) => call.catch((error) => error).then(({ receipt }) => receipt);

function recordingFiles(dir) {
  const names = readdirSync(join(dir, 'recordings'), { recursive: true });
  return names.filter((name) => name.endsWith('.rec')).map((name) => join(dir, 'recordings', name));
}

const ANYWHERE = [
  'note(Math.random())',
  'note([Date.now(), new Date().toString(), new Date(2020, 0).getTime(), performance.now()])',
  'note([crypto.randomUUID(), crypto.getRandomValues(new Uint8Array(2))])',
  'await sleep(Math.random() * 4)',
  'setTimeout(() => note(Date.now()), 2)',
  'await new Promise((done) => { let n = 0; const id = setInterval(() => note(n++) && n > 2 && done(clearInterval(id)), 1); })',
  'console.log(Math.random(), { password: String(Date.now()) }, "\\ud800")',
];
const IN_CALLS = [
  'note(await Promise.race([host.slow(1), host.slow(1), sleep(2)]))',
  'note(await Promise.all([host.slow(Math.random()), host.quick(input), host.quick(input)]))',
  'host.slow(3).then(() => setTimeout(() => note(Date.now())))',
  'await host.broken().catch((error) => note([error.message, error.code]))',
  'if (Math.random() < 0.2) throw Object.assign(new Error("unlucky"), { at: Date.now() })',
];

test('generated peers replay exactly, in another process and time zone, and as new code', async () => {
  const { dir, host } = await withLedger({ record: 'all' });
  const grants = {
    slow: () => sleep(Math.random() * 5, Math.random()),
    quick: () => randomBytes(3),
    broken: () => Promise.reject(Object.assign(new Error(`\udc00${Math.random()}`), { code: 7 })),
  };
  const steps = (choices) => fc.array(fc.constantFrom(...choices), { maxLength: 8 });
  const programs = fc.sample(fc.tuple(steps(ANYWHERE), steps([...ANYWHERE, ...IN_CALLS, ...IN_CALLS])));
  const sources = programs.map(
    ([top, body]) => `const notes = []; const note = (value) => notes.push(value);
      const sleep = (ms) => new Promise((done) => setTimeout(done, ms));
      ${top.join(';\n')};
      export async function work(input, host) { ${body.join(';\n')}; return [notes, Date.now()]; }`,
  );
  for (const [index, source] of sources.entries()) {
    await using peer = await host.load(
      { source },
      { grants, name: `p${index}`, isolation: index % 10 === 9 ? 'process' : 'thread' },
    );
    await Promise.all([1, 2, 3].map((input) => receiptOf(peer.call('work', input))));
  }

  vi.stubEnv('TZ', 'Asia/Kathmandu');
  const { stdout, code } = await peerward(['replay', '--all', '--json', '--ledger', dir]).finally(
    vi.unstubAllEnvs,
  );
  expect(records(stdout).filter(({ verdict }) => verdict !== 'same')).toEqual([]);
  expect([code, records(stdout).length]).toEqual([0, 3 * sources.length]);
  for (const [index, source] of sources.slice(0, 10).entries()) {
    const results = await all(
      replayAll({ ledger: dir, peer: `p${index}`, with: { source: `// moved\n${source}` } }),
    );
    expect(results.map(({ verdict }) => verdict)).toEqual(['same', 'same', 'same']);
  }
}, 180_000);

test.each(['thread', 'process'])(
  'a call with limits of its own replays under them, in a %s',
  async (isolation) => {
    const { dir, host } = await withLedger({ record: 'all' });
    const source = 'export const work = async (count, host) => (await host.count(), "a".repeat(count))';
    const peer = await host.load({ source }, { isolation, grants: { count: () => 1 } });
    for (const limits of [{}, { grantCalls: 0 }, { valueMb: 2, memoryMb: 100 }])
      await receiptOf(peer.call('work', 2e6, { limits }));
    const results = await all(replayAll({ ledger: dir }));
    expect(results.map(({ verdict }) => verdict)).toEqual(['same', 'same', 'same']);
  },
);

test.each(['thread', 'process'])('streams replay chunk by chunk, in a %s', async (isolation) => {
  const { dir, host } = await withLedger({ record: 'all' });
  const source = (factor) => `export async function* scale(numbers, host) {
    for await (const number of numbers) yield number * ${factor};
    for await (const number of await host.more()) if (yield number, number > 0.9) break;
  }`;
  async function* random() {
    for (let count = 0; count < 50; count++) yield count % 7 ? Math.random() : await sleep(1, 0);
  }
  const peer = await host.load({ source: source(2) }, { isolation, grants: { more: random } });
  expect((await all(peer.stream('scale', random()))).length).toBeGreaterThan(50);
  const verdictWith = async (options) => (await all(replayAll({ ledger: dir, ...options })))[0].verdict;
  expect(await verdictWith({})).toBe('same');
  expect(await verdictWith({ with: { source: source(3) } })).toBe('different');
});

test('scripts, frames, fetches, limits and refused values replay with nothing running', async () => {
  const { dir, host } = await withLedger({ record: 'all' });
  const server = createServer((_, response) => response.end(String(Math.random()))).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const input = `http://127.0.0.1:${server.address().port}`;
  await host.run('return (await fetch(input)).text()', {
    input,
    grants: { web: fetchGrant({ allow: [input] }) },
  });
  server.close();
  await failure(host.run('return host.map(new Map())', { grants: { map() {} } }), 'ERR_VALUE');
  await failure(
    host.run('for (;;) await host.a()', { grants: { a() {} }, limits: { grantCalls: 3 } }),
    'ERR_LIMIT',
  );
  await failure(host.run('for (const a = []; ; ) a.push({})', { limits: { memoryMb: 4 } }), 'ERR_MEMORY');
  await failure(host.run('(function f() { f(); })()'), 'ERR_STACK');
  await host.run('await new Promise((done) => setTimeout(done, 5)); Promise.race([host.never(), 1])', {
    grants: { never: () => new Promise(() => {}) },
  });
  const clients = { app: { key: randomBytes(32), operations: ['peer.*'] } };
  await using gateway = await serve({
    listen: { port: 0 },
    peers: { peer: await host.load({ source: ECHO }) },
    clients,
  });
  await using client = connect(gateway.address, { client: 'app', key: clients.app.key });
  await client.call('peer.echo', { text: '"é\n' });
  expect((await all(replayAll({ ledger: dir }))).map(({ verdict }) => verdict)).toEqual(
    Array(7).fill('same'),
  );
});

test('a timeout, an abort and shared state are never a match', async () => {
  const { dir, host } = await withLedger({ record: 'all' });
  const controller = new AbortController();
  const grants = { stop: () => new Promise(() => controller.abort()) };
  await failure(host.run('for (;;);', { limits: { timeoutMs: 50 } }), 'ERR_TIMEOUT');
  await failure(
    host.run('setInterval(() => {}, 10); await new Promise(() => {})', { limits: { timeoutMs: 50 } }),
    'ERR_TIMEOUT',
  );
  await failure(host.run('await host.stop()', { grants, signal: controller.signal }), 'ERR_ABORTED');
  await (await host.load({ source: ECHO }, { isolation: 'process', state: 'shared' })).call('echo');
  expect(await all(replayAll({ ledger: dir }))).toMatchObject(
    [/timed out/, /timed out/, /aborted/, /shared its state/].map((why) => ({
      verdict: 'inexact',
      reason: expect.stringMatching(why),
    })),
  );
});

describe('new code', () => {
  const OLD = `const [a, b] = await Promise.all([host.rate('a'), host.rate('b')]); console.log('token=' + a); return a + b`;
  const peerOf = (body) => ({ source: `export async function work(input, host) { ${body} }` });
  const later = 'await new Promise((done) => setTimeout(done, 3000));';

  test.each([
    [OLD, { verdict: 'same', result: '3' }],
    [later + OLD, { verdict: 'same' }],
    [
      OLD.replace('a + b', 'a - b'),
      { verdict: 'different', differences: [{ in: 'output', recorded: '3', replayed: '-1' }] },
    ],
    [
      OLD.replace("=' + a", "=' + b"),
      { differences: [{ in: 'logs', index: 0, replayed: '[log] token=[REDACTED]' }] },
    ],
    [
      `const b = await host.rate('b'), a = await host.rate('a'); console.log('token=' + a); return a + b`,
      {
        result: '3',
        differences: [{ in: 'grants', index: 0, recorded: 'host.rate("a")', replayed: 'host.rate("b")' }],
      },
    ],
    [OLD.replace("'b'", "'c'"), { verdict: 'unrecorded', reason: expect.stringContaining('host.rate("c")') }],
    [
      `await host.rate('a'); ${OLD}`,
      { verdict: 'unrecorded', reason: expect.stringContaining('host.rate("a")') },
    ],
    ['return host.tax()', { verdict: 'unrecorded', reason: expect.stringContaining('host.tax') }],
    [later + later + OLD, { verdict: 'different', result: expect.stringContaining('ERR_TIMEOUT') }],
    ['} throw new Error("at load"); {', { verdict: 'different', result: 'ERR_THROWN: Error: at load' }],
  ])('%s', async (body, expected) => {
    const { dir, host } = await withLedger({ record: 'all' });
    const rate = vi.fn((name) => ({ a: 1, b: 2 })[name]);
    const { receipt } = await (await host.load(peerOf(OLD), { grants: { rate } })).call('work');
    expect(await replay(receipt.id.slice(0, 8), { ledger: dir, with: peerOf(body) })).toMatchObject(expected);
    expect(rate).toHaveBeenCalledTimes(2);
  });
});

test('record chooses the calls, for the ledger or one peer, and a recording is private and bound', async () => {
  const { dir, host } = await withLedger({ record: 'failures' });
  for (const record of [undefined, 'all', 'none']) {
    const peer = await host.load({ source: ECHO }, { record });
    for (const operation of ['echo', 'fail', 'absent']) await receiptOf(peer.call(operation, 'payload'));
  }
  const receipts = await receiptsIn(dir);
  expect(receipts.map(({ recordingDigest }) => (recordingDigest ? 1 : 0)).join('')).toBe('010110000');
  expect(recordingFiles(dir).map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600, 0o600]);
  expect((await failure(replay(receipts[0].id, { ledger: dir }), 'ERR_OPTIONS')).message).toContain(
    'not recorded',
  );

  const { id, startedAt } = receipts[1];
  const file = recordingFiles(dir).find((path) => path.includes(id));
  writeFileSync(file, readFileSync(file, 'latin1').replace('payload', 'PAYLOAD'), 'latin1');
  await failure(replay(id, { ledger: dir }), 'ERR_PROTOCOL');
  expect(await verifyLedger(dir)).toMatchObject({ ok: false, record: 2 });

  expect(await pruneRecordings(dir, new Date(Date.parse(startedAt) + 1))).toBe(1);
  expect(await verifyLedger(dir)).toMatchObject({
    ok: true,
    receipts: 9,
    recordings: 2,
    prunedRecordings: 1,
  });
  expect((await failure(replay(id, { ledger: dir }), 'ERR_OPTIONS')).message).toContain('pruned');
});

test('a call past the size of a recording runs, and has none', async () => {
  const { host } = await withLedger({ record: 'all' }, { limits: { timeoutMs: 50_000 } });
  const warned = once(process, 'warning');
  const grants = { big: () => 'x'.repeat(1_000_000) };
  const { receipt } = await host.run('for (let i = 0; i < 135; i++) await host.big()', { grants });
  expect(receipt.recordingDigest).toBeUndefined();
  expect((await warned)[0].message).toContain('has no recording');
});

test('recordings name the engine that is installed', () => {
  const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(engineOf('thread')).toContain(`quickjs-wasi ${dependencies['quickjs-wasi']},`);
});
