/**
 * Where a gateway listens: a Unix socket, a named pipe or a TCP port, as an object and as people type it.
 * @module
 */
import { createHash } from 'node:crypto';
import { isIP, isIPv6 } from 'node:net';
import { win32 } from 'node:path';
import { PeerwardError } from '../../../shared/errors.js';
import { anInteger, aString, isRecord, quote, type Rule } from '../../../shared/options.js';
import { MAX_SOCKET_PATH_BYTES } from '../unix-socket.js';

/** A gateway's address: the path of a Unix socket, or a TCP port. `host` is `127.0.0.1` by default. */
export type Address = { socket: string } | { port: number; host?: string };

const LOOPBACK = '127.0.0.1';

const aPort = anInteger(0, 65_535);

const HOST_AND_PORT = /^(?:(?:\[(?<bracketed>[^\]]+)\]|(?<name>[\w.-]+))?:)?(?<port>\d+)$/;
const PATH_START = /^(?:\.{0,2}\/|[a-z]:\\|[a-z]:\/(?!\/))/i;
const PIPE_START = /^[\\/]{2}[.?][\\/]pipe[\\/]/i;
const FORMS = 'a socket\'s path such as "./peerward.sock", a port, "host:port" or "[::1]:port"';

export const anAddress: Rule = {
  accepts(value) {
    if (!isRecord(value)) return false;
    const { socket, port, host, ...unknown } = value;
    if (Object.keys(unknown).length > 0) return false;
    if (socket === undefined) return aPort.accepts(port) && (host === undefined || aString.accepts(host));
    const isPath = typeof socket === 'string' && socket !== '' && !socket.includes('\0');
    return isPath && port === undefined && host === undefined;
  },
  expected: '{ socket: path }, or { port, host } with a port from 0 to 65535',
};

function readAddress(text: string): Address | undefined {
  const parts = HOST_AND_PORT.exec(text)?.groups;
  if (!parts) {
    if (isIP(text) !== 0 || text.toLowerCase() === 'localhost') return undefined;
    // With a colon, it is a mistyped port or a URL unless it starts as only a path does.
    return !text.includes(':') || PATH_START.test(text) ? { socket: text } : undefined;
  }
  if (parts.bracketed !== undefined && !isIPv6(parts.bracketed)) return undefined;
  const port = Number(parts.port);
  const host = parts.bracketed ?? parts.name;
  return host === undefined ? { port } : { port, host };
}

/** Reads a path, a port, `host:port` or `[::1]:port`. A relative path stays relative. */
export function parseAddress(text: string): Address {
  const address = readAddress(text.trim());
  if (address && anAddress.accepts(address)) return address;
  throw new PeerwardError('ERR_OPTIONS', `${quote(text)} is not an address; use ${FORMS}`);
}

/** The text that `parseAddress` reads. */
export function formatAddress(address: Address): string {
  if ('socket' in address) return address.socket;
  const { host = LOOPBACK, port } = address;
  return isIPv6(host) ? `[${host}]:${port}` : `${host}:${port}`;
}

/**
 * On Windows, Node has named pipes in place of socket files. A file's path stands for a pipe that is named after it,
 * so a server and a client that are given the same path meet, and one config serves on every system.
 */
function pipeFor(socket: string): string {
  if (PIPE_START.test(socket)) return socket;
  const path = win32.resolve(socket).toLowerCase();
  return `\\\\.\\pipe\\peerward-${createHash('sha256').update(path).digest('hex').slice(0, 32)}`;
}

/** The address as `net.connect` and `server.listen` take it. */
export function netOptionsOf(address: Address): { path: string } | { port: number; host: string } {
  if (!('socket' in address)) return { port: address.port, host: address.host ?? LOOPBACK };
  if (process.platform === 'win32') return { path: pipeFor(address.socket) };
  const bytes = Buffer.byteLength(address.socket);
  if (bytes <= MAX_SOCKET_PATH_BYTES) return { path: address.socket };
  throw new PeerwardError(
    'ERR_OPTIONS',
    `the socket's path has ${bytes} bytes and the system allows ${MAX_SOCKET_PATH_BYTES}; ` +
      'choose a shorter path, or a port',
  );
}
