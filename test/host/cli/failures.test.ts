import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ECHO, folderWith, peerward, records } from './support.js';

const ACTIVE = /[^\P{Cc}\t\n]|\p{Bidi_Control}/u;

/** The part of the source line from the caret on. */
function fromCaret(stderr: string) {
  const lines = stderr.split('\n');
  const caretLine = lines.findIndex((line) => /^ +\|\s+\^$/.test(line));
  return lines[caretLine - 1].slice(lines[caretLine].indexOf('^'));
}

test("a throw shows the logs, the author's line, the stack, its data and its causes", async () => {
  const cwd = folderWith({
    'shop.ts': `import { check } from './lib/check.js';
export function order(count: number): void { console.log('ordering'); check(count); }`,
    'lib/check.ts': `export function check(count: number): never {
\tconst error = new RangeError('no pens', { cause: new TypeError('empty shelf') });
\tthrow Object.assign(error, { count });
}`,
  });
  const { code, stdout, stderr } = await peerward(['run', 'shop.ts', '--input', '3'], { cwd });
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(/^\[log\] ordering\nERR_THROWN: RangeError: no pens\n {2}lib\/check.ts:2:/);
  expect(stderr).toContain("2 | \tconst error = new RangeError('no pens'");
  expect(stderr).toMatch(/at order \(shop.ts:2:\d+\)\n {2}\{ count: 3 \}\nCaused by TypeError: empty shelf/);
});

test.each([
  ['a short line', 'let a = ;'],
  ['a long line', `${'void 0; '.repeat(30)}let a = ;`],
  ['a line with an escape', '/* \x1b[2J */ let a = ;'],
])('the caret stands under a syntax error in %s', async (_kind, source) => {
  const { code, stderr } = await peerward(['run', 'bad.js'], { cwd: folderWith({ 'bad.js': source }) });
  expect(code).toBe(1);
  expect(stderr).toMatch(/^ERR_LOAD: bad.js:1:/);
  expect(fromCaret(stderr)).toBe(';');
  expect(stderr).not.toMatch(/^\s+at /m);
});

test('a source line that holds a secret is not shown beside its error', async () => {
  const cwd = folderWith({ 'pay.js': `export const pay = () => null.post({ apiKey: 'open-sesame' });` });
  const { stderr } = await peerward(['run', 'pay.js'], { cwd });
  expect(stderr).toMatch(/^ {2}pay.js:1:\d+$/m);
  expect(stderr).not.toContain('sesame');
});

test("a grant's error shows the grant's frames and none of peerward's", async () => {
  const cwd = folderWith({ 'g.mjs': 'export function find() { throw new Error("offline"); }' });
  const { stderr } = await peerward(['run', '-e', 'await host.find()', '--grants', 'g.mjs'], { cwd });
  expect(stderr).toMatch(/Caused by Error: offline\n {4}at .*g\.mjs:1:/);
  expect(stderr).not.toMatch(/dist|node:/);
});

test.each([
  ['ERR_TIMEOUT', ['--timeout', '100'], 'for (;;);'],
  ['ERR_TIMEOUT', ['--cpu', '100', '--timeout', '600000'], 'for (;;);'],
  ['ERR_MEMORY', ['--memory', '8'], 'new Uint8Array(2e7)'],
  ['ERR_VALUE', [], 'return new Map()'],
])('%s under --json %j is one record with the logs and the receipt', async (errorCode, flags, script) => {
  const { code, stdout } = await peerward([
    'run',
    '-e',
    `console.log('before'); ${script}`,
    '--json',
    ...flags,
  ]);
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    error: { code: errorCode, message: expect.any(String) },
    logs: [{ message: 'before' }],
    receipt: { status: 'failed', errorCode },
  });
});

test('a huge error is cut', async () => {
  const script = `let error; for (let i = 0; i < 50; i++) error = new Error('x'.repeat(1e5), { cause: error });
    throw error`;
  const { stderr } = await peerward(['run', '-e', script]);
  expect(stderr).toContain('(truncated)');
  expect(stderr.length).toBeLessThan(50_000);
});

test('nothing from a peer can steer the terminal, by a log, a grant, an error or its source', async () => {
  const escapes = '\x1b[2J\x07\x08\x7f\x9b\u202e\u2066';
  const cwd = folderWith({
    'g.mjs': 'export const say = (text) => console.log(text);',
    'loud.js': `export async function shout(text, host) {
      console.log(text + '\\r'); await host.say(text);
      throw Object.assign(new Error(text, { cause: text }), { name: text, [text]: text }); // ${escapes}
    }`,
  });
  const args = ['run', 'loud.js', '--grants', 'g.mjs', '--input', JSON.stringify(escapes)];
  const { stdout, stderr } = await peerward([...args, '--json'], { cwd });
  expect(JSON.parse(stdout).logs[0].message).toBe(`${escapes}\r`);
  expect(stderr).toContain('// \\u001b[2J');
  expect(stdout + stderr + (await peerward(args, { cwd })).stderr).not.toMatch(ACTIVE);
});

test('any value is printed harmless, and parses to itself', async () => {
  const unit = fc.oneof(fc.integer({ min: 0, max: 0xff }), fc.integer({ min: 0x2000, max: 0x206f }));
  const anyText = fc.string({ unit: unit.map((code) => String.fromCharCode(code)) });
  const values = fc.sample(fc.oneof(fc.dictionary(anyText, anyText), fc.jsonValue({ stringUnit: 'binary' })));
  const stdin = values.map((value) => JSON.stringify(value)).join('\n');
  const { stdout } = await peerward([...ECHO, '--each'], { stdin });
  expect(stdout).not.toMatch(ACTIVE);
  expect(records(stdout)).toEqual(records(stdin));
});
