import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as evaluate from '../../peers/globals/evaluate.js';
import * as web from '../../peers/globals/web.js';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

const PRESENT =
  `console setTimeout setInterval clearTimeout clearInterval queueMicrotask TextEncoder TextDecoder URL
  URLSearchParams structuredClone atob btoa AbortController AbortSignal performance crypto self`.split(/\s+/);

describe.each(ISOLATIONS)('globals in a %s', (isolation) => {
  const load = (name, options = {}) =>
    testHost().load(peerFile(`globals/${name}.js`), { isolation, ...options });

  test.each(Object.keys(web))('%s are as on Node', async (operation) => {
    const peer = await load('web');
    expect((await peer.call(operation)).value).toEqual(await web[operation]());
  });

  test('each is there for a peer that never names it, and the absent ones are undefined', async () => {
    const peer = await load('evaluate');
    const typeOf = async (name) => (await peer.call('run', `typeof ${name}`)).value;
    for (const name of PRESENT) expect(await typeOf(name), name).toMatch(/^(function|object)$/);
    for (const name of ['Intl', 'Buffer', 'fetch', 'process']) expect(await typeOf(name)).toBe('undefined');
    const sameClass = 'new URL("https://example.com").searchParams instanceof URLSearchParams';
    expect((await peer.call('run', sameClass)).value).toBe(true);
  });

  test('text and clones agree with Node on any input', async () => {
    const peer = await load('evaluate');
    const bytes = fc.array(fc.oneof(fc.nat(255), fc.constantFrom(0xe2, 0x82, 0xf0, 0x9f, 0xed, 0xa0)));
    const text = fc.string({ unit: 'binary' }).map((value) => JSON.stringify(value));
    const expression = fc.oneof(
      bytes.map((list) => `new TextDecoder().decode(new Uint8Array([${list}]))`),
      text.map((literal) => `[...new TextEncoder().encode(${literal})]`),
      text.map((literal) => `new URLSearchParams({ q: ${literal} }).toString()`),
      fc.webUrl({ withQueryParameters: true }).map((url) => `new URL(${JSON.stringify(url)}).href`),
      fc.json().map((json) => `JSON.stringify(structuredClone(JSON.parse(${JSON.stringify(json)})))`),
    );
    await fc.assert(
      fc.asyncProperty(expression, async (source) => {
        expect((await peer.call('outcome', source)).value).toEqual(await evaluate.outcome(source));
      }),
    );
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
