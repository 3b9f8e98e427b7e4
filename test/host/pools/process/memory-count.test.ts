import { createHost } from 'peerward';
import { afterAll, expect, test, vi } from 'vitest';
import { failure, peerFile } from '../../../support/hosts.js';

// As on macOS, or in a slim container: no prlimit, and no ps either.
vi.stubEnv('PATH', '');
const limits = { memoryMb: 32, timeoutMs: 50_000 };
const host = createHost({ limits });
const grants = { bytes: () => new Uint8Array(512 * 1024) };
const peer = await host.load(peerFile('allocations.js'), { isolation: 'process', grants });
// Node 20 has no `transfer`.
const isAvailable = (way) => way !== 'transfer' || 'transfer' in ArrayBuffer.prototype;
const ways = (await peer.call('ways')).value.filter(isAvailable);
afterAll(async () => {
  await host.close();
  vi.unstubAllEnvs();
});

test('the operating system sets no limit here', () => {
  expect(host.stats().guards.memoryLimit).toBe(false);
  expect(ways.length).toBeGreaterThan(10);
});

test.each(ways)('memory from %s is limited', async (way) => {
  await failure(peer.call('hoard', way), 'ERR_MEMORY');
});

test.each(['hoardAcrossAwaits', 'hoardAnswers', 'fillAtOnce', 'flattenAtOnce'])(
  '%s is stopped',
  async (operation) => {
    await failure(peer.call(operation), 'ERR_MEMORY');
  },
);

test.each(['buffer', 'resize', 'transfer', 'encode', 'clone'].filter(isAvailable))(
  'garbage from %s does not count',
  async (way) => {
    expect((await peer.call('churn', way)).value).toBe('done');
  },
);

test('buffers are held to about memoryMb', async () => {
  const script = 'try { return new Uint8Array(input * 2 ** 20).fill(1).length } catch { return "caught" }';
  const allocate = (input) => host.run(script, { isolation: 'process', input, limits: { memoryMb: 64 } });
  expect((await allocate(60)).value).toBe(60 * 2 ** 20);
  await failure(allocate(110), 'ERR_MEMORY');
});
