/**
 * An application that runs jobs, for `application.ts` to command, kill and pause. Its grants act on the parent's bank,
 * so the record of their effects outlives this process.
 */
import { createHost } from 'peerward';
import { idempotent, openJobs, postgresStore } from 'peerward/jobs';
import { holdAt, reach, release, watchFolderStore, watchStore } from './points.js';
import { refund } from './refund.js';

const { place, timing, clockAheadMs = 0, folderStoreUrl, isWatched } = JSON.parse(process.argv[2]);

// Lets leases lapse without a wait, however long they are.
const realNow = Date.now;
Date.now = () => realNow() + clockAheadMs;

const waitingForBank = new Map();
let requestCount = 0;

async function askBank(order, { useId, proceeding }) {
  await reach(order.job, `before the effect ${order.step}`);
  const ticket = await new Promise((resolve) => {
    waitingForBank.set(++requestCount, resolve);
    process.send({ type: 'effect', number: requestCount, request: { ...order, useId, proceeding } });
  });
  await reach(order.job, `after the effect ${order.step}`);
  return ticket;
}

const grants = {
  send: askBank,
  quote: idempotent((order, context) => askBank(order, context)),
  async approve(order, context) {
    const ticket = await askBank(order, context);
    return ticket === null ? null : context.suspend({ ticket });
  },
};

async function makeStore() {
  if (place.folder) return isWatched ? watchFolderStore(folderStoreUrl, place.folder) : place.folder;
  const { default: pg } = await import('pg');
  const pool = new pg.Pool({ connectionString: place.database, max: 4 });
  // An idle connection fails when the database restarts.
  pool.on('error', () => undefined);
  const store = postgresStore(pool);
  return isWatched ? watchStore(store) : store;
}

const store = await makeStore();
const host = createHost({ workers: 1, limits: { timeoutMs: 3_600_000 } });
const jobs = await openJobs(host, { store, grants, [Symbol.for('peerward.jobs.timing')]: timing });

const script = `return (${refund})(input, host);`;

const commands = {
  start: (id, input) => jobs.start({ script }, { id, input }),
  get: (id) => jobs.get(id),
  resume: (id) => jobs.resume(id),
  answer: (id, useId, answer) => jobs.answer(id, useId, answer),
  close: () => jobs.close(),
  countRecords: async (id) => (await store.countRecords(id)) ?? 0,
  holdAt,
  release,
};

function showErrors(key, value) {
  return this[key] instanceof Error ? { code: this[key].code, message: this[key].message } : value;
}

process.on('message', async ({ type, number, name, args, ticket }) => {
  if (type === 'ticket') {
    waitingForBank.get(number)(ticket);
    waitingForBank.delete(number);
    return;
  }
  const outcome = await Promise.resolve(commands[name](...args)).then(
    (value) => ({ value }),
    (error) => ({ error }),
  );
  process.send({ type: 'reply', number, outcome: JSON.stringify(outcome, showErrors) });
});
process.on('disconnect', () => process.exit());
process.send({ type: 'ready' });
