import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { needs } from '../../support/requirements.js';
import { rawClient } from '../serve/gateway/raw-client.js';
import { folderWith, peerward, start } from './support.js';

const key = randomBytes(32);

const CONFIG = `peers:
  tools:
    from: ./tools.js
    grants: { module: ./grants.js }
    limits: { timeoutMs: 30000 }
    expose: [version, wait, fail]
gateway:
  clients:
    app: { key: { file: ./app.key }, operations: [tools.*] }
`;

function peerSource(version) {
  return `export const version = () => ${version};
export const wait = (file, host) => host.awaitFile(file);
export const fail = (message) => Promise.reject(new Error(message));
export const hidden = () => 'hidden';
`;
}

const GRANTS = `import { existsSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
export async function awaitFile(file) {
  console.log('waiting for', file);
  while (!existsSync(file)) await setTimeout(10);
  return file;
}
`;

function project(config = CONFIG) {
  const files = { 'tools.js': peerSource(1), 'grants.js': GRANTS, 'app.key': `${key.toString('hex')}\n` };
  return folderWith({ ...files, 'peerward.yaml': config, 'package.json': '{"type":"module"}' });
}

async function serving(folder = project(), flags = []) {
  const { child, exited } = start(['serve', ...flags], folder);
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  const [announced] = await Promise.race([once(child.stdout, 'data'), exited.then(() => expect.fail(log))]);
  const socket = join(folder, 'peerward.sock');
  return {
    child,
    exited,
    socket,
    announced: String(announced),
    open: (operation, address = { socket }) => rawClient(address, key, operation),
    write: (name, text = '') => writeFileSync(join(folder, name), text),
    logged: (pattern) => vi.waitFor(() => expect(log).toMatch(pattern), { timeout: 15_000 }),
  };
}

test('serves what is exposed on a socket beside the config, and logs a failure on one line', async () => {
  const { announced, open, logged } = await serving();
  expect(announced).toMatch(/^listening on .*peerward\.sock\n$/);
  expect(await (await open('version')).call(null)).toBe(1);
  await expect(open('hidden')).rejects.toThrow('not_allowed');
  await (await open('fail')).call('no\n"stock"');
  await logged(/ call-failed requestId=\S+ code=ERR_THROWN .*client=app .*message=".*no \\"stock\\""\n/);
});

test.for(['thread', 'process'])(
  'serves a peer in a %s while idle connections hold every file descriptor, and new clients afterwards',
  async (isolation, context) => {
    needs(context, spawnSync('prlimit', ['--version']).status === 0, 'prlimit');
    const config = CONFIG.replace('    expose:', `    isolation: ${isolation}\n$&`);
    const { child, socket, open } = await serving(project(`${config}  limits: { handshakeMs: 600000 }\n`));
    const client = await open('version');
    expect(spawnSync('prlimit', ['--pid', String(child.pid), '--nofile=256']).status).toBe(0);
    const idle = Array.from({ length: 300 }, () =>
      connect(socket)
        .on('error', () => undefined)
        .resume(),
    );
    // Node closes the connections for which it has no descriptor.
    await new Promise((resolve) => idle.forEach((connection) => connection.on('close', resolve)));
    expect(await client.call(null)).toBe(1);

    for (const connection of idle) connection.destroy();
    const later = await vi.waitFor(() => open('version'), 15_000);
    expect(await later.call(null)).toBe(1);
  },
);

test('with --json, a program learns the port and reads the log', async () => {
  const { announced, open, logged } = await serving(project(`${CONFIG}  listen: 0\n`), ['--json']);
  await (await open('fail', JSON.parse(announced).address)).call('no');
  await logged(/^\{"time":.*"event":"call-failed".*\}\n$/);
});

test('SIGHUP moves open connections to the new code with no call dropped', async () => {
  const { child, open, write, logged } = await serving();
  const slow = (await open('wait')).call('go');
  await logged('waiting for go');
  const client = await open('version');
  write('tools.js', peerSource(2));
  child.kill('SIGHUP');
  while (client.replies.at(-1) !== 2) await Promise.all(Array.from({ length: 10 }, () => client.call(null)));
  expect(client.replies.filter((reply) => reply !== 1 && reply !== 2)).toEqual([]);
  write('go');
  expect(await slow).toBe('go');
});

test('a bad reload keeps the old config, and a later one still applies', async () => {
  const { child, open, write, logged } = await serving();
  const client = await open('version');
  write('peerward.yaml', `${CONFIG.replace('expose', 'exposed')}worker: 1\n`);
  child.kill('SIGHUP');
  await logged(/reload-failed .*peerward\.yaml:6.*\n.*reload-failed .*worker: unknown field/);
  write('peerward.yaml', `${CONFIG}  listen: ./other.sock\n`);
  write('tools.js', 'export const = 1');
  child.kill('SIGHUP');
  await logged(/reload-failed .*tools\.js/);
  expect(await client.call(null)).toBe(1);

  write('tools.js', peerSource(2));
  write('app.key', randomBytes(32).toString('hex'));
  child.kill('SIGHUP');
  await logged(/restart-needed .*other\.sock.*\n.* reloaded /);
  await client.closed;
  await expect(open('version')).rejects.toThrow('not_recognised');
});

test('SIGTERM lets a call finish, and exits with 0', async () => {
  const { child, exited, socket, open, write, logged } = await serving();
  const slow = (await open('wait')).call('go');
  await logged('waiting for go');
  child.kill('SIGTERM');
  await logged('draining');
  expect(existsSync(socket)).toBe(false);
  write('go');
  expect(await slow).toBe('go');
  expect(await exited).toBe(0);
});

test('a second signal stops it at once', async () => {
  const { child, exited, open, logged } = await serving();
  void (await open('wait')).call('never');
  await logged('waiting for never');
  child.kill('SIGINT');
  await logged('draining');
  child.kill('SIGINT');
  await exited;
  expect(child.signalCode).toBe('SIGINT');
});

test('a live socket is not replaced, and the stale one of a killed server is', async () => {
  const folder = project();
  const first = await serving(folder);
  const refused = await peerward(['serve'], { cwd: folder });
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('another program listens') });
  first.child.kill('SIGKILL');
  await first.exited;
  expect(existsSync(first.socket)).toBe(true);
  const { open } = await serving(folder);
  expect(await (await open('version')).call(null)).toBe(1);
});

test.each([
  ['no gateway', CONFIG.split('gateway:')[0], /peerward\.yaml:\d+: gateway: .*keygen/],
  [
    'a shared key',
    `${CONFIG}    twin: { key: { file: ./app.key }, operations: [] }\n`,
    /yaml:10: .*same key/,
  ],
])('a config with %s is refused', async (_, config, message) => {
  const refused = await peerward(['serve'], { cwd: project(config) });
  expect(refused).toEqual({ code: 2, stdout: '', stderr: expect.stringMatching(message) });
});
