import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { generateText, jsonSchema, stepCountIs, tool, zodSchema } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { codeTool } from 'peerward/agent';
import { grantContext, methods, workspaceGrant } from 'peerward/grants';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import * as zodMini from 'zod/mini';
import { z as zod3 } from 'zod/v3';
import { gate, ISOLATIONS, testHost } from '../../support/hosts.js';
import { runScript, sharedHost, statusesOf, valueOf } from './support.js';

const host = sharedHost();

const CITY = {
  type: 'object',
  properties: { city: { type: 'string' } },
  required: ['city'],
  additionalProperties: false,
};

function modelThatWrites(call) {
  const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
  const replies = [
    [{ type: 'tool-call', toolCallId: 'first', toolName: 'code', input: JSON.stringify(call) }],
    [{ type: 'text', text: 'Done.' }],
  ];
  return new MockLanguageModelV3({
    doGenerate: async () => {
      const content = replies.shift();
      return {
        content,
        finishReason: { unified: replies.length ? 'tool-calls' : 'stop' },
        usage,
        warnings: [],
      };
    },
  });
}

test.each(ISOLATIONS)(
  'the AI SDK runs it as a tool in a %s, and its tools get the SDK’s options',
  async (isolation) => {
    const execute = vi.fn(async ({ city }) => ({ city, degrees: city.length }));
    const weather = tool({
      description: 'The weather now.',
      inputSchema: z.object({ city: z.string() }),
      execute,
    });
    const code = codeTool(host, { tools: { weather }, isolation });
    const script = 'return await Promise.all(input.cities.map((city) => tools.weather({ city })));';
    const model = modelThatWrites({ script, input: { cities: ['Oslo', 'Porto'] } });
    const options = { model, tools: { code }, prompt: 'Where?', experimental_context: { user: 7 } };
    const { text } = await generateText({ ...options, stopWhen: stepCountIs(2) });

    expect(text).toBe('Done.');
    const [offered] = model.doGenerateCalls[0].tools;
    expect(offered.description).toContain('weather(input: { city: string })');
    expect(offered.inputSchema).toEqual(JSON.parse(JSON.stringify(code.inputSchema)));
    expect(offered.inputSchema.properties.input.type).toContain('array');
    expect(model.doGenerateCalls[1].prompt.at(-1).content[0].output.value).toMatchObject({
      status: 'succeeded',
      value: [{ degrees: 4 }, { degrees: 5 }],
    });
    const [first, second] = execute.mock.calls.map(([, given]) => given);
    expect(first).toMatchObject({ experimental_context: { user: 7 }, messages: [{ content: 'Where?' }] });
    expect(first.abortSignal).toBeInstanceOf(AbortSignal);
    expect(first.toolCallId).not.toBe(second.toolCallId);
  },
);

describe('input is checked on the host', () => {
  const standard = {
    '~standard': {
      version: 1,
      vendor: 'other',
      validate: async (value) =>
        typeof value.city === 'string'
          ? { value }
          : { issues: [{ message: 'no text', path: [{ key: 'city' }] }] },
    },
  };
  test.each([
    ['zod', z.object({ city: z.string() })],
    ['zod mini', zodMini.object({ city: zodMini.string() })],
    ['zod 3', zod3.object({ city: zod3.string() })],
    ['zodSchema()', zodSchema(z.object({ city: z.string() }))],
    ['jsonSchema()', jsonSchema(CITY)],
    ['a promised jsonSchema()', jsonSchema(Promise.resolve(CITY))],
    ['a lazy schema', () => jsonSchema(CITY)],
    ['JSON Schema', CITY],
    ['Standard Schema', standard],
  ])('with %s', async (_kind, inputSchema) => {
    const execute = vi.fn(({ city }) => city);
    const script = "await tools.find({ city: 'Oslo' });\nawait tools.find({ city: 7 });";
    const result = await runScript(host, { tools: { find: { inputSchema, execute } } }, script);
    expect(result.error).toMatchObject({
      line: 2,
      message: expect.stringMatching(/find did not run.*input\.city: /),
    });
    expect(statusesOf(result)).toEqual(['find completed', 'find refused']);
    expect(execute).toHaveBeenCalledTimes(1);
  });

  test('the tool gets defaults and transforms, and no field that the schema strips', async () => {
    const inputSchema = z.object({ size: z.number().default(5), name: z.string().trim().optional() });
    const tools = { echo: { inputSchema, execute: (input) => input } };
    const script = "return [await tools.echo(), await tools.echo({ name: ' a ', isAdmin: true })]";
    expect(await valueOf(host, { tools }, script)).toEqual([{ size: 5 }, { size: 5, name: 'a' }]);
  });

  test.each([
    [{ dry_run: true }, 'input.dry_run: There is no such field; did you mean "dryRun"?'],
    [
      { edits: [{}, { oldtxt: 'a' }] },
      'input.edits.1.oldtxt: There is no such field; did you mean "oldText"?',
    ],
  ])('the misspelt key in %j is not ignored', async (input, message) => {
    const schema = z
      .object({ dryRun: z.boolean(), edits: z.array(z.object({ oldText: z.string().optional() })) })
      .partial();
    const execute = vi.fn();
    for (const inputSchema of [schema, z.toJSONSchema(schema, { io: 'input' })]) {
      const { error } = await runScript(
        host,
        { tools: { edit: { inputSchema, execute } } },
        'await tools.edit(input)',
        input,
      );
      expect(error.message).toContain(message);
    }
    expect(execute).not.toHaveBeenCalled();
  });

  test('a second argument is refused, but not the ones that map adds', async () => {
    const tools = { echo: { inputSchema: z.string(), execute: (input) => input } };
    expect(await valueOf(host, { tools }, "return await Promise.all(['a'].map(tools.echo))")).toEqual(['a']);
    const { error } = await runScript(host, { tools }, "await tools.echo('a', 'b')");
    expect(error.message).toContain('takes one argument');
  });

  test.each([
    [{ type: 'string', nullable: true }, null, 1],
    [{ type: 'string', pattern: '^a\\-\\_\\\\.$' }, 'a-_\\x', 'a-_.'],
    [{ type: 'number', minimum: 5, exclusiveMinimum: true }, 6, 5],
    [{ type: 'number', maximum: 5, exclusiveMaximum: false }, 5, 6],
    [{ type: 'array', items: [{ type: 'string' }], additionalItems: false }, ['a'], ['a', 'b']],
    [
      { type: 'object', properties: { constructor: { type: 'string' } }, required: ['toString'] },
      { toString: 1 },
      {},
    ],
    [{ $ref: '#/$defs/n', $defs: { n: { type: 'array', items: { $ref: '#/$defs/n' } } } }, [[]], [[1]]],
  ])('%j', async (inputSchema, good, bad) => {
    const tools = { check: { inputSchema, execute: () => 1 } };
    const script = 'await tools.check(input[0]); await tools.check(input[1]);';
    expect(statusesOf(await runScript(host, { tools }, script, [good, bad]))).toEqual([
      'check completed',
      'check refused',
    ]);
  });

  test.each([
    ['a pattern that would run for hours', { type: 'string', pattern: '^(a+)+$' }],
    ['a reference that leads nowhere', { $ref: 'https://example.com/schema' }],
    ['a reference to itself', { $ref: '#' }],
  ])('%s refuses the call', async (_kind, inputSchema) => {
    const execute = vi.fn();
    const { error } = await runScript(
      host,
      { tools: { check: { inputSchema, execute } } },
      "await tools.check('a'.repeat(60) + '!')",
    );
    expect(error.message).toContain('could not be checked');
    expect(execute).not.toHaveBeenCalled();
  });

  test('slow checks share one budget for the script', async () => {
    const tools = { check: { inputSchema: { type: 'string', pattern: '^(a+)+$' }, execute: () => 1 } };
    const script = `const errors = [];
      for (let count = 0; count < 200; count++) await tools.check('a'.repeat(60) + '!').catch((error) => errors.push(error.message));
      return errors.filter((message) => message.includes('took more than')).length;`;
    expect(await valueOf(host, { tools }, script)).toBeLessThanOrEqual(5);
  });
});

test('a plain function gets its arguments as written, and its group as this', async () => {
  class Counter {
    #count = 1;
    add(step) {
      return [this.#count + step, typeof grantContext().useId];
    }
  }
  const tools = {
    list: (...inputs) => inputs.map(String),
    db: {
      execute: (sql) => sql,
      query() {
        return this.execute('query');
      },
    },
    counter: methods(new Counter(), ['add']),
  };
  const script =
    'return [await tools.list(1, undefined, 3), await tools.list(), await host.db.query(), await tools.counter.add(2)]';
  expect(await valueOf(host, { tools }, script)).toEqual([
    ['1', 'undefined', '3'],
    [],
    'query',
    [3, 'string'],
  ]);
});

test('a built-in grant gets its context from the host, and describes itself', async () => {
  const root = mkdtempSync(join(tmpdir(), 'peerward-agent-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  writeFileSync(join(root, 'a.txt'), 'hello');
  const tools = { files: workspaceGrant({ root }) };
  expect(codeTool(host, { tools }).description).toContain("gives the file's text");
  const result = await runScript(host, { tools }, "return await tools.files.read({ path: 'a.txt' })");
  expect([result.value, ...statusesOf(result)]).toEqual(['hello', 'files.read completed']);
  expect(
    (await runScript(host, { tools }, "await tools.files.read({ path: 'a.txt' }, {})")).error.message,
  ).toContain('one argument');
});

test('a tool that is a generator gives its last value, and a plain generator all of them', async () => {
  async function* count() {
    yield 1;
    yield 2;
  }
  const tools = {
    tool: tool({ inputSchema: z.object({}), execute: count }),
    plain: count,
    sync: function* () {
      yield 3;
    },
  };
  expect(
    await valueOf(host, { tools }, 'return [await tools.tool(), await tools.plain(), await tools.sync()]'),
  ).toEqual([2, [1, 2], [3]]);
});

test.each([
  ['version 6', ({ input, output }) => ({ type: 'json', value: { name: output.user.name, id: input } })],
  ['version 5', ({ user }) => ({ type: 'json', value: { name: user.name, id: 7 } })],
])('a script sees only what a toModelOutput of %s shows the model', async (_version, toModelOutput) => {
  const find = { description: '', execute: () => ({ user: { name: 'Ann', password: 'x' } }), toModelOutput };
  const tools = {
    find,
    whole: { ...find, toModelOutput: undefined },
    broken: { ...find, toModelOutput: () => ({ type: 'error-text', value: 'gone' }) },
  };
  const script = 'return [await tools.find(7), await tools.whole(), await tools.broken().catch(String)]';
  expect(await valueOf(host, { tools }, script)).toEqual([
    { name: 'Ann', id: 7 },
    find.execute(),
    'Error: gone',
  ]);
});

test('an endless generator stops with its script', async () => {
  const [started, stopped] = [gate(), gate()];
  async function* execute() {
    try {
      for (;;) yield started.open();
    } finally {
      stopped.open();
    }
  }
  const abort = new AbortController();
  const running = codeTool(host, { tools: { endless: { execute } } }).execute(
    { script: 'await tools.endless()' },
    { abortSignal: abort.signal },
  );
  await started.opened;
  abort.abort();
  await stopped.opened;
  expect(statusesOf(await running)).toEqual(['endless unknown']);
});

test('what JSON lacks in a tool’s result does not fail the script', async () => {
  const tools = { row: () => ({ id: 5n, at: new Date(0), tags: new Set(['a']), mean: NaN }) };
  expect(await valueOf(host, { tools }, 'return await tools.row()')).toEqual({
    id: '5',
    at: '1970-01-01T00:00:00.000Z',
    tags: ['a'],
    mean: null,
  });
});

test('a script can reduce a result of several megabytes', async () => {
  const tools = { dump: () => 'x'.repeat(5_000_000) };
  expect(await valueOf(host, { tools }, 'return (await tools.dump()).length')).toBe(5_000_000);
});

test.each([
  [undefined, 16],
  [3, 3],
])('with toolConcurrency %s, %i tool calls run at once', async (toolConcurrency, expected) => {
  const full = gate();
  let [running, most] = [0, 0];
  async function work(id) {
    most = Math.max(most, ++running);
    await full.opened;
    running--;
    return id;
  }
  // The log entry follows all the requests, so by then the host has been offered each.
  const onEvent = ({ type }) =>
    type === 'log' && vi.waitUntil(() => running >= expected, 60_000).then(full.open);
  const script =
    'const all = Promise.all(Array.from({ length: 50 }, (_, id) => tools.work(id))); console.log(); return (await all).length';
  expect(await valueOf(host, { tools: { work }, limits: { toolConcurrency }, onEvent }, script)).toBe(50);
  expect(most).toBe(expected);
});

test('a call that still waits for its turn never runs after the script has failed', async () => {
  const release = gate();
  const send = vi.fn(() => release.opened);
  const script =
    'for (const id of [1, 2, 3]) tools.send(id); await new Promise((resolve) => setTimeout(resolve, 1)); throw new Error("stop")';
  const result = await runScript(host, { tools: { send }, limits: { toolConcurrency: 1 } }, script);
  release.open();
  await valueOf(host, {}, 'return 1');
  expect(result.toolCalls).toEqual([{ tool: 'send', status: 'unknown', input: 1 }]);
  expect(send).toHaveBeenCalledTimes(1);
});

test('waiting for a tool does not use up the time that the host gives to other calls', async () => {
  const strict = testHost({ limits: { timeoutMs: 2000 } });
  const code = codeTool(strict, {
    tools: { slow: () => new Promise((resolve) => setTimeout(resolve, 2200, 'late')) },
  });
  expect(code.description).toContain('300000 ms in all, 2000 ms of computing');
  expect((await code.execute({ script: 'return await tools.slow()' })).value).toBe('late');
  expect(codeTool(host).description).toContain('300000 ms in all, 5000 ms of computing');
});

test.each([
  [{ tools: { ask: tool({ inputSchema: z.object({}) }) } }, 'has no execute function'],
  [
    { tools: { pay: { needsApproval: true, execute() {} } } },
    '"pay" needs approval; pass an approve callback',
  ],
  [{ tools: { bank: { pay: { needsApproval: () => false, execute() {} } } } }, '"bank.pay" needs approval'],
  [{ tools: { find: { inputSchema: { city: z.string() }, execute() {} } } }, 'is not recognized'],
  [{ tools: { files: Promise.resolve({}) } }, 'is a promise; await it'],
  [{ tools: Promise.resolve({}) }, 'await a promise'],
  [{ tools: { store: new Map() } }, 'instance of a class'],
  [{ tools: { port: 80 } }, 'must be a function'],
  [{ tools: { $search() {} } }, 'reserved name'],
  [{ tools: { 'a\nb'() {} } }, 'no control character'],
  [{ tool: {} }, 'did you mean "tools"'],
  [{ limits: { toolConcurrency: 0 } }, 'toolConcurrency must be'],
])('bad options are refused at once: %#', (options, message) => {
  expect(() => codeTool(host, options)).toThrow(message);
});
