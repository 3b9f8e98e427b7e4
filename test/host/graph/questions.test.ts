import { join } from 'node:path';
import fc from 'fast-check';
import { checkGraph, diffGraphs, findPaths, readPolicy, unusedGrants } from 'peerward/graph';
import { describe, expect, test } from 'vitest';
import { EDGE_STATES } from '../../../host/graph/model/types.js';
import { failure } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';
import { graphOf, SHOP } from './graphs.js';

const policyOf = (text, name = 'policy.yaml') => readPolicy(join(folderWith({ [name]: text }), name));
const pairOf = (path) => `${path[0].from} ${path.at(-1).to}`;

const IDS = ['peer:a', 'peer:b', 'client:c', 'grant:d', 'grant:e', 'secret:f', 'secret:g'];
const anId = fc.constantFrom(...IDS);
const someEdges = fc.array(
  fc.tuple(anId, anId, fc.constantFrom(...EDGE_STATES), fc.constantFrom('uses', 'uses', 'guards')),
  { maxLength: 25, size: 'max' },
);

/** The length of the shortest path for each pair, by trying every edge until nothing changes. */
function distances({ edges }, minState = 'possible') {
  const open = EDGE_STATES.slice(EDGE_STATES.indexOf(minState), -2);
  const steps = edges.filter(({ state, relation }) => open.includes(state) && relation !== 'guards');
  const found = Object.fromEntries(steps.map(({ from, to }) => [`${from} ${to}`, 1]));
  for (let length = 1; length < IDS.length; length++) {
    for (const start of IDS) {
      for (const { from, to } of steps)
        if (found[`${start} ${from}`] === length) found[`${start} ${to}`] ??= length + 1;
    }
  }
  return found;
}

test('paths are the shortest, for every pair that has one', () => {
  fc.assert(
    fc.property(someEdges, fc.constantFrom('possible', 'allowed'), (edges, minState) => {
      const snapshot = graphOf(edges);
      const { paths } = findPaths(snapshot, { from: '*', to: '*', minState });
      expect(Object.fromEntries(paths.map((path) => [pairOf(path), path.length]))).toEqual(
        distances(snapshot, minState),
      );
      for (const path of paths)
        expect(path.slice(1).map(({ from }) => from)).toEqual(path.slice(0, -1).map(({ to }) => to));
    }),
  );
});

test('a rule finds exactly the nodes that break it', async () => {
  const policy = await policyOf('rules: [{ id: r, forbid: { from: "*", to: "secret:*" } }]');
  fc.assert(
    fc.property(someEdges, (edges) => {
      const snapshot = graphOf(edges);
      const reaching = Object.keys(distances(snapshot)).filter((pair) => pair.includes(' secret:'));
      const { findings, passed } = checkGraph(snapshot, { policy });
      expect(new Set(findings.map(({ from }) => from))).toEqual(
        new Set(reaching.map((pair) => pair.split(' ')[0])),
      );
      expect(passed).toBe(reaching.length === 0);
    }),
  );
});

test('a diff has exactly the new pairs of actor and secret', () => {
  fc.assert(
    fc.property(someEdges, someEdges, (old, next) => {
      const [before, after] = [graphOf(old), graphOf(next)];
      const isNew = (pair) => /^(peer|client):. secret/.test(pair) && !distances(before)[pair];
      const { newCriticalPaths, edgesAdded, edgesRemoved } = diffGraphs(before, after);
      expect(newCriticalPaths.map(pairOf).sort()).toEqual(Object.keys(distances(after)).filter(isNew).sort());
      expect(edgesAdded.length - edgesRemoved.length).toBe(after.edges.length - before.edges.length);
    }),
  );
});

test('a diff shows a block that was lifted, and assets that are critical by label or selector', () => {
  const host = 'asset:host/https://pay.example';
  const before = graphOf(SHOP.with(2, ['operation:shop.pay', 'grant:shop.fetch', 'blocked']));
  expect(diffGraphs(before, graphOf(SHOP))).toMatchObject({
    passed: false,
    statesFell: [{ was: 'blocked', state: 'allowed' }],
  });
  expect(diffGraphs(graphOf(SHOP), before).passed).toBe(true);
  const without = SHOP.toSpliced(3, 1);
  expect(diffGraphs(graphOf(without), graphOf(SHOP))).toMatchObject({
    passed: false,
    newCriticalPaths: [],
    nodesAdded: [host],
  });
  expect(
    diffGraphs(graphOf(without), graphOf(SHOP), { critical: ['asset:host/*'] }).newCriticalPaths,
  ).toHaveLength(2);
  expect(
    diffGraphs(graphOf(without, { labels: { [host]: { critical: 'true' } } }), graphOf(SHOP))
      .newCriticalPaths,
  ).toHaveLength(2);
  expect(diffGraphs(graphOf(SHOP), graphOf(SHOP, { limits: { edges: 2 } })).passed).toBe(false);
});

describe('a policy', () => {
  const REQUIRE =
    'rules: [{ id: gate, require: { from: "client:*", to: secret:PAY_KEY, control: control:admit } }]';

  test('that requires a control passes only if every path has it', async () => {
    const policy = await policyOf(REQUIRE);
    const guard = (state) => ['control:admit', 'operation:shop.pay', state, 'guards'];
    const passes = (...more) => checkGraph(graphOf([...SHOP, ...more]), { policy }).passed;
    expect([passes(), passes(guard('declared')), passes(guard('possible')), passes(guard('denied'))]).toEqual(
      [false, true, false, false],
    );
    expect(
      passes(
        guard('declared'),
        ['client:app', 'operation:b'],
        ['operation:b', 'operation:c'],
        ['operation:c', 'secret:PAY_KEY'],
      ),
    ).toBe(false);
  });

  test('that is built in flags reading with sending, and scripts with commands', () => {
    const rulesBroken = (edges) =>
      checkGraph(graphOf(edges)).findings.map(({ rule, from }) => `${rule} ${from}`);
    expect(rulesBroken([...SHOP, ['peer:@scripts', 'asset:command/ls']])).toEqual([
      'built-in/scripts-run-commands peer:@scripts',
      'built-in/read-and-send peer:shop',
    ]);
    expect(
      rulesBroken([
        ...SHOP.slice(0, 4),
        ['peer:other', 'asset:folder/.'],
        ['peer:other', 'asset:command/ls'],
      ]),
    ).toEqual([]);
  });

  test('does not pass what it could not see whole, and reports a selector that matches nothing', async () => {
    const policy = await policyOf(
      '\uFEFF{ "rules": [{ "id": "r", "forbid": { "from": "skill:*", "to": "secret:*" } }] }\r\n',
      'p.json',
    );
    expect(checkGraph(graphOf(SHOP), { policy })).toMatchObject({
      passed: true,
      unmatched: [{ rule: 'r', selector: 'skill:*' }],
    });
    expect(checkGraph(graphOf(SHOP), { policy, limits: { pathLength: 3 } }).passed).toBe(true);
    for (const limits of [{ visited: 2 }, { pathLength: 2 }]) {
      expect(checkGraph(graphOf(SHOP), { policy, limits })).toMatchObject({ passed: false, findings: [] });
    }
    expect(checkGraph(graphOf(SHOP, { limits: { edges: 1 } }), { policy }).passed).toBe(false);
    expect(findPaths(graphOf(SHOP), { from: '*', to: '*', limits: { results: 2 } })).toMatchObject({
      paths: [{}, {}],
      cutShort: [expect.stringContaining('results')],
    });
  });

  test.each([
    [REQUIRE.replace('require', 'requires'), /:1: rules\[0\]\.requires: .*did you mean "require"/],
    [REQUIRE.replace('secret:', 'secrets:'), /unknown kind; did you mean "secret"/],
    [REQUIRE.replace('"client:*"', 'app'), /has no kind/],
    [REQUIRE.replace('gate,', 'gate, minState: denied,'), /minState: must be one of/],
    ['rules: [{ id: a }]', /either forbid or require/],
    ['rules: []', /nothing to check/],
    ['version: 2', /upgrade peerward/],
  ])('with a mistake is refused: %s', async (text, reason) => {
    expect((await failure(policyOf(text), 'ERR_OPTIONS')).message).toMatch(reason);
  });

  test('has its severity and state in any letter case', async () => {
    const { rules } = await policyOf(REQUIRE.replace('gate,', 'gate, severity: LOW, minState: Declared,'));
    expect(rules).toMatchObject([{ severity: 'low', minState: 'declared' }]);
  });

  test('in the first format opens', async () => {
    const policy = await readPolicy('test/samples/policy-1.yaml');
    expect(checkGraph(graphOf(SHOP), { policy }).findings.map(({ rule }) => rule)).toEqual([
      'gate',
      'built-in/read-and-send',
      'no-key',
    ]);
    await failure(readPolicy('test/samples/policy-1.yaml', { limits: { rules: 1 } }), 'ERR_OPTIONS');
  });
});

test('a grant is unused if no operation has a receipt for it, which takes a ledger to say', () => {
  const edges = [...SHOP, ['operation:a', 'grant:used'], ['operation:b', 'grant:used', 'receipted']];
  expect(unusedGrants(graphOf(edges)).map(({ id }) => id)).toEqual(['grant:shop.fetch']);
  expect(() => unusedGrants(graphOf(SHOP))).toThrow('--ledger');
});
