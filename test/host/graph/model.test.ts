import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { exportGraph, findPaths, readSnapshot, writeSnapshot } from 'peerward/graph';
import { expect, test } from 'vitest';
import { GraphBuilder } from '../../../host/graph/model/builder.js';
import { DEFAULT_LIMITS } from '../../../host/graph/model/limits.js';
import { EDGE_STATES } from '../../../host/graph/model/types.js';
import { failure } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';
import { graphOf, SHOP } from './graphs.js';

const anId = fc.constantFrom(
  'peer:a',
  'peer:b',
  'secret:\ud800',
  'secret:\ud801',
  `asset:${'x'.repeat(2000)}`,
);
const aPlace = fc.option(
  fc.record({ file: fc.constantFrom('a', 'b'), line: fc.integer({ min: 1, max: 12 }) }),
  { nil: undefined },
);
const anEdge = fc.record({
  from: anId,
  to: anId,
  relation: fc.constantFrom('uses', 'guards'),
  state: fc.constantFrom(...EDGE_STATES),
  at: aPlace,
});
const someLabels = fc.dictionary(
  fc.constantFrom('a', 'constructor'),
  fc.string({ unit: 'binary', maxLength: 2 }),
);
const aFact = fc.oneof(
  fc.tuple(fc.constant('edge'), anEdge),
  fc.tuple(fc.constant('node'), anId, someLabels, aPlace),
  fc.tuple(fc.constantFrom('leftOut', 'remark'), fc.constantFrom('p', 'q'), aPlace),
);

function merged(facts) {
  const builder = new GraphBuilder(DEFAULT_LIMITS);
  for (const [method, ...inputs] of facts) builder[method](...inputs);
  return builder.build();
}

function sealed(content) {
  const hash = createHash('sha256')
    .update(canonicalize({ ...content, hash: undefined }))
    .digest('hex');
  return { ...content, hash: `sha256:${hash}` };
}

const read = (text, options?) => readSnapshot(join(folderWith({ 'g.json': text }), 'g.json'), options);

test('the order of facts makes no difference, nor does a fact said twice, and the result reads back', async () => {
  const file = join(folderWith(), 'g.json');
  const shuffled = fc.array(aFact, { maxLength: 40, size: 'max' }).chain((facts) => {
    const twice = [...facts, ...facts];
    return fc.tuple(fc.constant(facts), fc.shuffledSubarray(twice, { minLength: twice.length }));
  });
  await fc.assert(
    fc.asyncProperty(shuffled, async ([facts, others]) => {
      await writeSnapshot(file, merged(facts));
      expect(await exportGraph(merged(others), { format: 'json' })).toBe(readFileSync(file, 'utf8'));
      expect(await readSnapshot(file)).toEqual(merged(facts));
    }),
  );
});

test('a state only rises, and of two labels the first in order stays', () => {
  for (const [index, state] of EDGE_STATES.entries()) {
    const lower = EDGE_STATES.slice(0, index).map((each) => ['peer:a', 'peer:b', each]);
    expect(graphOf([['peer:a', 'peer:b', state], ...lower]).edges).toMatchObject([
      { state, at: { line: 1 } },
    ]);
  }
  const facts = ['b', 'a', 'c'].map((value) => ['node', 'peer:a', { owner: value }]);
  expect(merged(facts).nodes[0].labels).toEqual({ owner: 'a' });
});

test('a snapshot is RFC 8785 JSON that holds its own hash, however long its lists', async () => {
  const snapshot = graphOf(Array.from({ length: 4500 }, (_, index) => ['peer:é', `secret:${index}`]));
  expect(await exportGraph(snapshot, { format: 'json' })).toBe(canonicalize(sealed(snapshot)));
});

test('the first format opens, also as an editor saves it', async () => {
  const snapshot = await readSnapshot('test/samples/graph-1.json');
  expect(findPaths(snapshot, { from: 'peer:*', to: 'secret:*' }).paths).not.toEqual([]);
  expect(await read(`\uFEFF${JSON.stringify(snapshot, null, 2).replaceAll('\n', '\r\n')}\r\n`)).toEqual(
    snapshot,
  );
});

test.each([
  ['Unrecognized key', (graph) => (graph.extra = 1)],
  ['Unrecognized key', (graph) => (graph.edges[0].at.column = 1)],
  ['dangles', (graph) => graph.nodes.pop()],
  ['nodes[1] is a duplicate', (graph) => graph.nodes.unshift(graph.nodes[0])],
  ['edges[1] is a duplicate', (graph) => graph.edges.unshift({ ...graph.edges[0], state: 'denied' })],
  ['out of order', (graph) => graph.edges.reverse()],
  ['kind:name', (graph) => (graph.nodes[0].id = 'thing:a')],
  ['hash is wrong', (graph) => (graph.complete = false)],
  ['later peerward', (graph) => (graph.version = 3)],
])('a snapshot with its hash mended is still refused: %s', async (reason, change) => {
  const snapshot = graphOf(SHOP);
  change(snapshot);
  expect((await failure(read(JSON.stringify(sealed(snapshot))), 'ERR_OPTIONS')).message).toContain(reason);
});

test('any change to the text is refused, or changes nothing', async () => {
  const snapshot = graphOf(SHOP);
  const text = await exportGraph(snapshot, { format: 'json' });
  const noise = fc.oneof(
    fc.string({ maxLength: 3 }),
    fc.constantFrom('null', '"__proto__":1,', '['.repeat(1_000_000)),
  );
  await fc.assert(
    fc.asyncProperty(fc.nat(text.length), fc.nat(4), noise, async (at, removed, inserted) => {
      const outcome = await read(text.slice(0, at) + inserted + text.slice(at + removed)).catch(
        (error) => error,
      );
      expect(outcome).toEqual(
        outcome instanceof Error ? expect.objectContaining({ code: 'ERR_OPTIONS' }) : snapshot,
      );
    }),
  );
});

test('a bound marks what it leaves out, and refuses a snapshot that is past it', async () => {
  for (const [name, fits] of [
    ['nodes', 6],
    ['edges', 5],
  ]) {
    expect(graphOf(SHOP, { limits: { [name]: fits } }).complete).toBe(true);
    const cut = graphOf(SHOP, { limits: { [name]: fits - 1 } });
    expect(cut).toMatchObject({
      complete: false,
      diagnostics: [{ message: expect.stringContaining(`${name}=`) }],
    });
    expect(await read(JSON.stringify(cut))).toEqual(cut);
    await failure(read(JSON.stringify(graphOf(SHOP)), { limits: { [name]: fits - 1 } }), 'ERR_OPTIONS');
  }
  await failure(
    writeSnapshot(join(folderWith(), 'g'), graphOf(SHOP), { limits: { snapshotBytes: 100 } }),
    'ERR_LIMIT',
  );
  expect((await failure(read('{}', { limits: { nodes: 1_000_001 } }), 'ERR_OPTIONS')).message).toContain(
    '1000000',
  );
});
