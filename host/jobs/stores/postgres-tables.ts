/**
 * The tables of a PostgreSQL store, and the statements that use them.
 *
 * Each statement is a transaction of its own and leaves nothing in the session, so any pooler can carry it. Every column
 * comes back as text, since the application may have changed how `pg` parses other types.
 * @module
 */

export const VERSION = 1;

/** Makes this transaction's commit wait for the disk. It leaves a stricter setting as it is. */
const DURABLY = `
  CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END`;

/** Asked first, so that a role that may not create tables can open a store that exists. */
export const FIND_TABLES = `SELECT 'found' WHERE to_regclass('peerward_job_store') IS NOT NULL`;

/**
 * Of two writers, the second waits for the first one's lock on the row, and then finds another count. It is a function,
 * because PostgreSQL then keeps the plans. Planning them takes longer than a commit.
 */
const CREATE_APPEND = `
  CREATE OR REPLACE FUNCTION peerward_job_append(
    job_id text, job_instance text, added bytea[],
    new_status text, new_due_at double precision, new_ended_at double precision, first integer
  ) RETURNS boolean LANGUAGE plpgsql AS $$
  DECLARE
    job_number bigint;
  BEGIN
    UPDATE peerward_jobs SET
      record_count = record_count + cardinality(added),
      status = coalesce(new_status, status),
      due_at = CASE WHEN new_status IS NULL THEN due_at ELSE new_due_at END,
      ended_at = CASE WHEN new_status IS NULL THEN ended_at ELSE new_ended_at END
    WHERE id = job_id COLLATE "C" AND (job_instance IS NULL OR instance = job_instance) AND record_count = first
    RETURNING number INTO job_number;
    IF NOT FOUND THEN RETURN false; END IF;
    FOR place IN 1..cardinality(added) LOOP
      INSERT INTO peerward_job_records (job, position, bytes, checksum)
      VALUES (job_number, first + place - 1, added[place], sha256(added[place]));
    END LOOP;
    PERFORM ${DURABLY};
    RETURN true;
  END $$`;

/** Without the lock, `IF NOT EXISTS` fails when two sessions run it at once. The number means nothing. */
export const CREATE_TABLES = `
  SELECT pg_advisory_xact_lock(7310293695322153316);
  CREATE TABLE IF NOT EXISTS peerward_job_store (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    version integer NOT NULL,
    mark bytea NOT NULL
  );
  CREATE TABLE IF NOT EXISTS peerward_job_bundles (
    name text COLLATE "C" PRIMARY KEY,
    bytes bytea NOT NULL,
    checksum bytea NOT NULL
  );
  CREATE TABLE IF NOT EXISTS peerward_jobs (
    number bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text COLLATE "C" NOT NULL UNIQUE,
    instance text,
    bundle text COLLATE "C" NOT NULL REFERENCES peerward_job_bundles,
    record_count integer NOT NULL,
    status text NOT NULL,
    due_at double precision,
    ended_at double precision
  );
  CREATE TABLE IF NOT EXISTS peerward_job_records (
    job bigint REFERENCES peerward_jobs ON DELETE CASCADE,
    position integer,
    bytes bytea NOT NULL,
    checksum bytea NOT NULL,
    PRIMARY KEY (job, position)
  );
  CREATE INDEX IF NOT EXISTS peerward_jobs_bundle ON peerward_jobs (bundle);
  CREATE INDEX IF NOT EXISTS peerward_jobs_due ON peerward_jobs (due_at) WHERE due_at IS NOT NULL;
  CREATE INDEX IF NOT EXISTS peerward_jobs_ended ON peerward_jobs (ended_at) WHERE ended_at IS NOT NULL;
  ${CREATE_APPEND}`;

export const READ_VERSION = `SELECT version::text FROM peerward_job_store`;

export const READ_MARK = `SELECT encode(mark, 'hex') FROM peerward_job_store`;

export const WRITE_MARK = `
  INSERT INTO peerward_job_store (version, mark) VALUES (${VERSION}, $1) ON CONFLICT DO NOTHING RETURNING ${DURABLY}`;

/** The bundle's bytes, `$8`, may be null if it is thought to be there. If it is not, the foreign key refuses the job. */
export const CREATE_JOB = `
  WITH job AS (
    INSERT INTO peerward_jobs (id, instance, record_count, status, due_at, ended_at, bundle)
    VALUES ($1, $2, cardinality($3::bytea[]), $4, $5, $6, $7)
    ON CONFLICT (id) DO NOTHING
    RETURNING number, bundle
  ), records AS (
    INSERT INTO peerward_job_records (job, position, bytes, checksum)
    SELECT job.number, place - 1, bytes, sha256(bytes)
    FROM job, unnest($3::bytea[]) WITH ORDINALITY AS added (bytes, place)
  ), bundle AS (
    INSERT INTO peerward_job_bundles AS kept (name, bytes, checksum)
    SELECT bundle, $8::bytea, sha256($8::bytea) FROM job WHERE $8::bytea IS NOT NULL
    ON CONFLICT (name) DO UPDATE SET bytes = excluded.bytes, checksum = excluded.checksum
    WHERE sha256(kept.bytes) <> kept.checksum
  )
  SELECT ${DURABLY} FROM job`;

export const APPEND = `SELECT peerward_job_append($1, $2, $3, $4, $5, $6, $7)::text`;

/** Null if the bytes are damaged. */
const CHECKED_BYTES = `CASE WHEN sha256(bytes) = checksum THEN encode(bytes, 'hex') END`;

export const READ_RECORDS = `
  SELECT record_count::text, position::text, ${CHECKED_BYTES}
  FROM peerward_jobs LEFT JOIN peerward_job_records AS record ON job = number AND position >= $3
  WHERE id = $1 AND ($2::text IS NULL OR instance = $2)
  ORDER BY record.position`;

export const READ_BUNDLE = `SELECT ${CHECKED_BYTES} FROM peerward_job_bundles WHERE name = $1`;

export const LIST_JOBS = `
  SELECT id, status, due_at::text, ended_at::text FROM peerward_jobs
  WHERE ($1::text IS NULL OR id > $1) AND ($2::text IS NULL OR status = $2)
  ORDER BY id LIMIT $3`;

export const FIND_DUE = `SELECT id FROM peerward_jobs WHERE due_at <= $1 ORDER BY due_at LIMIT $2`;

/** The count now includes a record that is missing, which stops a process that is still running the job. */
export const ABANDON_JOB = `
  UPDATE peerward_jobs SET
    record_count = record_count + 1,
    status = CASE WHEN status = ANY ($3) THEN status ELSE 'cancelled' END,
    due_at = NULL,
    ended_at = coalesce(ended_at, $2)
  WHERE id = $1
  RETURNING status, ${DURABLY}`;

export const PRUNE_JOBS = `
  DELETE FROM peerward_jobs WHERE number = ANY (ARRAY (
    SELECT number FROM peerward_jobs WHERE ended_at < $1 AND status = ANY ($2) LIMIT $3 FOR UPDATE SKIP LOCKED
  ))
  RETURNING ${DURABLY}`;

/** If a job is being created with one of them, the foreign key refuses either that statement or this one. */
export const PRUNE_BUNDLES = `
  DELETE FROM peerward_job_bundles WHERE NOT EXISTS (SELECT FROM peerward_jobs WHERE bundle = name)
  RETURNING ${DURABLY}`;
