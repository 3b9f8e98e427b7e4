import { fetchGrant } from 'peerward/grants';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as uses from '../../peers/fetching.js';
import * as ky from '../../peers/web/ky.js';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';
import { testServer } from './fetch-support.js';

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  async function setUp(options = {}) {
    const server = await testServer();
    const host = testHost();
    const grants = { net: { get: fetchGrant({ allow: [server.origin], ...options }) } };
    const run = (script, more = {}) => host.run(script, { isolation, grants, input: server.origin, ...more });
    return { ...server, host, grants, run };
  }

  test("fetch, Headers and Response answer as Node's own do, and no build warns of them", async () => {
    const { host, grants, origin } = await setUp();
    const warn = vi.spyOn(process, 'emitWarning');
    onTestFinished(() => warn.mockRestore());
    const peer = await host.load(peerFile('fetching.js'), { isolation, grants });
    expect(warn).not.toHaveBeenCalled();
    expect(peer.operations).toHaveLength(8);
    for (const name of peer.operations) {
      expect((await peer.call(name, origin)).value, name).toEqual(await uses[name](origin));
    }
  });

  test('ky works as on Node', async () => {
    const { host, grants, origin } = await setUp();
    const peer = await host.load(peerFile('web/ky.js'), { isolation, grants, limits: { timeoutMs: 20_000 } });
    expect((await peer.call('answer', origin)).value).toEqual(await ky.answer(origin));
  });

  test('only a peer with the grant has fetch itself', async () => {
    const { run } = await setUp();
    const script = `return ['fet' + 'ch', 'Head' + 'ers', 'Resp' + 'onse'].map((name) => typeof globalThis[name])`;
    expect((await run(script)).value).toEqual(Array(3).fill('function'));
    expect((await run(script, { grants: { fetch: () => 1 } })).value).toEqual([
      'undefined',
      'function',
      'function',
    ]);
    expect((await failure(run('await fetch(input)', { grants: {} }), 'ERR_THROWN')).message).toContain(
      'fetchGrant',
    );
  });

  test('a request holds only what the peer gave, as recordings need', async () => {
    const { run } = await setUp();
    const { receipt } = await run(`
      await fetch(input);
      await host.net.get({ url: input, headers: [], stream: true });
      await fetch(input, { method: 'post', body: 'é', headers: { X: 1 } });
      const headers = [['content-type', 'text/plain;charset=UTF-8'], ['x', '1']];
      await host.net.get({ url: input, method: 'post', headers, body: 'é', stream: true });`);
    const [bare, bareByHand, full, fullByHand] = receipt.grants.map(({ inputDigest }) => inputDigest);
    expect(new Set([bare, full]).size).toBe(2);
    expect([bare, full]).toEqual([bareByHand, fullByHand]);
  });

  test('the top level can keep the globals, but makes no request', async () => {
    const { host, grants, origin, seen } = await setUp();
    const source = `
      const kept = fetch, headers = new Headers({ a: 'b' });
      const early = await fetch(${JSON.stringify(origin)}).catch((error) => error.message);
      export const get = async (url) => [early, (await kept(url, { headers })).status];`;
    const peer = await host.load({ source }, { isolation, grants });
    const results = await Promise.all(Array.from({ length: 20 }, () => peer.call('get', origin)));
    for (const { value, receipt } of results) {
      expect(value).toEqual([expect.stringContaining('use it in an operation'), 200]);
      expect(receipt.grants).toHaveLength(1);
    }
    expect(seen).toHaveLength(20);
  });

  test('a refusal can be caught, and shows in the receipt', async () => {
    const { run } = await setUp({ maxBytes: 2 });
    const { value, receipt } = await run(`
      const codeOf = (...args) => fetch(...args).catch((error) => error.code);
      return [await codeOf(input, { method: 'TRACE' }), await codeOf(input), await codeOf('nowhere')];`);
    expect(value).toEqual(['ERR_DENIED', 'ERR_LIMIT', 'ERR_OPTIONS']);
    expect(receipt.grants).toMatchObject(value.map((errorCode) => ({ name: 'net.get', errorCode })));
  });

  test('a body streams past the limit on a value, and one that is read whole names the limit that it needs', async () => {
    const script = (count) => `return (await (await fetch(input + '/bytes?count=${count}')).bytes()).length`;
    const { run } = await setUp();
    expect((await run(script(716_800))).value).toBe(716_800);
    expect((await failure(run(script(716_801)), 'ERR_THROWN')).message).toContain('maxBytes');
    const roomy = await setUp({ maxBytes: 2e6 });
    expect((await roomy.run(script(2e6))).value).toBe(2e6);
    const whole = (count) =>
      `return (await host.net.get({ url: input + '/bytes?count=${count}' })).body.length`;
    expect((await run(whole(716_800))).value).toBe(716_800);
    expect((await failure(roomy.run(whole(2e6)), 'ERR_LIMIT')).message).toContain('set limits.valueMb');
  });

  test("the call's signal closes the connection", async () => {
    const { run, seen, sockets } = await setUp();
    const controller = new AbortController();
    const outcome = failure(
      run(`await fetch(input + '/silent')`, { signal: controller.signal }),
      'ERR_ABORTED',
    );
    await vi.waitFor(() => expect(seen).toHaveLength(1), 10_000);
    controller.abort();
    await outcome;
    await vi.waitFor(() => expect(sockets[0].destroyed).toBe(true));
  });

  test('a request that is not awaited is waited for, unless the peer aborts it', async () => {
    const { run } = await setUp();
    const script = `const controller = new AbortController();
      fetch(input + '/silent', { signal: controller.signal }).catch(({ name }) => console.log(name));
      fetch(input).then(() => controller.abort());`;
    const { logs, receipt } = await run(script);
    expect([logs, receipt.dropped]).toEqual([
      [{ level: 'log', message: 'AbortError' }],
      { timers: 0, grants: 1 },
    ]);
  });

  test('a secret is redacted from logs, even without its scheme', async () => {
    const { run, origin } = await setUp();
    const headers = [{ origin, name: 'authorization', value: 'Bearer lapsang-souchong' }];
    const grants = { fetch: fetchGrant({ allow: [origin], headers }) };
    const { logs } = await run(`console.log('a lapsang-souchong b')`, { grants });
    expect(logs[0].message).toMatch(/^a \W*redacted\W* b$/i);
  });
});

test('of several fetch grants, the global uses the one named fetch', async () => {
  const { origin } = await testServer();
  const grants = { other: fetchGrant({ allow: [] }), fetch: fetchGrant({ allow: [origin] }) };
  expect((await testHost().run('return (await fetch(input)).ok', { grants, input: origin })).value).toBe(
    true,
  );
});
