/**
 * A private PostgreSQL cluster in a temporary folder. It listens only on a Unix socket in that folder.
 *
 * In a test: `const url = await newDatabase(context)`, and `afterAll(stopPostgres)` in its file.
 * Without vitest, or to restart a server that is not shared: `const server = await startPostgres()`.
 */
import { type ChildProcess, execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import type { TestContext } from 'vitest';
import { needs } from './requirements.js';

/** With a Unix socket, this is only a part of the socket's name. */
const PORT = '5432';

function findPrograms() {
  const debian = '/usr/lib/postgresql';
  const versions = existsSync(debian)
    ? readdirSync(debian).sort((one, other) => Number(other) - Number(one))
    : [];
  const folders = [
    ...versions.map((version) => join(debian, version, 'bin')),
    ...(process.env.PATH ?? '').split(delimiter),
  ];
  return folders.find((folder) => existsSync(join(folder, 'initdb')) && existsSync(join(folder, 'postgres')));
}

const programs = findPrograms();

export const hasPostgres = programs !== undefined;

/** PostgreSQL refuses to run as root. */
function findUser() {
  if (process.getuid?.() !== 0) return undefined;
  const id = (option: string) => Number(execFileSync('id', [option, 'postgres'], { encoding: 'utf8' }));
  return { uid: id('-u'), gid: id('-g') };
}

/** Runs statements on a connection of their own, and gives the rows. */
export async function runSql(url: string, text: string, values?: unknown[]) {
  const client = new pg.Client(url).on('error', () => undefined);
  try {
    await client.connect();
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

export type Postgres = Awaited<ReturnType<typeof startPostgres>>;

/** Without `flush` it is much quicker, and still keeps its commits when the server is killed. A benchmark needs `flush`. */
export async function startPostgres({ flush = true } = {}) {
  if (!programs) throw new Error('PostgreSQL is missing');
  const folder = mkdtempSync(join(tmpdir(), 'peerward-pg-'));
  const user = findUser();
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { LC_ALL: 'C' } };
  const data = join(folder, 'data');
  const urlOf = (database: string) => `postgres://postgres@${encodeURIComponent(folder)}:${PORT}/${database}`;
  let server: ChildProcess;
  let databases = 0;
  const isRunning = () => server.exitCode === null && server.signalCode === null;
  const quit = () => server.kill('SIGQUIT');

  async function start() {
    const settings = [
      '-D',
      data,
      '-k',
      folder,
      '-p',
      PORT,
      '-c',
      'listen_addresses=',
      '-c',
      'shared_buffers=32MB',
    ];
    if (!flush) settings.push('-c', 'fsync=off');
    server = spawn(join(programs!, 'postgres'), settings, {
      ...options,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    let log = '';
    server.stderr!.on('data', (text) => (log = (log + text).slice(-2000)));
    process.once('exit', quit);
    while (!(await runSql(urlOf('postgres'), 'SELECT 1').catch(() => undefined))) {
      if (!isRunning()) throw new Error(`PostgreSQL did not start:\n${log}`);
      await sleep(25);
    }
  }

  /** As a crash does, this loses whatever the server has not written. */
  async function halt() {
    process.off('exit', quit);
    if (!isRunning()) return;
    quit();
    await once(server, 'exit');
  }

  const initdb = ['-D', data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-sync'];
  await promisify(execFile)(join(programs, 'initdb'), initdb, options);
  await start();

  return {
    /** The folder of `psql`, `pg_dump` and the rest. */
    programs,
    /** Gives the URL of a new, empty database. */
    async createDatabase() {
      const name = `test_${++databases}`;
      await runSql(urlOf('postgres'), `CREATE DATABASE ${name}`);
      return urlOf(name);
    },
    /** Stops the server as a crash would, and starts it again. */
    async restart(whileDown?: () => Promise<unknown>) {
      await halt();
      try {
        await whileDown?.();
      } finally {
        await start();
      }
    },
    async stop() {
      await halt();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

let shared: Promise<Postgres> | undefined;

/** The server of this test file, which starts on first use. Skips the test where PostgreSQL is missing. */
export function sharedPostgres(context: TestContext) {
  needs(context, hasPostgres, 'PostgreSQL');
  return (shared ??= startPostgres({ flush: false }));
}

/** The URL of a database for this test alone. */
export async function newDatabase(context: TestContext) {
  return (await sharedPostgres(context)).createDatabase();
}

export async function stopPostgres() {
  const server = shared;
  shared = undefined;
  await (await server)?.stop();
}
