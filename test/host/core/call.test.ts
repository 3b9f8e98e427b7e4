import { hash } from 'node:crypto';
import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { causeChain, failure, gate, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

const digestOf = (text) => `sha256:${hash('sha256', text)}`;

describe.each(ISOLATIONS)('calls in a %s', (isolation) => {
  const everyday = (options = {}, host = testHost()) =>
    host.load(peerFile('everyday.js'), { isolation, ...options });

  describe('receipts', () => {
    test('bind code, input, output and grants by digest, and hold no payload', async () => {
      const peer = await everyday({ name: 'asker', grants: { answer: () => 'the reply' } });
      const { receipt } = await peer.call('ask', { q: 'the question' }, { tags: { order: '1234' } });
      const digests = {
        inputDigest: digestOf('{"q":"the question"}'),
        outputDigest: digestOf('"the reply"'),
      };
      expect(JSON.parse(JSON.stringify(receipt))).toStrictEqual(receipt);
      expect(receipt).toStrictEqual({
        id: expect.stringMatching(/^[0-9a-f-]{36}$/),
        peer: peer.digest,
        memoryMb: expect.any(Number),
        name: 'asker',
        operation: 'ask',
        isolation,
        profile: 'ordinary',
        tags: { order: '1234' },
        status: 'succeeded',
        ...digests,
        requestDigest: expect.stringMatching(/^sha256:[0-9a-f]{64}$/),
        policyRef: expect.stringMatching(/^policy:sha256:/),
        grants: [{ name: 'answer', ...digests }],
        startedAt: new Date(receipt.startedAt).toISOString(),
        queueMs: expect.any(Number),
        runMs: expect.any(Number),
        cpuMs: expect.any(Number),
      });
    });

    test("count waiting in runMs, and not in the peer's own time", async () => {
      const { receipt } = await (await everyday()).call('sleep', 300);
      expect(receipt.runMs - receipt.cpuMs).toBeGreaterThan(290);
    });

    test('are issued for failures too, with the logs', async () => {
      const receipts = [];
      const peer = await everyday({}, testHost({ onReceipt: (receipt) => receipts.push(receipt) }));
      const thrown = await failure(peer.call('fail', 'x'.repeat(1000)), 'ERR_THROWN');
      const unknown = await failure(peer.call('ecco'), 'ERR_NO_OPERATION');
      expect(thrown.logs).toEqual([{ level: 'warn', message: 'about to fail' }]);
      expect(thrown.cause.message).toHaveLength(1000);
      expect(unknown.message).toContain('did you mean "echo"?');
      expect(receipts).toEqual([thrown.receipt, unknown.receipt]);
      expect(
        receipts.map(({ status, errorCode, requestDigest }) => [status, errorCode, !!requestDigest]),
      ).toEqual([
        ['failed', 'ERR_THROWN', true],
        ['failed', 'ERR_NO_OPERATION', false],
      ]);
    });

    test('never echo an operation that is no identifier', async () => {
      const peer = await everyday();
      expect((await failure(peer.call('a\x1b[2J'), 'ERR_NO_OPERATION')).receipt.operation).toBe('(invalid)');
      expect((await failure(peer.call(), 'ERR_NO_OPERATION')).receipt.operation).toBe('(missing)');
      await failure(peer.call('constructor'), 'ERR_NO_OPERATION');
    });

    test('a throw in onReceipt is a warning', async () => {
      const onReceipt = () => Promise.reject(new Error('billing is down'));
      const peer = await everyday({}, testHost({ onReceipt }));
      const warned = once(process, 'warning');
      expect((await peer.call('echo', 1)).value).toBe(1);
      expect((await warned)[0].message).toContain('billing is down');
    });
  });

  describe('grants', () => {
    test('get the input, context, call id and peer, with this bound to their group', async () => {
      const seen = [];
      const crm = {
        find(input, extras) {
          seen.push(input, { ...extras }, this);
        },
      };
      const peer = await everyday({ grants: { crm } });
      const context = { tenant: 7 };
      const { receipt } = await peer.call('askGroup', 'ada', { context });
      const identity = { name: peer.name, digest: peer.digest };
      expect(seen).toEqual([
        'ada',
        {
          context,
          callId: receipt.id,
          useId: expect.any(String),
          suspend: expect.any(Function),
          proceeding: false,
          peer: identity,
          signal: expect.any(AbortSignal),
        },
        crm,
      ]);
      expect(receipt.grants[0].name).toBe('crm.find');
    });

    test('run at the same time, and are delivered in the order that they answer', async () => {
      const gates = [gate(), gate(), gate()];
      const answer = (index) => {
        if (index === 2) [1, 2, 0].forEach((next) => gates[next].open(next));
        return gates[index].opened;
      };
      const peer = await everyday({ grants: { answer } });
      expect((await peer.call('askFirst', [0, 1, 2])).value).toBe(1);
      expect((await peer.call('askAll', [0, 1, 2])).value).toEqual([0, 1, 2]);
    });

    test("show the peer a failure's name, code and message alone", async () => {
      const own = Object.assign(new Error('no such row'), {
        name: 'DbError',
        code: 'E_ROW',
        password: 'hunter2',
      });
      const peer = await everyday({ grants: { answer: () => Promise.reject(own) } });
      const { value, receipt } = await peer.call('askAndCatch');
      expect({ ...value, stack: undefined }).toEqual({
        name: 'DbError',
        code: 'E_ROW',
        message: 'no such row',
        isError: true,
      });
      expect(value.stack ?? '').not.toContain(process.cwd());
      expect(receipt.grants).toEqual([{ name: 'answer', inputDigest: digestOf(''), errorCode: 'E_ROW' }]);
      expect(causeChain(await failure(peer.call('ask'), 'ERR_THROWN'))).toContain(own);
    });

    test('take one argument', async () => {
      const peer = await everyday({ grants: { answer() {} } });
      expect((await failure(peer.call('askWithTwo'), 'ERR_VALUE')).receipt.grants).toEqual([]);
    });

    test('are counted against grantCalls', async () => {
      const peer = await everyday({ grants: { answer: (input) => input }, limits: { grantCalls: 3 } });
      expect((await peer.call('askAll', [1, 2, 3])).value).toEqual([1, 2, 3]);
      await failure(peer.call('askAll', [1, 2, 3, 4]), 'ERR_LIMIT');
    });

    test('that the call leaves behind get their signal', async () => {
      let given;
      const answer = (_, { signal }) => new Promise(() => (given = signal));
      const { receipt } = await (await everyday({ grants: { answer } })).call('askAndLeave');
      expect([given.aborted, receipt.grants[0].errorCode]).toEqual([true, 'ERR_ABORTED']);
    });
  });

  describe('admit', () => {
    test('sees the call, and lets it run on true', async () => {
      const seen = [];
      const peer = await everyday({}, testHost({ admit: async (call) => seen.push(call) === 1 }));
      await peer.call('echo', 1, { context: 'ctx', tags: { a: 'b' } });
      const identity = { name: peer.name, digest: peer.digest };
      expect(seen).toEqual([
        { peer: identity, operation: 'echo', inputDigest: digestOf('1'), context: 'ctx', tags: { a: 'b' } },
      ]);
    });

    test('refuses on anything else, before the peer runs', async () => {
      const answer = () => expect.fail('the peer ran');
      const peer = await everyday({ grants: { answer } }, testHost({ admit: ({ context }) => context() }));
      const own = new Error('down');
      const verdicts = [() => false, () => 1, () => undefined, async () => 'true', () => Promise.reject(own)];
      for (const context of verdicts) {
        expect((await failure(peer.call('ask', 1, { context }), 'ERR_DENIED')).receipt.grants).toEqual([]);
      }
      expect((await failure(peer.call('ask', 1, { context: verdicts[4] }), 'ERR_DENIED')).cause).toBe(own);
    });

    test('that never answers times out', async () => {
      const peer = await everyday({}, testHost({ admit: () => new Promise(() => {}) }));
      expect((await failure(peer.call('echo', 1, { timeoutMs: 30 }), 'ERR_TIMEOUT')).message).toContain(
        'admit',
      );
    });
  });

  test('logs are cut with a mark', async () => {
    const peer = await everyday({ limits: { logBytes: 100 } });
    const { logs } = await peer.call('log', ['first', 'é'.repeat(100), 'never']);
    expect(logs.map(({ message }) => message)).toEqual([
      'first',
      expect.stringMatching(/^é+ \(truncated\)$/),
    ]);
    expect(Buffer.byteLength(logs.map(({ message }) => message).join(''))).toBeLessThanOrEqual(100);
  });

  describe('closing', () => {
    test.each(['peer', 'host'])('the %s lets calls finish and refuses new ones', async (which) => {
      const host = testHost();
      const peer = await everyday({}, host);
      const calls = Array.from({ length: 100 }, () => peer.call('sleep', 20));
      const closed = { peer, host }[which][Symbol.asyncDispose]();
      await failure(peer.call('echo'), 'ERR_CLOSED');
      await closed;
      expect(host.stats()).toMatchObject({ peers: 0, queued: 0, running: 0, succeeded: 100, failed: 1 });
      expect((await Promise.all(calls)).every(({ value }) => value === 'awake')).toBe(true);
    });

    test('the host refuses loads, also one in progress, and stops its workers', async () => {
      const host = testHost();
      const loading = failure(everyday({}, host), 'ERR_CLOSED');
      await host.close();
      await loading;
      await failure(everyday({}, host), 'ERR_CLOSED');
      await failure(host.run('return 1'), 'ERR_CLOSED');
      expect(host.stats().workers).toBe(0);
    });
  });
});
