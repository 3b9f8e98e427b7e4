import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { failure, gate } from '../../../support/hosts.js';
import { dial, rawClient } from './raw-client.js';
import { served, SERVED_PEER } from './served.js';

const DRAINING = { code: 'resource_limit', retryable_by_host: true, recovery_ref: 'gateway:draining' };

describe('calls', () => {
  test('are served over TCP, on loopback unless a host is given', async () => {
    const { gateway, open } = await served({ listen: { port: 0 } });
    expect(gateway.address).toEqual({ host: '127.0.0.1', port: expect.any(Number) });
    expect(await (await open('echo')).call({ a: 1 })).toEqual({ a: 1 });
  });

  test.each([1, 7, 5000, Infinity])('are read from pieces of %d bytes', async (size) => {
    const client = await (await served()).open('echo');
    const values = Array.from({ length: size === 1 ? 3 : 40 }, (_, index) => `value ${index}`);
    const calls = values.map(client.prepare);
    const bytes = Buffer.concat(calls.map(({ frame }) => frame));
    for (let start = 0; start < bytes.length; start += size) {
      client.socket.write(bytes.subarray(start, start + size));
      await setImmediate();
    }
    expect(await Promise.all(calls.map(({ reply }) => reply))).toEqual(values);
  });

  test('are not held back by a slow one before them', async () => {
    const { opened, open: release } = gate();
    const wait = (input) => (input === 'slow' ? opened.then(() => input) : input);
    const client = await (await served({ loadOptions: { grants: { wait } } })).open('wait');
    const slow = client.call('slow');
    await client.call('quick');
    release();
    await slow;
    expect(client.replies).toEqual(['quick', 'slow']);
  });

  test("bring the client's name to admit, grants and the receipt", async () => {
    const admit = vi.fn(() => true);
    const onReceipt = vi.fn();
    const { open, release, waits } = await served({ hostOptions: { admit, onReceipt } });
    release();
    await (await open('wait')).call(1);
    expect(admit.mock.calls).toMatchObject([[{ context: { client: 'app' } }]]);
    expect(waits[0].context).toEqual({ client: 'app' });
    expect(onReceipt.mock.calls).toMatchObject([[{ tags: { client: 'app' } }]]);
  });

  test('that fail give the client a code, and the log one harmless line under the request id', async () => {
    const { open, log } = await served();
    const client = await open('fail');
    const { frame, request, reply } = client.prepare(`no stock\n\u001b[2J\u202e${'x'.repeat(5000)}`);
    client.socket.write(frame);
    expect(await reply).toEqual({ code: 'internal', retryable_by_host: false });
    expect(log).toMatchObject([
      {
        event: 'call-failed',
        client: 'app',
        peer: 'tools',
        code: 'ERR_THROWN',
        requestId: request.request_id,
      },
    ]);
    expect(log[0].at).toMatch(/served-peer\.js:6:/);
    expect(log[0].message).toMatch(/^[ -~]*no stock[ -~]{1,248}$/);
  });

  test('that leave work unfinished are named in the log', async () => {
    const { open, log } = await served();
    expect(await (await open('leaveInterval')).call(null)).toBe('done');
    expect(log).toMatchObject([
      { event: 'work-dropped', message: expect.stringContaining('1 pending timer') },
    ]);
  });

  test('are answered when the log throws', async () => {
    const warning = vi.spyOn(process, 'emitWarning').mockImplementationOnce(() => undefined);
    const { open } = await served({ log: () => Promise.reject(new Error('disk full')) });
    expect(await (await open('fail')).call('no')).toMatchObject({ code: 'internal' });
    expect(warning.mock.calls[0][0]).toContain('disk full');
  });

  test('are answered after the client has ended its side', async () => {
    const { open, waits, release } = await served();
    const client = await open('wait');
    const reply = client.call('last');
    client.socket.end();
    await vi.waitFor(() => expect(waits).toHaveLength(1));
    release();
    expect(await reply).toBe('last');
    await client.closed;
  });

  test.each([
    ['closes its socket', {}, 'destroy'],
    ['resets its TCP connection', { listen: { port: 0 } }, 'resetAndDestroy'],
  ])('are aborted when the client %s', async (_, options, method) => {
    const { open, waits } = await served(options);
    const client = await open('wait');
    void client.call(1);
    await vi.waitFor(() => expect(waits).toHaveLength(1));
    client.socket[method]();
    await once(waits[0].signal, 'abort');
    expect(waits[0].signal.reason.code).toBe('ERR_ABORTED');
  });
});

describe('refusals', () => {
  test('a client needs its key and a permission', async () => {
    const { gateway, key, access, open, log } = await served();
    const { address } = gateway;
    await expect(rawClient(address, randomBytes(32), 'echo')).rejects.toThrow('not_recognised');
    await expect(rawClient(address, key, 'echo', { client: '__proto__' })).rejects.toThrow('not_recognised');
    await expect(rawClient(address, key, 'echo', { peer: 'constructor' })).rejects.toThrow('not_allowed');
    await expect(open('ehco')).rejects.toThrow('no_operation');
    gateway.update({ ...access, clients: { app: { key, operations: ['tools.echo'] } } });
    await expect(open('fill')).rejects.toThrow('not_allowed');
    await expect(open('ehco')).rejects.toThrow('not_allowed');
    expect(log.map(({ event }) => event)).toEqual(Array(6).fill('handshake-refused'));
  });

  test('a recorded connection cannot be played again, nor its frames on a new one', async () => {
    const { gateway, host, open, log } = await served();
    const recorded = await open('echo');
    await recorded.call('pay');
    const [hello, proof, frame] = recorded.sent;

    const replay = dial(gateway.address);
    replay.socket.write(hello);
    await once(replay.socket, 'data');
    replay.socket.write(proof);
    await once(replay.socket, 'data');
    replay.socket.write(frame);
    await replay.closed;

    for (const client of [await open('echo'), recorded]) {
      client.socket.write(frame);
      await client.closed;
    }
    expect(log.map(({ message }) => message)).toEqual([
      expect.stringContaining('did not prove'),
      expect.stringMatching(/^Frame/),
      expect.stringMatching(/^SequenceMismatch/),
    ]);
    expect(host.stats()).toMatchObject({ succeeded: 1, failed: 0 });
  });

  test.each([
    ['magic', 0],
    ['size', 8],
    ['body', 60],
  ])('a frame with a bad %s closes its connection alone, after the replies before it', async (_, offset) => {
    const { open, log, host } = await served();
    const [client, other] = [await open('echo'), await open('echo')];
    const [before, bad, after] = ['before', 'a secret', 'after'].map((value) => client.prepare(value).frame);
    const altered = Buffer.from(bad);
    altered[offset] ^= 0x40;
    client.socket.write(Buffer.concat([before, altered, bad, after]));
    await client.closed;
    expect(client.replies).toEqual(['before']);
    expect(host.stats().succeeded).toBe(1);
    expect(log).toMatchObject([{ event: 'frame-refused', client: 'app' }]);
    expect(JSON.stringify(log)).not.toContain('secret');
    expect(await other.call(1)).toBe(1);
  });
});

describe('update', () => {
  test('moves an open connection to the new peer, while the old one finishes its call', async () => {
    const { gateway, host, peer, access, open, waits, release } = await served();
    const client = await open('wait');
    const slow = client.call('old');
    await vi.waitFor(() => expect(waits).toHaveLength(1));
    const tools = await host.load(SERVED_PEER, { grants: { wait: () => 'new' } });
    gateway.update({ ...access, peers: { tools } });
    const oldClosed = peer.close();
    expect(await client.call(0)).toBe('new');
    release();
    expect(await slow).toBe('old');
    await oldClosed;
  });

  test.each(['client', 'key', 'permission', 'profile'])(
    'drains a connection whose %s changed',
    async (what) => {
      const { gateway, host, access, key, open, waits, release, log } = await served();
      const client = await open('wait');
      void client.call('begun');
      await vi.waitFor(() => expect(waits).toHaveLength(1));
      const changes = {
        client: { clients: {} },
        key: { clients: { app: { key: randomBytes(32), operations: ['tools.*'] } } },
        permission: { clients: { app: { key, operations: ['tools.echo'] } } },
        profile: { peers: { tools: await host.load(SERVED_PEER, { profile: 'artifact_reader' }) } },
      };
      gateway.update({ ...access, ...changes[what] });
      await client.call('too late');
      release();
      await client.closed;
      expect(client.replies).toEqual([DRAINING, 'begun']);
      expect(log).toMatchObject([{ event: 'connection-closed', message: expect.stringContaining(what) }]);
    },
  );

  test('names what is wrong, and changes nothing', async () => {
    const { gateway, access, key, open } = await served();
    const allowing = (pattern) => ({ clients: { app: { key, operations: [pattern] } } });
    for (const [change, advice] of [
      [allowing('tools.ehco'), 'did you mean "echo"'],
      [allowing('tool.*'), 'did you mean "tools"'],
      [allowing('tools'), '"<peer>.*"'],
      [{ clients: { app: { key: 'text', operations: [] } } }, '32 bytes'],
      [{ clients: { app: { key } } }, 'operations is missing'],
      [{ clients: { ...access.clients, twin: { key, operations: [] } } }, 'each client needs its own key'],
      [{ peers: { tools: {} } }, 'host.load()'],
      [{ clients: {}, limits: { inFlight: 0 } }, 'inFlight must be'],
    ]) {
      const update = async () => gateway.update({ ...access, ...change });
      expect((await failure(update(), 'ERR_OPTIONS')).message).toContain(advice);
    }
    expect(await (await open('echo')).call(1)).toBe(1);
  });
});

test('close answers the calls in progress, and ends each stream cleanly', async () => {
  const { gateway, open, waits, release } = await served({ listen: { port: 0 } });
  const [busy, idle] = [await open('wait'), await open('echo')];
  void busy.call('begun');
  await vi.waitFor(() => expect(waits).toHaveLength(1));
  const closed = gateway.close();
  expect(await idle.closed, 'had an error').toBe(false);
  await busy.call('too late');
  release();
  expect(await busy.closed, 'had an error').toBe(false);
  await closed;
  expect(busy.replies).toEqual([DRAINING, 'begun']);
});
