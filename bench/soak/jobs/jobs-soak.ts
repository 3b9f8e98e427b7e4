/**
 * `npm run bench:jobs-soak -- [--store kind] [--jobs n]`. Exits with 1 if a job was lost, an effect was repeated or a
 * result was wrong, and 2 for bad usage.
 * @module
 */
import { Command, InvalidArgumentError, Option } from 'commander';
import { hasPostgres, startPostgres } from '../../../test/support/postgres.js';
import { inScratchFolder } from '../../measure/child.js';
import { describeMachine, formatNumber } from '../../report/tables.js';
import { tableText } from '../../report/terminal.js';
import { JobsSoak, type Outcome } from './run.js';

const MAX_JOBS = 1_000_000;
const MAX_FAULTS_SHOWN = 20;

const STORES = {
  folder: (count: number): Promise<Outcome> =>
    inScratchFolder((folder) => new JobsSoak({ settings: { folder } }, count).run()),

  async postgres(count: number): Promise<Outcome> {
    const server = await startPostgres();
    try {
      const settings = { database: await server.createDatabase() };
      return await new JobsSoak({ settings, restart: server.restart }, count).run();
    } finally {
      await server.stop();
    }
  },
};

type StoreName = keyof typeof STORES;

function parseCount(typed: string): number {
  const count = Number(typed);
  if (Number.isInteger(count) && count > 0 && count <= MAX_JOBS) return count;
  throw new InvalidArgumentError(`Give a whole number from 1 to ${MAX_JOBS}.`);
}

const program: Command = new Command('npm run bench:jobs-soak --')
  .addOption(new Option('--store <kind>', '(default: both)').choices(Object.keys(STORES)))
  .option('--jobs <count>', 'how many jobs to run on each store', parseCount, 10_000)
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2))
  .parse();

const options = program.opts<{ store?: StoreName; jobs: number }>();
const stores = options.store ? [options.store] : (Object.keys(STORES) as StoreName[]);
if (stores.includes('postgres') && !hasPostgres) {
  program.error('PostgreSQL is not installed. Install it, or give --store folder.');
}

console.log(`${describeMachine()}\n`);
for (const store of stores) {
  const { figures, faults } = await STORES[store](options.jobs);
  const lines = Object.entries(figures).map(([name, value]) => [name, formatNumber(value)]);
  console.log(`${tableText([['store', store], ...lines], 1)}\n`);
  for (const fault of faults.slice(0, MAX_FAULTS_SHOWN)) console.error(`  failed: ${fault}`);
  if (faults.length > 0) process.exitCode = 1;
}
