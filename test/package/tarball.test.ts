import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { needs } from '../support/requirements.js';
import { describeRuntimes } from './runtimes.js';
import { expectWorkingInstall, hasRegistry, install, INSTALL_MS, manifest, pack, run } from './support.js';
import { describeTracing } from './tracing.js';

const scratch = mkdtempSync(join(tmpdir(), 'peerward-tarball-'));
const tarball = join(scratch, `peerward-${manifest.version}.tgz`);
const tool = (name: string) => resolve('node_modules/.bin', name);

beforeAll(() => pack(scratch));

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('publint finds no fault', async () => {
  expect(await run(scratch, tool('publint'), ['run', tarball, '--strict'])).not.toMatch(/Errors:|Warnings:/);
});

test('the types resolve', async () => {
  // Every supported Node can require an ES module, which attw's Node 16 cannot.
  const args = [tarball, '--profile', 'node16', '--ignore-rules', 'cjs-resolves-to-esm', '--format', 'json'];
  const { analysis } = JSON.parse(await run(scratch, tool('attw'), args));
  expect(analysis.types).toEqual({ kind: 'included' });
});

describe('installed into an empty folder', () => {
  const project = join(scratch, 'project');
  let isOnline = false;

  beforeAll(async () => {
    isOnline = hasRegistry();
    if (!isOnline) return;
    await install(tarball, project);
    cpSync('test/package/consumer', project, { recursive: true });
    cpSync('test/package/deployed', project, { recursive: true });
  }, INSTALL_MS);

  beforeEach((context) => needs(context, isOnline, 'the npm registry'));

  test("runs the README's example from import and require, and the command", () =>
    expectWorkingInstall(project));

  describeTracing(project);
  describeRuntimes(project);

  test('has the template and the schema of a config', async () => {
    const bin = join(project, 'node_modules/.bin/peerward');
    await run(project, bin, ['init', 'shop']);
    const order = '{"cents":100,"currency":"EUR"}';
    const quoted = await run(join(project, 'shop'), bin, ['run', 'pricing', 'quote', '--input', order]);
    expect(JSON.parse(quoted)).toHaveProperty('total');
    const schema = createRequire(join(project, 'package.json'))('peerward/config.schema.json');
    expect(schema.properties).toHaveProperty('peers');
  });

  test('has no NATS client, and says so when one is needed', async () => {
    const bin = join(project, 'node_modules/.bin/peerward');
    await run(project, bin, ['keygen', '-o', 'cluster.key']);
    const advice = 'run "npm install @nats-io/transport-node"';
    const worker = run(project, bin, ['worker', '--nats', '127.0.0.1:1', '--key', 'cluster.key']);
    await expect(worker).rejects.toThrow(advice);
    expect(await run(project, process.execPath, ['no-client.mjs'])).toContain(advice);
  });

  test('importing it loads no bundler or command-line library', async () => {
    const urls = await run(project, process.execPath, ['list-imports.mjs']);
    expect(urls).toContain('peerward/dist/index.js');
    expect(urls).toContain('node_modules/piscina/');
    expect(urls).not.toMatch(/node_modules\/(esbuild|tinypool|pidusage|commander|msgpackr)\//);
  });

  test.for([
    [
      "Node's types",
      ['--lib', 'es2022', '--types', 'node', '--typeRoots', resolve('node_modules/@types'), 'features.mts'],
    ],
    ["the web's types", ['--lib', 'esnext,dom']],
  ] as const)('a strict consumer with %s compiles, libraries checked', async ([, flags]) => {
    const strict = ['--noEmit', '--strict', '--skipLibCheck', 'false', '--module', 'nodenext'];
    expect(await run(project, tool('tsc'), [...strict, ...flags, 'typed.mts', 'typed.cts'])).toBe('');
  });
});
