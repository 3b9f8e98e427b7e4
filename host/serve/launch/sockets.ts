/**
 * The two kinds of socket to a launcher: one that it handed over, and one that it will connect to.
 * @module
 */
import { once } from 'node:events';
import { chmodSync, fstatSync, rmSync } from 'node:fs';
import { createServer, Socket } from 'node:net';
import { isAbsolute } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import { listenWithUmask, MAX_SOCKET_PATH_BYTES } from '../unix-socket.js';

export function inheritedSocket(): Socket {
  if (fstatSync(0).isSocket()) return new Socket({ fd: 0, allowHalfOpen: true });
  throw new PeerwardError('ERR_OPTIONS', 'standard input must be one end of a socket pair');
}

export function checkSocketPath(path: string): void {
  if (isAbsolute(path) && Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return;
  const message = `the socket's path must be absolute, and at most ${MAX_SOCKET_PATH_BYTES} bytes`;
  throw new PeerwardError('ERR_OPTIONS', message);
}

/** Takes one connection. The socket's file is removed when the process exits. */
export async function acceptOne(path: string): Promise<Socket> {
  const server = createServer({ allowHalfOpen: true });
  server.maxConnections = 1;
  try {
    // The file exists a moment before it listens. It is 0700 until then, since the launcher waits for 0600.
    listenWithUmask(server, { path }, 0o077);
    await once(server, 'listening');
    process.once('exit', () => rmSync(path, { force: true }));
    chmodSync(path, 0o600);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const advice = 'use a path that is not in use, in a folder that exists and is writable';
    throw new PeerwardError('ERR_OPTIONS', `cannot listen on the socket (${code}); ${advice}`);
  }
  const [socket] = (await once(server, 'connection')) as [Socket];
  return socket;
}

export function send(socket: Socket, frame: Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    socket.write(frame, (error) => {
      if (error)
        reject(
          new PeerwardError('ERR_CLOSED', 'the launcher closed the socket before the response was sent'),
        );
      else resolve();
    });
  });
}
