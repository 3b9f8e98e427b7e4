import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { checkGraph, exportGraph, findPaths, readPolicy, scanGraph, writeSnapshot } from 'peerward/graph';
import { describe, expect, test } from 'vitest';
import { failure } from '../../support/hosts.js';
import { folderWith, peerward } from '../cli/support.js';
import { graphOf, SHOP } from './graphs.js';
import { gapsOf, scanOf } from './scan-support.js';

const RISKY = 'scripts:\n  grants:\n    process: { root: ., allow: [node] }\n';
const SAFE = 'scripts: {}';
const MCP = JSON.stringify({ mcpServers: { docs: { url: 'https://docs.example.com' } } });

describe('a config in a subfolder', () => {
  test('is read if it is the only one, as if --config named it', async () => {
    const folder = folderWith({
      'apps/my shop/peerward.yaml': RISKY,
      'apps/my shop/.mcp.json': MCP,
      'node_modules/other/peerward.yaml': SAFE,
    });
    const snapshot = await scanGraph(folder);
    expect(checkGraph(snapshot)).toMatchObject({
      passed: false,
      findings: [{ rule: 'built-in/scripts-run-commands' }],
      warnings: [expect.stringContaining('used "apps/my shop/peerward.yaml"')],
    });
    const named = await scanGraph(folder, { config: join(folder, 'apps/my shop/peerward.yaml') });
    expect([named.edges, named.diagnostics]).toEqual([snapshot.edges, []]);
  });

  test('is not read through a link that leaves the folder, and the check fails', async () => {
    const folder = folderWith({ 'app/.mcp.json': MCP });
    symlinkSync(join(folderWith({ 'c.yaml': RISKY }), 'c.yaml'), join(folder, 'app/peerward.yaml'));
    const snapshot = await scanGraph(folder);
    expect(gapsOf(snapshot)).toEqual([expect.stringMatching(/^app\/peerward.yaml:1: .*outside/)]);
    expect(checkGraph(snapshot)).toMatchObject({ passed: false, findings: [] });
  });

  test('must be chosen if there are several', async () => {
    const folder = folderWith({ 'a/peerward.yml': SAFE, 'b/c/peerward.json': '{}', '.mcp.json': MCP });
    const { message } = await failure(scanGraph(folder), 'ERR_OPTIONS');
    expect(message).toContain('--config: "a/peerward.yml", "b/c/peerward.json"');
    const { warnings } = checkGraph(await scanGraph(folder, { config: join(folder, 'a/peerward.yml') }));
    expect(warnings).toEqual([expect.stringMatching(/skipped.*--config: "b\/c\/peerward.json"$/)]);
  });

  test('is named as skipped, in the check and in SARIF, if the top has a config', async () => {
    const examples = Array.from({ length: 12 }, (_, index) => [`examples/${index}/peerward.yaml`, RISKY]);
    const snapshot = await scanOf({ 'peerward.yaml': SAFE, ...Object.fromEntries(examples) });
    const { passed, warnings } = checkGraph(snapshot);
    expect(passed).toBe(true);
    expect(warnings).toEqual([expect.stringMatching(/skipped.*"examples\/0\/peerward.yaml".* and 2 more$/)]);
    expect(JSON.parse(await exportGraph(snapshot, { format: 'sarif' })).runs[0].invocations).toEqual([
      {
        executionSuccessful: true,
        toolExecutionNotifications: [{ level: 'warning', message: { text: warnings[0] } }],
      },
    ]);
  });

  test('is not called skipped if the config at the top links to it', async () => {
    const folder = folderWith({ 'conf/peerward.yaml': SAFE });
    symlinkSync('conf/peerward.yaml', join(folder, 'peerward.yaml'));
    expect((await scanGraph(folder)).diagnostics).toEqual([]);
  });
});

describe('an opaque node', () => {
  const AUDIT = [
    ['client:web', 'operation:books.add'],
    ['peer:books', 'operation:books.add'],
    ['operation:books.add', 'grant:books.audit'],
    ['grant:books.audit', 'asset:unknown', 'possible'],
  ];
  const labels = { 'grant:books.audit': { opaque: 'true' }, 'tool:docs': { opaque: 'true' } };
  const withAudit = (...edges) => graphOf([...AUDIT, ...edges], { labels });

  test('is listed for each start that might reach a target through it', () => {
    const routes = (from, to, options = {}, snapshot = withAudit(...SHOP)) =>
      findPaths(snapshot, { from, to, ...options }).mightReach;
    const audit = [{ from: 'client:web', through: 'grant:books.audit' }];
    expect(routes('client:*', 'secret:PAY_KEY')).toEqual(audit);
    expect(routes('client:*', 'secret:ABSENT')).toEqual(audit);
    expect(routes('tool:*', 'secret:*')).toEqual([{ from: 'tool:docs', through: 'tool:docs' }]);
    expect(routes('client:*', 'peer:shop')).toEqual([]);
    expect(routes('client:*', 'secret:*', { minState: 'declared' })).toEqual([]);
    expect(routes('client:*', 'secret:*', {}, withAudit(['client:web', 'secret:KEY']))).toEqual([]);
    const blocked = withAudit(...SHOP, ['operation:books.add', 'grant:books.audit', 'blocked']);
    expect(routes('client:*', 'secret:*', {}, blocked)).toEqual([]);
  });

  test('is named for each rule whose finding it could hide', async () => {
    const forbid = { from: 'client:*', to: 'secret:*' };
    const rules = [
      { id: 'open', forbid },
      { id: 'itself', forbid: { ...forbid, from: 'tool:*' } },
      { id: 'certain', minState: 'declared', forbid },
      { id: 'guarded', require: { ...forbid, control: 'control:admit' } },
      { id: 'not-usable', forbid: { ...forbid, andTo: 'peer:*' } },
      { id: 'already-found', forbid: { ...forbid, to: 'asset:unknown' } },
    ];
    const policy = await readPolicy(join(folderWith({ 'p.json': JSON.stringify({ rules }) }), 'p.json'));
    const guard = ['control:admit', 'operation:books.add', 'declared', 'guards'];
    expect(checkGraph(withAudit(guard, ['peer:other', 'secret:KEY']), { policy }).warnings).toEqual([
      'open: grant:books.audit is opaque, and could hide a finding',
      'itself: tool:docs is opaque, and could hide a finding',
    ]);
  });

  test('is reported by the commands, which still exit with 0', { timeout: 300_000 }, async () => {
    const cwd = folderWith();
    await writeSnapshot(join(cwd, 'g.json'), withAudit(['peer:other', 'secret:KEY']));
    const graph = (...args) => peerward(['graph', ...args, '--json'], { cwd });
    const paths = await graph('paths', 'g.json', '--from', 'client:web', '--to', 'secret:KEY');
    expect(paths).toMatchObject({
      code: 0,
      stderr: 'warning: client:web might reach secret:KEY through grant:books.audit, which is opaque\n',
    });
    expect(JSON.parse(paths.stdout)).toMatchObject({ paths: [], mightReach: [{ from: 'client:web' }] });
    const check = await graph('check', 'g.json');
    const warning = 'built-in/read-and-send: grant:books.audit is opaque, and could hide a finding';
    expect(check).toMatchObject({ code: 0, stderr: `warning: ${warning}\n` });
    expect(JSON.parse(check.stdout)).toMatchObject({ passed: true, warnings: [warning] });
  });
});
