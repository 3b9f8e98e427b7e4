import { generateKeyPairSync } from 'node:crypto';
import { createServer } from 'node:http';
import { createHost } from 'peerward';
import { fetchGrant } from 'peerward/grants';
import { openLedger, readReceipts, replay } from 'peerward/receipts';
import { openRegistry } from 'peerward/registry';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { failure, gate, ISOLATIONS, testHost } from '../../support/hosts.js';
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

const limits = { timeoutMs: 60_000 };
const host = createHost({ workers: 2, limits });
afterAll(() => host.close());

const APPROVE_AND_PAY = { script: 'return host.pay(await host.approve(input));' };

describe('races', () => {
  test('of many who start, answer and resume a job at once, one runs each step', async () => {
    const store = newFolder();
    const grants = { approve: vi.fn(ask), pay: vi.fn((value) => value) };
    const all = await Promise.all([1, 2, 3].map(() => testJobs(host, { store, grants })));
    const started = await Promise.all(
      [...all, ...all].map((jobs) => jobs.start(APPROVE_AND_PAY, { id: 'a' })),
    );
    const { useId } = started[0].pending[0];
    for (const job of started) expect(job).toEqual(started[0]);
    const answers = await Promise.allSettled(all.map((jobs, at) => jobs.answer('a', useId, { value: at })));
    const winner = answers.findIndex(({ status }) => status === 'fulfilled');
    expect(
      answers.filter(({ reason }) => reason?.message.includes('already has another answer')),
    ).toHaveLength(2);
    const again = await Promise.all(
      all.flatMap((jobs) => [jobs.answer('a', useId, { value: winner }), jobs.resume('a')]),
    );
    for (const job of again) expect(job.value).toBe(winner);
    expect([grants.approve.mock.calls.length, grants.pay.mock.calls.length]).toEqual([1, 1]);
  });

  test('an id is started again only with the same code and input', async () => {
    const slow = gate();
    const jobs = await testJobs(host, { grants: { wait: () => slow.opened } });
    const from = { script: 'await host.wait(); return input;' };
    const first = jobs.start(from, { id: 'a', input: { a: 1, b: 2 } });
    await untilJob(jobs, 'a', () => true);
    expect((await failure(jobs.start(from, { id: 'a', input: 1 }), 'ERR_OPTIONS')).message).toContain(
      'another input',
    );
    expect((await failure(jobs.start({ script: '' }, { id: 'a' }), 'ERR_OPTIONS')).message).toContain(
      'other code',
    );
    slow.open();
    expect(await jobs.start(from, { id: 'a', input: { b: 2, a: 1 } })).toEqual(await first);
  });

  test('an answer reaches a job that is still running elsewhere, and may come before its suspension', async () => {
    const store = newFolder();
    const [asked, paid] = [gate(), gate()];
    const approve = async (_, { useId, suspend }) => (
      asked.open(useId),
      await new Promise(setImmediate),
      suspend()
    );
    const grants = { approve, pay: () => paid.open(), wait: () => paid.opened };
    const running = await testJobs(host, { store, grants }, { sweepMs: 10 });
    const other = await testJobs(host, { store });
    const starting = running.start(
      { script: 'await Promise.all([host.wait(), host.approve().then(host.pay)]);' },
      { id: 'a' },
    );
    expect((await other.answer('a', await asked.opened, { value: 1 })).status).toBe('succeeded');
    expect((await starting).status).toBe('succeeded');
  });

  test('the sweep takes over a job whose lease has lapsed, and not before', async () => {
    const store = newFolder();
    const send = vi.fn(() => gate().opened);
    const silent = await testJobs(host, { store, grants: { send } });
    void silent.start({ script: 'await host.send();' }, { id: 'a' });
    await vi.waitUntil(() => send.mock.calls.length === 1, 60_000);
    const other = await testJobs(host, { store, grants: { send } }, { sweepMs: 10 });
    expect((await other.get('a')).status).toBe('running');
    skipAhead(1001 * DAY);
    const { pending } = await untilJob(other, 'a', (job) => job.status === 'suspended');
    expect(pending).toMatchObject([{ reason: 'unknown' }]);
    expect(send).toHaveBeenCalledOnce();
  });

  test('an append that fails, before or after it is stored, fails no job and repeats nothing', async () => {
    const store = memoryStore();
    let count = 0;
    const append = async (...inputs) => {
      const isStored = ++count % 3 !== 1 && (await store.append(...inputs));
      if (count % 3 !== 0) throw new Error('the connection was lost');
      return isStored;
    };
    const grants = { approve: ask, pay: vi.fn((value) => value) };
    const jobs = await testJobs(host, { store: { ...store, append }, grants });
    const { id, pending } = await jobs.start(APPROVE_AND_PAY);
    expect(await jobs.answer(id, pending[0].useId, { value: 5 })).toMatchObject({
      status: 'succeeded',
      value: 5,
    });
    expect(grants.pay).toHaveBeenCalledOnce();
  });

  test('waiting for the store uses none of the time limit, and a step takes two appends', async () => {
    const store = memoryStore();
    const append = vi.fn(store.append);
    append.mockImplementationOnce(async (...inputs) => {
      await new Promise((resolve) => setTimeout(resolve, 2100));
      return store.append(...inputs);
    });
    const jobs = await testJobs(host, { store: { ...store, append }, grants: { step: () => 1 } });
    const script = 'for (let i = 0; i < 10; i++) await host.step();';
    expect((await jobs.start({ script }, { limits: { timeoutMs: 2000 } })).status).toBe('succeeded');
    expect(append.mock.calls.length).toBeLessThanOrEqual(2 * 10 + 1);
  });
});

describe('deploys', () => {
  test.each(['look', 'pay'])(
    'without the grant %s a job stops, and goes on where it is granted',
    async (gone) => {
      catchWarnings();
      const store = newFolder();
      const grants = { look: () => 1, approve: ask, mail: vi.fn(), pay: vi.fn(), unused: () => 0 };
      const first = await testJobs(host, { store, grants });
      const script =
        'await host.look(); await host.approve(); await host.pay(); await host.mail(); return Object.keys(host).length;';
      const { id, pending } = await first.start({ script });
      const lacking = await testJobs(host, { store, grants: { ...grants, [gone]: undefined } });
      const stopped = await lacking.answer(id, pending[0].useId, { value: true });
      expect(stopped).toMatchObject({ status: 'suspended', pending: [], error: { code: 'ERR_LOAD' } });
      expect(stopped.error.message).toContain(`host.${gone}`);
      expect(grants.mail).not.toHaveBeenCalled();
      const mended = await testJobs(host, { store, grants: { ...grants, unused: undefined } });
      expect((await mended.resume(id)).value).toBe(5);
      expect(grants.pay).toHaveBeenCalledOnce();
    },
  );

  test.each(['jobs', 'host'])(
    'closing the %s stores the running grant, and hands the job back',
    async (closed) => {
      const store = newFolder();
      const own = testHost({ limits });
      const [began, slow] = [gate(), gate()];
      const grants = { first: vi.fn(() => (began.open(), slow.opened)), second: vi.fn((value) => value) };
      const jobs = await testJobs(own, { store, grants });
      const starting = jobs.start({ script: 'return host.second(await host.first());' }, { id: 'a' });
      await began.opened;
      const closing = { jobs, host: own }[closed].close();
      slow.open(7);
      await closing;
      expect(await starting).toMatchObject({ status: 'suspended', pending: [] });
      expect(grants.second).not.toHaveBeenCalled();
      await failure(jobs.resume('a'), 'ERR_CLOSED');
      const next = await testJobs(host, { store, grants }, { sweepMs: 10 });
      expect((await untilJob(next, 'a', hasEnded)).value).toBe(7);
      expect(grants.first).toHaveBeenCalledOnce();
    },
  );

  test('a job from a registry is held to its contract where there is no registry', async () => {
    const registry = openRegistry(newFolder());
    const { cid } = await registry.publish({
      source: 'examples/registry/pricing.ts',
      tests: 'examples/registry/tests.ts',
    });
    const store = newFolder();
    const first = await testJobs(host, { store, grants: { rate: ask } });
    const start = (operation, input) => first.start(cid, { registry, operation, input });
    expect((await start('discount', { cents: 1250, coupon: 250 })).value).toBe(1000);
    const input = { cents: 100, currency: 'USD' };
    const waiting = [await start('convert', input), await start('convert', input)];
    const second = await testJobs(host, { store, grants: { rate: ask } });
    const answer = ({ id, pending }, value) => second.answer(id, pending[0].useId, { value });
    expect((await answer(waiting[0], 2)).value).toBe(200);
    expect((await answer(waiting[1], 1e300)).error.code).toBe('ERR_CONTRACT');
  });

  test('admit is asked once at the start and once at each resume, and a refusal loses nothing', async () => {
    catchWarnings();
    const admit = vi.fn(() => false);
    const jobs = await testJobs(testHost({ limits, admit }), { grants: { approve: ask, pay: () => 'paid' } });
    await failure(jobs.start(APPROVE_AND_PAY), 'ERR_DENIED');
    await failure(jobs.start({ source: 'export const run = () => 1;' }), 'ERR_DENIED');
    expect(await jobs.list()).toEqual([]);
    admit.mockReset().mockReturnValueOnce(true).mockReturnValueOnce(false).mockResolvedValueOnce(true);
    const { id, pending } = await jobs.start(APPROVE_AND_PAY, { context: { user: 'u' } });
    const refused = await jobs.answer(id, pending[0].useId, { value: 1 });
    expect(refused).toMatchObject({ status: 'suspended', error: { code: 'ERR_DENIED' } });
    expect((await jobs.resume(id)).value).toBe('paid');
    expect(admit.mock.calls.map(([{ context }]) => context.user)).toEqual(['u', 'u', 'u']);
  });
});

describe('the end of a job', () => {
  test.each(ISOLATIONS)(
    'in a %s it has one receipt, and a recording that replays as the same',
    async (isolation) => {
      const folder = newFolder();
      const ledger = await openLedger(folder, {
        key: generateKeyPairSync('ed25519').privateKey,
        record: 'all',
      });
      const onReceipt = vi.fn();
      const own = testHost({ limits, ledger, onReceipt });
      const jobs = await testJobs(own, { grants: { approve: ask, look: (value) => value } });
      const script = `const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
      console.log(await Promise.all([1, 2, 3].map((n) => sleep(n).then(() => host.look(Math.random())))));
      const answer = await Promise.race([host.approve(Date.now()), sleep(${90 * DAY})]);
      await sleep(${30 * DAY});
      return [answer, Date.now(), crypto.randomUUID()];`;
      const { id, pending } = await jobs.start({ script }, { isolation });
      await jobs.answer(id, pending[0].useId, { value: 'yes' });
      skipAhead(31 * DAY);
      const { receipt, value } = await jobs.resume(id);
      expect([value[0], receipt.grants.length]).toEqual(['yes', 4]);
      const cancelled = await jobs.cancel((await jobs.start({ script }, { isolation })).id);
      await own.close();

      const stored = [];
      for await (const each of readReceipts(folder)) stored.push(each);
      expect(stored).toEqual([receipt, cancelled.receipt]);
      expect(onReceipt.mock.calls.flat()).toEqual(stored);
      expect(await replay(receipt.id, { ledger: folder })).toMatchObject({
        verdict: 'same',
        differences: [],
      });
    },
  );

  test.each(['before', 'after'])(
    'a host that is lost %s it writes the receipt leaves one',
    async (moment) => {
      catchWarnings();
      const [folder, store] = [newFolder(), memoryStore()];
      const { privateKey: key } = generateKeyPairSync('ed25519');
      const ledger = await openLedger(folder, { key });
      const lost = createHost({ workers: 1, limits, ledger });
      const append = async (...inputs) => {
        const text = String(inputs[2][0]);
        if (text.includes('"reported"')) throw new Error('the connection was lost');
        if (text.includes('"end"') && moment === 'before') await ledger.close();
        return store.append(...inputs);
      };
      const { receipt } = await (
        await testJobs(lost, { store: { ...store, append } })
      ).start({ script: '' }, { id: 'a' });
      await lost.close();
      expect(store.logs.get('a').summary).toMatchObject({ status: 'succeeded', endedAt: undefined });

      skipAhead(1001 * DAY);
      const next = testHost({ limits, ledger: await openLedger(folder, { key }) });
      await testJobs(next, { store }, { sweepMs: 10 });
      await vi.waitUntil(() => store.logs.get('a').summary.endedAt, 60_000);
      await next.close();
      const ids = [];
      for await (const { id } of readReceipts(folder)) ids.push(id);
      expect(ids).toEqual([receipt.id]);
    },
  );

  test('a job that a host with no ledger finishes is kept until one with a ledger has its receipt', async () => {
    const [store, folder, grants] = [newFolder(), newFolder(), { approve: ask, pay: () => 1 }];
    const own = testHost({
      limits,
      ledger: await openLedger(folder, { key: generateKeyPairSync('ed25519').privateKey }),
    });
    const first = await testJobs(own, { store, grants });
    const { id, pending } = await first.start(APPROVE_AND_PAY);
    const without = await testJobs(host, { store, grants }, { sweepMs: 5, leaseMs: 60_000 });
    const { receipt } = await without.answer(id, pending[0].useId, { value: 1 });
    expect(await without.prune(Date.now() + DAY)).toBe(0);
    await first.resume(id);
    expect(await without.prune(Date.now() + DAY)).toBe(1);
    await own.close();
    expect((await readReceipts(folder).next()).value).toEqual(receipt);
  });

  test('a cancel stops a running job, and fires the signal of its grant', async () => {
    const began = gate();
    const next = vi.fn();
    const jobs = await testJobs(host, {
      grants: { next, wait: (_, { signal }) => (began.open(signal), gate().opened) },
    });
    const starting = jobs.start(
      { script: 'try { await host.wait(); } finally { host.next(); }' },
      { id: 'a' },
    );
    const signal = await began.opened;
    const job = await jobs.cancel('a');
    expect(job).toMatchObject({
      status: 'cancelled',
      receipt: { errorCode: 'ERR_ABORTED', grants: [{ outcome: 'unknown' }] },
    });
    expect([(await starting).status, signal.aborted, next.mock.calls]).toEqual(['cancelled', true, []]);
    expect(await jobs.cancel('a')).toEqual(job);
  });

  test('list filters, prune takes only finished jobs, and a reused id has new useIds', async () => {
    const jobs = await testJobs(host, { grants: { approve: ask, pay: () => 1 } });
    const first = await jobs.start(APPROVE_AND_PAY, { id: 'a', tags: { team: 'x' } });
    await jobs.start(APPROVE_AND_PAY, { id: 'b', name: 'refund' });
    await jobs.answer('a', first.pending[0].useId, { value: 1 });
    const idsOf = async (filter) => (await jobs.list(filter)).map(({ id }) => id);
    expect(await idsOf({ tags: { team: 'x' } })).toEqual(['a']);
    expect(await idsOf({ status: 'suspended', name: 'refund' })).toEqual(['b']);
    expect(await idsOf({ limit: 1 })).toHaveLength(1);
    expect([await jobs.prune(first.startedAt), await jobs.prune(Date.now() + DAY)]).toEqual([0, 1]);
    expect([await jobs.get('a'), await idsOf()]).toEqual([undefined, ['b']]);
    await jobs.start(APPROVE_AND_PAY, { id: 'a' });
    await failure(jobs.answer('a', first.pending[0].useId, { value: 1 }), 'ERR_OPTIONS');
  });
});

test('an answer or an option that is wrong is refused, and changes nothing', async () => {
  const jobs = await testJobs(host, { grants: { approve: ask, pay: () => 1 } });
  const job = await jobs.start(APPROVE_AND_PAY);
  const answer = (given) => jobs.answer(job.id, job.pending[0].useId, given);
  for (const given of [
    true,
    {},
    { value: 1, error: 2 },
    { proceed: false },
    { error: undefined },
    { valeu: 1 },
  ])
    await failure(answer(given), 'ERR_OPTIONS');
  await failure(answer({ value: 1n }), 'ERR_VALUE');
  await failure(answer({ value: 'x'.repeat(70e6) }), 'ERR_LIMIT');
  await failure(testJobs(host, { store: 'postgres://localhost/jobs' }), 'ERR_OPTIONS');
  await failure(jobs.resume('nobody'), 'ERR_OPTIONS');
  for (const options of [
    { context: new Date() },
    { expiresAt: 'soon' },
    { grants: {} },
    { secrets: ['hunter22'] },
    { operation: 'x' },
  ])
    await failure(jobs.start(APPROVE_AND_PAY, options), 'ERR_OPTIONS');
  await failure(jobs.start({ source: 'export const a = () => 1;' }, { operation: 'b' }), 'ERR_NO_OPERATION');
  expect(await jobs.list()).toEqual([job]);
});

test('logs and errors are redacted after a resume too', async () => {
  const [store, key, onLog] = [newFolder(), new Uint8Array(32), vi.fn()];
  const first = await testJobs(host, { store, key, grants: { approve: ask } });
  const script = 'console.log(input); await host.approve(); console.log(input); throw new Error(input);';
  const { id, pending } = await first.start({ script }, { input: 'hunter22', secrets: ['hunter22'], onLog });
  const second = await testJobs(host, { store, key, grants: { approve: ask } });
  const { logs, error } = await second.answer(id, pending[0].useId, { value: 1 });
  expect(onLog.mock.calls.flat()).toEqual([logs[0]]);
  expect([logs.length, error.code]).toEqual([2, 'ERR_THROWN']);
  expect(JSON.stringify([logs, error.message, error.cause.message, error.cause.stack])).not.toContain(
    'hunter22',
  );
});

test('fetch gives a job its body whole', async () => {
  const server = createServer((_, response) => response.write('a', () => response.end('b')));
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  const origin = `http://127.0.0.1:${server.address().port}`;
  const fetch = fetchGrant({ allow: [origin], allowAddresses: ['127.0.0.1'] });
  const jobs = await testJobs(host, { grants: { fetch, approve: ask } });
  const script = 'const response = await fetch(input); await host.approve(); return response.text();';
  const { id, pending } = await jobs.start({ script }, { input: origin });
  expect((await jobs.answer(id, pending[0].useId, { value: 1 })).value).toBe('ab');
});
