import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { realpathSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { createHost } from 'peerward';
import { expect, onTestFinished, test } from 'vitest';
import { copyOfPackage, withFalseChild } from './support.js';

const APPLICATION = fileURLToPath(new URL('restricted-host.js', import.meta.url));
const isStable = process.allowedNodeEnvironmentFlags.has('--permission');

test.each([
  ['every file', () => ['*']],
  ['only its own files', (folder) => [folder, resolve('.'), realpathSync('node_modules'), '/usr/bin/env']],
])('children get none of the permissions of an application that may read %s', async (_, readable) => {
  const server = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const folder = copyOfPackage(withFalseChild);
  const [file, bundleFile] = [join(folder, 'secret'), join(folder, 'bundle')];
  const orders = { act: 'explore', file, port: server.address().port };
  writeFileSync(file, 'kept');
  writeFileSync(bundleFile, `// peerward bundle 1\n${JSON.stringify(orders)}\n`);

  const flags = [
    isStable ? '--permission' : '--experimental-permission',
    ...readable(folder).map((path) => `--allow-fs-read=${path}`),
    `--allow-fs-write=${folder}`,
    '--allow-child-process',
    '--allow-worker',
  ];
  const env = { ...process.env, NODE_V8_COVERAGE: join(folder, 'coverage') };
  const args = [...flags, APPLICATION, join(folder, 'dist'), bundleFile];
  const { stdout } = await promisify(execFile)(process.execPath, args, { env });

  const { guards, peer, commandEnvironment } = JSON.parse(stdout);
  const denied = 'ERR_ACCESS_DENIED';
  expect(peer).toMatchObject({ read: denied, write: denied, spawn: denied });
  expect(Object.keys(peer.env).filter((name) => name.startsWith('NODE_'))).toEqual([]);
  expect(guards).toEqual(createHost().stats().guards);
  expect(commandEnvironment).toContain('LANG=');
  expect(commandEnvironment).not.toContain('NODE_');
});
