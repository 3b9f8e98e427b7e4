import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { folderWith, peerward, start } from '../cli/support.js';

const configWith = (grants) => `peers:
  shop:
    from: shop.js
    grants:
      workspace: { root: site }
      ${grants}
gateway: { clients: { app: { key: { file: app.key }, operations: [shop.*] } } }`;

const SAFE = configWith('');
const LEAKY = configWith(
  'fetch: { allow: [pay.example], headers: [{ origin: pay.example, name: X-Key, secret: { file: pay.key } }] }',
);

const FILES = {
  'peerward.yaml': SAFE,
  'shop.js': 'export const look = async (_, host) => (await host.workspace.list()).length;',
  'site/a.txt': '',
  'app.key': 'ab'.repeat(32),
  'pay.key': 'open-sesame',
  'policy.yaml':
    'rules:\n  - { id: no-key, forbid: { from: "client:*", to: [secret:pay.key, secret:TYPO] } }',
};

/** These tests start more than a dozen processes in turn, which takes minutes on a busy machine. */
const MANY_COMMANDS = { timeout: 300_000 };

test('a change is scanned, compared, checked and exported', MANY_COMMANDS, async () => {
  const cwd = folderWith(FILES);
  const graph = (...args) => peerward(['graph', ...args], { cwd });
  expect((await graph('scan', '-o', 'old.json')).stdout).toMatch(/^old\.json: \d+ nodes, \d+ edges\n$/);
  writeFileSync(join(cwd, 'peerward.yaml'), LEAKY);
  await graph('scan', '.', '-o', 'new.json');

  const { stdout } = await graph('paths', 'new.json', '--from', 'client:*', '--to', 'secret:*');
  expect(stdout).toMatch(
    /^client:app\n.*operation:shop\.look.*\n.*grant:shop\.fetch.*\n.*secret:pay\.key.*peerward\.yaml:6\)\n$/,
  );
  expect((await graph('paths', 'new.json', '--from', 'app', '--to', '*')).code).toBe(2);
  expect(await graph('diff', 'old.json', 'new.json')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('secret:pay.key'),
  });
  expect((await graph('diff', 'new.json', 'old.json')).code).toBe(0);
  expect(await graph('check', 'old.json')).toMatchObject({ code: 0, stderr: '' });
  expect(await graph('check', 'new.json')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('read-and-send'),
  });
  const own = await graph('check', 'new.json', '--policy', 'policy.yaml', '--json');
  expect([own.code, JSON.parse(own.stdout).findings.length]).toEqual([1, 1]);
  expect(JSON.parse(own.stdout).mistakes).toMatchObject([{ selector: 'secret:TYPO' }]);
  expect((await graph('export', 'new.json', '--format', 'JSON')).stdout).toBe(
    readFileSync(join(cwd, 'new.json'), 'utf8'),
  );
  expect((await graph('export', 'new.json', '--format', 'html')).stdout).toMatch(/^<!doctype html>/i);

  await graph('scan', '-o', 'cut.json', '--limit', 'edges=1');
  expect(await graph('check', 'cut.json')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('incomplete'),
  });
  expect((await graph('unused', 'new.json')).code).toBe(2);
  await peerward(['run', 'shop', '--ledger', 'led'], { cwd });
  await graph('scan', '-o', 'ran.json', '--ledger', 'led', '--key', 'led.key.pub');
  const unused = (await graph('unused', 'ran.json')).stdout;
  expect([unused.includes('grant:shop.fetch'), unused.includes('workspace.list')]).toEqual([true, false]);
});

function watched(args, cwd) {
  const { child, exited } = start(args, cwd);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  return { child, exited, said: (pattern) => vi.waitUntil(() => pattern.exec(output), 30_000) };
}

test('serve --policy refuses to reload or start on a violation', async () => {
  const cwd = folderWith(FILES);
  const { child, exited, said } = watched(['serve', '--policy', 'policy.yaml'], cwd);
  await said(/listening/);
  writeFileSync(join(cwd, 'peerward.yaml'), LEAKY);
  child.kill('SIGHUP');
  await said(/reload-failed .*no-key: client:app reaches secret:pay\.key/);
  expect((await peerward(['call', 'shop.look'], { cwd })).stdout).toBe('1\n');
  child.kill('SIGTERM');
  await exited;
  expect(await peerward(['serve', '--policy', 'built-in'], { cwd })).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('read-and-send'),
  });
});

test('graph serve offers the report until it is stopped', async () => {
  const { child, exited, said } = watched(['graph', 'serve', 'test/samples/graph-1.json']);
  const [url] = await said(/http:\/\/127\.0\.0\.1:\d+\/?(?=\n)/);
  expect(await (await fetch(url)).text()).toMatch(/^<!doctype html>/i);
  child.kill('SIGTERM');
  expect(await exited).toBe(0);
});

test('-o replaces only a file of its own kind', MANY_COMMANDS, async () => {
  const cwd = folderWith(FILES);
  const graph = (...args) => peerward(['graph', ...args], { cwd });
  const twice = async (...args) => [(await graph(...args)).code, (await graph(...args)).code];
  expect(await twice('scan', '-o', 'g.json')).toEqual([0, 0]);
  for (const format of ['json', 'dot', 'mermaid', 'sarif', 'html']) {
    expect(await twice('export', 'g.json', '--format', format, '-o', format)).toEqual([0, 0]);
  }
  for (const args of [
    ['scan', '-o', 'peerward.yaml'],
    ['export', 'g.json', '--format', 'html', '-o', 'g.json'],
  ]) {
    const before = readFileSync(join(cwd, args.at(-1)));
    expect(await graph(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('another name') });
    expect(readFileSync(join(cwd, args.at(-1)))).toEqual(before);
  }
});
