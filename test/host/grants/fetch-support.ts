import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Answers by the last segment of the path: a redirect, a number of bytes, silence, or an account of the request. */
function answer(request, response) {
  const { pathname, searchParams: query } = new URL(request.url, 'http://server');
  const route = pathname.split('/').at(-1);
  if (route === 'redirect') {
    response
      .writeHead(Number(query.get('status') ?? 302), { location: query.get('to') ?? request.url })
      .end();
  } else if (route === 'bytes') response.end(Buffer.alloc(Number(query.get('count')), 0xfe));
  else if (route === 'echo')
    response.setHeader('set-cookie', ['a=1', 'b=2']).end(JSON.stringify(request.seen));
  else if (route === 'missing') response.writeHead(404, 'Not Here').end('nothing');
  else if (route !== 'silent') response.end('héllo');
}

/** A server on loopback, closed when the test ends. Every URL that these tests request has the port of one. */
export async function testServer(handle = answer, create = createServer) {
  const seen = [];
  const sockets = [];
  const server = create(async (request, response) => {
    const { method, url, headers } = request;
    seen.push((request.seen = { method, url, headers, body: (await buffer(request)).toString('latin1') }));
    handle(request, response);
  });
  server.keepAliveTimeout = 120_000;
  server.on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const { port } = server.address();
  return { origin: `http://127.0.0.1:${port}`, port, seen, sockets };
}
