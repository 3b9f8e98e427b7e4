import { expect, test } from 'vitest';
import { startGateway } from '../serve/gateway/client-support.js';
import { peerward } from './support.js';

const BY_FLAGS = ['--address', './peerward.sock', '--client', 'app', '--key', 'app.key'];

function configWith(...names) {
  const clients = names.map((name) => [name, { key: { file: `${name}.key` }, operations: ['shop.*'] }]);
  const gateway = { clients: Object.fromEntries(clients) };
  return {
    'shop.js': '',
    'peerward.json': JSON.stringify({ peers: { shop: { from: './shop.js' } }, gateway }),
  };
}

test('flags alone are enough, and input comes as it does for run', async () => {
  const { folder: cwd } = await startGateway();
  const inline = await peerward(['call', 'shop.echo', '--input', '{"$bytes":"AP8="}', ...BY_FLAGS], { cwd });
  expect(inline).toEqual({ code: 0, stdout: '{"$bytes":"AP8="}\n', stderr: '' });
  const args = ['call', 'shop', 'echo', '--input-file', '-', '--json', ...BY_FLAGS];
  const piped = await peerward(args, { cwd, stdin: '\uFEFF[1]\r\n' });
  expect(JSON.parse(piped.stdout)).toEqual({ value: [1], requestId: expect.any(String) });
});

test("the config gives the address, its only client and that client's key", async () => {
  const { folder: cwd } = await startGateway({ files: configWith('app') });
  expect(await peerward(['call', 'shop.echo', '--input', '7'], { cwd })).toEqual({
    code: 0,
    stdout: '7\n',
    stderr: '',
  });
});

test('among several clients, one must be chosen', async () => {
  const { folder: cwd } = await startGateway({ files: configWith('app', 'web') });
  const [none, mistyped, chosen] = await Promise.all(
    [[], ['--client', 'ap'], ['--client', 'app']].map((flags) =>
      peerward(['call', 'shop.echo', ...flags], { cwd }),
    ),
  );
  expect(none).toMatchObject({ code: 2, stderr: expect.stringContaining('--client with one of app, web') });
  expect(mistyped).toMatchObject({ code: 2, stderr: expect.stringContaining('did you mean "app"?') });
  expect(chosen).toEqual({ code: 0, stdout: '', stderr: '' });
});

test("a failed call exits with 1 and gives the wire's code and the request id", async () => {
  const { folder: cwd, log } = await startGateway();
  const { code, stdout } = await peerward(['call', 'shop.fail', '--json', ...BY_FLAGS], { cwd });
  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    error: { code: 'ERR_THROWN', wireCode: 'internal' },
    requestId: log.at(-1).requestId,
  });
});

test.each([
  [['shop'], 2, '<peer>.<operation>'],
  [['open.nothing'], 2, 'no operation "open.nothing"'],
  [['shop.echo', '--input', '{'], 2, 'is not JSON'],
  [['shop.echo', '--input-file', 'large.json'], 2, 'does not fit'],
  [['shop.secret'], 1, 'may not call'],
  [['shop.hold', '--timeout', '50'], 1, 'ERR_TIMEOUT'],
  [['shop.echo', '--address', './none.sock'], 1, 'no such socket'],
])('call %j exits with %i, and says why in one line', async (args, code, reason) => {
  const { folder: cwd } = await startGateway({ files: { 'large.json': `"${'x'.repeat(1_100_000)}"` } });
  const outcome = await peerward(['call', ...BY_FLAGS, ...args], { cwd });
  expect(outcome).toEqual({ code, stdout: '', stderr: expect.stringContaining(reason) });
  expect(outcome.stderr.trimEnd()).not.toContain('\n');
});
