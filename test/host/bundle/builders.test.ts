import { execFile, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { buildPeer } from 'peerward';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withinLimits } from '../../../host/bundle/compiler/service.js';
import { needs } from '../../support/requirements.js';
import { exportsOf, failureOf, folderWith } from './support.js';

const MIB = 1024 * 1024;
const APPLICATION = 'test/host/bundle/application.js';
const hasPs = spawnSync('ps', ['-A', '-o', 'pid=']).status === 0;

const doublings = Array.from({ length: 30 }, (_, n) => `a${n + 1} = a${n} + a${n}`);
const BOMBS = {
  'nesting 500,000 deep': `export default ${'['.repeat(500_000)}${']'.repeat(500_000)};`,
  'an enum that doubles itself': `export enum E { a0 = "${'x'.repeat(1000)}", ${doublings.join()} }`,
};

const answer = async (n: number) =>
  (await exportsOf(await buildPeer({ source: `export default ${n};` }))).default;

function processes() {
  const lines = execFileSync('ps', ['-A', '-o', 'pid=,ppid=,stat=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n');
  return lines
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , state]) => !state.startsWith('Z'))
    .map(([pid, parent, , ...command]) => ({
      pid: Number(pid),
      parent: Number(parent),
      command: command.join(' '),
    }));
}

/** The builders that a process has started, and the esbuild processes that those have. */
function startedBy(pid: number) {
  const all = processes();
  const builders = all
    .filter((p) => p.parent === pid && p.command.includes('build-worker'))
    .map((p) => p.pid);
  const services = all.filter((p) => builders.includes(p.parent) && p.command.includes('--service'));
  return { builders, services: services.map((p) => p.pid) };
}

const expectGone = (pids: number[]) =>
  vi.waitFor(() => expect(processes().filter(({ pid }) => pids.includes(pid))).toEqual([]), {
    timeout: 20_000,
    interval: 200,
  });

/** A peer whose build waits for ever: esbuild reads the manifest, which is a pipe. */
function stalledPeer() {
  const folder = folderWith({ 'index.js': 'import "./a.js";', 'a.js': '' });
  execFileSync('mkfifo', [join(folder, 'package.json')]);
  return join(folder, 'index.js');
}

const whenBuilding = (pid: number) =>
  vi.waitFor(
    () => {
      const started = startedBy(pid);
      expect(started.services).toHaveLength(1);
      return started;
    },
    { timeout: 20_000, interval: 100 },
  );

function startApplication(...args: string[]) {
  const child = spawn(process.execPath, [APPLICATION, ...args]);
  onTestFinished(() => void child.kill('SIGKILL'));
  let output = '';
  child.stdout.on('data', (data) => (output += data));
  child.stderr.on('data', (data) => (output += data));
  return { pid: child.pid, output: once(child, 'close').then(() => output) };
}

test.each(Object.entries(BOMBS))('%s fails its own build and no other', async (_, source) => {
  const numbers = Array.from({ length: 20 }, (_, n) => n);
  const [error, ...answers] = await Promise.all([failureOf(buildPeer({ source })), ...numbers.map(answer)]);
  expect(error).toMatchObject({
    code: 'ERR_LOAD',
    message: expect.stringMatching(/512 MiB of memory|deep nesting/),
  });
  expect(answers).toEqual(numbers);
  expect(await Promise.all([1, 2].map(answer))).toEqual([1, 2]);
});

test('a build is stopped after 30 seconds', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const settled = vi.fn();
  withinLimits(() => new Promise(() => {})).then(settled);
  await vi.advanceTimersByTimeAsync(29_999);
  expect(settled).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect(settled).toHaveBeenCalledWith({ problems: [{ text: expect.stringContaining('more than 30 s') }] });
});

test('too much text is refused', async () => {
  const names = ['a.js', 'b.js', 'c.js', 'd.js'];
  const folder = folderWith({
    'huge.js': '',
    'one.js': 'import "./huge.js";',
    'many.js': names.map((name) => `import "./${name}";`).join(''),
    ...Object.fromEntries(names.map((name) => [name, ' '.repeat(22 * MIB)])),
  });
  truncateSync(join(folder, 'huge.js'), 32 * MIB + 1);
  await expect(buildPeer({ source: ' '.repeat(32 * MIB + 1) })).rejects.toThrow('larger than 32 MiB');
  await expect(buildPeer(join(folder, 'huge.js'))).rejects.toThrow('larger than 32 MiB');
  await expect(buildPeer(join(folder, 'one.js'))).rejects.toThrow('"huge.js" is larger than 32 MiB');
  await expect(buildPeer(join(folder, 'many.js'))).rejects.toThrow('64 MiB of source');
});

test('idle builders go away, and come back when needed', async (context) => {
  needs(context, hasPs, 'ps');
  await answer(1);
  const { builders, services } = startedBy(process.pid);
  expect(services).not.toEqual([]);
  await expectGone([...builders, ...services]);
  await buildPeer('test/samples/bundle-1.peer');
  expect(startedBy(process.pid).builders).toEqual([]);
  expect(await answer(2)).toBe(2);
});

test.for(['builders', 'services'])(
  'a build fails quietly when one of its %s is killed, and the next works',
  async (kind, context) => {
    needs(context, hasPs, 'ps');
    const application = startApplication(stalledPeer());
    const started = await whenBuilding(application.pid);
    // On SIGQUIT, Go prints a long report, as it does when it crashes.
    process.kill(started[kind][0], kind === 'services' ? 'SIGQUIT' : 'SIGKILL');
    expect(await application.output).toBe('ERR_LOAD\nbuilt\n');
    await expectGone([...started.builders, ...started.services]);
  },
);

test('nothing outlives an application that is killed during a build', async (context) => {
  needs(context, hasPs, 'ps');
  const application = startApplication(stalledPeer());
  const { builders, services } = await whenBuilding(application.pid);
  process.kill(application.pid, 'SIGKILL');
  await expectGone([...builders, ...services]);
});

test.each([
  ['--inspect', ['--inspect=127.0.0.1:0', APPLICATION], {}],
  ['a small heap', ['--max-old-space-size=32', APPLICATION], {}],
  ['tsx', ['--import', 'tsx', APPLICATION], {}],
  ['--input-type', ['--input-type=module', '-e', `import './${APPLICATION}'`], {}],
  ['a worker thread', ['-e', `new worker_threads.Worker('./${APPLICATION}')`], {}],
  [
    'NODE_OPTIONS',
    [APPLICATION],
    { NODE_OPTIONS: '--import=data:text/javascript,process.send&&process.exit(1)' },
  ],
])('an application builds and then exits by itself, under %s', async (_, args, env) => {
  const { stdout } = await promisify(execFile)(process.execPath, args, { env: { ...process.env, ...env } });
  expect(stdout).toBe('built\n');
});
