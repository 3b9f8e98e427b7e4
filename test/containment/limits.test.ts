import { createHost } from 'peerward';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import * as memoryHogs from '../peers/memory-hogs.js';
import * as timeHogs from '../peers/time-hogs.js';
import { failure, gate, ISOLATIONS, peerFile, pools } from '../support/hosts.js';

const PATIENT = { timeoutMs: 50_000 };

function nested(depth) {
  let value = 0;
  for (let level = 0; level < depth; level++) value = [value];
  return value;
}

const grants = { answer() {}, silent: () => new Promise(() => {}), deep: () => nested(100_000) };

const casesOf = (module) => Object.keys(module).filter((name) => name !== 'ok');

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  // One worker, so that the bystanders share it with the peer that misbehaves.
  const host = createHost({ workers: 1, pool: pools.withThreads(1) });
  const load = (name, limits) => host.load(peerFile(name), { isolation, grants, limits });
  let bystander;

  beforeAll(async () => {
    const answer = (_, { context }) => context();
    bystander = await host.load(peerFile('everyday.js'), { isolation, grants: { answer }, limits: PATIENT });
  });
  afterAll(() => host.close());

  /** The call fails with `code`; calls of another peer, waiting and queued, succeed; and the next call works. */
  async function contained(peer, operation, code, input = undefined) {
    const [asked, answered] = [gate(), gate()];
    const waiting = bystander.call('ask', null, { context: () => (asked.open(), answered.opened) });
    await asked.opened;
    const failing = failure(peer.call(operation, input), code);
    const queued = bystander.call('echo', 'queued');
    const error = await failing.finally(() => answered.open('waited'));
    expect(error.receipt).toMatchObject({ status: 'failed', errorCode: code });
    expect([(await waiting).value, (await queued).value]).toEqual(['waited', 'queued']);
    expect((await peer.call('ok', null, PATIENT)).value).toBe('ok');
    return error;
  }

  describe('memory', () => {
    let peer;
    beforeAll(async () => void (peer = await load('memory-hogs.js', { ...PATIENT, memoryMb: 64 })));

    test.each(casesOf(memoryHogs))('%s', (operation) => contained(peer, operation, 'ERR_MEMORY'));

    test('an error that only claims to be out of memory is a throw', async () => {
      const script =
        'throw Object.assign(new Error("out of memory"), { name: "InternalError", code: "ERR_MEMORY" })';
      await failure(host.run(script, { isolation }), 'ERR_THROWN');
    });

    test('at top level', async () => {
      const source = 'const kept = []; for (;;) kept.push(new Array(1e5).fill(1.5)); export function f() {}';
      await failure(host.load({ source }, { isolation, limits: { ...PATIENT, memoryMb: 64 } }), 'ERR_MEMORY');
    });
  });

  describe('time', () => {
    let peer;
    beforeAll(async () => void (peer = await load('time-hogs.js', { timeoutMs: 300 })));

    test.each(casesOf(timeHogs))('%s', (operation) => contained(peer, operation, 'ERR_TIMEOUT'));

    test('cpuMs ends a loop, and does not count waiting', async () => {
      const limits = { ...PATIENT, cpuMs: 200 };
      expect(
        (await contained(await load('time-hogs.js', limits), 'afterGrant', 'ERR_TIMEOUT')).message,
      ).toContain('cpuMs');
      expect((await (await load('everyday.js', limits)).call('sleep', 500)).value).toBe('awake');
    });

    test.each(['for (;;);', 'await new Promise(() => setInterval(() => {}, 1));'])(
      'at top level: %s',
      async (code) => {
        const source = `${code} export function f() {}`;
        await failure(host.load({ source }, { isolation, limits: { timeoutMs: 200 } }), 'ERR_TIMEOUT');
      },
    );

    test('a promise that can never settle does not wait for the timeout', async () => {
      const error = await failure(peer.call('neverSettles', null, { timeoutMs: 3_600_000 }), 'ERR_TIMEOUT');
      expect(error.message).toContain('never settle');
    });

    test('the application goes on while a peer spins', async () => {
      const controller = new AbortController();
      const spinning = peer.call('loop', null, { ...PATIENT, signal: controller.signal });
      for (let tick = 0; tick < 20; tick++) await new Promise((resolve) => setTimeout(resolve, 5));
      controller.abort();
      await failure(spinning, 'ERR_ABORTED');
    });
  });

  describe('depth and volume', () => {
    let peer;
    beforeAll(async () => void (peer = await load('floods.js', { ...PATIENT, memoryMb: 128 })));

    test.each([
      ['recursion', 'ERR_STACK'],
      ['nativeRecursion', 'ERR_STACK'],
      ['proxyChain', 'ERR_STACK'],
      ['deepResult', 'ERR_LIMIT'],
      ['deepGrantInput', 'ERR_LIMIT'],
      ['deepGrantResult', 'ERR_LIMIT'],
      ['deepBySleight', 'ERR_LIMIT'],
      ['grants', 'ERR_LIMIT'],
      ['caughtGrants', 'ERR_LIMIT'],
      ['heavyGrants', 'ERR_LIMIT'],
      ['output', 'ERR_LIMIT'],
    ])('%s', (operation, code) => contained(peer, operation, code));

    test('a deep input', () => contained(peer, 'ok', 'ERR_LIMIT', nested(100_000)));

    test('a flood of logs is cut, and the call goes on', async () => {
      const { logs } = await peer.call('logs', 200_000);
      expect(logs.reduce((bytes, { message }) => bytes + message.length + 1, 0)).toBeLessThanOrEqual(65_536);
      expect(logs.at(-1).message).toMatch(/ \(truncated\)$/);
    });

    test('a huge error is cut', async () => {
      const { cause } = await contained(peer, 'hugeError', 'ERR_THROWN');
      expect([cause.message.length, cause.data, cause.small]).toEqual([16_384, undefined, 1]);
    });
  });

  test('deep source in a ready-made bundle fails its own load', async () => {
    const bundle = `// peerward bundle 1\n${'['.repeat(500_000)}${']'.repeat(500_000)}`;
    await failure(host.load({ bundle }, { isolation }), 'ERR_STACK');
    expect((await bystander.call('echo', 1)).value).toBe(1);
  });
});
