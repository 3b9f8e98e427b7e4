import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { codeTool } from 'peerward/agent';
import { postgresStore } from 'peerward/jobs';
import pg from 'pg';
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { failure, gate, testHost } from '../../support/hosts.js';
import { newDatabase, stopPostgres } from '../../support/postgres.js';
import {
  catchWarnings,
  DAY,
  newFolder,
  hasEnded,
  skipAhead,
  testJobs,
  untilJob,
} from '../jobs/job-support.js';
import { runScript, sharedHost, statusesOf } from './support.js';

const host = sharedHost();
afterAll(stopPostgres);

function bank() {
  const paid = [];
  const look = vi.fn(() => 'seen');
  const pay = {
    inputSchema: z.object({ cents: z.number(), currency: z.string().default('EUR') }),
    needsApproval: async ({ cents }) => cents > 100,
    execute: ({ cents }) => paid.push(cents),
  };
  return { paid, look, tools: { look, bank: { pay } } };
}

const PAY =
  "await tools.look();\nawait tools.bank.pay({ cents: 500 });\nconsole.log('paid');\nreturn 'done';";

describe('with a callback', () => {
  test('it is asked only where approval is needed, about the input that the tool will get', async () => {
    const { paid, tools } = bank();
    const approve = vi.fn(async () => true);
    await runScript(
      host,
      { tools, approve },
      'for (const cents of [5, 500, "x"]) await tools.bank.pay({ cents })',
    );
    expect(paid).toEqual([5, 500]);
    expect(approve.mock.calls).toMatchObject([
      [{ tool: 'bank.pay', input: { cents: 500, currency: 'EUR' } }],
    ]);
  });

  test.each([false, undefined, 'no', { approved: false }])('%j is a refusal', async (answer) => {
    const { paid, tools } = bank();
    const result = await runScript(host, { tools, approve: () => answer }, PAY);
    expect(result.error).toMatchObject({ line: 2, message: expect.stringContaining('was not approved') });
    expect([paid, statusesOf(result)]).toEqual([[], ['look completed', 'bank.pay refused']]);
  });

  test('a callback that throws refuses, and only the application sees why', async () => {
    const warnings = catchWarnings();
    const { paid, tools } = bank();
    const result = await runScript(
      host,
      { tools, approve: () => Promise.reject(new Error('at db.internal')) },
      PAY,
    );
    expect([paid, result.status, warnings]).toEqual([[], 'failed', [expect.stringContaining('db.internal')]]);
    expect(JSON.stringify(result)).not.toContain('db.internal');
  });

  test('an approval that comes after the script has ended runs nothing', async () => {
    const { paid, tools } = bank();
    const [abort, decision] = [new AbortController(), gate()];
    const approve = () => (abort.abort(), decision.opened);
    const result = await codeTool(host, { tools, approve }).execute(
      { script: PAY },
      { abortSignal: abort.signal },
    );
    decision.open(true);
    await runScript(host, {}, 'return 1');
    expect([paid, statusesOf(result)]).toEqual([[], ['look completed']]);
  });
});

describe('with a store', () => {
  async function newStore(kind, context) {
    if (kind === 'folder') return newFolder();
    const pool = new pg.Pool({ connectionString: await newDatabase(context) });
    onTestFinished(() => pool.end());
    return postgresStore(pool);
  }

  test.for(['folder', 'PostgreSQL'])(
    'a script waits in a %s, and another host goes on with it',
    async (kind, context) => {
      const store = await newStore(kind, context);
      const { paid, look, tools } = bank();
      const first = testHost();
      const waiting = await runScript(first, { tools, store }, PAY);
      await first.close();
      expect(waiting).toMatchObject({
        status: 'suspended',
        pending: [{ tool: 'bank.pay', input: { cents: 500, currency: 'EUR' }, reason: 'asked' }],
      });
      expect([paid, statusesOf(waiting)]).toEqual([[], ['look completed', 'bank.pay pending']]);

      const events = [];
      const code = codeTool(host, { tools, store, onEvent: ({ type }) => events.push(type) });
      const answer = () => code.answer(waiting.id, waiting.pending[0].useId, { approved: true });
      for (const result of [...(await Promise.all([answer(), answer()])), await answer()]) {
        expect(result).toMatchObject({ status: 'succeeded', value: 'done', logs: [{ message: 'paid' }] });
        expect(statusesOf(result)).toEqual(['look completed', 'bank.pay completed']);
      }
      expect([paid, look.mock.calls.length, events]).toEqual([[500], 1, ['tool-start', 'tool-end', 'log']]);
    },
  );

  test('a refusal is a throw at the line of the call, and cannot be changed afterwards', async () => {
    const { paid, tools } = bank();
    const code = codeTool(host, { tools, store: newFolder() });
    const { id, pending } = await code.execute({ script: PAY });
    const result = await code.answer(id, pending[0].useId, { approved: false, reason: 'Too much.' });
    expect(result.error).toMatchObject({ line: 2, message: expect.stringContaining('Too much.') });
    expect(statusesOf(result)).toEqual(['look completed', 'bank.pay refused']);
    await failure(code.answer(id, pending[0].useId, { approved: true }), 'ERR_CLOSED');
    expect(paid).toEqual([]);
  });

  test('each call needs its own answer, and the callback may settle some at once', async () => {
    const { paid, tools } = bank();
    const approve = ({ input }) => (input.cents < 300 ? true : undefined);
    const code = codeTool(host, { tools, approve, store: newFolder() });
    const { id, pending } = await code.execute({
      script: 'await Promise.all([200, 400, 600].map((cents) => tools.bank.pay({ cents })))',
    });
    const second = await code.answer(id, pending[1].useId, { approved: true });
    expect([paid, second.pending]).toEqual([[200, 600], [pending[0]]]);
    expect((await code.answer(id, pending[0].useId, { approved: true })).status).toBe('succeeded');
  });

  test('a mistaken answer is rejected, and the script goes on waiting', async () => {
    catchWarnings();
    const { paid, tools } = bank();
    const store = newFolder();
    const code = codeTool(host, { tools, store });
    const {
      id,
      pending: [{ useId }],
    } = await code.execute({ script: PAY });
    for (const answer of [{}, { approved: 'yes' }, true])
      await failure(code.answer(id, useId, answer), 'ERR_OPTIONS');
    await failure(code.answer(id, 'other', { approved: true }), 'ERR_OPTIONS');
    await failure(code.answer('other', useId, { approved: true }), 'ERR_OPTIONS');
    await expect(codeTool(host, { store }).answer(id, useId, { approved: true })).rejects.toThrow('look');
    expect((await code.answer(id, useId, { approved: true })).value).toBe('done');
    expect(paid).toEqual([500]);
  });

  test('a tool that a crash cut off does not run again by itself', async () => {
    const store = newFolder();
    const { paid, tools } = bank();
    const code = codeTool(host, { tools, store });
    const {
      id,
      pending: [{ useId }],
    } = await code.execute({ script: PAY });
    const crashing = new URL('crash-in-tool.js', import.meta.url).pathname;
    await expect(promisify(execFile)(process.execPath, [crashing, store, id, useId])).rejects.toMatchObject({
      signal: 'SIGKILL',
    });
    skipAhead(DAY);
    for (let retry = 0; retry < 2; retry++) {
      const again = await code.answer(id, useId, { approved: true });
      expect(again.pending).toMatchObject([{ useId, reason: 'unknown' }]);
    }
    const result = await code.answer(id, useId, { approved: false });
    expect([paid, result.status, statusesOf(result)]).toEqual([
      [],
      'failed',
      ['look completed', 'bank.pay unknown'],
    ]);
  });

  test('openJobs shares the store, and never resumes a script with its own grants', async () => {
    const store = newFolder();
    const { paid, tools } = bank();
    const code = codeTool(host, { tools, store });
    const script = `setTimeout(() => tools.look(), ${DAY}); ${PAY}`;
    const [{ id, pending }, unwanted] = [await code.execute({ script }), await code.execute({ script })];
    const grants = vi.fn(() => ({}));
    const jobs = await testJobs(host, { store, grants }, { sweepMs: 10, leaseMs: DAY });
    await jobs.start(
      { script: `await new Promise((resolve) => setTimeout(resolve, ${2 * DAY}))` },
      { id: 'own' },
    );
    skipAhead(5 * DAY);
    await untilJob(jobs, 'own', hasEnded);
    await failure(jobs.resume(id), 'ERR_OPTIONS');
    await failure(jobs.answer(id, pending[0].useId, { value: 'forged' }), 'ERR_OPTIONS');
    expect((await jobs.cancel(unwanted.id)).status).toBe('cancelled');
    await jobs.close();
    expect(new Set(grants.mock.calls.map(([job]) => job.id))).toEqual(new Set(['own']));
    expect((await code.answer(id, pending[0].useId, { approved: true })).value).toBe('done');
    expect(paid).toEqual([500]);
  });

  test('a long sleep does not suspend the script, and an endless one fails it', async () => {
    const store = newFolder();
    const code = codeTool(host, { store, [Symbol.for('peerward.jobs.timing')]: { longTimerMs: 1 } });
    const script = 'await new Promise((resolve) => setTimeout(resolve, input)); return 1';
    expect((await code.execute({ script, input: 100 })).value).toBe(1);
    expect((await code.execute({ script, input: DAY })).error.code).toBe('ERR_TIMEOUT');
    expect((await code.execute({ script: 'await new Promise(() => {})' })).status).toBe('failed');
    const jobs = await testJobs(host, { store });
    expect(await jobs.list({ status: 'suspended' })).toEqual([]);
  });

  test('an abort ends the job for good, with a receipt', async () => {
    const receipts = [];
    const abort = new AbortController();
    const tools = { send: () => (abort.abort(), gate().opened) };
    const code = codeTool(testHost({ onReceipt: (receipt) => receipts.push(receipt) }), {
      tools,
      store: newFolder(),
    });
    const run = () => code.execute({ script: 'await tools.send()' }, { abortSignal: abort.signal });
    const result = await run();
    expect([result.error.code, statusesOf(result), receipts.length]).toEqual([
      'ERR_ABORTED',
      ['send unknown'],
      1,
    ]);
    expect(await run()).toMatchObject({ error: { code: 'ERR_ABORTED' }, toolCalls: [] });
  });

  test('a closing host lets the script finish', async () => {
    const closing = testHost();
    let closed;
    const tools = { close: () => void (closed = closing.close()) };
    expect(
      (
        await runScript(
          closing,
          { tools, store: newFolder() },
          'await tools.close(); await tools.close(); return 1',
        )
      ).value,
    ).toBe(1);
    await closed;
  });

  test('a store that cannot be opened is named to the application, and not to the model', async () => {
    const warnings = catchWarnings();
    const store = join(newFolder(), 'private-file');
    writeFileSync(store, 'kept');
    const result = await runScript(host, { store }, 'return 1');
    expect([result.status, readFileSync(store, 'utf8')]).toEqual(['failed', 'kept']);
    expect(JSON.stringify(result)).not.toContain('private-file');
    expect(warnings.join()).toContain('private-file');
  });
});
