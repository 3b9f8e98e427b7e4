import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as builtIns from '../../peers/language/built-ins.js';
import * as regexps from '../../peers/language/regexp-statics.js';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';
import { answersOfNode } from './node-answers.js';

const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 7, numRuns });

const sortCase = fc.tuple(
  fc.constantFrom(...builtIns.comparators()),
  fc.oneof(fc.nat(12), fc.nat(300)),
  fc.integer({ min: 1, max: 1e9 }),
);
const number = fc
  .oneof(
    fc.double(),
    fc.integer({ min: -1e6, max: 1e6 }).map((count) => count / 9973),
    fc.nat(400),
  )
  .map((value) => (Object.is(value, -0) ? '-0' : String(value)));
const bigInt = fc
  .tuple(fc.constantFrom(1n, -1n), fc.bigInt(0n, 2n ** 130n), fc.bigInt(0n, 130n))
  .map(([sign, size, shift]) => String(sign * (size >> shift)));
const integerCase = fc
  .tuple(fc.bigInt(-(2n ** 200n), 2n ** 200n), fc.bigInt(0n, 200n), fc.integer({ min: 2, max: 36 }))
  .map(([size, shift, radix]) => [` ${(size >> shift).toString(radix)}.5`, radix]);
const json = fc.array(fc.constantFrom(...'{}[],:"1-.e <\n', '"a"', 'null'), { maxLength: 8 });
const regexpCase = fc.tuple(
  fc.constantFrom(...regexps.uses()),
  fc.constantFrom('(a+)', '(a)|(b)', '(?<x>b)(c)?', 'c', '(?<=(a))b', '^(.)(.)(.)', 'z'),
  fc.constantFrom('', 'g', 'i', 'gu'),
  fc.string({ unit: fc.constantFrom(...'abcA😀'), maxLength: 8 }),
);

/** Texts that are their own `toString`. */
const FUNCTIONS = [
  'function named(a, b = { c: "}" }) { if (a) /[}]/.test(b); return `${a}}${`{`}` / 2; /* } */ }',
  'async function* (é = "😀") {}',
  '(a, b) => a ? { b } : [a, b]',
  'async (a) => { return a; }',
  'a => b => `${a},${b}`',
  'class Shape extends (class {}) { inner = class { constructor() {} }; constructor(a) { super(); } }',
  'class { static size() { return "class {"; } }',
];

function lineOf(text) {
  const lines = readFileSync(peerFile('language/errors.js'), 'utf8').split('\n');
  return lines.findIndex((line) => line.includes(text)) + 1;
}

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  const load = (name, limits = {}) =>
    testHost({ workers: 1 }).load(peerFile(`language/${name}.js`), {
      isolation,
      limits: { timeoutMs: 30_000, ...limits },
    });

  async function expectAsNode(name, inputs, limits = {}) {
    const peer = await load(name, limits);
    const calls = Object.entries(inputs);
    const expected = answersOfNode(name, calls);
    for (const [index, [operation, input]] of calls.entries()) {
      expect.soft((await peer.call(operation, input)).value, operation).toEqual(expected[index]);
    }
  }

  test('sorts, numbers and JSON errors come out as on Node', async () => {
    await expectAsNode('built-ins', {
      sort: sample(sortCase, 120),
      oddSorts: null,
      integers: sample(integerCase, 400),
      math: sample(fc.tuple(number, number), 400),
      bigInts: sample(fc.tuple(bigInt, bigInt, number), 400),
      jsonErrors: sample(json, 200).map((pieces) => pieces.join('')),
    });
  });

  test.each([64, 4])('RegExp describes the last match as on Node, with %i MB', async (memoryMb) => {
    const limits = isolation === 'thread' ? { memoryMb } : {};
    await expectAsNode('regexp-statics', { statics: sample(regexpCase, 400) }, limits);
  });

  test('RegExp.$1 works in code that is made while the peer runs, and shows nothing of another call', async () => {
    const peer = await testHost({ workers: 1 }).load(peerFile('globals/evaluate.js'), { isolation });
    expect((await peer.call('run', `/(y+)/.test('yyyy') && RegExp.$1`)).value).toBe('yyyy');
    expect((await peer.call('run', 'RegExp.$1')).value).not.toBe('yyyy');
  });

  test('errors have the stacks and messages that they have on Node', async () => {
    await expectAsNode('errors', { stacks: null, limits: null, callSites: null, messages: null });
  });

  test("a logged error, and one with a long message, show the author's line", async () => {
    const peer = await load('errors');
    const { logs } = await peer.call('logError');
    expect(logs).toHaveLength(3);
    for (const { message } of logs) {
      expect(message).toMatch(
        new RegExp(`Error: logged\\n +at .*logError \\(\\S*errors\\.js:${lineOf("'logged'")}:`),
      );
      expect(message).not.toMatch(/peer\.js|peerward/);
    }
    expect(logs[0].message).toMatch(/\) \{\n {2}code: 'E_X'\n\}$/);
    const { cause } = await failure(peer.call('throwLong'), 'ERR_THROWN');
    expect(cause.stack).toContain(`errors.js:${lineOf("'long'")}:`);
  });

  test('logs full of frames stay within their limit', async () => {
    const flood = `for (;;) { console.log('\\n    at peer.js:3:1'.repeat(50)); if (++input > 999) break; }`;
    const { logs } = await testHost({ workers: 1 }).run(flood, {
      isolation,
      input: 0,
      limits: { logBytes: 100_000 },
    });
    expect(logs[0].message).toBe('\n    at script:1:1'.repeat(50));
    expect(Buffer.byteLength(logs.map(({ message }) => message).join(''))).toBeLessThanOrEqual(100_000);
  });

  test('a function gives its source', async () => {
    const methods = ['get size() { return 1; }', 'async *[Symbol.asyncIterator]() {}'];
    const script = `
      const { get } = Object.getOwnPropertyDescriptor({ ${methods[0]} }, 'size');
      const last = () => 1
      class Holder { static ${methods[1]} }
      return [${FUNCTIONS}, get, Holder[Symbol.asyncIterator], last, Math.max, last.bind()].map(String);`;
    const { value } = await testHost({ workers: 1 }).run(script, { isolation });
    expect(value).toEqual([...FUNCTIONS, ...methods, '() => 1', String(Math.max), String(lineOf.bind(null))]);
  });
});

describe('where a thread cannot know what V8 would say', () => {
  test('a message lists the calls that fit, or shows the line', async () => {
    const peer = await testHost({ workers: 1 }).load(peerFile('language/errors.js'));
    expect((await peer.call('nameless')).value).toEqual([
      'order.self or order.totl is not a function',
      expect.stringMatching(/^value is not iterable, near: .*new Map\(order\)/),
      expect.stringMatching(/^object is not extensible, near: .*order\.totl = 1/),
      'Cannot destructure undefined or null, near: const { price } = order.totl;',
      'value is not iterable, near: const [first] = order;',
      expect.stringMatching(/^Cannot destructure undefined or null, near: .*\(\{ count \}\)/),
    ]);
  });

  test('a computed name of a RegExp property throws, since no match was recorded', async () => {
    const script = `const Pattern = /(a)/.constructor; /(a)/.test('a'); return Pattern[input]`;
    const error = await failure(testHost({ workers: 1 }).run(script, { input: '$1' }), 'ERR_THROWN');
    expect(error.message).toMatch(/only if its code names a property such as RegExp\.\$1/);
  });
});
