import { join } from 'node:path';
import { buildPeer } from 'peerward';
import { expect, test } from 'vitest';
import { failure, ISOLATIONS, testHost } from '../../support/hosts.js';
import { exportsOf, folderWith, mapOf, packageAt } from './support.js';

const provide = {
  'acme:sdk': `import { base } from '@acme/paths';
    export const name = (path: string): string => base(path);
    export function fail() {
      throw new Error('no'); // A private remark.
    }`,
  '@acme/paths': `import { basename } from 'node:path'; export const base = basename;`,
  legacy: `module.exports = { one: 1 };`,
};

test.each(ISOLATIONS)('text and scripts in a %s import provided modules', async (isolation) => {
  const host = testHost();
  const source = `import { name, fail } from 'acme:sdk';
    import legacy from 'legacy';
    export const run = (path) => name(path) + legacy.one;
    export function broken() { fail(); }`;
  const peer = await host.load({ source }, { provide, isolation });
  expect((await peer.call('run', '/a/b')).value).toBe('b1');
  const error = await failure(peer.call('broken'), 'ERR_THROWN');
  expect(error.cause.stack).toMatch(/\(acme:sdk:4:\d+\)\n.*\(source:4:\d+\)/);
  const script = `const { name } = await import('acme:sdk'); return name(input);`;
  expect((await host.run(script, { provide, isolation, input: '/c/d' })).value).toBe('d');
});

test('the digest covers the modules that are imported, and the map leaves out their text', async () => {
  const from = { source: `export * from 'acme:sdk';` };
  const built = await buildPeer(from, { provide });
  const digestWith = async (more) => (await buildPeer(from, { provide: { ...provide, ...more } })).digest;
  expect(await digestWith({ legacy: 'not even code' })).toBe(built.digest);
  expect(await digestWith({ '@acme/paths': 'export const base = String;' })).not.toBe(built.digest);
  expect(built.bundle + JSON.stringify(mapOf(built))).not.toContain('private remark');
});

test("an author's files take the place of neither a provided module nor its packages", async () => {
  const fake = 'export default "fake";';
  const files = {
    'main.ts': `export { default as a } from 'sdk'; export { default as b } from 'via'; export { default as c } from 'dep';`,
    'package.json': '{ "name": "sdk", "exports": "./sdk.ts", "browser": { "sdk": "./sdk.ts" } }',
    'sdk.ts': fake,
    'node_modules/sdk/index.js': fake,
    'node_modules/dep/index.js': fake,
    'node_modules/via/index.js': `export { default } from 'sdk';`,
  };
  const root = folderWith({
    ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`tenant/${path}`, text])),
    ...packageAt('node_modules/dep', {}, { 'index.js': 'export default "real";' }),
  });
  const options = { modules: ['dep', 'via'], provide: { sdk: `export { default } from 'dep';` } };
  const inMemory = await buildPeer({ files, entry: 'main.ts' }, { ...options, root });
  expect({ ...(await exportsOf(inMemory)) }).toEqual({ a: 'real', b: 'real', c: 'fake' });
  expect((await buildPeer(join(root, 'tenant/main.ts'), options)).digest).toBe(inMemory.digest);

  const asSecondCopy = {
    'main.ts': `import './-/a'; import 'dep~2'; export { default } from 'sdk';`,
    '-/a.ts': `import 'dep';`,
    '-/node_modules/dep/index.js': fake,
    'node_modules/dep~2/index.js': fake,
  };
  const building = buildPeer({ files: asSecondCopy, entry: 'main.ts' }, { ...options, root });
  expect((await failure(building, 'ERR_LOAD')).message).toContain('the same name in the bundle');
});

test('a module may wrap the package of its name, and installed packages keep their dependencies', async () => {
  const root = folderWith({
    ...packageAt('node_modules/dep', {}, { 'index.js': 'export default 1;' }),
    ...packageAt(
      'node_modules/user',
      {},
      { 'index.js': `import a from 'dep'; import b from 'acme:b'; export default [a, b];` },
    ),
  });
  const source = `import a from 'dep'; import b from 'user'; export const all = [a, ...b];`;
  const modules = { dep: `import one from 'dep'; export default one + 1;`, 'acme:b': 'export default 3;' };
  const built = await buildPeer({ source }, { root, modules: ['dep', 'user'], provide: modules });
  expect([...(await exportsOf(built)).all]).toEqual([2, 1, 3]);
});

test.each([
  [`import 'acme:skd';`, {}, /^main\.ts:1:8: .*did you mean "acme:sdk"\?$/],
  [`import '@acme/path';`, {}, /did you mean "@acme\/paths"\?$/],
  [`import { nam } from 'acme:sdk'; nam();`, {}, /No matching export in "acme:sdk"/],
  [`import 'a';`, { a: '\nlet = = 1' }, /^a:2:\d+: /],
  [`import 'a';`, { a: `import './main.ts';` }, /^a:1:8: Cannot import/],
  [`import 'a';`, { a: `import 'node:fs';` }, /^a:1:8: .*does not have this Node module/],
  [`import 'a';`, { a: `import 'zod';` }, /^a:1:8: .*not named in modules/],
])('%s with %j fails', async (text, more, message) => {
  const building = buildPeer(
    { files: { 'main.ts': text }, entry: 'main.ts' },
    { provide: { ...provide, ...more } },
  );
  expect((await failure(building, 'ERR_LOAD')).message).toMatch(message);
});

test.each([
  ...['fs', 'path', 'node:new', 'peerward', 'peerward/peer', 'peerward:a'].map((name) => [
    { [name]: '' },
    'is reserved for Node or peerward',
  ]),
  ...['', './a', '/a', '#a', 'a/../b', 'a b', 'a'.repeat(215)].map((name) => [
    { [name]: '' },
    'is not a module name',
  ]),
  [{ a: {} }, 'as a string'],
  [new Map(), 'Object.fromEntries'],
  [Object.fromEntries(Array.from({ length: 1001 }, (_, at) => [`a${at}`, ''])), 'more than 1000 modules'],
])('bad modules are refused: %#', async (bad, message) => {
  const building = buildPeer({ source: '' }, { provide: bad as never });
  expect((await failure(building, 'ERR_OPTIONS')).message).toContain(message);
});

test('a peer that is already built refuses provide', async () => {
  const host = testHost();
  const built = await buildPeer({ source: 'export const a = () => 1;' });
  const files = { 'a.peer': built.bundle };
  const file = join(folderWith(files), 'a.peer');
  for (const from of [built, file, { files, entry: 'a.peer' }, built.digest, 'peerward:intelligence'])
    expect((await failure(host.load(from, { provide }), 'ERR_OPTIONS')).message).toContain('already built');
  expect((await (await host.load(built, { provide: {} })).call('a')).value).toBe(1);
});
