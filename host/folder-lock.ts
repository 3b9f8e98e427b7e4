/**
 * A lock between processes that a dead holder never keeps.
 *
 * Each contender leaves a claim of its own in the folder, and holds the lock if it then sees no other live
 * one. Only dead claims are removed, each by its unique name, so two that race cannot both win.
 * @module
 */
import { hash, randomInt, randomUUID } from 'node:crypto';
import { lstat, lutimes, mkdir, readdir, readFile, readlink, rm, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const CLAIM = /^lock-(?<space>[0-9a-f]{16})-(?<pid>[1-9]\d{0,8})-(?<birth>\d+)-[0-9a-f-]{36}$/;

/** A holder in another container cannot be asked for by its id, so it shows life by touching its claim. */
const TOUCH_EVERY_MS = 1000;
const SILENT_FOR_MS = 10_000;

/** Two that claim at the same moment both stand back, so even "at once" takes a few tries. */
const MIN_TRIES = 4;

const FIELDS_BEFORE_START_TIME = 19;
const UNKNOWN_BIRTH = '0';

export type LockOutcome = { release(): Promise<void> } | { holder: number };

/** Where process ids mean the same. Only Linux has the last two. */
async function ownSpace(): Promise<string> {
  const boot = await readFile('/proc/sys/kernel/random/boot_id', 'utf8').catch(() => '');
  const namespace = await readlink('/proc/self/ns/pid').catch(() => '');
  return hash('sha256', `${hostname()} ${boot} ${namespace}`).slice(0, 16);
}

/** Tells a process from an earlier one with its id. Nothing, for one that has died and not been reaped. */
async function birthOf(pid: number): Promise<string | undefined> {
  const status = await readFile(`/proc/${pid}/stat`, 'utf8').catch(() => undefined);
  if (status === undefined) return UNKNOWN_BIRTH;
  const fields = status.slice(status.lastIndexOf(')') + 2).split(' ');
  return fields[0] === 'Z' ? undefined : fields[FIELDS_BEFORE_START_TIME];
}

async function isRunning(pid: number, birth: string): Promise<boolean> {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
  return (await birthOf(pid)) === birth;
}

async function isBeingTouched(claim: string): Promise<boolean> {
  const touchedAt = async (): Promise<number | undefined> =>
    (await lstat(claim).catch(() => undefined))?.mtimeMs;
  const first = await touchedAt();
  const deadline = Math.min(first ?? 0, Date.now()) + SILENT_FOR_MS;
  while (Date.now() < deadline) {
    await sleep(TOUCH_EVERY_MS / 10);
    const latest = await touchedAt();
    if (latest !== first) return latest !== undefined;
  }
  return false;
}

async function liveRival(folder: string, own: string, space: string): Promise<number | undefined> {
  for (const name of await readdir(folder)) {
    const rival = name === own ? undefined : CLAIM.exec(name)?.groups;
    if (!rival) continue;
    const [pid, claim] = [Number(rival.pid), join(folder, name)];
    if (await (rival.space === space ? isRunning(pid, rival.birth!) : isBeingTouched(claim))) return pid;
    await rm(claim, { force: true, recursive: true });
  }
  return undefined;
}

export function isClaim(name: string): boolean {
  return CLAIM.test(name);
}

async function leaveClaim(folder: string, claim: string): Promise<() => Promise<void>> {
  try {
    await writeFile(claim, '', { flag: 'wx' });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    // The last holder may remove the folder at any moment.
    await mkdir(folder).catch(
      (cause: NodeJS.ErrnoException) => cause.code === 'EEXIST' || Promise.reject(cause),
    );
    return leaveClaim(folder, claim);
  }
  const touch = (): void => void lutimes(claim, new Date(), new Date()).catch(() => undefined);
  const touching = setInterval(touch, TOUCH_EVERY_MS).unref();
  return () => {
    clearInterval(touching);
    return rm(claim, { force: true });
  };
}

/** Makes `folder` if need be. Gives the holder's process id if the lock is still taken after `waitMs`. */
export async function lockFolder(folder: string, waitMs = 0): Promise<LockOutcome> {
  const space = await ownSpace();
  const name = `lock-${space}-${process.pid}-${await birthOf(process.pid)}-${randomUUID()}`;
  const deadline = Date.now() + waitMs;
  for (let tries = 1; ; tries++) {
    const release = await leaveClaim(folder, join(folder, name));
    const holder = await liveRival(folder, name, space).catch(async (error: unknown) => {
      await release();
      throw error;
    });
    if (holder === undefined) return { release };
    await release();
    if (tries >= MIN_TRIES && Date.now() >= deadline) return { holder };
    await sleep(randomInt(5, 50));
  }
}
