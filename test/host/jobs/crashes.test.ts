/**
 * Interrupts one job at every point: on each side of each write and each effect. A first run finds the points. Then one
 * process holds a copy of the job at each of them, and is killed or paused.
 */
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test, type TestContext } from 'vitest';
import { Application, NoReply } from '../../support/crashes/application.js';
import { Bank, STEPS } from '../../support/crashes/bank.js';
import { Clerk } from '../../support/crashes/clerk.js';
import { newDatabase, stopPostgres } from '../../support/postgres.js';

const PROGRAM = new URL('../../support/crashes/job-process.js', import.meta.url);
const HOUR_MS = 3_600_000;
const LONG_SLEEP_MS = 1000;

/** The job has more, but parallel steps may share a write, and on a slow machine the long sleep may not suspend it. */
const CERTAIN_WRITES = [
  'new write 1',
  ...[1, 2, 3, 4].map((number) => `step write ${number}`),
  'suspended write 1',
  'running write 1',
  'succeeded write 1',
];

/** No lease lapses while a test runs, except for a process whose clock is set ahead. */
const TIMING = { leaseMs: HOUR_MS, sweepMs: 250, longTimerMs: 200 };

const scratch = mkdtempSync(join(tmpdir(), 'peerward-crashes-'));
const folderStoreFile = join(scratch, 'folder-store.mjs');

// The package does not export the folder store, and its writes have to be watched.
beforeAll(() =>
  build({
    entryPoints: ['host/jobs/stores/folder-store.ts'],
    outfile: folderStoreFile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    mainFields: ['module', 'main'],
  }),
);

afterAll(async () => {
  await stopPostgres();
  rmSync(scratch, { recursive: true, force: true });
});

const PLACES = {
  'a folder': async () => ({ folder: mkdtempSync(join(scratch, 'store-')) }),
  PostgreSQL: async (context: TestContext) => ({ database: await newDatabase(context) }),
};

async function setUp(context: TestContext, store: string) {
  const place = await PLACES[store](context);
  const bank = new Bank();
  const clerk = new Clerk(bank, LONG_SLEEP_MS);

  function launch(settings) {
    const common = { place, timing: TIMING, folderStoreUrl: pathToFileURL(folderStoreFile) };
    const application = new Application(PROGRAM, { ...common, ...settings }, bank);
    context.onTestFinished(() => application.kill());
    return application.ready();
  }

  const victim = (await launch({ isWatched: true })).setMaxListeners(0);

  /** Runs a job in the victim until it is held at `point`. Gives the points that it passed, and whether it is held. */
  async function runUntil(id: string, point = 'nowhere', forgets: string[] = []) {
    const passed: string[] = [];
    const held = new Promise((resolve) =>
      victim.on('point', (reached) => {
        if (reached.id !== id) return;
        passed.push(reached.point);
        if (reached.isHeld) resolve(true);
      }),
    );
    await victim.ask('holdAt', id, point, forgets);
    const finished = clerk.finish(id, { pick: () => victim }).then(
      () => false,
      (error) => void (error instanceof NoReply || bank.faults.push(`${id}: ${error.message}`)),
    );
    return { passed, isHeld: await Promise.race([held, finished]) };
  }

  /** Gives the ids of the jobs, each of which is named after its point. */
  async function holdEverywhere() {
    const points = [...new Set((await runUntil('undisturbed')).passed)];
    const runs = await Promise.all(points.map((point) => runUntil(point, point)));
    expect(bank.faults).toEqual([]);
    // Parallel grants finish in any order, so a copy may lack a point that the first run had.
    const held = points.filter((_, index) => runs[index].isHeld);
    const events = [...STEPS.map((step) => `the effect ${step}`), ...CERTAIN_WRITES];
    expect(held).toEqual(expect.arrayContaining(events.flatMap((at) => [`before ${at}`, `after ${at}`])));
    if (place.folder) expect(held).toContain('in new write 1, after link');
    return points;
  }

  return { bank, clerk, victim, launch, runUntil, holdEverywhere };
}

describe.for(Object.keys(PLACES))('in %s', { timeout: 300_000 }, (store) => {
  test('a job that is killed at any point is finished by a sweep, with each effect once', async (context) => {
    const { bank, clerk, victim, launch, holdEverywhere } = await setUp(context, store);
    const ids = await holdEverywhere();
    await victim.kill();

    const heir = await launch({ clockAheadMs: 2 * HOUR_MS });
    await Promise.all(ids.map((id) => clerk.finish(id, { pick: () => heir, isFormerOwnerDead: true })));

    expect(bank.faults).toEqual([]);
    expect(bank.counts.effects).toBe((ids.length + 1) * STEPS.length);
    expect(bank.counts.idempotentRepeats).toBeGreaterThan(0);
    expect(bank.counts.foundDone).toBeGreaterThan(0);
    expect(bank.counts.foundNotDone).toBeGreaterThan(0);
  });

  test('an owner that is paused at any point and replaced stores nothing more', async (context) => {
    const { bank, clerk, victim, launch, holdEverywhere } = await setUp(context, store);
    const ids = await holdEverywhere();
    victim.pause();

    const heir = await launch({ isWatched: true });
    const askForEach = (command: string) => Promise.all(ids.map((id) => heir.ask(command, id)));
    const routine = { pick: () => heir, shouldResume: () => true };
    const finished = await Promise.all(ids.map((id) => clerk.finish(id, routine)));
    const recordCounts = await askForEach('countRecords');

    victim.continue();
    await victim.ask('release');
    await victim.finishCommands();
    await victim.ask('close');

    // A use whose intent was stored may still start. The heir had shown it as unknown, and so the bank had voided it.
    expect(bank.faults).toEqual([]);
    expect(bank.counts.lateUses).toBeGreaterThan(0);
    expect(bank.counts.effects).toBe((ids.length + 1) * STEPS.length);
    expect(await askForEach('countRecords')).toEqual(recordCounts);
    expect(await askForEach('get')).toEqual(finished);
  });
});

test('these checks fail on a store that only pretends to write', async (context) => {
  const { bank, clerk, victim, launch, runUntil } = await setUp(context, 'a folder');
  await runUntil('unstored', 'after the effect reserve', ['create', 'append']);
  await runUntil('without intents', 'after the effect reserve', ['append']);
  await victim.kill();

  const heir = await launch({ clockAheadMs: 2 * HOUR_MS });
  for (const id of ['unstored', 'without intents']) await clerk.finish(id, { pick: () => heir });

  expect(bank.faults).toContain('unstored: lost');
  expect(bank.faults).toContain('without intents: reserve was repeated');
});
