import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { nkeyAuthenticator, nkeys } from '@nats-io/transport-node';
import { natsPool } from 'peerward/nats';
import { expect, test } from 'vitest';
import { failure, testHost } from '../../support/hosts.js';
import { needs } from '../../support/requirements.js';
import { folderWith, peerward } from '../cli/support.js';
import { clusterWith, hostOn, needsBroker, PEER } from './support.js';

needsBroker();

test('credentials and TLS pass through, from flags, code and the config', async (context) => {
  needs(context, spawnSync('openssl', ['version']).status === 0, 'openssl');
  const cwd = folderWith({ pass: 'open-sesame\n', 'p.js': PEER.source });
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout tls.key -out tls.crt -subj /CN=test';
  execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost'], {
    cwd,
    stdio: 'ignore',
  });
  const caFile = join(cwd, 'tls.crt');
  const tls = `tls { cert_file: "${caFile}", key_file: "${join(cwd, 'tls.key')}" }`;
  const { cluster } = await clusterWith(0, `${tls}\nauthorization { user: app, password: open-sesame }`);
  await expect(cluster.startWorker({ flags: ['--tls-ca', caFile] })).rejects.toThrow(
    /ERR_OPTIONS: NATS at .*Authorization/i,
  );
  await cluster.startWorker({
    flags: ['--tls-ca', caFile, '--user', 'app', '--pass-file', join(cwd, 'pass')],
  });

  const login = { user: 'app', pass: 'open-sesame', tls: { caFile } };
  expect((await hostOn(cluster, login).run('return 1')).value).toBe(1);
  const refused = await failure(
    hostOn(cluster, { ...login, pass: 'wrong', waitMs: 500 }).run(''),
    'ERR_BUSY',
  );
  expect(refused.message).toMatch(/Authorization/i);
  const nats = {
    servers: cluster.servers,
    key: { file: cluster.keyFile() },
    user: 'app',
    pass: { file: 'pass' },
    tls: { caFile: 'tls.crt' },
  };
  writeFileSync(join(cwd, 'peerward.json'), JSON.stringify({ nats, peers: { p: { from: 'p.js' } } }));
  expect(await peerward(['run', 'p', 'echo', '--input', '7'], { cwd })).toEqual({
    code: 0,
    stdout: '7\n',
    stderr: '',
  });
});

test('a token passes through', async () => {
  const { cluster } = await clusterWith(0, 'authorization { token: open-sesame }');
  const folder = folderWith({ token: '\ufeffopen-sesame\r\n' });
  await cluster.startWorker({ flags: ['--token-file', join(folder, 'token')] });
  expect((await hostOn(cluster, { token: 'open-sesame' }).run('return 1')).value).toBe(1);
});

test('a .creds file works however it was saved, and so does an authenticator', async () => {
  const user = nkeys.createUser();
  const { cluster } = await clusterWith(0, `authorization { users: [{ nkey: ${user.getPublicKey()} }] }`);
  const block = (name, text) => `-----BEGIN ${name}-----\r\n${text}\r\n------END ${name}------`;
  // A server with no operator checks the seed's signature and ignores the JWT.
  const creds = `${block('NATS USER JWT', 'a.b.c')}\r\n\r\n${block('USER NKEY SEED', Buffer.from(user.getSeed()))}`;
  await cluster.startWorker({ flags: ['--creds', join(folderWith({ creds }), 'creds')] });
  for (const login of [{ creds }, { authenticator: nkeyAuthenticator(user.getSeed()) }]) {
    expect((await hostOn(cluster, login).run('return 1')).value).toBe(1);
  }
});

test('a tls:// URL never gives a plain connection', async () => {
  const { cluster } = await clusterWith(1);
  const host = hostOn(cluster, { servers: cluster.servers.replace('nats:', 'tls:'), waitMs: 500 });
  expect((await failure(host.run(''), 'ERR_BUSY')).message).toContain("does not support 'tls'");
});

test.each(['publish', 'subscribe'])('a worker that may not %s says so, and is never ready', async (deed) => {
  const user = `{ user: app, password: x, permissions: { ${deed}: "other.>" } }`;
  const { cluster } = await clusterWith(0, `authorization { users: [${user}] }`);
  const flags = ['--user', 'app', '--pass-file', join(folderWith({ pass: 'x' }), 'pass')];
  await expect(cluster.startWorker({ flags })).rejects.toThrow(/ERR_OPTIONS.*Permissions Violation/);
});

test('a max_payload that is too small is named', async () => {
  const { cluster } = await clusterWith(0, 'max_payload: 128');
  await expect(cluster.startWorker()).rejects.toThrow('max_payload must be at least 1024');
  expect((await failure(hostOn(cluster).run(''), 'ERR_OPTIONS')).message).toContain('max_payload');
});

test('bad options are refused by name', () => {
  const key = randomBytes(32);
  expect(() => natsPool({ server: 'a', key })).toThrow('did you mean "servers"');
  expect(() => natsPool({ servers: 'nats://a:b@127.0.0.1', key })).toThrow(/no user or password in it/);
  expect(() => natsPool({ servers: '127.0.0.1', key: 'ab' })).toThrow('32 bytes');
});

test('a pool serves one host', async () => {
  const { cluster } = await clusterWith(1);
  const pool = natsPool({ servers: cluster.servers, key: cluster.key });
  await testHost({ pool }).run('');
  expect((await failure(testHost({ pool }).run(''), 'ERR_OPTIONS')).message).toContain('one host');
});
