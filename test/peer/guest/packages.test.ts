import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { buildPeer } from 'peerward';
import { fetchGrant } from 'peerward/grants';
import { describe, expect, onTestFinished, test } from 'vitest';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

const FILES = readdirSync(peerFile('packages'));
const LIMITS = { timeoutMs: 20_000 };

const bundles = new Map();

/** Builds each file once for both isolations. */
async function load(file: URL, options: object) {
  if (!bundles.has(file.href)) bundles.set(file.href, (await buildPeer(file)).bundle);
  return testHost().load({ bundle: bundles.get(file.href) }, { limits: LIMITS, ...options });
}

const asJson = (value) => JSON.parse(JSON.stringify(value));

/** An API that echoes each request, as JSON or as server-sent events, and has nothing named `missing`. */
async function startMock() {
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const body = await text(request);
    if (body.includes('"stream":true')) {
      response.setHeader('content-type', 'text/event-stream');
      for (const content of ['hé', 'llo'])
        response.write(`data: ${JSON.stringify({ choices: [{ delta: { content } }] })}\n\n`);
      return response.end('data: [DONE]\n\n');
    }
    const isMissing = url.endsWith('/missing');
    const error = { type: 'invalid_request_error', message: 'no such thing' };
    const echo = { method, url, body, type: headers['content-type'], key: headers.authorization };
    response.writeHead(isMissing ? 404 : 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(isMissing ? { error } : echo));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

test('there are packages to check', () => expect(FILES.length).toBeGreaterThanOrEqual(20));

describe.each(ISOLATIONS)('real packages in a %s', (isolation) => {
  test.each(FILES)('%s answers as on plain Node, in a call and at top level', async (name) => {
    const file = peerFile(`packages/${name}`);
    const expected = asJson(await (await import(file.href)).answer());
    const peer = await load(file, { isolation });
    expect((await peer.call('answer')).value).toEqual(expected);
    expect((await peer.call('atTopLevel')).value).toEqual(expected);
  });

  test.each(['stripe.js', 'openai.js'])('%s talks to an API as on plain Node', async (name) => {
    const file = peerFile(`package-clients/${name}`);
    const origin = await startMock();
    const expected = asJson(await (await import(file.href)).answer(origin));
    const grants = { fetch: fetchGrant({ allow: [{ origin, methods: ['GET', 'POST'] }] }) };
    const peer = await load(file, { isolation, grants });
    expect((await peer.call('answer', origin)).value).toEqual(expected);
  });

  test('ejs names fs when it is asked for a file', async () => {
    const source = `import ejs from 'ejs'; export const page = () => ejs.renderFile('page.ejs');`;
    const peer = await testHost().load({ source }, { isolation, modules: ['ejs'] });
    expect((await failure(peer.call('page'), 'ERR_THROWN')).message).toContain('readFileSync of "fs"');
  });
});
