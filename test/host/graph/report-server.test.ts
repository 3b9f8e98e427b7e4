import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { checkGraph, exportGraph, findPaths } from 'peerward/graph';
import { expect, test } from 'vitest';
import { peerward } from '../cli/support.js';
import { SHOP } from './report-graphs.js';
import { serve, serveCommand, visit } from './report-support.js';

async function ask(url, path, { body, ...options } = {}) {
  const [response] = await once(request(url, { path, agent: false, ...options }).end(body), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

const askJson = async (url, path) => JSON.parse((await ask(url, path)).body);

test('serves the report on loopback, where a browser runs it, until it is told to stop', async (context) => {
  const { url, child, exited } = await serve(SHOP);
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/);
  expect((await ask(url, '/')).body).toBe(await exportGraph(SHOP, { format: 'html' }));
  const page = await visit(context, url);
  expect(await page.getByRole('status').textContent()).toMatch(/^Drawn: 17 nodes/);
  child.kill('SIGTERM');
  expect(await exited).toBe(0);
});

test('answers only GET and HEAD, without a body, under its own name, and guards each answer', async () => {
  const { url } = await serve(SHOP);
  const { port } = new URL(url);
  const cases = [
    [200, '/', {}],
    [200, '/api/summary', { headers: { host: `LOCALHOST:${port}` } }],
    [404, '/api/constructor', {}],
    [404, '/report/main.js', {}],
    [405, '/', { method: 'POST' }],
    [405, '/api/nodes', { method: 'OPTIONS' }],
    [400, '/', { headers: { 'content-length': 1 }, body: 'x' }],
    [400, '/', { headers: { 'transfer-encoding': 'chunked' }, body: 'x' }],
    [403, '/', { headers: { host: `example.com:${port}` } }],
    [403, '/api/nodes', { headers: { host: 'localhost.example.com' } }],
  ];
  for (const [status, path, options] of cases) {
    expect(await ask(url, path, options), JSON.stringify([path, options])).toMatchObject({
      status,
      headers: {
        'cache-control': 'no-store',
        'content-security-policy': expect.stringMatching(
          /^default-src 'none'; script-src 'sha256-[^']+';.*frame-ancestors 'none'$/,
        ),
        'permissions-policy': expect.stringContaining('camera=()'),
        'referrer-policy': 'no-referrer',
        'x-content-type-options': 'nosniff',
        'x-frame-options': 'DENY',
      },
    });
  }
  const length = String(Buffer.byteLength((await ask(url, '/')).body));
  expect(await ask(url, '/', { method: 'HEAD' })).toMatchObject({
    status: 200,
    body: '',
    headers: { 'content-length': length },
  });
  expect((await ask(url, `/api/nodes?select=${'*'.repeat(17_000)}`)).status).toBe(431);
});

test('the API agrees with the library', async () => {
  const { url } = await serve(SHOP);
  expect(await askJson(url, '/api/summary')).toEqual({
    hash: SHOP.hash,
    complete: true,
    passed: false,
    nodes: 17,
    edges: 17,
    findings: 2,
    incomplete: [],
    mistakes: [],
    unmatched: [],
  });
  expect(await askJson(url, '/api/findings')).toEqual({ total: 2, findings: checkGraph(SHOP).findings });
  expect(await askJson(url, '/api/nodes?select=client:*&select=secret:*&offset=1&limit=1')).toEqual({
    total: 3,
    nodes: [{ id: 'client:shop', labels: {} }],
  });
  const answer = await askJson(url, '/api/paths?from=client:*&to=grant:*&minState=receipted');
  expect(answer).toEqual(findPaths(SHOP, { from: 'client:*', to: 'grant:*', minState: 'receipted' }));
  expect(answer.paths).toHaveLength(1);
});

test('answers are bounded, and a bad query is told what is wrong', async () => {
  const { url } = await serve(SHOP, ['--limit', 'results=3']);
  expect(await askJson(url, '/api/nodes')).toEqual({ total: 17, nodes: SHOP.nodes.slice(0, 3) });
  const { paths, cutShort } = await askJson(url, '/api/paths?from=*&to=*');
  expect(paths).toHaveLength(3);
  expect(cutShort).toEqual([expect.stringContaining('results=3')]);

  for (const [path, advice] of [
    ['/api/nodes?limit=4', 'from 1 to 3'],
    ['/api/nodes?limit=1&limit=2', 'from 1 to 3'],
    ['/api/findings?offset=-1', 'offset must be'],
    ['/api/nodes?selct=*', 'did you mean "select"'],
    ['/api/nodes?select=pricing', 'has no kind'],
    [`/api/nodes?${'select=*&'.repeat(17)}`, 'at most 16'],
    ['/api/paths?from=*', 'needs from and to'],
    ['/api/paths?from=*&to=*&minState=sure', 'one of possible'],
  ]) {
    const { status, body } = await ask(url, path);
    expect({ status, ...JSON.parse(body) }).toEqual({ status: 400, error: expect.stringContaining(advice) });
  }

  const aName = fc.constantFrom('select', 'from', 'to', 'minState', 'limit', 'offset', '__proto__');
  const aValue = fc.oneof(fc.constantFrom('*', 'peer:*', '2', 'allowed'), fc.string({ unit: 'binary' }));
  const aQuery = fc.array(fc.tuple(aName, aValue), { maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(fc.constantFrom('nodes', 'findings', 'paths'), aQuery, async (route, query) => {
      const { status, body } = await ask(url, `/api/${route}?${new URLSearchParams(query)}`);
      if (status === 200) expect(JSON.parse(body)[route].length).toBeLessThanOrEqual(3);
      else expect(status).toBe(400);
    }),
  );
});

test('a port that is taken is named', async () => {
  const { port } = new URL((await serve(SHOP)).url);
  const { code, stderr } = await peerward(serveCommand(SHOP, ['--port', port]));
  expect(code).toBe(2);
  expect(stderr).toContain(`cannot listen on port ${port}`);
});
