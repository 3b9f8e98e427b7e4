import { execFile, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  cpSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasBroker } from '../../support/cluster.js';
import { needs } from '../../support/requirements.js';
import { folderWith } from '../bundle/support.js';
import { clusterWith, hostOn } from '../nats/support.js';
import { SAMPLE_STORE } from '../registry/support.js';

const DIST = 'node_modules/peerward/dist';
const hasPrlimit = spawnSync('prlimit', ['--version']).status === 0;
const CID = readdirSync(SAMPLE_STORE)
  .find((name) => name.startsWith('sha256-'))
  .replace('-', ':');

/** A project with its own copy of peerward and of the package `copied`, which a test may damage. */
function project(files = {}, copied?: string) {
  const folder = folderWith(files);
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  for (const name of readdirSync('node_modules')) {
    const target = join(folder, 'node_modules', name);
    if (name === copied) cpSync(join('node_modules', name), target, { recursive: true });
    else symlinkSync(resolve('node_modules', name), target);
  }
  for (const name of ['dist', 'package.json'])
    cpSync(name, join(folder, 'node_modules/peerward', name), { recursive: true });
  cpSync(new URL('application.js', import.meta.url), join(folder, 'application.mjs'));
  return folder;
}

async function run(cwd: string, [program, ...args]: string[], variables = {}) {
  // Node 24 warns when it has no free descriptor with which to read extra certificates.
  const inherited = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
  const env = { ...inherited, CID, STORE: resolve(SAMPLE_STORE), ...variables };
  const { stdout, stderr } = await promisify(execFile)(program, args, { cwd, env, timeout: 25_000 });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

/** The limit on processes counts all of a user's and does not bind root. So this gives the command a count of its own. */
function withFewProcesses(command: string[]) {
  const id = 60_000 + (process.pid % 5000);
  const asRoot = ['setpriv', `--reuid=${id}`, `--regid=${id}`, '--clear-groups'];
  const user = process.getuid?.() === 0 ? asRoot : ['unshare', '--user', '--map-current-user'];
  return [...user, 'prlimit', '--nproc=96', '--core=0', ...command];
}

function runWithFewProcesses(...args: string[]) {
  const [program, ...inputs] = withFewProcesses([process.execPath, ...args]);
  return spawnSync(program, inputs, { encoding: 'utf8' });
}

const application = (task: string, fault: string) => [process.execPath, 'application.mjs', task, fault];
const oneError = (words: string) => [expect.stringMatching(new RegExp(`^PeerwardError ${words}`))];

describe('one clear error, and the next try works,', () => {
  test.each([
    ['thread', 'thread-worker.js', 'ERR_CRASHED a sandbox thread could not start .*reinstall.*ENOENT'],
    ['replay', 'thread-worker.js', 'ERR_CRASHED a sandbox thread could not start'],
    ['registry', 'thread-worker.js', 'ERR_CRASHED a sandbox thread could not start'],
    ['process', 'process-worker.cjs', "ERR_CRASHED the peer's process could not start .*Cannot find module"],
    ['process', 'process/harness.js', "ERR_CRASHED the peer's process could not start .*ENOENT"],
    [
      'build',
      'build-worker.js',
      'ERR_LOAD The source cannot be built .*build-worker.js is missing; reinstall',
    ],
    ['build', 'build-worker.js:)', 'ERR_LOAD The builder process could not start .*SyntaxError'],
    ['contentId', 'registry-resolver.js', 'ERR_LOAD .* could not be loaded .*ENOENT'],
    ['contentId', 'registry-resolver.js:)', 'ERR_LOAD .* could not be loaded .*Unexpected token'],
  ])('for the task %s with a fault in %s', async (task, fault, words) => {
    const outcomes = await run(project(), application(task, `${DIST}/${fault}`));
    expect(outcomes).toEqual({ during: oneError(words), after: 'ok' });
  });

  test.each([
    ['build', 'tinypool/dist/index.js', 'ERR_LOAD the package tinypool could not be loaded'],
    ['contentId', 'acorn/dist/acorn.js', 'ERR_LOAD .*the package acorn could not be loaded'],
    ['contentId', 'canonicalize/lib/canonicalize.js:)', 'ERR_LOAD .*canonicalize could not be loaded'],
  ])('for the task %s with a fault in the installed %s', async (task, fault, words) => {
    const folder = project({}, fault.split('/')[0]);
    const outcomes = await run(folder, application(task, `node_modules/${fault}`));
    expect(outcomes).toEqual({ during: oneError(words), after: 'ok' });
  });

  test.for([
    ['thread', 'ERR_CRASHED'],
    ['process', 'ERR_CRASHED'],
    ['killedProcess', 'ERR_CRASHED'],
    ['build', 'ERR_LOAD'],
    ['file', 'ERR_LOAD'],
    ['contentId', 'ERR_LOAD'],
  ])('for the task %s with no free file descriptor', async ([task, code], context) => {
    needs(context, hasPrlimit, 'prlimit');
    const outcomes = await run(project(), ['prlimit', '--nofile=256', ...application(task, '0')]);
    expect(outcomes).toEqual({ during: oneError(`${code} .*no file descriptor is free`), after: 'ok' });
  });

  test.each([
    ['emits an error', 'node=missing', 'ENOENT'],
    ['throws', 'node=application.mjs/node', 'ENOTDIR'],
  ])("when a builder's spawn %s", async (_, fault, code) => {
    const outcomes = await run(project(), application('build', fault));
    const during = oneError(`ERR_LOAD The builder process could not start .*${code}`);
    expect(outcomes).toEqual({ during, after: 'ok' });
  });

  test('when builders print and exit while they start', async () => {
    const fault = `${DIST}/build-worker.js:console.log(1); console.error(2); process.exit(3)`;
    const during = oneError('ERR_LOAD The builder process could not start .*exit code 3');
    expect(await run(project(), application('build', fault))).toEqual({ during, after: 'ok' });
  });

  test.each([
    ['is no program', 'esbuild:#!/no/such/shell'],
    ['exits at once', 'esbuild:#!/bin/false'],
  ])("when esbuild's binary %s", async (_, fault) => {
    const folder = project();
    symlinkSync(
      resolve(`node_modules/@esbuild/${process.platform}-${process.arch}/bin/esbuild`),
      join(folder, 'esbuild'),
    );
    const outcomes = await run(folder, application('build', fault), {
      ESBUILD_BINARY_PATH: join(folder, 'esbuild'),
    });
    // What esbuild says of a process that ends depends on whether a write was under way.
    for (const outcome of outcomes.during)
      expect([outcome]).toEqual(oneError('ERR_LOAD esbuild could not start'));
    expect(outcomes.after).toBe('ok');
  });
});

describe('with too few threads or processes, one clear error', () => {
  const code = 'console.log(JSON.stringify((await import("peerward")).createHost().stats().guards))';
  const { status, stdout } = runWithFewProcesses('--input-type=module', '-e', code);

  // With one to spare Node aborts, with three it hangs, and with eight it cannot start libuv's threads.
  test.for([
    ['thread', 0, 'ERR_CRASHED'],
    ['guards', 0, 'ERR_CRASHED'],
    ['guards', 1, 'ERR_CRASHED'],
    ['guards', 3, 'ERR_CRASHED'],
    ['killedProcess', 1, 'ERR_CRASHED'],
    ['killedProcess', 3, 'ERR_CRASHED'],
    ['build', 3, 'ERR_LOAD'],
    ['build', 8, 'ERR_LOAD'],
    ['build', 12, 'ERR_LOAD'],
  ])('for the task %s with %i to spare', async ([task, spare, code], context) => {
    needs(context, status === 0, 'a user with a limit on processes');
    const folder = project();
    chmodSync(folder, 0o755);
    const command = withFewProcesses(application(task, `processes=${spare}`));
    const { during, after } = await run(folder, command, { GUARDS: stdout.trim() });
    for (const outcome of during)
      expect([outcome]).toEqual(oneError(`${code} .*run out of processes.*ulimit -u`));
    expect(after).toBe('ok');
  });

  test('for the first build of a CommonJS application, which has read no file in the background', (context) => {
    needs(context, status === 0, 'a user with a limit on processes');
    const { stdout } = runWithFewProcesses(resolve('test/host/start/first-build.cjs'));
    expect(stdout).toMatch(/^ERR_LOAD .*run out of processes/);
  });
});

test('a damaged engine gives one error that says to reinstall', async () => {
  const { during } = await run(project(), application('thread', `${DIST}/guest/quickjs.wasm:damaged`));
  expect(during).toEqual(oneError('ERR_CRASHED a sandbox thread could not start .*reinstall.*WebAssembly'));
});

test.for(['warmThread', 'warmProcess'])(
  '%s answers while no file descriptor is free',
  async (task, context) => {
    needs(context, hasPrlimit, 'prlimit');
    const outcomes = await run(project(), ['prlimit', '--nofile=256', ...application(task, '0')]);
    expect(outcomes).toEqual({ during: ['ok'], after: 'ok' });
  },
);

test("a child's memory is sampled while no file descriptor is free", async (context) => {
  needs(context, hasPrlimit, 'prlimit');
  const command = ['prlimit', '--nofile=256', 'env', 'PATH=', ...application('greedyProcess', '0')];
  expect((await run(project(), command)).during).toEqual(oneError('ERR_MEMORY'));
});

test('a second builder that cannot be spawned fails only the builds that it was given', async (context) => {
  needs(context, hasPrlimit, 'prlimit');
  // One descriptor is enough to read the builder's file, and too few for its pipes.
  const outcomes = await run(project(), ['prlimit', '--nofile=256', ...application('secondBuilder', '1')]);
  const during = ['ok', ...oneError('ERR_LOAD .*no file descriptor is free.*spawn')];
  expect(outcomes).toEqual({ during: expect.arrayContaining(during), after: 'ok' });
});

test.each([
  ['throws', 'null.field', 'Cannot read properties'],
  ['exits', 'process.exit(3)', 'it exited'],
])('a thread that %s while starting fails each call, and the host closes', async (_, text, words) => {
  const { during } = await run(project(), application('thread', `${DIST}/thread-worker.js:${text}`));
  expect(during).toEqual(oneError(`ERR_CRASHED a sandbox thread could not start .*${words}`));
});

test("a peer's process may read its own code, and no other file of a package", async () => {
  const folder = realpathSync(project());
  const files = ['process/main.js', 'index.js', '../package.json', '../../acorn/package.json'];
  const paths = JSON.stringify(files.map((file) => join(folder, DIST, file)));
  const worker = `throw new Error(${paths}.map((path) => process.permission.has('fs.read', path)))`;
  const { during } = await run(folder, application('process', `${DIST}/process-worker.cjs:${worker}`));
  expect(during).toEqual(oneError('ERR_CRASHED .*Error: true,false,false,false$'));
});

test("under Yarn Plug'n'Play, the first call and the first build say what to set", () => {
  // Yarn's loader sets this version, and installs no package where Node would find it.
  const cwd = project({ 'pnp.cjs': 'process.versions.pnp = "3";' });
  rmSync(join(cwd, 'node_modules/quickjs-wasi'));
  const cli = ['--require', './pnp.cjs', `${DIST}/cli.js`];
  for (const args of [
    ['run', '-e', 'return 1'],
    ['build', 'pnp.cjs', '-o', '-'],
  ]) {
    const { stderr } = spawnSync(process.execPath, [...cli, ...args], {
      cwd,
      encoding: 'utf8',
      timeout: 25_000,
    });
    expect(stderr).toContain('set "nodeLinker: node-modules" in .yarnrc.yml');
  }
});

test('a NATS worker whose thread cannot start fails the call, and serves the next', async (context) => {
  needs(context, hasBroker, 'nats-server');
  const { cluster } = await clusterWith(0);
  const cwd = project();
  const file = join(cwd, DIST, 'thread-worker.js');
  renameSync(file, `${file}.kept`);
  const flags = ['--nats', cluster.servers, '--key', cluster.keyFile()];
  const worker = spawn(process.execPath, [`${DIST}/cli.js`, 'worker', ...flags], { cwd });
  onTestFinished(() => void worker.kill('SIGKILL'));
  await once(worker.stdout, 'data');

  const host = hostOn(cluster);
  await expect(host.run('return 1')).rejects.toThrow('a sandbox thread could not start');
  renameSync(`${file}.kept`, file);
  expect((await host.run('return 1')).value).toBe(1);
});

test('the command line reports a thread that cannot start', () => {
  const cwd = project();
  rmSync(join(cwd, DIST, 'thread-worker.js'));
  const args = [`${DIST}/cli.js`, 'run', '-e', 'return 1'];
  const { status, stderr } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8', timeout: 25_000 });
  expect(stderr).toContain('ERR_CRASHED: a sandbox thread could not start');
  expect(status).toBeGreaterThan(0);
});
