import { spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { processGrant, reachOf } from 'peerward/grants';
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { failure, ISOLATIONS, testHost } from '../../support/hosts.js';
import { bubblewrapWorks, needs } from '../../support/requirements.js';
import { folderWith, peerward } from '../cli/support.js';

const hasBubblewrap = bubblewrapWorks();
const SECRET = 'correct-horse-battery';
const PATIENCE = { timeout: 10_000 };

/** Where Node is built as a library, as conda's is, its `node` is of no use without these. */
const NODE_LIBRARIES = process.config.variables.node_shared ? [join(process.execPath, '../../lib')] : [];

function granted(options = {}, files = {}) {
  const root = realpathSync(folderWith(files));
  const grant = processGrant({ allow: ['sh', 'node'], root, readOnly: NODE_LIBRARIES, ...options });
  const sh = (script, more = {}, context = {}) =>
    grant.run({ command: 'sh', args: ['-c', script], ...more }, context);
  const node = (script, more = {}) => grant.run({ command: 'node', args: ['-e', script], ...more });
  return { root, grant, sh, node };
}

function load(options) {
  return testHost().run('', { grants: { process: processGrant({ root: folderWith(), ...options }) } });
}

function usePath(path) {
  vi.stubEnv('PATH', path);
  onTestFinished(() => void vi.unstubAllEnvs());
}

function programsIn(files) {
  const folder = realpathSync(folderWith(files));
  for (const name of Object.keys(files)) chmodSync(join(folder, name), 0o755);
  return folder;
}

/** A `sleep` that the list of processes tells from any other. */
function sleeper() {
  const line = `sleep 40.${parseInt(randomUUID().slice(0, 8), 16)}`;
  const listed = () => spawnSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' }).stdout.split('\n');
  const count = () => listed().filter((each) => each.trim() === line).length;
  return { line, listed, reaches: (expected) => expect.poll(count, PATIENCE).toBe(expected) };
}

describe.for([true, false])('with confine: %s', (confine) => {
  beforeEach((context) => needs(context, hasBubblewrap || !confine, 'bubblewrap'));

  test.each(ISOLATIONS)('a peer in a %s runs a command, and catches a refusal', async (isolation) => {
    const { grant } = granted({ confine }, { 'src/a.txt': 'hello' });
    const script = `
      const ran = await host.process.run({ command: 'sh', args: ['-c', 'cat a.txt; echo oh >&2; exit 3'], cwd: 'src' });
      return [ran, await host.process.run({ command: 'ls' }).catch((error) => error.code)];`;
    const { value, receipt } = await testHost().run(script, { isolation, grants: { process: grant } });
    const ran = {
      exit_code: 3,
      signal: null,
      timed_out: false,
      stdout: 'hello',
      stderr: 'oh\n',
      truncated: false,
    };
    expect(value).toEqual([ran, 'ERR_DENIED']);
    expect(receipt.grants.map(({ errorCode }) => errorCode)).toEqual([undefined, 'ERR_DENIED']);
  });

  test('arguments stay text, up to the limits', async () => {
    const { grant } = granted({ confine, allow: ['printf'] });
    const words = ['$(id)', '*', '', '--bind', 'a\nb', 'é😀'];
    const { stdout } = await grant.run({ command: 'printf', args: ['%s|', ...words] });
    expect(stdout).toBe(words.join('|') + '|');
    const most = ['%.1s', ...Array(127).fill('x'.repeat(4096))];
    expect((await grant.run({ command: 'printf', args: most })).stdout).toBe('x'.repeat(127));
  });

  test('the environment holds what was granted, and secrets are redacted', async () => {
    const { grant } = granted({ confine, allow: ['env'], env: { MODE: 'a b' }, secrets: { PHRASE: SECRET } });
    const lines = (await grant.run({ command: 'env' })).stdout.trim().split('\n');
    const rest = lines.filter((line) => !/^(PATH|LANG|HOME|PWD)=/.test(line));
    expect(rest.sort()).toEqual(['MODE=a b', 'PHRASE=[REDACTED]']);
  });

  test("the host's secrets are redacted too", async () => {
    const { grant } = granted({ confine }, { note: SECRET });
    const script = `return host.process.run({ command: 'sh', args: ['-c', 'cat note >&2'] })`;
    const { value } = await testHost({ redact: { secrets: [SECRET] } }).run(script, {
      grants: { process: grant },
    });
    expect(value.stderr).toBe('[REDACTED]');
  });

  test('output loses configured secrets, and nothing else', async () => {
    const text = [
      '{"dependencies":{"cookie":"^1.0.2"},"token":"abc123"}',
      'password = input()',
      `https://ann:pw@example.com Bearer ${'a1'.repeat(12)} \u001b[32mgreen\u001b[0m`,
      `§ and ${SECRET.slice(0, 5)} (truncated)`,
    ].join('\n');
    const { grant } = granted({ confine, secrets: { PHRASE: SECRET } }, { note: text.replace('§', SECRET) });
    const shown = text.replace('§', '[REDACTED]');
    const result = await grant.run({ command: 'sh', args: ['-c', 'cat note; cat note >&2'] });
    expect(result).toMatchObject({ stdout: shown, stderr: shown, truncated: false });
  });

  test('no cut leaves a part of a secret', async () => {
    const { node } = granted({ confine, secrets: { PHRASE: SECRET.repeat(50) } });
    const shown = await node(`console.log('.'.repeat(65_500) + process.env.PHRASE + '.'.repeat(99))`);
    const kept = await node(`console.log((process.env.PHRASE + ' ').repeat(1000))`);
    for (const { stdout, truncated } of [shown, kept]) {
      expect([truncated, stdout.includes('corr'), stdout.endsWith(' (truncated)')]).toEqual([
        true,
        false,
        true,
      ]);
    }
  });

  test('64 KiB of output come whole, and a flood leaves room for errors', async () => {
    const { sh } = granted({ confine });
    const whole = await sh('yes | head -c 65536');
    expect([whole.stdout.length, whole.truncated]).toEqual([65_536, false]);
    // Longer than any string can be, so it cannot have been kept.
    const flood = await sh('head -c 600000000 /dev/zero; echo failed >&2');
    expect(flood).toMatchObject({ exit_code: 0, stderr: 'failed\n', truncated: true });
    expect(flood.stdout.length + flood.stderr.length).toBe(65_536);
  });

  test('a signal is reported as far as it is known', async () => {
    const ending = confine ? { exit_code: 143, signal: null } : { exit_code: null, signal: 'SIGTERM' };
    expect(await granted({ confine }).sh('kill -TERM $$')).toMatchObject({ ...ending, timed_out: false });
  });

  test('a timeout ends the whole group, and keeps the output', async () => {
    const { line, reaches } = sleeper();
    const result = granted({ confine }).sh(`trap '' TERM; echo begun; ${line} & ${line}`, {
      timeout_ms: 1500,
    });
    await reaches(2);
    expect(await result).toMatchObject({
      exit_code: null,
      signal: 'SIGKILL',
      timed_out: true,
      stdout: 'begun\n',
    });
    await reaches(0);
  });

  test("a call's abort ends the group, and frees its place", async () => {
    const { line, reaches } = sleeper();
    const { grant, sh } = granted({ confine, maxProcesses: 1 });
    const controller = new AbortController();
    const call = testHost().run('return host.process.run(input)', {
      input: { command: 'sh', args: ['-c', `${line} & ${line}`] },
      grants: { process: grant },
      limits: { timeoutMs: 30_000 },
      signal: controller.signal,
    });
    await reaches(2);
    await failure(sh('true'), 'ERR_LIMIT');
    controller.abort();
    await failure(call, 'ERR_ABORTED');
    await reaches(0);
    await vi.waitFor(() => sh('true'), PATIENCE);
  });

  test('what a command leaves running ends with it', async () => {
    const { line, reaches } = sleeper();
    expect((await granted({ confine }).sh(`${line} & echo done`)).stdout).toBe('done\n');
    await reaches(0);
  });

  test('a grandchild that left the group and holds the pipes does not hang the call', async () => {
    const { stdout } = await granted({ confine }).node(`
      const child = require('child_process').spawn('sleep', ['300'], { detached: true, stdio: 'inherit' });
      child.unref();
      console.log(child.pid);`);
    expect(stdout).toMatch(/^\d+\n$/);
    if (!confine) process.kill(Number(stdout));
  });

  test("commands die with a killed host, and no process's arguments hold a secret", async () => {
    const { line, listed, reaches } = sleeper();
    const phrase = randomUUID();
    const script = `
      import { processGrant } from 'peerward/grants';
      const grant = processGrant({ allow: ['sh'], root: 'docs', confine: ${confine}, secrets: { PHRASE: '${phrase}' } });
      await grant.run({ command: 'sh', args: ['-c', '${line} & ${line}'] });`;
    const host = spawn(process.execPath, ['--input-type=module']);
    onTestFinished(() => void host.kill('SIGKILL'));
    host.stdin.end(script);
    await reaches(2);
    expect(listed().filter((each) => each.includes(phrase))).toHaveLength(0);
    host.kill('SIGKILL');
    await reaches(0);
  });

  test('a program that cannot start is an error, not an exit code', async () => {
    const tool = join(programsIn({ tool: '#!/no/such/interpreter\n' }), 'tool');
    const { message } = await failure(
      granted({ confine, allow: [tool] }).grant.run({ command: tool }),
      'ERR_OPTIONS',
    );
    expect(message).toMatch(/could not be started.*no such file/i);
  });
});

describe('a confined command', () => {
  beforeEach((context) => needs(context, hasBubblewrap, 'bubblewrap'));

  test('sees the root and the readOnly folders, and no other', async () => {
    const [shown, hidden] = [folderWith({ a: '' }), folderWith({ a: '' })];
    const { root, sh } = granted({ readOnly: [shown] }, { a: '' });
    symlinkSync(hidden, join(root, 'link'));
    const paths = [
      'a',
      `${shown}/a`,
      `${hidden}/a`,
      'link/a',
      process.cwd() + '/package.json',
      '/etc/shadow',
      '/var',
    ];
    const { stdout } = await sh(`for path in ${paths.join(' ')}; do test -e $path && echo $path; done`);
    expect(stdout).toBe(`a\n${shown}/a\n`);
  });

  test('can write only to a /tmp of its own, and has no capability', async () => {
    const shown = folderWith();
    const { sh } = granted({ readOnly: [shown] });
    const paths = ['.', shown, '/', '/usr/bin', '/etc', '/proc/sys/kernel/panic', '/tmp'];
    expect((await sh(`for path in ${paths.join(' ')}; do test -w $path && echo $path; done`)).stdout).toBe(
      '/tmp\n',
    );
    expect((await sh('grep CapEff /proc/self/status')).stdout).toMatch(/^CapEff:\s0+\n$/);
    const scratch = `/tmp/${randomUUID()}`;
    expect((await sh(`touch ${scratch}`)).exit_code).toBe(0);
    expect([existsSync(scratch), (await sh(`test -e ${scratch}`)).exit_code]).toEqual([false, 1]);
  });

  test.each(['.git/config', '.git'])('changes a writable root, but not %s', async (file) => {
    const { root, sh } = granted({ write: true }, { [file]: 'kept' });
    await sh(`echo new > made; echo lost > ${file}; mv .git moved; rm -rf .git`);
    expect(['made', file].map((name) => readFileSync(join(root, name), 'utf8'))).toEqual(['new\n', 'kept']);
  });

  test('cannot write to a .git that came later, or see through one that is a link', async () => {
    const later = granted({ write: true });
    await later.sh('true');
    mkdirSync(join(later.root, '.git'));
    expect((await later.sh('test -w .git')).exit_code).toBe(1);

    const { sh } = granted({ write: true });
    await sh(`ln -s ${folderWith()} .git`);
    expect((await failure(sh('ls .git/'), 'ERR_OPTIONS')).message).toContain('.git in the root is a link');
  });

  test('has a network only if a granted host is requested, and then not that host alone', async () => {
    const server = createServer((_, response) => response.end('reached')).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const script = `fetch('http://127.0.0.1:${server.address().port}')
      .then((response) => response.text(), (error) => error.cause.code).then(console.log)`;
    const { node } = granted({ egress: ['API.example.com'] });
    expect((await node(script)).stdout).toBe('ECONNREFUSED\n');
    expect((await node(script, { requested_egress_hosts: ['api.Example.com'] })).stdout).toBe('reached\n');
  });

  test('may be installed under a home folder, which stays hidden', async () => {
    const home = programsIn({
      '.npmrc': '',
      'tools/bin/runtime': readFileSync('/bin/sh'),
      'tools/bin/other': '',
      'tools/lib/node_modules/manager/bin/cli':
        '#!/usr/bin/env runtime\ncat "$1"/tools/lib/*/*/data; cd "$1"; find . ! -type d | sort',
      'tools/lib/node_modules/manager/data': 'data\n',
    });
    symlinkSync('../lib/node_modules/manager/bin/cli', join(home, 'tools/bin/manager'));
    usePath(`${home}/tools/bin:${process.env.PATH}`);
    const { stdout } = await granted({ allow: ['manager'] }).grant.run({ command: 'manager', args: [home] });
    expect(stdout.trim().split('\n')).toEqual([
      'data',
      './tools/bin/manager',
      './tools/bin/runtime',
      './tools/lib/node_modules/manager/bin/cli',
      './tools/lib/node_modules/manager/data',
    ]);
  });

  test('can be npm test', async () => {
    const files = { 'package.json': '{ "scripts": { "test": "node -p 6*7" } }' };
    const result = await granted({ allow: ['npm'] }, files).grant.run({
      command: 'npm',
      args: ['test', '-s'],
    });
    expect(result).toMatchObject({ exit_code: 0, stdout: '42\n' });
  });

  test('doctor finds bubblewrap', async () => {
    expect(JSON.parse((await peerward(['doctor', '--json'])).stdout).bubblewrap).toEqual({ works: true });
  });
});

describe('the load fails', () => {
  const refusal = async (options) => (await failure(load(options), 'ERR_OPTIONS')).message;

  test('without bubblewrap, unless confine is false', async () => {
    usePath(folderWith());
    expect(await refusal({ allow: ['/bin/sh'] })).toMatch(/not on PATH.*confine: false/);
    await load({ allow: ['/bin/sh'], confine: false });
  });

  test.each([
    'setting up uid map: Permission denied',
    'loopback: Failed RTM_NEWADDR: Operation not permitted',
    'Creating new namespace failed: Permission denied',
    'No permissions to create a new namespace, likely because the kernel does not allow non-privileged user namespaces. See <https://deb.li/bubblewrap> or <file:///usr/share/doc/bubblewrap/README.Debian.gz>.',
  ])('with a link to the manual, if bubblewrap says "%s"', async (wording) => {
    usePath(programsIn({ bwrap: `#!/bin/sh\necho "bwrap: ${wording}" >&2; exit 1` }));
    const message = await refusal({ allow: ['/bin/sh'] });
    expect(message).toContain(wording.slice(0, 60));
    expect(message).toContain('docs/reference/command-grant.md#ubuntu-and-apparmor');
    expect(readFileSync('docs/reference/command-grant.md', 'utf8')).toContain('# Ubuntu and AppArmor\n');
  });

  test('and doctor shows the same link', async () => {
    const folder = programsIn({ bwrap: '#!/bin/sh\necho "bwrap: setting up uid map" >&2; exit 1' });
    usePath(`${folder}:${process.env.PATH}`);
    const { stdout } = await peerward(['doctor']);
    expect(stdout).toMatch(/MISSING +bubblewrap .*command-grant\.md#ubuntu-and-apparmor.*uid map/);
  });

  test.each([
    [{ allow: ['no-such-program'] }, 'no executable "no-such-program"'],
    [{ allow: ['npm test'] }, '{ command, args }'],
    [{ allow: [], root: 'package.json' }, 'is not a folder'],
    [{ allow: [], readOnly: ['no-such-folder'] }, 'in readOnly cannot be opened'],
  ])('for %j', async (options, advice) => expect(await refusal(options)).toContain(advice));

  test('for what a peer could replace in a writable root', async () => {
    const root = programsIn({ 'bin/tool': '', 'bin/bwrap': '' });
    const writable = { root, write: true, allow: [] };
    symlinkSync('/bin/sh', join(root, 'shell'));
    expect(await refusal({ ...writable, allow: [`${root}/bin/tool`] })).toContain('"bin/tool" is inside');
    expect(await refusal({ ...writable, allow: [`${root}/shell`] })).toContain('"shell" is inside');
    expect(await refusal({ ...writable, readOnly: [`${root}/bin`] })).toContain('"bin" is inside');
    usePath(`${root}/bin`);
    expect(await refusal(writable)).toContain('"bin/bwrap" is inside');
  });
});

test('programs are resolved when the grant is made', async () => {
  const { sh } = granted({ confine: false });
  usePath(programsIn({ sh: '#!/bin/sh\necho other' }));
  expect((await sh('echo listed')).stdout).toBe('listed\n');
});

test('cwd is a folder inside the root', async () => {
  const { root, sh } = granted({ confine: false }, { file: '' });
  symlinkSync(folderWith(), join(root, 'out'));
  for (const cwd of ['..', root, 'out', '.git']) await failure(sh('true', { cwd }), 'ERR_DENIED');
  for (const cwd of ['file', 'missing']) await failure(sh('true', { cwd }), 'ERR_OPTIONS');
});

test('the reach is stated, and is everything without confinement', () => {
  const options = { egress: ['example.com'], readOnly: ['/opt'], secrets: { PHRASE: SECRET }, write: true };
  const { root, grant } = granted(options);
  const named = { commands: ['sh', 'node'], secrets: ['PHRASE'] };
  const folders = [
    { path: root, write: true },
    { path: '/opt', write: false },
  ];
  expect(reachOf(grant)).toEqual({ hosts: ['example.com'], folders, ...named });
  expect(reachOf(granted().grant).hosts).toEqual([]);
  const everything = { hosts: ['*'], folders: [{ path: '/', write: true }], ...named };
  expect(reachOf(granted({ ...options, confine: false }).grant)).toEqual(everything);
});

test.each([
  [{ alow: [] }, 'did you mean "allow"'],
  [{ allow: [{ command: 'sh', arg: [] }] }, 'allow[0]: unknown option "arg"'],
  [{ egress: ['https://example.com'] }, 'a host such as'],
  [{ env: { A: 'a\0b' } }, 'env must be'],
  [{ secrets: { A: undefined } }, 'secrets must be'],
  [{ env: { A: 'a' }, secrets: { A: 'b' } }, 'both env and secrets'],
])('the options %j are refused', (options, advice) => expect(() => granted(options)).toThrow(advice));
