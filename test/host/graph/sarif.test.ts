import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { exportGraph, readPolicy, readSnapshot, scanGraph, writeSnapshot } from 'peerward/graph';
import { describe, expect, test } from 'vitest';
import { needs } from '../../support/requirements.js';
import { folderWith, peerward } from '../cli/support.js';
import { graphOf, SHOP } from './graphs.js';

const CONFIG = 'scripts:\n  grants:\n    process: { root: ., allow: [node] }\n';
const APP = 'apps/my shop #1';
const APP_URI = 'apps/my%20shop%20%231';

const runOf = async (snapshot, options = {}) =>
  JSON.parse(await exportGraph(snapshot, { format: 'sarif', ...options })).runs[0];

/** Every distinct URI in the results, including those of their code flows. */
const urisOf = ({ results }) => [
  ...new Set([...JSON.stringify(results).matchAll(/"uri":"(.*?)"/g)].map(([, uri]) => uri)),
];

const scannedUris = async (folder, options = {}) => urisOf(await runOf(await scanGraph(folder, options)));

const repositoryWith = (files) => folderWith({ '.git/HEAD': 'ref: refs/heads/main\n', ...files });

const policyOf = (rules) => readPolicy(join(folderWith({ 'p.json': JSON.stringify({ rules }) }), 'p.json'));

describe("a path starts at the repository's root", () => {
  test('in a worktree, from any directory, and after the snapshot has moved', async (context) => {
    needs(context, spawnSync('git', ['--version']).status === 0, 'Git');
    const main = folderWith({ [`${APP}/peerward.yaml`]: CONFIG });
    // A Git hook that runs the tests sets variables which name the project's own repository.
    const env = { PATH: process.env.PATH };
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com'];
    const git = (...args) => execFileSync('git', [...identity, ...args], { cwd: main, env, stdio: 'pipe' });
    git('init');
    git('add', '.');
    git('commit', '-m', 'Add a config');
    git('worktree', 'add', '--detach', 'trees/next');

    const cwd = join(main, 'trees/next/apps');
    await peerward(['graph', 'scan', 'my shop #1', '-o', 'graph.json'], { cwd });
    const elsewhere = folderWith();
    renameSync(join(cwd, 'graph.json'), join(elsewhere, 'graph.json'));
    git('worktree', 'remove', 'trees/next');
    const { stdout } = await peerward(['graph', 'export', 'graph.json', '--format', 'sarif'], {
      cwd: elsewhere,
    });
    expect(urisOf(JSON.parse(stdout).runs[0])).toEqual([`${APP_URI}/peerward.yaml`]);
  });

  test('with symbolic links to the folder and to the file resolved', async () => {
    const root = repositoryWith({ [`${APP}/conf/real.yaml`]: CONFIG });
    symlinkSync('conf/real.yaml', join(root, APP, 'peerward.yaml'));
    const link = join(folderWith(), 'link');
    symlinkSync(join(root, APP), link);
    expect(await scannedUris(link)).toEqual([`${APP_URI}/conf/real.yaml`]);
  });

  test('for a config and facts outside the scanned folder', async () => {
    const fact = (to) =>
      JSON.stringify({ type: 'edge', from: 'peer:@scripts', to, relation: 'runs', state: 'declared' });
    const root = repositoryWith({
      'app/a.txt': '',
      'ops/peerward.yaml': CONFIG,
      'ops/facts.ndjson': fact('asset:command/rm'),
    });
    const app = join(root, 'app');
    expect(await scannedUris(app, { config: join(root, 'ops/peerward.yaml') })).toEqual([
      'ops/peerward.yaml',
    ]);
    expect(await scannedUris(app, { facts: [join(root, 'ops/facts.ndjson')] })).toEqual(['ops/facts.ndjson']);

    // The alert goes to a file that GitHub can show, and the other file's folder is not revealed.
    const outside = folderWith({ 'facts.ndjson': fact('asset:command/rm') });
    writeFileSync(join(app, 'peerward.yaml'), 'scripts: {}');
    const snapshot = await scanGraph(app, { facts: [join(outside, 'facts.ndjson')] });
    expect(urisOf(await runOf(snapshot))).toEqual(['app/peerward.yaml']);
    expect(JSON.stringify(snapshot)).not.toContain(outside);
  });

  test('or at the scanned folder outside a repository, and the hash is the same', async () => {
    const files = { [`${APP}/peerward.yaml`]: CONFIG };
    const plain = await scanGraph(join(folderWith(files), APP));
    expect(urisOf(await runOf(plain))).toEqual(['peerward.yaml']);
    expect((await scanGraph(join(repositoryWith(files), APP))).hash).toBe(plain.hash);
    expect(await scanGraph(repositoryWith({ 'peerward.yaml': CONFIG }))).toEqual(plain);
  });

  test.each(['../x', '/etc/x', ''])('and a snapshot that says %j is refused', async (path) => {
    const file = join(folderWith(), 'graph.json');
    await writeSnapshot(file, { ...graphOf(SHOP), repositoryPaths: [{ file: 'a', path }] });
    await expect(readSnapshot(file)).rejects.toThrow("must be a path from the repository's root");
  });
});

test('a released snapshot is exported with its own paths', async () => {
  const policy = await policyOf([{ id: 'a', forbid: { from: 'peer:*', to: 'asset:*' } }]);
  const run = await runOf(await readSnapshot('test/samples/graph-1.json'), { policy });
  expect(urisOf(run)).toEqual(['peerward.yaml']);
});

test('a result and each step of its path have a location, even if the snapshot cites no file', async () => {
  const snapshot = graphOf(SHOP);
  const run = await runOf({ ...snapshot, edges: snapshot.edges.map((edge) => ({ ...edge, at: undefined })) });
  const [{ locations, codeFlows }] = run.results;
  const steps = codeFlows.flatMap(({ threadFlows }) => threadFlows[0].locations);
  expect(steps).toHaveLength(6);
  for (const { physicalLocation } of [...locations, ...steps.map(({ location }) => location)]) {
    expect(physicalLocation).toMatchObject({
      artifactLocation: { uri: 'peerward.yaml' },
      region: { startLine: 1 },
    });
  }
});

test('each rule has the descriptions, help and severity that GitHub needs, within its limits', async () => {
  const forbid = { from: 'peer:*', to: 'secret:*' };
  const many = Array.from({ length: 64 }, (_, index) => `secret:${'K'.repeat(40)}${index}`);
  const policy = await policyOf([
    { id: 'a', severity: 'critical', description: '{'.repeat(1024), forbid },
    { id: 'b', severity: 'high', description: ' ', forbid: { ...forbid, to: many } },
    { id: 'c', severity: 'medium', description: 'Keys stay\nprivate\n', forbid },
    { id: 'd', severity: 'low', require: { ...forbid, control: 'control:admit' } },
  ]);
  const log = JSON.parse(await exportGraph(graphOf(SHOP), { format: 'sarif', policy }));
  expect(log.$schema).toBe('https://json.schemastore.org/sarif-2.1.0.json');
  const { rules } = log.runs[0].tool.driver;
  for (const { shortDescription, fullDescription, help, properties } of rules) {
    for (const { text } of [shortDescription, fullDescription]) expect(text).toMatch(/^\S.{0,1023}$/);
    expect(help.text).toContain('If the access is intended');
    expect(properties.tags).toContain('security');
  }
  expect(rules[0].shortDescription.text).toMatch(/^(\{\{)+…$/);
  expect(rules[2].fullDescription.text).toBe(
    'Keys stay private. The policy forbids every path from peer:* to secret:*.',
  );
  expect(rules[3].fullDescription.text).toContain('requires control:admit');
  expect(rules.map(({ properties }) => properties['security-severity'])).toEqual([
    '9.5',
    '8.0',
    '5.5',
    '2.0',
  ]);
});

test("a run has the package's version, and a finding with two paths cites both lines", async () => {
  const { tool, results } = await runOf(await scanGraph('examples/graph'));
  expect(tool.driver.version).toBe(JSON.parse(readFileSync('package.json', 'utf8')).version);
  const lines = readFileSync('examples/graph/peerward.yaml', 'utf8').split('\n');
  const lineOf = ({ physicalLocation }) => lines[physicalLocation.region.startLine - 1];
  const [{ message, locations, relatedLocations }] = results;
  expect(locations.map(lineOf)).toEqual([expect.stringContaining('allow: [https://feeds')]);
  expect(relatedLocations.map(lineOf)).toEqual([expect.stringContaining('root: ./catalog')]);
  expect(relatedLocations[0].message.text).toBe('peer:catalog reaches asset:folder/catalog');
  expect(message.text).toMatch(/, through grant:catalog\.workspace\.\w+ and grant:catalog\.fetch$/);
});

test('fingerprints differ between findings on one line, and stay the same when the line moves', async () => {
  const policy = await policyOf([{ id: 'a', forbid: { from: ['client:*', 'peer:*'], to: 'secret:*' } }]);
  const resultsOf = async (edges) => (await runOf(graphOf(edges), { policy })).results;
  const fingerprintOf = ({ partialFingerprints }) => partialFingerprints.primaryLocationLineHash;
  const [before, after] = [await resultsOf(SHOP), await resultsOf(SHOP.toReversed())];
  expect(before[0].locations).toEqual(before[1].locations);
  expect(after[0].locations).not.toEqual(before[0].locations);
  expect(new Set(before.map(fingerprintOf)).size).toBe(2);
  expect(after.map(fingerprintOf)).toEqual(before.map(fingerprintOf));
});

test("a run has at most GitHub's 25,000 results, and reports that it left some out", async () => {
  const policy = await policyOf([{ id: 'a', forbid: { from: 'peer:*', to: 'secret:*' } }]);
  const snapshot = graphOf(Array.from({ length: 25_001 }, (_, index) => [`peer:${index}`, 'secret:KEY']));
  const { results, invocations } = await runOf(snapshot, { policy, limits: { results: 30_000 } });
  expect([results.length, invocations[0].executionSuccessful]).toEqual([25_000, false]);
  expect(invocations[0].toolExecutionNotifications[0].message.text).toContain('of 25001 findings');
});
