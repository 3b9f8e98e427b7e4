import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openJobs } from 'peerward/jobs';
import { onTestFinished, vi } from 'vitest';

export const DAY = 86_400_000;

export const ask = (_, { suspend }) => suspend({ ask: 'finance' });

export function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'peerward-jobs-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Jobs that are closed when the test ends. With a long lease and no sweep, nothing happens that the test did not ask for. */
export async function testJobs(host, options, timing = {}) {
  const jobs = await openJobs(host, {
    store: options.store ?? newFolder(),
    ...options,
    [Symbol.for('peerward.jobs.timing')]: { leaseMs: 1000 * DAY, sweepMs: DAY, ...timing },
  });
  onTestFinished(() => jobs.close({ timeoutMs: 0 }));
  return jobs;
}

/** Moves this process's `Date`, which is the clock of every store and lease. */
export function skipAhead(ms) {
  const now = Date.now.bind(Date);
  const before = vi.isMockFunction(Date.now) ? Date.now.getMockImplementation() : now;
  const spy = vi.spyOn(Date, 'now').mockImplementation(() => before() + ms);
  onTestFinished(() => spy.mockRestore());
}

export function untilJob(jobs, id, isReached) {
  const look = async () => {
    const job = await jobs.get(id);
    return job && isReached(job) && job;
  };
  return vi.waitUntil(look, { timeout: 60_000, interval: 10 });
}

export const hasEnded = (job) => job.receipt !== undefined;

/** Keeps the warnings that a test expects out of its output, and gives their messages. */
export function catchWarnings() {
  const messages = [];
  const spy = vi.spyOn(process, 'emitWarning').mockImplementation((message) => void messages.push(message));
  onTestFinished(() => spy.mockRestore());
  return messages;
}

/** A store in memory, whose records a test can read and change. It has no `prune`. */
export function memoryStore() {
  const logs = new Map();
  const bundles = new Map();
  let firstMark;
  return {
    logs,
    bundles,
    open: async (mark) => (firstMark ??= mark),
    async create(id, { records, summary, bundle }) {
      if (logs.has(id)) return false;
      logs.set(id, { records: [...records], summary });
      bundles.set(bundle.name, bundle.bytes);
      return true;
    },
    async append(id, index, records, summary) {
      const log = logs.get(id);
      if (log?.records.length !== index) return false;
      log.records.push(...records);
      log.summary = summary ?? log.summary;
      return true;
    },
    read: async (id, index = 0) => logs.get(id)?.records.slice(index),
    readBundle: async (name) => bundles.get(name),
    async *list(status) {
      for (const [id, { summary }] of logs)
        if ((status ?? summary.status) === summary.status) yield { id, ...summary };
    },
    findDue: async (now, limit) =>
      [...logs.keys()].filter((id) => logs.get(id).summary.dueAt <= now).slice(0, limit),
    close: async () => undefined,
  };
}
