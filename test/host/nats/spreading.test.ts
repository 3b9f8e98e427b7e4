import { expect, test } from 'vitest';
import { failure, gate, ISOLATIONS } from '../../support/hosts.js';
import { clusterWith, hostOn, needsBroker, PEER, until } from './support.js';

needsBroker();

test.each(ISOLATIONS)(
  "with peers in a %s, a busy worker sits on no call while another is free, also when the load is another host's",
  async (isolation) => {
    const { cluster } = await clusterWith(2);
    const [first, second] = [hostOn(cluster), hostOn(cluster)];
    const limits = { timeoutMs: 3_600_000 };
    const [own, other] = await Promise.all(
      [first, second].map((host) => host.load(PEER, { isolation, limits })),
    );
    await until(() => first.stats().workers + second.stats().workers === 4);
    const many = (peer) => Promise.all(Array.from({ length: 500 }, () => peer.call('echo')));
    await Promise.all([many(own), many(other)]);
    const controller = new AbortController();
    const spinning = failure(own.call('spin', null, { signal: controller.signal }), 'ERR_ABORTED');
    expect((await Promise.all([many(own), many(other)])).flat()).toHaveLength(1000);
    controller.abort();
    await spinning;
  },
);

test('every worker arrives at the same top level, and every call starts from it', async () => {
  const { cluster, workers } = await clusterWith(1);
  const source = `await new Promise((done) => setTimeout(done, 5));
    const state = { random: Math.random(), now: Date.now(), calls: 0 };
    export const next = () => (state.calls++, state);`;
  const peer = await hostOn(cluster).load({ source });
  const { value } = await peer.call('next');
  await cluster.startWorker();
  await workers[0].stop('SIGTERM');
  expect([(await peer.call('next')).value, (await peer.call('next')).value]).toEqual([value, value]);
});

test('a worker that joins takes the calls for which another has no memory', async () => {
  const { cluster } = await clusterWith(1);
  const source = `export async function hold(_, host) {
    const held = new Uint8Array(40e6).fill(1);
    await host.wait();
    return held.length;
  }`;
  const { opened, open } = gate();
  let waiting = 0;
  const peer = await hostOn(cluster).load({ source }, { grants: { wait: () => (waiting++, opened) } });
  const calls = Promise.all(Array.from({ length: 11 }, () => peer.call('hold')));
  await until(() => waiting >= 6);
  await cluster.startWorker();
  await until(() => waiting === 11);
  open();
  expect(await calls).toHaveLength(11);
});
