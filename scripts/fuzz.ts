/**
 * `npm run fuzz -- [seconds]`: runs every test file that has properties, with a new seed each round,
 * until the time is up or one fails. A round that has begun is finished.
 * @module
 */
import { spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const seconds = Number(process.argv[2] ?? 60);
if (!(seconds > 0)) {
  console.error('Give the time in seconds, as in: npm run fuzz -- 600');
  process.exit(2);
}

const files = readdirSync('test', { recursive: true, encoding: 'utf8' })
  .map((name) => join('test', name))
  .filter((path) => path.endsWith('.test.ts') && readFileSync(path, 'utf8').includes("from 'fast-check'"));

const end = Date.now() + seconds * 1000;
do {
  const seed = String(randomInt(2 ** 31));
  console.log(`Seed ${seed}, ${files.length} files`);
  const { status } = spawnSync('vitest', ['run', '--reporter=dot', '--bail=1', ...files], {
    stdio: 'inherit',
    env: { ...process.env, PROPERTY_SEED: seed },
  });
  if (status !== 0) {
    console.error(`To repeat it: PROPERTY_SEED=${seed} npx vitest run <the file that failed>`);
    process.exit(1);
  }
} while (Date.now() < end);
