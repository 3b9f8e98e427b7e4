import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '@nats-io/transport-node';
import { natsPool } from 'peerward/nats';
import { replayAll } from 'peerward/receipts';
import { expect, onTestFinished, test, vi } from 'vitest';
import { failure } from '../../support/hosts.js';
import { needs } from '../../support/requirements.js';
import { folderWith, peerward } from '../cli/support.js';
import { all, withLedger } from '../receipts/support.js';
import { clusterWith, hostOn, needsBroker, PEER, until } from './support.js';

needsBroker();

async function bystanderOn({ servers }) {
  const connection = await connect({ servers, noEcho: true });
  onTestFinished(() => connection.close());
  const seen = [];
  connection.subscribe('>', {
    callback: (_, { subject, data }) => seen.push({ subject, data: Buffer.from(data) }),
  });
  await connection.flush();
  return { connection, seen };
}

test('whoever else is on the broker can read nothing, and has nothing run by playing it again or altering it', async () => {
  const { cluster } = await clusterWith(2);
  const { connection, seen } = await bystanderOn(cluster);
  const ask = vi.fn(() => 'a private answer');
  const host = hostOn(cluster);
  const peer = await host.load(PEER, { grants: { ask } });
  await until(() => host.stats().workers === 2);
  await peer.call('ask', 'a private input');
  await connection.flush();
  const captured = seen.splice(0);
  expect(captured.length).toBeGreaterThan(8);
  expect(Buffer.concat(captured.map(({ data }) => data)).toString('latin1')).not.toMatch(
    /private|export|leanctx/,
  );

  const subjects = new Set(captured.map(({ subject }) => subject));
  async function playEverywhere() {
    seen.length = 0;
    for (const { data } of captured) {
      const altered = Buffer.from(data);
      altered[altered.length - 20] ^= 1;
      for (const subject of subjects)
        for (const bytes of [data, altered, randomBytes(40)]) connection.publish(subject, bytes);
    }
    await sleep(1500);
    // A beat has 71 bytes. An answer, a grant's request or a wish for a bundle has far more than a note of free slots.
    return seen.filter(({ subject, data }) => !subject.endsWith('.door') && data.length > 100);
  }
  expect(await playEverywhere()).toEqual([]);
  expect((await peer.call('echo', 1)).value).toBe(1);
  await host.close();
  await sleep(200);
  expect(await playEverywhere()).toEqual([]);
  expect(ask).toHaveBeenCalledTimes(1);
});

test('a worker fetches a bundle once, for all hosts', async () => {
  const { cluster } = await clusterWith(1);
  const { connection, seen } = await bystanderOn(cluster);
  const source = `export const text = () => '${'x'.repeat(200_000)}'.length`;
  const bytesFor = async () => {
    await (await hostOn(cluster).load({ source })).call('text');
    await connection.flush();
    return seen.splice(0).reduce((sum, { data }) => sum + data.length, 0);
  };
  expect(await bytesFor()).toBeGreaterThan(200_000);
  expect(await bytesFor()).toBeLessThan(20_000);
});

test("messages are split to the server's max_payload, up to a profile's ceiling", async () => {
  const { cluster } = await clusterWith(1, 'max_payload: 16KB');
  const peer = await hostOn(cluster).load(PEER, { profile: 'artifact_reader', limits: { memoryMb: 512 } });
  const text = randomBytes(1_000_000).toString('hex');
  expect((await peer.call('echo', text)).value === text).toBe(true);
  expect((await peer.call('size', 'x'.repeat(61_677_614))).value).toBe(61_677_614);
});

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

test('what a worker ran is recorded on the host, and replays there', async () => {
  const { cluster } = await clusterWith(1);
  const { dir, host } = await withLedger(
    { record: 'all' },
    { pool: natsPool({ servers: cluster.servers, key: cluster.key }) },
  );
  const script = 'await host.fail().catch((error) => console.log(error.message)); return Math.random()';
  await host.run(script, { grants: { fail: () => Promise.reject(new Error('\ud800')) } });
  expect(await all(replayAll({ ledger: dir }))).toMatchObject([{ verdict: 'same' }]);
});

test('bad options are refused by name', () => {
  const key = randomBytes(32);
  expect(() => natsPool({ server: 'a', key })).toThrow('did you mean "servers"');
  expect(() => natsPool({ servers: 'nats://a:hunter2@127.0.0.1', key })).toThrow(/no user or password in it/);
  expect(() => natsPool({ servers: '127.0.0.1', key: 'ab' })).toThrow('32 bytes');
});
