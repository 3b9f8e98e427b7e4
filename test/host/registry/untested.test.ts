import { existsSync, readdirSync } from 'node:fs';
import { openRegistry } from 'peerward/registry';
import { expect, onTestFinished, test, vi } from 'vitest';
import { testHost } from '../../support/hosts.js';
import { peerward } from '../cli/support.js';
import { project, refused } from './support.js';

const STORE = 'test/samples/registry-1-untested';
const CID = readdirSync(STORE)[0].replace('-', ':');
const WORDS = 'the tests do not import the component';

test.each([
  ['import nothing', ''],
  ['import only its types', "import type { discount } from './pricing.js';"],
  ['import another file', "import './helper.js';"],
])('tests that %s are refused, and nothing is stored', async (_, imports) => {
  const tests = `${imports}\nexport const test_passes = () => true;`;
  const { store, publish } = project({ 'tests.ts': tests, 'helper.js': '' });
  await refused(publish(), 'R0005', new RegExp(`${WORDS}.*import the source`));
  expect(existsSync(store)).toBe(false);
});

test('tests may import the component through a helper', async () => {
  const { publish } = project({
    'tests.ts': "import { discount } from './helper.js'; export const test_exists = () => !!discount;",
    'helper.js': "export * from './pricing.js';",
  });
  expect((await publish()).warnings).toEqual([]);
});

test('a stored entry with such tests resolves, is found and runs, each with a warning', async () => {
  const warnings: string[] = [];
  const listener = ({ message }) => warnings.push(message);
  process.on('warning', listener);
  onTestFinished(() => void process.off('warning', listener));
  const registry = openRegistry(STORE);
  const warning = expect.stringContaining(`${CID}: ${WORDS}`);
  expect((await registry.resolve(CID)).warnings).toEqual([warning]);
  expect((await registry.discover()).entries).toMatchObject([{ warnings: [warning] }]);
  const peer = await testHost().load(CID, { registry: STORE });
  expect((await peer.call('double', 2)).value).toBe(4);
  await vi.waitFor(() => expect(warnings).toEqual([warning, warning, warning]));
});

test('peerward run warns too', async () => {
  vi.stubEnv('PEERWARD_REGISTRY', STORE);
  onTestFinished(() => void vi.unstubAllEnvs());
  const result = await peerward(['run', CID, 'double', '--input', '2']);
  expect(result).toMatchObject({ stdout: '4\n', stderr: expect.stringContaining(WORDS) });
});

test.each([[['resolve', '--cid', CID]], [['resolve', '--cid', CID, '--json']], [['discover']]])(
  'peerward registry %j warns once',
  async (args) => {
    const { code, stderr } = await peerward(['registry', ...args, '--store', STORE]);
    expect([code, stderr.split(WORDS).length - 1]).toEqual([0, 1]);
  },
);
