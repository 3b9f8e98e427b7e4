import { createHost } from 'peerward';
import { afterAll, expect, test } from 'vitest';
import { failure } from '../../support/hosts.js';

const host = createHost({ workers: 1 });
afterAll(() => host.close());

const run = (script) =>
  host.run(script, { input: { n: 2 }, modules: ['decimal.js'], grants: { mail: { send: () => 1 } } });

test.each([
  [
    'import { sep } from "node:path"\nimport D, {\n  type Decimal,\n} from "decimal.js"\nreturn sep + D.sum(1, 2)',
    '/3',
  ],
  ['return host("a"); import { basename as host } from "path"; import "util"', 'a'],
  ['const input: number = 1;\nlet { a: [host] } = { a: [2] };\nreturn input + host', 3],
  ['const input = input.n;\nclass host {}\nreturn input + host.name', '2host'],
  ['const text = `\nimport a from "b"\n~~~\n`;\nreturn text.length', 23],
  ['input.n', undefined],
])('host.run gives the result of %j', async (script, value) => {
  expect((await run(script)).value).toEqual(value);
});

test('lines after an import are those of the text', async () => {
  const { cause } = await failure(
    run('import {\n  sep,\n} from "path";\nthrow new Error(sep);'),
    'ERR_THROWN',
  );
  expect(cause.stack).toContain('script:4:');
});

test.each([
  '```js\nreturn 1;\n```',
  '\uFEFF\r\n```\r\nreturn 1;',
  '~~~js\nreturn 1;\n~~~',
  'Here it is:\n```js\nreturn 1;\n```',
])('host.run names the fence in %j', async (script) =>
  expect((await failure(run(script), 'ERR_LOAD')).message).toContain('Markdown code fence'),
);

test.each([
  ['host.mail.sned()', 'did you mean "mail.send"?'],
  ['host.mial.send()', 'did you mean "mail"?'],
])('%j is told the nearest grant', async (script, advice) => {
  expect((await failure(run(script), 'ERR_THROWN')).message).toContain(advice);
});
