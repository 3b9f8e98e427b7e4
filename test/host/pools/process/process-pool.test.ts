import { buildPeer } from 'peerward';
import { describe, expect, test, vi } from 'vitest';
import { failure, gate, peerFile, testHost } from '../../../support/hosts.js';
import { isolation } from './support.js';

const { bundle } = await buildPeer(peerFile('shared-module.js'));

/** `heard` is what its grant was given. A call's `context` is the grant's answer. */
async function load(host = testHost()) {
  const heard = [];
  const answer = (input, { context }) => (heard.push(input), context?.());
  const peer = await host.load(
    { bundle },
    { isolation, state: 'shared', grants: { answer }, limits: { timeoutMs: 50_000 } },
  );
  const valueOf = async (...call) => (await peer.call(...call)).value;
  const hears = (input) => vi.waitFor(() => expect(heard).toContain(input), { timeout: 45_000, interval: 1 });
  return { peer, heard, valueOf, hears };
}

describe('stopping a call', () => {
  test('that spins fails the started calls, and moves the others to an identical module', async () => {
    const { peer, valueOf, hears } = await load();
    const born = await valueOf('birth');
    const waiting = failure(peer.call('ask', 'first', { context: () => gate().opened }), 'ERR_CRASHED');
    await hears('first');

    const before = valueOf('next');
    const spinning = failure(peer.call('spin', null, { timeoutMs: 100 }), 'ERR_TIMEOUT');
    const after = [valueOf('next'), valueOf('next'), valueOf('birth', null, { timeoutMs: 100 })];
    expect(await before).toBe(1);
    expect(await spinning).toMatchObject({
      logs: [{ message: 'spinning' }],
      receipt: { grants: [{ name: 'answer' }] },
    });
    expect((await waiting).message).toContain('killed to stop another of its calls');
    expect(await Promise.all(after)).toEqual([1, 2, born]);
  });

  test('that waits, or has not started, kills nothing', async () => {
    const { peer, heard, valueOf, hears } = await load();
    const controller = new AbortController();
    const { signal } = controller;
    await valueOf('next');
    const waiting = failure(
      peer.call('ask', 'first', { signal, context: () => gate().opened }),
      'ERR_ABORTED',
    );
    await hears('first');

    // Sent together, so the second is in the child when the first aborts it.
    const working = valueOf('work', 2e8, { context: () => controller.abort() });
    await Promise.all([waiting, failure(peer.call('spin', null, { signal }), 'ERR_ABORTED'), working]);
    expect([await valueOf('next'), heard]).toEqual([2, ['first', 'working']]);
  });
});

describe('calls that share a module', () => {
  test.each([0, 5])(
    'one that another settles goes on, with a timer of %i ms, and keeps its logs',
    async (ms) => {
      const { peer, hears } = await load();
      const waiting = peer.call('awaitRelease', ms);
      await hears('waiting');
      await peer.call('next');
      expect((await peer.call('releaseAll', 'go')).logs).toEqual([]);
      expect(await waiting).toMatchObject({ value: 'go', logs: [{ message: 'released' }] });
    },
  );

  test('an unhandled rejection fails the call that caused it', async () => {
    const { peer, hears, valueOf } = await load();
    const failing = failure(peer.call('rejectOnRelease'), 'ERR_THROWN');
    await hears('waiting');
    expect(await valueOf('releaseAll')).toBe(0);
    expect((await failing).message).toBe('Error: loose');
  });

  test('what an ended call left behind touches no later one', async () => {
    const { peer, heard } = await load();
    await peer.call('leaveBehind');
    expect([await peer.call('releaseAll'), heard]).toMatchObject([{ value: 0, logs: [] }, []]);
  });

  test('the grants of an ended call refuse', async () => {
    const { valueOf, heard } = await load();
    await valueOf('keepHost');
    expect([await valueOf('useKeptHost'), heard]).toEqual([expect.stringContaining('has ended'), []]);
  });
});

test(
  '32 idle children live at most, or 96 that wait, but for those that a grant needs',
  { timeout: 120_000 },
  async () => {
    const host = testHost();
    const first = await load(host);
    const born = await first.valueOf('birth');
    await first.valueOf('next');
    const others = await Promise.all(Array.from({ length: 96 }, () => load(host)));
    expect(host.stats().workers).toBe(32);

    const { opened, open } = gate();
    const last = gate();
    const waiting = others.map(({ valueOf }, index) =>
      valueOf('ask', 'held', { context: () => (index < 40 ? last.opened : opened).then(() => index) }),
    );
    await Promise.all(others.map(({ hears }) => hears('held')));
    const queued = first.valueOf('birth');
    await others[0].valueOf('next');
    expect(host.stats()).toMatchObject({ workers: 96, queued: 1 });

    expect(await others[0].valueOf('ask', null, { context: () => first.valueOf('next') })).toBe(1);
    open();
    await Promise.all([queued, ...waiting.slice(40)]);
    // Beside 40 that wait, a quiet peer keeps its process, and so its count.
    await vi.waitFor(() => expect(host.stats().workers).toBe(40 + 8), 20_000);
    const count = await first.valueOf('next');
    await others[0].valueOf('next');
    expect(await first.valueOf('next')).toBe(count + 1);

    last.open();
    expect(await Promise.all([queued, ...waiting])).toEqual([born, ...others.keys()]);
    await vi.waitFor(() => expect(host.stats().workers).toBe(32));
  },
);
