import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createHost } from 'peerward';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { needs } from '../../../support/requirements.js';
import { folderWith, peerward } from '../../cli/support.js';
import { hostOfCopy, isolation, order, withFalseChild } from './support.js';

const { guards } = createHost().stats();
const NODE_ALONE = { permissions: true, memoryLimit: false, diesWithHost: false, noNetwork: false };

afterEach(() => vi.unstubAllEnvs());

/** What a child that has escaped its context can do to a file and a server of this test's. */
async function explore() {
  const file = join(folderWith({ secret: 'kept' }), 'secret');
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { logs } = await order(await hostOfCopy(withFalseChild), {
    act: 'explore',
    file,
    port: server.address().port,
  });
  return JSON.parse(logs[0].message);
}

function usePrograms(scripts: Record<string, string>) {
  const folder = folderWith(scripts);
  for (const name of Object.keys(scripts)) chmodSync(join(folder, name), 0o755);
  vi.stubEnv('PATH', folder);
}

test('with no program to help, a child has no file, program or secret, but has the network', async () => {
  usePrograms({});
  vi.stubEnv('SECRET', 'kept');
  const { env, ...attempts } = await explore();
  const denied = 'ERR_ACCESS_DENIED';
  expect(attempts).toEqual({ read: denied, write: denied, spawn: denied, connect: 'allowed' });
  expect([env.TZ, env.SECRET, env.PATH]).toEqual(['UTC', undefined, undefined]);
});

test('in a namespace it has no network', async (context) => {
  needs(context, guards.noNetwork, 'a network namespace');
  expect((await explore()).connect).toBe('ENETUNREACH');
});

test('buffers are held to about memoryMb', async (context) => {
  needs(context, guards.memoryLimit, 'prlimit');
  const host = await hostOfCopy();
  const script = 'try { return new Uint8Array(input * 2 ** 20).fill(1).length } catch { return "caught" }';
  const allocate = (input) => host.run(script, { isolation, input, limits: { memoryMb: 64 } });
  expect((await allocate(60)).value).toBe(60 * 2 ** 20);
  await expect(allocate(110)).rejects.toMatchObject({ code: 'ERR_MEMORY' });
});

test('a spinning child dies with a host that is killed', async (context) => {
  needs(context, guards.diesWithHost, 'setpriv');
  const host = spawn(process.execPath, [fileURLToPath(new URL('spinning-host.js', import.meta.url))]);
  onTestFinished(() => void host.kill('SIGKILL'));
  await once(host.stdout, 'data');
  const child = Number(readFileSync(`/proc/${host.pid}/task/${host.pid}/children`, 'utf8'));
  const stat = `/proc/${child}/stat`;
  const isRunning = () => existsSync(stat) && !readFileSync(stat, 'utf8').includes(') Z ');
  onTestFinished(() => void (isRunning() && process.kill(child, 'SIGKILL')));

  expect(isRunning()).toBe(true);
  expect(readFileSync(`/proc/${child}/limits`, 'utf8')).toMatch(/core file size\s+0\s+0/);
  host.kill('SIGKILL');
  await vi.waitFor(() => expect(isRunning()).toBe(false), 10_000);
});

const IGNORES_OPTIONS =
  '#!/bin/sh\nwhile [ "${1#/}" = "$1" ] && [ $# -gt 0 ]; do shift; done\n[ $# = 0 ] && echo ok\nexec "$@"';

test.each([
  ['missing', undefined],
  ['refused', '#!/bin/sh\nexit 1'],
  ['without effect', IGNORES_OPTIONS],
])('where the programs are %s, peers run and no guard is claimed', async (_, script) => {
  usePrograms(script ? { prlimit: script, setpriv: script, unshare: script } : {});
  const host = await hostOfCopy();
  expect(host.stats().guards).toEqual(NODE_ALONE);
  expect((await host.run('return 1', { isolation })).value).toBe(1);
  const hog = 'for (const kept = []; ; ) kept.push(new Array(1e5).fill(1.5))';
  await expect(host.run(hog, { isolation, limits: { memoryMb: 16 } })).rejects.toMatchObject({
    code: 'ERR_MEMORY',
  });
});

test.for([
  ['runs out of memory', 'echo "unshare: unshare failed: Cannot allocate memory" >&2; exit 1', 'ENOMEM'],
  ['is killed', 'kill -s KILL $$', 'SIGKILL'],
])(
  'a guard whose trial %s is tried again, and no peer runs without it',
  async ([, script, words], context) => {
    needs(context, guards.noNetwork, 'a network namespace');
    usePrograms({ unshare: `#!/bin/sh\n${script}` });
    const host = await hostOfCopy();
    await expect(host.run('return 1', { isolation })).rejects.toThrow(words);
    expect(host.stats().guards.permissions).toBe(false);
    vi.unstubAllEnvs();
    expect((await host.run('return 1', { isolation })).value).toBe(1);
    expect(host.stats().guards).toEqual(guards);
  },
);

test('a child that cannot start gives one diagnostic', async () => {
  const host = await hostOfCopy(() => 'throw new Error("damaged")');
  const errors = await Promise.all([1, 2, 3].map(() => host.run('', { isolation }).catch((error) => error)));
  for (const { code, message } of errors) {
    expect([code, message]).toEqual([
      'ERR_CRASHED',
      expect.stringMatching(/could not start.*Error: damaged/),
    ]);
  }
  expect(host.stats().workers).toBe(0);
});

test('doctor reports the same guards as the host', async () => {
  const { code, stdout } = await peerward(['doctor', '--json']);
  const works = { works: true };
  expect([code, JSON.parse(stdout)]).toMatchObject([
    0,
    { isolation: { thread: works, process: works }, guards },
  ]);
});

test('doctor says what a missing guard costs', async () => {
  usePrograms({});
  const { code, stdout } = await peerward(['doctor']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/ok +permissions.*\nMISSING +memoryLimit +ArrayBuffers can briefly exceed.*prlimit/);
  expect(stdout).toMatch(/MISSING +bubblewrap .*not on PATH; install it/);
});
