import { AsyncLocalStorage } from 'node:async_hooks';
import { tracingChannel } from 'node:diagnostics_channel';
import { getEventListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { failure, gate, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

const PATIENT = { timeoutMs: 50_000 };

describe.each(ISOLATIONS)('the life of a call in a %s', (isolation) => {
  const everyday = (options = {}, host = testHost()) =>
    host.load(peerFile('everyday.js'), { isolation, ...options });

  describe('aborting', () => {
    test('before the call runs nothing', async () => {
      const peer = await everyday({ grants: { answer: () => expect.fail('the peer ran') } });
      const error = await failure(peer.call('ask', 1, { signal: AbortSignal.abort('why') }), 'ERR_ABORTED');
      expect([error.cause, error.receipt.grants]).toEqual(['why', []]);
    });

    test('queued calls leaves the others, and no listener', async () => {
      const asked = [];
      const peer = await everyday({ grants: { answer: (input) => (asked.push(input), input) } });
      const [doomed, spared] = [new AbortController(), new AbortController()];
      const calls = Array.from({ length: 100 }, (_, index) =>
        peer.call('ask', index, { signal: (index % 2 ? doomed : spared).signal }),
      );
      doomed.abort();
      const outcomes = await Promise.allSettled(calls);
      expect(outcomes.map((outcome) => outcome.value?.value ?? outcome.reason.code)).toEqual(
        calls.map((_, index) => (index % 2 ? 'ERR_ABORTED' : index)),
      );
      expect(asked.filter((index) => index % 2)).toEqual([]);
      expect([doomed, spared].flatMap(({ signal }) => getEventListeners(signal, 'abort'))).toEqual([]);
    });

    test("a waiting call fires its grant's signal, and a late answer touches nothing", async () => {
      const [asked, late] = [gate(), gate()];
      const answer = (input, { signal }) => (input === 'slow' ? (asked.open(signal), late.opened) : input);
      const peer = await everyday({ grants: { answer } });
      const controller = new AbortController();
      const call = peer.call('ask', 'slow', { signal: controller.signal });
      const signal = await asked.opened;
      controller.abort();
      expect(signal.aborted).toBe(true);
      const { receipt } = await failure(call, 'ERR_ABORTED');
      const recorded = structuredClone(receipt);
      const next = peer.call('ask', 'next');
      late.open('stale');
      expect((await next).value).toBe('next');
      expect(receipt).toEqual(recorded);
    });

    test('a spinning call frees its worker', async () => {
      const peer = await everyday({ limits: { timeoutMs: 3_600_000 } }, testHost({ workers: 1 }));
      const spinning = peer.call('spin', null, { signal: AbortSignal.timeout(100) });
      const next = peer.call('echo', 'next');
      await failure(spinning, 'ERR_ABORTED');
      expect((await next).value).toBe('next');
    });
  });

  test('nothing that a call started runs after it', async () => {
    const source = `export function start(_, host) {
      setTimeout(() => host.answer('timer'), 5);
      Promise.race([host.answer('first').then(() => host.answer('loose')), 'now']);
    }
    export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));`;
    const asked = [];
    const peer = await testHost().load(
      { source },
      { isolation, grants: { answer: (input) => asked.push(input) } },
    );
    await peer.call('start');
    expect((await peer.call('sleep', 100)).receipt.grants).toEqual([]);
    expect(asked).toEqual(['first']);
  });

  describe('the queue', () => {
    test("refuses at once when it is full, but not another peer's share", async () => {
      const host = testHost({ maxQueue: 10 });
      const [greedy, modest] = [await everyday({}, host), await everyday({}, host)];
      const queued = Array.from({ length: 10 }, () => greedy.call('echo'));
      const other = modest.call('echo');
      expect((await failure(greedy.call('echo'), 'ERR_BUSY')).message).toContain('maxQueue');
      expect(host.stats()).toMatchObject({ queued: 11, succeeded: 0 });
      await Promise.all([...queued, other]);
      await greedy.call('echo');
    });

    test('is bounded in bytes', async () => {
      const held = gate();
      const peer = await everyday(
        { profile: 'artifact_reader', limits: PATIENT },
        testHost({ admit: () => held.opened }),
      );
      const input = 'x'.repeat(60_000_000);
      const queued = Array.from({ length: 4 }, () => failure(peer.call('echo', input), 'ERR_DENIED'));
      await failure(peer.call('echo', input), 'ERR_BUSY');
      held.open(false);
      await Promise.all(queued);
    });

    test('does not charge a call for the time that it waits for a worker', async () => {
      const peer = await everyday({ limits: { timeoutMs: 300 } }, testHost({ workers: 1 }));
      const spinners = Array.from({ length: 3 }, () => failure(peer.call('spin'), 'ERR_TIMEOUT'));
      expect((await peer.call('echo')).receipt.queueMs).toBeGreaterThan(800);
      await Promise.all(spinners);
    });

    test('does not charge a call for an application that was busy', async () => {
      const peer = await everyday({ limits: { timeoutMs: 500 } });
      const call = peer.call('echo', 1);
      await new Promise(setImmediate);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 800);
      expect((await call).value).toBe(1);
    });
  });

  describe('fairness', () => {
    test("one peer's spinners delay another by one of them at most", async () => {
      const host = testHost({ workers: 1 });
      const [hog, quick] = [await everyday({ limits: { timeoutMs: 400 } }, host), await everyday({}, host)];
      const stop = new AbortController();
      const spinners = Array.from({ length: 50 }, () =>
        hog.call('spin', null, { signal: stop.signal }).catch(() => {}),
      );
      await sleep(50);
      for (let round = 0; round < 3; round++) {
        const before = host.stats().failed;
        await quick.call('echo');
        expect(host.stats().failed - before).toBeLessThanOrEqual(1);
      }
      stop.abort();
      await Promise.all(spinners);
    });

    test("one peer's backlog does not hold back another", async () => {
      const host = testHost({ workers: 1 });
      const [busy, quick] = [await everyday({}, host), await everyday({}, host)];
      // A call in a process costs about 50 times as much.
      const length = isolation === 'thread' ? 20_000 : 600;
      const backlog = Array.from({ length }, () => busy.call('echo'));
      await quick.call('echo');
      expect(host.stats().succeeded).toBeLessThan(length / 2);
      await Promise.all(backlog);
    });

    test('a spinner holds back no answer that was finished before it', async () => {
      const peer = await everyday({ limits: { timeoutMs: 3_600_000 } }, testHost({ workers: 1 }));
      const stop = new AbortController();
      const before = peer.call('echo', 'before');
      const spinning = peer.call('spin', null, { signal: stop.signal });
      expect((await before).value).toBe('before');
      stop.abort();
      await failure(spinning, 'ERR_ABORTED');
    });
  });

  test('1,000 calls can wait on grants at once, on two workers', async () => {
    const allWaiting = gate();
    let waiting = 0;
    const answer = async (input) => {
      if (++waiting === 1000) allWaiting.open();
      await allWaiting.opened;
      return input;
    };
    const peer = await everyday({ grants: { answer }, limits: PATIENT });
    const inputs = Array.from({ length: 1000 }, (_, index) => index);
    expect(
      (await Promise.all(inputs.map((input) => peer.call('ask', input)))).map(({ value }) => value),
    ).toEqual(inputs);
  });

  test('a grant may call the same peer, on one worker', async () => {
    const answer = async (depth) => (depth === 0 ? 0 : 1 + (await peer.call('ask', depth - 1)).value);
    const peer = await everyday({ grants: { answer }, limits: PATIENT }, testHost({ workers: 1 }));
    expect((await peer.call('ask', 20)).value).toBe(20);
  });

  test('a peer and a grant that call each other for ever are stopped', async () => {
    const host = testHost();
    const peer = await everyday({ grants: { answer: () => peer.call('ask') }, limits: PATIENT }, host);
    expect((await failure(peer.call('ask'), 'ERR_THROWN')).cause.code).toBe('ERR_THROWN');
    expect(host.stats()).toMatchObject({ running: 0, failed: 102 });
  });

  test("a running call's grants can still call peers and run scripts while the host closes", async () => {
    const host = testHost({ limits: PATIENT });
    const other = await everyday({}, host);
    const answer = async () => [(await other.call('echo', 1)).value, (await host.run('return 2')).value];
    const running = (await everyday({ grants: { answer } }, host)).call('ask');
    const closed = host.close();
    await failure(other.call('echo'), 'ERR_CLOSED');
    expect((await running).value).toEqual([1, 2]);
    await closed;
    expect(host.stats()).toMatchObject({ peers: 0, workers: 0 });
  });

  test("the caller's async context reaches admit, grants and onReceipt", async () => {
    const storage = new AsyncLocalStorage();
    const seen = [];
    const note = (tags) => seen.push(tags.request === storage.getStore()) > 0;
    const host = testHost({ admit: ({ tags }) => note(tags), onReceipt: ({ tags }) => note(tags) });
    const peer = await everyday({ grants: { answer: () => storage.getStore() } }, host);
    const requests = ['a', 'b', 'c'];
    const calls = requests.map((request) =>
      storage.run(request, () => peer.call('ask', null, { tags: { request } })),
    );
    expect((await Promise.all(calls)).map(({ value }) => value)).toEqual(requests);
    expect(seen).toEqual(Array(6).fill(true));
  });

  test('calls are published on the tracing channel, without their input', async () => {
    const peer = await everyday();
    const events = [];
    const handlers = {
      start: (trace) => events.push(structuredClone(trace)),
      asyncEnd: ({ result, error }) => events.push((result ?? error).receipt.status),
    };
    const channel = tracingChannel('peerward.call');
    channel.subscribe(handlers);
    onTestFinished(() => void channel.unsubscribe(handlers));
    await peer.call('echo', 'private', { tags: { a: 'b' } });
    await failure(peer.call('fail'), 'ERR_THROWN');
    const identity = { name: 'everyday', digest: peer.digest };
    expect(events).toEqual([
      { peer: identity, operation: 'echo', tags: { a: 'b' } },
      'succeeded',
      { peer: identity, operation: 'fail', tags: {} },
      'failed',
    ]);
  });
});
