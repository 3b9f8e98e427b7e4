// Scripts are built here in this process: only a built package has a builder process to start.
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { buildPeer, buildScript } from '../../../host/bundle/build.js';
import { bundleIfPlain } from '../../../host/bundle/plain-script.js';
import { createStackMapper } from '../../../host/bundle/stack.js';
import { readBundle, wrapScript } from '../../../host/bundle/stored.js';
import { locationOf } from '../../../host/support/source-location.js';
import { exportsOf, failureOf } from './support.js';

vi.mock('../../../host/bundle/builders.js', async () => ({
  runJob: (await import('../../../host/bundle/compiler/compile.js')).compile,
}));

describe.each([
  ['wrapped', wrapScript],
  ['built', buildScript],
])('a %s script', (_, make) => {
  test('sees input and host, awaits and returns', async () => {
    const { run } = await exportsOf(await make('return input + (await host.n()) // the end'));
    expect(await run(1, { n: async () => 2 })).toBe(3);
  });

  test('throws from the line and column of the text given', async () => {
    const built = await make('\uFEFFconst a = 1;\r\n  throw new Error("no");');
    const { stack } = await failureOf((await exportsOf(built)).run());
    expect(createStackMapper(built.bundle)(stack)).toEqual({
      stack: expect.stringMatching(/^ {4}at \S*run \(script:2:9\)$/),
      location: { file: 'script', line: 2, column: 9, text: '  throw new Error("no");' },
    });
  });

  test('is a bundle that can be stored', async () => {
    const built = await make('return 1;\n\n');
    expect(readBundle(built.bundle)).toEqual({
      bundle: built.bundle,
      digest: built.digest,
      warnings: built.warnings,
    });
  });
});

test('a built script may be TypeScript and import its modules', async () => {
  const script = 'const { default: _ } = await import("lodash");\nreturn _.sum<number>(input as number[]);';
  expect(await (await exportsOf(await buildScript(script, { modules: ['lodash'] }))).run([1, 2])).toBe(3);
});

test.each([
  ['let a = ;', 'script:1:9: Unexpected ";"', 'let a = ;'],
  ['let a;\nif (a) {\n', 'script:2:9: Unexpected end of file', 'if (a) {'],
  ['\nimport ("zod");', 'script:2:9: Cannot import "zod": it is not named in modules', 'import ("zod");'],
  [`1;\n2; import z from "zod"; z;`, `script:2:18: Cannot import "zod"`, `2; import z from "zod"; z;`],
  [`import "path";\nlet a = ;`, `script:2:9: Unexpected ";"`, `let a = ;`],
  [`export default 1;`, `use return in place of export`, `export default 1;`],
])('the error in the script %j points at its line', async (script, message, text) => {
  const error = await failureOf(buildScript(script));
  expect(error).toMatchObject({ code: 'ERR_LOAD', message: expect.stringContaining(message) });
  expect(locationOf(error)).toMatchObject({ file: 'script', text });
});

test("a peer's syntax error carries its location", async () => {
  const error = await failureOf(buildPeer({ source: '\nlet a = ;' }));
  expect(locationOf(error)).toEqual({ file: 'source', line: 2, column: 9, text: 'let a = ;' });
});

test.each([
  'await import("a")',
  'f<T>(x)',
  'new Map<K, V[]> ()',
  'f<A<B>>/* c */(x)',
  'tag<T>`x`',
  'a = new Set<T>\nf()',
])('%j is left to the builder', (script) => expect(wrapScript(script).needsBuild).toBe(true));

test.each(['return a < b && c > d', 'if (a < b) return xs.map((x) => ({ x }))', 'return input.important'])(
  '%j needs no builder',
  (script) =>
    expect(wrapScript(script)).toMatchObject({ needsBuild: false, bundle: expect.stringContaining(script) }),
);

test.each([
  ['// import nothing\nreturn `<b>\n` + (1 < 2 && 2 > (1))', true],
  ['const T = 0, f = (x) => x; return f<T>(7)', false],
  ['return require("path")', false],
  ['import "path"', false],
])('a close look says whether %j is plain', async (script, isPlain) => {
  expect(await bundleIfPlain(script)).toBe(isPlain ? wrapScript(script).bundle : undefined);
});

test.each(['<', '> ', ' ', '<a>', '\r'])('megabytes of %j are wrapped', (piece) => {
  expect(wrapScript(`<>${piece.repeat(2_000_000)}`.replace('>\r', '\r')).needsBuild).toBe(false);
});

test('any text is either refused as a bundle, or reads the same a second time', () => {
  const piece = fc.oneof(
    fc.constantFrom('// peerward bundle 1', '\r', '\n', '\uFEFF', ' script', '2'),
    fc.string(),
  );
  fc.assert(
    fc.property(fc.constantFrom('', '// peerward bundle 1\r\n'), fc.array(piece), (start, pieces) => {
      let built;
      try {
        built = readBundle(start + pieces.join(''));
      } catch (error) {
        expect([start, error.code]).toEqual(['', 'ERR_LOAD']);
        return;
      }
      expect(readBundle(built.bundle)).toEqual(built);
    }),
  );
});
