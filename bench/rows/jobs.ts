/**
 * What durable jobs cost: a stored step, a resume, and an answer in a large store.
 * @module
 */
import assert from 'node:assert';
import { randomUUID } from 'node:crypto';
import { buildPeer, type Host } from 'peerward';
import { type Job, type Jobs, openJobs } from 'peerward/jobs';
import type { JobStore } from '../../host/jobs/stores/store.js';
import { moduleUrl } from '../built.js';
import { type OpenPlace, STORE_PLACES, type StorePlace } from '../contenders/job-stores.js';
import { newHost } from '../contenders/peerward.js';
import { interleave, percentile, type Side, type Started } from '../measure/rounds.js';
import { P50, ratio, type Row } from './row.js';

const MS_EACH = 'ms each';
const STEPS_A_ROUND = 500;
const STEPS_TO_RESUME = 1000;
const RESUMES_A_ROUND = 3;
const ANSWERS_A_ROUND = 15;

/** Enough for the answers of every round and of the warm-up. */
const REAL_JOBS = 100;

/** How often `next` has run, which shows that a resume does not run it again. */
let stepCount = 0;

let bundle: string | undefined;

function open(host: Host, store: string | JobStore): Promise<Jobs> {
  return openJobs(host, {
    store,
    grants: {
      next(value: number) {
        stepCount++;
        return value + 1;
      },
      approve: (_, { suspend }) => suspend(),
    },
  });
}

async function start(jobs: Jobs, steps: number, approvals: number): Promise<Job> {
  bundle ??= (await buildPeer(moduleUrl('durable'))).bundle;
  const options = { operation: 'work', input: { steps, approvals }, limits: { grantCalls: 10_000 } };
  return jobs.start({ bundle }, { id: randomUUID(), ...options });
}

function approve(jobs: Jobs, { id, pending: [use] }: Job): Promise<Job> {
  assert(use, 'the job is not waiting for an approval');
  return jobs.answer(id, use.useId, { value: Number(use.input) + 1 });
}

async function timeOf(work: () => Promise<unknown>): Promise<number> {
  const begun = performance.now();
  await work();
  return performance.now() - begun;
}

/** A side with a store and a host of its own. One round is run as a warm-up. */
function sideIn(
  kind: StorePlace,
  name: string,
  prepare: (place: OpenPlace, host: Host) => Promise<Started>,
): Side {
  return {
    name,
    async start() {
      const place = await kind.open();
      const host = newHost();
      let started: Started | undefined;
      async function close(): Promise<void> {
        await started?.close?.();
        await host.close();
        await place.close();
      }
      try {
        started = await prepare(place, host);
        await started.round();
        return { ...started, close };
      } catch (error) {
        await close();
        throw error;
      }
    },
  };
}

function stepSide(kind: StorePlace): Side {
  return sideIn(kind, `step, ${kind.name}`, async (place, host) => {
    const jobs = await open(host, place.option());
    const runJob = async (): Promise<void> =>
      assert.equal((await start(jobs, STEPS_A_ROUND, 0)).value, STEPS_A_ROUND);
    return {
      round: async () => ({ [MS_EACH]: (await timeOf(runJob)) / STEPS_A_ROUND }),
      close: () => jobs.close(),
    };
  });
}

function bareSide(kind: StorePlace): Side {
  return sideIn(kind, kind.bareName, async (place) => {
    const write = await place.prepareBareWrite();
    async function writeAll(): Promise<void> {
      for (let count = 0; count < STEPS_A_ROUND; count++) await write();
    }
    return { round: async () => ({ [MS_EACH]: (await timeOf(writeAll)) / STEPS_A_ROUND }) };
  });
}

function resumeSide(kind: StorePlace): Side {
  return sideIn(kind, kind.name, async (place, host) => {
    const firstHost = newHost();
    const first = await open(firstHost, place.option());
    let job = await start(first, STEPS_TO_RESUME, Number.MAX_SAFE_INTEGER);
    await first.close();
    await firstHost.close();

    let expected = STEPS_TO_RESUME;
    async function timeResume(): Promise<number> {
      const jobs = await open(host, place.option());
      const stepsBefore = stepCount;
      const time = await timeOf(async () => (job = await approve(jobs, job)));
      await jobs.close();
      assert.deepEqual([job.pending[0]?.input, stepCount], [++expected, stepsBefore]);
      return time;
    }
    return { round: () => medianOf(RESUMES_A_ROUND, timeResume) };
  });
}

async function medianOf(count: number, time: () => Promise<number>): Promise<{ [P50]: number }> {
  const times: number[] = [];
  while (times.length < count) times.push(await time());
  return { [P50]: percentile(times, 50) };
}

/** Fills the store with `size` suspended jobs. Gives the real ones, which lie evenly among the copies. */
async function fill(place: OpenPlace, jobs: Jobs, size: number): Promise<Job[]> {
  const store = place.seam();
  await store.open(new Uint8Array());
  const real: Job[] = [];
  while (real.length < REAL_JOBS) {
    const job = await start(jobs, 0, 1);
    const copyIds = Array.from({ length: size / REAL_JOBS - 1 }, () => randomUUID());
    await place.copyJob(job.id, copyIds);
    assert.deepEqual(await store.read(copyIds.at(-1) as string), await store.read(job.id));
    real.push(job);
  }
  await store.close();
  await place.flush();
  return real;
}

function amongSide(kind: StorePlace, size: number): Side {
  return sideIn(kind, `among ${size.toLocaleString('en-US')}, ${kind.name}`, async (place, host) => {
    const jobs = await open(host, place.option());
    const real = await fill(place, jobs, size);
    const answerOne = async (): Promise<void> =>
      assert.equal((await approve(jobs, real.pop() as Job)).value, 1);
    return { round: () => medianOf(ANSWERS_A_ROUND, () => timeOf(answerOne)), close: () => jobs.close() };
  });
}

const stepPairs = STORE_PLACES.map((kind) => [stepSide(kind), bareSide(kind)] as const);
const resumeSides = STORE_PLACES.map(resumeSide);
const amongPairs = STORE_PLACES.map((kind) => [amongSide(kind, 100_000), amongSide(kind, 1000)] as const);

export const jobRows: Row[] = [
  {
    name: 'jobs-step',
    title: "A job's stored step, beside a bare durable write",
    note: "Both stores are in the system's temporary folder, so these figures are that disk's.",
    targets: stepPairs.map(([step, bare]) => ratio(MS_EACH, step, 'at most', 3, bare)),
    measure: () => interleave(stepPairs.flat()),
  },
  {
    name: 'jobs-resume',
    title: 'Resuming a job that has taken 1,000 steps',
    targets: resumeSides.map(({ name }) => ({ metric: P50, of: name, is: 'under', bound: 100 })),
    measure: () => interleave(resumeSides),
  },
  {
    name: 'jobs-answer',
    title: 'Answering one job among many suspended ones',
    note: "The answered jobs are real. The others are copies of a real suspended job's records, written straight to the store.",
    targets: amongPairs.map(([many, few]) => ratio(P50, many, 'at most', 2, few)),
    measure: () => interleave(amongPairs.flat()),
  },
];
