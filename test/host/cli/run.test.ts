import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ECHO, folderWith, peerward, utf16 } from './support.js';

const MATH = `export const double = (n: number) => { console.warn('doubling', n); return n * 2; };
export const half = (n: number) => n / 2;`;

test('prints the result on standard output and the logs on standard error', async () => {
  const cwd = folderWith({ 'math.ts': MATH });
  expect(await peerward(['run', 'math.ts', 'double', '--input', '21'], { cwd })).toEqual({
    code: 0,
    stdout: '42\n',
    stderr: '[warn] doubling 21\n',
  });
});

test('needs no name for the only operation, and prints nothing for no result', async () => {
  const cwd = folderWith({ 'quiet.js': 'export function rest() {}' });
  expect(await peerward(['run', 'quiet.js'], { cwd })).toEqual({ code: 0, stdout: '', stderr: '' });
});

test('says what a call dropped', async () => {
  expect(await peerward(['run', '-e', 'setInterval(() => {}, 5); return 1'])).toEqual({
    code: 0,
    stdout: '1\n',
    stderr: expect.stringMatching(/^warning: the call ended and dropped 1 pending timer;/),
  });
});

test('--json prints the value, the logs and the receipt', async () => {
  const cwd = folderWith({ 'math.ts': MATH });
  const flags = ['--input-file', '-', '--json', '--profile', 'ARTIFACT_AUTHOR', '--isolation', 'Thread'];
  const { stdout, stderr } = await peerward(['run', 'math.ts', 'double', ...flags], { cwd, stdin: '4' });
  expect(JSON.parse(stdout)).toMatchObject({
    value: 8,
    logs: [{ level: 'warn', message: 'doubling 4' }],
    receipt: { name: 'math', operation: 'double', status: 'succeeded', profile: 'artifact_author' },
  });
  expect(stderr).toBe('');
});

test('--json holds the deepest value that can cross', async () => {
  const deep = '['.repeat(1000) + ']'.repeat(1000);
  expect((await peerward([...ECHO, '--input', deep, '--json'])).stdout).toContain(`{"value":${deep},`);
});

test('bytes go in and come out in one form', async () => {
  const script = 'return { reversed: input.data.reverse(), own: input.own, keys: Object.keys(input.own) }';
  const input = '{"data":{"$bytes":"AQID"},"own":{"$$bytes":1}}';
  expect((await peerward(['run', '-e', script, '--input', input])).stdout).toBe(
    '{"reversed":{"$bytes":"AwIB"},"own":{"$$bytes":1},"keys":["$bytes"]}\n',
  );
});

test('an input file may have a byte order mark, CRLF and blank lines', async () => {
  const cwd = folderWith({ 'in.json': '\uFEFF\r\n{\r\n "name": "Zoë"\r\n}\r\n\r\n' });
  expect((await peerward([...ECHO, '--input-file', 'in.json'], { cwd })).stdout).toBe('{"name":"Zoë"}\n');
});

test('a script may be TypeScript, and import the packages that are named', async () => {
  const script = 'const { Decimal } = await import("decimal.js"); return Decimal.add(0.1, 0.2) as unknown';
  expect((await peerward(['run', '-e', script, '--module', 'decimal.js'])).stdout).toBe('"0.3"\n');
});

test('runs the built-in peer', async () => {
  const input = { query: 'otters', budget_tokens: 50, documents: [{ id: 'zoo', text: 'Otters swim.' }] };
  const args = ['run', 'peerward:intelligence', 'select_context', '--input', JSON.stringify(input)];
  expect(JSON.parse((await peerward(args)).stdout).passages).toMatchObject([{ id: 'zoo' }]);
});

test('--version and --help answer on standard output', async () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(await peerward(['--version'])).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });

  const manual = readFileSync('docs/reference/command-line.md', 'utf8');
  for (const command of ['run', 'build']) {
    const { code, stdout } = await peerward([command, '--help']);
    const flags = stdout.match(/--(?!help)[a-z-]+/g) ?? [];
    expect(code).toBe(0);
    expect(flags).toContain('--json');
    expect(flags.filter((flag) => flag !== '--output' && !manual.includes(flag))).toEqual([]);
  }
});

describe('--grants', () => {
  const script = 'return [await host.one(), await host.crm.find(1)]';

  test.each([
    ['named exports', 'g.mjs', 'export const one = () => 1; export const crm = { find: (n) => n + 1 };'],
    ['both kinds', 'g.mjs', 'export const one = () => 1; export default { crm: { find: (n) => n + 1 } };'],
    [
      'CommonJS',
      'g.cjs',
      'exports.__esModule = true; exports.one = () => 1; exports.crm = { find: () => 2 };',
    ],
  ])('takes %s', async (_kind, name, source) => {
    const cwd = folderWith({ [name]: source });
    expect((await peerward(['run', '-e', script, '--grants', name], { cwd })).stdout).toBe('[1,2]\n');
  });

  test('exits though the module holds a timer, after all output is written and with no log in it', async () => {
    const cwd = folderWith({
      'g.mjs': 'setInterval(() => {}, 1000); console.log("connected");',
      'big.js': 'export const make = () => "x".repeat(5e6);',
    });
    const args = ['run', 'big.js', '--grants', 'g.mjs', '--profile', 'artifact_reader'];
    const { code, stdout, stderr } = await peerward(args, { cwd });
    expect({ code, length: stdout.length, stderr }).toEqual({
      code: 0,
      length: 5e6 + 3,
      stderr: 'connected\n',
    });
  });
});

describe('a mistake exits 2 with its cause and no stack', () => {
  const files = {
    'math.ts': MATH,
    'utf16.json': utf16('{"a":1}\r\n'),
    'latin1.json': Buffer.from('"café"', 'latin1'),
    'empty.json': '\n',
    'lines.json': '1\n2\n',
    'large.json': JSON.stringify('x'.repeat(2 ** 21)),
    'function.mjs': 'export default () => 1;',
    'instance.mjs': 'export default new (class { find() {} })();',
    'broken.mjs': 'export const = 1;',
  };

  test.each([
    [[], /Usage: peerward/],
    [['rnu'], /Did you mean run/],
    [['run'], /nothing to run/],
    [[...ECHO, 'math.ts'], /both a peer and a script/],
    [['run', 'absent.ts'], /does not exist/],
    [['run', 'math.ts'], /name one of double, half/],
    [['run', 'math.ts', 'doubel', '--each'], /did you mean "double"/],
    [[...ECHO, '--timeout', '5s'], /--timeout.*whole number/],
    [[...ECHO, '--workers', '0'], /--workers.*from 1 to/],
    [[...ECHO, '--input', '1', '--each'], /cannot be used with/],
    [[...ECHO, '--input', '{a:1}'], /--input is not JSON.*position 1/],
    [[...ECHO, '--input', '1e999'], /Infinity/],
    [[...ECHO, '--input', '{"$bytes":"!!!!"}'], /not base64/],
    [[...ECHO, '--input-file', 'absent.json'], /does not exist/],
    [[...ECHO, '--input-file', '.'], /is a folder/],
    [[...ECHO, '--input-file', 'utf16.json'], /not UTF-8.*PowerShell/],
    [[...ECHO, '--input-file', 'utf16.json', '--each'], /not UTF-8.*PowerShell/],
    [[...ECHO, '--input-file', 'latin1.json'], /not UTF-8/],
    [[...ECHO, '--input-file', 'empty.json'], /is empty/],
    [[...ECHO, '--input-file', 'lines.json'], /--each/],
    [[...ECHO, '--input-file', 'large.json'], /ERR_LIMIT.*add --value-size \d/],
    [[...ECHO, '--input', `"${'a'.repeat(2000)}"`, '--value-size', '0.001'], /limit of 0\.001 MiB/],
    [[...ECHO, '--grants', 'absent.js'], /grants module.*does not exist/],
    [[...ECHO, '--grants', 'function.mjs'], /export each grant by name/],
    [[...ECHO, '--grants', 'instance.mjs'], /instance of a class/],
    [[...ECHO, '--grants', 'broken.mjs'], /failed to load: Unexpected token/],
  ])('%j', async (args, message) => {
    const { code, stdout, stderr } = await peerward(args, { cwd: folderWith(files) });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
  });

  test('and is a JSON record under --json', async () => {
    const { code, stdout } = await peerward([...ECHO, '--json', '--unheard-of']);
    expect(code).toBe(2);
    expect(JSON.parse(stdout).error).toEqual({
      code: 'ERR_OPTIONS',
      message: "unknown option '--unheard-of'",
    });
  });
});
