import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { needs } from '../../support/requirements.js';
import { CLI, ECHO, folderWith, peerward } from './support.js';

const FILES = {
  'g.mjs': 'export const one = () => 1;',
  'top.js': 'for (;;); export const f = () => 1;',
  'in/peer.js': "export { one } from '../g.mjs';",
  'big.js': 'export const make = () => "x".repeat(2e6);',
};

test.each([
  [['-e', 'for (;;);', '--timeout', '50'], 'raise --timeout'],
  [['top.js', '--timeout', '50'], 'raise --timeout'],
  [['-e', 'for (;;);', '--cpu', '50'], 'raise --cpu'],
  [['-e', 'new Uint8Array(2e7)', '--memory', '8'], 'raise --memory'],
  [['-e', 'await host.one()', '--grants', 'g.mjs', '--grant-calls', '0'], 'raise --grant-calls'],
  [['-e', 'await host.one()'], 'export it from a --grants module'],
  [['-e', 'await import("zod")'], 'not named with --module'],
  [['-e', 'require("z" + input)'], 'with --module'],
  [['in/peer.js'], 'set --root to'],
  [['big.js'], 'add --value-size 2'],
  [['-e', 'throw new Error("raise limits.cpuMs")'], 'raise limits.cpuMs'],
  [['-e', '', '--memory', '1'], 'It must be a whole number from 2 to 2048'],
  [['-e', '', '--log-bytes', ''], 'It must be a whole number from 0'],
])('the advice for %j is "%s"', async (args, advice) => {
  const { stdout, stderr } = await peerward(['run', ...args, '--json'], { cwd: folderWith(FILES) });
  expect(stderr).toContain(advice);
  expect(JSON.parse(stdout).error.message).toContain(advice);
});

test('--log-bytes cuts the logs', async () => {
  const { stderr } = await peerward(['run', '-e', 'console.log("x".repeat(99))', '--log-bytes', '40']);
  expect(stderr).toMatch(/^\[log\] x+ \(truncated\)\n$/);
});

test('bad input for the built-in peer is one line', async () => {
  const { stderr } = await peerward([
    'run',
    'peerward:intelligence',
    'select_context',
    '--input',
    '{"query":"a"}',
  ]);
  expect(stderr).toMatch(/^ERR_THROWN: TypeError: input: budget_tokens is missing; .*\n$/);
});

test.for([
  ['echo 1 | run "return input"', 1],
  ['echo 1 | run "return input.n"', 1],
  ['run "return input" < full.json', 1],
  ['run "return input" < empty.json', 0],
  ['echo 1 | run "return 2"', 0],
  ['echo 1 | run "" --input 2', 0],
])('unread standard input is pointed out where it may be the cause: %s', ([command, hints], context) => {
  needs(context, process.platform !== 'win32', 'a POSIX shell');
  const { stderr } = spawnSync('sh', ['-c', `run() { "$NODE" "$CLI" run -e "$@"; }; ${command}`], {
    cwd: folderWith({ 'full.json': '1', 'empty.json': '' }),
    env: { ...process.env, NODE: process.execPath, CLI },
    encoding: 'utf8',
  });
  expect(stderr.match(/add --input-file -/g) ?? []).toHaveLength(hints);
});

test.each([
  ['[\n  1,\n  2\n]\n', 'array'],
  ['\uFEFF\r\n[{"a":1},\r\n{"a":2}\r\n]', 'array'],
  ['{\n  "a": [\n    1\n  ]\n}', 'object'],
])('--each runs no line of %j', async (stdin, kind) => {
  const { code, stdout, stderr } = await peerward([...ECHO, '--each'], { stdin });
  expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  expect(stderr).toContain(`a JSON ${kind} that spans lines`);
});

test('--each takes an array on each line', async () => {
  expect((await peerward([...ECHO, '--each'], { stdin: '[1,[]]\n[]' })).stdout).toBe('[1,[]]\n[]\n');
});

test('build -o - writes the exact bundle to standard output, and no file', async () => {
  const cwd = folderWith({ 's.js': 'export const mark = () => String.raw`\u202e`;' });
  const { stdout, stderr } = await peerward(['build', 's.js', '-o', '-'], { cwd });
  const digest = `sha256:${createHash('sha256').update(stdout).digest('hex')}`;
  expect(stderr).toBe(`${digest}\n`);
  const record = await peerward(['build', 's.js', '-o', '-', '--json'], { cwd });
  expect(JSON.parse(record.stdout)).toEqual({ bundle: stdout, digest, warnings: [] });
  expect(readdirSync(cwd)).toEqual(['s.js']);
});
