import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { diffGraphs, findPaths, scanGraph } from 'peerward/graph';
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
