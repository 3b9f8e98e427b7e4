import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { bubblewrapWorks, needs } from '../../support/requirements.js';
import { folderWith, peerward } from '../cli/support.js';
import { connect, projectWith } from '../serve/mcp/support.js';

const canConfine = bubblewrapWorks();

const PATCH = JSON.stringify('--- a/a.txt\n+++ b/a.txt\n@@ -1 +1 @@\n-old\n+new\n');

async function serverThatNotes(seen: unknown[] = []) {
  const server = createServer((request, response) => {
    seen.push(request.headers.authorization);
    response.end('hello');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test('--allow-net gives fetch those origins alone', async () => {
  const [listed, other] = [await serverThatNotes(), await serverThatNotes()];
  const get = (url, ...flags) => peerward(['run', '-e', `return (await fetch("${url}")).text()`, ...flags]);
  expect(await get(listed, '--allow-net', `${other}/only, ${listed}`)).toMatchObject({
    stdout: '"hello"\n',
    stderr: '',
  });
  expect(await get(other, '--allow-net', listed)).toMatchObject({ code: 1, stdout: '' });
  expect((await get(listed)).stderr).toContain('--allow-net');
});

test('--allow-read reads, and only --allow-write patches', async () => {
  const cwd = folderWith({ 'site/a.txt': 'old\n', 'other/b.txt': '' });
  const script = `await host.workspace.patch({ patch: ${PATCH} }).catch((error) => console.log(error.code));
    return host.workspace.read({ path: 'a.txt' })`;
  const run = (...flags) => peerward(['run', '-e', script, ...flags], { cwd });
  expect(await run('--allow-read', 'site')).toMatchObject({
    stdout: '"old\\n"\n',
    stderr: expect.stringContaining('ERR_DENIED'),
  });
  for (const folders of [
    ['other', 'site'],
    ['', 'site'],
    ['absent', 'absent'],
  ]) {
    expect((await run('--allow-read', folders[0], '--allow-write', folders[1])).code).toBe(2);
  }
  expect(readFileSync(join(cwd, 'site/a.txt'), 'utf8')).toBe('old\n');
  expect((await run('--allow-read', './site/', '--allow-write', 'site')).stdout).toBe('"new\\n"\n');
});

test('--allow-run sees the allowed folder, or an empty one', async (context) => {
  needs(context, canConfine, 'bubblewrap');
  const cwd = folderWith({ 'a.txt': '' });
  const args = [
    'run',
    '-e',
    'return (await host.process.run({ command: "ls" })).stdout',
    '--allow-run',
    'ls',
  ];
  expect((await peerward(args, { cwd })).stdout).toBe('""\n');
  expect((await peerward([...args, '--allow-read', '.'], { cwd })).stdout).toBe('"a.txt\\n"\n');
});

test('a config gives all three, with secrets that the peer never shows', async (context) => {
  needs(context, canConfine, 'bubblewrap');
  const seen = [];
  const origin = await serverThatNotes(seen);
  const cwd = folderWith({
    'conf/site/a.txt': 'old\n',
    'conf/other/a.txt': 'other\n',
    'conf/token': 'open-sesame\r\n',
    'conf/pin': 'pin-9876',
    'conf/own.mjs': 'export const one = () => 1;',
    'conf/p.js': `export async function work(url, host) {
      console.log('open-sesame pin-9876 Falcon');
      const { stdout } = await host.process.run({ command: 'printenv', args: ['WORD'] });
      return [await (await fetch(url)).text(), await host.workspace.read({ path: 'a.txt' }), stdout, await host.one()];
    }`,
    'conf/peerward.yaml': `redact: { secrets: [{ file: pin }], patterns: [Falcon] }
peers:
  p:
    from: p.js
    grants:
      module: own.mjs
      fetch:
        allow: ['${origin}/v1']
        headers: [{ origin: '${origin}', name: Authorization, prefix: 'token=', secret: { file: token } }]
      workspace: { root: site }
      process: { root: site, allow: [{ command: printenv, args: [WORD] }], secrets: { WORD: { file: token } } }`,
  });
  const args = ['run', 'p', '--config', 'conf/peerward.yaml', '--input', JSON.stringify(`${origin}/v1/a`)];
  const { stdout, stderr } = await peerward(args, { cwd });
  expect(JSON.parse(stdout || 'null'), stderr).toEqual(['hello', 'old\n', '[REDACTED]\n', 1]);
  expect(stderr).toContain('[REDACTED] [REDACTED] [REDACTED]');
  expect(seen).toEqual(['token=open-sesame']);
  expect(JSON.parse((await peerward([...args, '--allow-read', 'conf/other'], { cwd })).stdout)[1]).toBe(
    'other\n',
  );
});

test.each([
  [
    'fetch: { allow: [{ origin: "https://a.example", method: [GET] }] }',
    /:5: .*allow\[0\]\.method: .*"methods"/,
  ],
  ['fetch: { allow: ["ftp://a.example"] }', /:5: peers\.p\.grants\.fetch: /],
  [
    'fetch: { allow: [a.example], headers: [{ origin: a.example, name: X, secret: hunter2 }] }',
    /must not be written in the config/,
  ],
  [
    'fetch: { allow: [a.example], headers: [{ origin: a.example, name: X, secret: { env: UNSET_1 } }] }',
    /not set/,
  ],
  ['workspace: { root: absent }', /peerward\.yaml:\d: peers\.p.*does not exist/],
  ['workspace: { root: . }\n      module: own.mjs', /:5: .*also exports "workspace"/],
  ['process: { root: ., allow: [no-such-program] }', /peerward\.yaml:\d: peers\.p.*no-such-program/],
])('a config with %s is refused', async (section, reason) => {
  const cwd = folderWith({
    'p.js': 'export const work = () => 1;',
    'own.mjs': 'export const workspace = () => 1;',
    'peerward.yaml': `peers:\n  p:\n    from: p.js\n    grants:\n      ${section}`,
  });
  const { code, stderr } = await peerward(['run', 'p'], { cwd });
  expect(stderr).toMatch(reason);
  expect(stderr).not.toContain('hunter2');
  expect(code).toBe(2);
});

test('the script tool tells a model of the built-in grants', async () => {
  const grants = { fetch: { allow: ['a.example'] }, workspace: { root: '.' } };
  const folder = projectWith({ scripts: { grants } }, { 'a.txt': 'text' });
  const { call, listed, stderr } = await connect(folder, { flags: ['--scripts'] });
  const { description } = (await listed()).run_script;
  expect(description).toContain('the global fetch(url, init). It reaches only https://a.example');
  expect(description).toMatch(/Only dry runs.*\s+patch\(/);
  expect(description).not.toMatch(/none of .*fetch/);
  expect((await call('run_script', { script: 'return host.workspace.read({ path: "a.txt" })' })).text).toBe(
    '"text"',
  );
  expect(stderr()).toBe('');
});

test('the example repairs its project', async (context) => {
  needs(context, canConfine, 'bubblewrap');
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/repair/main.js']);
  expect(stdout).toMatch(/before: false.*\+.*sum \+ price.*now: true/s);
});
