import { execFile, spawnSync } from 'node:child_process';
import { createServer as createTlsServer } from 'node:https';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { fetchGrant, reachOf } from 'peerward/grants';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { failure } from '../../support/hosts.js';
import { needs } from '../../support/requirements.js';
import { testServer } from './fetch-support.js';

const SECRET = 'tea+for/two=0123456789';
const textOf = ({ body }) => Buffer.from(body).toString();
const toLoopback = () => ['127.0.0.1'];

async function inChild(url, env) {
  const options = { env: { ...process.env, ...env }, timeout: 15_000 };
  return (await promisify(execFile)(process.execPath, ['test/host/grants/fetch-child.js', url], options))
    .stdout;
}

describe('options', () => {
  const header = { origin: 'a.test', name: 'x-key', value: SECRET };
  test.each([
    [undefined, 'takes one object'],
    [{}, 'needs allow'],
    [{ allow: [], maxbytes: 1 }, 'did you mean "maxBytes"'],
    [{ allow: 'a.test' }, 'a list'],
    [{ allow: Array(1025).fill('a.test') }, 'at most 1024'],
    [{ allow: ['ftp://a.test'] }, 'allow[0] must be an https or http origin'],
    [{ allow: ['/v1'] }, 'must be an https or http origin'],
    ...['*', 'https://*', '*a.test', 'a.*.test', '*.*.a.test', '*..a.test'].map((entry) => [
      { allow: [entry] },
      'not the first label',
    ]),
    ...['*.com', 'http://*.COM.:81', '*.co.uk', '*.ck', '*.localhost', '*.рф'].map((entry) => [
      { allow: [entry] },
      'public suffix',
    ]),
    [{ allow: ['a.test/v1/*'] }, 'wildcard in its path'],
    [{ allow: [], onRequest: true }, 'a function'],
    [{ allow: ['public'], headers: [{ ...header, origin: 'public' }] }, 'anyone can run a server'],
    [{ allow: ['*.github.io'], headers: [{ ...header, origin: '*.github.io' }] }, 'anyone can run a server'],
    [{ allow: ['b.a.test'], headers: [{ ...header, origin: '*.a.test' }] }, 'not in allow'],
    [{ allow: ['*.a.test'], headers: [header] }, 'not in allow'],
    [{ allow: ['a.test,b.test'] }, 'several hosts'],
    [{ allow: [`https://me:pw@a.test`] }, 'user or password'],
    [{ allow: ['a.test/v1?x=1'] }, 'query'],
    [{ allow: [{ origin: 'a.test/v1' }] }, 'must have no path'],
    [{ allow: [{ origin: 'a.test', method: ['GET'] }] }, 'did you mean "methods"'],
    [{ allow: [{ origin: 'a.test', paths: ['v1'] }] }, 'start with a slash'],
    [{ allow: [{ origin: 'a.test', methods: [] }] }, 'empty list'],
    [{ allow: [], allowAddresses: ['10'] }, 'not an address or range'],
    [{ allow: [], allowAddresses: ['10.0.0.0/33'] }, 'not an address or range'],
    [{ allow: [], headers: [header] }, 'not in allow'],
    [{ allow: ['a.test'], headers: [header, { ...header, name: 'X-Key' }] }, 'repeats'],
    [{ allow: ['a.test'], headers: [{ ...header, name: 'Host' }] }, 'sets itself'],
    [{ allow: ['a.test'], headers: [{ ...header, value: undefined }] }, 'needs value'],
    [{ allow: ['a.test'], headers: [{ ...header, value: `${SECRET}\r\nx: y` }] }, 'one line'],
  ])('%# are refused at once', async (options, words) => {
    const { message } = await failure((async () => fetchGrant(options))(), 'ERR_OPTIONS');
    expect(message).toContain(words);
    expect(message).not.toContain(SECRET);
  });

  test('the reach names origins and secrets, and no value', () => {
    const grant = fetchGrant({
      allow: [' A.test ', 'https://a.test:443/v1', { origin: 'http://b.test:81/' }],
      headers: [header, { ...header, name: 'authorization', secretName: 'TOKEN' }],
    });
    const hosts = ['https://a.test', 'http://b.test:81'];
    expect(reachOf(grant)).toEqual({ hosts, folders: [], commands: [], secrets: ['x-key', 'TOKEN'] });
  });
});

test('a refused request makes no connection', async () => {
  const [{ origin, port, sockets }, other] = [await testServer(), await testServer()];
  const grant = fetchGrant({ allow: [{ origin, methods: ['get'], paths: ['/v1'] }] });
  const url = `${origin}/v1/a`;
  const paths = [
    '/v10',
    '/V1',
    '/v1/../a',
    '/v1/%2e%2E/a',
    '/v1\\..\\a',
    '/v1/..%2fa',
    '/v1/..;/a',
    '/v1/%252e%252e/a',
  ];
  const headers = ['Host', 'Transfer-Encoding', 'Upgrade', 'Proxy-Authorization', 'X_HTTP_Method_Override'];
  for (const request of [
    { url: `${other.origin}/v1` },
    { url: `https://127.0.0.1:${port}/v1` },
    { url: `http://me@127.0.0.1:${port}/v1` },
    { url: `blob:${url}` },
    { url: 'data:,a' },
    { url, method: 'POST' },
    ...paths.map((path) => ({ url: origin + path })),
    ...headers.map((name) => ({ url, headers: [[name, 'a']] })),
  ]) {
    await failure(grant(request), 'ERR_DENIED');
  }
  await failure(fetchGrant({ allow: [origin] })({ url, method: 'trace' }), 'ERR_DENIED');
  await failure(fetchGrant({ allow: [] })({ url }), 'ERR_DENIED');
  for (const request of [
    url,
    { url, dispatcher: 1 },
    { url: '/v1' },
    { url, body: 'a' },
    { url, headers: [['a', 'b\r\nc: d']] },
  ]) {
    await failure(grant(request), 'ERR_OPTIONS');
  }
  expect([...sockets, ...other.sockets]).toEqual([]);
  expect((await grant({ url: `${origin}/v1/group%2Fproject` })).status).toBe(200);
});

describe('addresses', () => {
  test.each(['127.0.0.1', '::ffff:127.0.0.1', '::ffff:7f00:1'])(
    'a name for %s needs listing',
    async (address) => {
      const { port, sockets, seen } = await testServer();
      const url = `http://api.test:${port}`;
      const options = { allow: [url], lookup: () => [address] };
      expect((await failure(fetchGrant(options)({ url }), 'ERR_DENIED')).message).toContain('allowAddresses');
      expect(sockets).toEqual([]);
      expect(textOf(await fetchGrant({ ...options, allowAddresses: ['127.0.0.0/8'] })({ url }))).toBe(
        'héllo',
      );
      expect(seen[0].headers.host).toBe(`api.test:${port}`);
    },
  );

  test('each connection makes one look-up, and that one is judged', async () => {
    const { port, sockets } = await testServer((_, response) =>
      response.setHeader('connection', 'close').end(),
    );
    const url = `http://api.test:${port}`;
    const lookup = vi.fn().mockReturnValueOnce(['127.0.0.1']).mockReturnValue([]);
    const grant = fetchGrant({ allow: [url], allowAddresses: ['127.0.0.1'], lookup });
    await grant({ url });
    expect(lookup.mock.calls).toEqual([['api.test']]);
    await expect(grant({ url })).rejects.toMatchObject({ name: 'TypeError', code: 'ENOTFOUND' });
    expect(sockets).toHaveLength(1);
  });

  test('listing localhost, or an address, does not open it to other names or their redirects', async () => {
    const [{ origin, port }, inner] = [await testServer(), await testServer()];
    const [local, named] = [`http://localhost:${port}`, `http://api.test:${inner.port}`];
    const grant = fetchGrant({ allow: [origin, local, named], lookup: toLoopback });
    expect((await grant({ url: local })).status).toBe(200);
    await failure(grant({ url: `${origin}/redirect?to=${named}` }), 'ERR_DENIED');
    expect(inner.sockets).toEqual([]);
  });

  test('proxies in the environment are ignored, and an idle grant lets Node end', async () => {
    const [{ port }, proxy] = [await testServer(), await testServer()];
    const env = {
      HTTP_PROXY: proxy.origin,
      http_proxy: proxy.origin,
      NO_PROXY: '',
      no_proxy: '',
      NODE_USE_ENV_PROXY: '1',
    };
    expect(await inChild(`http://api.test:${port}`, env)).toBe('200\n');
    expect(proxy.sockets).toEqual([]);
  });

  test('https checks the address, and the certificate against the name', async (context) => {
    const folder = mkdtempSync(join(tmpdir(), 'peerward-tls-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
    const args = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=api.test -addext subjectAltName=DNS:api.test';
    const made = spawnSync('openssl', [...args.split(' '), '-keyout', key, '-out', cert]);
    needs(context, made.status === 0, 'openssl');
    const create = (listener) =>
      createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, listener);
    const { port, sockets } = await testServer(undefined, create);
    const url = `https://api.test:${port}`;
    await failure(fetchGrant({ allow: [url], lookup: toLoopback })({ url }), 'ERR_DENIED');
    expect(sockets).toEqual([]);
    const env = { NODE_EXTRA_CA_CERTS: cert };
    expect(await inChild(url, env)).toBe('200\n');
    await expect(inChild(`https://other.test:${port}`, env)).rejects.toThrow('ERR_TLS_CERT_ALTNAME_INVALID');
  });
});

describe('redirects', () => {
  test('each is checked again, and they are counted', async () => {
    const [{ origin, seen }, other] = [await testServer(), await testServer()];
    const grant = fetchGrant({ allow: [`${origin}/v1`], maxRedirects: 3 });
    await failure(grant({ url: `${origin}/v1/redirect` }), 'ERR_LIMIT');
    expect(seen).toHaveLength(4);
    for (const to of [`${other.origin}/v1`, '/admin', 'data:,a']) {
      await failure(grant({ url: `${origin}/v1/redirect?to=${to}` }), 'ERR_DENIED');
    }
    expect(seen).toHaveLength(7);
    expect(other.sockets).toEqual([]);
  });

  test.each([301, 302, 303, 307, 308])(
    "%i treats the method and body as Node's fetch does",
    async (status) => {
      const { origin } = await testServer();
      const url = `${origin}/redirect?status=${status}&to=/echo`;
      const essence = ({ method, body, headers }) => [method, body, headers['content-type']];
      for (const method of ['POST', 'PUT']) {
        const init = { method, body: 'tea', headers: [['content-type', 'a/b']] };
        const ours = JSON.parse(textOf(await fetchGrant({ allow: [origin] })({ url, ...init })));
        expect(essence(ours)).toEqual(essence(await (await fetch(url, init)).json()));
      }
    },
  );
});

describe('a secret header', () => {
  const withSecret = (origin, ...others) =>
    fetchGrant({
      allow: [origin, ...others],
      headers: [{ origin, name: 'X-Key', value: `Bearer ${SECRET}\n` }],
    });

  test("replaces the peer's, and follows a redirect only within its origin", async () => {
    const [{ origin, seen }, other] = [await testServer(), await testServer()];
    const url = `${origin}/redirect?to=${encodeURIComponent(`/redirect?to=${other.origin}`)}`;
    await withSecret(
      origin,
      other.origin,
    )({
      url,
      headers: [
        ['x-KEY', 'mine'],
        ['Authorization', 'own'],
      ],
    });
    expect(seen.map(({ headers }) => [headers['x-key'], headers.authorization])).toEqual(
      Array(2).fill([`Bearer ${SECRET}`, 'own']),
    );
    expect(other.seen).toHaveLength(1);
    expect(JSON.stringify(other.seen)).not.toContain(SECRET);
    expect(other.seen[0].headers.authorization).toBeUndefined();
  });

  test.each([
    ['body', (response) => response.end(`bad key ${SECRET}`)],
    ['compressed body', (response) => response.setHeader('content-encoding', 'gzip').end(gzipSync(SECRET))],
    ['header', (response) => response.setHeader('x-got', SECRET).end()],
    ['status text', (response) => response.writeHead(401, SECRET).end()],
    [
      'redirect',
      (response) => response.writeHead(302, { location: `/?k=${encodeURIComponent(SECRET)}` }).end(),
    ],
  ])('that comes back in the %s is withheld', async (_, reply) => {
    const { origin, seen } = await testServer((_, response) => reply(response));
    expect((await failure(withSecret(origin)({ url: origin }), 'ERR_DENIED')).message).toContain('withheld');
    expect(seen).toHaveLength(1);
  });
});

describe('a short secret header', () => {
  async function ask(value, reply, prefix) {
    const { origin } = await testServer((_, response) => reply(response));
    return fetchGrant({ allow: [origin], headers: [{ origin, name: 'x-key', value, prefix }] })({
      url: origin,
    });
  }

  test.each([
    ['k3y-abc', 'badk3y-abc'],
    ['1234', '{"pin":1234}'],
    ['Bearer k3y', 'no such key: k3y.'],
    ['k3y', 'next=a%20k3y'],
    ['7', '7'],
    ['clé1', 'clé1'],
    ['k3y', 'idk3y', 'id'],
  ])('%s is withheld when it comes back as %s', async (value, echo, prefix) => {
    const inBody = (response) => response.end(echo);
    const inHeader = (response) => response.setHeader('x-got', echo).end();
    for (const reply of [inBody, inHeader])
      expect((await failure(ask(value, reply, prefix), 'ERR_DENIED')).message).toContain('withheld');
  });

  test.each([
    ['k3y', 'monk3ys'],
    ['5', 'hello'],
    ['alive', 'hello'],
    ['type', 'hello'],
  ])('%s lets the response %s through', async (value, body) => {
    expect(textOf(await ask(value, (response) => response.setHeader('content-type', 'a/b').end(body)))).toBe(
      body,
    );
  });
});

describe('limits', () => {
  test.each([
    ['identity', (bytes) => bytes],
    ['gzip', gzipSync],
    ['deflate', deflateSync],
    ['br', brotliCompressSync],
  ])('a body in %s is measured after decompression', async (encoding, compress) => {
    const { origin } = await testServer(({ url }, response) =>
      response.setHeader('content-encoding', encoding).end(compress(Buffer.alloc(Number(url.slice(1))))),
    );
    const grant = fetchGrant({ allow: [origin], maxBytes: 100_000 });
    expect((await grant({ url: `${origin}/100000` })).body).toHaveLength(100_000);
    expect((await failure(grant({ url: `${origin}/100001` }), 'ERR_LIMIT')).message).toContain('maxBytes');
  });

  test('a few kilobytes that would unfold to a gigabyte are refused without unfolding', async () => {
    const bomb = gzipSync(Buffer.concat(Array(1024).fill(gzipSync(Buffer.alloc(2 ** 20)))));
    const { origin } = await testServer((_, response) =>
      response.setHeader('content-encoding', 'gzip, gzip').end(bomb),
    );
    const peakKb = process.resourceUsage().maxRSS;
    await failure(fetchGrant({ allow: [origin] })({ url: origin }), 'ERR_LIMIT');
    expect(process.resourceUsage().maxRSS - peakKb).toBeLessThan(200 * 1024);
  });

  test('the time limit covers a body that never ends, and a look-up that never answers', async () => {
    const { origin, port, sockets } = await testServer((_, response) => response.write('a'));
    const named = `http://api.test:${port}`;
    const grant = fetchGrant({ allow: [origin, named], timeoutMs: 300, lookup: () => new Promise(() => {}) });
    for (const url of [origin, named])
      expect((await failure(grant({ url }), 'ERR_LIMIT')).message).toContain('timeoutMs');
    await vi.waitFor(() => expect(sockets[0].destroyed).toBe(true));
  });
});
