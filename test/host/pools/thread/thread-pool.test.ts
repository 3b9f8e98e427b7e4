import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildPeer } from 'peerward';
import { methods } from 'peerward/grants';
import { openLedger, replay } from 'peerward/receipts';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { failure, gate, peerFile, testHost } from '../../../support/hosts.js';
import { folderWith } from '../../cli/support.js';
import { key } from '../../receipts/support.js';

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

/** What a thread's engine does from now on: `started` for each new one, and `compiled` for each top level. */
async function watchEngine(thread) {
  const events = [];
  const channel = new BroadcastChannel(`engine of thread ${thread.threadId}`);
  channel.onmessage = ({ data }) => events.push(data);
  onTestFinished(() => channel.close());
  await loadInto(thread, 'test/support/report-engine.js');
  return events;
}

describe('when a thread dies', () => {
  const source = `export async function pay(orders, host) {
    const receipts = [];
    for (const order of orders) {
      const key = crypto.randomUUID();
      console.log('paying', order);
      receipts.push([key, await host.charge({ order, key, at: Date.now(), chance: Math.random() })]);
      await new Promise((resolve) => setTimeout(resolve, 1));
    }
    return receipts;
  }`;

  /** The grant kills the call's thread when it is asked to charge the order `kill`. */
  async function setUp({ answer = ({ key }) => key, ...hostOptions } = {}) {
    const threads = watchThreads();
    const charged = [];
    async function charge(request) {
      charged.push(request.order);
      if (request.order === 'kill') await threads.at(-1).terminate();
      return answer(request);
    }
    const host = testHost({ workers: 1, limits: PATIENT, ...hostOptions });
    return { host, charged, threads, peer: await host.load({ source }, { grants: { charge } }) };
  }

  test('a call goes on from its log, with no grant run and no line logged twice', async () => {
    const { host, peer, charged, threads } = await setUp();
    const orders = ['a', 'kill', 'b', 'kill', 'c'];
    const { value, logs, receipt } = await peer.call('pay', orders);
    expect([charged, threads.length, receipt.grants.length]).toEqual([orders, 3, 5]);
    expect(logs.map(({ message }) => message)).toEqual(orders.map((order) => `paying ${order}`));
    expect(value.filter(([key, echoed]) => key === echoed)).toHaveLength(5);
    expect(host.stats()).toMatchObject({ succeeded: 1, failed: 0, queued: 0, running: 0 });
  });

  test('a rebuilt call is recorded once, and replays', async () => {
    const dir = join(folderWith(), 'ledger');
    const { peer } = await setUp({ ledger: await openLedger(dir, { key, record: 'all' }) });
    const { receipt } = await peer.call('pay', ['a', 'kill', 'b']);
    expect(await replay(receipt.id, { ledger: dir })).toMatchObject({ verdict: 'same' });
  });

  test('a callback goes on with its handle and its async context, and is not invoked again', async () => {
    const threads = watchThreads();
    const storage = new AsyncLocalStorage();
    const seen = [];
    const tx = methods({ note: (row) => seen.push([row, storage.getStore()]) }, ['note']);
    const grants = {
      within: (work) => storage.run('open', work, tx),
      kill: () => threads.at(-1).terminate(),
    };
    const script = `return host.within(async (tx) => { await tx.note(1); await host.kill(); return tx.note(2); });`;
    const { value } = await testHost({ workers: 1, limits: PATIENT }).run(script, {
      grants,
      values: 'structured',
    });
    expect([value, seen.join(' '), threads.length]).toEqual([2, '1,open 2,open', 2]);
  });

  test('a call that loses three threads fails', async () => {
    const { peer, charged } = await setUp();
    const { message } = await failure(peer.call('pay', ['kill', 'kill', 'kill', 'a']), 'ERR_CRASHED');
    expect([message, charged]).toEqual([expect.stringContaining('3 workers'), ['kill', 'kill', 'kill']]);
  });

  test('a call whose log has passed 16 MiB fails', async () => {
    const { peer, charged } = await setUp({ answer: () => 'x'.repeat(MB - 100) });
    const orders = [...Array(17).fill('a'), 'kill'];
    expect((await failure(peer.call('pay', orders), 'ERR_CRASHED')).message).toContain(
      'results were too large',
    );
    expect(charged).toEqual(orders);
  });

  test('a call that was in mid-turn runs again, and so do those queued behind it', async () => {
    const threads = watchThreads();
    let uses = 0;
    const kill = () => (uses++, threads[0].terminate());
    const busy = `export async function work(_, host) { host.kill(); for (let i = 0; i < 1e7; i++); return "done" }
      export const echo = (input) => input;`;
    const peer = await testHost({ workers: 1, limits: PATIENT }).load({ source: busy }, { grants: { kill } });
    const results = await Promise.all([peer.call('work'), peer.call('echo', 'queued')]);
    expect([results.map(({ value }) => value), uses, threads.length]).toEqual([['done', 'queued'], 1, 2]);
  });
});

test('a built-in that overruns is stopped without losing the thread', async () => {
  const threads = watchThreads();
  const peer = await testHost({ workers: 1 }).load(peerFile('time-hogs.js'));
  await failure(peer.call('search', null, { timeoutMs: 200 }), 'ERR_TIMEOUT');
  expect([(await peer.call('ok')).value, threads.length]).toEqual(['ok', 1]);
});

test('a thread that does not stop by itself is replaced, and only the call to blame fails', async () => {
  const threads = watchThreads();
  const host = testHost({ workers: 1, limits: PATIENT });
  const peer = await host.load({ source: 'export const stick = () => (0.5).toString(35), ok = () => "ok"' });
  const [asked, answered] = [gate(), gate()];
  const answer = () => (asked.open(), answered.opened);
  const waiting = (await host.load(peerFile('everyday.js'), { grants: { answer } })).call('ask');
  await asked.opened;
  await loadInto(threads[0], 'test/support/stuck-built-in.js');

  await failure(peer.call('stick', null, { timeoutMs: 200 }), 'ERR_TIMEOUT');
  expect([(await peer.call('ok')).value, threads.length]).toEqual(['ok', 2]);
  answered.open('kept');
  expect((await waiting).value).toBe('kept');
});

test('a loop with a very long body is stopped without losing the thread', async () => {
  const threads = watchThreads();
  const source = `export function spin(n = 0) { for (;;) { ${'n = n * 3 % 7;'.repeat(50_000)} } }`;
  const peer = await testHost({ workers: 1, limits: PATIENT }).load({ source });
  const error = await failure(peer.call('spin', 1, { limits: { cpuMs: 100 } }), 'ERR_TIMEOUT');
  expect([error.cause.stack, threads.length]).toEqual([expect.stringContaining('at spin'), 1]);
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
  await expect.poll(() => host.stats().queued + waiting).toBe(40);
  // Each of the two workers may park one call after the other has spent the budget.
  expect(host.stats().parkedBytes).toBeLessThan((256 + 3 * 21) * MB);
  expect(host.stats().queued).toBe(40 - waiting);
  expect(waiting).toBeLessThan(20);
  release.open();
  expect((await Promise.all(calls)).every(({ value }) => value.isIntact)).toBe(true);
});

test('a snapshot that was evicted is rebuilt, and is the same', async () => {
  const threads = watchThreads();
  const host = testHost({ workers: 1, snapshotMb: 256, limits: { ...PATIENT, memoryMb: 128 } });
  const peer = await host.load(peerFile('stateful.js'));
  const first = await peer.call('topLevel');
  const source = 'const ballast = new Uint8Array(1e8).fill(1); export const size = () => ballast.length';
  const events = await watchEngine(threads[0]);
  await peer.call('topLevel');
  for (let count = 0; count < 3; count++) await host.load({ source });
  expect(await peer.call('topLevel')).toMatchObject({ value: first.value, logs: [] });
  // Three loads, and then the evicted peer's top level once more.
  await expect.poll(() => events).toEqual(Array(4).fill('compiled'));
});

test('a waiting call outlives the renewal of an engine that had grown', async () => {
  const threads = watchThreads();
  const wait = () => vi.waitUntil(() => events.includes('started') && host.stats().parkedBytes > 0, 30_000);
  const host = testHost({ workers: 1, limits: PATIENT });
  const peer = await host.load(peerFile('stateful.js'), { grants: { wait } });
  const events = await watchEngine(threads[0]);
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
