/**
 * The two places where jobs are kept, each with the least that a durable write costs there.
 * @module
 */
import assert from 'node:assert';
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { mkdtemp, open, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { postgresStore } from 'peerward/jobs';
import pg from 'pg';
import { folderStore } from '../../host/jobs/stores/folder-store.js';
import { encodeNewFile, JobFile, randomName } from '../../host/jobs/stores/job-file.js';
import { fileNameOf } from '../../host/jobs/stores/store-folder.js';
import type { JobStore } from '../../host/jobs/stores/store.js';
import { hasPostgres, startPostgres } from '../../test/support/postgres.js';
import { NotInstalled } from './contender.js';

/** About the size of a step's intent, or of its answer. */
const RECORD = Buffer.alloc(200, 'x');

const COPY_ROWS = `
  WITH original AS (SELECT * FROM peerward_jobs WHERE id = $1),
  copies AS (
    INSERT INTO peerward_jobs (id, instance, bundle, record_count, status, due_at)
    SELECT copy_id, instance, bundle, record_count, status, due_at FROM original, unnest($2::text[]) AS copy_id
    RETURNING number
  )
  INSERT INTO peerward_job_records (job, position, bytes, checksum)
  SELECT copies.number, position, bytes, checksum
  FROM copies, original JOIN peerward_job_records ON job = original.number`;

export interface OpenPlace {
  /** The `store` option, as an application gives it. */
  option(): string | JobStore;
  /** The same store, through its seam. */
  seam(): JobStore;
  /** Sets up for writing without a store, and gives the function that makes one durable write. */
  prepareBareWrite(): Promise<() => Promise<unknown>>;
  /** Copies a suspended job in bulk, since starting each copy and flushing it would take minutes. */
  copyJob(id: string, copyIds: string[]): Promise<unknown>;
  /** Waits until the copies are on disk, so that no round pays for them. */
  flush(): Promise<unknown>;
  close(): Promise<void>;
}

export interface StorePlace {
  name: string;
  /** What a bare write is called here. */
  bareName: string;
  open(): Promise<OpenPlace>;
}

async function copyFile(store: string, id: string, copyIds: string[]): Promise<void> {
  const pathOf = (job: string): string => join(store, 'jobs', fileNameOf(job));
  const file = JobFile.open(pathOf(id), 'read');
  assert(file);
  const frames = await file.load().finally(() => file.close());
  const { header, summary } = file.state;
  assert(header && summary);
  const records = frames.flatMap((frame) => frame.records).map((record) => Buffer.from(record, 'base64'));
  const job = { records, summary, bundle: { name: header.bundle, bytes: new Uint8Array() } };
  for (const copy of copyIds)
    writeFileSync(pathOf(copy), encodeNewFile(randomName(), { ...header, id: copy }, job));
}

const folder: StorePlace = {
  name: 'folder',
  bareName: 'flushed write',
  async open() {
    const scratch = await mkdtemp(join(tmpdir(), 'peerward-bench-'));
    const file = await open(join(scratch, 'bare'), 'a');
    const path = join(scratch, 'store');
    return {
      option: () => path,
      seam: () => folderStore(path),
      prepareBareWrite: async () => () => file.write(RECORD).then(() => file.datasync()),
      copyJob: (id, copyIds) => copyFile(path, id, copyIds),
      flush: async () => spawnSync('sync'),
      close: () => file.close().finally(() => rm(scratch, { recursive: true })),
    };
  },
};

const postgres: StorePlace = {
  name: 'PostgreSQL',
  bareName: 'commit',
  async open() {
    if (!hasPostgres) throw new NotInstalled('PostgreSQL');
    const server = await startPostgres();
    const pool = new pg.Pool({ connectionString: await server.createDatabase() });
    // The server may stop before the pool's last connection has closed.
    pool.on('error', () => undefined);
    return {
      option: () => postgresStore(pool),
      seam: () => postgresStore(pool),
      async prepareBareWrite() {
        await pool.query('CREATE TABLE bare (id serial PRIMARY KEY, record bytea)');
        return () => pool.query('INSERT INTO bare (record) VALUES ($1)', [RECORD]);
      },
      copyJob: (id, copyIds) => pool.query(COPY_ROWS, [id, copyIds]),
      flush: () => pool.query('CHECKPOINT'),
      close: () => pool.end().finally(() => server.stop()),
    };
  },
};

export const STORE_PLACES = [folder, postgres];
