/**
 * Keeps jobs in PostgreSQL, through a pool that belongs to the application.
 * @module
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { messageOf, PeerwardError } from '../../../shared/errors.js';
import { quote } from '../../../shared/options.js';
import * as sql from './postgres-tables.js';
import {
  FINISHED_STATUSES,
  type JobStatus,
  type JobStore,
  type JobSummary,
  type ListedJob,
  type NewJob,
} from './store.js';

/** The part of `pg.Pool` that the store uses. */
export interface PostgresPool {
  query(query: { text: string; values: unknown[]; rowMode: 'array' }): Promise<{ rows: unknown[] }>;
  on(event: 'error', listener: () => void): unknown;
  off(event: 'error', listener: () => void): unknown;
}

type Row = (string | null)[];

/** The most jobs that one statement lists or removes. */
const BATCH_SIZE = 1000;

const MAX_REMEMBERED_BUNDLES = 1000;

/** A statement is tried this often if other transactions get in its way, with a pause of up to a second in all. */
const MAX_ATTEMPTS = 40;

const DISK_FULL = '53100';
const FOREIGN_KEY_VIOLATION = '23503';

/** The statement was rolled back: a serialization failure, a deadlock, or a bundle that was pruned or used meanwhile. */
const CONFLICTS = ['40001', '40P01', FOREIGN_KEY_VIOLATION];

/** Classes of error that the application must put right: its login, database, schema or privileges. */
const SETUP_ERRORS = /^(28|3D|3F|42)/;

function codeOf(error: unknown): string {
  return String((error as { code?: string } | undefined)?.code);
}

/** PostgreSQL's text holds neither a zero byte nor a lone surrogate. Ordinary ids stay as they are. */
function toText(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function fromText(text: string | null | undefined): string {
  return JSON.parse(`"${text}"`) as string;
}

function toBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

/** The first six values of a statement that writes to a job. */
function jobValues(
  id: string,
  instance: string | undefined,
  records: Uint8Array[],
  summary?: JobSummary,
): unknown[] {
  return [toText(id), instance, records.map(toBuffer), summary?.status, summary?.dueAt, summary?.endedAt];
}

function toListedJob([id, status, dueAt, endedAt]: Row): ListedJob {
  const job: ListedJob = { id: fromText(id), status: status as JobStatus };
  if (dueAt) job.dueAt = Number(dueAt);
  if (endedAt) job.endedAt = Number(endedAt);
  return job;
}

function explain(cause: unknown): PeerwardError {
  const code = codeOf(cause);
  if (code === DISK_FULL) {
    const message = "the disk of the job store's database is full; free some space";
    return new PeerwardError('ERR_LIMIT', message, { cause, fault: 'host' });
  }
  // A connection that was refused at several addresses has a code, but no message.
  const message = `cannot use the job store's database: ${messageOf(cause) || code}`;
  return new PeerwardError(SETUP_ERRORS.test(code) ? 'ERR_OPTIONS' : 'ERR_CRASHED', message, {
    cause,
    fault: 'host',
  });
}

class PostgresStore implements JobStore {
  readonly #pool: PostgresPool;
  /** Bundles that need not be sent again, unless they have been pruned since. */
  readonly #sentBundles = new LRUCache<string, true>({ max: MAX_REMEMBERED_BUNDLES });
  readonly #running = new Set<Promise<unknown>>();

  /** The pool reports an idle connection that broke, and has dropped it. With no listener, that ends the process. */
  readonly #ignoreIdleError = (): void => undefined;

  constructor(pool: PostgresPool) {
    this.#pool = pool;
  }

  async exists(): Promise<boolean> {
    return (await this.#query(sql.FIND_TABLES)).length > 0;
  }

  async open(mark: Uint8Array): Promise<Uint8Array> {
    this.#pool.on('error', this.#ignoreIdleError);
    try {
      if (!(await this.exists())) await this.#query(sql.CREATE_TABLES);
      if ((await this.#query(sql.READ_VERSION)).length === 0)
        await this.#query(sql.WRITE_MARK, [toBuffer(mark)]);
      const version = (await this.#query(sql.READ_VERSION))[0]?.[0];
      if (Number(version) !== sql.VERSION) {
        const problem = `has version ${version}, and this release reads version ${sql.VERSION}`;
        throw new PeerwardError('ERR_PROTOCOL', `the job store in the database ${problem}; upgrade peerward`);
      }
      const [row] = await this.#query(sql.READ_MARK);
      return Buffer.from(row?.[0] ?? '', 'hex');
    } catch (error) {
      this.#pool.off('error', this.#ignoreIdleError);
      throw error;
    }
  }

  async create(id: string, { instance, records, summary, bundle }: NewJob): Promise<boolean> {
    const values = [...jobValues(id, instance, records, summary), toText(bundle.name)];
    const withBundle = [...values, toBuffer(bundle.bytes)];
    const first = this.#sentBundles.has(bundle.name) ? [...values, null] : withBundle;
    const isCreated = (await this.#query(sql.CREATE_JOB, first, withBundle)).length > 0;
    if (isCreated) this.#sentBundles.set(bundle.name, true);
    return isCreated;
  }

  async append(
    id: string,
    index: number,
    records: Uint8Array[],
    summary?: JobSummary,
    instance?: string,
  ): Promise<boolean> {
    const rows = await this.#query(sql.APPEND, [...jobValues(id, instance, records, summary), index]);
    return rows[0]?.[0] === 'true';
  }

  async read(id: string, index = 0, instance?: string): Promise<Uint8Array[] | undefined> {
    const rows = await this.#query(sql.READ_RECORDS, [toText(id), instance, index]);
    if (!rows[0]) return undefined;
    const found = rows.filter(([, position]) => position !== null);
    const isWhole =
      found.length === Math.max(Number(rows[0][0]) - index, 0) &&
      found.every(([, position, bytes], offset) => Number(position) === index + offset && bytes !== null);
    if (!isWhole) {
      const message = `the log of job ${quote(id)} is damaged; restore its records from a backup, or cancel and prune the job`;
      throw new PeerwardError('ERR_PROTOCOL', message);
    }
    return found.map(([, , bytes]) => Buffer.from(bytes ?? '', 'hex'));
  }

  async readBundle(name: string): Promise<Uint8Array | undefined> {
    const [row] = await this.#query(sql.READ_BUNDLE, [toText(name)]);
    if (!row) return undefined;
    if (typeof row[0] === 'string') return Buffer.from(row[0], 'hex');
    this.#sentBundles.delete(name);
    throw new PeerwardError(
      'ERR_PROTOCOL',
      `the job's code is damaged; restore ${quote(name)} in peerward_job_bundles`,
    );
  }

  async *list(status?: JobStatus): AsyncGenerator<ListedJob> {
    let rows: Row[] = [];
    do {
      rows = await this.#query(sql.LIST_JOBS, [rows.at(-1)?.[0], status, BATCH_SIZE]);
      yield* rows.map(toListedJob);
    } while (rows.length === BATCH_SIZE);
  }

  async findDue(now: number, limit: number): Promise<string[]> {
    const rows = await this.#query(sql.FIND_DUE, [now, limit]);
    return rows.map(([id]) => fromText(id));
  }

  async abandon(id: string, now: number): Promise<JobStatus | undefined> {
    const [row] = await this.#query(sql.ABANDON_JOB, [toText(id), now, FINISHED_STATUSES]);
    return row?.[0] as JobStatus | undefined;
  }

  async prune(before: number): Promise<number> {
    let removed = 0;
    let batch: Row[];
    do {
      batch = await this.#query(sql.PRUNE_JOBS, [before, FINISHED_STATUSES, BATCH_SIZE]);
      removed += batch.length;
    } while (batch.length === BATCH_SIZE);
    await this.#query(sql.PRUNE_BUNDLES);
    return removed;
  }

  async close(): Promise<void> {
    while (this.#running.size > 0) await Promise.allSettled(this.#running);
    this.#pool.off('error', this.#ignoreIdleError);
  }

  /** `retryValues` take the place of `values` after a conflict. */
  #query(text: string, values: unknown[] = [], retryValues = values): Promise<Row[]> {
    const running = this.#send(text, values, retryValues).finally(() => this.#running.delete(running));
    this.#running.add(running);
    return running;
  }

  async #send(text: string, values: unknown[], retryValues: unknown[]): Promise<Row[]> {
    for (let attempt = 1; ; attempt++) {
      try {
        const result = await this.#pool.query({
          text,
          values: attempt === 1 ? values : retryValues,
          rowMode: 'array',
        });
        return result.rows as Row[];
      } catch (error) {
        // A lost connection is not retried: the write may have been committed, and would then seem to be a rival's.
        if (attempt === MAX_ATTEMPTS || !CONFLICTS.includes(codeOf(error))) throw explain(error);
      }
      await sleep(attempt * Math.random());
    }
  }
}

/**
 * Returns a job store that uses this `pg` pool, and creates its tables on first use. `jobs.close()` does not end the
 * pool, so end it yourself.
 *
 * @example
 * const jobs = await openJobs(host, { store: postgresStore(new pg.Pool()), grants });
 */
export function postgresStore(pool: PostgresPool): JobStore {
  // A single client would put the store's writes inside the application's transactions.
  const isPool =
    typeof pool?.query === 'function' && typeof pool.on === 'function' && !('escapeLiteral' in pool);
  if (!isPool) {
    throw new PeerwardError(
      'ERR_OPTIONS',
      'postgresStore takes a pool from the package pg, as in postgresStore(new pg.Pool())',
    );
  }
  return new PostgresStore(pool);
}
