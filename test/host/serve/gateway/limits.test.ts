import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { dial } from './raw-client.js';
import { served } from './served.js';

const MB = 1024 * 1024;

function until(check) {
  return vi.waitFor(check, { timeout: 10_000 });
}

function closedBy(limit) {
  return { event: 'connection-closed', message: expect.stringContaining(`limits.${limit}`) };
}

describe('strangers', () => {
  test('1,000 that stall hurt neither a connected client nor a new one, and fill no log', async () => {
    const { gateway, open, log } = await served({ listen: { port: 0 }, limits: { handshakeMs: 60_000 } });
    const before = await open('echo');
    const stalled = [];
    while (stalled.length < 1000) {
      const { socket } = dial(gateway.address);
      socket.resume().write('PWGA');
      await once(socket, 'connect');
      stalled.push(socket);
    }
    const after = await open('echo');
    expect([await before.call(1), await after.call(2)]).toEqual([1, 2]);
    await until(() => expect(stalled.filter(({ destroyed }) => !destroyed)).toHaveLength(511));
    expect(stalled[0].destroyed).toBe(true);

    await gateway.close();
    const written = log.filter(({ event }) => event === 'handshake-refused').length;
    const counted = log.reduce((sum, { message }) => sum + (parseInt(message) || 0), 0);
    expect(written).toBeLessThanOrEqual(30);
    expect(written + counted).toBe(489);
  });

  test('have a short time to prove a key', async () => {
    const { gateway, log } = await served({ limits: { handshakeMs: 50 } });
    await dial(gateway.address).closed;
    expect(log).toMatchObject([{ message: expect.stringContaining('limits.handshakeMs') }]);
  });

  test('get no reply to bytes that are no handshake, and no client gets one to bytes that are no frame', async () => {
    const { gateway, open } = await served();
    const noise = fc.tuple(fc.constantFrom('', 'LCTXIR02'), fc.uint8Array({ minLength: 1, maxLength: 200 }));
    await fc.assert(
      fc.asyncProperty(noise, async ([magic, bytes]) => {
        for (const { socket, closed } of [dial(gateway.address), await open('echo')]) {
          const before = socket.bytesRead ?? 0;
          socket.resume().end(Buffer.concat([Buffer.from(magic), bytes]));
          await closed;
          expect(socket.bytesRead).toBe(before);
        }
      }),
      { numRuns: 50 },
    );
    expect(await (await open('echo')).call(1)).toBe(1);
  });
});

describe('connections', () => {
  test.each(['connections', 'clientConnections'])(
    'at limits.%s, one without calls gives way',
    async (limit) => {
      const { open, waits, log } = await served({ limits: { [limit]: 2 } });
      const [busy, idle] = [await open('wait'), await open('wait')];
      void busy.call(1);
      await until(() => expect(waits).toHaveLength(1));
      void (await open('wait')).call(2);
      await idle.closed;
      await until(() => expect(waits).toHaveLength(2));
      await expect(open('echo')).rejects.toThrow('closed');
      expect(log).toMatchObject([closedBy(limit), { event: 'handshake-refused' }]);
    },
  );

  test('an idle one is ended, and one that awaits a reply is not', async () => {
    const { open, release } = await served({ limits: { idleMs: 500 } });
    const reply = (await open('wait')).call('kept');
    const idle = await open('echo');
    expect(await idle.closed, 'had an error').toBe(false);
    release();
    expect(await reply).toBe('kept');
  });

  test('a frame that only trickles is given up', async () => {
    const { open, log } = await served({ limits: { frameMs: 200 } });
    const { socket, prepare } = await open('echo');
    for (const byte of prepare('slow').frame.subarray(0, -1)) {
      if (!socket.writable) break;
      socket.write(Uint8Array.of(byte));
      await sleep(20);
    }
    expect(log).toMatchObject([closedBy('frameMs')]);
  });

  test('a call that outlasts the drain is aborted', async () => {
    const { gateway, open, waits } = await served({ limits: { drainMs: 50 } });
    void (await open('wait')).call(1);
    await until(() => expect(waits).toHaveLength(1));
    await gateway.close();
    await until(() => expect(waits[0].signal.aborted).toBe(true));
  });
});

describe('unfinished frames', () => {
  const options = { limits: { partialMb: 1 }, loadOptions: { profile: 'artifact_reader' } };

  test('a header alone takes no memory', async () => {
    const { open, log } = await served(options);
    const header = Buffer.from('LCTXIR02....');
    header.writeUInt32BE(80 * MB, 8);
    const before = process.memoryUsage().arrayBuffers;
    for (let count = 0; count < 10; count++) (await open('echo')).socket.write(header);
    await open('echo');
    expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(40 * MB);
    expect(log).toEqual([]);
  });

  test('the oldest large one gives way, even to a frame that is larger than the whole budget', async () => {
    const { open, log } = await served(options);
    const [small, stalled, good] = [await open('echo'), await open('echo'), await open('echo')];
    const { frame, reply } = small.prepare('small');
    small.socket.write(frame.subarray(0, 100));
    const most = stalled.prepare('x'.repeat(MB - 2000)).frame.subarray(0, -1);
    await new Promise((resolve) => stalled.socket.write(most, resolve));
    expect(await good.call('y'.repeat(2 * MB))).toHaveLength(2 * MB);
    await stalled.closed;
    small.socket.write(frame.subarray(100));
    expect(await reply).toBe('small');
    expect(log).toMatchObject([closedBy('partialMb')]);
  });
});

describe('backpressure', () => {
  test.each([
    ['inFlight', { inFlight: 4 }, 1],
    ['bufferedMb', { bufferedMb: 1 }, MB / 4],
  ])('calls past limits.%s wait, and are then answered', async (_, limits, length) => {
    const { open, host, waits, release } = await served({ limits });
    const client = await open('wait');
    const replies = Array.from({ length: 12 }, () => client.call('x'.repeat(length)));
    await until(() => expect(waits).toHaveLength(4));
    await sleep(100);
    expect(host.stats()).toMatchObject({ running: 4, queued: 0 });
    release();
    expect((await Promise.all(replies)).map((reply) => reply.length)).toEqual(Array(12).fill(length));
  });

  test('a client that does not read is not served further until it does', async () => {
    const { open, host } = await served({ limits: { inFlight: 4, bufferedMb: 1 } });
    const client = await open('fill');
    client.socket.pause();
    const replies = Array.from({ length: 60 }, () => client.call(MB / 4));
    await until(() => expect(host.stats().succeeded).toBeGreaterThanOrEqual(4));
    await until(() => expect(host.stats()).toMatchObject({ running: 0, queued: 0 }));
    expect(host.stats().succeeded).toBeLessThan(15);
    expect(await (await open('echo')).call('other')).toBe('other');
    client.socket.resume();
    expect((await Promise.all(replies)).map((reply) => reply.length)).toEqual(Array(60).fill(MB / 4));
  });

  test('one that never reads is cut off', async () => {
    const { open, log } = await served({ limits: { frameMs: 100 } });
    const client = await open('fill');
    client.socket.pause();
    for (let count = 0; count < 4; count++) void client.call(MB / 2);
    await until(() => expect(log[0]).toMatchObject(closedBy('frameMs')));
  });
});
