import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import fc from 'fast-check';
import { serve } from 'peerward/gateway';
import { expect, onTestFinished, test } from 'vitest';
import { formatAddress, parseAddress } from '../../../../host/serve/gateway/address.js';
import { MAX_SOCKET_PATH_BYTES } from '../../../../host/serve/unix-socket.js';
import { failure } from '../../../support/hosts.js';
import { folderWith } from '../../cli/support.js';
import { served } from './served.js';

function listenOn(listen) {
  return serve({ listen, peers: {}, clients: {} });
}

async function refusalOf(listen) {
  return (await failure(listenOn(listen), 'ERR_OPTIONS')).message;
}

test("the socket is its owner's alone whatever the umask, and is removed on close", async () => {
  const socket = join(folderWith(), 'a.sock');
  const mask = process.umask(0);
  onTestFinished(() => void process.umask(mask));
  const gateway = await listenOn({ socket });
  expect(statSync(socket).mode & 0o777).toBe(0o600);
  expect(process.umask(0)).toBe(0);
  await gateway.close();
  expect(existsSync(socket)).toBe(false);
});

test.each([{}, { listen: { port: 0 } }])('a live address is left alone: %j', async (options) => {
  const { gateway, open, log } = await served(options);
  expect(await refusalOf(gateway.address)).toContain('another program listens there');
  expect(await (await open('echo')).call(1)).toBe(1);
  expect(log).toEqual([]);
});

test.each(['127.0.0.1', 'localhost', 'LocalHost', '::1'])(
  '%s with no port is not taken for a path',
  (host) => {
    expect(() => parseAddress(host)).toThrow('host:port');
  },
);

test('a file that is no socket is kept', async () => {
  const socket = join(folderWith({ 'notes.txt': 'mine' }), 'notes.txt');
  expect(await refusalOf({ socket })).toContain('not a socket');
  expect(readFileSync(socket, 'utf8')).toBe('mine');
});

test('a missing folder is named as the cause', async () => {
  expect(await refusalOf({ socket: join(folderWith(), 'run/a.sock') })).toContain('folder does not exist');
});

test('a path may be as long as the system allows, and is never cut short', async () => {
  const folder = folderWith();
  const socket = `${folder}/`.padEnd(MAX_SOCKET_PATH_BYTES, 'x');
  expect(await refusalOf({ socket: `${socket}x` })).toContain('shorter path');
  expect(readdirSync(folder)).toEqual([]);
  const gateway = await listenOn({ socket });
  expect(statSync(socket).isSocket()).toBe(true);
  await gateway.close();
});

test.each([undefined, '8080', {}, { port: 70_000 }, { socket: 'a', port: 1 }, { socket: '\0abstract' }])(
  'listen cannot be %j',
  async (listen) => expect(await refusalOf(listen)).toContain('{ socket: path }'),
);

test('addresses are read as people type them', () => {
  expect(['./a.sock', '/run/a:1', '80', ':80', 'localhost:80', '[::1]:80'].map(parseAddress)).toEqual([
    { socket: './a.sock' },
    { socket: '/run/a:1' },
    { port: 80 },
    { port: 80 },
    { port: 80, host: 'localhost' },
    { port: 80, host: '::1' },
  ]);
  for (const text of ['', '65536', '::1:80', '[nope]:80', 'localhost:', 'http://localhost:80']) {
    expect(() => parseAddress(text), text).toThrow('is not an address');
  }
  const host = fc.oneof(fc.ipV4(), fc.ipV6(), fc.domain());
  fc.assert(
    fc.property(fc.record({ host, port: fc.nat(65_535) }), (address) => {
      expect(parseAddress(formatAddress(address))).toEqual(address);
    }),
  );
});

async function asOnWindows(...addresses: string[]) {
  const args = [resolve('test/host/serve/gateway/as-on-windows.js'), ...addresses];
  return JSON.parse((await promisify(execFile)(process.execPath, args, { cwd: folderWith() })).stdout);
}

test("on Windows a socket's path stands for a named pipe, for the server and the client alike", async () => {
  const folder = `C:\\${'Long Name\\'.repeat(20)}`;
  const path = `${folder}peerward.sock`;
  const respelled = path.toLowerCase().replaceAll('\\', '/');
  const { pipe, outcomes } = await asOnWindows(path, path, respelled, `${folder}other.sock`);
  expect(pipe).toMatch(/^\\\\\.\\pipe\\peerward-[0-9a-f]{32}$/);
  expect(outcomes).toEqual([1, 1, 1, 1, expect.stringContaining('cannot reach the gateway')]);
});

test('on Windows the name of a pipe is used as it is', async () => {
  const pipe = '\\\\.\\pipe\\shop';
  expect(await asOnWindows(pipe)).toEqual({ pipe, outcomes: [1, 1] });
});
