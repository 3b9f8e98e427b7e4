import { generateKeyPairSync } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fetchGrant } from 'peerward/grants';
import { contract } from 'peerward/peer';
import { openLedger, replay } from 'peerward/receipts';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { buildPeer } from 'peerward';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

const { bundle } = await buildPeer(peerFile('clauses.js'));

function someGrants() {
  return {
    rate: vi.fn(() => 2),
    rates: vi.fn(() => 3),
    files: { read: vi.fn(() => 'text'), write: vi.fn(() => 'written') },
    net: fetchGrant({ allow: [] }),
  };
}

describe.each(ISOLATIONS)('in a %s', (isolation) => {
  const load = (grants = someGrants()) => testHost().load({ bundle }, { isolation, grants });

  test('each clause is checked, and a refusal names it', async () => {
    const peer = await load();
    const refusal = async (...call) => (await failure(peer.call(...call), 'ERR_CONTRACT')).message;
    for (const operation of ['subtract', 'subtractLater']) {
      expect((await peer.call(operation, { from: 5, less: 2 })).value).toBe(3);
      expect(await refusal(operation, { from: -1, less: 0 })).toMatch(/^the input .* requires clause$/);
      expect(await refusal(operation, { from: 1, less: 2 })).toMatch(/^the result .* ensures clause$/);
      expect(await refusal(operation, { from: 1, less: 0.5 })).toMatch(/ at output$/);
      expect(await refusal(operation, null)).toContain('requires clause threw');
    }
    expect((await peer.call('answers', { requires: true, ensures: true })).value).toBe('ran');
    expect(await refusal('answers', { requires: 1 })).toMatch(/requires .* number; .* exactly true/);
    expect(await refusal('answers', { requires: true })).toMatch(/ensures .* undefined; .* exactly true/);
    expect(await refusal('promises')).toContain('requires clause returned a promise');
  });

  test('ensures sees the input as it came, whatever run does to it', async () => {
    const peer = await load();
    const input = { order: { lines: [1, 2] }, bytes: new Uint8Array([7]) };
    expect((await peer.call('consume', input)).value).toBe(2);
    await failure(peer.call('coverUp', { limit: { cents: 1 } }), 'ERR_CONTRACT');
  });

  test('the host refuses a grant that the operation did not declare', async () => {
    const grants = someGrants();
    const peer = await load(grants);
    expect((await peer.call('withRate', 'rate')).value).toBe(2);
    expect((await peer.call('withFiles', 'files.write')).value).toBe('written');
    expect((await peer.call('withRead', 'files.read')).value).toBe('text');
    expect((await peer.call('withAll', 'rates')).value).toBe(3);
    vi.clearAllMocks();

    for (const [operation, name] of [
      ['withRate', 'rates'],
      ['withFiles', 'rate'],
      ['withRead', 'files.write'],
      ['withNone', 'rate'],
    ]) {
      const error = await failure(peer.call(operation, name), 'ERR_DENIED');
      expect(error.message).toContain(`"${operation}" may not use host.${name};`);
      expect(error.receipt.grants).toMatchObject([{ name, errorCode: 'ERR_DENIED' }]);
    }
    const { value, receipt } = await peer.call('catches');
    expect(value).toBe('ERR_DENIED');
    expect(receipt.grants).toMatchObject([{ name: 'rate', errorCode: 'ERR_DENIED' }]);
    for (const grant of [grants.rate, grants.rates, grants.files.write]) expect(grant).not.toHaveBeenCalled();
  });

  test('the global fetch counts as its grant', async () => {
    const peer = await load();
    expect((await failure(peer.call('fetchesUndeclared'), 'ERR_DENIED')).message).toContain(
      'may not use host.net',
    );
    // The grant itself was reached, and it allows no origin.
    expect((await failure(peer.call('fetchesDeclared'), 'ERR_THROWN')).message).not.toContain('may not use');
  });

  test('a declared grant that is not provided fails the load', async () => {
    const error = await failure(load({ ...someGrants(), files: { write() {} } }), 'ERR_LOAD');
    expect(error.message).toContain('"withRead" needs the grant "files.read"');
  });

  test.each([
    ['{ run() {}, grants: "rate" }', 'grants must be a list of names'],
    ['{ run() {}, grants: ["a\\n"] }', 'no control character'],
    ['{ run() {}, output: {} }', 'output must be a Standard Schema'],
    ['{ run() {}, ensures: [() => true] }', 'ensures must be one function'],
  ])('contract(%s) fails the load', async (terms, reason) => {
    const source = `import { contract } from 'peerward/peer';\nexport const work = contract(${terms});`;
    expect((await failure(testHost().load({ source }, { isolation }), 'ERR_LOAD')).message).toContain(reason);
  });
});

test('a call that met a refusal replays the same', async () => {
  const ledger = mkdtempSync(join(tmpdir(), 'peerward-'));
  onTestFinished(() => rmSync(ledger, { recursive: true }));
  const key = generateKeyPairSync('ed25519').privateKey;
  const host = testHost({ ledger: await openLedger(ledger, { key, record: 'all' }) });
  const peer = await host.load({ bundle }, { grants: someGrants() });
  const outcomes = [
    await peer.call('catches'),
    await failure(peer.call('withNone', 'rate'), 'ERR_DENIED'),
    await failure(peer.call('subtractLater', { from: 1, less: 2 }), 'ERR_CONTRACT'),
  ];
  await host.close();
  for (const { receipt } of outcomes) expect((await replay(receipt.id, { ledger })).verdict).toBe('same');
});

test("the caller gets the output schema's value, and ensures sees what both schemas made", () => {
  const ensures = vi.fn(() => true);
  const operation = contract({
    input: z.object({ tags: z.array(z.string()).transform((tags) => new Set(tags)), at: z.coerce.date() }),
    output: z.object({ count: z.int() }),
    run({ tags, at }) {
      const count = tags.size;
      tags.clear();
      at.setTime(5);
      return { count, secret: 'x' };
    },
    ensures,
  });
  expect(operation({ tags: ['a'], at: 0 })).toEqual({ count: 1 });
  expect(ensures).toHaveBeenCalledWith({ tags: new Set(['a']), at: new Date(0) }, { count: 1 });
});
