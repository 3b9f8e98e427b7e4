import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buildPeer } from 'peerward';
import { QuickJS } from 'quickjs-wasi';
import { expect, test } from 'vitest';
import { exportsOf, type Files, folderWith, packageAt } from './support.js';

const wasm = await WebAssembly.compile(
  readFileSync(createRequire(import.meta.url).resolve('quickjs-wasi/quickjs.wasm')),
);

/** Each use is run on the package as Node loads it, and as the bundle holds it. */
const USES: Record<string, (module) => unknown> = {
  marked: (m) => m.marked.parse('# Title\n*text*'),
  'js-yaml': (m) => m.load('a: [1, two]'),
  zod: (m) => m.z.object({ n: m.z.number() }).safeParse({ n: 'one' }).error.issues,
  lodash: (m) => m.default.chunk([1, 2, 3], 2),
  ajv: (m) => new m.Ajv({ logger: false }).validate({ type: 'integer' }, 1.5),
  acorn: (m) => m.parse('a + 1', { ecmaVersion: 2022 }),
  dayjs: (m) => m.default('2024-01-31').add(1, 'month').format('YYYY-MM-DD'),
  papaparse: (m) => m.default.parse('a,b\n1,"2,3"').data,
  handlebars: (m) => m.default.compile('Dear {{name}}')({ name: '<b>' }),
  diff: (m) => m.diffWords('one two', 'one three'),
  minisearch: (m) => m.default.getDefault('tokenize')('one, two'),
};

test.each(Object.entries(USES))('%s bundles, and answers on QuickJS as on Node', async (name, use) => {
  const source = `import * as m from '${name}'; export const answer = JSON.stringify((${use})(m));`;
  const { bundle, warnings } = await buildPeer({ source }, { modules: [name] });
  const engine = await QuickJS.create({ wasm });
  engine.evalCode('var answer; const link = { export: (peer) => (answer = peer.answer) };');
  engine.evalCode(`const main = ${bundle}`);
  engine.evalCode('main(link).catch((error) => (answer = String(error)));');
  engine.executePendingJobs();
  expect(engine.evalCode('answer').toString()).toBe(JSON.stringify(use(await import(name))));
  expect(warnings).toEqual([]);
  engine.dispose();
});

async function defaultOf(files: Files) {
  const folder = folderWith({ 'index.js': 'export { default } from "lib";', ...files });
  return (await exportsOf(await buildPeer(join(folder, 'index.js')))).default;
}

test('a browser field replaces and empties modules', async () => {
  const browser = { fs: false, './inspect.js': false, './native': false, './a.js': './b.js', c: 'd' };
  const files = {
    'index.js': 'module.exports = ["fs", "./inspect", "./native.js", "./a", "c"]'.replace(
      /"[^"]+"/g,
      'require($&)',
    ),
    'inspect.js': 'module.exports = require("util").inspect;',
    'native.js': 'module.exports = require("os");',
    'b.js': 'module.exports = "b";',
  };
  const other = packageAt('node_modules/d', {}, { 'index.js': 'module.exports = "d";' });
  expect(await defaultOf({ ...packageAt('node_modules/lib', { browser }, files), ...other })).toEqual([
    {},
    {},
    {},
    'b',
    'd',
  ]);
});

test('the build for workers is preferred to those for Node and browsers', async () => {
  const exports = { node: './node.js', worker: './worker.js', browser: './browser.js' };
  expect(
    await defaultOf(packageAt('node_modules/lib', { exports }, { 'worker.js': 'export default 1;' })),
  ).toBe(1);
});

test('an ES module package sees CommonJS as it does on Node', async () => {
  const files = {
    'index.js': 'import all from "./old.cjs"; export default all.default;',
    'old.cjs': 'exports.__esModule = true; exports.default = "inner";',
  };
  expect(await defaultOf(packageAt('node_modules/lib', { type: 'module' }, files))).toBe('inner');
});

test('unused files of a package without side effects are left out', async () => {
  const files = {
    'index.js': 'export * from "./unused.js"; export default 1;',
    'unused.js': 'throw 1; export {};',
  };
  expect(await defaultOf(packageAt('node_modules/lib', { sideEffects: false }, files))).toBe(1);
});

test("a package's own paths resolve as on Node", async () => {
  const files = {
    'index.js': 'module.exports = [require("./a"), require("./a/"), require("./b"), require("./c")];',
    'a.js': 'module.exports = "file";',
    'a/index.js': 'module.exports = "folder";',
    'b.js': 'module.exports = "b";',
    'c.json': '"c"',
  };
  expect(await defaultOf(packageAt('node_modules/lib', {}, files))).toEqual(['file', 'folder', 'b', 'c']);
});
