import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitLines } from '../../../host/cli/input-lines.js';
import { MAX_INPUT_BYTES } from '../../../host/cli/input.js';
import { needs } from '../../support/requirements.js';
import { CLI, ECHO, folderWith, peerward, records, start } from './support.js';

const WAIT = 'await new Promise((resolve) => setTimeout(resolve, input)); return input';

test('results keep the order of the lines', async () => {
  const waits = Array.from({ length: 1000 }, (_, index) => (index * 37) % 50);
  const { code, stdout, stderr } = await peerward(['run', '-e', WAIT, '--each'], { stdin: waits.join('\n') });
  expect(records(stdout)).toEqual(waits);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
});

test.each([
  [[], 3],
  [['--concurrency', '2'], 2],
])('with %j, %i lines run at once', async (flags, most) => {
  const cwd = folderWith({
    'g.mjs': `let running = 0;
      export async function count() {
        const seen = ++running;
        await new Promise((resolve) => setTimeout(resolve, 1000));
        running--;
        return seen;
      }`,
  });
  const args = ['run', '-e', 'return host.count()', '--each', '--grants', 'g.mjs', ...flags];
  expect(Math.max(...records((await peerward(args, { cwd, stdin: '1\n2\n3' })).stdout))).toBe(most);
});

test('a failed or malformed line is reported in its place, and the rest go on', async () => {
  const stdin = Buffer.concat([
    Buffer.from('\uFEFF1\r\n\r\n{oops\r\n0\r\n  \r\n'),
    Buffer.from('"café"\r\n', 'latin1'),
    Buffer.from('null\r\n2'),
  ]);
  const args = ['run', '-e', 'if (input === 0) throw new Error("zero"); return input ?? undefined', '--each'];
  const failure = (line: number, code: string, message: RegExp) => ({
    line,
    error: { code, message: expect.stringMatching(message) },
  });
  const failures = [
    failure(3, 'ERR_OPTIONS', /not JSON/),
    failure(4, 'ERR_THROWN', /zero/),
    failure(6, 'ERR_OPTIONS', /not UTF-8/),
  ];

  const { code, stdout, stderr } = await peerward(args, { stdin });
  expect(code).toBe(1);
  expect(records(stdout)).toEqual([1, ...failures, null, 2]);
  expect(stderr).toMatch(/^line 4: ERR_THROWN.*3 of 6 inputs failed\n$/ms);
  expect(records((await peerward([...args, '--json'], { stdin })).stdout)).toMatchObject([
    { line: 1, value: 1, receipt: { status: 'succeeded' } },
    ...failures,
    { line: 7 },
    { line: 8, value: 2 },
  ]);
});

test('a line is answered while the input stays open', async () => {
  const { child, exited } = start([...ECHO, '--each']);
  const answers = createInterface(child.stdout);
  for (const line of ['"first"', '"second"']) {
    child.stdin.write(`${line}\n`);
    expect(await once(answers, 'line')).toEqual([line]);
  }
  child.stdin.end();
  expect(await exited).toBe(0);
});

test('a reader that stalls stops the input being read, and loses nothing', async () => {
  const { child, exited } = start([...ECHO, '--each', '--concurrency', '8']);
  const line = `"${'x'.repeat(20_000)}"\n`;
  let sent = 0;
  function* lines() {
    for (; sent < 500; sent++) yield line;
  }
  Readable.from(lines()).pipe(child.stdin);
  await once(child.stdout, 'readable');
  for (let before = -1; before !== sent; await sleep(500)) before = sent;

  expect(sent).toBeLessThan(150);
  expect((await text(child.stdout)).length).toBe(500 * line.length);
  expect(await exited).toBe(0);
});

test('a closed pipe ends the command quietly, though input remains', async () => {
  const { child, exited } = start([...ECHO, '--each']);
  child.stdin.write('1\n');
  await once(child.stdout, 'data');
  child.stdout.destroy();
  child.stdin.write('2\n'.repeat(1000));
  expect(await Promise.all([exited, text(child.stderr)])).toEqual([0, '']);
});

test('progress shows on a terminal', (context) => {
  const version = spawnSync('script', ['--version'], { encoding: 'utf8' });
  needs(context, /util-linux/.test(version.stdout ?? ''), "util-linux's script");
  const cwd = folderWith({ 'waits.ndjson': '0\n500\n' });
  const command = '"$NODE" "$CLI" run -e "$WAIT" --each --input-file waits.ndjson';
  const env = { ...process.env, TERM: 'xterm', NODE: process.execPath, CLI, WAIT };
  const { stdout } = spawnSync('script', ['-qec', command, '/dev/null'], { cwd, env, encoding: 'utf8' });
  expect(stdout).toContain('1 done, 0 failed');
  expect(stdout).toContain('\x1b[2K500\r\n');
});

function linesOf(chunks: Buffer[]) {
  return Readable.from(splitLines(Readable.from(chunks))).toArray();
}

test('lines are the same wherever the chunks end', async () => {
  const chunk = fc.string({ unit: fc.constantFrom('\r', '\n', 'a', '\xE9'), minLength: 1 });
  await fc.assert(
    fc.asyncProperty(fc.array(chunk), async (chunks) => {
      const expected = chunks.join('').split(/\r\n|\r|\n/);
      if (expected.at(-1) === '') expected.pop();
      expect(await linesOf(chunks.map((part) => Buffer.from(part, 'latin1')))).toEqual(expected);
    }),
  );
});

test('a line past the limit is dropped, and the next is kept', async () => {
  const full = Array(128).fill(Buffer.alloc(MAX_INPUT_BYTES / 128, 'x'));
  const lengths = [];
  for await (const line of splitLines(
    Readable.from([...full, Buffer.from('\n'), ...full, Buffer.from('x\n1')]),
  )) {
    lengths.push(line?.length);
  }
  expect(lengths).toEqual([MAX_INPUT_BYTES, undefined, 1]);
});
