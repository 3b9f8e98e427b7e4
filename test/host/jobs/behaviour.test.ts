import { readFileSync } from 'node:fs';
import { createHost } from 'peerward';
import { grantContext, methods } from 'peerward/grants';
import { idempotent } from 'peerward/jobs';
import { afterAll, describe, expect, test, vi } from 'vitest';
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

const SLEEP = 'const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));';
const messagesOf = (job) => job.logs.map(({ message }) => message);

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  test('a job waits for an answer, and another opening goes on with nothing done twice', async () => {
    const store = newFolder();
    const [look, pay] = [vi.fn(() => 20), vi.fn(({ key }) => key)];
    const grants = { look, pay, approve: ask };
    const source = `const atLoad = crypto.randomUUID();
      export async function refund(input, host) {
        const key = atLoad + crypto.randomUUID() + Math.random() + Date.now();
        const hash = await crypto.subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-256', salt: new Uint8Array(8), iterations: 2 },
          await crypto.subtle.importKey('raw', new Uint8Array(8), 'PBKDF2', false, ['deriveBits']), 64);
        console.log('asking');
        try {
          if (await host.approve({ amount: await host.look(input), key, size: hash.byteLength })) return await host.pay({ key });
        } catch {
          console.log('caught');
        } finally {
          console.log('finally');
        }
      }`;
    const first = await testJobs(host, { store, grants });
    const waiting = await first.start({ source }, { id: 'a', input: 7, isolation, tags: { team: 'x' } });
    const [{ useId, input }] = waiting.pending;
    expect(waiting).toMatchObject({ status: 'suspended', logs: [{ message: 'asking' }] });
    expect(waiting.pending).toEqual([
      {
        useId,
        grant: 'approve',
        input: { amount: 20, key: input.key, size: 8 },
        reason: 'asked',
        details: { ask: 'finance' },
      },
    ]);
    expect(host.stats()).toMatchObject({ running: 0, queued: 0 });
    await first.close();

    const second = await testJobs(host, { store, grants: { ...grants, unrelated: () => 1 } });
    expect(await second.resume('a')).toEqual(waiting);
    const done = await second.answer('a', useId, { value: true });
    expect(done).toMatchObject({ status: 'succeeded', value: input.key, pending: [] });
    expect(messagesOf(done)).toEqual(['asking', 'finally']);
    expect([look.mock.calls.length, pay.mock.calls.length]).toEqual([1, 1]);
    expect(done.receipt).toMatchObject({
      status: 'succeeded',
      isolation,
      operation: 'refund',
      tags: { team: 'x' },
    });
    expect(done.receipt.grants.map(({ name, outputDigest }) => outputDigest && name)).toEqual([
      'look',
      'approve',
      'pay',
    ]);
    expect(useId.startsWith(done.receipt.id)).toBe(true);
    expect(await second.get('a')).toEqual(done);
  });

  test('running grants are stored first, and pending uses are answered in any order', async () => {
    const slow = gate();
    const work = vi.fn(() => slow.opened);
    const jobs = await testJobs(host, { grants: () => ({ work, approve: ask }) });
    const script = `const order = [];
      const note = (name) => (value) => order.push([name, value.message ?? value]);
      await Promise.all([host.approve(1).then(note(1)), host.work().then(note('work')), host.approve(2).catch(note(2))]);
      return order;`;
    const starting = jobs.start({ script }, { id: 'a', isolation });
    const running = await untilJob(jobs, 'a', (job) => job.pending.length === 2);
    expect(running.status).toBe('running');
    slow.open('done');
    const { pending } = await starting;
    const half = await jobs.answer('a', pending[1].useId, { error: new Error('no') });
    expect(half).toMatchObject({ status: 'suspended', pending: [pending[0]] });
    const { value } = await jobs.answer('a', pending[0].useId, { value: 'yes' });
    expect(value).toEqual([
      ['work', 'done'],
      [2, 'no'],
      [1, 'yes'],
    ]);
    expect(work).toHaveBeenCalledOnce();
  });

  test('a timer of days suspends a job, and the sweep of another opening wakes it', async () => {
    const store = newFolder();
    const script = `${SLEEP} const [date, clock] = [Date.now(), performance.now()];
      await sleep(5);
      await sleep(${40 * DAY});
      return [Date.now() - date, performance.now() - clock].map((ms) => Math.floor(ms / ${DAY}));`;
    const first = await testJobs(host, { store });
    const job = await first.start({ script }, { isolation });
    expect(Math.round((job.wakeAt - job.startedAt) / DAY)).toBe(40);
    expect(job).toMatchObject({ status: 'suspended', pending: [] });
    expect((await first.resume(job.id)).status).toBe('suspended');
    await first.close();
    skipAhead(41.5 * DAY);
    const second = await testJobs(host, { store }, { sweepMs: 10 });
    expect(await untilJob(second, job.id, hasEnded)).toMatchObject({ value: [41, 41] });
  });

  test('a use that was cut off runs again only if it is idempotent', async () => {
    const store = newFolder();
    const useIds = { send: [], pay: [] };
    const grantsThat = (answer) => ({
      send: (_, { useId, proceeding }) => (useIds.send.push([useId, proceeding]), answer),
      pay: idempotent((_, { useId }) => (useIds.pay.push(useId), answer)),
    });
    const stuck = gate();
    const first = await testJobs(host, { store, grants: grantsThat(stuck.opened) });
    const script = 'console.log(1); return await Promise.all([host.send(1), host.pay(2)]);';
    const starting = first.start({ script }, { id: 'a', isolation });
    await vi.waitUntil(() => useIds.pay.length === 1, 60_000);

    const second = await testJobs(host, { store, grants: grantsThat('new') });
    const { pending } = await second.resume('a');
    expect(pending).toEqual([{ useId: useIds.send[0][0], grant: 'send', input: 1, reason: 'unknown' }]);
    expect(useIds.pay).toEqual([useIds.pay[0], useIds.pay[0]]);

    // The former owner goes on, and can store nothing.
    stuck.open('old');
    expect(await starting).toMatchObject({ status: 'suspended', pending });
    const done = await second.answer('a', pending[0].useId, { proceed: true });
    expect(done.value).toEqual(['new', 'new']);
    expect(messagesOf(done)).toEqual(['1']);
    expect(useIds.send).toEqual([false, true].map((proceeding) => [pending[0].useId, proceeding]));
  });

  test('a job that diverges stops before any effect, says why, and goes on once the cause is gone', async () => {
    const warnings = catchWarnings();
    const store = memoryStore();
    const pay = vi.fn(() => 'paid');
    const jobs = await testJobs(host, { store, grants: { look: () => 'blue', approve: ask, pay } });
    const script = 'await host.approve(await host.look()); return host.pay();';
    const { id, pending } = await jobs.start({ script }, { isolation });

    // This stands in for an engine that computes another argument.
    const { records } = store.logs.get(id);
    const at = records.findIndex((record) => String(record).includes('blue'));
    const original = records[at];
    records[at] = Buffer.from(String(original).replace('blue', 'pink'));
    const stopped = await jobs.answer(id, pending[0].useId, { value: true });
    expect(stopped.status).toBe('suspended');
    expect(stopped.error.message).toContain('it called host.approve with another argument');
    expect(warnings).toEqual([expect.stringContaining('diverged')]);
    expect(pay).not.toHaveBeenCalled();

    records[at] = original;
    const done = await jobs.resume(id);
    expect([done.value, done.error]).toEqual(['paid', undefined]);
  });

  test('structured values, methods and their context survive a resume', async () => {
    const desk = { ask: () => grantContext().suspend(new Set([grantContext().context.user])) };
    const jobs = await testJobs(host, { grants: () => ({ desk: methods(desk, ['ask']) }) });
    const script = 'return [input, await host.desk.ask(input, 2n)];';
    const options = { isolation, values: 'structured', input: new Date(5), context: { user: 'u' } };
    const { id, pending } = await jobs.start({ script }, options);
    expect(pending).toMatchObject([{ grant: 'desk.ask', input: [new Date(5), 2n], details: new Set(['u']) }]);
    const { value } = await jobs.answer(id, pending[0].useId, { value: new Map([[1, 2]]) });
    expect(value).toEqual([new Date(5), new Map([[1, 2]])]);
  });

  test('what cannot be resumed is refused', async () => {
    const each = vi.fn();
    const grants = {
      each,
      rows: async function* () {},
      open: () => methods({ get: () => 1 }, ['get']),
    };
    const jobs = await testJobs(host, { grants });
    for (const [script, kind] of [
      ['await host.each(() => 1);', 'a callback'],
      ['await host.rows().catch(() => 1);', 'a stream'],
      ['await host.open().catch(() => 1);', 'a handle'],
    ]) {
      const { status, error } = await jobs.start({ script }, { isolation, values: 'structured' });
      expect([status, error.code]).toEqual(['failed', 'ERR_VALUE']);
      expect(error.message).toContain(`${kind}, which a job cannot resume`);
    }
    expect(each).not.toHaveBeenCalled();
    await failure(jobs.start({ script: '' }, { input: grants.rows() }), 'ERR_VALUE');
    const shared = await failure(jobs.start({ source: '' }, { isolation, state: 'shared' }), 'ERR_OPTIONS');
    expect(shared.message).toContain('could not be resumed');
  });
});

describe('timers', () => {
  const race = `${SLEEP} return Promise.race([host.approve(), sleep(${3 * DAY}).then(() => 'late')]);`;

  test('a timeout that is raced against an approval fires, and drops the use', async () => {
    const jobs = await testJobs(host, { grants: { approve: ask } }, { sweepMs: 10 });
    const { id, pending, wakeAt } = await jobs.start({ script: race });
    expect([pending.length, wakeAt]).toEqual([1, expect.any(Date)]);
    skipAhead(4 * DAY);
    const done = await untilJob(jobs, id, hasEnded);
    expect(done).toMatchObject({ value: 'late', pending: [], receipt: { dropped: { grants: 1 } } });
    expect(done.receipt.grants[0].outcome).toBeUndefined();
    await failure(jobs.answer(id, pending[0].useId, { value: 1 }), 'ERR_CLOSED');
  });

  test('an answer wins the race only if it was given in time', async () => {
    const jobs = await testJobs(host, { grants: { approve: ask } });
    const [early, late] = await Promise.all([jobs.start({ script: race }), jobs.start({ script: race })]);
    skipAhead(2 * DAY);
    expect((await jobs.answer(early.id, early.pending[0].useId, { value: 'yes' })).value).toBe('yes');
    skipAhead(2 * DAY);
    expect((await jobs.answer(late.id, late.pending[0].useId, { value: 'yes' })).value).toBe('late');
  });

  test('a heartbeat does not keep a job that waits on its worker, and an unawaited long sleep is dropped', async () => {
    const jobs = await testJobs(host, { grants: { approve: ask } }, { longTimerMs: 30 });
    const script = `${SLEEP} setInterval(() => {}, 10); sleep(${DAY}); return await host.approve();`;
    const { id, status, pending } = await jobs.start({ script });
    expect(status).toBe('suspended');
    expect(await jobs.answer(id, pending[0].useId, { value: 1 })).toMatchObject({
      status: 'succeeded',
      value: 1,
    });
  });

  test.runIf(process.platform === 'linux')(
    'a job that loses its worker during a short timer goes on',
    async () => {
      const children = () => readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').split(' ');
      const others = children();
      const jobs = await testJobs(
        testHost({ limits }),
        { grants: { approve: ask } },
        { sweepMs: 10, longTimerMs: DAY },
      );
      const script = `${SLEEP} console.log('once'); return Promise.race([host.approve(), sleep(3_600_000)]);`;
      const starting = jobs.start({ script }, { id: 'a', isolation: 'process' });
      const { pending } = await untilJob(jobs, 'a', (job) => job.pending.length > 0);
      const own = children().filter((pid) => !others.includes(pid));
      expect(own.length).toBeGreaterThan(0);
      for (const pid of own) process.kill(Number(pid), 'SIGKILL');
      await vi.waitUntil(() => own.every((pid) => !children().includes(pid)), 60_000);
      await jobs.answer('a', pending[0].useId, { value: 1 });
      expect(await starting).toMatchObject({ value: 1, logs: [{ message: 'once' }] });
    },
  );

  test('while a use is unknown, no timer fires and the job does not expire', async () => {
    const store = newFolder();
    const pay = vi.fn(() => gate().opened);
    const first = await testJobs(host, { store, grants: { pay } });
    const script = `${SLEEP} return Promise.race([host.pay(), sleep(${DAY}).then(() => 'gave up')]);`;
    for (const id of ['a', 'b']) void first.start({ script }, { id, expiresAt: Date.now() + 2 * DAY });
    await vi.waitUntil(() => pay.mock.calls.length === 2, 60_000);
    await first.close({ timeoutMs: 0 });
    skipAhead(3 * DAY);
    const second = await testJobs(host, {
      store,
      grants: { pay: () => new Promise((paid) => setTimeout(paid, 20, 'paid')) },
    });
    await second.resume('a');
    const job = await second.resume('a');
    expect(job).toMatchObject({
      status: 'suspended',
      pending: [{ reason: 'unknown' }],
      expiresAt: expect.any(Date),
    });
    expect(await second.list({ reason: 'unknown' })).toEqual([job]);
    expect(await second.answer('a', job.pending[0].useId, { proceed: true })).toMatchObject({
      value: 'paid',
      receipt: { jobId: 'a' },
    });
    expect((await second.cancel('b')).pending).toMatchObject([{ grant: 'pay', reason: 'unknown' }]);
  });

  test('an answer that came before the expiry counts, however late the job is resumed', async () => {
    catchWarnings();
    const store = newFolder();
    const jobs = await testJobs(host, { store, grants: { approve: ask } });
    const { id, pending } = await jobs.start(
      { script: 'return host.approve();' },
      { expiresAt: Date.now() + DAY },
    );
    const unable = await testJobs(host, { store });
    expect((await unable.answer(id, pending[0].useId, { value: 1 })).status).toBe('suspended');
    skipAhead(2 * DAY);
    expect((await jobs.resume(id)).value).toBe(1);
  });

  test('a job expires, whether the sweep or an answer finds it', async () => {
    const store = newFolder();
    const jobs = await testJobs(host, { store, grants: { approve: ask } });
    const start = () =>
      jobs.start({ script: 'await host.approve();' }, { expiresAt: new Date(Date.now() + DAY) });
    const [answered, swept] = [await start(), await start()];
    skipAhead(2 * DAY);
    const refusal = await failure(
      jobs.answer(answered.id, answered.pending[0].useId, { value: 1 }),
      'ERR_CLOSED',
    );
    expect(refusal.message).toContain('expired');
    await testJobs(host, { store }, { sweepMs: 10 });
    for (const { id } of [answered, swept])
      expect(await untilJob(jobs, id, hasEnded)).toMatchObject({
        status: 'failed',
        error: { code: 'ERR_TIMEOUT' },
      });
  });
});

describe('limits', () => {
  test('grant uses and processor time add up across resumes', async () => {
    const jobs = await testJobs(host, { grants: { approve: ask } });
    const script = 'for (;;) { for (let i = 0; i < input; i++); await host.approve(); }';
    const answerAll = async (job) =>
      job.status === 'suspended'
        ? answerAll(await jobs.answer(job.id, job.pending[0].useId, { value: 1 }))
        : job;
    const counted = await answerAll(await jobs.start({ script }, { input: 0, limits: { grantCalls: 3 } }));
    expect([counted.error.code, counted.receipt.grants.length]).toEqual(['ERR_LIMIT', 3]);
    const timed = await answerAll(await jobs.start({ script }, { input: 3e5, limits: { cpuMs: 100 } }));
    expect(timed).toMatchObject({ status: 'failed', error: { code: 'ERR_TIMEOUT' } });
    expect(timed.receipt.cpuMs).toBeGreaterThan(90);
  });

  test('a log that grows past its limit fails the job', async () => {
    const jobs = await testJobs(host, { store: memoryStore(), grants: { read: () => 'x'.repeat(16e6) } });
    const options = { isolation: 'process', limits: { valueMb: 17, memoryMb: 1024 } };
    const { error } = await jobs.start({ script: 'for (;;) await host.read();' }, options);
    expect([error.code, error.message]).toEqual(['ERR_LIMIT', expect.stringContaining('128 MiB')]);
  });

  test('a grant that never answers times the job out, with its outcome unknown', async () => {
    const jobs = await testJobs(host, { grants: { hang: () => gate().opened } });
    const { error, receipt } = await jobs.start(
      { script: 'await host.hang();' },
      { limits: { timeoutMs: 300 } },
    );
    expect(error.code).toBe('ERR_TIMEOUT');
    expect(receipt.grants.every(({ outcome }) => outcome === 'unknown')).toBe(true);
  });

  test('a use that was requested before a throw still runs', async () => {
    const audit = vi.fn();
    const jobs = await testJobs(host, { grants: { audit } });
    const { error } = await jobs.start({
      script: `host.audit(); throw Object.assign(new RangeError('no'), { status: 4 });`,
    });
    expect(error).toMatchObject({
      code: 'ERR_THROWN',
      fault: 'peer',
      cause: { name: 'RangeError', message: 'no', status: 4 },
    });
    expect(audit).toHaveBeenCalledOnce();
  });
});

test('outside a job, suspend fails the call', async () => {
  const error = await failure(
    host.run('await host.approve().catch(() => 1);', { grants: { approve: ask } }),
    'ERR_OPTIONS',
  );
  expect([error.message, error.fault]).toEqual([
    expect.stringContaining('only a job can be suspended'),
    'grant',
  ]);
});

test('a grant that calls suspend and forgets to return it has not answered', async () => {
  const jobs = await testJobs(host, { grants: { approve: (_, { suspend }) => void suspend() } });
  expect((await jobs.start({ script: 'await host.approve();' })).status).toBe('suspended');
});
