/**
 * peerward behind its gateway on a Unix socket, and a bare echo on the same kind of socket. Both ends of each
 * share this process, and so its event loop.
 * @module
 */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect as connectSocket, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openSession, profiles } from 'peerward/wire';
import { ClientHandshake } from '../../host/serve/gateway/handshake/client.js';
import type { SessionOptions } from '../../shared/wire/scope.js';
import { FrameSplitter } from '../../shared/wire/frame-stream.js';
import { moduleUrl } from '../built.js';
import { scopeFor } from '../scope.js';
import { type Contender, directly, type Pool } from './contender.js';
import { newHost } from './peerward.js';

const HELLO = { client: 'bench', peer: 'job', operation: 'work' };
const KEY = randomBytes(32);

function onSocket(name: string, open: (path: string, job: string) => Promise<Pool>): Contender {
  return {
    name,
    async open(job) {
      const folder = mkdtempSync(join(tmpdir(), 'peerward-bench-'));
      const pool = await open(join(folder, 'socket'), job);
      async function close(): Promise<void> {
        await pool.close();
        rmSync(folder, { recursive: true });
      }
      return { ...pool, close };
    },
  };
}

function throughGateway(name: string, enter: (path: string) => Pool | Promise<Pool>): Contender {
  return onSocket(name, async (path, job) => {
    const { serve } = await import('peerward/gateway');
    const host = newHost();
    const gateway = await serve({
      listen: { socket: path },
      peers: { job: await host.load(moduleUrl(job)) },
      clients: { bench: { key: KEY, operations: ['job.work'] } },
    });
    const pool = await enter(path);
    async function close(): Promise<void> {
      for (const each of [pool, gateway, host]) await each.close();
    }
    return { ...pool, close };
  });
}

/** Writes frames, joined by turn, and resolves each with the next frame that comes, whichever that answers. */
function pipeline(
  socket: Socket,
  direction: 'request' | 'response',
): (frame: Uint8Array) => Promise<Uint8Array> {
  const splitter = new FrameSplitter(direction, profiles.ordinary);
  const waiting: { resolve(frame: Uint8Array): void; reject(error: Error): void }[] = [];
  socket.on('data', (chunk: Buffer) => splitter.push(chunk, (frame) => waiting.shift()?.resolve(frame)));
  socket.on('close', () => waiting.forEach((each) => each.reject(new Error('the connection closed'))));
  return (frame) => {
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    socket.write(frame);
    return new Promise((resolve, reject) => waiting.push({ resolve, reject }));
  };
}

async function shakeHands(socket: Socket): Promise<SessionOptions> {
  const handshake = new ClientHandshake(HELLO, KEY);
  socket.write(handshake.opening);
  for (;;) {
    const [chunk] = (await once(socket, 'data')) as [Buffer];
    const step = handshake.push(chunk);
    if (step.status === 'accepted') return step.scope;
    if (step.status === 'refused') throw new Error(`the gateway refused: ${step.reason}`);
    if (step.send) socket.write(step.send);
  }
}

/** As at the frame door, sealing requests and opening replies is not timed. */
export const gatewayFrames = throughGateway('gateway frames', async (path) => {
  const socket = connectSocket(path);
  const caller = openSession(await shakeHands(socket));
  const exchange = pipeline(socket, 'response');
  return {
    prepare(inputs) {
      const calls = inputs.map((input) => caller.request(JSON.stringify(input)));
      const replies: Uint8Array[] = [];
      const outputs = new Map<string, string | undefined>();
      return {
        async send(index) {
          replies.push(await exchange(calls[index]?.frame as Uint8Array));
          return index;
        },
        read(index) {
          for (const response of replies.splice(0).map((reply) => caller.receive(reply))) {
            outputs.set(response.request_digest, response.output);
          }
          const output = outputs.get(calls[index as number]?.digest ?? '');
          if (output === undefined) throw new Error('a frame failed');
          return JSON.parse(output);
        },
      };
    },
    close: () => socket.destroy(),
  };
});

export const gatewayClient = throughGateway('gateway connect()', async (path) => {
  const { connect } = await import('peerward/gateway');
  const client = connect({ socket: path }, { client: HELLO.client, key: KEY });
  return {
    prepare: directly(async (input) => (await client.call('job.work', input)).value),
    close: () => client.close(),
  };
});

/** The same request frames, sent straight back. */
export const netEcho = onSocket('net echo', async (path) => {
  const server = createServer((accepted) => accepted.pipe(accepted)).listen(path);
  await once(server, 'listening');
  const socket = connectSocket(path);
  const exchange = pipeline(socket, 'request');
  const caller = openSession(scopeFor(KEY));
  // Once for each input: sealing a frame for every call would take far longer than the echo.
  const frames = new Map<unknown, Uint8Array>();
  return {
    prepare(inputs) {
      for (const input of inputs) {
        if (!frames.has(input)) frames.set(input, caller.request(JSON.stringify(input)).frame);
      }
      const sealed = inputs.map((input) => frames.get(input) as Uint8Array);
      let next = 0;
      return {
        send: (index) => exchange(sealed[index] as Uint8Array),
        read(reply) {
          const isEcho = Buffer.compare(reply as Uint8Array, sealed[next] as Uint8Array) === 0;
          if (!isEcho) throw new Error('the echo differs from its frame');
          return inputs[next++];
        },
      };
    },
    close() {
      socket.end();
      return once(server.close(), 'close');
    },
  };
});
