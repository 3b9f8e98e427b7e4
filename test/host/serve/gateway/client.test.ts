import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { PeerwardError } from 'peerward';
import { connect } from 'peerward/gateway';
import { acceptSession, profiles } from 'peerward/wire';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ServerHandshake } from '../../../../host/serve/gateway/handshake/server.js';
import { FrameSplitter } from '../../../../shared/wire/frame-stream.js';
import { folderWith } from '../../cli/support.js';
import { clientOf, KEY, startGateway } from './client-support.js';

const failureOf = (call) => call.then(expect.unreachable, (error) => error);
const until = (condition) => vi.waitUntil(condition, { timeout: 10_000, interval: 5 });

describe('with a real gateway', () => {
  test('values cross as they do in peer.call, over a socket and over TCP', async () => {
    for (const options of [{}, { listen: { port: 0 } }]) {
      const client = clientOf((await startGateway(options)).gateway.address);
      for (const input of [undefined, null, 'é"\n😀', { $bytes: 1, data: Uint8Array.of(0, 255) }]) {
        expect(await client.call('shop.echo', input)).toEqual({
          value: input,
          requestId: expect.any(String),
        });
      }
    }
  });

  test('a burst far past what the gateway takes at once is answered, each call with its own', async () => {
    const client = clientOf((await startGateway({ limits: { inFlight: 16, bufferedMb: 1 } })).socket);
    const inputs = Array.from({ length: 1500 }, (_, index) => `${index}`.padEnd(index % 300 ? 0 : 700_000));
    const results = await Promise.all(inputs.map((input) => client.call('shop.echo', input)));
    expect(results.filter(({ value }, index) => value !== inputs[index])).toEqual([]);
    expect(new Set(results.map(({ requestId }) => requestId)).size).toBe(inputs.length);
  });

  test('replies are matched in any order, and close() waits for them', async () => {
    const { socket, held } = await startGateway();
    const client = clientOf(socket);
    const [first, second] = ['first', 'second'].map((name) => client.call('shop.hold', name));
    const closing = client.close();
    await expect(client.call('shop.echo')).rejects.toMatchObject({ code: 'ERR_CLOSED' });
    await until(() => held.size === 2);
    held.get('second')();
    expect((await second).value).toBe('second');
    expect(await Promise.race([closing, sleep(20, 'open')])).toBe('open');
    held.get('first')();
    expect((await first).value).toBe('first');
    await closing;
  });

  test("a failure carries the wire's code, and the id under which the log has its detail", async () => {
    const { socket, log } = await startGateway({ admit: ({ operation }) => operation !== 'echo' });
    const client = clientOf(socket);
    const thrown = await failureOf(client.call('shop.fail'));
    expect(thrown).toBeInstanceOf(PeerwardError);
    expect(thrown).toMatchObject({ code: 'ERR_THROWN', wireCode: 'internal' });
    expect(log.find((entry) => entry.requestId === thrown.requestId).message).toContain('out of stock');
    await expect(client.call('shop.spin')).rejects.toMatchObject({
      code: 'ERR_LIMIT',
      wireCode: 'resource_limit',
    });
    await expect(client.call('shop.echo')).rejects.toMatchObject({
      code: 'ERR_DENIED',
      wireCode: 'policy_rejected',
    });
  });

  test.each([
    ['a wrong key', { key: randomBytes(32) }, 'shop.echo', 'ERR_DENIED', /no client "app" with this key/],
    ['an unknown name', { client: 'other' }, 'shop.echo', 'ERR_DENIED', /no client "other" with this key/],
    ['a forbidden operation', {}, 'shop.secret', 'ERR_DENIED', /may not call "shop.secret"/],
    ['a missing operation', {}, 'open.nothing', 'ERR_NO_OPERATION', /no operation "open.nothing"/],
  ])('%s is named, and nothing is sent', async (_name, options, operation, code, message) => {
    const error = await failureOf(clientOf((await startGateway()).socket, options).call(operation));
    expect(error).toMatchObject({ code, message: expect.stringMatching(message) });
    expect(error.requestId).toBeUndefined();
  });

  test('a call that is too large, times out or is aborted harms no other on its connection', async () => {
    const { socket, held, log } = await startGateway();
    const client = clientOf(socket);
    const patient = client.call('shop.hold', 'patient');
    const controller = new AbortController();
    const aborted = failureOf(client.call('shop.hold', 'aborted', { signal: controller.signal }));
    await until(() => held.size === 2);
    controller.abort();
    expect(await aborted).toMatchObject({ code: 'ERR_ABORTED', requestId: expect.any(String) });
    for (const large of ['x'.repeat(2_000_000), '"'.repeat(400_000)]) {
      await expect(client.call('shop.hold', large)).rejects.toThrow(/set limits.valueMb to/);
    }
    for (const timeoutMs of [1, 2, 3, 20]) {
      const call = client.call('shop.hold', timeoutMs, { timeoutMs });
      await expect(call).rejects.toMatchObject({ code: 'ERR_TIMEOUT' });
    }
    held.get('aborted')();
    held.get('patient')();
    expect((await patient).value).toBe('patient');
    expect(log.filter(({ event }) => event === 'frame-refused')).toEqual([]);
  });

  test('a call that gives up while it waits for room never runs', async () => {
    const { socket, held } = await startGateway({ limits: { inFlight: 1 } });
    const client = clientOf(socket);
    client.call('shop.hold', 'first');
    const late = await failureOf(client.call('shop.hold', 'late', { timeoutMs: 100 }));
    expect([late.code, late.requestId]).toEqual(['ERR_TIMEOUT', undefined]);
    client.call('shop.hold', 'last');
    for (const name of ['first', 'last']) (await until(() => held.get(name)))();
    expect(held.has('late')).toBe(false);
  });

  test('the client outlives a gateway that restarts, and says when there is none', async () => {
    const running = await startGateway();
    const client = clientOf(running.socket);
    await client.call('shop.echo');
    await running.restart();
    expect((await client.call('shop.echo', 2)).value).toBe(2);
    await running.gateway.close();
    await expect(client.call('shop.echo')).rejects.toThrow(/no such socket; start "peerward serve"/);
    await running.restart();
    expect((await client.call('shop.echo', 3)).value).toBe(3);
  });

  test('a call keeps Node alive, and an idle client does not', async () => {
    const { socket } = await startGateway();
    const script = ['test/host/serve/gateway/unclosed-client.js', socket, KEY.toString('hex')];
    const { stdout } = await promisify(execFile)(process.execPath, script, { timeout: 15_000 });
    expect(stdout).toBe('answered\n');
  });
});

async function listening(onConnection) {
  const path = join(folderWith(), 'mock.sock');
  const server = createServer((socket) => onConnection(socket.on('error', () => undefined))).listen(path);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return path;
}

const echoBack = (call, socket) => socket.write(call.reply({ output: call.request.input }));

/** Shakes hands properly, and then does as it is told. */
function mockGateway(onCall, { skewMs = 0, ...terms } = {}) {
  const offer = {
    profile: 'ordinary',
    policyRef: 'mock',
    maxCalls: 1,
    maxBytes: 1e6,
    idleMs: 60_000,
    ...terms,
  };
  return listening((socket) => {
    const handshake = new ServerHandshake({ keyOf: () => KEY, decide: () => offer });
    const splitter = new FrameSplitter('request', profiles.ordinary);
    let session;
    socket.on('data', (chunk) => {
      const now = Date.now() + skewMs;
      if (session) return splitter.push(chunk, (frame) => onCall(session.accept(frame, { now }), socket));
      const step = handshake.push(chunk, now);
      if (step.status === 'accepted') session = acceptSession(step.scope);
      if (step.send) socket.write(step.send);
    });
  });
}

describe('with a gateway that misbehaves', () => {
  test('a call whose connection ends is not sent again, and those that waited go on a new one', async () => {
    const seen = [];
    const path = await mockGateway((call, socket) => {
      seen.push(call.request.input);
      if (seen.length === 1) socket.destroy();
      else echoBack(call, socket);
    });
    const client = clientOf(path);
    const [lost, next] = await Promise.all([failureOf(client.call('a.b', 1)), client.call('a.b', 2)]);
    expect(lost).toMatchObject({ code: 'ERR_CRASHED', requestId: expect.any(String) });
    expect(next.value).toBe(2);
    expect(seen).toEqual(['1', '2']);
  });

  test('a connection that was closed a moment ago is not written to', async () => {
    let accepted;
    const client = clientOf(await mockGateway((call, socket) => echoBack(call, (accepted = socket))));
    await client.call('a.b');
    accepted.destroy();
    expect((await client.call('a.b', 2)).value).toBe(2);
  });

  test.each([
    ['it may be closed for being idle', { idleMs: 40 }, () => sleep(30)],
    ["this machine's clock has jumped", {}, () => vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 900)],
  ])('a connection is given up when %s', async (_name, terms, pass) => {
    onTestFinished(() => void vi.restoreAllMocks());
    const sockets = new Set();
    const client = clientOf(
      await mockGateway((call, socket) => echoBack(call, socket) && sockets.add(socket), terms),
    );
    await client.call('a.b');
    await pass();
    await client.call('a.b');
    expect(sockets.size).toBe(2);
  });

  test.each([-3_600_000, 3_600_000])('a clock that is %i ms off does no harm', async (skewMs) => {
    const client = clientOf(await mockGateway(echoBack, { skewMs }));
    expect((await client.call('a.b', 1)).value).toBe(1);
    expect((await client.call('a.b', 2, { timeoutMs: 5000 })).value).toBe(2);
  });

  test('no more bytes are in flight than the gateway takes', async () => {
    const calls = [];
    const client = clientOf(await mockGateway((...call) => calls.push(call), { maxCalls: 99, maxBytes: 1 }));
    const both = Promise.all([client.call('a.b'), client.call('a.b')]);
    await until(() => calls.length > 0);
    await sleep(30);
    expect(calls).toHaveLength(1);
    echoBack(...calls[0]);
    echoBack(...(await until(() => calls[1])));
    await both;
  });

  test('a connection that stays silent past a deadline is replaced', async () => {
    const client = clientOf(
      await mockGateway((call, socket) => call.request.input && echoBack(call, socket)),
    );
    await expect(client.call('a.b', undefined, { timeoutMs: 200 })).rejects.toMatchObject({
      code: 'ERR_TIMEOUT',
    });
    expect((await client.call('a.b', 2, { timeoutMs: 8000 })).value).toBe(2);
  });

  test('an altered reply fails the call', async () => {
    const path = await mockGateway((call, socket) => socket.write(call.reply({ output: '1' }).fill(0, -16)));
    await expect(clientOf(path).call('a.b')).rejects.toMatchObject({ code: 'ERR_PROTOCOL', kind: 'Frame' });
  });

  test.each([
    ['says nothing', (socket) => socket.resume(), 'ERR_TIMEOUT'],
    ['hangs up', (socket) => socket.destroy(), 'ERR_CLOSED'],
    ['speaks HTTP', (socket) => socket.resume().write('HTTP/1.1 400 Bad Request\r\n'), 'ERR_PROTOCOL'],
  ])('a server that %s is a clear failure', async (_name, behave, code) => {
    const call = clientOf(await listening(behave)).call('a.b', 1, { timeoutMs: 500 });
    await expect(call).rejects.toMatchObject({ code });
  });
});

test('bad arguments are refused by name', async () => {
  const nowhere = join(folderWith(), 'none.sock');
  expect(() => connect(nowhere, { client: 'app', key: 'secret' })).toThrow(/key must be a Uint8Array/);
  expect(() => connect(nowhere, { key: KEY })).toThrow(/client must be/);
  expect(() => connect({ path: nowhere }, { client: 'app', key: KEY })).toThrow(/the address must be/);
  const client = clientOf(nowhere);
  await expect(client.call('quote')).rejects.toThrow(/<peer>\.<operation>/);
  await expect(client.call('a.b', 1, { timeoutMs: 60_001 })).rejects.toThrow(/timeoutMs must be/);
  await expect(client.call('a.b', new Map())).rejects.toMatchObject({ code: 'ERR_VALUE' });
  const signal = AbortSignal.abort();
  await expect(client.call('a.b', 1, { signal })).rejects.toMatchObject({ code: 'ERR_ABORTED' });
});

test('a port may be given as a number', async () => {
  const { gateway } = await startGateway({ listen: { port: 0 } });
  await using client = connect(gateway.address.port, { client: 'app', key: KEY });
  expect((await client.call('shop.echo', 1)).value).toBe(1);
  expect(() => connect(-1, { client: 'app', key: KEY })).toThrow('from 0 to 65535');
});
