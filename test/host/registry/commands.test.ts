import { execFile, fork } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CLI, peerward } from '../cli/support.js';
import { sha256 } from './oracle.js';
import { entriesIn, project, testsOf } from './support.js';

const PUBLISH = ['registry', 'publish', '--source', 'pricing.ts', '--tests', 'tests.ts'];

async function json(args, cwd) {
  const { code, stdout } = await peerward([...args, '--json'], { cwd });
  return { exit: code, ...JSON.parse(stdout) };
}

function pausedPublisher(cwd) {
  const execArgv = ['--import', new URL('pause-at-rename.js', import.meta.url).href];
  const child = fork(CLI, [...PUBLISH, '--store', 'store', '--json'], { cwd, execArgv, silent: true });
  onTestFinished(() => void child.kill());
  return { child, staged: once(child, 'message'), output: text(child.stdout) };
}

test('publishes, resolves and discovers, in the default store or that of the environment', async () => {
  const { folder: cwd } = project();
  const published = await peerward(PUBLISH, { cwd });
  expect(published.stdout).toMatch(/^sha256:[0-9a-f]{64}\n$/);
  expect(published.stderr).toMatch(
    /convert \(uses rate\): checked, not proved: .*\n {2}to prove it: .*\ndiscount: proved\n/,
  );
  const cid = published.stdout.trim();
  expect(await json(['registry', 'resolve', '--cid', cid, '--target', 'quickjs'], cwd)).toMatchObject({
    exit: 0,
    ok: true,
    cid,
    operations: [{ level: 'checked' }, { level: 'proved' }],
  });

  vi.stubEnv('PEERWARD_REGISTRY', join(cwd, '.peerward/registry'));
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await peerward(['registry', 'discover', '--capability', 'rate'])).stdout).toBe(
    `${cid}  convert, discount\n`,
  );
  appendFileSync(join(cwd, '.peerward/registry', cid.replace(':', '-'), 'tests.js'), ' ');
  expect(await json(['registry', 'discover'])).toMatchObject({
    ok: true,
    entries: [],
    rejected: [{ cid, code: 'R0003' }],
  });
});

test.each([
  [['registry', 'publish', '--source', 'pricing.ts'], 2, 'R0001', /--tests/],
  [[...PUBLISH, '--capability', 'rate'], 2, 'R0001', /unknown option/],
  [['registry', 'resolve', '--cid', sha256('')], 2, 'R0001', /there is no entry/],
  [['registry', 'discover', '--target', 'v8'], 1, 'R0004', /no target/],
  [[...PUBLISH, '--proof', 'tests.ts'], 1, 'R0002', /certificate/],
  [PUBLISH, 1, 'R0005', /returned false/],
])('%j prints one record', async (args, exit, code, words) => {
  const { folder } = project({ 'tests.ts': testsOf('export const test_it = () => false;') });
  expect(await json(args, folder)).toEqual({ exit, ok: false, code, message: expect.stringMatching(words) });
});

test("a failing test is shown at the author's line", async () => {
  const { folder: cwd } = project({
    'tests.ts': testsOf('export function test_it() { throw new Error("no"); }'),
  });
  const { stdout, stderr } = await peerward(PUBLISH, { cwd });
  expect(stdout).toBe('');
  expect(stderr).toMatch(/^R0005: the test "test_it" failed: Error: no\n.*tests\.ts:2/s);
});

test('two publishers that have both staged the entry make one', async () => {
  const { folder, store } = project();
  const publishers = [pausedPublisher(folder), pausedPublisher(folder)];
  await Promise.all(publishers.map(({ staged }) => staged));
  for (const { child } of publishers) child.send('go');
  const [first, second] = await Promise.all(publishers.map(async ({ output }) => JSON.parse(await output)));
  expect(first).toMatchObject({ ok: true });
  expect(second).toEqual({ ...first, created: !first.created });
  expect(readdirSync(store)).toEqual([first.cid.replace(':', '-')]);
});

test('a killed publisher leaves no entry', async () => {
  const { folder, store, registry, publish } = project();
  const { child, staged } = pausedPublisher(folder);
  await staged;
  child.kill('SIGKILL');
  await once(child, 'exit');
  expect(entriesIn(store)).toEqual([]);
  expect(await registry.discover()).toEqual({ entries: [], rejected: [] });
  expect((await publish()).created).toBe(true);
});

test('a config resolves its content ids before it runs them', async () => {
  const { cid, folder, digest } = await project().publish();
  const { folder: cwd } = project({
    'grants.mjs': 'export const rate = () => 2;',
    'peerward.yaml': `registry: ${join(folder, '..')}\npeers:\n  shop:\n    from: ${cid}\n    grants: { module: grants.mjs }\n`,
  });
  const args = ['run', 'shop', 'convert', '--input', '{"cents":4,"currency":"EUR"}'];
  const { value, receipt } = await json(args, cwd);
  expect(value).toBe(8);
  expect(JSON.stringify(receipt)).toContain(digest);
  appendFileSync(join(folder, 'component.js'), ' ');
  const { code, stderr } = await peerward(args, { cwd });
  expect(code).toBe(1);
  expect(stderr).toMatch(/^R0003: .*peers\.shop.*component\.js does not have the hash/);
});

test('the example runs, and ends with its registry still open', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/registry/main.js'], {
    timeout: 25_000,
  });
  expect(stdout).toMatch(/discount: proved.*use rate: 1\ndiscount: 1000\nafter a change: R0003/s);
});
