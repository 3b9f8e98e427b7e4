import { symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { checkGraph, diffGraphs, findPaths, scanGraph } from 'peerward/graph';
import { expect, test } from 'vitest';
import { folderWith } from '../cli/support.js';
import { PEER, reachOf, scanOf } from './scan-support.js';

const withGrants = (grants, more = '') => ({
  'p.js': PEER,
  'peerward.yaml': `peers: { p: { from: p.js, grants: { ${grants} } } }\n${more}`,
});
const skill = (tools) => ({ 'a/SKILL.md': `---\nallowed-tools: ${tools}\n---\n` });

test.each([
  ['mcp__*', 'secret:KEY'],
  ['mcp__my_shop__quote', 'secret:KEY'],
  ['mcp__my_shop', 'asset:command/token.sh'],
  ['Bash(git status && curl x)', 'asset:command/curl'],
])('a skill with %s reaches %s', async (tools, asset) => {
  const server = { command: 'shop', env: { KEY: 'x' }, headersHelper: './token.sh' };
  const snapshot = await scanOf({
    ...skill(tools),
    '.mcp.json': JSON.stringify({ mcpServers: { 'my.shop': server } }),
  });
  expect(reachOf(snapshot, 'skill:a')).toContain(asset);
});

test('a key that is a link into a readable folder is reached', async () => {
  const files = withGrants('workspace: { root: site }', 'redact: { secrets: [{ file: a.key }] }');
  const folder = folderWith({ ...files, 'site/real.key': 'x' });
  symlinkSync('site/real.key', join(folder, 'a.key'));
  expect(reachOf(await scanGraph(folder), 'peer:p')).toContain('secret:a.key');
});

test('an asset with no node is reached through what takes it in', async () => {
  const snapshot = await scanOf({ ...withGrants('workspace: { root: site }'), ...skill('Bash') });
  const reaches = (from, to) => findPaths(snapshot, { from, to }).paths.length > 0;
  expect([reaches('skill:a', 'asset:command/rm'), reaches('peer:p', 'asset:folder/site/private')]).toEqual([
    true,
    true,
  ]);
  expect([reaches('peer:p', 'asset:command/rm'), reaches('peer:p', 'asset:folder/sitemap')]).toEqual([
    false,
    false,
  ]);
});

test('a diff shows a wider grant that has the same edges', async () => {
  const before = await scanOf(
    withGrants('process: { root: ., allow: [{ command: node, args: [--version] }] }'),
  );
  const after = await scanOf(withGrants('process: { root: ., allow: [node] }'));
  expect(diffGraphs(before, after)).toMatchObject({
    edgesAdded: [],
    labelsChanged: [{ id: 'grant:p.process.run' }],
  });
});

test('a folder with no config is remarked on, and no user in a broken URL is taken for a host', async () => {
  const snapshot = await scanOf({
    '.mcp.json': '{ "mcpServers": { "a": { "url": "https://madeup/x:y@a.example/" } } }',
  });
  expect(snapshot.diagnostics).toMatchObject([
    { message: expect.stringContaining('--config'), incomplete: false },
  ]);
  expect(JSON.stringify(snapshot)).not.toContain('madeup');
});

test.each([
  ['peer:p', 'asset:host/pay.example', true],
  ['peer:p', 'asset:host/PAY.example:443', true],
  ['peer:p', 'asset:host/https://pay.example/v1/charges', true],
  ['peer:p', 'asset:host/*alt.example', true],
  ['skill:a', 'asset:host/https://docs.example', true],
  ['peer:p', 'asset:host/http://pay.example', false],
  ['peer:p', 'asset:host/pay.example:8443', false],
  ['peer:p', 'asset:host/https://alt.example', false],
  ['peer:p', 'asset:host/example', false],
  ['peer:p', 'asset:folder/./site', true],
  ['peer:p', 'asset:folder/./site/private/', true],
  ['peer:p', 'secret:site/.env', true],
  ['peer:p', 'secret:./site/.env', true],
  ['peer:p', 'secret:.env', false],
  ['peer:p', 'asset:folder/site/../private', false],
])('whatever the spelling, that %s reaches %s is %s', async (from, to, isReached) => {
  const fetch = 'fetch: { allow: [pay.example, "https://alt.example:8443"] }';
  const snapshot = await scanOf({
    ...withGrants(`workspace: { root: ./site }, ${fetch}`),
    ...skill('WebFetch(domain:docs.example)'),
  });
  expect(findPaths(snapshot, { from, to }).paths.length > 0).toBe(isReached);
});

test("a variable's name is not taken for a file in a readable folder", async () => {
  const snapshot = await scanOf(withGrants('workspace: { root: . }'));
  expect(findPaths(snapshot, { from: 'peer:p', to: 'secret:PAY_KEY' }).paths).toEqual([]);
});

test.each([
  ['an absolute root', (folder) => [join(folder, 'site'), 'site/a.key']],
  ['an absolute root above', (folder) => [dirname(folder), 'site/a.key']],
  ['a root that leaves and comes back', (folder) => [`../${basename(folder)}/site`, 'site/a.key']],
  ['an absolute key', (folder) => ['site', join(folder, 'site/a.key')]],
])('a key in a readable folder is reached, with %s', async (_name, pathsIn) => {
  const folder = folderWith({ 'p.js': PEER, 'site/a.key': 'x' });
  const [root, key] = pathsIn(folder);
  const files = withGrants(`workspace: { root: ${root} }`, `redact: { secrets: [{ file: ${key} }] }`);
  writeFileSync(join(folder, 'peerward.yaml'), files['peerward.yaml']);
  expect(reachOf(await scanGraph(folder), 'peer:p')).toContain(`secret:${key}`);
});

test('a scan that finds nothing passes no check', async () => {
  expect(checkGraph(await scanOf({ 'a.txt': '' }))).toMatchObject({
    passed: false,
    incomplete: [expect.stringContaining('which folder')],
  });
});

test("an MCP server's plain settings are no secrets", async () => {
  const env = { PORT: 3000, LOG_LEVEL: 'debug', PIN_SECRET: '1234', DATABASE_URL: 'x', LEVEL: '${LEVEL}' };
  const snapshot = await scanOf({
    '.mcp.json': JSON.stringify({ mcpServers: { a: { command: 'a', env } } }),
  });
  const secrets = reachOf(snapshot, 'tool:a').filter((id) => id.startsWith('secret:'));
  expect(secrets).toEqual(['secret:DATABASE_URL', 'secret:LEVEL', 'secret:PIN_SECRET']);
});
