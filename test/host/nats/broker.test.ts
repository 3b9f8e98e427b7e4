import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { natsPool } from 'peerward/nats';
import { replayAll } from 'peerward/receipts';
import { expect, test, vi } from 'vitest';
import { all, withLedger } from '../receipts/support.js';
import { bystanderOn, clusterWith, hostOn, needsBroker, PEER, until } from './support.js';

needsBroker();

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

test("messages are split to the server's max_payload, up to a profile's ceiling", async () => {
  const { cluster } = await clusterWith(1, 'max_payload: 16KB');
  const peer = await hostOn(cluster).load(PEER, { profile: 'artifact_reader', limits: { memoryMb: 512 } });
  const text = randomBytes(1_000_000).toString('hex');
  expect((await peer.call('echo', text)).value === text).toBe(true);
  expect((await peer.call('size', 'x'.repeat(61_677_614))).value).toBe(61_677_614);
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

test('a worker that the server drops as a slow consumer still gets what was sent to it', async () => {
  const { cluster, workers } = await clusterWith(1, 'max_pending: 4MB');
  const { connection, seen } = await bystanderOn(cluster);
  async function ask() {
    workers[0].child.kill('SIGSTOP');
    const { subject } = seen.find((message) => message.subject.endsWith('.workers.door'));
    for (let sent = 0; sent < 200 && !/slow consumer/i.test(cluster.broker.output()); sent++) {
      connection.publish(subject, new Uint8Array(1_000_000));
      await connection.flush();
    }
    setTimeout(() => workers[0].child.kill('SIGCONT'), 50);
    return 'sent while it was cut off';
  }
  const peer = await hostOn(cluster).load(PEER, { grants: { ask } });
  expect((await peer.call('ask')).value).toBe('sent while it was cut off');
  expect(cluster.broker.output()).toMatch(/slow consumer/i);
});

test('more answers than fit in one message may arrive at once', async () => {
  const { cluster } = await clusterWith(1);
  const answer = 'x'.repeat(1_000_000);
  const peer = await hostOn(cluster).load(PEER, { grants: { ask: () => answer }, limits: { memoryMb: 512 } });
  expect((await peer.call('gather', 300)).value).toBe(300);
});

test("the manual's example runs", async () => {
  const { cluster } = await clusterWith(1);
  const code = /^```js\n(.*?)^```$/ms
    .exec(readFileSync('docs/reference/nats.md', 'utf8'))[1]
    .replace('nats://127.0.0.1:4222', cluster.servers)
    .replace("'cluster.key'", JSON.stringify(cluster.keyFile()));
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', code]);
  expect(stdout).toBe('42\n');
});
