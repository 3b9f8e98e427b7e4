/**
 * A lock between the processes of one machine, which is released when its holder dies.
 *
 * The holder listens on a socket, so the kernel says whether it is alive, even if its pid has been reused. A contender
 * makes a folder with its own entry in it, and renames that to `lock`, which works only while `lock` is missing or
 * empty. No name is used twice, so removing a dead holder's entry cannot remove a live one's.
 * @module
 */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { lstat, mkdir, readdir, realpath, rename, rmdir, unlink, writeFile } from 'node:fs/promises';
import { connect, createServer, type Socket } from 'node:net';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { atEntry, ignoring, inFolder, removeFlatFolder } from './pinned-folder.js';

const HELD = 'lock';
const ENTRY_SHAPE = /^lock-(\d+)@([\w.-]*)@[0-9a-f]{16}$/;

/** How often to look again at a holder that has too many waiters to take another. */
const BUSY_RETRY_MS = 50;

/** Containers share nothing but the folder. Other systems have no short path to a socket inside it. */
const ENTRY_IS_SOCKET = process.platform === 'linux';

export interface FolderLock {
  /** Never fails. Anything that it cannot remove is cleared by the next process that takes the lock. */
  release(): Promise<void>;
}

/** `holder` is for a message, as in `process 12 on build-3`. */
export type LockOutcome = FolderLock | { holder: string };

interface Holder {
  entry: string;
  /** Closes when the holder lets go, or dies. */
  connection?: Socket;
}

function newEntry(): string {
  const machine = hostname()
    .replace(/[^\w.-]/g, '')
    .slice(0, 40);
  return `lock-${process.pid}@${machine}@${randomBytes(8).toString('hex')}`;
}

function addressOf(folder: string, entry: string): string {
  if (ENTRY_IS_SOCKET) return join(folder, entry);
  return process.platform === 'win32' ? `\\\\.\\pipe\\peerward-${entry}` : `/tmp/peerward-${entry}`;
}

/** Gives the function that stops listening. */
async function listen(folder: string, entry: string): Promise<() => void> {
  if (!ENTRY_IS_SOCKET) await writeFile(join(folder, entry), '', { flag: 'wx' });
  const waiters = new Set<Socket>();
  const server = createServer((waiter) => {
    waiters.add(waiter);
    waiter.on('error', () => undefined).on('close', () => waiters.delete(waiter));
    waiter.unref().resume();
  });
  // Without `exclusive`, a cluster's primary would own the socket, and outlive the holder.
  await once(server.listen({ path: addressOf(folder, entry), exclusive: true }), 'listening');
  server.unref().on('error', () => undefined);
  return () => {
    server.close();
    for (const waiter of waiters) waiter.destroy();
  };
}

async function holderIfAlive(folder: string, entry: string): Promise<Holder | undefined> {
  if (!ENTRY_SHAPE.test(entry)) return undefined;
  if (ENTRY_IS_SOCKET && !(await lstat(join(folder, entry))).isSocket()) return undefined;
  const connection = connect(addressOf(folder, entry)).on('error', () => undefined);
  try {
    await once(connection, 'connect');
    return { entry, connection: connection.resume() };
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EAGAIN') return { entry };
    return ignoring('ECONNREFUSED', 'ECONNRESET', 'ENOENT')(error);
  }
}

/** Returns the live holder, if there is one, and removes the entries of dead ones. */
async function findHolder(held: string): Promise<Holder | undefined> {
  return inFolder(held, async (pinned) => {
    for (const entry of await readdir(pinned)) {
      const holder = await holderIfAlive(pinned, entry);
      if (holder) return holder;
      await unlink(join(pinned, entry));
    }
    // Windows does not rename over an empty folder.
    await atEntry(held, rmdir).catch(ignoring('ENOTEMPTY', 'EEXIST'));
    return undefined;
  }).catch(ignoring('ENOENT'));
}

/** Removes what killed contenders left. A live one that loses its folder tries again. */
async function sweep(home: string): Promise<void> {
  const entries = (await inFolder(home, (pinned) => readdir(pinned))).filter((name) =>
    ENTRY_SHAPE.test(name),
  );
  await Promise.allSettled(entries.map((entry) => removeFlatFolder(join(home, entry))));
}

/** Tries to take the lock. Returns `undefined` if another contender came first. */
async function claim(home: string): Promise<FolderLock | undefined> {
  const entry = newEntry();
  const own = join(home, entry);
  const held = join(home, HELD);
  let stopListening: (() => void) | undefined;
  const release = async (): Promise<void> => {
    const steps = [
      () => atEntry(join(held, entry), unlink),
      () => atEntry(held, rmdir),
      () => removeFlatFolder(own),
    ];
    for (const step of steps) await step().catch(() => undefined);
    stopListening?.();
  };

  try {
    await atEntry(own, (pinned) => mkdir(pinned));
    stopListening = await inFolder(own, (pinned) => listen(pinned, entry)).catch(async (error: unknown) => {
      // Node reports a folder that was swept away as EACCES; this reports it as missing.
      await lstat(own);
      throw error;
    });
    await inFolder(home, (pinned) => rename(join(pinned, entry), join(pinned, HELD)));
    // A sweep may have emptied the folder before the rename.
    await lstat(join(held, entry));
    await sweep(home);
    return { release };
  } catch (error) {
    await release();
    const taken = process.platform === 'win32' ? 'EPERM' : 'ENOTEMPTY';
    return ignoring('ENOENT', 'EEXIST', taken)(error);
  }
}

async function waitFor({ connection }: Holder, ms: number, signal: AbortSignal | undefined): Promise<void> {
  if (connection?.destroyed) return;
  const closed = new AbortController();
  connection?.on('close', () => closed.abort());
  const ended = AbortSignal.any(signal ? [closed.signal, signal] : [closed.signal]);
  await sleep(connection ? ms : BUSY_RETRY_MS, undefined, { signal: ended }).catch(() => undefined);
}

/** Whether a living process holds the lock. It writes nothing. */
export async function isLocked(folder: string): Promise<boolean> {
  const holder = await inFolder(join(folder, HELD), async (pinned) => {
    const [entry] = await readdir(pinned);
    return entry === undefined ? undefined : holderIfAlive(pinned, entry);
  }).catch(() => undefined);
  holder?.connection?.destroy();
  return holder !== undefined;
}

/** Whether an entry of the folder belongs to the lock. */
export function isClaim(name: string): boolean {
  return name === HELD || ENTRY_SHAPE.test(name);
}

/**
 * Makes `folder` if need be, which must not be a link, and may be removed whenever it is empty. Names the holder
 * if the lock is still taken after `waitMs`. Throws the signal's reason, or the system's own error.
 * The lock does not keep the process alive.
 */
export async function lockFolder(folder: string, waitMs = 0, signal?: AbortSignal): Promise<LockOutcome> {
  const deadline = performance.now() + waitMs;
  const home = join(await realpath(dirname(folder)), basename(folder));
  for (;;) {
    signal?.throwIfAborted();
    await mkdir(home).catch(async (error: unknown) => {
      ignoring('EEXIST')(error);
      if ((await lstat(home).catch(ignoring('ENOENT')))?.isDirectory() === false) throw error;
    });
    const holder = await findHolder(join(home, HELD));
    if (!holder) {
      const lock = await claim(home);
      if (lock) return lock;
      continue;
    }
    const left = deadline - performance.now();
    if (left > 0) await waitFor(holder, left, signal);
    holder.connection?.destroy();
    if (left <= 0) return { holder: holder.entry.replace(ENTRY_SHAPE, 'process $1 on $2') };
  }
}
