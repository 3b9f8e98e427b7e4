import { codeTool } from 'peerward/agent';
import { expect, test } from 'vitest';
import { gate, testHost } from '../../support/hosts.js';
import { runScript, sharedHost, statusesOf, valueOf } from './support.js';

const host = sharedHost({ redact: { secrets: ['hunter2-hunter2'] } });

const throwing = (fields) => () => Promise.reject(Object.assign(new Error('no such order'), fields));

test('a failure has the line, the status, and the calls that ran', async () => {
  const tools = {
    send: () => 'sent',
    order: throwing({ status: 404, path: '/private/path' }),
    hang: () => gate().opened,
  };
  const script = "await tools.send({ to: 'a' });\ntools.hang();\n  await tools.order(7);";
  expect(await runScript(host, { tools }, script)).toEqual({
    status: 'failed',
    error: {
      code: 'ERR_THROWN',
      message: 'Error: no such order',
      line: 3,
      source: 'await tools.order(7);',
      status: 404,
    },
    logs: [],
    toolCalls: [
      { tool: 'send', status: 'completed', input: { to: 'a' } },
      { tool: 'hang', status: 'unknown' },
      { tool: 'order', status: 'failed', input: 7, error: { message: 'no such order', status: 404 } },
    ],
  });
});

test.each([{ status: 429 }, { statusCode: 429 }, { response: { status: 429 } }])(
  'the script sees the status of %j',
  async (fields) => {
    const tools = { plain: throwing(fields), typed: { execute: throwing(fields) } };
    const script =
      'return await Promise.all([tools.plain(), tools.typed()].map((call) => call.catch((error) => [error.status, error.message])))';
    expect(await valueOf(host, { tools }, script)).toEqual([
      [429, 'no such order'],
      [429, 'no such order'],
    ]);
  },
);

test('a long message is whole', async () => {
  const message = `${'words '.repeat(500)}end`;
  const tools = { fail: () => Promise.reject(new Error(message)) };
  for (const script of ['throw new RangeError(input)', 'await tools.fail()'])
    expect((await runScript(host, { tools }, script, message)).error.message).toContain(message);
});

test.each([
  ['return (', 'ERR_LOAD'],
  ['for (;;);', 'ERR_TIMEOUT'],
  [7, 'ERR_OPTIONS'],
])('%j is a failed result, and no rejection', async (script, code) => {
  expect(await runScript(host, { limits: { cpuMs: 50 } }, script)).toMatchObject({
    status: 'failed',
    error: { code },
  });
});

test('an abort stops the script and its tools, and says which had started', async () => {
  const abort = new AbortController();
  let signal;
  const execute = (_input, { abortSignal }) => {
    signal = abortSignal;
    abort.abort();
    return new Promise((_resolve, reject) =>
      abortSignal.aborted ? reject(abortSignal.reason) : (abortSignal.onabort = reject),
    );
  };
  const result = await codeTool(host, { tools: { send: { execute } } }).execute(
    { script: 'await tools.send()' },
    { abortSignal: abort.signal },
  );
  expect([result.error.code, ...statusesOf(result), signal.aborted]).toEqual([
    'ERR_ABORTED',
    'send unknown',
    true,
  ]);
});

test('a closed host gives a failed result', async () => {
  const closed = testHost();
  const code = codeTool(closed);
  await closed.close();
  expect((await code.execute({ script: 'return 1' })).error.code).toBe('ERR_CLOSED');
});

test('a large result is cut, with a mark and advice', async () => {
  for (const script of [
    "return '€'.repeat(1e6)",
    'return Array.from({ length: 1e5 }, (_, id) => ({ id }))',
  ]) {
    const value = await valueOf(host, {}, script);
    expect(Buffer.byteLength(value)).toBeLessThanOrEqual(32 * 1024);
    expect(value).toMatch(/\(truncated\) The result has \d+ bytes, and the limit is 32768\. Return less/);
  }
  const limits = { resultBytes: 2000 };
  expect(await valueOf(host, { limits }, "return 'x'.repeat(1998)")).toHaveLength(1998);
  expect(await valueOf(host, { limits }, "return 'x'.repeat(1999)")).toContain('(truncated)');
});

test('with every part at its largest, the result stays small and accounts for every call', async () => {
  const tools = { send: (mail) => (mail.id === 10 ? Promise.reject(new Error('x'.repeat(9000))) : 1) };
  const script = `for (let id = 0; id < 1000; id++) {
    console.log('y'.repeat(100));
    await tools.send({ id, body: 'z'.repeat(2000) }).catch(() => {});
  }
  throw Object.assign(new Error('w'.repeat(1e6)), { rows: 'v'.repeat(10_000) });`;
  const result = await runScript(host, { tools }, script);
  expect(JSON.stringify(result).length).toBeLessThan(68 * 1024);
  expect(result.toolCalls.reduce((sum, { count = 1 }) => sum + count, 0)).toBe(1000);
  expect(result.toolCalls.find(({ status }) => status === 'failed').input).toContain('"id":10,');
  expect(result.toolCalls.at(-1).input).toContain('"id":999');
  expect(result.logs.at(-1).message).toContain('(truncated)');
});

test('bytes are JSON both ways', async () => {
  expect(await valueOf(host, {}, 'return input.reverse()', { $bytes: 'AQI=' })).toEqual({ $bytes: 'AgE=' });
});

test('what a script left unfinished is said', async () => {
  const { logs } = await runScript(host, {}, 'setTimeout(() => {}, 60_000); return 1');
  expect(logs).toEqual([{ level: 'warn', message: expect.stringContaining('dropped 1 pending timer') }]);
});

test('logs and tool calls are reported while the script runs, without secrets', async () => {
  const events = [];
  const tools = {
    seen: () => events.map(({ type }) => type),
    fail: () => Promise.reject(new Error('hunter2-hunter2')),
  };
  const code = codeTool(host, { tools, onEvent: (event) => events.push(event) });
  const script =
    'console.log(input); const seen = await tools.seen(input); await tools.fail([input.repeat(99)]).catch(() => {}); return seen';
  const result = await code.execute({ script, input: 'hunter2-hunter2' }, { toolCallId: 'outer' });
  expect(result.value).toEqual(['log', 'tool-start']);
  expect(events.map(({ type, tool, status }) => [type, tool, status].join(' ').trim())).toEqual([
    'log',
    'tool-start seen',
    'tool-end seen completed',
    'tool-start fail',
    'tool-end fail failed',
  ]);
  expect(events.every(({ toolCallId }) => toolCallId === 'outer')).toBe(true);
  expect(JSON.stringify([events, result])).not.toContain('hunter2');
});
