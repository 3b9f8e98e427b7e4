import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { encodedMappings, presortedDecodedMap, TraceMap, traceSegment } from '@jridgewell/trace-mapping';
import fc from 'fast-check';
import { buildPeer } from 'peerward';
import { QuickJS } from 'quickjs-wasi';
import { expect, test } from 'vitest';
import { createStackMapper } from '../../../host/bundle/stack.js';
import { SOURCE_MAP_MARK } from '../../../shared/bundle-format.js';
import { exportsOf, folderWith, packageAt } from './support.js';

const FILES = {
  'index.ts': [
    "import { check } from './lib/é check';",
    'type Unused = string;',
    'export function stack() {',
    '  try { [1].map(check); } catch (error) { return error.stack; }',
    '}',
  ].join('\n'),
  'lib/é check.ts': "import fail from 'fail';\n\nexport function check(n: number) {\n  fail(n);\n}",
  ...packageAt(
    'node_modules/fail',
    {},
    { 'index.js': '\nmodule.exports = function fail() {\n  throw new Error("no");\n};' },
  ),
};

async function stackOnQuickJs(bundle: string) {
  const wasm = readFileSync(createRequire(import.meta.url).resolve('quickjs-wasi/quickjs.wasm'));
  const engine = await QuickJS.create({ wasm });
  engine.setProp(engine.global, 'main', engine.evalCode(bundle, 'peer.js'));
  const call = 'let peer; main({ export: (given) => (peer = given) }); peer.stack.call(null)';
  const stack = engine.evalCode(call, 'harness.js').toString();
  engine.dispose();
  return stack;
}

const withMap = (map: unknown) =>
  `// peerward bundle 1\n0\n${SOURCE_MAP_MARK}${Buffer.from(JSON.stringify(map)).toString('base64')}\n`;

test.each([
  ['V8', async (bundle) => (await exportsOf({ bundle })).stack(), []],
  ['QuickJS', stackOnQuickJs, ['    at map (native)']],
])("a stack from %s shows the author's files and nothing else", async (_, stackOf, native) => {
  const { bundle } = await buildPeer(join(folderWith(FILES), 'index.ts'));
  const { stack, location } = createStackMapper(bundle)(await stackOf(bundle));
  expect(stack.split('\n')).toEqual([
    expect.stringMatching(/^ {4}at fail \(node_modules\/fail\/index.js:3:\d+\)$/),
    expect.stringMatching(/^ {4}at check \(lib\/é check.ts:4:\d+\)$/),
    ...native,
    expect.stringMatching(/stack \(index.ts:4:\d+\)$/),
  ]);
  expect(location).toMatchObject({ file: 'lib/é check.ts', line: 4, text: '  fail(n);' });
});

test('frames of the wrapper and of helpers are dropped', async () => {
  const built = await buildPeer({ source: 'module.exports = 1;\nnull.x;' });
  const { stack } = await exportsOf(built).catch((error) => error);
  expect(stack.match(/peer\.js/g).length).toBeGreaterThan(2);
  expect(createStackMapper(built.bundle)(stack).stack).toMatch(/^ {4}at .*\(source:2:6\)$/);
});

test('the stored sample maps', async () => {
  const bundle = readFileSync('test/samples/bundle-1.peer', 'utf8');
  const { total } = await exportsOf({ bundle });
  const { stack } = await (async () => total({ cents: -1 }))().catch((error) => error);
  expect(createStackMapper(bundle)(stack).location).toMatchObject({ file: 'source', line: 2, column: 30 });
});

test('the location falls back to a package, and its text is bounded', () => {
  const map = { sources: ['node_modules/a/b.js'], sourcesContent: ['x'.repeat(9999)], mappings: 'AAAA' };
  expect(
    createStackMapper(withMap(map))('Error: a\n    at async peer.js:1:5\n    at not-peer.js:1:5'),
  ).toEqual({
    stack: '    at async node_modules/a/b.js:1:1',
    location: { file: 'node_modules/a/b.js', line: 1, column: 1, text: 'x'.repeat(500) },
  });
});

test.each([
  ['no map', '// peerward bundle 1\n0\n'],
  ['a map that is not JSON', `// peerward bundle 1\n${SOURCE_MAP_MARK}AAAA\n`],
  ['a map with too many values', withMap({ sources: Array(100_001).fill('a'), mappings: 'AAAA' })],
  ['a map with too many entries', withMap({ sources: ['a'], mappings: `AAAA${';'.repeat(1_000_001)}` })],
])('with %s, frames stay as they are', (_, bundle) => {
  const stack = '    at f (peer.js:1:1)';
  expect(createStackMapper(bundle)(`${stack}\n    at g (other.js:1:1)`)).toEqual({
    stack,
    location: undefined,
  });
});

test('a huge stack gives a bounded one', () => {
  const map = createStackMapper(withMap({ sources: ['a'], mappings: 'AAAA' }));
  expect(map('    at f (peer.js:1:1)\n'.repeat(1_000_000)).stack.split('\n')).toHaveLength(100);
  expect(map(`    at ${' ('.repeat(5_000_000)}\n    at peer.js:1:1`).stack).toBe('    at a:1:1');
});

test('positions agree with those of a source map library', () => {
  const number = fc.oneof(fc.nat(40), fc.nat(5_000_000));
  const segment = fc.oneof(
    fc.tuple(fc.nat(40)),
    fc.tuple(fc.nat(40), fc.nat(1), number, number),
    fc.tuple(fc.nat(40), fc.nat(1), number, number, number),
  );
  const line = fc
    .uniqueArray(segment, { selector: ([column]) => column })
    .map((segments) => segments.toSorted(([one], [other]) => one - other));
  const blank = { version: 3, sources: ['a', 'b'], names: [] };
  fc.assert(
    fc.property(fc.array(line, { maxLength: 4 }), fc.nat(4), fc.nat(45), (lines, row, column) => {
      const map = { ...blank, mappings: encodedMappings(presortedDecodedMap({ ...blank, mappings: lines })) };
      const found = traceSegment(new TraceMap(map), row, column);
      const { location } = createStackMapper(withMap(map))(`    at peer.js:${row + 1}:${column + 1}`);
      expect(location).toEqual(
        found?.length > 1
          ? { file: map.sources[found[1]], line: found[2] + 1, column: found[3] + 1 }
          : undefined,
      );
    }),
    { numRuns: 300 },
  );
});

test('a large map is read while the event loop turns, and every line of its source is found', async () => {
  const lines = Array.from({ length: 60_000 }, (_, index) => (index % 7 === 0 ? '' : `line ${index}`));
  const mappings = `AAAA${';AACA'.repeat(lines.length - 1)}`;
  const map = createStackMapper(withMap({ sources: ['a'], sourcesContent: [lines.join('\n')], mappings }));
  let turns = 0;
  let counter = setImmediate(function count() {
    turns++;
    counter = setImmediate(count);
  });
  await map.prepare();
  clearImmediate(counter);
  expect(turns).toBeGreaterThan(5);
  const checked = [...lines.keys()].filter((index) => index < 4000 || index % 997 === 0);
  const texts = checked.map((index) => map(`    at peer.js:${index + 1}:1`).location.text);
  expect(texts).toEqual(checked.map((index) => lines[index]));
});

test('any map and any stack give only frame lines', () => {
  const mappings = fc.string({ unit: fc.constantFrom(...'AAAACDg/,;!é'), maxLength: 40 });
  const list = fc.oneof(
    fc.array(fc.oneof(fc.constantFrom('a.ts', 'a\nb'), fc.jsonValue()), { minLength: 1 }),
    fc.jsonValue(),
  );
  const maps = fc.oneof(fc.record({ mappings, sources: list, sourcesContent: list }), fc.jsonValue());
  const frame = fc
    .tuple(fc.string(), fc.nat(2), fc.nat(9))
    .map(([name, l, c]) => `    at ${name} (peer.js:${l}:${c})`);
  fc.assert(
    fc.property(maps, fc.array(fc.oneof(frame, fc.string())), (map, lines) => {
      const { stack, location } = createStackMapper(withMap(map))(lines.join('\n'));
      expect(stack).toMatch(/^( {4}at .+(\n|$))*$/);
      expect(Math.min(location?.line ?? 1, location?.column ?? 1)).toBeGreaterThan(0);
    }),
    { examples: [[{ mappings: 'AAAA', sources: ['a\nb'] }, ['    at f (peer.js:1:1)']]] },
  );
});
