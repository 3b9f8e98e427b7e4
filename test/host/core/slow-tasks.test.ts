import { pbkdf2Sync } from 'node:crypto';
import { replay } from 'peerward/receipts';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';
import { withLedger } from '../receipts/support.js';

const PEER = peerFile('slow-tasks.js');

/** Too many for the worker to do itself. */
const iterations = 600_000;

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  test('a slow task is no grant', async () => {
    const limits = { grantCalls: 0, timeoutMs: 50_000 };
    const peer = await testHost().load(PEER, { isolation, limits });
    const { value, receipt } = await peer.call('derive', { iterations });
    const zeros = new Uint8Array(8);
    expect(value).toEqual(new Uint8Array(pbkdf2Sync(zeros, zeros, iterations, 32, 'sha256')));
    expect(receipt.grants).toEqual([]);
  });

  test('a random key is the same on every worker, and in a replay', async () => {
    const { dir, host } = await withLedger({ record: 'all' });
    const peer = await host.load(PEER, { isolation, limits: { timeoutMs: 50_000 } });
    const calls = await Promise.all(Array.from({ length: 8 }, () => peer.call('bothKeys')));
    expect(new Set(calls.map(({ value }) => value[0])).size).toBe(1);
    expect(new Set(calls.map(({ value }) => value[1])).size).toBe(8);
    await host.close();
    expect(await replay(calls[7].receipt.id, { ledger: dir })).toMatchObject({
      verdict: 'same',
      notices: [],
    });
  });
});

test("its time counts as the call's own", async () => {
  const peer = await testHost().load(PEER, { limits: { cpuMs: 1500, timeoutMs: 50_000 } });
  const error = await failure(peer.call('derive', { iterations, times: 900 }), 'ERR_TIMEOUT');
  expect(error.message).toContain('limits.cpuMs');
});

test('a call may start only so many', async () => {
  const peer = await testHost().load(PEER, { limits: { timeoutMs: 50_000 } });
  const error = await failure(peer.call('derive', { iterations, times: 1001 }), 'ERR_LIMIT');
  expect(error.message).toContain('1000 slow operations');
});

test("one peer's tasks do not hold up another's, and an abort takes them out of the queue", async () => {
  const host = testHost({ limits: { timeoutMs: 600_000 } });
  const [busy, quiet] = await Promise.all([host.load(PEER), host.load(PEER)]);
  const controller = new AbortController();
  const flood = failure(
    busy.call('derive', { iterations, times: 1000 }, { signal: controller.signal }),
    'ERR_ABORTED',
  );
  // The flood alone would take minutes.
  await quiet.call('bothKeys');
  await quiet.call('bothKeys');
  controller.abort();
  await flood;
  await busy.call('bothKeys');
});
