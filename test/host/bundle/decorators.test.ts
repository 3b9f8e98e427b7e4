import { join } from 'node:path';
import { buildPeer } from 'peerward';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { failure, testHost } from '../../support/hosts.js';
import { exportsOf, type Files, folderWith } from './support.js';

/** Says which kind of decorator it was called as, and whether a field's first value reached its setter. */
const DECORATED = `const seen: unknown[] = [];
function watch(target: any, key: any): any {
  seen.push(typeof key);
  if (typeof key === 'string') Object.defineProperty(target, key, { set: (value) => seen.push(value) });
}
class Order { @watch cents: number = 5; }
new Order();
export default seen;`;

const OLDER = ['string', 5];
const STANDARD = ['object'];

const config = (compilerOptions: object, rest = {}) => JSON.stringify({ compilerOptions, ...rest });
const ASKS = config({ experimentalDecorators: true });

function build(files: Files, entry = 'peer/index.ts') {
  const folder = folderWith({ 'peer/index.ts': DECORATED, ...files });
  return buildPeer(join(folder, entry), { root: join(folder, 'peer') });
}

const seenWith = async (files: Files) => (await exportsOf(await build(files))).default;

test.each([
  { target: 'ES2020' },
  { target: 'ESNext' },
  { target: 'ES2022', useDefineForClassFields: false },
  { target: 'es2017', useDefineForClassFields: true },
  { target: 'ES2020', emitDecoratorMetadata: true },
])('older decorators act as under tsc with %j', async (options) => {
  const all = { ...options, experimentalDecorators: true };
  const { options: compilerOptions } = ts.convertCompilerOptionsFromJson({ ...all, module: 'esnext' }, '.');
  const source = ts.transpileModule(DECORATED, { compilerOptions }).outputText;
  const expected = (await exportsOf(await buildPeer({ source }))).default;
  expect(await seenWith({ 'peer/tsconfig.json': config(all) })).toEqual(expected);
});

test.each<[string, Files, unknown[]]>([
  ['no configuration', {}, STANDARD],
  [
    'comments and a byte order mark',
    { 'peer/tsconfig.json': `\uFEFF// ours\n${ASKS.replace('}}', ',},}')}` },
    OLDER,
  ],
  [
    'a base',
    {
      'peer/tsconfig.json': '{ "extends": ["./a", "b/c.json"] }',
      'peer/a.json': '{}',
      'peer/node_modules/b/c.json': ASKS,
    },
    OLDER,
  ],
  [
    'a base that is overruled',
    {
      'peer/tsconfig.json': config({ experimentalDecorators: false }, { extends: './a.json' }),
      'peer/a.json': ASKS,
    },
    STANDARD,
  ],
  [
    'a base that is itself',
    { 'peer/tsconfig.json': config({ experimentalDecorators: true }, { extends: './tsconfig' }) },
    OLDER,
  ],
  ['a configuration above root', { 'tsconfig.json': ASKS }, STANDARD],
  [
    'a link to one above root',
    { 'tsconfig.json': ASKS, 'peer/tsconfig.json': { link: 'tsconfig.json' } },
    STANDARD,
  ],
])('decorators with %s', async (_, files, expected) => {
  expect(await seenWith(files)).toEqual(expected);
});

test('a class decorator sees the name of its class, and may replace it', async () => {
  const seen = await seenWith({
    'peer/tsconfig.json': ASKS,
    'peer/index.ts': `import { Order as Other } from './other';
      const seen: unknown[] = [];
      const wrap = (given: any) => (seen.push(given.name), class extends given { wrapped = true; });
      const note = (_: unknown, key: unknown, index: number) => void seen.push(index);
      @wrap class Order { static make = () => new Order(1); constructor(@note readonly n: number) {} }
      export default [...seen, { ...Order.make() }, Other.name];`,
    'peer/other.ts': 'export class Order { static self = Order; }',
  });
  expect(seen).toEqual([0, 'Order', { n: 1, wrapped: true }, 'Order']);
});

test('each file follows its nearest configuration', async () => {
  const seen = await seenWith({
    'peer/index.ts': 'import a from "./a/deep/a"; import b from "./b"; export default [a, b];',
    'peer/a/tsconfig.json': ASKS,
    'peer/a/deep/a.ts': DECORATED,
    'peer/b.ts': DECORATED,
  });
  expect(seen).toEqual([OLDER, STANDARD]);
});

test('a base outside root is not read, and the build says so', async () => {
  const built = await build({ 'base.json': ASKS, 'peer/tsconfig.json': '{ "extends": "../base.json" }' });
  expect((await exportsOf(built)).default).toEqual(STANDARD);
  expect(built.warnings).toEqual([expect.stringMatching(/^index.ts: .*standard.* not under root/)]);
});

test('a peer that reads type metadata is refused', async () => {
  const files = {
    'peer/tsconfig.json': config({ experimentalDecorators: true, emitDecoratorMetadata: true }),
    'peer/index.ts': `${DECORATED} export const type = () => Reflect.getMetadata('design:type', Order.prototype, 'cents');`,
  };
  await expect(build(files)).rejects.toThrow('index.ts: emitDecoratorMetadata is not supported');
});

test("errors keep the author's lines", async () => {
  const withLine = (line: string) => ({
    'peer/tsconfig.json': ASKS,
    'peer/index.ts': `${DECORATED}\n${line}`,
  });
  await expect(build(withLine('let a = ;'))).rejects.toThrow('index.ts:9:9: Unexpected ";"');
  await expect(build(withLine("import './gone';"))).rejects.toThrow('index.ts:9:8: Cannot import "./gone"');
  const { bundle } = await build(withLine('export function fail() { throw new Error("no"); }'));
  const { cause } = await failure((await testHost().load({ bundle })).call('fail'), 'ERR_THROWN');
  expect(cause.stack).toMatch(/fail \(index\.ts:9:\d+\)/);
});
