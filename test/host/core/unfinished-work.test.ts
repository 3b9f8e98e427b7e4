import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { failure, gate, ISOLATIONS, testHost } from '../../support/hosts.js';

// A call that wrongly waits for one of the 40-second timers fails its test.
const limits = { timeoutMs: 50_000 };

describe.each(ISOLATIONS)('when a call ends in a %s', (isolation) => {
  /** Runs `body` as an operation, and gives what it saved beside its result. */
  async function run(body, options = {}) {
    const saved = [];
    const grants = {
      get: (value) => sleep(2, value),
      save: async (value) => void saved.push(await sleep(2, value)),
      never: () => gate().opened,
      fail: async () => Promise.reject(new Error('the grant failed')),
    };
    const result = await host().run(body, { isolation, grants, limits, ...options });
    return { ...result, saved, dropped: result.receipt.dropped };
  }
  const host = () => testHost({ workers: 1 });

  test.each([
    ['uses', '[1, 2, 3].forEach(async (i) => host.save(await host.get(i)))', [1, 2, 3]],
    [
      'a use begun in a later job',
      'Promise.resolve().then(() => 0).then(() => 0).then(() => host.save(1))',
      [1],
    ],
    ['a sleep', 'new Promise((r) => setTimeout(r, 20)).then(() => host.save(1))', [1]],
    [
      'a sleep that names reject too',
      'new Promise((a, b) => setTimeout(a, 20)).then(() => host.save(1))',
      [1],
    ],
    ['a timer set after the return', 'host.get(1).then((n) => setTimeout(() => host.save(n), 20))', [1]],
    [
      'a use begun by a timer that has fired',
      'await new Promise((r) => setTimeout(() => r(host.save(1) && 0), 1))',
      [1],
    ],
    ['a use begun after a race', 'await Promise.race([host.get(0)]); host.save(1)', [1]],
    [
      'a use begun in the job beside a race',
      'Promise.resolve().then(() => host.get(1).then(host.save)); await null; await Promise.race([0])',
      [1],
    ],
    ['a race that has not settled', 'Promise.race([host.get(1)]).then(host.save)', [1]],
    ['a failure that is handled', 'host.fail().catch(() => host.save(1))', [1]],
  ])('it waits for %s', async (_, body, saved) => {
    const result = await run(`${body}; return 'done'`);
    expect([result.value, result.saved.toSorted(), result.dropped]).toEqual(['done', saved, undefined]);
    expect(result.receipt.grants.filter(({ outcome }) => outcome)).toEqual([]);
  });

  test('a synchronous operation waits too, and its result is copied at the return', async () => {
    const source = `export function start(_, host) {
      const result = { count: 0 };
      host.get(1).then(() => { result.count++; console.log('late'); });
      return result;
    }`;
    const peer = await host().load({ source }, { isolation, grants: { get: () => sleep(2) } });
    expect(await peer.call('start')).toMatchObject({ value: { count: 0 }, logs: [{ message: 'late' }] });
  });

  test.each([
    ['a grant', 'host.fail()', 'the grant failed'],
    ['a callback', 'host.get().then(() => { throw new Error("late") })', 'late'],
    ['a timer', 'host.get().then(() => setTimeout(() => { throw new Error("late") }))', 'late'],
    ['a race', 'Promise.race([host.fail()])', 'the grant failed'],
  ])('an unhandled failure of %s fails it', async (_, body, message) => {
    expect((await failure(run(`${body}; return 'ok'`), 'ERR_THROWN')).message).toContain(message);
  });

  test('unfinished work is held to the same limits', async () => {
    const short = { limits: { timeoutMs: 300, grantCalls: 3 } };
    const { message, receipt } = await failure(run('host.never(); return 1', short), 'ERR_TIMEOUT');
    expect(message).toMatch(/did not await was still waiting for host\.never/);
    expect([receipt.outputDigest, receipt.dropped]).toEqual([undefined, undefined]);
    await failure(run('host.get().then(() => { for (;;); }); return 1', short), 'ERR_TIMEOUT');
    const endless = '(async () => { for (;;) await host.get() })(); return 1';
    await failure(run(endless, { limits: { ...limits, grantCalls: 3 } }), 'ERR_LIMIT');
  });

  test.each([
    ['an interval', 'setInterval(() => host.save(1), 1); host.get().then(() => host.get())', 1, 0],
    ['an interval set after the return', 'host.get().then(() => setInterval(() => {}, 1))', 1, 0],
    [
      'a timer that sets itself again',
      'const beat = () => setTimeout(beat, 1); beat(); host.get().then(host.get).then(host.get)',
      1,
      0,
    ],
    ['a watchdog', 'setTimeout(() => { throw new Error("too slow") }, 40_000)', 1, 0],
    ['a bound function', 'setTimeout(function (_) {}.bind(null), 40_000)', 1, 0],
    ['a sleep that cannot end in time', 'new Promise((r) => setTimeout(r, 60_000))', 1, 0],
    [
      'a timer that would reject',
      'await new Promise((yes, no) => { setTimeout(no, 40_000); host.get().then(yes) })',
      1,
      0,
    ],
    [
      'a use that timed out',
      'await new Promise((done) => { host.never().then(done); setTimeout(() => done(), 5) })',
      0,
      1,
    ],
    ['a use that lost a race', 'await Promise.race([host.never(), host.get()])', 0, 1],
    [
      'a use that lost to a rejection',
      'await Promise.race([host.never(), host.fail()]).catch(() => {})',
      0,
      1,
    ],
    ['a use that lost Promise.any', 'const slow = host.never(); await Promise.any([host.get(), slow])', 0, 1],
    [
      'a sleep that lost a race',
      'await Promise.race([host.get(), new Promise((r) => setTimeout(r, 40_000))])',
      1,
      0,
    ],
    ['the loser of a race that settles after the return', 'Promise.race([host.never(), host.get()])', 0, 1],
    [
      'the watchdog of a race begun after the return',
      'host.get().then(() => Promise.race([host.get(), new Promise((_, no) => setTimeout(() => no(), 40_000))]))',
      1,
      0,
    ],
    ["a signal's timeout", 'host.get().then(() => AbortSignal.timeout(40_000))', 1, 0],
  ])('it drops %s, and counts it', { timeout: 30_000 }, async (_, body, timers, grants) => {
    const { value, saved, dropped } = await run(`${body}; return 'done'`);
    expect([value, saved, dropped]).toEqual(['done', [], { timers, grants }]);
  });

  test('a timer that the peer clears is not counted', async () => {
    const body = `const beat = setInterval(() => {}, 1);
      let watchdog;
      new Promise((r) => (watchdog = setTimeout(r, 40_000)));
      host.get().then(() => { clearInterval(beat); clearTimeout(watchdog); });`;
    expect((await run(body)).receipt).not.toHaveProperty('dropped');
  });

  test('a timeout around unfinished work still fires', async () => {
    const body = `const timeout = new Promise((_, no) => setTimeout(() => no('timed out'), 10));
      Promise.race([host.never(), timeout]).catch(host.save);`;
    expect(await run(body)).toMatchObject({ saved: ['timed out'], dropped: { timers: 0, grants: 1 } });
  });

  test('races behave as they do on Node', async () => {
    const body = `const order = [];
      class Special extends Promise {}
      Promise.race([1]).then(() => order.push('race'));
      Promise.any([Promise.reject(1), 2]).then(() => order.push('any'));
      let chain = Promise.resolve();
      for (const tick of [1, 2, 3, 4]) chain = chain.then(() => order.push(tick));
      await chain;
      const errors = await Promise.any([Promise.reject(1)]).catch((error) => error.errors);
      const refusal = await Promise.race(5).catch((error) => error.name);
      return [order, errors, refusal, Special.race([]) instanceof Special, Promise.race.name, Promise.any.length];`;
    const onNode = await new (async () => {}).constructor(body)();
    expect((await run(body)).value).toEqual(onNode);
  });
});
