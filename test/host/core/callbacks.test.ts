import { AsyncLocalStorage } from 'node:async_hooks';
import fc from 'fast-check';
import { grantContext, methods } from 'peerward/grants';
import { replay } from 'peerward/receipts';
import { describe, expect, test } from 'vitest';
import { failure, gate, ISOLATIONS, testHost } from '../../support/hosts.js';
import { withLedger } from '../receipts/support.js';

/** Like an ORM, it finds the open transaction in the async context. */
class Database {
  committed = [];
  rolledBack = [];
  #open = new AsyncLocalStorage();

  async transaction(work) {
    const rows = [];
    const table = (name) => methods({ add: (row) => rows.push([name, row]) }, ['add']);
    const tx = methods({ insert: (row) => rows.push(row), table }, ['insert', 'table']);
    try {
      const result = await this.#open.run(rows, work, tx);
      this.committed.push(rows);
      return result;
    } catch (error) {
      this.rolledBack.push(error);
      throw error;
    }
  }

  insert(row) {
    (this.#open.getStore() ?? this.committed).push(row);
  }
}

const dbGrant = (db) => methods(db, ['transaction', 'insert']);

describe.each(ISOLATIONS)('callbacks in a %s', (isolation) => {
  const options = { isolation, values: 'structured' };
  const run = (script, grants, more = {}) => testHost().run(script, { ...options, grants, ...more });

  test('a transaction commits or rolls back, its handles end with it, and it replays', async () => {
    const { host, dir } = await withLedger({ record: 'all' });
    const db = new Database();
    const script = `
      let kept;
      const at = await host.db.transaction(async (tx) => {
        kept = [tx, await tx.table('t')];
        await tx.insert(1n);
        await kept[1].add(2);
        await host.db.insert(3);
        return new Date(0);
      });
      const mine = Object.assign(new RangeError('no'), { code: 'MINE' });
      const caught = await host.db.transaction(async (tx) => { await tx.insert(4); throw mine; }).catch((e) => e);
      const late = await Promise.all([kept[0].insert(5), kept[1].add(6)].map((use) => use.catch((e) => e.code)));
      return [at, caught === mine, late];`;
    const { value, receipt } = await host.run(script, { ...options, grants: { db: dbGrant(db) } });
    expect(value).toEqual([new Date(0), true, ['ERR_DENIED', 'ERR_DENIED']]);
    expect(db.committed).toEqual([[1n, ['t', 2], 3]]);
    expect(db.rolledBack).toMatchObject([{ name: 'RangeError', message: 'no', code: 'MINE' }]);
    expect(receipt.grants.map(({ name, errorCode }) => [name.slice(3), errorCode])).toEqual([
      ['transaction', undefined],
      ['transaction.table', undefined],
      ['transaction.insert', undefined],
      ['transaction.add', undefined],
      ['insert', undefined],
      ['transaction', 'ERR_THROWN'],
      ['transaction.insert', undefined],
      ['transaction.insert', 'ERR_DENIED'],
      ['transaction.add', 'ERR_DENIED'],
    ]);
    expect(await replay(receipt.id, { ledger: dir })).toMatchObject({ verdict: 'same' });
  });

  test('a transaction waits for the uses of its handle that were not awaited', async () => {
    const db = new Database();
    const script = `await host.db.transaction((tx) => [1, 2].forEach(async (n) => {
      await tx.insert(n);
      if (input) throw new Error('half way');
      await tx.insert(-n);
    }));`;
    const peer = await testHost().load(
      { source: `export async function run(input, host) { ${script} }` },
      { ...options, grants: { db: dbGrant(db) } },
    );
    await peer.call('run', false);
    await failure(peer.call('run', true), 'ERR_THROWN');
    expect(db.committed.map((rows) => rows.sort())).toEqual([[-1, -2, 1, 2]]);
  });

  test('a callback may be anywhere, be invoked often, at once or unawaited, and ends with its use', async () => {
    let kept;
    const grants = {
      map: ({ hooks }) => Promise.all(Array.from({ length: 2000 }, (_, n) => hooks.get('each')[0](n, 2))),
      notify(listener) {
        kept = listener;
        listener('a');
        listener('b');
      },
      late: () => kept().catch((error) => [error.code, error.message]),
    };
    const script = `
      const doubled = await host.map({ hooks: new Map([['each', [async (n, by) => n * by]]]) });
      const heard = [];
      await host.notify((news) => { heard.push(news); throw new Error('nobody awaits this'); });
      return [doubled.length, doubled[1999], heard.join(), await host.late()];`;
    const { value, receipt } = await run(script, grants);
    expect(value).toEqual([2000, 3998, 'a,b', ['ERR_CLOSED', expect.stringContaining('had ended')]]);
    expect(receipt.grants).toHaveLength(3);
  });

  test('errors and limits are blamed on whoever caused them', async () => {
    const db = new Database();
    const grants = {
      db: dbGrant(db),
      wrap: (work) => work().catch((cause) => Promise.reject(new Error('rolled back', { cause }))),
      broken: () => Promise.reject(new Error('down')),
      unsendable: (work) => work(Symbol()),
      handles: () => Array.from({ length: 10_001 }, () => methods(db, ['insert'])),
    };
    const source = `
      export const rethrown = (_, host) => host.db.transaction(() => null.x);
      export const wrapped = (_, host) => host.wrap(() => null.x);
      export const ofGrant = (_, host) => host.db.transaction(() => host.broken());
      export const wrappedOfGrant = (_, host) => host.wrap(() => host.broken());
      export const badArgument = (_, host) => host.unsendable(() => {});
      export const badResult = (_, host) => host.db.transaction(() => Symbol());
      export const largeResult = (_, host) => host.db.transaction(() => 'x'.repeat(2e6));
      export const manyUses = (_, host) => host.db.transaction(async (tx) => { for (;;) await tx.insert(1); });
      export const manyCallbacks = (_, host) => host.wrap(Array.from({ length: 1001 }, () => () => {}));
      export const manyHandles = (_, host) => host.handles();`;
    const peer = await testHost().load({ source }, { ...options, grants, limits: { grantCalls: 5 } });
    const outcomes = {};
    for (const name of peer.operations)
      outcomes[name] = await peer.call(name).catch(({ code, fault }) => `${code} ${fault}`);
    expect(outcomes).toEqual({
      rethrown: 'ERR_THROWN peer',
      wrapped: 'ERR_THROWN peer',
      ofGrant: 'ERR_THROWN grant',
      wrappedOfGrant: 'ERR_THROWN grant',
      badArgument: 'ERR_THROWN grant',
      badResult: 'ERR_VALUE peer',
      largeResult: 'ERR_LIMIT peer',
      manyUses: 'ERR_LIMIT peer',
      manyCallbacks: 'ERR_LIMIT peer',
      manyHandles: 'ERR_LIMIT peer',
    });
    expect(db.committed).toEqual([]);
  });

  test('a transaction rolls back when its call is aborted, or spins', async () => {
    const db = new Database();
    const controller = new AbortController();
    const grants = { db: dbGrant(db), abort: () => controller.abort() };
    const waits = 'await host.db.transaction(() => host.abort().then(() => new Promise(() => {})))';
    await failure(run(waits, grants, { signal: controller.signal }), 'ERR_ABORTED');
    const spins = 'await host.db.transaction(() => { for (;;); })';
    expect((await failure(run(spins, grants, { limits: { cpuMs: 300 } }), 'ERR_TIMEOUT')).fault).toBe('peer');
    expect(db.rolledBack.map(({ code }) => code)).toEqual(['ERR_ABORTED', 'ERR_TIMEOUT']);
  });

  test('with JSON values a handle works, and a function is refused with the fix', async () => {
    const counter = { count: 0, add: (by = 1) => (counter.count += by), reset: () => (counter.count = 0) };
    const grants = { open: () => ({ id: 7, add: methods(counter, ['add', 'reset']).add }) };
    const script = `
      const counter = await host.open();
      await counter.add(undefined);
      return [Object.keys(counter), await counter.add(2), await host.open({ on() {} }).catch((e) => e.message)];`;
    const { value } = await run(script, grants, { values: 'json' });
    expect(value).toEqual([
      ['id', 'add'],
      3,
      expect.stringMatching(/\.on is a function.*values: 'structured'/),
    ]);
  });

  test("a handle does not get round a contract's grants, and the innermost use has the context", async () => {
    const kv = methods({ get: () => grantContext().useId, wipe() {} }, ['get', 'wipe']);
    const grants = { kv, open: async (work, { useId }) => [await work(kv), useId, grantContext().useId] };
    const source = `import { contract } from 'peerward/peer';
      export const read = contract({
        grants: ['open', 'kv.get'],
        run: (_, host) => host.open(async (kv) => [await kv.get(), await kv.wipe().catch((e) => e.message)]),
      });`;
    const { value } = await (await testHost().load({ source }, { ...options, grants })).call('read');
    const [[inner, refusal], outer, outerLater] = value;
    expect(refusal).toContain('may not use host.kv.wipe');
    expect(outerLater).toBe(outer);
    expect(inner).not.toBe(outer);
  });

  test('grants run in the async context that they would have on Node', async () => {
    const storage = new AsyncLocalStorage();
    let notes;
    const grants = methods(
      {
        within: (name, work) => storage.run(`${storage.getStore()}/${name}`, work),
        twice: (name, work) => Promise.all(['a', 'b'].map((each) => grants.within(name + each, work))),
        note: async (name) => void notes.push(`${name} in ${storage.getStore()}`),
      },
      ['within', 'twice', 'note'],
    );
    const source = `export const run = (body, host) => (async () => {}).constructor('host', 'process', body)(host, process);`;
    const peer = await testHost().load(
      { source },
      { ...options, grants, limits: { grantCalls: 100_000, timeoutMs: 50_000 } },
    );
    const notesOf = async (start) => {
      notes = [];
      await storage.run('call', start);
      return notes.sort();
    };
    await fc.assert(
      fc.asyncProperty(programs, async (body) => {
        const onNode = await notesOf(() => (async () => {}).constructor('host', body)(grants));
        expect(await notesOf(() => peer.call('run', body))).toEqual(onNode);
      }),
      { numRuns: 30 },
    );
  });
});

const STEPS = [
  'await host.note(#)',
  'later.push(host.note(#))',
  'await null',
  'await sleep()',
  'await outside',
  'await settled',
  'await lazy(#)',
  'await settled.then(() => lazy(#))',
  'await (async () => lazy(#))()',
  'await Promise.reject().catch(() => host.note(#)).finally(() => host.note(#))',
  'await Promise.race([outside, sleep()])',
  'later.push(outside.then(() => host.note(#)))',
  'later.push(opened.then(() => host.note(#)))',
  'open()',
  'for await (const _ of (async function* () { yield host.note(#); await outside; yield host.note(#); })()) await host.note(#)',
  ...['setTimeout', 'setImmediate', 'queueMicrotask', 'process.nextTick'].map(
    (defer) => `later.push(new Promise((done) => ${defer}(() => done(host.note(#)))))`,
  ),
];

function blocks(depth) {
  const inner = depth > 0 && blocks(depth - 1).map((block) => `async () => { ${block} }`);
  const nested = inner && [
    inner.map((work) => `await host.within(#, ${work})`),
    inner.map((work) => `await host.twice(#, ${work})`),
    inner.map((work) => `later.push(host.within(#, ${work}))`),
    inner.map((work) => `later.push((${work})())`),
  ];
  const step = fc.oneof({ arbitrary: fc.constantFrom(...STEPS), weight: 4 }, ...(nested || []));
  return fc.array(step, { minLength: 2, maxLength: 4 }).map((steps) => steps.join('; await host.note(#); '));
}

const programs = blocks(3).map((block) => {
  let count = 0;
  return `
    const later = [];
    const sleep = () => new Promise((done) => setTimeout(done, 1));
    const lazy = (name) => ({ then: (...handlers) => host.note(name).then(...handlers) });
    const [outside, settled] = [sleep().then(sleep), Promise.resolve()];
    let open;
    const opened = new Promise((resolve) => (open = resolve));
    later.push((async () => { await opened; await host.note('bystander'); })());
    ${block.replaceAll('#', () => count++)};
    open();
    for (const work of later) await work;`;
});

test('calls that share their state cannot use each other’s handles or transactions', async () => {
  const db = new Database();
  const [entered, done] = [gate(), gate()];
  const grants = { db: dbGrant(db), wait: () => (entered.open(), done.opened) };
  const source = `let kept;
    export const hold = (_, host) => host.db.transaction(async (tx) => { kept = tx; await host.wait(); await host.db.insert('held'); });
    export const borrow = (_, host) => host.db.transaction(async () => { await host.db.insert('own'); await kept.insert('x'); });
    export const plain = (_, host) => host.db.insert('plain');`;
  const options = { isolation: 'process', state: 'shared', values: 'structured', grants };
  const peer = await testHost().load({ source }, options);
  const held = peer.call('hold');
  await Promise.race([entered.opened, held]);
  expect((await failure(peer.call('borrow'), 'ERR_THROWN')).message).toContain('belongs to another call');
  await peer.call('plain');
  done.open();
  await held;
  expect(db.committed).toEqual(['plain', ['held']]);
});

test('a call has a bounded number of invocations', async () => {
  const each = (work) => {
    for (let count = 0; count < 100_000; count++) work();
    return work().catch((error) => {
      refusal = error;
      controller.abort();
    });
  };
  let refusal;
  const controller = new AbortController();
  const options = { values: 'structured', grants: { each }, signal: controller.signal };
  await failure(
    testHost().run('await host.each(() => {})', { ...options, limits: { timeoutMs: 60_000 } }),
    'ERR_ABORTED',
  );
  expect(refusal).toMatchObject({ code: 'ERR_LIMIT', message: expect.stringContaining('100000 times') });
});
