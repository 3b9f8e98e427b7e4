import type { ListenOptions, Server } from 'node:net';

/** The size of `sun_path`, less its closing zero. Node silently truncates a longer path. */
export const MAX_SOCKET_PATH_BYTES = process.platform === 'linux' ? 107 : 103;

/** Node makes the socket file before `listen` returns, so the file never has a wider mode than `umask` allows. */
export function listenWithUmask(server: Server, options: ListenOptions, umask: number): void {
  const previous = process.umask(umask);
  try {
    server.listen(options);
  } finally {
    process.umask(previous);
  }
}
