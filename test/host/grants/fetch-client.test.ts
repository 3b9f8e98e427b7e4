import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { brotliCompressSync, deflateRawSync, gzipSync } from 'node:zlib';
import { fetchGrant } from 'peerward/grants';
import { expect, test, vi } from 'vitest';
import { testServer } from './fetch-support.js';

const CHILD = fileURLToPath(new URL('fetch-dispatcher-child.js', import.meta.url));
const TEXT = 'héllo '.repeat(50_000);

test.each(['fetch first', 'grant first'])("the application's dispatcher is untouched: %s", async (order) => {
  const { origin } = await testServer();
  const { stdout } = await promisify(execFile)(process.execPath, [CHILD, origin, order]);
  expect(JSON.parse(stdout)).toEqual({ isUntouched: true, ofPeer: 200, own: 200 });
});

test.each([
  ['deflate with no wrapper', 'deflate', deflateRawSync(TEXT)],
  ['two encodings', 'GZIP, br', brotliCompressSync(gzipSync(TEXT))],
  ['gzip with no trailer', 'x-gzip', gzipSync(TEXT).subarray(0, -8)],
  ['an unknown encoding', 'gzip, other', Buffer.from('as it came')],
  ['no bytes', 'gzip', Buffer.alloc(0)],
])("a response with %s is read as by Node's fetch", async (_, encoding, bytes) => {
  const { origin } = await testServer((_, response) => {
    const headers = {
      'Content-Encoding': encoding,
      date: 'x',
      'X-B': ['1', 'é'],
      'set-cookie': ['b=1', 'a=2'],
    };
    response.writeHead(200, headers).end(bytes);
  });
  const ours = await fetchGrant({ allow: [origin] })({ url: origin });
  const nodes = await fetch(origin);
  expect(ours.headers).toEqual([...nodes.headers]);
  expect(Buffer.from(ours.body).toString()).toBe(await nodes.text());
});

test.each([
  ['damaged gzip', (response) => response.setHeader('content-encoding', 'gzip').end('not gzip at all')],
  [
    'six encodings',
    (response) => response.setHeader('content-encoding', Array(6).fill('gzip').join()).end('a'),
  ],
  ['a body that breaks off', (response) => response.write('a', () => response.destroy())],
  [
    'a compressed body that breaks off',
    (response) =>
      response
        .setHeader('content-encoding', 'gzip')
        .write(gzipSync(TEXT).subarray(0, 99), () => response.destroy()),
  ],
  ['an upgrade', (response) => response.writeHead(101, { connection: 'upgrade', upgrade: 'a' }).end()],
  ['no response', (response) => response.destroy()],
])('%s is a TypeError', async (_, reply) => {
  const { origin } = await testServer((_, response) => reply(response));
  await expect(fetchGrant({ allow: [origin] })({ url: origin })).rejects.toThrow(TypeError);
});

test("a request is sent as by Node's fetch", async () => {
  const { origin, seen } = await testServer();
  const headers = [
    ['x-a', 'é'],
    ['X-A', '2'],
    ['cookie', 'a=1'],
  ];
  for (const init of [{ method: 'DELETE', body: 'thé' }, { method: 'POST' }, { method: 'GET' }]) {
    await fetchGrant({ allow: [origin] })({ url: `${origin}/a?b`, headers, ...init });
    await fetch(`${origin}/a?b`, { headers, ...init });
    const [ours, nodes] = seen.splice(0);
    delete nodes.headers['sec-fetch-mode'];
    expect(ours).toEqual({ ...nodes, headers: { ...nodes.headers, 'accept-encoding': 'gzip, deflate, br' } });
  }
});

test('a request that waits for a connection can be aborted', async () => {
  const { origin, seen } = await testServer();
  const grant = fetchGrant({ allow: [origin] });
  const [busy, waiting] = [new AbortController(), new AbortController()];
  const ask = ({ signal }) => grant({ url: `${origin}/silent` }, { signal });
  const others = Promise.allSettled(Array.from({ length: 64 }, () => ask(busy)));
  const last = ask(waiting);
  await vi.waitFor(() => expect(seen).toHaveLength(64), { timeout: 10_000 });
  waiting.abort(new Error('enough'));
  await expect(last).rejects.toThrow('enough');
  busy.abort();
  await others;
  expect((await grant({ url: origin })).status).toBe(200);
  expect(seen).toHaveLength(65);
});
