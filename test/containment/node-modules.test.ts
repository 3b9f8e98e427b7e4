import { createHost } from 'peerward';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile } from '../support/hosts.js';

const BOUNDS = [
  { name: 'path', accepted: 16_000, refused: 17_000, message: 'path takes at most 16,384 characters' },
  { name: 'parse', accepted: 65_000, refused: 66_000, message: 'url.parse takes at most 65,536' },
  { name: 'tabs', accepted: 256, refused: 257, message: 'at most 256 tabs and line breaks' },
  { name: 'resolve', accepted: 16_000, refused: 17_000, message: 'url.resolve takes at most 16,384' },
  { name: 'domain', accepted: 2048, refused: 2049, message: 'url.domainToUnicode takes at most 2,048' },
  { name: 'flags', accepted: 1000, refused: 1001, message: 'at most 1000 arguments' },
  { name: 'options', accepted: 200, refused: 201, message: 'and 200 options' },
];

describe.each(ISOLATIONS)("the worker's side of Node's modules, in a %s", (isolation) => {
  const host = createHost({ workers: 1 });
  let peer;

  beforeAll(async () => {
    const limits = { timeoutMs: 30_000, cpuMs: 30_000 };
    peer = await host.load(peerFile('node/worst-cases.js'), { isolation, limits });
  });
  afterAll(() => host.close());

  test.each(BOUNDS)('$name is bounded', async ({ name, accepted, refused, message }) => {
    const error = await failure(peer.call('run', { name, size: refused }), 'ERR_THROWN');
    expect(error.message).toContain(message);
    expect((await peer.call('run', { name, size: accepted })).value).toBe('done');
  });

  test('a Buffer of any size is converted, in pieces', async () => {
    expect((await peer.call('run', { name: 'bytes', size: 1_000_000 })).value).toBe('done');
  });
});
