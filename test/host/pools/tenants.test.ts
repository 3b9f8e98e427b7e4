import { describe, expect, test } from 'vitest';
import { failure, gate, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

const MB = 1024 * 1024;

/** Longer than any test, so a call that waited for a loop to end would never be answered. */
const limits = { timeoutMs: 3_600_000 };

const SPINNER = { source: 'export function spin(_, host) { host.started(); for (;;); }' };

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  /** Loads peers that each get `callsEach` endless calls, and waits until `running` of those have begun. */
  async function spin(host, { peers, callsEach, running }) {
    let started = 0;
    const grants = { started: () => void started++ };
    const loads = Array.from({ length: peers }, () => host.load(SPINNER, { isolation, grants }));
    const stop = new AbortController();
    const calls = (await Promise.all(loads)).flatMap((peer) =>
      Array.from({ length: callsEach }, () =>
        failure(peer.call('spin', 0, { signal: stop.signal }), 'ERR_ABORTED'),
      ),
    );
    await expect.poll(() => started, { timeout: 50_000 }).toBe(running);
    return { started: () => started, stop: () => (stop.abort(), Promise.all(calls)) };
  }

  test('one peer with many endless calls takes no spare worker, and a quiet peer is answered', async () => {
    const host = testHost({ workers: 1, limits });
    const quiet = await host.load(peerFile('everyday.js'), { isolation });
    const loops = await spin(host, { peers: 1, callsEach: 10, running: 1 });
    for (let count = 0; count < 20; count++) expect((await quiet.call('echo', count)).value).toBe(count);
    expect(loops.started()).toBe(1);
    await loops.stop();
  });

  test('a quiet peer is answered beside three peers that never stop', async () => {
    const host = testHost({ workers: 1, limits });
    const quiet = await host.load(peerFile('everyday.js'), { isolation });
    const loops = await spin(host, { peers: 3, callsEach: 3, running: 3 });
    expect((await quiet.call('echo', 'in time')).value).toBe('in time');
    expect(loops.started()).toBe(3);
    await loops.stop();
  });
});

test("a peer that has spent the parking budget does not keep another's calls from starting", async () => {
  const host = testHost({ limits });
  const release = gate();
  const quiet = await host.load(peerFile('everyday.js'), { grants: { answer: () => 'answered' } });
  const sleeper = await host.load(peerFile('stateful.js'), { grants: { wait: () => release.opened } });
  const calls = Array.from({ length: 12 }, () => sleeper.call('hold', { secret: 7, megabytes: 50 }));
  await expect.poll(() => host.stats().parkedBytes, { timeout: 50_000 }).toBeGreaterThan(256 * MB);
  expect((await quiet.call('ask')).value).toBe('answered');
  expect(host.stats().queued).toBeGreaterThan(0);
  release.open();
  await Promise.all(calls);
});

test.each([
  [undefined, 0],
  [10, 8],
])(
  'with snapshotMb %s, four peers of 4 MB that take turns are rebuilt %i times',
  async (snapshotMb, rebuilds) => {
    const host = testHost({ workers: 1, snapshotMb });
    const source = 'const table = new Uint8Array(4e6).fill(1); export const size = () => table.length';
    const peers = [];
    for (let count = 0; count < 4; count++) peers.push(await host.load({ source }));
    for (const peer of [...peers, ...peers]) expect((await peer.call('size')).value).toBe(4e6);
    expect(host.stats().rebuilds).toBe(rebuilds);
    expect(host.stats().evictions).toBe(snapshotMb ? 10 : 0);
    expect(Math.floor(host.stats().snapshotBytes / 4e6)).toBe(snapshotMb ? 2 : 4);
  },
);

test('a peer stays on the thread that has its snapshot, while that thread keeps up', async () => {
  const host = testHost({ workers: 2, limits });
  const source = 'for (let count = 0; count < 3e6; count++); export const echo = (value) => value';
  const peers = await Promise.all(Array.from({ length: 6 }, () => host.load({ source })));
  for (let round = 0; round < 20; round++) {
    for (const peer of peers) expect((await peer.call('echo', round)).value).toBe(round);
  }
  expect(host.stats()).toMatchObject({ workers: 2, rebuilds: 0 });
});

test('a peer whose thread is held goes on to another', async () => {
  const host = testHost({ workers: 2, limits });
  let started = 0;
  const peer = await host.load(SPINNER, { grants: { started: () => void started++ } });
  const stop = new AbortController();
  const calls = [0, 1].map(() => failure(peer.call('spin', 0, { signal: stop.signal }), 'ERR_ABORTED'));
  await expect.poll(() => started, { timeout: 50_000 }).toBe(2);
  stop.abort();
  await Promise.all(calls);
});

test('a call that has started leaves its thread when a loop takes that, and uses no grant twice', async () => {
  const host = testHost({ workers: 1, limits });
  const [asked, looping] = [gate(), gate()];
  const paid = [];
  const source = `export async function buy(_, host) {
    const id = crypto.randomUUID();
    console.log('paying');
    await host.pay(id);
    await host.wait();
    return id;
  }`;
  const grants = { pay: (id) => void paid.push(id), wait: () => (asked.open(), looping.opened) };
  const quiet = await host.load({ source }, { grants });
  const spinner = await host.load(SPINNER, { grants: { started: () => looping.open() } });
  const buying = quiet.call('buy');
  await asked.opened;
  const stop = new AbortController();
  const loop = failure(spinner.call('spin', 0, { signal: stop.signal }), 'ERR_ABORTED');
  const { value, logs } = await buying;
  expect([paid, logs.length]).toEqual([[value], 1]);
  stop.abort();
  await loop;
});
