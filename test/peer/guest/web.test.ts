import { describe, expect, test } from 'vitest';
import * as web from '../../peers/globals/web.js';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

/** WinterTC's minimum common API (ECMA-429), less `WebAssembly`, `fetch` and Web Crypto's classes. */
const PRESENT =
  `AbortController AbortSignal Blob ByteLengthQueuingStrategy CompressionStream CountQueuingStrategy
  CustomEvent DecompressionStream DOMException ErrorEvent Event EventTarget File FormData Headers MessageChannel
  MessageEvent MessagePort Performance PromiseRejectionEvent ReadableByteStreamController ReadableStream
  ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableStreamDefaultController ReadableStreamDefaultReader
  Request Response TextDecoder TextDecoderStream TextEncoder TextEncoderStream TransformStream
  TransformStreamDefaultController URL URLPattern URLSearchParams WritableStream WritableStreamDefaultController
  WritableStreamDefaultWriter atob btoa clearTimeout clearInterval console crypto navigator performance
  queueMicrotask reportError self setTimeout setInterval structuredClone`.split(/\s+/);

describe.each(ISOLATIONS)('globals in a %s', (isolation) => {
  const load = (name, options = {}) =>
    testHost().load(peerFile(`globals/${name}.js`), { isolation, ...options });

  test('everyday uses are as on Node', async () => {
    const peer = await load('web');
    for (const [name, onNode] of Object.entries(web)) {
      expect.soft((await peer.call(name)).value, name).toEqual(await onNode());
    }
  });

  test('each is there for a peer that never names it, and a class has its own name', async () => {
    const peer = await load('evaluate');
    const describeAll = `${JSON.stringify(PRESENT)}.map((name) => globalThis[name]?.name ?? typeof globalThis[name])`;
    const expected = PRESENT.map((name) =>
      /^[A-Z]/.test(name) ? name : expect.not.stringMatching(/^undefined$/),
    );
    expect((await peer.call('run', describeAll)).value).toEqual(expected);
    expect((await peer.call('run', 'typeof fetch')).value).toBe('undefined');
  });

  test('a listener that throws fails the call', async () => {
    const script = `const controller = new AbortController();
      controller.signal.onabort = () => { throw new Error('from the listener') };
      controller.abort();
      await new Promise((resolve) => setTimeout(resolve, 50));`;
    const error = await failure(testHost().run(script, { isolation }), 'ERR_THROWN');
    expect(error.message).toContain('from the listener');
  });

  test("each call draws its own random values, and every worker has the same top level's", async () => {
    const peer = await load('seeded');
    const results = await Promise.all(Array.from({ length: 12 }, () => peer.call('busy')));
    expect(new Set(results.map(({ value }) => value.inCall[0])).size).toBe(12);
    // Each process runs the top level for itself.
    if (isolation === 'thread')
      expect(new Set(results.map(({ value }) => `${value.atTopLevel}`)).size).toBe(1);
  });
});

describe('loading on demand, in a thread', () => {
  const run = async (expression, options = {}) => {
    const peer = await testHost().load(peerFile('globals/evaluate.js'), options);
    return (await peer.call('run', expression)).value;
  };

  test('a peer may replace a global before it is loaded', async () => {
    expect(await run('[(URL = 1), `${new URLSearchParams({ a: 1 })}`, URL]')).toEqual([1, 'a=1', 1]);
  });

  test('a global loads under a frozen global object', async () => {
    expect(await run('(Object.freeze(globalThis), [URL === URL, URL.canParse("a:b")])')).toEqual([
      true,
      true,
    ]);
  });

  test('a load that ran out of stack is tried again', async () => {
    const fromTheBrink = `(function dive() {
      try { return dive() } catch { return new URL('https://example.com').host }
    })()`;
    expect(await run(fromTheBrink)).toBe('example.com');
  });

  test('naming globals does not use up a small memory limit', async () => {
    const script = 'return "console URL crypto AbortController structuredClone".length';
    expect((await testHost().run(script, { limits: { memoryMb: 2 } })).value).toBe(50);
  });
});
