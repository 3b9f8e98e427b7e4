import { format, formatWithOptions, inspect } from 'node:util';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { run as evaluate } from '../../peers/globals/evaluate.js';
import { ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

/** The arguments of one `console.log` each. */
const SAMPLES = [
  `'plain', 1.5, true, -0, null, undefined, 10n, Symbol('s'), NaN`,
  `'%s|%d|%i|%f|%j|%O|%c|%%|%x', 'a', '0x10', '7.9px', '1.5e1x', { a: [1] }, { b: 2 }, 'color: red', 'extra'`,
  `'%s %s', 'one'`,
  `'100%%'`,
  `'%s %s %s', { a: { b: 1 } }, { toString: () => 'worded' }, new (class A { toString() { return 'a' } })()`,
  `'%o', { list: [1, { deep: { deeper: { deepest: 1 } } }], arrow() {} }`,
  `'%j', ((a) => (a.a = a))({})`,
  `{ a: { b: { c: { d: 1 }, e: [1], f: {}, g: [], h: new Map([[1, 2]]), i: new Date(0), j: /x/ } } }`,
  `new (class Order { id = 7; lines = [new (class Line {})()] })(), new (class List extends Array {})(2)`,
  `Object.create(null), Object.assign(Object.create(null), { a: 1 }), JSON.parse('{"__proto__":1}')`,
  `new Map([['k', { v: 1 }], [{}, new Set([1, 'a'])]]), new (class Cache extends Map {})(), new WeakMap()`,
  `new Date(0), new Date(NaN), /a[/]b/giu, Object(1), Object('ab'), Object(2n)`,
  `new Uint8Array([1, 2]), new Float64Array([-0, NaN]), new BigInt64Array(1), new ArrayBuffer(3)`,
  `function named() {}, () => {}, async function later() {}, function* many() {}, Math.max, Map`,
  `class A {}, class B extends Error { static code = 1 }, Object.assign(() => {}, { a: 1 })`,
  `{ get a() { throw 1 }, set b(v) {}, get c() {}, set c(v) {}, [Symbol('k')]: 1, 'odd key': 2 }`,
  `((a) => ((a.self = a), a.list.push(a.list), a))({ list: [] }), ((m) => m.set(m, m))(new Map())`,
  `[1, , , 4], Object.assign([1], { note: 'x' }), new Array(1e9)`,
  `Array.from({ length: 250 }, (_, i) => i), Array(20000).fill('x'), new Int32Array(50000)`,
  `new Set(Array(500).keys()), new Map(Array(101).entries()), new ArrayBuffer(500)`,
  `['x'.repeat(10050), 'two\\nlines', "it's", '\\ud800\\x1b']`,
  `new (class Money { get [Symbol.toStringTag]() { return 'EUR' } })(), { [Symbol.toStringTag]: 'own' }`,
  `{ price: { [Symbol.for('nodejs.util.inspect.custom')]: () => '12.50 EUR' } }`,
  `new URL('https://example.com/?a=1'), new URLSearchParams('a=1')`,
];

const OPTION_SAMPLES = [
  `({ get a() { return { b: 1 } }, get c() { return 2 }, set c(v) {} })`,
  `Array.from({ length: 250 }, (_, i) => i * 1000)`,
  `[Buffer.from('abc'), Buffer.alloc(60), new ArrayBuffer(4)]`,
  `[{ [Symbol.for('nodejs.util.inspect.custom')]: (depth, { stylize }, inspect) => stylize(depth + '', 'number') + inspect([1]) }]`,
];

const ERRORS = [
  `new TypeError('bad')`,
  `Object.assign(new Error('outer', { cause: new RangeError('inner') }), { code: 'E_X' })`,
  `{ failed: new (class HttpError extends Error { name = 'HttpError'; status = 404 })('gone') }`,
  `new AggregateError([new Error('one')], 'many')`,
];

const leaf = fc.oneof(
  fc.string({ unit: 'binary' }).map(fc.stringify),
  fc.double().map(fc.stringify),
  fc.integer().map(String),
  fc.bigInt().map(fc.stringify),
  fc.constantFrom('null', 'undefined', 'true', 'Symbol("s")', '/a+/g', 'new Uint8Array(3)', '[new Date(9)]'),
);

const { value } = fc.letrec((tie) => {
  const list = fc.array(tie('value'), { maxLength: 8 });
  const entries = fc.array(fc.tuple(fc.string().map(fc.stringify), tie('value')), { maxLength: 4 });
  const fields = entries.map((pairs) => pairs.map(([key, member]) => `[${key}]: ${member}`));
  return {
    value: fc.oneof(
      { maxDepth: 4, depthSize: 'medium' },
      leaf,
      list.map((items) => `[${items}]`),
      list.map((items) => `new Set([${items}])`),
      entries.map((pairs) => `new Map([${pairs.map((pair) => `[${pair}]`)}])`),
      fields.map((items) => `({${items}})`),
      fields.map((items) => `Object.assign(new (class Thing {})(), {${items}})`),
    ),
  };
});

const template = fc
  .array(fc.constantFrom('%s', '%O', '%c', '%%', '%', 'word', ' '), { maxLength: 4 })
  .map((pieces) => `'${pieces.join(' ')}'`);

describe.each(ISOLATIONS)('console in a %s', (isolation) => {
  async function logger(limits = {}) {
    const peer = await testHost().load(peerFile('globals/evaluate.js'), { isolation, limits });
    return async (expression) => (await peer.call('run', `void (${expression})`)).logs;
  }

  async function expectAsNode(logsOf, inputs) {
    const [{ message }] = await logsOf(`console.log(${inputs})`);
    expect.soft(message, inputs).toBe(format(...evaluate(`[${inputs}]`)));
  }

  test('formats as util.format does', async () => {
    const logsOf = await logger();
    for (const inputs of SAMPLES) await expectAsNode(logsOf, inputs);
  });

  test('formats any values as util.format does', async () => {
    const logsOf = await logger({ logBytes: 1024 * 1024 });
    const numeric = fc.tuple(fc.constantFrom("'%d'", "'%i'", "'%f'"), leaf);
    const general = fc.tuple(fc.oneof(template, value), fc.array(value, { maxLength: 3 }));
    await fc.assert(
      fc.asyncProperty(fc.oneof(general, numeric), async (parts) => {
        // The test's own time zone may not be the peer's.
        fc.pre(!/^'%[dif]'.*Date/.test(`${parts}`));
        const inputs = parts.flat().join();
        const [{ message }] = await logsOf(`console.log(${inputs})`);
        expect(message).toBe(format(...evaluate(`[${inputs}]`)));
      }),
    );
  });

  test("inspects any value with Node's options", async () => {
    const options = fc.record(
      {
        depth: fc.constantFrom(0, 1, 5, null),
        colors: fc.boolean(),
        compact: fc.constantFrom(true, false, 1, 3),
        breakLength: fc.constantFrom(20, 80, 1000),
        sorted: fc.boolean(),
        maxArrayLength: fc.constantFrom(0, 2, 300, null),
        maxStringLength: fc.constantFrom(0, 3, null),
        getters: fc.constantFrom(true, false, 'get', 'set'),
        numericSeparator: fc.boolean(),
      },
      { requiredKeys: [] },
    );
    const inputs = fc.oneof(value, fc.constantFrom(...OPTION_SAMPLES));
    const cases = fc.sample(fc.tuple(inputs, options), { seed: 7, numRuns: 200 });
    const source = `import { formatWithOptions, inspect } from 'node:util';
      export const show = (cases) => cases.map(([text, options]) => {
        const value = new Function('return ' + text)();
        return [inspect(value, options), formatWithOptions(options, '%s %O', value, value)];
      });`;
    const peer = await testHost().load({ source }, { isolation, limits: { timeoutMs: 30_000 } });
    const expected = cases.map(([text, settings]) => {
      const made = evaluate(text);
      return [inspect(made, settings), formatWithOptions(settings, '%s %O', made, made)];
    });
    expect((await peer.call('show', cases)).value).toEqual(expected);
  });

  test('shows errors as Node does, but for their frames', async () => {
    const logsOf = await logger();
    const words = (text) => text.replace(/^ +(at|\.\.\.) .*?( \{|,)?$/gm, '$2').replace(/[\s[\]]/g, '');
    for (const error of ERRORS) {
      const [{ message }] = await logsOf(`console.log(${error})`);
      expect.soft(words(message)).toBe(words(format(evaluate(error))));
      expect(message).not.toMatch(/node:|file:|\/dist\//);
    }
  });

  test('has levels, groups, counters and stopwatches, and its methods work unbound', async () => {
    const logsOf = await logger();
    const logs =
      await logsOf(`(({ debug, info, warn, error, group, groupEnd, count, countReset, ...rest }) => {
      debug('d'); info('i'); warn('w'); error('e');
      group('outer'); rest.log('a\\nb'); groupEnd(); groupEnd();
      count(); count(); countReset(); count();
      rest.assert(true, 'unseen'); rest.assert(false, 'got %d', 3);
      rest.dir('text'); rest.table([{ a: 1 }]); rest.trace('here');
      rest.time('t'); rest.timeEnd('t'); rest.timeEnd('t');
    })(console)`);
    expect(logs.map(({ level, message }) => `${level} ${message}`)).toEqual([
      ...['debug d', 'info i', 'warn w', 'error e', 'log outer', 'log   a\n  b'],
      ...['log default: 1', 'log default: 2', 'log default: 1', 'warn Assertion failed: got 3'],
      ...["log 'text'", 'log [ { a: 1 } ]', 'error Trace: here'],
      expect.stringMatching(/^log t: \d+ms$/),
      "warn No such label 't' for console.time()",
    ]);
    await logsOf('console.group(), console.count()');
    expect(await logsOf('console.count()')).toEqual([{ level: 'log', message: 'default: 1' }]);
  });

  test('dir follows its options, and table logs only the columns that it is asked for', async () => {
    const logsOf = await logger();
    const nested = '({ a: { b: { c: { d: "100%" } } } })';
    const logs = await logsOf(`[
      console.dir(${nested}, { depth: null }),
      console.dir(${nested}, { depth: 0 }),
      console.table([{ name: 'Ada', password: 'x' }, 7], ['name', 'age']),
      console.table({ first: { name: 'Ada', password: 'x' } }, ['name']),
    ].length`);
    expect(logs.map(({ message }) => message)).toEqual([
      inspect(evaluate(nested), { depth: null }),
      '{ a: [Object] }',
      "[ { name: 'Ada' }, 7 ]",
      "{ first: { name: 'Ada' } }",
    ]);
  });

  test('formats nothing once the budget is spent', async () => {
    const peer = await testHost().load(peerFile('globals/evaluate.js'), {
      isolation,
      limits: { logBytes: 100 },
    });
    const flood = `((formatted) => {
      const counted = { toString: () => (formatted++, 'x'.repeat(40)) };
      for (let turn = 0; turn < 100000; turn++) console.log('%s', counted);
      return formatted;
    })(0)`;
    const { value: formatted, logs } = await peer.call('run', flood);
    expect(formatted).toBe(3);
    expect(logs.at(-1).message).toMatch(/\(truncated\)$/);
  });
});

describe('the bounds of a logged value, in a thread', () => {
  const wide = (member) => `Object.fromEntries(Array.from({ length: 2000 }, (_, i) => ['k' + i, ${member}]))`;

  test.each([
    [
      'shared objects that multiply',
      `[0, 1].reduce((inner) => ${wide('inner')}, ${wide('1')})`,
      /^\{\n {2}k0/,
    ],
    ['many long strings', `((text) => ${wide('text')})('x'.repeat(1e7))`, /9990000 more characters/],
    ['a huge typed array', 'new Uint8Array(4e7)', /^\[Uint8Array\(40000000\)\]$/],
    ['a long array', 'Array(2e6).fill(0)', /1999900 more items/],
    [
      'a revoked proxy',
      '[((p) => (p.revoke(), p.proxy))(Proxy.revocable({}, {}))]',
      /^\[ \[unreadable\] \]$/,
    ],
    ['a value under a changed toJSON', '((Object.prototype.toJSON = () => ({})), {})', /^\[unreadable\]$/],
  ])('%s', async (_, expression, expected) => {
    const { logs } = await testHost().run(`console.log(${expression})`, { limits: { timeoutMs: 20_000 } });
    expect(logs[0].message).toMatch(expected);
  });
});
