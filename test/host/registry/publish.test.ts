import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { buildPeer } from 'peerward';
import { openRegistry } from 'peerward/registry';
import { describe, expect, onTestFinished, test } from 'vitest';
import { testHost } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';
import { canonical, readEntry, sha256 } from './oracle.js';
import { entriesIn, project, refused, SOURCE, TESTS, testsOf } from './support.js';

const contractOf = (terms) =>
  `import { contract } from 'peerward/peer'; export const f = contract({ ${terms} });`;
const PASSING = { 'tests.ts': testsOf('export const test_imports = () => pricing !== undefined;') };
const SMALL = 'requires: ({ n }) => Number.isSafeInteger(n) && n >= 0 && n <= 100';

test('derives all that it says, and a host runs the same bytes', async () => {
  const { folder, registry, publish } = project();
  const { created, warnings, ...entry } = await publish();
  expect([created, warnings]).toEqual([true, []]);
  expect(entry).toMatchObject({
    capabilities: ['rate'],
    contractCount: 2,
    operations: [
      {
        name: 'convert',
        grants: ['rate'],
        level: 'checked',
        reason: expect.any(String),
        mend: expect.any(String),
      },
      { name: 'discount', level: 'proved' },
    ],
    tests: ['test_converts_at_the_given_rate', 'test_stops_at_zero', 'test_takes_the_coupon_off'],
  });
  expect(await registry.resolve(entry.cid)).toEqual(entry);
  expect(entry.digest).toBe((await buildPeer(join(folder, 'pricing.ts'))).digest);

  const peer = await testHost().load(entry.cid, { registry, grants: { rate: () => 2 } });
  expect(peer.digest).toBe(sha256(readEntry(entry.folder).component));
  expect((await peer.call('discount', { cents: 5, coupon: 2 })).value).toBe(3);
  expect((await peer.call('convert', { cents: 5, currency: 'EUR' })).value).toBe(10);
});

test('the id is the same in another folder, under a wider root, and with CRLF and a BOM', async () => {
  const saved = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  const other = project({ 'deep/er/pricing.ts': saved(SOURCE), 'deep/er/tests.ts': saved(TESTS) });
  const moved = await other.publish({ source: 'deep/er/pricing.ts', tests: 'deep/er/tests.ts', root: '.' });
  expect(moved.cid).toBe((await project().publish()).cid);
});

test('the signature is as documented, and ignores run and descriptions', async () => {
  const signatureOf = async (terms) => {
    const source = `${contractOf(terms)} export function plain() {}`;
    return (await project({ 'pricing.ts': source, ...PASSING }).publish()).contractSignature;
  };
  const contract = { grants: ['a', 'b'], ensures: '(n, r) => r > 0' };
  const expected = sha256(canonical([{ name: 'f', contract }, { name: 'plain' }]));
  expect(await signatureOf("grants: ['b', 'a'], run: () => 1, ensures: (n, r) => r > 0")).toBe(expected);
  expect(
    await signatureOf("description: 'x', grants: ['a', 'b'], run: () => 2, ensures: (n, r) => r > 0"),
  ).toBe(expected);
  expect(await signatureOf("grants: ['a', 'b'], run: () => 2, ensures: (n, r) => r > 1")).not.toBe(expected);
});

test('publishing again resolves the entry, and never writes over it', async () => {
  const { store, publish } = project();
  const { cid, folder } = await publish();
  const { ino } = statSync(folder);
  expect(await publish()).toMatchObject({ cid, created: false });
  expect(statSync(folder).ino).toBe(ino);
  writeFileSync(join(folder, 'tests.js'), 'changed');
  await refused(publish(), 'R0003', /tests\.js does not have the hash/);
  expect(readFileSync(join(folder, 'tests.js'), 'utf8')).toBe('changed');
  expect(readdirSync(store)).toHaveLength(1);

  const other = project();
  mkdirSync(join(other.store, entriesIn(store)[0]), { recursive: true });
  await refused(other.publish(), 'R0003', /has no manifest\.json/);
});

describe('an adapter', () => {
  const files = {
    'vendor/half.cjs': 'exports.half = (n) => n / 2; // MARKER',
    'src/adapter.ts': `import { contract } from 'peerward/peer'; import { half } from '../vendor/half.cjs';
      export const halve = contract({ run: (n) => half(n), ensures: (n, result) => result * 2 === n });
      export default { version: 3 };`,
  };
  const request = { source: 'vendor/half.cjs', adapter: 'src/adapter.ts', tests: 'test/half.mjs' };

  test('is bundled with the source, and the tests hold neither', async () => {
    const tests = `import about, { halve } from '../src/adapter.ts';
      export const test_halves = () => halve(8) === 4 && about.version === 3;`;
    const { folder, operations } = await project({ ...files, 'test/half.mjs': tests }).publish(request);
    expect(operations).toMatchObject([{ name: 'halve', level: 'checked' }]);
    expect(readEntry(folder).component).toContain('n / 2');
    expect(readEntry(folder).tests).not.toMatch(/n \/ 2|result \* 2/);
  });

  test('must import the source, which the tests may not', async () => {
    const tests = "import { half } from '../vendor/half.cjs'; export const test_copy = () => half(8) === 4;";
    const { publish } = project({ ...files, 'test/half.mjs': tests });
    await refused(publish(request), 'R0001', /would get a separate copy/, 'ERR_LOAD');
    await refused(publish({ ...request, source: 'pricing.ts' }), 'R0001', /does not import the source/);
  });
});

test('a built bundle may be the source', async () => {
  const { folder, publish } = project({ 'tests.ts': TESTS.replace('./pricing.js', './pricing.peer') });
  const { bundle, digest } = await buildPeer(join(folder, 'pricing.ts'));
  writeFileSync(join(folder, 'pricing.peer'), bundle);
  expect((await publish({ source: 'pricing.peer' })).digest).toBe(digest);
});

describe('tests', () => {
  test('start afresh, with the frozen seed and clock, and timers that take no time', async () => {
    const { publish } = project({
      'pricing.ts': `${SOURCE} export let count = 0; export const bump = () => ++count;`,
      'tests.ts': testsOf(`
        export const test_first = () => pricing.bump() === 1 && pricing.count === 1;
        export const test_second = () => pricing.bump() === 1;
        export async function test_waits() {
          await new Promise((resolve) => setTimeout(resolve, 86_400_000));
          return new Date().toISOString() === '2025-01-02T00:00:00.000Z';
        }
        export const test_returns_anything = () => { console.log(new Map([[1, 2]])); return () => 0; };
        export function helper() { throw new Error('not a test'); }`),
    });
    const { folder } = await publish();
    const passed = ['test_first', 'test_returns_anything', 'test_second', 'test_waits'];
    expect(readEntry(folder).testOutput).toBe(canonical({ passed }));
  });

  test.each([
    ['export const test_it = () => false;', /"test_it" failed: it returned false/],
    ['export const test_a = () => true, test_b = async () => false;', /"test_b" failed: it returned false/],
    ['export const test_it = () => pricing.discount({ cents: -1, coupon: 0 });', /requires/],
    ['export const test_it = () => new Promise(() => {});', /can never settle/],
    ['export const test_it = () => new Promise(() => setInterval(() => {}, 1));', /timers more than/],
    ['export const test_it = () => fetch("https://example.invalid/");', /assign a fake/],
    ['export const test_it = true;', /not a function/],
    ['export function check() {}', /no test ran/],
    ['throw new Error("early"); export function test_it() {}', /failed to load: Error: early/],
  ])('%s refuses publication', async (body, words) => {
    const { store, publish } = project({ 'tests.ts': testsOf(body) });
    await refused(publish(), 'R0005', words);
    expect(existsSync(store)).toBe(false);
  });

  test("a failure has its logs and both authors' lines", async () => {
    const { publish } = project({
      'pricing.ts': `export function fail() { throw new RangeError('no'); }\n${SOURCE}`,
      'tests.ts': testsOf("export function test_it() {\n console.log('before');\n pricing.fail(); }"),
    });
    const error = await refused(publish(), 'R0005', /RangeError: no/);
    expect(error.logs).toMatchObject([{ message: 'before' }]);
    expect(error.cause.stack).toMatch(/pricing\.ts:1:.*\n.*tests\.ts:4:/);
  });

  test('one that never ends is stopped, and the registry goes on', async () => {
    const { publish } = project({ 'spin.ts': 'export function test_it() { for (;;); }' });
    const [, entry] = await Promise.all([
      refused(publish({ tests: 'spin.ts' }), 'R0005', /more than 5000 ms/),
      publish(),
    ]);
    expect(entry.created).toBe(true);
  });
});

describe('contracts', () => {
  const publishing = (source) => project({ 'pricing.ts': source, ...PASSING }).publish();

  test.each([
    [contractOf(`${SMALL}, run: ({ n }) => n, ensures: (_, r) => r !== 37`), /is false.*\{"n":37\}/],
    [
      contractOf(
        'requires: ({ n }) => Number.isSafeInteger(n) && n > 1 && n < 2, run: ({ n }) => n, ensures: (_, r) => r > 0',
      ),
      /no input satisfies/,
    ],
    [
      contractOf('requires: ({ n }) => Number.isSafeInteger(n) && n > 1 && n < 2, run: ({ n }) => n'),
      /no input satisfies/,
    ],
    [contractOf('run: () => 1, ensures: async () => true'), /the ensures of "f" is async/],
    [contractOf('run: () => 1, *requires() { return true }'), /the requires of "f" is async or a generator/],
    [contractOf('run: () => 1, ensures: (_, r) => { r > 0 }'), /the ensures of "f" has braces and no return/],
    ['export const f = () => 1;', /has no contract/],
    [`${contractOf('run: () => 1')} throw new Error('early');`, /interface cannot be read.*early/],
  ])('%s is refused', (source, words) => refused(publishing(source), 'R0002', words));

  test('a counterexample that does not fail when run neither refuses nor proves', async () => {
    const terms = contractOf(`${SMALL}, run: ({ n }) => Math.abs(n), ensures: (_, r) => r !== 37`);
    const { operations } = await publishing(`${terms} Math.abs = () => 0;`);
    expect(operations).toMatchObject([{ level: 'checked' }]);
  });

  test('schemas hide no false clause, and a field that one would strip is not proved', async () => {
    const folder = folderWith(PASSING);
    symlinkSync(resolve('node_modules'), join(folder, 'node_modules'), 'junction');
    onTestFinished(() => rmSync(join(folder, 'node_modules')));
    const withZod = (terms) => {
      const [source, tests] = [join(folder, 'pricing.ts'), join(folder, 'tests.ts')];
      writeFileSync(source, `import * as z from 'zod'; ${contractOf(`${SMALL}, ${terms}`)}`);
      return openRegistry(join(folder, 'store')).publish({ source, tests, modules: ['zod'] });
    };
    const isFalse = 'run: ({ n }) => n - 30, ensures: (_, r) => r >= 0';
    await refused(withZod(`input: z.object({ n: z.int(), sku: z.string() }), ${isFalse}`), 'R0002', /"sku"/);
    await refused(withZod(`output: z.int().min(0), ${isFalse}`), 'R0002', /output schema/);
    const bounded = await withZod(`input: z.object({ n: z.int().min(30) }), ${isFalse}`);
    expect(bounded.operations).toMatchObject([{ level: 'checked', mend: expect.stringContaining('bounds') }]);
    const totalled = (fields) =>
      withZod(
        `output: z.object({ total: z.int() }), run: ({ n }) => ({ ${fields} }), ensures: (_, r) => r.total >= 0`,
      );
    expect((await totalled('total: n')).operations).toMatchObject([{ level: 'proved' }]);
    expect((await totalled('total: n, margin: 5')).operations).toMatchObject([
      { level: 'checked', reason: expect.stringContaining('margin') },
    ]);
  });

  test('a counterexample that another clause stops does neither', async () => {
    const terms = contractOf(`${SMALL}, run: ({ n }) => n, ensures: (_, r) => r !== 37`);
    const { operations } = await publishing(`${terms} Number.isSafeInteger = () => false;`);
    expect(operations).toMatchObject([{ level: 'checked' }]);
  });

  test('a supplied certificate must be the fresh one', async () => {
    const { cid, folder } = await project().publish();
    const { certificate } = readEntry(folder);
    const { publish } = project({
      'good.json': certificate,
      'saved.json': `${certificate}\r\n`,
      'empty.json': canonical({ ...JSON.parse(certificate), clauses: [] }),
    });
    await refused(publish({ proof: 'saved.json' }), 'R0002', /final newline/);
    await refused(publish({ proof: 'empty.json' }), 'R0002', /forged or stale/);
    await refused(publish({ proof: 'absent.json' }), 'R0001', /proof cannot be read/);
    expect((await publish({ proof: 'good.json' })).cid).toBe(cid);
  });
});

test('a malformed request says what is wrong', async () => {
  const { folder, registry, publish } = project({ 'broken.ts': 'export {', 'src/a.ts': SOURCE });
  const [source, tests] = [join(folder, 'pricing.ts'), join(folder, 'tests.ts')];
  await refused(registry.publish({ source }), 'R0001', /tests is missing/);
  await refused(
    registry.publish({ source, tests, capabilities: [] }),
    'R0001',
    /unknown option "capabilities"/,
  );
  await refused(registry.publish({ source, tests, target: 'v8' }), 'R0004', /no target "v8"/);
  await refused(publish({ tests: 'absent.ts' }), 'R0001', /as the tests: it does not exist/);
  await refused(publish({ tests: 'pricing.ts' }), 'R0001', /tests are part of the component/);
  await refused(publish({ source: 'broken.ts' }), 'R0001', /broken\.ts:1/, 'ERR_LOAD');
  await refused(publish({ source: 'src/a.ts', root: 'src' }), 'R0001', /outside root/);
  await refused(openRegistry(source).publish({ source, tests }), 'R0001', /it is not a folder/);
  await refused(registry.resolve('sha256:abc'), 'R0001', /64 hexadecimal digits/);
  await refused(registry.resolve(sha256('absent')), 'R0001', /there is no entry/);
  await refused(registry.discover({ contractSignature: 'x' }), 'R0001', /contractSignature must be/);
  expect(() => openRegistry('')).toThrow(expect.objectContaining({ kind: 'R0001' }));
});
