import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { JobStore, JobSummary } from '../../../../host/jobs/stores/store.js';

export const MARK = Buffer.from('mark');

export const RUNNING: JobSummary = { status: 'running' };
export const ENDED: JobSummary = { status: 'succeeded', endedAt: 100 };

export const dueAt = (time: number): JobSummary => ({ status: 'suspended', dueAt: time });

export const bytes = (...texts: string[]) => texts.map((text) => Buffer.from(text));

export function newJob(
  summary = RUNNING,
  { bundle = 'code', instance = 'one', records = bytes('start') } = {},
) {
  return { records, summary, instance, bundle: { name: bundle, bytes: Buffer.from(`bytes of ${bundle}`) } };
}

export async function readTexts(store: JobStore, id: string, index?: number) {
  return (await store.read(id, index))?.map(String);
}

export async function listed(store: JobStore, status?: JobSummary['status']) {
  const jobs = [];
  for await (const job of store.list(status)) jobs.push(job);
  return jobs.sort((one, other) => (one.id < other.id ? -1 : 1));
}

/** These tests import the source, whose error class is not the built package's. */
export async function failure(outcome: Promise<unknown>, code: string) {
  await expect(outcome).rejects.toMatchObject({ name: 'PeerwardError', code });
  return outcome.catch((error) => error);
}

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'peerward-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export async function opened(store: JobStore) {
  await store.open(MARK);
  return store;
}

/** What the committed samples hold. */
export const SAMPLE_JOBS = [
  { id: 'done', status: 'succeeded', endedAt: 1_700_000_000_000 },
  { id: 'refunds/Ä "1"', status: 'suspended', dueAt: 1_700_000_060_000 },
];
