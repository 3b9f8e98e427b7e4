import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildPeer } from 'peerward';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';
import { exportsOf, folderWith, packageAt } from './support.js';

const PEER = peerFile('commonjs/index.mjs');

/** In a process of its own, because the test runner rewrites what it imports. */
function answerOnNode(file: URL) {
  const script = 'console.log(JSON.stringify(await (await import(process.argv[1])).answer()))';
  return JSON.parse(
    execFileSync(process.execPath, ['--input-type=module', '-e', script, file.href], { encoding: 'utf8' }),
  );
}

describe.each([...ISOLATIONS.map((isolation) => ({ isolation })), { isolation: 'process', state: 'shared' }])(
  'with %j',
  (options) => {
    test('each file has the mode that it has on Node, and its own lines in stacks', async () => {
      const peer = await testHost().load(PEER, options);
      expect((await peer.call('answer')).value).toEqual(answerOnNode(PEER));
      const { cause } = await failure(peer.call('fail'), 'ERR_THROWN');
      expect(cause.stack).toMatch(/\(sloppy\.cjs:4:\d+\)\n.*\(cycle\.cjs:2:\d+\)\n.*\(index\.mjs:6:\d+\)/);
    });
  },
);

test("a package's files are sloppy unless they are ES modules or ask for strict mode", async () => {
  const report = 'globalThis.modes.push((function () { return this === undefined; })());';
  const folder = folderWith({
    'index.mjs': 'import "./first.mjs"; import "old"; import "new"; export const answer = () => modes;',
    'first.mjs': 'globalThis.modes = [];',
    ...packageAt(
      'node_modules/old',
      {},
      {
        'index.js': `require("./plain"); require("./asks"); require("./late");`,
        'plain.js': `#!/usr/bin/env node\n${report} var text = \`\nexport default 1\`, exported = exports;`,
        'asks.js': `/* licence */\n'use strict'\n${report}`,
        'late.js': `var first; 'use strict'; ${report}`,
      },
    ),
    ...packageAt('node_modules/new', { type: 'module', main: 'index.js' }, { 'index.js': report }),
  });
  const entry = pathToFileURL(join(folder, 'index.mjs'));
  expect((await exportsOf(await buildPeer(entry))).answer()).toEqual(answerOnNode(entry));
});

test('a require that NODE_ENV rules out is not bundled', async () => {
  const folder = folderWith({
    'index.js':
      'module.exports = process.env.NODE_ENV === "production" ? require("./a") : require("./gone");',
    'a.js': 'exports.n = 1;',
  });
  expect((await exportsOf(await buildPeer(join(folder, 'index.js')))).n).toBe(1);
});

test('a compiled ES module without a default export has its exports as the default', async () => {
  const folder = folderWith({
    'index.ts': 'import a from "./a.cjs"; import b from "./b.cjs"; export default [a.n, b];',
    'a.cjs': '"use strict"; exports.__esModule = true; exports.n = 1;',
    'b.cjs': '"use strict"; exports.__esModule = true; exports.default = 2;',
  });
  expect((await exportsOf(await buildPeer(join(folder, 'index.ts')))).default).toEqual([1, 2]);
});

describe('the default import of a compiled ES module', () => {
  const library = packageAt(
    'node_modules/lib',
    {},
    {
      'index.js': `"use strict"; exports.__esModule = true; exports.named = "named"; exports.both = "outer";
        exports.default = Object.assign(() => "called", { own: "own", both: "inner" });`,
    },
  );

  async function run(expression: string) {
    const folder = folderWith({
      ...library,
      'package.json': '{ "type": "module" }',
      'index.js': `import lib, { named } from "lib"; export const answer = () => [named, ${expression}];`,
    });
    const entry = pathToFileURL(join(folder, 'index.js'));
    return { entry, answer: (await exportsOf(await buildPeer(entry))).answer() };
  }

  test.each(['lib.named, lib.both', 'lib?.default()', '(() => { const { named: n } = lib; return n; })()'])(
    "is Node's in %s",
    async (expression) => {
      const { entry, answer } = await run(expression);
      expect(answer).toEqual(answerOnNode(entry));
    },
  );

  test.each([
    ['lib(), lib.named', ['called', undefined]],
    ['lib.own, lib.named', ['own', undefined]],
    ['lib.both', ['inner']],
    ['[0].map(lib)[0]', ['called']],
  ])("is TypeScript's in %s", async (expression, expected) => {
    expect((await run(expression)).answer).toEqual(['named', ...expected]);
  });
});

test("the author's CommonJS gets esbuild's warnings and errors at its own lines", async () => {
  const { warnings } = await buildPeer({ source: '\nmodule.exports = { a: 1, a: 2 };' });
  expect(warnings).toEqual([expect.stringMatching(/^source:2:26: Duplicate key "a"/)]);
  await expect(buildPeer({ source: '\nmodule.exports = ;' })).rejects.toThrow('source:2:18: Unexpected ";"');
});
