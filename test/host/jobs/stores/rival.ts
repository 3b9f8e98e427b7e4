/** A process that shares a store with others. It prints what it achieved, as JSON. */
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { folderStore } from '../../../../host/jobs/stores/folder-store.js';
import { postgresStore } from '../../../../host/jobs/stores/postgres-store.js';

const [place, name, task] = process.argv.slice(2);
const pool =
  place.startsWith('postgres:') &&
  new (createRequire(`${process.cwd()}/`)('pg').Pool)({ connectionString: place, max: 2 });
const store = pool ? postgresStore(pool) : folderStore(place);
const bundle = { name: 'code', bytes: Buffer.from('code') };
const running = { status: 'running' } as const;

async function race() {
  console.log('ready');
  await once(process.stdin.resume(), 'end');
  const mark = String(await store.open(Buffer.from(name)));
  const created = await store.create('shared', { records: [], summary: running, bundle });
  const won = [];
  for (let index = 0; index < 40; index++) {
    const summary = index % 2 ? { ...running, dueAt: index } : undefined;
    if (await store.append('shared', index, [Buffer.from(name)], summary)) won.push(index);
  }

  // All use one id and one bundle again and again, while all prune.
  const counts = { made: 0, pruned: 0, lost: 0 };
  const rare = { ...bundle, name: 'rare' };
  for (let round = 0; round < 6; round++) {
    if (await store.create('reused', { records: [], summary: running, bundle: rare })) {
      counts.made++;
      if (!(await store.readBundle('rare'))) counts.lost++;
      if (!(await store.append('reused', 0, [Buffer.from('end')], { status: 'failed', endedAt: 1 })))
        counts.lost++;
    }
    counts.pruned += await store.prune(2);
  }
  return { name, mark, created, won, ...counts };
}

async function overfill() {
  process.on('SIGXFSZ', () => undefined);
  await store.open(Buffer.from(name));
  const error = await store.append('job', 1, [Buffer.alloc(100_000)]).catch((thrown) => thrown);
  return { code: error.code, message: error.message };
}

async function crowd() {
  await store.open(Buffer.from(name));
  const outcomes = Array.from({ length: 150 }, async (_, id) => {
    await store.create(String(id), { records: [], summary: running, bundle });
    return store.append(String(id), 0, [Buffer.from('step')]);
  });
  return (await Promise.all(outcomes)).filter(Boolean).length;
}

console.log(JSON.stringify(await { race, overfill, crowd }[task]()));
if (pool) await pool.end();
