import { generateKeyPairSync } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { createHost } from 'peerward';
import { scanGraph } from 'peerward/graph';
import { openLedger } from 'peerward/receipts';
import { describe, expect, test } from 'vitest';
import { failure } from '../../support/hosts.js';
import { folderWith, utf16 } from '../cli/support.js';
import { edgesFrom, gapsOf, idsOf, labelsOf, reachOf } from './scan-support.js';

describe('a ledger', () => {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');

  async function projectWithLedger() {
    const folder = folderWith({
      'p.js': 'export const use = (name, host) => host[name]();',
      'g.js': 'export function used() {}\nexport function idle() {}\nexport function picky() {}',
      'peerward.yaml': `
        peers: { p: { from: p.js, grants: { module: g.js, reach: { used: {}, idle: {}, picky: { hosts: [a.example] } } } } }
        scripts: { grants: { module: g.js } }
        gateway: { clients: { c: { key: { env: K }, operations: [p.*] } } }`,
    });
    const ledger = join(folder, 'ledger');
    const picky = () => Promise.reject(Object.assign(new Error('no'), { code: 'ERR_DENIED' }));
    const grants = { used: () => 1, gone: () => 1, picky };
    let isOpen = true;
    const host = createHost({ ledger: await openLedger(ledger, { key: privateKey }), admit: () => isOpen });
    const peer = await host.load(join(folder, 'p.js'), { grants });
    const old = await host.load(join(folder, 'p.js'), { grants, name: 'old' });
    for (const name of ['used', 'used', 'gone'])
      await peer.call('use', name, { tags: { client: 'hunter2' } });
    await old.call('use', 'gone');
    await host.run('return host.used()', { grants });
    await Promise.allSettled([peer.call('use', 'picky'), peer.call('hunter2')]);
    isOpen = false;
    await failure(peer.call('use', 'idle'), 'ERR_DENIED');
    await host.close();
    return { folder, ledger };
  }

  test('raises what was used, hides nothing that was refused, and opens nothing that is gone', async () => {
    const { folder, ledger } = await projectWithLedger();
    const snapshot = await scanGraph(folder, { ledger, ledgerKey: publicKey });
    expect(snapshot.diagnostics).toEqual([]);
    expect(edgesFrom(snapshot, 'operation:p.use')).toEqual([
      'uses grant:p.idle allowed',
      'refused grant:p.picky denied',
      'uses grant:p.picky allowed',
      'uses grant:p.used receipted',
      'recorded receipt:p.use receipted',
    ]);
    expect(edgesFrom(snapshot, 'peer:p')).toEqual([
      'offers operation:p.use receipted',
      'refused operation:p.use denied',
    ]);
    expect(edgesFrom(snapshot, 'operation:@scripts.run')).toContain('uses grant:@scripts.used receipted');
    expect(reachOf(snapshot, 'client:c')).toEqual(['asset:host/a.example']);
    expect(labelsOf(snapshot, 'receipt:p.use')).toEqual({
      calls: '4',
      formerGrants: 'gone',
      refusedCalls: '1',
    });
    expect(labelsOf(snapshot, 'receipt:old.use')).toEqual({
      calls: '1',
      former: 'true',
      formerGrants: 'gone',
    });
    expect(idsOf(snapshot, 'peer:')).toEqual(['peer:@scripts', 'peer:p']);
    expect(JSON.stringify(snapshot)).not.toContain('hunter2');
  });

  test('is not believed under another key, or once it is changed', async () => {
    const { folder, ledger } = await projectWithLedger();
    const otherKey = await scanGraph(folder, { ledger, ledgerKey: generateKeyPairSync('ed25519').publicKey });
    const segment = join(ledger, 'segments', readdirSync(join(ledger, 'segments'))[0]);
    const bytes = readFileSync(segment);
    bytes[bytes.indexOf('gone')] ^= 1;
    writeFileSync(segment, bytes);
    for (const snapshot of [otherKey, await scanGraph(folder, { ledger })]) {
      expect(gapsOf(snapshot)).toEqual([expect.stringContaining('the ledger does not verify')]);
      expect(snapshot.edges.filter(({ state }) => state === 'receipted')).toEqual([]);
      expect(idsOf(snapshot, 'source:')).toEqual([]);
    }
  });
});

describe('facts', () => {
  const NODE = '{"type":"node","id":"tool:a"}';

  function scanFacts(text: string | Buffer, limits = {}) {
    const folder = folderWith({ 'f.ndjson': text });
    return scanGraph(folder, { facts: [join(folder, 'f.ndjson')], limits });
  }

  test('of version 1 join the graph', async () => {
    const snapshot = await scanGraph('examples/graph', { facts: ['test/samples/graph-facts-1.ndjson'] });
    expect(reachOf(snapshot, 'client:shop')).toContain('asset:database/orders');
    const at = { file: 'graph-facts-1.ndjson', line: 1 };
    expect(snapshot.nodes).toContainEqual({ id: 'asset:database/orders', labels: { owner: 'billing' }, at });
  });

  test.each([
    ['{', 'this is not JSON'],
    ['[]', 'a fact must be an object'],
    ['{"type":"node","id":"thing:a"}', 'id: must be kind:name'],
    ['{"type":"node","id":"tool:a","label":{}}', 'label: unknown field; did you mean "labels"'],
    ['{"type":"node","id":"tool:a","version":2}', 'version: must be the number 1'],
    [
      '{"type":"edge","from":"tool:a","to":"tool:b","relation":"calls","state":"sure"}',
      'state: must be one of',
    ],
    [' '.repeat(2 * 1024 * 1024), 'the line has more than'],
  ])('are refused with their line in case %#', async (line, problem) => {
    const error = await failure(scanFacts(`${NODE}\n\n${line}`), 'ERR_OPTIONS');
    expect(error.message).toContain(`f.ndjson:3: ${problem}`);
  });

  test('must be UTF-8, and stop at their limit', async () => {
    expect((await failure(scanFacts(utf16(NODE)), 'ERR_OPTIONS')).message).toContain('UTF-8');
    expect((await scanFacts(`${NODE}\n${NODE}\n`, { facts: 2 })).complete).toBe(true);
    expect((await scanFacts(`${NODE}\n${NODE}\n`, { facts: 1 })).complete).toBe(false);
  });

  test('keep their text across chunks, with any line ends', async () => {
    const names = fc.uniqueArray(fc.string({ unit: 'grapheme', minLength: 1 }), { minLength: 1 });
    const padding = fc.integer({ min: 65_400, max: 65_536 });
    await fc.assert(
      fc.asyncProperty(names, padding, fc.constantFrom('\n', '\r\n', '\n\n'), async (all, spaces, end) => {
        const ids = all.map((name) => `tool:${name}`);
        const lines = ids.map((id) => JSON.stringify({ type: 'node', id }));
        expect(idsOf(await scanFacts(`\uFEFF${' '.repeat(spaces)}${lines.join(end)}`), '')).toEqual(
          ids.sort(),
        );
      }),
      { seed: 9, numRuns: 50 },
    );
  });
});
