import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { failure, gate, ISOLATIONS, testHost } from '../../support/hosts.js';

const PATIENT = { timeoutMs: 50_000 };

describe.each(ISOLATIONS)('the uses of grants in a %s', (isolation) => {
  const run = (script, grants, options = {}) =>
    testHost().run(script, { isolation, grants, limits: PATIENT, ...options });

  test('one that outlives its call has an unknown outcome, and no other has', async () => {
    const stop = new AbortController();
    const grants = {
      find: () => 1,
      refuse: () => Promise.reject(Object.assign(new Error('no'), { code: 'ERR_ABORTED' })),
      refund: () => (stop.abort(), gate().opened),
    };
    const script = 'await host.find(); await host.refuse().catch(() => {}); await host.refund()';
    const { receipt } = await failure(run(script, grants, { signal: stop.signal }), 'ERR_ABORTED');
    expect(receipt.grants.map(({ errorCode, outcome }) => [errorCode, outcome])).toEqual([
      [undefined, undefined],
      ['ERR_ABORTED', undefined],
      ['ERR_ABORTED', 'unknown'],
    ]);
  });

  test('so has one that a successful call dropped', async () => {
    const { receipt } = await run('await Promise.race([host.refund(), 1])', { refund: () => gate().opened });
    expect(receipt.grants).toMatchObject([{ errorCode: 'ERR_ABORTED', outcome: 'unknown' }]);
  });

  const unreadable = {
    toJSON() {
      throw new Error('no JSON');
    },
  };
  test.each([
    ['a bigint', () => ({ id: 1n }), 'ERR_VALUE'],
    ['a Map, later', () => sleep(1, new Map()), 'ERR_VALUE'],
    ['a value whose toJSON throws', () => unreadable, 'ERR_VALUE'],
    ['too much', () => 'x'.repeat(2_000_000), 'ERR_LIMIT'],
  ])('one that returns %s fails the call, so the peer cannot retry it', async (_, result, code) => {
    let charges = 0;
    const script = 'for (let tries = 0; tries < 3; tries++) try { return await host.charge() } catch {}';
    const error = await failure(run(script, { charge: () => (charges++, result()) }), code);
    expect(error.message).toContain('the result of host.charge');
    expect([charges, error.receipt.grants.length, error.receipt.grants[0].outcome]).toEqual([
      1,
      1,
      undefined,
    ]);
  });

  describe('count against memoryMb', () => {
    const limits = { ...PATIENT, memoryMb: 32 };
    const page = 'x'.repeat(900_000);

    test('while their answers wait for the peer', async () => {
      let reads = 0;
      const read = async () => (reads++, page);
      const script = 'for (let i = 0; i < 1000; i++) host.read(); for (;;);';
      const { message } = await failure(run(script, { read }, { limits }), 'ERR_MEMORY');
      expect(message).toContain('limits.memoryMb');
      expect(reads).toBeLessThan(100);
    });

    test('but not once the peer has taken them', async () => {
      const script =
        'let total = 0; for (let i = 0; i < 60; i++) total += (await host.read()).length; return total';
      expect((await run(script, { read: () => page }, { limits })).value).toBe(60 * page.length);
    });

    test('while a grant holds an argument that is far larger than its text', async () => {
      const held = [];
      const keep = (rows) => (held.push(rows), gate().opened);
      const script =
        'const rows = Array(200_000).fill({}); await Promise.all([1, 2, 3, 4, 5].map(() => host.keep(rows)))';
      await failure(run(script, { keep }, { limits }), 'ERR_MEMORY');
      expect(held.length).toBe(2);
    });
  });

  /** Counts the turns of the event loop, so that a test can see what shared one. */
  function countTurns() {
    const counter = { turn: 0, isCounting: true };
    const tick = () => counter.isCounting && (counter.turn++, setImmediate(tick));
    tick();
    return counter;
  }

  /** Keeps the application busy, so that whatever a worker sends meanwhile arrives all at once. */
  const block = () => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 300);

  test('with large arguments start in order, each in its own turn of the event loop', async () => {
    const counter = countTurns();
    const seen = [];
    const note = ([index]) => void seen.push({ index, turn: counter.turn });
    const script = `host.block();
      const text = 'x'.repeat(70_000);
      for (let i = 0; i < 20; i++) host.note([i, text]);
      throw new Error('after the uses')`;
    await failure(run(script, { note, block }), 'ERR_THROWN').finally(() => (counter.isCounting = false));
    expect(seen.map(({ index }) => index)).toEqual([...Array(20).keys()]);
    expect(new Set(seen.map(({ turn }) => turn)).size).toBeGreaterThanOrEqual(19);
  });

  test('large results are read each in its own turn of the event loop', async () => {
    const counter = countTurns();
    const turns = new Set();
    const host = testHost({ workers: 1, onReceipt: () => turns.add(counter.turn) });
    const peer = await host.load({ source: 'export const get = (size) => "x".repeat(size)' }, { isolation });
    const calls = Array.from({ length: 200 }, () => peer.call('get', 70_000));
    setImmediate(block);
    await Promise.all(calls).finally(() => (counter.isCounting = false));
    expect(turns.size).toBeGreaterThanOrEqual(190);
  });

  test('that have not started when the call is aborted never do', async () => {
    const stop = new AbortController();
    let notes = 0;
    const note = () => void (notes++, stop.abort());
    const script = 'host.block(); for (let i = 0; i < 20; i++) host.note("x".repeat(70_000))';
    const { receipt } = await failure(run(script, { note, block }, { signal: stop.signal }), 'ERR_ABORTED');
    expect([notes, receipt.grants.length]).toEqual([1, 2]);
  });
});
