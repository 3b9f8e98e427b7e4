// Every name here resolves to loopback, and every URL that is requested has the port of a test's own server.
import { fetchGrant, reachOf } from 'peerward/grants';
import { describe, expect, test, vi } from 'vitest';
import { failure, testHost } from '../../support/hosts.js';
import { testServer } from './fetch-support.js';

const KEY = 'tea+for/two=0123456789';
const lookup = () => ['127.0.0.1'];
const onLoopback = { lookup, allowAddresses: ['127.0.0.1'] };
const redirect = (from: string, to: string) => `${from}/redirect?to=${encodeURIComponent(to)}`;

async function namedServer(handle?) {
  const server = await testServer(handle);
  const keys = () => server.seen.map(({ headers }) => headers['x-key']);
  return { ...server, keys, at: (name: string) => `http://${name}:${server.port}` };
}

describe('wildcards', () => {
  test('allow subdomains at any depth and in any spelling, and nothing else', async () => {
    const { at, port, seen } = await namedServer();
    const grant = fetchGrant({ allow: [at('*.Shop.test.'), at('*.bücher.test')], ...onLoopback });
    expect(reachOf(grant).hosts).toEqual([at('*.shop.test'), at('*.xn--bcher-kva.test')]);
    for (const name of ['a.shop.test', 'A.b.SHOP.test.', 'a.BÜCHER.test']) await grant({ url: at(name) });
    const names = ['a.shop.test', 'a.b.shop.test', 'a.xn--bcher-kva.test'];
    expect(seen.map(({ headers }) => headers.host)).toEqual(names.map((name) => `${name}:${port}`));

    const others =
      'shop.test evilshop.test a.shop.test.evil.test .shop.test a..shop.test a.shop.test.. *.shop.test';
    const urls = [...others.split(' ').map(at), `https://a.shop.test:${port}`];
    for (const url of urls) await failure(grant({ url }), 'ERR_DENIED');
    await failure(grant({ url: redirect(at('a.shop.test'), at('shop.test')) }), 'ERR_DENIED');
    expect(seen).toHaveLength(4);
  });

  test('keep to their port, methods, paths and the address checks', async () => {
    const [{ at, sockets }, other] = [await namedServer(), await namedServer()];
    const allow = [{ origin: at('*.shop.test'), methods: ['GET'], paths: ['/v1'] }];
    const grant = fetchGrant({ allow, ...onLoopback });
    const url = `${at('a.shop.test')}/v1`;
    for (const request of [
      { url: `${url}0` },
      { url, method: 'PUT' },
      { url: `${other.at('a.shop.test')}/v1` },
    ])
      await failure(grant(request), 'ERR_DENIED');
    await failure(fetchGrant({ allow, lookup })({ url }), 'ERR_DENIED');
    expect([...sockets, ...other.sockets]).toEqual([]);
  });
});

describe('public', () => {
  test('reaches no private address: by name, as a literal, or after a redirect', async () => {
    const [listed, { at, sockets }] = [await testServer(), await namedServer()];
    const grant = fetchGrant({ allow: [' Public ', listed.origin], ...onLoopback });
    expect(reachOf(grant).hosts).toEqual(['public', listed.origin]);
    for (const name of ['a.test', 'localhost', 'localhost.', '127.0.0.1', '0x7f.1', '[::ffff:127.0.0.1]']) {
      for (const url of [at(name), redirect(listed.origin, at(name))])
        expect((await failure(grant({ url }), 'ERR_DENIED')).message).toContain('no public address');
    }
    expect(sockets).toEqual([]);
  });

  test('does not use the connection of a listed private host', async () => {
    const { at, seen } = await namedServer();
    const grant = fetchGrant({ allow: ['public', `${at('db.test')}/v1`], ...onLoopback });
    await grant({ url: `${at('db.test')}/v1` });
    for (const path of ['/admin', '/v1/..%2fadmin'])
      await failure(grant({ url: at('db.test') + path }), 'ERR_DENIED');
    expect(seen).toHaveLength(1);
  });

  test('alone, it takes allowAddresses, and keeps to its methods', async () => {
    const { at } = await namedServer();
    const grant = fetchGrant({ allow: [{ origin: 'public', methods: ['GET'] }], ...onLoopback });
    expect((await grant({ url: redirect(at('a.test'), at('b.test')) })).url).toBe(`${at('b.test')}/`);
    await failure(grant({ url: at('a.test'), method: 'POST' }), 'ERR_DENIED');
  });
});

describe('attached headers', () => {
  test('go only where their own origin says, and the narrowest wins', async () => {
    const { at, keys } = await namedServer();
    const headers = [
      { origin: at('pay.shop.test'), name: 'x-key', value: 'for-pay' },
      { origin: at('*.shop.test'), name: 'x-key', value: () => 'for-shop' },
    ];
    const grant = fetchGrant({ allow: ['public'], headers, ...onLoopback });
    await grant({ url: redirect(at('pay.shop.test'), redirect(at('a.shop.test'), at('shop.test'))) });
    await grant({ url: at('evilshop.test') });
    expect(keys()).toEqual(['for-pay', 'for-shop', undefined, undefined]);
  });

  test("keep to their origin's paths beside a wider entry", async () => {
    const { at, keys } = await namedServer();
    const origin = at('pay.shop.test');
    const headers = [{ origin, name: 'x-key', value: KEY }];
    const grant = fetchGrant({ allow: [at('*.shop.test'), `${origin}/v1`], headers, ...onLoopback });
    for (const path of ['/v1', '/admin', '/v1/..%2fadmin']) await grant({ url: origin + path });
    expect(keys()).toEqual([KEY, undefined, undefined]);
  });

  test("a function gives each call its key, and the peer sees neither that nor the function's error", async () => {
    const { origin, keys } = await namedServer();
    const vault = new Map([['a', `${KEY}\n`]]);
    const value = async ({ context }) =>
      vault.get(context) ?? Promise.reject(new Error('the vault is sealed'));
    const grants = { fetch: fetchGrant({ allow: [origin], headers: [{ origin, name: 'x-key', value }] }) };
    const host = testHost();
    const script =
      'return fetch(input).then(({ status }) => status, (error) => `${error.code} ${error.message}`)';
    const run = async (input, context) => (await host.run(script, { input, context, grants })).value;
    expect(await run(origin, 'a')).toBe(200);
    vault.set('a', 'rotated-key');
    expect(await run(`${origin}/echo`, 'a')).toMatch(/^ERR_DENIED .* withheld$/);
    expect(await run(origin, 'b')).toMatch(/^ERR_THROWN .* "x-key" failed$/);
    expect(keys()).toEqual([KEY, 'rotated-key']);
  });

  test('a key given earlier in the call is withheld from any later answer', async () => {
    const [{ origin }, other] = [await testServer(), await testServer((_, response) => response.end(KEY))];
    const headers = [{ origin, name: 'x-key', value: () => `Bearer ${KEY}` }];
    const grant = fetchGrant({ allow: [origin, other.origin], headers });
    const { signal } = new AbortController();
    await grant({ url: origin }, { signal });
    await failure(grant({ url: other.origin }, { signal }), 'ERR_DENIED');
  });

  test.each([undefined, 7, ' ', `${KEY}\r\nx: y`, `${KEY}€`, KEY.repeat(1000)])(
    'bad value %# is refused',
    async (bad) => {
      const { origin, sockets } = await testServer();
      const grant = fetchGrant({ allow: [origin], headers: [{ origin, name: 'x-key', value: () => bad }] });
      const { message } = await failure(grant({ url: origin }), 'ERR_OPTIONS');
      expect(message).toContain('"x-key" must return a string');
      expect(message).not.toContain(KEY);
      expect(sockets).toEqual([]);
    },
  );
});

describe('onRequest', () => {
  test('sees each request and redirect with its context, but no secret, and can change nothing', async () => {
    const { origin, seen } = await testServer();
    const asked = [];
    const onRequest = async (request, { context }) => {
      asked.push({ ...structuredClone(request), context, sent: seen.length });
      request.headers[0][1] = 'changed';
    };
    const fetch = fetchGrant({
      allow: [origin],
      headers: [{ origin, name: 'x-key', value: KEY }],
      onRequest,
    });
    const input = { url: redirect(origin, '/b'), method: 'post', headers: [['X-Own', '1']], body: 'é' };
    await testHost().run('await host.fetch(input)', { input, context: 'a', grants: { fetch } });
    const both = { headers: [['x-own', '1']], context: 'a' };
    expect(asked).toEqual([
      { ...both, method: 'POST', url: input.url, bodyBytes: 2, redirected: false, sent: 0 },
      { ...both, method: 'GET', url: `${origin}/b`, bodyBytes: 0, redirected: true, sent: 1 },
    ]);
    expect(seen.map(({ headers }) => headers['x-own'])).toEqual(['1', '1']);
  });

  const overQuota = new Error('over quota');
  const throwing = () => {
    throw overQuota;
  };
  test.each([
    [() => false, undefined],
    [async () => false, undefined],
    [throwing, overQuota],
    [async () => throwing(), overQuota],
  ])('refusal %# comes before any key, look-up or connection', async (onRequest, cause) => {
    const { at, sockets } = await namedServer();
    const [origin, never] = [at('a.test'), vi.fn(() => [])];
    const headers = [{ origin, name: 'x-key', value: never }];
    const grant = fetchGrant({ allow: [origin], headers, lookup: never, onRequest });
    const error = await failure(grant({ url: origin }), 'ERR_DENIED');
    expect([error.message, error.cause]).toEqual([
      `fetch: the application refused the request to ${origin}`,
      cause,
    ]);
    expect([...never.mock.calls, ...sockets]).toEqual([]);
  });

  test('a hook or a key that never comes does not outlast the timeout', async () => {
    const { origin } = await testServer();
    const never = () => new Promise(() => {});
    for (const options of [{ onRequest: never }, { headers: [{ origin, name: 'x-key', value: never }] }])
      await failure(fetchGrant({ allow: [origin], timeoutMs: 1, ...options })({ url: origin }), 'ERR_LIMIT');
  });
});
