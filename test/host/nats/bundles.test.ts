import { buildPeer } from 'peerward';
import { natsPool } from 'peerward/nats';
import { expect, test, vi } from 'vitest';
import { failure, testHost } from '../../support/hosts.js';
import { bystanderOn, clusterWith, hostOn, needsBroker, PEER } from './support.js';

needsBroker();

const sourceOf = (letter, length) => ({ source: `export const text = () => '${letter.repeat(length)}'` });

test('a worker fetches a bundle once, for all loads and hosts', async () => {
  const { cluster } = await clusterWith(1);
  const { bytesSeen } = await bystanderOn(cluster);
  const { bundle } = await buildPeer(sourceOf('x', 200_000));
  const loadSeveral = (host) => Promise.all([1, 2, 3].map(() => host.load({ bundle })));
  await loadSeveral(hostOn(cluster));
  expect((await bytesSeen()) / bundle.length).toBeCloseTo(1, 1);
  await loadSeveral(hostOn(cluster));
  expect(await bytesSeen()).toBeLessThan(20_000);
});

test('its cache is bounded, and keeps what was used last', async () => {
  const { cluster } = await clusterWith(1);
  const { bytesSeen } = await bystanderOn(cluster);
  const host = hostOn(cluster);
  const length = 7_000_000;
  async function isFetched(letter) {
    await (await host.load(sourceOf(letter, length))).close();
    return (await bytesSeen()) > length;
  }
  for (const letter of 'abcdefghij') expect(await isFetched(letter)).toBe(true);
  expect([await isFetched('j'), await isFetched('a')]).toEqual([false, true]);
});

test('it refuses a bundle that is not what its digest says, and keeps it from other hosts', async () => {
  const { cluster, workers } = await clusterWith(1);
  const pool = natsPool({ servers: cluster.servers, key: cluster.key });
  const open = pool.open.bind(pool);
  pool.open = (source) => {
    const originOf = source.originOf.bind(source);
    vi.spyOn(source, 'originOf').mockImplementation((run) => {
      const { bundle, isolation } = originOf(run);
      return { bundle: bundle.replace('rested', 'forged'), isolation };
    });
    open(source);
  };
  expect((await failure(testHost({ pool }).load(PEER), 'ERR_CRASHED')).message).toContain('digest');
  expect(workers[0].output()).toContain('does not have its digest');
  expect((await (await hostOn(cluster).load(PEER)).call('nap', 1)).value).toBe('rested');
});
