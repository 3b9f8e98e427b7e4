import { brotliCompressSync, constants, gzipSync } from 'node:zlib';
import { createHost } from 'peerward';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile } from '../support/hosts.js';

const HOST_LIMIT = { accepted: 4096, refused: 4097, message: 'host may have at most 4096 characters' };
const URL_LIMIT = { accepted: 524_000, refused: 525_000, message: 'a URL may have at most 524288 bytes' };

const BOUNDS = [
  ...['url', 'base'].map((name) => ({ name, ...URL_LIMIT })),
  ...['host', 'relativeHost', 'blobHost', 'setHost'].map((name) => ({ name, ...HOST_LIMIT })),
  { name: 'escapes', accepted: 262_144, refused: 262_148, message: 'broken escape may have at most 262144' },
  { name: 'label', accepted: 1024, refused: 1025, message: 'an encoding may have at most 1024' },
  {
    name: 'dictionary',
    accepted: 262_144,
    refused: 262_145,
    message: 'a dictionary may have at most 262144',
  },
  { name: 'largeWindow', accepted: 0, refused: 1, message: "cannot use Brotli's large window" },
];

/** Each holds far more than the peer's memory. */
const GZIP_BOMB = Buffer.concat(Array(60).fill(gzipSync(Buffer.alloc(10_000_000))));
const BROTLI_BOMB = brotliCompressSync(Buffer.alloc(150_000_000), {
  params: { [constants.BROTLI_PARAM_QUALITY]: 1 },
});

describe.each(ISOLATIONS)("the worker's side of the web's APIs, in a %s", (isolation) => {
  const host = createHost({ workers: 1 });
  let peer;

  beforeAll(async () => {
    const limits = { timeoutMs: 30_000, cpuMs: 30_000, memoryMb: 32 };
    peer = await host.load(peerFile('web/worst-cases.js'), { isolation, limits });
  });
  afterAll(() => host.close());

  test.each(BOUNDS)('$name is bounded', async ({ name, accepted, refused, message }) => {
    const error = await failure(peer.call('sized', { name, size: refused }), 'ERR_THROWN');
    expect(error.message).toContain(message);
    expect((await peer.call('sized', { name, size: accepted })).value).toBe('done');
  });

  test('a plain data URL has no bound', async () => {
    expect((await peer.call('longDataUrl')).value).toBe(1_000_011);
  });

  test('a size of chunk, or a kind of flush, does not harm the worker', async () => {
    expect((await peer.call('hugeChunks')).value).toBe(21);
    expect((await peer.call('unknownFlush')).value).toBe('RangeError');
  });

  test("a bomb fills the peer's memory, unless a stream's reader stops it", async () => {
    await failure(peer.call('bomb', { name: 'gunzipSync', bytes: GZIP_BOMB }), 'ERR_MEMORY');
    await failure(peer.call('bomb', { name: 'brotliDecompressSync', bytes: BROTLI_BOMB }), 'ERR_MEMORY');
    expect((await peer.call('bombInAStream', GZIP_BOMB)).value).toEqual([16_384, true]);
  });

  test('slow compression ends at the timeout', async () => {
    await failure(peer.call('slowestDeflate', null, { timeoutMs: 300 }), 'ERR_TIMEOUT');
    expect((await peer.call('hugeChunks')).value).toBe(21);
  });
});
