import { readFileSync } from 'node:fs';
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildPeer } from 'peerward';
import { describe, expect, test } from 'vitest';
import { exportsOf, failureOf, type Files, folderWith, mapOf, packageAt, shownBy } from './support.js';

const buildFiles = (files: Files, entry = 'index.ts') => buildPeer(join(folderWith(files), entry));

const PROJECT = {
  'index.ts': [
    "import { rate } from './lib/index.js';",
    "import table from './table.json';",
    "import note from './note.md' with { type: 'text' };",
    "import twice from 'twice';",
    'export const ready = await Promise.resolve(note);',
    'export default (cents: number) => twice(cents) * rate + table.fee;',
    '',
  ].join('\n'),
  'lib/index.ts': 'export const rate: number = 3;\n',
  'table.json': '{\n  "fee": 7\n}\n',
  'note.md': 'one\ntwo\n',
  ...packageAt(
    'node_modules/twice',
    {},
    { 'index.js': '/*! Licence: MIT */\nmodule.exports = (n) => n * 2;\n' },
  ),
};

describe('a bundle', () => {
  test('holds a module with its imports, and is named by its hash', async () => {
    const built = await buildFiles(PROJECT);
    const peer = await exportsOf(built);
    expect([peer.default(10), peer.ready]).toEqual([67, 'one\ntwo\n']);
    expect(built).toMatchObject({ digest: `sha256:${hash('sha256', built.bundle)}`, warnings: [] });
    expect(built.bundle).toContain('Licence: MIT');
  });

  test("carries the text of the author's files, but not of packages", async () => {
    expect(mapOf(await buildFiles(PROJECT))).toMatchObject({
      sources: ['node_modules/twice/index.js', 'index.ts', 'lib/index.ts'],
      sourcesContent: [null, PROJECT['index.ts'], PROJECT['lib/index.ts']],
    });
  });

  test('is made from a path, a file URL or its string', async () => {
    const path = join(
      folderWith({ 'mön 100%#/My Peer.TS': 'export const n: number = 1;' }),
      'mön 100%#/My Peer.TS',
    );
    const built = await buildPeer(path);
    expect(mapOf(built).sources).toEqual(['My Peer.TS']);
    expect(await buildPeer(pathToFileURL(path))).toEqual(built);
    expect(await buildPeer(pathToFileURL(path).href)).toEqual(built);
  });

  test('offers CommonJS exports, also as the default', async () => {
    const peer = await exportsOf(await buildPeer({ source: 'module.exports = { add: (a, b) => a + b };' }));
    expect([peer.add(1, 2), peer.default.add(3, 4)]).toEqual([3, 7]);
  });

  test('keeps the names of classes and functions that collide', async () => {
    const built = await buildFiles({
      'index.ts': "export { Fault as First } from './a'; export class Fault { static self = Fault; }",
      'a.ts': 'export class Fault {}',
    });
    const peer = await exportsOf(built);
    expect([peer.First.name, peer.Fault.name]).toEqual(['Fault', 'Fault']);
  });

  test('has no module syntax left', async () => {
    const built = await buildFiles({
      'index.ts': [
        '#!/usr/bin/env node',
        "export const late = () => import('./late.js');",
        'export const any = (name) => import(name);',
        'export const url = import.meta.url;',
      ].join('\n'),
      'late.ts': 'export const n = 5;',
    });
    const peer = await exportsOf(built);
    expect(built.bundle).not.toMatch(/\bimport\s*[(.]/);
    expect((await peer.late()).n).toBe(5);
    await expect(peer.any('node:fs')).rejects.toThrow('"node:fs" is not supported');
    expect(built.warnings).toEqual([expect.stringMatching(/^index.ts:4:20: "import.meta"/)]);
  });

  test('may hold one file as code and as text', async () => {
    const built = await buildFiles({
      'index.ts':
        "export { n } from './a.js'; export { default as text } from './a.js' with { type: 'text' };",
      'a.js': 'export const n = 1;',
    });
    expect({ ...(await exportsOf(built)) }).toEqual({ n: 1, text: 'export const n = 1;' });
    expect(mapOf(built).sources).toContain('a.js');
  });
});

describe('the digest', () => {
  const digestOf = async (files: Files, entry?: string) => (await buildFiles(files, entry)).digest;
  const changed = (change: (name: string, text: string) => [string, string]) =>
    Object.fromEntries(Object.entries(PROJECT).map(([name, text]) => change(name, text as string)));

  test('is the same in any folder, wherever the packages are and whatever lies above root', async () => {
    const moved = {
      ...changed((name, text) => [name.startsWith('node_modules') ? name : `apps/one/${name}`, text]),
      'tsconfig.json': '{ "compilerOptions": { "target": "ES5", "alwaysStrict": true } }',
      'package.json': '{ "type": "module", "sideEffects": false }',
    };
    expect(await digestOf(moved, 'apps/one/index.ts')).toBe(await digestOf(PROJECT));
  });

  test('is the same with byte order marks and CRLF', async () => {
    const saved = changed((name, text) => [name, `\uFEFF${text.replaceAll('\n', '\r\n')}`]);
    expect(await digestOf(saved)).toBe(await digestOf(PROJECT));
    const source = 'export const text = `a\nb`;\n';
    expect(await buildPeer({ source: `\uFEFF${source.replaceAll('\n', '\r\n')}` })).toEqual(
      await buildPeer({ source }),
    );
  });

  test('does not depend on which of two copies of a package is met first', async () => {
    const files = (index: string) => ({
      'index.ts': index,
      ...packageAt('node_modules/shared', {}, { 'index.js': 'export default "top";' }),
      ...packageAt('node_modules/a', {}, { 'index.js': 'export { default } from "shared";' }),
      ...packageAt('node_modules/a/node_modules/shared', {}, { 'index.js': 'export default "nested";' }),
    });
    const built = await buildFiles(
      files("export { default as top } from 'shared'; export { default as nested } from 'a';"),
    );
    expect({ ...(await exportsOf(built)) }).toEqual({ top: 'top', nested: 'nested' });
    // The top copy is always met first, and sorts last.
    expect(built.bundle).toMatch(/shared~2\/index.js\n.*"top"/);
  });

  test('changes with the code', async () => {
    expect(await digestOf({ ...PROJECT, 'table.json': '{ "fee": 8 }' })).not.toBe(await digestOf(PROJECT));
  });
});

describe('a stored bundle', () => {
  const SAMPLE = 'test/samples/bundle-1.peer';
  const sample = readFileSync(SAMPLE, 'utf8');

  test('of version 1 is read as it is, and runs', async () => {
    const built = await buildPeer(SAMPLE);
    expect(built).toEqual({ bundle: sample, digest: `sha256:${hash('sha256', sample)}`, warnings: [] });
    expect((await exportsOf(built)).total({ cents: 1000 })).toBe(1200);
  });

  test('of version 2 is read as it is, and runs', async () => {
    const built = await buildPeer('test/samples/bundle-2.peer');
    expect(built.bundle).toBe(readFileSync('test/samples/bundle-2.peer', 'utf8'));
    expect((await exportsOf(built)).total({ cents: 1000 })).toBe('MTIwMA==');
  });

  test.each([
    [1, 'export default 1;'],
    [1, '"use strict"; module.exports = 1;'],
    [2, 'module.exports = 1;'],
    [2, 'export { once } from "events";'],
  ])('has version %i for %s', async (version, source) => {
    expect((await buildPeer({ source })).bundle).toMatch(new RegExp(`^// peerward bundle ${version}\n`));
  });

  test.each([
    ['a byte order mark and CRLF', `\uFEFF${sample.replaceAll('\n', '\r\n')}`],
    ['blank lines around it', `\n${sample}\n\n`],
    ['no last line break', sample.trimEnd()],
  ])('keeps its digest with %s', async (_, text) => {
    expect(await buildFiles({ 'saved.js': text }, 'saved.js')).toEqual(await buildPeer(SAMPLE));
  });

  test('of a newer version names both versions', async () => {
    const error = await failureOf(buildFiles({ 'index.ts': sample.replace('bundle 1', 'bundle 12') }));
    expect(error).toMatchObject({
      code: 'ERR_LOAD',
      message: expect.stringMatching(/version 12.*version 1;/),
    });
  });
});

describe('a fault in the source', () => {
  test.each([
    [
      'a syntax error',
      { 'index.ts': "import './lib/a';", 'lib/a.ts': '\nlet é = "é" +;' },
      'lib/a.ts:2:14: Unexpected ";"',
    ],
    [
      'an open block',
      { 'index.ts': 'if (a) {\n//# sourceMappingURL=a\n' },
      'index.ts:2:23: Unexpected end of file',
    ],
    [
      'a missing file',
      { 'index.ts': "import './gone';" },
      'index.ts:1:8: Cannot import "./gone": there is no such file',
    ],
    ['a missing package', { 'index.ts': "import '@a/b/c';" }, 'run "npm install @a/b"'],
    [
      'a missing export',
      { 'index.ts': "import { b } from './a'; b();", 'a.ts': 'export {};' },
      'No matching export in "a.ts"',
    ],
    ['broken JSON', { 'index.ts': "import './a.json';", 'a.json': '{ "a": }' }, 'a.json:1:8: '],
    ['another kind of file', { 'index.ts': "import './a.css';", 'a.css': '' }, '{ type: "text" }'],
    ['UTF-16', { 'index.ts': Buffer.from('\uFEFFexport {};', 'utf16le') }, '"index.ts" is not UTF-8'],
  ])('is named: %s', async (_, files, message) => {
    const folder = folderWith(files);
    const error = await failureOf(buildPeer(join(folder, 'index.ts')));
    expect(error).toMatchObject({ code: 'ERR_LOAD', message: expect.stringContaining(message) });
    expect(shownBy(error)).not.toContain(folder);
  });

  test('lists every error in its cause', async () => {
    const error = await failureOf(buildPeer({ source: "import 'one';\nimport 'two';" }));
    expect(error.cause.message).toMatch(/^source:1:8: .*"one".*\nsource:2:8: .*"two"/);
  });
});

test.each([
  [[42], 'a path, a file URL, { source } or { files, entry }'],
  [[''], 'a path, a file URL, { source } or { files, entry }'],
  [[{}], 'a path, a file URL, { source } or { files, entry }'],
  [[{ source: 1 }], 'source must be a string'],
  [[{ sorce: '' }], 'did you mean "source"'],
  [['no/such/peer.ts'], '"no/such/peer.ts" as a peer: it does not exist'],
  [['test'], 'it is a folder'],
  [[new URL('data:text/javascript,')], 'must be of scheme file'],
  [[{ source: '' }, null], 'must be an object'],
  [[{ source: '' }, { module: [] }], 'did you mean "modules"'],
  [[{ source: '' }, { modules: 'zod' }], 'a list of package names'],
  [[{ source: '' }, { modules: ['../zod'] }], 'a list of package names'],
  [[{ source: '' }, { root: 'package.json' }], 'it is not a folder'],
  [['shared/digest.ts', { root: 'test' }], 'outside root'],
])('refuses the arguments %j', async (given, message) => {
  const error = await failureOf(buildPeer(...(given as [string])));
  expect(error).toMatchObject({ code: 'ERR_OPTIONS', message: expect.stringContaining(message) });
});

describe('absent globals', () => {
  test('are named once each, with advice', async () => {
    const { warnings } = await buildFiles({
      'index.ts': "import './a'; export const f = () => [fetch('a'), fetch('b'), Buffer.from(__filename)];",
      'a.ts': 'new Intl.Collator(__dirname + __filename);',
    });
    expect(warnings).toEqual([
      expect.stringMatching(/^a.ts: __dirname does not exist in a peer; /),
      expect.stringMatching(/^a.ts: __filename .*import the file/),
      expect.stringMatching(/^index.ts: fetch .*grant/),
    ]);
  });

  test.each([
    'export function __dirname(host) { return host.fetch("fetch"); } // __filename',
    'export const f = ({ fetch }, bytes: Buffer) => fetch(bytes);',
    'export const f = () => (typeof fetch === "undefined" ? 0 : fetch("a"));',
    'export const mode = process.env.NODE_ENV;',
  ])('raise no alarm in %s', async (source) => {
    expect((await buildPeer({ source })).warnings).toEqual([]);
  });
});
