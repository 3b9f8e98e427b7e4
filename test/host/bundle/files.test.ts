import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import fc from 'fast-check';
import { buildPeer } from 'peerward';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, testHost } from '../../support/hosts.js';
import { exportsOf, folderWith, packageAt } from './support.js';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 40);
const main = (text: string, others = {}) => ({ files: { 'main.ts': text, ...others }, entry: 'main.ts' });

describe('the disk is the oracle', () => {
  const FOLDERS = ['', 'lib/', 'lib/a/', 'node_modules/p/', 'node_modules/p/lib/', 'node_modules/@s/q/'];
  const EXTENSIONS = ['.ts', '.js', '.tsx', '.mts', '.cjs', '.json', '.txt'];
  const aName = fc
    .tuple(fc.constantFrom('a', 'b', 'index'), fc.constantFrom(...EXTENSIONS, '.js', '.ts'))
    .map((parts) => parts.join(''));
  const aTarget = fc.constantFrom('./a.js', './b.js', './index.js', './a', './lib', './lib/a.js', './b.ts');
  const aBranch = fc.oneof(
    aTarget,
    fc.dictionary(fc.constantFrom('import', 'require', 'node', 'browser', 'module', 'default'), aTarget, {
      minKeys: 1,
    }),
  );
  const aManifest = fc.record(
    {
      name: fc.constantFrom('p', 'own'),
      type: fc.constant('module'),
      main: aTarget,
      module: aTarget,
      browser: fc.oneof(aTarget, fc.dictionary(aTarget, fc.oneof(aTarget, fc.constant(false)))),
      sideEffects: fc.constantFrom(false, ['a.*'], ['./lib/**']),
      exports: fc.oneof(aBranch, fc.record({ '.': aBranch, './a': aBranch, './*': fc.constant('./*.js') })),
      imports: fc.record({ '#a': fc.oneof(aBranch, fc.constant('p')), '#lib/*': fc.constant('./lib/*.js') }),
    },
    { requiredKeys: [] },
  );
  const aFolder = fc.record({
    names: fc.array(aName, { minLength: 3, maxLength: 10, size: 'max' }),
    manifest: fc.option(aManifest, { freq: 3 }),
  });
  const aSpecifier = fc.constantFrom(
    ...[
      './a',
      './b',
      './a.js',
      './b.js',
      './a.mjs',
      './b.json',
      './lib',
      './lib/',
      './lib/a',
      './lib/a/',
      './a?x',
    ],
    ...['.', '..', '../a', '../b.js', 'p', 'p/a', 'p/lib', 'p/b.js', '@s/q', '@s/q/b', 'own', '#a', '#lib/a'],
  );
  const anImport = fc.record({ specifier: aSpecifier, how: fc.constantFrom('import', 'bare', 'require') });
  const aTree = fc.record({
    folders: fc.tuple(...FOLDERS.map(() => aFolder)),
    imports: fc.array(anImport, { minLength: 1, maxLength: 2 }),
    inner: aSpecifier,
    from: fc.constantFrom('', '', 'lib/', 'lib/a/'),
    saved: fc.constantFrom('plain', 'windows', 'bytes'),
  });

  function contentsOf(path: string, inner: string) {
    const name = JSON.stringify(path);
    if (/\.(?:json|txt)$/.test(path)) return name;
    if (path.endsWith('.cjs')) return `exports.name = ${name};\n`;
    const more = path.endsWith('b.js') ? `export const more = () => import('${inner}');\n` : '';
    return `globalThis.last = ${name};\nexport const name = ${name};\n${more}`;
  }

  function statementOf({ specifier, how }, index: number) {
    if (how === 'bare') return `import '${specifier}';`;
    if (how === 'require') return `export const m${index} = require('${specifier}');`;
    return `export * as m${index} from '${specifier}';`;
  }

  function filesOf({ folders, imports, inner, from, saved }) {
    const files = { [`${from}main.ts`]: imports.map(statementOf).join('\n') };
    folders.forEach(({ names, manifest }, index) => {
      for (const name of names) files[FOLDERS[index] + name] = contentsOf(FOLDERS[index] + name, inner);
      if (manifest) files[`${FOLDERS[index]}package.json`] = JSON.stringify(manifest);
    });
    const save = (text: string) => {
      if (saved === 'windows') return `\uFEFF${text.replaceAll('\n', '\r\n')}`;
      return saved === 'bytes' ? new TextEncoder().encode(text) : text;
    };
    return Object.fromEntries(Object.entries(files).map(([path, text]) => [path, save(text)]));
  }

  test('a random tree gives the same bundle, or fails in the same place', { timeout: 600_000 }, async () => {
    const outcomeOf = (building) =>
      building.then(
        ({ bundle }) => ({ bundle }),
        ({ code, message }) => ({ code, place: message.split(' ')[0] }),
      );
    let built = 0;
    const property = fc.asyncProperty(aTree, async (tree) => {
      const files = filesOf(tree);
      const entry = posix.join(tree.from, 'main.ts');
      const root = folderWith(files);
      const [onDisk, inMemory] = await Promise.all([
        outcomeOf(buildPeer(join(root, entry), { root })),
        outcomeOf(buildPeer({ files, entry })),
      ]);
      expect(inMemory).toEqual(onDisk);
      if ('bundle' in onDisk) built++;
    });
    await fc.assert(property, { numRuns: RUNS, endOnFailure: true });
    expect(built).toBeGreaterThan(RUNS / 5);
  });

  test('so do a tsconfig.json, text imports, an installed package and a provided module', async () => {
    const from = main(
      `import page from './page.html' with { type: 'text' };
      import { shout } from 'acme:sdk';
      import { one } from 'numbers';
      let seen;
      class A { @((_, key) => void (seen = key)) field = 1; }
      export const all = [page, shout('a'), one, seen];`,
      {
        'page.html': '<p>',
        'tsconfig.json': '{ "extends": "./config/base" }',
        'config/base.json': '{ "compilerOptions": { "experimentalDecorators": true } }',
      },
    );
    const inFolder = Object.entries(from.files).map(([path, text]) => [`tenant/${path}`, text]);
    const root = folderWith({
      ...Object.fromEntries(inFolder),
      ...packageAt('node_modules/numbers', {}, { 'index.js': 'exports.one = 1;' }),
    });
    const options = {
      modules: ['numbers'],
      provide: { 'acme:sdk': `import { one } from 'numbers'; export const shout = (s: string) => s + one;` },
    };
    const built = await buildPeer(from, { ...options, root });
    expect([...(await exportsOf(built)).all]).toEqual(['<p>', 'a1', 1, 'field']);
    expect((await buildPeer(join(root, 'tenant/main.ts'), options)).digest).toBe(built.digest);
  });
});

test("files in memory reach nothing of the application's but the packages in modules", async () => {
  const root = folderWith({
    'secret.json': '"SECRET"',
    'package.json': '{ "imports": { "#secret": "./secret.json" } }',
    ...packageAt('node_modules/private', {}, { 'index.js': 'exports.a = "SECRET";' }),
    ...packageAt('node_modules/open', {}, { 'index.js': '', '.env.json': '"SECRET"' }),
  });
  const secret = join(root, 'secret.json');
  const attempts = [
    ...['../secret.json', './secret.json', secret, '#secret', 'private', 'node:fs'].map((name) => [name, {}]),
    ...['open/../../secret.json', 'open/.env.json', '../node_modules/private'].map((name) => [name, {}]),
    ['./lib', { 'lib/package.json': '{ "main": "../../secret.json" }' }],
    ['#a', { 'package.json': '{ "imports": { "#a": "private" } }' }],
    ['a', { 'package.json': '{ "browser": { "a": "open/../../secret.json" } }' }],
    ['a', { 'package.json': JSON.stringify({ browser: { a: secret } }) }],
    ['a', { 'node_modules/a/index.js': 'export * from "private";' }],
  ];
  const errorOf = (name, others = {}) =>
    failure(
      buildPeer(main(`export * as a from ${JSON.stringify(name)};`, others), { root, modules: ['open'] }),
      'ERR_LOAD',
    );
  for (const [name, others] of attempts) {
    const { message, cause } = await errorOf(name, others);
    expect(message).toMatch(/^(?:main\.ts|node_modules\/a\/index\.js):1:\d+: Cannot import/);
    expect(cause.message).not.toContain(root);
  }
  const absent = await errorOf('privatx');
  expect((await errorOf('private')).message).toBe(absent.message.replace('privatx', 'private'));
});

describe('paths', () => {
  test('are normalised, keep their letter case, and may have any name', async () => {
    const text = `export { default as a } from './lib/a'; export { default as b } from './lib/A'; export { default as c } from './__proto__/c';`;
    const others = {
      'lib/a.ts': 'export default 1',
      'lib/A.ts': 'export default 2',
      '__proto__/c.json': '3',
    };
    const plain = await buildPeer(main(text, others));
    expect({ ...(await exportsOf(plain)) }).toEqual({ a: 1, b: 2, c: 3 });
    const files = {
      './main.ts': text,
      'lib\\a.ts': 'export default 1',
      'lib/.//A.ts': 'export default 2',
      '__proto__/c.json': '3',
    };
    expect((await buildPeer({ files, entry: '.\\main.ts' })).digest).toBe(plain.digest);
    const odd = await buildPeer({ files: { ['__proto__']: 'export const a = 1;' }, entry: '__proto__' });
    expect((await exportsOf(odd)).a).toBe(1);
  });

  test.each([
    [{ '../a.ts': '' }, 'has ".." in it'],
    [{ 'a\\..\\b.ts': '' }, 'has ".." in it'],
    [{ '/a.ts': '' }, 'is absolute'],
    [{ 'C:\\a.ts': '' }, 'is absolute'],
    [{ '': '' }, 'has no file name'],
    [{ 'lib/': '' }, 'has no file name'],
    [{ 'a\0.ts': '' }, 'cannot be printed'],
    [{ 'a\n.ts': '' }, 'cannot be printed'],
    [{ ['a'.repeat(1025)]: '' }, 'longer than 1024'],
    [{ [`${'a/'.repeat(32)}a`]: '' }, 'more than 32 parts'],
    [{ './main.ts': '' }, 'two paths refer to "main.ts"'],
    [{ 'main.ts/a/b.ts': '' }, '"main.ts" is both a file and a folder'],
    [{ 'a.ts': null }, 'must be a string or a Uint8Array'],
  ])('a bad one is refused: %#', async (others, message) => {
    expect((await failure(buildPeer(main('', others)), 'ERR_OPTIONS')).message).toContain(message);
  });

  test.each([
    [{ files: { 'main.ts': '' }, entry: 'Main.ts' }, 'did you mean "main.ts"?'],
    [{ files: {}, entry: 'constructor' }, 'is not one of the files'],
    [{ files: {} }, 'pass both files and entry'],
    [{ files: new Map(), entry: 'a' }, 'Object.fromEntries'],
    [{ ...main(''), source: '' }, 'unknown option "source"'],
  ])('a bad source is refused: %j', async (from, message) => {
    expect((await failure(buildPeer(from as never), 'ERR_OPTIONS')).message).toContain(message);
  });

  test('on disk too, an import in the wrong letter case never gives an empty module', async () => {
    const root = folderWith(
      main(`export { rate } from './Tax';`, { 'tax.ts': 'export const rate = 1;' }).files,
    );
    const building = buildPeer(join(root, 'main.ts'));
    if (existsSync(join(root, 'Tax.ts'))) expect((await exportsOf(await building)).rate).toBe(1);
    else expect((await failure(building, 'ERR_LOAD')).message).toContain('letter case');
  });

  test('a misspelt import gets the nearest name', async () => {
    const building = buildPeer(main(`import './lib/Tax';`, { 'lib/tax.ts': '' }));
    expect((await failure(building, 'ERR_LOAD')).message).toMatch(/^main\.ts:1:8: .*did you mean "tax"/);
  });
});

test('the number and size of files are limited', async () => {
  const many = (count, text) =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => [`${at}.ts`, text]));
  const messageOf = async (others) => (await failure(buildPeer(main('', others)), 'ERR_LOAD')).message;
  expect((await exportsOf(await buildPeer(main('export const a = 1', many(9999, ''))))).a).toBe(1);
  expect(await messageOf(many(10_000, ''))).toContain('more than 10000 files');
  expect(await messageOf(many(1, new Uint8Array(2 ** 25 + 1)))).toContain('"0.ts" is larger than 32 MiB');
  expect(await messageOf(many(65, 'a'.repeat(2 ** 20)))).toContain('64 MiB together');
});

test('bytes are read when the build is asked for, and must be UTF-8', async () => {
  const bytes = Buffer.from('export const a = 1;');
  const building = buildPeer({ files: { 'a.ts': bytes }, entry: 'a.ts' });
  bytes.fill(0xff);
  expect((await exportsOf(await building)).a).toBe(1);
  const error = await failure(buildPeer({ files: { 'a.ts': bytes }, entry: 'a.ts' }), 'ERR_LOAD');
  expect(error.message).toContain('"a.ts" is not UTF-8');
});

test.each(ISOLATIONS)("a stack in a %s names the author's paths and lines", async (isolation) => {
  const from = main(`export { fail } from './lib/fail.js';`, {
    'lib/fail.ts': `\uFEFFtype A = 1;\r\nexport function fail() {\r\n  throw new Error('no');\r\n}`,
  });
  const peer = await testHost().load(from, { isolation });
  const error = await failure(peer.call('fail'), 'ERR_THROWN');
  expect(error.cause.stack).toMatch(/\(lib\/fail\.ts:3:\d+\)/);
});
