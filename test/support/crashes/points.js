/**
 * The points at which a job can be held: on each side of a write, and of an effect. A held job makes no more writes
 * and has no more effects, so killing its process is killing it at that point. One process can hold many jobs.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import files from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

const plans = new Map();
let openGate;
const gate = new Promise((resolve) => (openGate = resolve));
let isReleased = false;

/** `forgets` names the store's methods that only pretend to write, so that a test can see its checks fail. */
export function holdAt(id, point, forgets) {
  plans.set(id, { point, forgets, writeCounts: {}, isHeld: false });
}

export function release() {
  isReleased = true;
  openGate();
}

export async function reach(id, point) {
  const plan = plans.get(id);
  if (!plan || isReleased) return;
  if (!plan.isHeld) {
    plan.isHeld = point === plan.point;
    process.send({ type: 'point', id, point, isHeld: plan.isHeld });
  }
  if (plan.isHeld) await gate;
}

/** A write is named after the status that it sets, since the number of writes for parallel steps varies. */
function nameWrite({ writeCounts }, kind) {
  writeCounts[kind] = (writeCounts[kind] ?? 0) + 1;
  return `${kind} write ${writeCounts[kind]}`;
}

const currentWrite = new AsyncLocalStorage();

/** `storeOf` gives the store that takes a job's writes. */
export function watchStore(store, storeOf = () => store) {
  async function write(method, id, ...rest) {
    const plan = plans.get(id);
    if (!plan) return store[method](id, ...rest);
    const name = nameWrite(plan, method === 'create' ? 'new' : (rest[2]?.status ?? 'step'));
    await reach(id, `before ${name}`);
    const perform = () => storeOf(id)[method](id, ...rest);
    const isWritten = plan.forgets.includes(method) || (await currentWrite.run({ id, name }, perform));
    await reach(id, `after ${name}`);
    return isWritten;
  }

  return {
    create: (...args) => write('create', ...args),
    append: (...args) => write('append', ...args),
    exists: () => store.exists(),
    open: (...args) => store.open(...args),
    read: (...args) => store.read(...args),
    readBundle: (...args) => store.readBundle(...args),
    list: (...args) => store.list(...args),
    prune: (...args) => store.prune(...args),
    close: () => store.close(),
    countRecords: async (id) => (await store.read(id))?.length,
    // Otherwise the held jobs, which stay due, could keep the sweep from the others.
    async findDue(now, limit) {
      const due = await store.findDue(now, limit + plans.size);
      return due.filter((id) => isReleased || !plans.get(id)?.isHeld).slice(0, limit);
    },
  };
}

/** One write to a folder changes several files, so there are points between those changes too. */
export async function watchFolderStore(moduleUrl, folder) {
  for (const [method, sides] of Object.entries({
    writeFile: ['before', 'after'],
    link: ['after'],
    unlink: ['before'],
  })) {
    const original = files[method];
    files[method] = async (...args) => {
      const { id, name } = currentWrite.getStore() ?? {};
      if (sides.includes('before')) await reach(id, `in ${name}, before ${method}`);
      await original(...args);
      if (sides.includes('after')) await reach(id, `in ${name}, after ${method}`);
    };
  }
  syncBuiltinESMExports();
  const { folderStore } = await import(moduleUrl);
  // A store runs a few writes at a time, and the held ones would take all of its places.
  return watchStore(folderStore(folder), () => folderStore(folder));
}
