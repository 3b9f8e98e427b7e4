import { once } from 'node:events';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildPeer } from 'peerward';
import { expect, onTestFinished, test } from 'vitest';
import { failure, gate, peerFile, testHost } from '../../../support/hosts.js';

const MB = 1024 * 1024;
const PATIENT = { timeoutMs: 50_000 };

/** The threads that start from now on. */
function watchThreads() {
  const threads = [];
  const note = (thread) => threads.push(thread);
  process.on('worker', note);
  onTestFinished(() => void process.off('worker', note));
  return threads;
}

/** piscina's start-up message makes a thread load a module. */
async function loadInto(thread, file) {
  const { port2: port } = new MessageChannel();
  const filename = resolve(file);
  thread.postMessage({ port, filename, name: 'default', niceIncrement: 0, atomics: 'disabled' }, [port]);
  await once(thread, 'message');
}

test('when a thread dies, its started calls fail and the rest run on a new one', async () => {
  const threads = watchThreads();
  const asked = gate();
  const answer = () => (asked.open(), gate().opened);
  const peer = await testHost({ workers: 1 }).load(peerFile('everyday.js'), {
    grants: { answer },
    limits: PATIENT,
  });
  const waiting = failure(peer.call('ask'), 'ERR_CRASHED');
  await asked.opened;
  const spinning = failure(peer.call('spin'), 'ERR_CRASHED');
  const queued = peer.call('echo', 'queued');
  await sleep(300);
  await threads[0].terminate();
  await Promise.all([waiting, spinning]);
  expect([(await queued).value, threads.length]).toEqual(['queued', 2]);
});

test('a built-in that overruns is stopped without losing the thread', async () => {
  const threads = watchThreads();
  const peer = await testHost({ workers: 1 }).load(peerFile('time-hogs.js'));
  await failure(peer.call('search', null, { timeoutMs: 200 }), 'ERR_TIMEOUT');
  expect([(await peer.call('ok')).value, threads.length]).toEqual(['ok', 1]);
});

test('a thread that does not stop by itself is replaced', async () => {
  const threads = watchThreads();
  const peer = await testHost({ workers: 1 }).load(peerFile('time-hogs.js'));
  await loadInto(threads[0], 'test/support/no-vm-timeout.js');

  await failure(peer.call('search', null, { timeoutMs: 200 }), 'ERR_TIMEOUT');
  expect([(await peer.call('ok')).value, threads.length]).toEqual(['ok', 2]);
});

test('wherever the timeout stops a thread, no call is lost or mixed up, and no grant runs twice', async () => {
  const threads = watchThreads();
  const host = testHost({ workers: 1, limits: PATIENT });
  const charged = [];
  const grants = { charge: ({ order }) => (charged.push(order), order) };
  const sourceOf = (name) =>
    `export const pay = async (input, host) => ['${name}', await host.charge(input), input.note]`;
  const names = ['first', 'second', 'third'];
  const peers = await Promise.all(names.map((name) => host.load({ source: sourceOf(name) }, { grants })));
  await loadInto(threads[0], 'test/support/early-vm-timeout.js');

  const counts = { succeeded: 0, stopped: 0 };
  let lastOrder = 0;
  async function payUntilDone() {
    while (counts.stopped < 300 || counts.succeeded < 300) {
      const order = ++lastOrder;
      // A long note goes over the port, and a short one through the ring.
      const note = 'x'.repeat(order % 10 === 0 ? 10_000 : 10);
      const outcome = await peers[order % 3].call('pay', { order, note }).catch((error) => error);
      if (outcome instanceof Error) expect(outcome.code, outcome.message).toBe('ERR_TIMEOUT');
      else expect(outcome.value).toEqual([names[order % 3], order, note]);
      counts[outcome instanceof Error ? 'stopped' : 'succeeded']++;
    }
  }
  await Promise.all(Array.from({ length: 16 }, payUntilDone));
  expect(new Set(charged).size).toBe(charged.length);
  await expect.poll(() => host.stats().parkedBytes).toBe(0);
  expect(threads).toHaveLength(1);
});

test('calls sent to a thread behind a long built-in move to a free one', async () => {
  const peer = await testHost({ workers: 2 }).load(peerFile('time-hogs.js'));
  const stop = new AbortController();
  const before = peer.call('ok');
  const stuck = peer.call('search', null, { timeoutMs: 3_600_000, signal: stop.signal });
  await Promise.all([before, ...Array.from({ length: 50 }, () => peer.call('ok'))]);
  stop.abort();
  await failure(stuck, 'ERR_ABORTED');
});

test('parked calls stay within the budget, and calls from their grants still run', async () => {
  const host = testHost({ limits: PATIENT });
  const inner = await host.load(peerFile('everyday.js'));
  const release = gate();
  let waiting = 0;
  const wait = async () => {
    waiting++;
    await release.opened;
    await inner.call('echo');
  };
  const peer = await host.load(peerFile('stateful.js'), { grants: { wait } });
  const calls = Array.from({ length: 40 }, () => peer.call('hold', { secret: 7, megabytes: 20 }));
  while (host.stats().parkedBytes <= 256 * MB) await sleep(20);
  await sleep(500);
  // Each of the two workers may park one call after the other has spent the budget.
  expect(host.stats().parkedBytes).toBeLessThan((256 + 3 * 21) * MB);
  expect(host.stats().queued).toBe(40 - waiting);
  expect(waiting).toBeLessThan(20);
  release.open();
  expect((await Promise.all(calls)).every(({ value }) => value.isIntact)).toBe(true);
});

test('a snapshot that was evicted is rebuilt, and is the same', async () => {
  const host = testHost({ workers: 1, limits: { ...PATIENT, memoryMb: 128 } });
  const peer = await host.load(peerFile('stateful.js'));
  const first = await peer.call('topLevel');
  const source = 'const ballast = new Uint8Array(1e8).fill(1); export const size = () => ballast.length';
  for (let count = 0; count < 3; count++) await host.load({ source });
  expect(await peer.call('topLevel')).toMatchObject({ value: first.value, logs: [] });
});

test('a waiting call outlives the renewal of an engine that had grown', async () => {
  const wait = () => sleep(1200);
  const peer = await testHost({ workers: 1, limits: PATIENT }).load(peerFile('stateful.js'), {
    grants: { wait },
  });
  expect((await peer.call('hold', { secret: 9, megabytes: 50 })).value).toEqual({ count: 9, isIntact: true });
  expect((await peer.call('plant')).value).toBe(1);
});

// Ten thousand loads, which take over a minute when other work shares the cores.
test('5,000 peers can be loaded, replaced and closed while calls run', { timeout: 300_000 }, async () => {
  const host = testHost({ limits: PATIENT });
  const { bundle } = await buildPeer(peerFile('everyday.js'));
  const load = (index) => host.load({ bundle }, { grants: { answer: () => index } });
  const peers = await Promise.all(Array.from({ length: 5000 }, (_, index) => load(index)));
  expect(host.stats().peers).toBe(5000);
  const answers = await Promise.all(
    peers.map(async (peer, index) => {
      const [before, replacement] = await Promise.all([peer.call('ask'), load(index + 5000), peer.close()]);
      const [after] = await Promise.all([replacement.call('ask'), replacement.close()]);
      return after.value - before.value;
    }),
  );
  expect(new Set(answers)).toEqual(new Set([5000]));
  expect(host.stats()).toMatchObject({ peers: 0, failed: 0, parkedBytes: 0 });
});
