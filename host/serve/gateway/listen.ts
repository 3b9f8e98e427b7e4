/**
 * Binds a server to its address. Only the owner can use a socket file, and only a stale one is replaced.
 * @module
 */
import { once } from 'node:events';
import { lstat, rm, stat } from 'node:fs/promises';
import { type AddressInfo, connect, type Server } from 'node:net';
import { dirname } from 'node:path';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { listenWithUmask } from '../unix-socket.js';
import { type Address, formatAddress, netOptionsOf } from './address.js';

/** Connections that the system holds until they are accepted. It may allow fewer. */
const BACKLOG = 4096;

const OWNER_ONLY_MASK = 0o177;

const ADVICE: Partial<Record<string, string>> = {
  EADDRINUSE: 'another program listens there; stop it, or choose another address',
  EACCES: 'permission is denied; choose another address',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'there is no such host',
  ENOENT: 'its folder does not exist; create it first',
  ERR_WORKER_UNSUPPORTED_OPERATION: 'only the main thread can make a private socket file; use a port',
};

function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? '';
}

async function isStale(path: string): Promise<boolean> {
  const probe = connect({ path });
  try {
    await once(probe, 'connect');
    return false;
  } catch (error) {
    return codeOf(error) === 'ECONNREFUSED';
  } finally {
    probe.destroy();
  }
}

async function clearStale(path: string): Promise<void> {
  // Node reports a missing folder as a lack of permission.
  await stat(dirname(path));
  const found = await lstat(path).catch(() => undefined);
  if (!found) return;
  if (!found.isSocket())
    throw new Error('a file that is not a socket already has that path; move it, or choose another path');
  if (await isStale(path)) await rm(path, { force: true });
}

/** Resolves to the address as it was bound. */
export async function listen(server: Server, address: Address): Promise<Address> {
  const options = netOptionsOf(address);
  try {
    // A named pipe is no file: it has no mode, and it goes when its server does.
    if ('path' in options && process.platform !== 'win32') {
      await clearStale(options.path);
      listenWithUmask(server, { ...options, backlog: BACKLOG, exclusive: true }, OWNER_ONLY_MASK);
    } else {
      server.listen({ ...options, backlog: BACKLOG });
    }
    await once(server, 'listening');
  } catch (cause) {
    const reason = ADVICE[codeOf(cause)] ?? messageOf(cause);
    throw new PeerwardError('ERR_OPTIONS', `cannot listen on ${formatAddress(address)}: ${reason}`, {
      cause,
    });
  }
  if ('path' in options) return { socket: options.path };
  const { port, address: host } = server.address() as AddressInfo;
  return { port, host };
}
