// The preparation alone, in this process. `scripts.test.ts` runs what it gives.
import { parse } from 'acorn';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { prepareScript } from '../../../host/agent/script/prepare.js';
import { wrapScript } from '../../../host/bundle/stored.js';
import { locationOf } from '../../../host/support/source-location.js';

const MAX_LENGTH = 256 * 1024;

const prepare = (text) => prepareScript(text, ['zod']);
const refusalOf = (text) =>
  prepare(text).then(
    () => expect.fail('it was prepared'),
    (error) => error,
  );

/** Any list of these is a script. `N` becomes a number that no other statement has. */
const STATEMENTS = [
  'const vN = await tools.get(\n1\n)',
  'import {\n  join as joinN,\n} from "node:path"\njoinN()',
  'require("crypto")',
  'export const eN = 1',
  'exports.xN = 1',
  '{ aN: 1,\n b: input }',
  'if (tools.has(1)) { a: 1 } else 2',
  'try { tools.a() } catch { 3 }',
  'list.forEach(async (x) => { await x })',
  'list.filter((x) => tools.has(x))',
  'tN = `\n~~~\n`',
  '{ const input = { input } }',
  'void (async () => 1)().then(console.log).catch(() => process.exit(\n1))',
  'var a, b; a<b>(a)',
  '/* import x from "y" */ "<li>\u2028"',
];

const scripts = fc
  .tuple(
    fc.array(
      fc.tuple(fc.constantFrom(...STATEMENTS), fc.constantFrom(';\n', ';\r\n\r\n', '; // note\n', '\n')),
    ),
    fc.constantFrom(
      ['', ''],
      ['\uFEFF```js\n', '```'],
      ['Prose:\n\n```\n', '```\nMore.'],
      ['#!/bin/node\n', ''],
    ),
  )
  .map(([statements, [before, after]]) => {
    const lines = statements.map(
      ([text, end], index) => `/*at${index}*/${text.replaceAll('N', String(index))}${end}`,
    );
    return before + lines.join('') + after;
  });

const linesOfMarks = (text) =>
  text.split(/\r?\n|\u2028/).flatMap((line, index) => (line.includes('/*at') ? [index] : []));

test('plain JavaScript stays valid, keeps its lines, and needs no build', async () => {
  await fc.assert(
    fc.asyncProperty(scripts, async (script) => {
      const prepared = await prepare(script);
      const { bundle, needsBuild } = wrapScript(prepared);
      expect(needsBuild).toBe(false);
      expect(linesOfMarks(prepared)).toEqual(linesOfMarks(script));
      expect(() => parse(bundle, { ecmaVersion: 'latest' })).not.toThrow();
    }),
    { numRuns: 200 },
  );
});

test('any text is prepared, or refused with one of its lines', async () => {
  const pieces = [
    '```',
    '~~~',
    'js',
    '\n',
    '\r',
    '{',
    '}',
    '(',
    ')',
    '<',
    '>',
    ':',
    ';',
    '=>',
    '`',
    'a',
    ' ',
    'export default ',
    'import ',
    'function ',
    'input',
    'await ',
  ];
  await fc.assert(
    fc.asyncProperty(fc.array(fc.constantFrom(...pieces), { maxLength: 12 }), async (parts) => {
      const text = parts.join('');
      const outcome = await prepare(text).catch((error) => error);
      if (typeof outcome === 'string') return;
      expect(outcome.code).toBe('ERR_LOAD');
      expect(locationOf(outcome)?.line).toBeLessThanOrEqual(text.split(/\r\n?|\n/).length);
    }),
    { numRuns: 500 },
  );
});

test.each(['import { z } from "zod"; z', 'require("zod/mini")', 'f<T>(1)'])(
  '%j needs a build',
  async (script) => {
    expect(wrapScript(await prepare(script)).needsBuild).toBe(true);
  },
);

test('a script may be as long as the limit, and no longer', async () => {
  const script = 'a.b + '.repeat(1000).concat('1;\n').repeat(43).padEnd(MAX_LENGTH);
  expect(await prepare(script)).toContain(script.slice(0, 1000));
  expect((await refusalOf(`${script} `)).message).toContain('longer than 262144 characters');
});

test.each([
  ['brackets', '['.repeat(100_000), 'nested more than 500 deep'],
  ['blocks', 'if (a) {'.repeat(20_000), 'nested more than 500 deep'],
  ['operators', `${'!'.repeat(200_000)}a`, 'stack space'],
  ['type arguments', `let a: T; ${'async<T>(a = '.repeat(60)}`, 'too complex'],
  [
    'names',
    Array.from({ length: 30_000 }, (_, n) => `let a${n.toString(36)}$`)
      .join(';')
      .slice(0, MAX_LENGTH),
    'too complex',
  ],
])('a pile of %s is refused', async (_, script, message) => {
  expect(await refusalOf(script)).toMatchObject({
    code: 'ERR_LOAD',
    message: expect.stringMatching(message),
  });
});
