import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { buildPeer } from 'peerward';
import { QuickJS } from 'quickjs-wasi';
import { describe, expect, test } from 'vitest';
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

test('the build for workers is preferred to that for browsers', async () => {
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

describe('of the builds for Node and for the web', () => {
  const DOM = 'document.title;';
  const FS = 'require("fs");';
  const HTTP = 'require("node:http");';
  const VM = 'require("vm");';
  const FETCH = '() => fetch();';
  const CASES = [
    ['node', 'it needs nothing', '', ''],
    ['node', "it needs only Node's pure modules", 'require("util");', ''],
    ['node', 'it catches the failure of fs', `try { ${FS} } catch {}`, ''],
    ['node', 'it names http only in a comment', `// ${HTTP}`, ''],
    ['node', 'it imports vm, and the other needs a DOM', VM, `typeof window; ${DOM}`],
    ['node', 'it imports http, and the other needs a DOM', HTTP, DOM],
    ['node', 'the other reads from an empty fs', FS, '() => ({}).readFileSync();'],
    ['node', 'it imports fs and os for jobs on the side', `${FS} require("os");`, ''],
    ['node', 'it imports http, and the other never uses the network', HTTP, ''],
    ['node', 'it reads the version of Node', '() => process.versions.node.split(".");', ''],
    ['web', 'the other needs http', HTTP, FETCH],
    ['web', 'the other needs vm', VM, ''],
    [
      'web',
      'the other reads its own files',
      `() => ${FS.slice(0, -1)}.readFileSync(__dirname);`,
      '() => ({}).readFileSync();',
    ],
    ['web', "the other's dependency needs net", 'require("socket");', FETCH],
    ['web', "the other's dependency runs as on the web", 'require("both");', FETCH],
    ['web', 'the other needs Node itself', '() => process.binding("fs");', ''],
    ['web', 'it only looks for the global object', VM, '() => globalThis ?? window;'],
    ['web', "the other's dependency is not installed", 'require("gone");', ''],
    ['web', 'it asks before it uses a DOM', VM, `if (typeof document !== "undefined") ${DOM}`],
    ['web', 'its document is no global', VM, `const document = {}; ${DOM}`],
  ];
  const MANIFESTS = [
    { main: 'node.js', browser: 'web.js' },
    { main: 'node.js', browser: { './node.js': './web.js' } },
    { exports: { browser: './web.js', default: './node.js' } },
    { exports: { node: './node.js', default: './web.js' } },
    { main: 'index.js', imports: { '#build': { node: './node.js', worker: './web.js' } } },
  ];

  test.each(CASES)('that for %s is taken if %s', async (expected, _, node, web) => {
    const files = {
      'index.js': 'module.exports = require("#build");',
      'node.js': `${node}\nmodule.exports = "node";`,
      'web.js': `${web}\nmodule.exports = "web";`,
    };
    const names = MANIFESTS.map((_, index) => `lib${index}`);
    const taken = await defaultOf({
      'index.js': `export default [${names.map((name) => `require("${name}")`)}];`,
      ...packageAt('node_modules/socket', {}, { 'index.js': 'require("net");' }),
      ...packageAt('node_modules/both', { browser: 'web.js' }, { 'index.js': HTTP, 'web.js': '' }),
      ...Object.assign(
        {},
        ...names.map((name, at) => packageAt(`node_modules/${name}`, MANIFESTS[at], files)),
      ),
    });
    expect(taken).toEqual(names.map(() => expected));
  });

  const twoBuilds = (name: string, web: string) =>
    packageAt(
      `node_modules/${name}`,
      { browser: 'web.js' },
      { 'index.js': `${HTTP} module.exports = "node";`, 'web.js': `${web} module.exports = "web";` },
    );

  test.each([
    ['a web build', twoBuilds('client', FETCH)],
    [
      'a file that it disables',
      packageAt(
        'node_modules/client',
        { browser: { './send.js': false } },
        { 'index.js': 'require("./send");', 'send.js': HTTP },
      ),
    ],
  ])('that for the web is taken beside a client that has %s', async (_, client) => {
    const index = 'export { default } from "lib"; import "client";';
    expect(await defaultOf({ ...twoBuilds('lib', ''), ...client, 'index.js': index })).toBe('web');
  });

  test('the author is warned of that for the web', async () => {
    const folder = folderWith({ 'index.js': 'import "client";', ...twoBuilds('client', FETCH) });
    expect((await buildPeer(join(folder, 'index.js'))).warnings).toEqual([
      expect.stringMatching(/^client: its web build \(web\.js\) is bundled, .* for Node needs http;/),
    ]);
  });

  test('a client of the network takes all its files for the web', async () => {
    const browser = { './send.js': false, './body.js': './web.js' };
    const files = {
      'index.js': 'require("./send"); module.exports = require("./body");',
      'send.js': HTTP,
      'body.js': 'module.exports = "node";',
      'web.js': 'module.exports = "web";',
    };
    expect(await defaultOf(packageAt('node_modules/lib', { browser }, files))).toBe('web');
  });

  test('that for Node keeps a dependency that the browser field empties', async () => {
    const browser = { dom: false, './index.js': './web.js' };
    const files = { 'index.js': 'module.exports = require("dom");', 'web.js': DOM };
    const dom = packageAt('node_modules/dom', {}, { 'index.js': 'module.exports = "dom";' });
    expect(await defaultOf({ ...packageAt('node_modules/lib', { browser }, files), ...dom })).toBe('dom');
  });
});

describe("a package's module build, which Node ignores,", () => {
  const library = packageAt(
    'node_modules/lib',
    { main: 'main.js', module: 'module.js' },
    { 'main.js': 'exports.build = ["main"];', 'module.js': 'export const build = ["module"];' },
  );

  test.each([
    ['is taken', 'import { build } from "lib"; export default build[0];', 'module'],
    [
      'gives way if it lacks the default export',
      'import lib from "lib"; export default lib.build[0];',
      'main',
    ],
    [
      'makes no second copy',
      'import { build } from "lib"; export default build === require("lib").build;',
      true,
    ],
  ])('%s', async (_, index, expected) => {
    expect(await defaultOf({ ...library, 'index.js': index })).toBe(expected);
  });
});
