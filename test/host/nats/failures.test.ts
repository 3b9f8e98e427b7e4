import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect, test, vi } from 'vitest';
import { failure, gate, ISOLATIONS } from '../../support/hosts.js';
import { clusterWith, hostOn, needsBroker, PEER, until } from './support.js';

needsBroker();

function runUnclosedHost({ servers, key }) {
  const args = ['test/host/nats/unclosed-host.js', servers, key.toString('hex')];
  return promisify(execFile)(process.execPath, args, { timeout: 25_000 });
}

test.each(ISOLATIONS)(
  'when a worker is killed, a call in a %s goes on elsewhere, unless it shares state and has used a grant',
  async (isolation) => {
    const { cluster, workers } = await clusterWith(1);
    const receipts = [];
    const host = hostOn(cluster, {}, { onReceipt: (receipt) => receipts.push(receipt) });
    const answered = gate();
    const ask = vi.fn(() => answered.opened);
    const peer = await host.load(PEER, { grants: { ask }, isolation });
    const napping = peer.call('nap', 1500);
    const asking = peer.call('ask').catch((error) => error);
    await until(() => ask.mock.calls.length > 0);
    await workers[0].stop();
    answered.open('once');
    const unsent = peer.call('echo', 1);
    await cluster.startWorker();
    expect(await napping).toMatchObject({ value: 'rested', logs: [{ message: 'begun' }] });
    expect((await unsent).value).toBe(1);
    expect(await asking).toMatchObject({ value: 'once' });
    expect([ask.mock.calls.length, receipts.length]).toEqual([1, 3]);
  },
);

test('a call whose worker is killed in a long turn is not taken to have run out of time', async () => {
  const { cluster, workers } = await clusterWith(1);
  const source = `export function once() {
    if (globalThis.isSlow) for (;;);
    return 'elsewhere';
  }
  export const slowDown = () => void (globalThis.isSlow = true);`;
  const peer = await hostOn(cluster).load(
    { source },
    { isolation: 'process', state: 'shared', limits: { timeoutMs: 2000 } },
  );
  await peer.call('slowDown');
  const call = peer.call('once');
  await sleep(200);
  await workers[0].stop();
  await cluster.startWorker();
  expect((await call).value).toBe('elsewhere');
});

test('a call that loses three workers is not tried on a fourth', async () => {
  const { cluster, workers } = await clusterWith(1);
  const host = hostOn(cluster);
  const spinning = failure((await host.load(PEER)).call('spin'), 'ERR_CRASHED');
  let [worker] = workers;
  for (let lost = 0; lost < 3; lost++) {
    await until(() => host.stats().workers === 1 && host.stats().queued === 0);
    await worker.stop();
    await until(() => host.stats().workers === 0);
    worker = await cluster.startWorker();
  }
  expect((await spinning).message).toContain('3 workers');
});

test('a worker that was given up and then wakes has no grant run twice', async () => {
  const { cluster, workers } = await clusterWith(1);
  const ask = vi.fn(() => 'once');
  const peer = await hostOn(cluster).load(PEER, { grants: { ask } });
  await peer.call('echo');
  workers[0].child.kill('SIGSTOP');
  const asking = peer.call('ask');
  await sleep(100);
  const second = await cluster.startWorker();
  expect((await asking).value).toBe('once');
  workers[0].child.kill('SIGCONT');
  await second.stop('SIGTERM');
  expect((await peer.call('echo', 2)).value).toBe(2);
  expect(ask).toHaveBeenCalledTimes(1);
});

test('a draining worker finishes what it has begun, and nothing is lost', async () => {
  const { cluster, workers } = await clusterWith(1);
  const { opened, open } = gate();
  const ask = vi.fn(() => opened);
  const host = hostOn(cluster);
  const peer = await host.load(PEER, { grants: { ask } });
  const asking = peer.call('ask');
  await until(() => ask.mock.calls.length > 0);
  await cluster.startWorker();
  const flood = Promise.all(Array.from({ length: 3000 }, (_, index) => peer.call('echo', index)));
  await until(() => host.stats().succeeded > 100);
  const exited = workers[0].stop('SIGTERM');
  expect((await flood).map(({ value }) => value)).toEqual([...Array(3000).keys()]);
  expect(workers[0].child.exitCode).toBeNull();
  open('late');
  expect([(await asking).value, await exited]).toEqual(['late', 0]);
});

test('a host that exited without closing does not keep a worker from draining', async () => {
  const { cluster, workers } = await clusterWith(1);
  await runUnclosedHost(cluster);
  // Far less than the 30 s for which it waits on a host that has calls there.
  expect(await Promise.race([workers[0].stop('SIGTERM'), sleep(20_000, 'still draining')])).toBe(0);
});

test('calls outlast a restart of the broker, with each effect once', async () => {
  const { cluster } = await clusterWith(2);
  const effects = [];
  const peer = await hostOn(cluster).load(PEER, { grants: { ask: (index) => (effects.push(index), index) } });
  const calls = Promise.all(Array.from({ length: 3000 }, (_, index) => peer.call('ask', index)));
  await until(() => effects.length > 200);
  await cluster.killBroker();
  await sleep(1000);
  expect(effects.length).toBeLessThan(3000);
  await cluster.startBroker();
  expect((await calls).map(({ value }) => value)).toEqual([...Array(3000).keys()]);
  expect(effects).toHaveLength(3000);
});

test('with no worker, another key or no broker, calls are refused by name, and then recover', async () => {
  const { cluster } = await clusterWith(0);
  await cluster.startWorker({ key: randomBytes(32) });
  const host = hostOn(cluster, { waitMs: 1500 });
  expect((await failure(host.load(PEER), 'ERR_BUSY')).message).toContain('with the same key');
  await cluster.startWorker();
  const peer = await host.load(PEER);
  await cluster.killBroker();
  await sleep(100);
  expect((await failure(peer.call('echo'), 'ERR_BUSY')).message).toContain(
    `NATS at ${cluster.servers} cannot be used`,
  );
  await failure(hostOn(cluster, { waitMs: 500 }).load(PEER), 'ERR_BUSY');
  await cluster.startBroker();
  await vi.waitFor(() => peer.call('echo'), 20_000);
});

test('a call that has used a grant fails when the broker stays away', async () => {
  const { cluster } = await clusterWith(1);
  const peer = await hostOn(cluster, { waitMs: 1500 }).load(PEER, {
    grants: { ask: () => cluster.killBroker() },
  });
  const { message } = await failure(peer.call('ask'), 'ERR_CRASHED');
  expect(message).toContain(`NATS at ${cluster.servers} cannot be used`);
});

test("a host's clock may be far from a worker's", async () => {
  const { cluster } = await clusterWith(1);
  const host = hostOn(cluster);
  const real = Date.now;
  for (const skew of [-1e10, 1e10]) {
    using clock = vi.spyOn(Date, 'now').mockImplementation(() => real() + skew);
    const { value } = await host.run('await new Promise((done) => setTimeout(done, 5)); return Date.now()');
    expect(Math.abs(value - clock())).toBeLessThan(60_000);
    await failure(host.run('for (;;);', { limits: { timeoutMs: 50 } }), 'ERR_TIMEOUT');
  }
});

test('an abort frees the worker', async () => {
  const { cluster } = await clusterWith(1);
  const peer = await hostOn(cluster).load(PEER, { limits: { timeoutMs: 3_600_000 } });
  await failure(peer.call('spin', null, { signal: AbortSignal.timeout(300) }), 'ERR_ABORTED');
  expect((await peer.call('echo', 1)).value).toBe(1);
});

test('an idle host lets Node exit, with the broker up or gone', async () => {
  const { cluster } = await clusterWith(1);
  expect((await runUnclosedHost(cluster)).stdout).toBe('42\n');
  await cluster.killBroker();
  expect((await runUnclosedHost(cluster)).stdout).toBe('ERR_BUSY\n');
});
