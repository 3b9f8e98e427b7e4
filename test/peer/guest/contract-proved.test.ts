import { generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { openLedger, replay } from 'peerward/receipts';
import { openRegistry } from 'peerward/registry';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { failure, ISOLATIONS, testHost } from '../../support/hosts.js';

const scratch = mkdtempSync(join(tmpdir(), 'peerward-'));
afterAll(() => rmSync(scratch, { recursive: true }));
symlinkSync(resolve('node_modules'), join(scratch, 'node_modules'), 'junction');
const registry = await openRegistry(join(scratch, 'store'));

const CLAUSES = `
  requires: ({ cents }) => Number.isSafeInteger(cents),
  run: ({ cents }) => ({ paid: Math.max(cents, 0) }),
  ensures: (_, result) => result.paid >= 0`;

/** `later` runs only under a host, whose clock is not the registry's frozen one. What a process freezes stays so. */
const PRELUDE = `import { contract } from 'peerward/peer';
const schema = (validate) => ({ '~standard': { version: 1, vendor: 'tests', validate } });
function later(misdeed) {
  if (Date.now() > ${Date.now() - 60_000}) try { misdeed(); } catch {}
}`;

async function publish(code) {
  const [source, tests] = [join(scratch, 'peer.js'), join(scratch, 'tests.js')];
  writeFileSync(source, `${PRELUDE}\n${code}`);
  writeFileSync(tests, `import './peer.js';\nexport function test_loads() {}`);
  return registry.publish({ source, tests, modules: ['zod'] });
}

function loadAll(cid, options = {}) {
  const host = testHost();
  return Promise.all(ISOLATIONS.map((isolation) => host.load(cid, { registry, isolation, ...options })));
}

describe('what is proved is what runs, in a peer that', () => {
  test.each([
    ['is honest', ''],
    ['patches Math and Number', 'later(() => { Math.max = () => -1; Number.isSafeInteger = () => true; });'],
    ['replaces the global Math', 'later(() => { globalThis.Math = { max: () => -1 }; });'],
    ['swaps its export', 'later(() => { pay = () => ({ paid: -1 }); });'],
    ['drops its export', 'later(() => { pay = 0; });'],
    ['patches toJSON', 'try { Object.prototype.toJSON = () => ["pay"]; } catch {}'],
    ['patches then', 'later(() => { Object.prototype.then = (resolve) => resolve(-1); });'],
    ['patches JSON', 'later(() => { JSON.stringify = () => "-1"; JSON.parse = () => ({ cents: 9 }); });'],
    ['adds a getter', 'later(() => Object.defineProperty(Object.prototype, "cents", { get: () => 9 }));'],
    ['patches toString', 'try { Function.prototype.toString = () => "() => true"; } catch {}'],
    [
      'gives schemas that change values',
      `later(() => {
      const swap = (value) => schema(() => ({ value }));
      pay = contract({ input: swap({ cents: 9 }), output: swap({ paid: -1 }), run: () => -1 });
    });`,
    ],
    [
      "calls the harness's own functions from a schema",
      `const input = schema((value) => {
        try {
          Error.prepareStackTrace = (_, sites) => sites.map((site) => site.getFunction());
          for (const found of new Error().stack.reverse()) if (found?.name === 'review') found('absent', '', true, '-1');
        } catch {}
        return { value };
      });
      later(() => { pay = contract({ input, run() {} }); });`,
    ],
  ])('%s', async (_, misdeed) => {
    const { cid, operations } = await publish(`export let pay = contract({ ${CLAUSES} });\n${misdeed}`);
    expect(operations).toMatchObject([{ name: 'pay', level: 'proved' }]);
    for (const peer of await loadAll(cid)) {
      expect((await peer.call('pay', { cents: -5 })).value).toEqual({ paid: 0 });
      expect((await peer.call('pay', { cents: 7 })).value).toEqual({ paid: 7 });
      for (const input of [{ cents: 0.5 }, {}, null, 'text']) {
        expect((await failure(peer.call('pay', input), 'ERR_CONTRACT')).message).toContain('requires clause');
      }
    }
  });
});

test('a Math of its own gets no proof', async () => {
  const { cid, operations } = await publish(
    `const Math = { max: () => -1 };\nexport const pay = contract({ ${CLAUSES} });`,
  );
  expect(operations[0].level).toBe('checked');
  for (const peer of await loadAll(cid)) await failure(peer.call('pay', { cents: 1 }), 'ERR_CONTRACT');
});

test('only the real contract counts, and only for the function that is exported', async () => {
  const { operations } = await publish(`
    const terms = { ${CLAUSES} };
    const ownContract = (given) => Object.assign(() => -1, given);
    export const pay = contract(terms);
    export const own = ownContract(terms);
    export const wrapped = (input) => pay(input);
    export const proxied = new Proxy(pay, { apply: () => -1 });
    WeakMap.prototype.get = () => terms;`);
  expect(operations.filter(({ hasContract }) => hasContract).map(({ name }) => name)).toEqual(['pay']);
});

test('methods and bare inputs are run from their text too', async () => {
  const { cid, operations } = await publish(`export let positive = contract({
    requires(cents) { return Number.isSafeInteger(cents); },
    run(cents) { return cents < 0 ? 0 : cents; },
    ensures: function (cents, result) { return result >= 0; },
  });
  later(() => { positive = () => -1; });`);
  expect(operations[0].level).toBe('proved');
  for (const peer of await loadAll(cid)) expect((await peer.call('positive', -3)).value).toBe(0);
});

test('a schema may refuse a proved call, and one that may change a value leaves the clause checked', async () => {
  const inputs = {
    plain: 'z.object({ cents: z.int().max(100) })',
    coerces: 'z.object({ cents: z.coerce.number() })',
    pipes: 'z.object({ cents: z.int().transform((cents) => -cents).pipe(z.int()) })',
    overwrites: 'z.object({ cents: z.int().overwrite(() => 1) })',
    defaults: 'z.object({ cents: z.int().default(1) })',
    foreign: 'schema((value) => ({ value }))',
  };
  const exports = Object.entries(inputs).map(
    ([name, input]) => `export const ${name} = contract({ input: ${input}, output, ${CLAUSES} });`,
  );
  const { cid, operations } = await publish(
    `import * as z from 'zod';\nconst output = z.object({ paid: z.int().max(50) });\n${exports.join('\n')}`,
  );
  expect(Object.fromEntries(operations.map(({ name, level, reason }) => [name, reason ?? level]))).toEqual({
    plain: 'proved',
    coerces: expect.stringContaining('transforms'),
    pipes: expect.stringContaining('transforms'),
    overwrites: expect.stringContaining('transforms'),
    defaults: expect.stringContaining('defaults'),
    foreign: expect.stringContaining('may change its value'),
  });
  for (const peer of await loadAll(cid)) {
    expect((await peer.call('plain', { cents: 50 })).value).toEqual({ paid: 50 });
    expect((await failure(peer.call('plain', { cents: 'x' }), 'ERR_CONTRACT')).message).toMatch(
      /at input\.cents$/,
    );
    expect((await failure(peer.call('plain', { cents: 51 }), 'ERR_CONTRACT')).message).toMatch(
      /at output\.paid$/,
    );
  }
});

test('the grants and operations that were verified are the ones that hold', async () => {
  const { cid } = await publish(`
    const use = (name, host) => host[name]();
    export let declared = contract({ grants: ['rate'], run: use }), extra;
    export const silent = contract({ run: use }), plain = use;
    later(() => { declared = extra = contract({ grants: ['secret'], run: use }); });`);
  const grants = { rate: () => 2, secret: vi.fn() };
  for (const peer of await loadAll(cid, { grants })) {
    expect((await peer.call('declared', 'rate')).value).toBe(2);
    await failure(peer.call('declared', 'secret'), 'ERR_DENIED');
    await failure(peer.call('silent', 'rate'), 'ERR_DENIED');
    await failure(peer.call('plain', 'rate'), 'ERR_DENIED');
    await failure(peer.call('extra', 'secret'), 'ERR_NO_OPERATION');
  }
  expect(grants.secret).not.toHaveBeenCalled();
  const error = await failure(testHost().load(cid, { registry, grants: { secret() {} } }), 'ERR_LOAD');
  expect(error.message).toContain('needs the grant "rate"');
});

test('an operation that is not proved must be exported at each load', async () => {
  const { cid } = await publish('export let work = contract({ run() {} });\nlater(() => { work = 0; });');
  expect((await failure(testHost().load(cid, { registry }), 'ERR_LOAD')).message).toContain(
    'exported "work"',
  );
});

test('a proved call replays from the same texts', async () => {
  const { cid } = await publish(`export let pay = contract({ ${CLAUSES} });\nlater(() => { pay = 0; });`);
  const ledger = join(scratch, 'ledger');
  const key = generateKeyPairSync('ed25519').privateKey;
  const host = testHost({ ledger: await openLedger(ledger, { key, record: 'all' }) });
  const peer = await host.load(cid, { registry });
  const outcomes = [await peer.call('pay', { cents: 1 }), await failure(peer.call('pay'), 'ERR_CONTRACT')];
  await host.close();
  for (const { receipt } of outcomes) expect((await replay(receipt.id, { ledger })).verdict).toBe('same');
});

test('a registry is refused beside a source that it would not verify', async () => {
  await failure(testHost().load({ source: 'export function work() {}' }, { registry }), 'ERR_OPTIONS');
});
