import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { failure, gate, peerFile, testHost } from '../../support/hosts.js';

const stateful = (options = {}, host = testHost({ workers: 1 })) =>
  host.load(peerFile('stateful.js'), options);

test('nothing that one call wrote is visible to the next', async () => {
  const peer = await stateful();
  for (let round = 0; round < 50; round++) {
    expect((await peer.call('plant', 'secret')).value).toBe(1);
    expect(await peer.call('search')).toMatchObject({ value: [null, null, null, 0], logs: [] });
  }
});

test('every worker arrives at the same top level', async () => {
  const host = testHost({ workers: 3 });
  const peer = await stateful({}, host);
  const seen = new Set();
  let roundsOnAllWorkers = 0;
  while (roundsOnAllWorkers < 3) {
    const results = await Promise.all(Array.from({ length: 300 }, () => peer.call('topLevel')));
    for (const { value } of results) seen.add(JSON.stringify(value));
    // Each of the two later threads has then run the top level, for a call.
    if (host.stats().rebuilds >= 2) roundsOnAllWorkers++;
  }
  expect(seen.size).toBe(1);
});

test('Math.random differs from call to call', async () => {
  const peer = await stateful();
  const results = await Promise.all(Array.from({ length: 200 }, () => peer.call('random')));
  expect(new Set(results.flatMap(({ value }) => value)).size).toBe(400);
});

test('the clock is UTC, and moves only when a grant or a timer answers', async () => {
  const peer = await stateful({ grants: { wait: () => sleep(25) } });
  const calledAt = Date.now();
  const { value } = await peer.call('clock');
  expect(value.before).toBeGreaterThanOrEqual(calledAt);
  expect(value.afterWork).toBe(value.before);
  expect(value.afterGrant - value.before).toBeGreaterThanOrEqual(20);
  expect(value.afterTimer - value.afterGrant).toBeGreaterThanOrEqual(30);
  expect(value.offset).toBe(0);
});

test('calls that wait on one worker each get their own memory back', async () => {
  const host = testHost({ workers: 1 });
  const [allWaiting, release] = [gate(), gate()];
  let waiting = 0;
  const wait = () => {
    if (++waiting === 20) allWaiting.open();
    return release.opened;
  };
  const peer = await stateful({ grants: { wait } }, host);
  const secrets = Array.from({ length: 20 }, (_, index) => index + 1);
  const calls = secrets.map((secret) => peer.call('hold', { secret, megabytes: 1 + (secret % 3) }));
  await allWaiting.opened;
  expect(host.stats().parkedBytes).toBeGreaterThan(19 * 1024 * 1024);
  release.open();
  expect((await Promise.all(calls)).map(({ value }) => value)).toEqual(
    secrets.map((count) => ({ count, isIntact: true })),
  );
  expect(host.stats().parkedBytes).toBe(0);
});

test('memory that one call used is there for the next, and each peer has its own limit', async () => {
  const host = testHost({ workers: 1 });
  const large = await stateful({ limits: { memoryMb: 40 } }, host);
  const small = await stateful({ limits: { memoryMb: 8 } }, host);
  for (let round = 0; round < 10; round++) {
    expect((await large.call('allocate', 30)).value).toBe(30 * 1024 * 1024);
    await failure(small.call('allocate', 30), 'ERR_MEMORY');
  }
});
