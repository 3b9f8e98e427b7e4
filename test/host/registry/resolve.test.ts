import {
  appendFileSync,
  cpSync,
  mkdirSync,
  renameSync,
  rmSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { openRegistry } from 'peerward/registry';
import { describe, expect, test } from 'vitest';
import { testHost } from '../../support/hosts.js';
import { folderWith } from '../cli/support.js';
import { canonical, folderOf, readEntry, sha256, writeEntry } from './oracle.js';
import { refused, SAMPLE_STORE } from './support.js';

/** Pinned, as a user would pin it. No change to peerward may stop it from resolving. */
const SAMPLE_CID = 'sha256:161f877b7645ca54d14b23c8c164687874f1de463b243d430cfe8c418ef171f5';

const sample = readEntry(folderOf(SAMPLE_STORE, SAMPLE_CID));

function emptyStore() {
  const store = folderWith();
  return { store, registry: openRegistry(store) };
}

function replaced(text, old, next) {
  expect(text).toContain(old);
  return text.replace(old, next);
}

const withFields = (fields) => ({ manifest: { ...sample.manifest, ...fields } });

function withClauses(change) {
  const certificate = JSON.parse(sample.certificate);
  return { certificate: canonical({ ...certificate, clauses: change(certificate.clauses) }) };
}

test('the committed entry resolves and runs', async () => {
  const registry = openRegistry(SAMPLE_STORE);
  const { operations, tests } = await registry.resolve(SAMPLE_CID);
  expect(operations.map(({ name, level }) => [name, level])).toEqual([
    ['convert', 'checked'],
    ['discount', 'proved'],
    ['share', 'proved'],
  ]);
  expect(tests).toContain('test_seed_and_clock_are_frozen');
  for (const given of [registry, SAMPLE_STORE]) {
    const peer = await testHost().load(SAMPLE_CID, { registry: given, grants: { rate: () => 1 } });
    expect((await peer.call('discount', { cents: 3, coupon: 5 })).value).toBe(0);
  }
});

test('the oracle gives the same id, and an honest entry that it writes resolves', async () => {
  const { store, registry } = emptyStore();
  expect(writeEntry(store, sample)).toBe(SAMPLE_CID);
  const cid = writeEntry(store, { ...sample, tests: replaced(sample.tests, '1250', '1250.0') });
  expect(cid).not.toBe(SAMPLE_CID);
  expect((await registry.resolve(cid)).cid).toBe(cid);
});

describe('a forgery with every hash and the id recomputed', () => {
  const component = (old, next) => ({ component: replaced(sample.component, old, next) });
  const tests = (old, next) => ({ tests: replaced(sample.tests, old, next) });

  test.each([
    ['hidden capabilities', 'R0002', /"capabilities"/, () => withFields({ capabilities: [] })],
    [
      'another signature',
      'R0002',
      /"contractSignature"/,
      () => withFields({ contractSignature: sha256('') }),
    ],
    ['another count', 'R0002', /"contractCount"/, () => withFields({ contractCount: 9 })],
    ['another kernel', 'R0002', /"kernel"/, () => withFields({ kernel: 'lenient/1' })],
    ['a weaker clause', 'R0002', /"contractSignature"/, () => component('result >= 0 &&', '')],
    ['wrong code under the old proof', 'R0002', /is false/, () => component('? 0 :', '? -1 :')],
    [
      'checked called proved',
      'R0002',
      /kernel rejects the proof of "convert"/,
      () =>
        withClauses(([first, second, ...rest]) => [
          { ...second, operation: first.operation },
          second,
          ...rest,
        ]),
    ],
    [
      "another operation's proof",
      'R0002',
      /kernel rejects/,
      () => withClauses(([first, second, third]) => [first, { ...second, proof: third.proof }, third]),
    ],
    [
      'a proof twice',
      'R0002',
      /an unexpected proof/,
      () => withClauses((clauses) => [...clauses, clauses[1]]),
    ],
    ['a proof left out', 'R0002', /forged or stale/, () => withClauses((clauses) => clauses.slice(0, 1))],
    ['PASS for a certificate', 'R0002', /must be canonical JSON/, () => ({ certificate: 'PASS' })],
    ['a component that is no bundle', 'R0002', /not a bundle/, () => ({ component: 'export {}' })],
    [
      'a component with a BOM',
      'R0002',
      /stray characters/,
      () => ({ component: `\uFEFF${sample.component}` }),
    ],
    [
      'a component that does not parse',
      'R0002',
      /interface cannot be read/,
      () => component('"use strict";', '}'),
    ],
    [
      'an indented manifest',
      'R0003',
      /canonical/,
      () => ({ write: (fields) => JSON.stringify(fields, null, 2) }),
    ],
    [
      'a field twice',
      'R0003',
      /canonical/,
      () => ({ write: (fields) => canonical(fields).replace('{', '{"artifacts":1,') }),
    ],
    [
      'a deep manifest',
      'R0003',
      /canonical/,
      () => ({ write: () => '['.repeat(400_000) + ']'.repeat(400_000) }),
    ],
    ['a stored verdict', 'R0003', /unknown field "verdict"/, () => withFields({ verdict: 'PASS' })],
    ['no kernel', 'R0003', /well-formed "kernel"/, () => withFields({ kernel: undefined })],
    ['another target', 'R0004', /no target "v8"/, () => withFields({ target: 'v8' })],
    [
      'a later toolchain',
      'R0004',
      /upgrade/,
      () => withFields({ toolchain: 'peerward-registry/2', more: 1 }),
    ],
    ['a failing test', 'R0005', /returned false/, () => tests('=== 0', '=== 1')],
    [
      'code that fails its tests',
      'R0005',
      /expected 1350/,
      () => component('Math.round(', '1 + Math.round('),
    ],
    [
      'no tests',
      'R0005',
      /no test ran/,
      () => ({ tests: sample.tests.replaceAll('test_', 'skip_'), testOutput: '{"passed":[]}' }),
    ],
    ['empty tests', 'R0005', /not a bundle/, () => ({ tests: '' })],
    ['tests that do not parse', 'R0005', /failed to load/, () => tests('"use strict";', '}')],
    [
      'a test that never ran',
      'R0005',
      /test output/,
      () => ({ testOutput: replaced(sample.testOutput, '[', '["test_all",') }),
    ],
    ['empty test output', 'R0005', /test output/, () => ({ testOutput: '' })],
  ])('%s is %s', async (_name, kind, words, forge) => {
    const { store, registry } = emptyStore();
    const cid = writeEntry(store, { ...sample, ...forge() });
    await refused(registry.resolve(cid), kind, words);
    await refused(testHost().load(cid, { registry, grants: { rate: () => 1 } }), kind, words);
  });

  test('any JSON in a field of the manifest or certificate is refused with a code', async () => {
    const { store, registry } = emptyStore();
    const fields = Object.keys(sample.manifest).filter((field) => field !== 'artifacts');
    const forgeries = fc.oneof(
      fc
        .tuple(fc.constantFrom(...fields), fc.jsonValue())
        .map(([field, value]) => withFields({ [field]: value })),
      fc.jsonValue().map((value) => ({ write: () => canonical(value) })),
      fc.jsonValue().map((value) => withClauses(() => value)),
      fc.jsonValue().map((proof) => withClauses(([, clause]) => [{ ...clause, proof }])),
    );
    const isRefused = fc.asyncProperty(forgeries, async (forged) => {
      const cid = writeEntry(store, { ...sample, ...forged });
      fc.pre(cid !== SAMPLE_CID);
      await expect(registry.resolve(cid)).rejects.toMatchObject({
        kind: expect.stringMatching(/^R000[234]$/),
      });
    });
    await fc.assert(isRefused);
  });
});

describe('a damaged entry is R0003, even just after it resolved', () => {
  const NAMES = ['manifest.json', 'component.js', 'tests.js', 'certificate.json', 'test-output.json'];
  const linked = (path, store) => {
    renameSync(path, join(store, 'moved'));
    symlinkSync(join(store, 'moved'), path);
  };

  test.each([
    ...NAMES.flatMap((name) => [
      [name, 'missing', /has no/, (path) => rmSync(path)],
      [name, 'changed', /hash/, (path) => appendFileSync(path, ' ')],
    ]),
    ['component.js', 'a link', /is a link/, linked],
    ['', 'a link', /is a link/, linked],
    [
      'component.js',
      'too large',
      /larger than the limit of 32 MiB/,
      (path) => truncateSync(path, 2 ** 25 + 1),
    ],
    ['component.js', 'not text', /not UTF-8/, (path) => appendFileSync(path, Buffer.from([255]))],
    [
      'component.js',
      'checked out with CRLF',
      /CR line ends/,
      (path) => writeFileSync(path, sample.component.replaceAll('\n', '\r\n')),
    ],
    ['.DS_Store', 'extra', /unexpected file, "\.DS_Store"/, (path) => writeFileSync(path, '')],
  ])('%j %s', async (name, _how, words, damage) => {
    const { store, registry } = emptyStore();
    const cid = writeEntry(store, sample);
    await registry.resolve(cid);
    damage(join(folderOf(store, cid), name), store);
    await refused(registry.resolve(cid), 'R0003', words);
  });

  test('under another id', async () => {
    const { store, registry } = emptyStore();
    cpSync(folderOf(SAMPLE_STORE, SAMPLE_CID), folderOf(store, sha256('')), { recursive: true });
    await refused(registry.resolve(sha256('')), 'R0003', /does not hash to the content id/);
  });
});

describe('discover', () => {
  const cidsOf = ({ entries, rejected }) => [
    entries.map(({ cid }) => cid),
    rejected.map(({ cid, code }) => [cid, code]),
  ];

  test('lists what resolves, and reports the rest', async () => {
    const { store, registry } = emptyStore();
    writeEntry(store, sample);
    const forged = writeEntry(store, { ...sample, ...withFields({ capabilities: ['mail'] }) });
    mkdirSync(join(store, '.staging-left'));
    writeFileSync(join(store, '.gitattributes'), '* -text');
    const { contractSignature } = sample.manifest;
    expect(cidsOf(await registry.discover())).toEqual([[SAMPLE_CID], [[forged, 'R0002']]]);
    expect(cidsOf(await registry.discover({ capability: 'mail' }))).toEqual([[], [[forged, 'R0002']]]);
    expect(cidsOf(await registry.discover({ capability: 'rate', contractSignature }))).toEqual([
      [SAMPLE_CID],
      [],
    ]);
    expect(cidsOf(await registry.discover({ capability: ['rate', 'mail'] }))).toEqual([[], []]);
    expect(cidsOf(await registry.discover({ contractSignature: sha256('') }))).toEqual([[], []]);

    mkdirSync(folderOf(store, sha256('')));
    expect(cidsOf(await registry.discover({ capability: 'rate' }))).toEqual([
      [SAMPLE_CID],
      [[sha256(''), 'R0003']],
    ]);
  });

  test('verifies only the matches among 1,000 entries', async () => {
    const { store, registry } = emptyStore();
    writeEntry(store, sample);
    // Each of these would be reported if it were verified.
    for (let index = 1; index < 1000; index++) {
      writeEntry(store, {
        ...sample,
        component: '',
        tests: '',
        ...withFields({ capabilities: [`grant${index}`] }),
      });
    }
    expect(cidsOf(await registry.discover({ capability: 'rate' }))).toEqual([[SAMPLE_CID], []]);
  });

  test('finds nothing in a store that does not exist', async () => {
    expect(await openRegistry(join(folderWith(), 'absent')).discover()).toEqual({
      entries: [],
      rejected: [],
    });
  });
});
