import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, peerward } from '../cli/support.js';

const PEER = 'peers:\n  a:\n    from: ./a.js\n';
const SOURCES = {
  'a.js': 'export const one = (_, host) => host.one(); export const spin = () => { for (;;); };',
  'g.mjs': 'export const one = () => 1;',
  'no.mjs': 'export const admit = () => false;',
  'bad.mjs': 'export const one = 1;',
};

function clientOf(operation) {
  return `gateway:\n  clients:\n    c: { key: { env: K }, operations: [${operation}] }`;
}

test('init writes a project that runs with nothing installed', async () => {
  const cwd = folderWith();
  expect(await peerward(['init', 'shop'], { cwd })).toMatchObject({ code: 0 });
  const input = '{"cents":1000,"currency":"EUR"}';
  const ran = await peerward(['run', 'pricing', '--input', input], { cwd: join(cwd, 'shop') });
  expect(ran).toEqual({ code: 0, stdout: '{"total":900,"currency":"EUR"}\n', stderr: '' });
  expect(readdirSync(join(cwd, 'shop/keys')).sort()).toEqual(['.gitignore', 'app.key']);
});

test.each(['pricing.ts', 'peerward.json'])('init writes nothing beside %s', async (name) => {
  const cwd = folderWith({ [name]: 'mine' });
  expect(await peerward(['init'], { cwd })).toMatchObject({ code: 2, stderr: expect.stringContaining(name) });
  expect(readdirSync(cwd)).toEqual([name]);
});

test('keygen writes a private key, and replaces neither a file nor a link', async () => {
  const cwd = folderWith();
  const keygen = (name) => peerward(['keygen', '-o', name], { cwd });
  await Promise.all([keygen('a'), keygen('b')]);
  const key = readFileSync(join(cwd, 'a'), 'utf8');
  expect(key).toMatch(/^[\da-f]{64}\n$/);
  expect(key).not.toBe(readFileSync(join(cwd, 'b'), 'utf8'));
  expect(statSync(join(cwd, 'a')).mode & 0o777).toBe(0o600);
  symlinkSync('nowhere', join(cwd, 'c'));
  for (const name of ['a', 'c']) expect((await keygen(name)).stderr).toContain('already exists');
  expect(readFileSync(join(cwd, 'a'), 'utf8')).toBe(key);
  expect(readdirSync(cwd).sort()).toEqual(['a', 'b', 'c']);
});

test("run takes a peer's grants and limits from the config, under its flags", async () => {
  const config = `${PEER}    grants: { module: g.mjs }\n    limits: { timeoutMs: 201 }\n  other: { from: absent.js }`;
  const file = join(folderWith({ ...SOURCES, 'c.yml': config }), 'c.yml');
  const run = (...args) => peerward(['run', 'a', ...args, '--config', file]);
  expect((await run('one')).stdout).toBe('1\n');
  expect((await run('spin')).stderr).toMatch(/ERR_TIMEOUT.*201/);
  expect((await run('spin', '--timeout', '202')).stderr).toMatch(/ERR_TIMEOUT.*202/);
});

test.each([
  [`${PEER}    expose: [once]`, 2, 'peerward.yaml:4: peers.a.expose[0]: "a" has no operation "once"'],
  [
    `${PEER}    expose: [one]\n${clientOf('a.spin')}`,
    2,
    ':7: gateway.clients.c.operations[0]: "a" does not expose',
  ],
  [`${PEER}    grants: { module: bad.mjs }`, 2, ':4: peers.a.grants.module: the grant "one" must be'],
  [
    `${PEER}    digest: sha256:${'0'.repeat(64)}`,
    1,
    'ERR_LOAD: peerward.yaml:2: peers.a: the code has the digest',
  ],
  [`${PEER}admit: { module: g.mjs }`, 2, ':4: admit.module: the admit module "g.mjs" must export'],
  [`${PEER}admit: { module: no.mjs }`, 1, 'ERR_DENIED'],
  ['peers: { ab: { from: a.js } }', 2, 'there is no peer "a"; did you mean "ab"?'],
])('opening fails at the field: %#', async (config, code, message) => {
  const cwd = folderWith({ ...SOURCES, 'peerward.yaml': config });
  expect(await peerward(['run', 'a', 'one'], { cwd })).toMatchObject({
    code,
    stderr: expect.stringContaining(message),
  });
});

test('two configs in a folder are refused', async () => {
  const cwd = folderWith({ 'peerward.yaml': PEER, 'peerward.json': '{}' });
  expect((await peerward(['run', 'a'], { cwd })).stderr).toContain('peerward.yaml and peerward.json');
});

test.each([
  ['peerward.yaml', 'limits: {timeoutMs:1000}', 'put a space after its colon'],
  ['peerward.yaml', 'peers: { a: { from: a.js, grants: g.js } }', 'must be a mapping of fields: module'],
  ['peerward.yaml', 'peers: { a: { from: absent.js } }', 'it does not exist; check the path'],
  ['peerward.json', '// mine\n{ "peers": {} }', 'looks like a comment'],
])('the mistake in %s with %j is named', async (name, text, reason) => {
  const { code, stderr } = await peerward(['run', 'a'], { cwd: folderWith({ [name]: text }) });
  expect(stderr).toContain(reason);
  expect(code).toBe(2);
});
