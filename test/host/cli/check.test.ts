import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { folderWith, peerward } from './support.js';

function link(cwd, name, target = `node_modules/${name}`) {
  const path = join(cwd, 'node_modules', name);
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(resolve(target), path, 'junction');
}

function project(files) {
  const cwd = folderWith(files);
  link(cwd, 'typescript');
  return cwd;
}

const placesIn = (stdout) => stdout.match(/^\S+:\d+:\d+: \w+/gm) ?? [];

test("a peer has its own globals, whatever the project's config and packages say", async () => {
  const cwd = project({
    'tsconfig.json': `\uFEFF{ // mine\r\n"compilerOptions": { "lib": ["dom", "esnext"], "types": ["node"], "skipLibCheck": true,
      "strict": true, "noUncheckedIndexedAccess": true, "paths": { "@/*": ["./src/*"] } } }`,
    'node_modules/leaky/package.json': '{ "name": "leaky" }',
    'node_modules/leaky/index.js': 'exports.bytes = () => Buffer.alloc(1);',
    'node_modules/leaky/index.d.ts':
      '/// <reference types="node" />\n/// <reference lib="dom" />\nexport function bytes(): Buffer;',
    'server.ts': 'const notThePeer: number = "";',
    'src/order.ts': 'export interface Order { items: string[] }',
    'src/shop.ts': [
      "import { bytes } from 'leaky';",
      "import type { Order } from '@/order';",
      "import { readFileSync } from 'node:fs';",
      'export const first = (order: Order): string => order.items[0];',
      'export const exit = () => process.exit(bytes().readUInt8());',
      'export const others = () => [document, Atomics, readFileSync, Object.groupBy];',
      "export const marked: 'a' = '\u202e';",
    ].join('\n'),
  });
  link(cwd, '@types/node');
  const { code, stdout, stderr } = await peerward(['check', 'src/shop.ts'], { cwd });
  expect(placesIn(stdout.replaceAll(/TS\d+/g, 'TS'))).toEqual([
    ...['3:30', '4:48', '5:35', '6:30', '6:40', '7:14'].map((place) => `src/shop.ts:${place}: TS`),
    'src/shop.ts:3:30: ERR_LOAD',
  ]);
  expect(stdout).toContain("'document' does not exist in a peer");
  expect(stdout).toContain('\\u202e');
  expect({ code, stderr }).toEqual({ code: 1, stderr: '7 problems in 1 peer\n' });
});

test("without arguments it checks the config's peers, in JavaScript too, with a platform's modules", async () => {
  const cwd = project({
    'peerward.yaml': `peers:
      js: { from: js/a.js }
      ts: { from: ts/b.ts }
      built: { from: 'peerward:intelligence' }`,
    'js/a.js': "export const a = (input) => [input.x, require('fs'), process.exit];",
    'ts/sdk.d.ts': `declare module 'acme:sdk' { export function greet(name: string): string; }
      declare module '@acme/kv' { export const size: number; }`,
    'ts/b.ts': `import { greet } from 'acme:sdk';\nimport { size } from '@acme/kv';\nexport const b = () => greet(size);`,
  });
  const { code, stdout, stderr } = await peerward(['check', '--json'], { cwd });
  const { problems } = JSON.parse(stdout);
  expect(problems.map(({ file, line, column, code }) => [file, line, column, code.slice(0, 2)])).toEqual([
    ['js/a.js', 1, 47, 'TS'],
    ['js/a.js', 1, 62, 'TS'],
    ['js/a.js', 1, 47, 'ER'],
    ['ts/b.ts', 3, 30, 'TS'],
  ]);
  expect(stderr).toContain('"built" is already built');
  expect(code).toBe(1);
});

test("init's project passes check, and TypeScript's own check with its tsconfig.json", async () => {
  const cwd = project({});
  await peerward(['init'], { cwd });
  expect(await peerward(['check'], { cwd })).toEqual({
    code: 0,
    stdout: '',
    stderr: '0 problems in 1 peer\n',
  });

  link(cwd, 'peerward', '.');
  const config = ts.getParsedCommandLineOfConfigFile(join(cwd, 'tsconfig.json'), {}, ts.sys);
  const program = ts.createProgram(config.fileNames, config.options);
  expect([...config.errors, ...ts.getPreEmitDiagnostics(program)]).toEqual([]);
  expect(program.getSourceFile(resolve('dist/types/peer-globals.d.ts'))).toBeDefined();
});

test("init keeps a folder's own tsconfig.json", async () => {
  const cwd = folderWith({ 'tsconfig.json': 'mine' });
  expect(await peerward(['init'], { cwd })).toMatchObject({ code: 0 });
  expect(readFileSync(join(cwd, 'tsconfig.json'), 'utf8')).toBe('mine');
});

const withVersion = (version) => ({
  'a.ts': 'export const a = () => 1;',
  ...(version && { 'node_modules/typescript/index.js': `exports.version = '${version}';` }),
});

test.each([
  [undefined, 'check needs TypeScript, which is not installed'],
  ['5.6.3', 'needs TypeScript 5.7 or later, and the project has 5.6.3'],
  ['7.0.2', 'npm install --save-dev @typescript/typescript6'],
])('TypeScript %s is bad usage', async (version, advice) => {
  const checked = await peerward(['check', 'a.ts'], { cwd: folderWith(withVersion(version)) });
  expect(checked).toMatchObject({ code: 2, stderr: expect.stringContaining(advice) });
});

test("a TypeScript in the peer's own folder is never run", async () => {
  const cwd = project({
    'upload/a.ts': 'export const a = () => 1;',
    'upload/node_modules/typescript/index.js': "throw new Error('it ran');",
  });
  expect(await peerward(['check', 'upload/a.ts'], { cwd })).toMatchObject({
    code: 0,
    stderr: '0 problems in 1 peer\n',
  });
});

test('beside TypeScript 7 it uses 6, and reports a broken tsconfig.json with its place', async () => {
  const cwd = folderWith({
    ...withVersion('7.0.2'),
    'tsconfig.json': '{ "compilerOptions": { "strct": true } }',
  });
  link(cwd, '@typescript/typescript6', 'node_modules/typescript');
  const { code, stdout } = await peerward(['check', 'a.ts'], { cwd });
  expect([code, ...placesIn(stdout)]).toEqual([1, 'tsconfig.json:1:24: TS5025']);
});
