import { buildPeer } from 'peerward';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { failure, gate, peerFile, testHost } from '../../support/hosts.js';

const isolation = 'process';
const { bundle } = await buildPeer(peerFile('fresh-state.js'));

/** Every `host.wait` waits until `open` is called. */
async function load({ state, memoryMb, source } = {}) {
  const { opened, open } = gate();
  const uses = { answer: 0, wait: 0 };
  const grants = { answer: (input) => (uses.answer++, input), wait: () => (uses.wait++, opened) };
  const limits = { timeoutMs: 100_000, memoryMb };
  const host = testHost();
  const peer = await host.load(source ? { source } : { bundle }, { isolation, state, grants, limits });
  const valueOf = async (...call) => (await peer.call(...call)).value;
  const waiting = (count) =>
    vi.waitFor(() => expect(uses.wait).toBe(count), { timeout: 55_000, interval: 5 });
  return { host, peer, valueOf, waiting, open, uses };
}

test.each([
  ['fresh', ['ada', 'bob']],
  ['shared', ['bob', 'bob']],
])('with %s state, two callers at once get %j', async (state, names) => {
  const { valueOf, waiting, open } = await load({ state });
  const calls = [valueOf('me', 'ada'), valueOf('me', 'bob')];
  await waiting(2);
  open();
  expect(await Promise.all(calls)).toEqual(names);
});

test('each call finds the module as the load left it, and hears nothing of its top level', async () => {
  const { peer, valueOf } = await load();
  const born = await valueOf('birth');
  for (let round = 0; round < 3; round++) {
    expect(await valueOf('leaveMarks')).toEqual([]);
    expect(await peer.call('birth')).toMatchObject({ value: born, logs: [] });
  }
});

test("the top level is not charged to a call's time", async () => {
  const source = `function work() { let sum = 0; for (let n = 1; n < 3e8; n++) sum += 1 / n; return sum }
    const sum = work();
    export const f = () => sum > 1`;
  const { valueOf } = await load({ source });
  const calls = [1, 2].map(() => valueOf('f', null, { timeoutMs: 200 }));
  expect(await Promise.all(calls)).toEqual([true, true]);
});

describe('a top level that spins only when it is run again', () => {
  /** The frames below it give away why it is running. */
  const spinningUnder = (name) => `Error.prepareStackTrace = (_, sites) => sites.join();
    if (new Error().stack.includes('${name}')) for (;;);
    export const f = () => 1`;

  /** Until the test ends, the host's clock jumps a minute ahead twice a second. */
  function hurryClock() {
    const now = performance.now.bind(performance);
    let aheadMs = 0;
    const spy = vi.spyOn(performance, 'now').mockImplementation(() => now() + aheadMs);
    const jumps = setInterval(() => (aheadMs += 60_000), 500);
    onTestFinished(() => (clearInterval(jumps), spy.mockRestore()));
  }

  test('fails the call that waits for it', async () => {
    const { peer, valueOf } = await load({ source: spinningUnder('prepare') });
    await valueOf('f');
    hurryClock();
    expect((await failure(peer.call('f'), 'ERR_TIMEOUT')).message).toContain('too long to compile or start');
  });

  test('is stopped though no call waits for it', async () => {
    const { host, valueOf } = await load({ source: spinningUnder('prepareAhead') });
    const { workers } = host.stats();
    await valueOf('f');
    await valueOf('f');
    hurryClock();
    await vi.waitFor(() => expect(host.stats().workers).toBe(workers - 1), 30_000);
  });
});

test.each([
  ['spin', 'ERR_TIMEOUT', { timeoutMs: 100 }],
  ['hog', 'ERR_MEMORY', {}],
])(
  'when %s gets the process killed, a waiting call goes on from its log',
  async (operation, code, options) => {
    const { peer, waiting, open, uses } = await load({ memoryMb: 32 });
    const gathering = peer.call('gather', 'mine');
    await waiting(1);
    await failure(peer.call(operation, null, options), code);
    open();
    expect(await gathering).toMatchObject({
      value: { input: 'mine', isSame: true },
      logs: [{ message: 'gathering' }],
    });
    expect(uses).toEqual({ answer: 1, wait: 1 });
  },
);

describe('memory', () => {
  // A context takes over 200 KB, so these numbers of them would not fit in 16 MB several times over.
  test("an ended call's context is freed", async () => {
    const { valueOf } = await load({ memoryMb: 16, source: 'export const f = (input) => input' });
    const inputs = [...Array(400).keys()];
    expect(await Promise.all(inputs.map((input) => valueOf('f', input)))).toEqual(inputs);
  });

  test('more calls can wait than there is room for contexts, and none repeats an effect', async () => {
    const { peer, waiting, open, uses } = await load({ memoryMb: 16 });
    const calls = Array.from({ length: 150 }, (_, input) => peer.call('gather', input));
    await waiting(150);
    open();
    const logs = [{ message: 'gathering' }];
    expect(await Promise.all(calls)).toMatchObject(
      calls.map((_, input) => ({ value: { input, isSame: true }, logs })),
    );
    expect(uses).toEqual({ answer: 150, wait: 150 });
  });

  test('calls can wait at once on a module that takes most of the limit', async () => {
    const source = `const table = Array.from({ length: 50 }, () => new Array(2 ** 17).fill(1.5));
      export const f = async (input, host) => (await host.wait(), table.length)`;
    const { valueOf, waiting, open } = await load({ memoryMb: 64, source });
    const calls = [valueOf('f'), valueOf('f'), valueOf('f')];
    await waiting(3);
    open();
    expect(await Promise.all(calls)).toEqual([50, 50, 50]);
  });

  test('new calls queue while waiting calls hold memory that cannot be freed', async () => {
    const { host, valueOf, open, uses } = await load({ memoryMb: 32 });
    // An input this large is not kept for a rebuild.
    const input = { megabytes: 6, padding: 'x'.repeat(600_000) };
    const calls = Array.from({ length: 20 }, () => valueOf('hold', input));
    const areRestQueued = () => expect([uses.wait > 2, host.stats().queued]).toEqual([true, 20 - uses.wait]);
    await vi.waitFor(areRestQueued, 50_000);
    expect(uses.wait).toBeLessThan(7);
    open();
    expect(await Promise.all(calls)).toEqual(calls.map(() => 6));
  });
});
