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

/** A folder with a certificate for `name`, and the server's settings for it. */
function certified(context, name, files = {}) {
  needs(context, spawnSync('openssl', ['version']).status === 0, 'openssl');
  const cwd = folderWith(files);
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test';
  const args = [
    ...request.split(' '),
    '-keyout',
    'tls.key',
    '-out',
    'tls.crt',
    '-addext',
    `subjectAltName=${name}`,
  ];
  execFileSync('openssl', args, { cwd, stdio: 'ignore' });
  const [caFile, keyFile] = [join(cwd, 'tls.crt'), join(cwd, 'tls.key')];
  const settings = (more = '') => `tls { cert_file: "${caFile}", key_file: "${keyFile}" ${more} }`;
  return { cwd, caFile, keyFile, settings };
}

test('a certificate is held to the address that was dialled', async (context) => {
  const { caFile, settings } = certified(context, 'DNS:localhost');
  const { cluster } = await clusterWith(0, settings());
  const flags = ['--tls-ca', caFile];
  await expect(cluster.startWorker({ flags })).rejects.toThrow('IP: 127.0.0.1 is not in');
  await expect(cluster.startWorker({ flags: [...flags, '--tls-first'] })).rejects.toThrow(
    'wrong version number',
  );
  const named = hostOn(cluster, { tls: { caFile, servername: 'localhost' }, waitMs: 2000 });
  expect((await failure(named.run(''), 'ERR_BUSY')).message).toContain('with the same key');
});

test('a client certificate passes through', async (context) => {
  const { caFile, keyFile, settings } = certified(context, 'IP:127.0.0.1');
  const { cluster } = await clusterWith(0, settings(`, verify: true, ca_file: "${caFile}"`));
  const flags = ['--tls-ca', caFile, '--tls-cert', caFile];
  await expect(cluster.startWorker({ flags: flags.slice(0, 2) })).rejects.toThrow('certificate');
  await expect(cluster.startWorker({ flags })).rejects.toThrow('must be given together');
  await cluster.startWorker({ flags: [...flags, '--tls-key', keyFile] });
  const host = hostOn(cluster, { tls: { caFile, certFile: caFile, keyFile } });
  expect((await host.run('return 1')).value).toBe(1);
});

test('credentials and TLS pass through, from flags, code and the config', async (context) => {
  const { cwd, caFile, settings } = certified(context, 'IP:127.0.0.1', {
    pass: 'open-sesame\n',
    'p.js': PEER.source,
  });
  const { cluster } = await clusterWith(
    0,
    `${settings()}\nauthorization { user: app, password: open-sesame }`,
  );
  await expect(cluster.startWorker({ flags: ['--tls-ca', caFile] })).rejects.toThrow(
    /ERR_OPTIONS: NATS refused the login/i,
  );
  await cluster.startWorker({
    flags: ['--tls-ca', caFile, '--user', 'app', '--pass-file', join(cwd, 'pass')],
  });

  const login = { user: 'app', pass: 'open-sesame', tls: { caFile } };
  expect((await hostOn(cluster, login).run('return 1')).value).toBe(1);
  const refused = await failure(hostOn(cluster, { ...login, pass: 'wrong' }).run(''), 'ERR_OPTIONS');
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
  writeFileSync(join(cwd, 'pass'), 'wrong');
  expect((await peerward(['run', 'p', 'echo'], { cwd })).stderr).toMatch(/json:1: nats: NATS refused/);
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

test.each([
  [{ server: 'a' }, 'did you mean "servers"'],
  [{ servers: 'nats://a:b@127.0.0.1' }, 'no user or password in it'],
  [{ servers: 'tsl://127.0.0.1' }, 'nats:// or tls://'],
  [{ servers: '127.0.0.1:1,127.0.0.1:2' }, 'or a list'],
  [{ key: 'ab' }, '"hex"'],
  [{ tls: true }, 'use a tls:// URL'],
  [{ tls: { cafile: 'a' } }, 'did you mean "caFile"'],
  [{ pass: 'a' }, 'needs a user'],
])('natsPool(%j) is refused', (options, words) => {
  expect(() => natsPool({ servers: '127.0.0.1:1', key: randomBytes(32), ...options })).toThrow(words);
});

test.each([
  [{ tls: { caFile: 'missing.pem' } }, 'missing.pem'],
  [{ creds: './a.creds' }, 'the text of a .creds file'],
])('with %j a call does not wait for a worker', async (options, words) => {
  const { cluster } = await clusterWith(0);
  const host = hostOn(cluster, { ...options, waitMs: 3_600_000 });
  expect((await failure(host.run(''), 'ERR_OPTIONS')).message).toContain(words);
});

test('a worker tries each --nats, and never shows a password in one', async () => {
  const { cluster } = await clusterWith(0);
  const other = await clusterWith(0);
  await other.cluster.killBroker();
  await cluster.startWorker({ flags: ['--nats', other.cluster.servers] });
  const refusal = await cluster.startWorker({ flags: ['--nats', 'a:hunter2@127.0.0.1'] }).catch(String);
  expect(refusal).toContain('--nats must be');
  expect(refusal).not.toContain('hunter2');
});

test('a pool serves one host', async () => {
  const { cluster } = await clusterWith(1);
  const pool = natsPool({ servers: cluster.servers, key: cluster.key });
  await testHost({ pool }).run('');
  expect((await failure(testHost({ pool }).run(''), 'ERR_OPTIONS')).message).toContain('one host');
});
