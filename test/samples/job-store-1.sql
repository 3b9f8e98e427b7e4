SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.peerward_job_bundles (
    name text NOT NULL COLLATE pg_catalog."C",
    bytes bytea NOT NULL,
    checksum bytea NOT NULL
);
CREATE TABLE public.peerward_job_records (
    job bigint NOT NULL,
    "position" integer NOT NULL,
    bytes bytea NOT NULL,
    checksum bytea NOT NULL
);
CREATE TABLE public.peerward_job_store (
    only_row boolean DEFAULT true NOT NULL,
    version integer NOT NULL,
    mark bytea NOT NULL,
    CONSTRAINT peerward_job_store_only_row_check CHECK (only_row)
);
CREATE TABLE public.peerward_jobs (
    number bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    instance text,
    bundle text NOT NULL COLLATE pg_catalog."C",
    record_count integer NOT NULL,
    status text NOT NULL,
    due_at double precision,
    ended_at double precision
);
ALTER TABLE public.peerward_jobs ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.peerward_jobs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
COPY public.peerward_job_bundles (name, bytes, checksum) FROM stdin;
code	\\x6279746573206f6620636f6465	\\x34b32532f87cb95b6c9890ebd8f4a8ede918f276eb58d9f15073dc0aa86b0737
\.
COPY public.peerward_job_records (job, "position", bytes, checksum) FROM stdin;
1	0	\\x7374617274	\\xcced28c6dc3f99c2396a5eaad732bf6b28142335892b1cd0e6af6cdb53f5ccfa
2	0	\\x7374617274	\\xcced28c6dc3f99c2396a5eaad732bf6b28142335892b1cd0e6af6cdb53f5ccfa
2	1	\\x696e74656e74	\\x282bcbc3f0a34a8a4ac6f00c276fcf66cf3757a3332e83d92208e5079af46922
2	2	\\x616e73776572	\\x0db52f4076c082518412afd3dd3576e2cb0c63703fd7fed5e23ade60efef31d9
\.
COPY public.peerward_job_store (only_row, version, mark) FROM stdin;
t	1	\\x6d61726b
\.
COPY public.peerward_jobs (number, id, instance, bundle, record_count, status, due_at, ended_at) FROM stdin;
1	done	one	code	1	succeeded	\N	1700000000000
2	refunds/Ä \\"1\\"	one	code	3	suspended	1700000060000	\N
\.
SELECT pg_catalog.setval('public.peerward_jobs_number_seq', 2, true);
ALTER TABLE ONLY public.peerward_job_bundles
    ADD CONSTRAINT peerward_job_bundles_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.peerward_job_records
    ADD CONSTRAINT peerward_job_records_pkey PRIMARY KEY (job, "position");
ALTER TABLE ONLY public.peerward_job_store
    ADD CONSTRAINT peerward_job_store_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY public.peerward_jobs
    ADD CONSTRAINT peerward_jobs_id_key UNIQUE (id);
ALTER TABLE ONLY public.peerward_jobs
    ADD CONSTRAINT peerward_jobs_pkey PRIMARY KEY (number);
CREATE INDEX peerward_jobs_bundle ON public.peerward_jobs USING btree (bundle);
CREATE INDEX peerward_jobs_due ON public.peerward_jobs USING btree (due_at) WHERE (due_at IS NOT NULL);
CREATE INDEX peerward_jobs_ended ON public.peerward_jobs USING btree (ended_at) WHERE (ended_at IS NOT NULL);
ALTER TABLE ONLY public.peerward_job_records
    ADD CONSTRAINT peerward_job_records_job_fkey FOREIGN KEY (job) REFERENCES public.peerward_jobs(number) ON DELETE CASCADE;
ALTER TABLE ONLY public.peerward_jobs
    ADD CONSTRAINT peerward_jobs_bundle_fkey FOREIGN KEY (bundle) REFERENCES public.peerward_job_bundles(name);

CREATE OR REPLACE FUNCTION public.peerward_job_append(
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
  PERFORM CASE WHEN current_setting('synchronous_commit') = 'off' THEN set_config('synchronous_commit', 'on', true) END;
  RETURN true;
END $$;
