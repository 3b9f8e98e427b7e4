// The HTTP side: it finds the tenant by their token, and turns requests into calls.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, Refusal } from './errors.js';

const MAX_BODY_BYTES = 1024 * 1024;
const IDLE_MS = 120_000;

const ROUTES = [
  [/^PUT \/plugins\/([\w-]{1,64})$/, ({ tenant, body }, name) => tenant.upload(name, body ?? {})],
  [/^POST \/plugins\/([\w-]{1,64})\/rollback$/, ({ tenant }, name) => tenant.rollBack(name)],
  [/^POST \/plugins\/([\w-]{1,64})\/run\/(\w{1,64})$/, run],
  [/^POST \/plugins\/([\w-]{1,64})\/export\/(\w{1,64})$/, streamExport],
  [/^PUT \/secrets\/([\w-]{1,64})$/, ({ tenant, body }, name) => tenant.setSecret(name, body)],
  [/^GET \/usage$/, ({ tenant }) => ({ ...tenant.usage, quota: tenant.quota })],
  [/^GET \/logs$/, followLogs],
];

/** `tenants` maps each token to its `Tenant`. `report` gets the failures that are the platform's. */
export function createPlatform(tenants, report = console.error) {
  // Tokens are compared by hash, so the time of a look-up says nothing about them.
  const hash = (text) => createHash('sha256').update(text).digest('hex');
  const byHeader = new Map([...tenants].map(([token, tenant]) => [hash(`Bearer ${token}`), tenant]));

  return createServer(async (request, response) => {
    const tenant = byHeader.get(hash(request.headers.authorization ?? ''));
    const closed = new AbortController();
    response.on('close', () => closed.abort());
    try {
      if (!tenant) throw new Refusal(401, 'Send your token as "Authorization: Bearer <token>".');
      const line = `${request.method} ${request.url}`;
      const [pattern, handle] = ROUTES.find(([pattern]) => pattern.test(line)) ?? [];
      if (!handle) throw new Refusal(404, 'There is no such route.');
      const exchange = { tenant, body: await readJson(request), response, signal: closed.signal };
      const answer = await handle(exchange, ...pattern.exec(line).slice(1));
      if (!response.headersSent) send(response, 200, answer ?? {});
    } catch (error) {
      if (closed.signal.aborted) return;
      const { status, ...body } = describe(error);
      if (status === 500) report(error);
      if (!response.headersSent) return send(response, status, body);
      // It is too late for a status. A broken connection tells the client that the export is incomplete.
      tenant.logs.emit('entry', { level: 'error', message: body.error });
      response.destroy();
    }
  }).setTimeout(IDLE_MS);
}

async function run({ tenant, body, signal }, name, operation) {
  const call = (peer, options) => peer.call(operation, body, { ...options, signal });
  const { value, logs, receipt } = await tenant.run(name, call);
  return { value, logs, digest: receipt.peer, cpuMs: receipt.cpuMs };
}

async function streamExport({ tenant, body, response, signal }, name, operation) {
  response.setHeader('content-type', 'application/octet-stream');
  await tenant.run(name, async (peer, options) => {
    const stream = peer.stream(operation, body, { ...options, signal });
    try {
      for await (const chunk of stream) {
        if (typeof chunk !== 'string') throw new Refusal(422, 'An export must yield strings.');
        if (!response.write(chunk)) await once(response, 'drain', { signal });
      }
    } catch (error) {
      // An export that ends early is charged too.
      error.receipt ??= (await stream.result.catch((failure) => failure)).receipt;
      throw error;
    }
    return stream.result;
  });
  response.end();
}

function followLogs({ tenant, response }) {
  // A reader who is far behind misses lines, which would otherwise pile up here.
  const write = (entry) => {
    if (response.writableLength < MAX_BODY_BYTES) response.write(`${JSON.stringify(entry)}\n`);
  };
  tenant.logs.on('entry', write);
  response.setTimeout(0).on('close', () => tenant.logs.off('entry', write));
  response.writeHead(200, { 'content-type': 'application/x-ndjson' }).flushHeaders();
}

async function readJson(request) {
  const chunks = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size <= MAX_BODY_BYTES) chunks.push(chunk);
  }
  if (size > MAX_BODY_BYTES) throw new Refusal(413, `A body may have ${MAX_BODY_BYTES} bytes.`);
  try {
    return size === 0 ? undefined : JSON.parse(new TextDecoder().decode(Buffer.concat(chunks)));
  } catch (error) {
    throw new Refusal(400, `The body is not JSON: ${error.message}`);
  }
}

function send(response, status, body) {
  const text = toJson(body);
  response.writeHead(status, { 'content-type': 'application/json' }).end(text);
}

/** A structured result may hold one object many times over, so its JSON is measured as it is written. */
function toJson(body) {
  let size = 0;
  try {
    return JSON.stringify(body, (key, value) => {
      const isText = typeof value === 'string' || value instanceof String;
      size += key.length + (isText ? value.length : 8);
      if (size > 2 * MAX_BODY_BYTES) throw new Error('it is too large');
      if (value instanceof Map || value instanceof Set) return [...value];
      return value;
    });
  } catch (error) {
    throw new Refusal(422, `The result cannot be sent as JSON: ${error.message}`);
  }
}
