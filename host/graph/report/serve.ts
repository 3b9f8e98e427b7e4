/**
 * Serves a report and its API on loopback. It reads nothing after it has started, and changes nothing.
 * @module
 */
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { anInteger, checkOptions } from '../../../shared/options.js';
import type { Limits } from '../model/limits.js';
import type { Snapshot } from '../model/types.js';
import type { CheckResult, PolicyRule } from '../policy/types.js';
import { apiRoutes } from './api.js';
import { renderPage } from './render.js';

const LOOPBACK = '127.0.0.1';

/** Under any other name, a site could point its own domain at loopback and read the graph. */
const OWN_HOST = /^(?:127\.0\.0\.1|localhost)(?::\d{1,5})?$/i;

/** Of a request's line and headers, and so of its query. */
const MAX_HEADER_BYTES = 16 * 1024;

const DENIED_FEATURES = [
  'accelerometer',
  'autoplay',
  'camera',
  'clipboard-read',
  'display-capture',
  'fullscreen',
  'geolocation',
  'gyroscope',
  'hid',
  'magnetometer',
  'microphone',
  'midi',
  'payment',
  'publickey-credentials-get',
  'screen-wake-lock',
  'serial',
  'usb',
];

const HEADERS = {
  Allow: 'GET, HEAD',
  'Cache-Control': 'no-store',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Permissions-Policy': DENIED_FEATURES.map((feature) => `${feature}=()`).join(', '),
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  'X-Frame-Options': 'DENY',
};

interface ReportServer {
  url: string;
  close(): Promise<void>;
}

interface Reply {
  status: number;
  type: string;
  body: Buffer;
}

function json(status: number, value: object): Reply {
  return { status, type: 'application/json', body: Buffer.from(JSON.stringify(value)) };
}

function refusalOf({ method, headers }: IncomingMessage): Reply | undefined {
  if (!OWN_HOST.test(headers.host ?? '')) {
    return json(403, { error: `the Host header must name ${LOOPBACK} or localhost` });
  }
  if (method !== 'GET' && method !== 'HEAD') return json(405, { error: 'use GET or HEAD' });
  const hasBody = 'transfer-encoding' in headers || Number(headers['content-length']) > 0;
  return hasBody ? json(400, { error: 'a request must have no body' }) : undefined;
}

/** Port 0 is any that is free. */
export async function serveReport(
  snapshot: Snapshot,
  check: CheckResult,
  { port, limits, rules }: { port: number; limits: Limits; rules: PolicyRule[] },
): Promise<ReportServer> {
  checkOptions({ port }, { port: anInteger(0, 65_535) }, 'graph serve');
  const { html, contentPolicy } = await renderPage(snapshot, check, limits, rules);
  const page: Reply = { status: 200, type: 'text/html; charset=utf-8', body: Buffer.from(html) };
  const routes = apiRoutes(snapshot, check, limits);

  function answer(target: string): Reply {
    const [path = ''] = target.split('?', 1);
    if (path === '/') return page;
    const route = routes.get(path);
    if (!route) return json(404, { error: `not found; use one of /, ${[...routes.keys()].join(', ')}` });
    try {
      return json(200, route(new URLSearchParams(target.slice(path.length))));
    } catch (error) {
      return json(error instanceof PeerwardError ? 400 : 500, { error: messageOf(error) });
    }
  }

  const server = createServer({ maxHeaderSize: MAX_HEADER_BYTES }, (request, response) => {
    const refusal = refusalOf(request);
    const { status, type, body } = refusal ?? answer(request.url ?? '');
    response.writeHead(status, {
      ...HEADERS,
      // Closing spares reading the body of a refused request.
      ...(refusal && { Connection: 'close' }),
      'Content-Security-Policy': `${contentPolicy}; frame-ancestors 'none'`,
      'Content-Type': type,
      'Content-Length': body.length,
    });
    response.end(body);
  });
  await once(server.listen(port, LOOPBACK), 'listening').catch((cause: unknown) => {
    const message = `cannot listen on port ${port} (${messageOf(cause)}); choose another, or 0 for any`;
    throw new PeerwardError('ERR_OPTIONS', message, { cause });
  });

  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}/`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
