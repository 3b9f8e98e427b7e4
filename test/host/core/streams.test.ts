import { AsyncLocalStorage } from 'node:async_hooks';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { PassThrough, Readable } from 'node:stream';
import fc from 'fast-check';
import { fetchGrant } from 'peerward/grants';
import { describe, expect, onTestFinished, test } from 'vitest';
import { causeChain, failure, gate, ISOLATIONS, testHost } from '../../support/hosts.js';

const source = `
export async function* pass(chunks) {
  let count = 0;
  for await (const chunk of chunks) yield (count++, chunk);
  return count;
}
export const same = (stream) => stream;
export async function* count({ size = 0 }) {
  for (let number = 0; ; number++) yield size ? 'a'.repeat(size) : number;
}
export async function* fail() { yield 1; yield 2; throw new RangeError('enough'); }
export async function* spin() { yield 'first'; for (;;); }
export function* sync() { yield* [1, 2]; return 3; }
export const list = () => [1, 2];
export async function* bad() { yield NaN; }
export async function first({ rows }) { for await (const row of rows) return row; }
export const ignore = () => 'ignored';
export const text = (bytes) => new Response(bytes.pipeThrough(new TransformStream())).text();
export async function sum(_, host) {
  let total = 0;
  for await (const number of await host.numbers()) total += number;
  return total;
}
export async function forget(_, host) {
  for await (const number of host.numbers()) return number;
}
export async function recover(chunks) {
  const got = [];
  try {
    for await (const chunk of chunks) got.push(chunk);
  } catch (error) {
    return [...got, error.message];
  }
}`;

async function all(stream) {
  const chunks = [];
  for await (const chunk of stream) chunks.push(chunk);
  return chunks;
}

async function* from(chunks) {
  yield* chunks;
}

/** An endless source, which counts what was taken from it. */
function endless(chunk) {
  const state = { taken: 0, isClosed: false };
  const stream = {
    [Symbol.asyncIterator]: () => stream,
    next: async () => (state.taken++, { done: false, value: chunk }),
    return: async () => ((state.isClosed = true), { done: true }),
  };
  return { stream, state };
}

const limits = { timeoutMs: 50_000 };

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  const load = (options = {}, host = testHost({ limits })) =>
    host.load({ source }, { isolation, ...options });

  test('any chunks come back as they went, and the receipt has a digest for each way', async () => {
    const peer = await load({ limits: { grantCalls: 0 } });
    const chunk = fc.oneof(
      fc.json({ maxDepth: 2 }).map((text) => JSON.parse(JSON.stringify(JSON.parse(text)))),
      fc.string({ unit: 'binary' }),
    );
    const property = fc.asyncProperty(fc.array(chunk, { maxLength: 600, size: 'max' }), async (chunks) => {
      const stream = peer.stream('pass', from(chunks));
      expect(await all(stream)).toEqual(chunks);
      const { value, receipt } = await stream.result;
      const digest = `sha256:${hash('sha256', chunks.map((each) => `${JSON.stringify(each)}\n`).join(''))}`;
      const entry = { chunks: chunks.length, digest, complete: true };
      expect([value, receipt.grants]).toEqual([chunks.length, []]);
      expect(receipt.streams).toEqual(['input', 'output'].map((name) => ({ name, ...entry })));
    });
    await fc.assert(property, { numRuns: 8 });
    const odd = [undefined, new Uint8Array([0, 255]), { $bytes: { token: 'iterable 0' } }, '\ud800\n'];
    expect(await all(peer.stream('same', from(odd)))).toEqual(odd);
  });

  test('chunks are structured values if the peer has those', async () => {
    const chunks = [new Map([[1n, new Date(0)]]), NaN, { plain: [1] }];
    expect(await all((await load({ values: 'structured' })).stream('pass', from(chunks)))).toEqual(chunks);
  });

  test('generators, web streams and streams of Node all serve', async () => {
    const peer = await load({ grants: { numbers: () => Readable.from(Array(5000).keys()) } });
    const sync = peer.stream('sync');
    expect([await all(sync), (await sync.result).value]).toEqual([[1, 2], 3]);
    const list = peer.stream('list');
    expect([await all(list), (await list.result).value]).toEqual([[], [1, 2]]);
    expect((await peer.call('text', new Blob(['gr', 'üß']).stream())).value).toBe('grüß');
    const { value, receipt } = await peer.call('sum');
    expect([value, receipt.grants.length]).toEqual([12_497_500, 1]);
    expect(receipt.streams).toMatchObject([{ name: 'host.numbers', chunks: 5000, complete: true }]);
    expect((await failure(peer.call('forget'), 'ERR_THROWN')).message).toContain('not async iterable');
    expect((await failure(peer.call('sync'), 'ERR_VALUE')).message).toContain('peer.stream');
  });

  test.each([
    ['small', 1, 1500],
    ['large', 'a'.repeat(200_000), 15],
  ])(
    'a slow reader holds back the source of %s chunks, and leaving ends the call',
    async (_, chunk, ahead) => {
      const { stream: input, state } = endless(chunk);
      const peer = await load();
      const stream = peer.stream('pass', input);
      for (let read = 1; read <= 2 * ahead; read++) {
        await stream.next();
        // A whole call gives the stream time to run ahead.
        if (read % (ahead / 5) === 0) await peer.call('ignore');
        expect(state.taken).toBeLessThan(read + ahead);
      }
      await stream.return();
      expect(state.isClosed).toBe(true);
      const { receipt, fault } = await failure(stream.result, 'ERR_ABORTED');
      expect([fault, ...receipt.streams.map(({ complete }) => complete)]).toEqual(['caller', false, false]);
    },
  );

  test('a value arrives although the peer never yields again', async () => {
    const stream = (await load()).stream('spin');
    for await (const chunk of stream) {
      expect(chunk).toBe('first');
      break;
    }
    await failure(stream.result, 'ERR_ABORTED');
  });

  test('a failure comes after what was yielded, and says whose it is', async () => {
    const peer = await load({ secrets: ['hunter2'] });
    const got = [];
    const read = async () => {
      for await (const chunk of peer.stream('fail')) got.push(chunk);
    };
    expect([(await failure(read(), 'ERR_THROWN')).fault, got]).toEqual(['peer', [1, 2]]);
    expect((await failure(all(peer.stream('bad')), 'ERR_VALUE')).fault).toBe('peer');
    await failure(all(peer.stream('count', { size: 2e6 })), 'ERR_LIMIT');
    await failure(all(peer.stream('missing')), 'ERR_NO_OPERATION');

    const broken = new Error('the disk hunter2 failed');
    async function* breaking() {
      yield 1;
      throw broken;
    }
    expect((await peer.call('recover', breaking())).value).toEqual([1, 'the disk [REDACTED] failed']);
    const error = await failure(all(peer.stream('pass', breaking())), 'ERR_THROWN');
    expect([error.fault, causeChain(error).includes(broken)]).toEqual(['caller', true]);
    expect((await failure(peer.call('recover', from([new Map()])), 'ERR_VALUE')).fault).toBe('caller');
  });
});

test('a source is closed when the peer leaves it, never reads it, or the call fails or has ended', async () => {
  const answer = gate();
  const asked = gate();
  const grants = { numbers: () => (asked.open(), answer.opened) };
  const peer = await testHost({ limits }).load({ source }, { grants });
  const { stream, state } = endless('row');
  expect([(await peer.call('first', { rows: stream })).value, state.isClosed]).toEqual(['row', true]);

  const [unread, refused, late] = [0, 1, 2].map(() => new PassThrough());
  await peer.call('ignore', unread);
  await failure(peer.call('missing', refused), 'ERR_NO_OPERATION');
  const stop = new AbortController();
  const call = failure(peer.call('sum', 0, { signal: stop.signal }), 'ERR_ABORTED');
  await asked.opened;
  stop.abort();
  await call;
  answer.open(late);
  await once(late, 'close');
  expect([unread.destroyed, refused.destroyed]).toEqual([true, true]);
});

test('a stream that nobody reads times out, through the fault of its caller', async () => {
  const peer = await testHost().load({ source });
  const error = await failure(peer.stream('count', {}, { timeoutMs: 1500 }).result, 'ERR_TIMEOUT');
  expect([error.fault, error.message]).toEqual(['caller', expect.stringContaining('to read the stream')]);
});

test("a script reads a stream after admit, in its caller's async context", async () => {
  const storage = new AsyncLocalStorage();
  async function* tenants() {
    for (let count = 0; count < 3; count++) yield storage.getStore();
  }
  const script =
    'let all = ""; for (const each of [input, await host.more()]) for await (const a of each) all += a; return all';
  const host = testHost({ limits, admit: async () => true });
  const run = () => host.run(script, { input: tenants(), grants: { more: async () => tenants() } });
  expect((await storage.run('a', run)).value).toBe('aaaaaa');
});

test('far more than its memory passes through a peer', async () => {
  const peer = await testHost({ limits }).load({ source }, { limits: { memoryMb: 8 } });
  const stream = peer.stream('pass', from(Array(400).fill('1,a,b\n'.repeat(10_000))));
  let length = 0;
  for await (const chunk of stream) length += chunk.length;
  expect(length).toBe(24e6);
});

describe('fetch', () => {
  const fetcher = `
  export async function* events(url) {
    const response = await fetch(url);
    yield* response.body.pipeThrough(new TextDecoderStream());
  }
  export async function abort(url) {
    const stop = new AbortController();
    const reader = (await fetch(url, { signal: stop.signal })).body.getReader();
    await reader.read();
    stop.abort();
    return reader.read().catch((error) => error.name);
  }
  export async function statuses(url) {
    let total = 0;
    for (let count = 0; count < 100; count++) total += (await fetch(url)).status;
    return total;
  }`;

  async function serve(respond, isolation = 'thread') {
    const server = createServer((_, response) => respond(response)).listen(0, '127.0.0.1');
    await once(server, 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    const url = `http://127.0.0.1:${server.address().port}`;
    const headers = [{ origin: url, name: 'x-key', value: 'sesame-0123456789' }];
    const grants = { fetch: fetchGrant({ allow: [url], allowAddresses: ['127.0.0.1'], headers }) };
    return { url, peer: await testHost({ limits }).load({ source: fetcher }, { grants, isolation }) };
  }

  test.each(ISOLATIONS)(
    'events arrive as they are sent, and a split secret does not, in a %s',
    async (isolation) => {
      let response;
      const { url, peer } = await serve((given) => (response = given).write('data: 1\n\n'), isolation);
      const stream = peer.stream('events', url);
      expect((await stream.next()).value).toBe('data: 1\n\n');
      response.write('id: 2\ndata: sesame-01');
      expect((await stream.next()).value).toBe('id: 2\n');
      response.end('23456789\n\n');
      expect((await failure(stream.next(), 'ERR_THROWN')).message).not.toContain('sesame');
    },
  );

  test('an abort ends the reading, and closes the connection', async () => {
    const closed = gate();
    const { url, peer } = await serve((response) => response.on('close', closed.open).write('first\n'));
    expect((await peer.call('abort', url)).value).toBe('AbortError');
    await closed.opened;
  });

  test('bodies that nobody reads hold no connection, and do not keep the call alive', async () => {
    let count = 0;
    const { url, peer } = await serve((response) => {
      response.write('a'.repeat(200_000));
      if (++count < 100) response.end();
    });
    const { value, receipt } = await peer.call('statuses', url);
    expect([value, receipt.dropped]).toEqual([20_000, undefined]);
  });
});
