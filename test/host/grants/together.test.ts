import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { processGrant, workspaceGrant } from 'peerward/grants';
import { expect, test, vi } from 'vitest';
import { testHost } from '../../support/hosts.js';
import { bubblewrapWorks, needs } from '../../support/requirements.js';
import { folderWith } from '../cli/support.js';

test('the workspace waits for a command that could swap its links', async (context) => {
  needs(context, bubblewrapWorks(), 'bubblewrap');
  const root = folderWith({ 'inner/state': 'before' });
  const script = 'touch begun; until [ -e go ]; do sleep 0.05; done; printf after > inner/state';
  const running = processGrant({ root, write: true, allow: ['sh'] }).run({
    command: 'sh',
    args: ['-c', script],
  });
  await vi.waitUntil(() => existsSync(join(root, 'begun')), 10_000);
  const reading = workspaceGrant({ root: join(root, 'inner') }).read('state');
  // Long after a read that did not wait would have ended.
  expect(await workspaceGrant({ root: folderWith({ a: 'elsewhere' }) }).read('a')).toBe('elsewhere');
  spawnSync('touch', [join(root, 'go')]);
  expect(await reading).toBe('after');
  await running;
});

test('a script with a larger profile reads a file at the limit', async () => {
  const workspace = workspaceGrant({ root: folderWith({ big: 'x'.repeat(2 * 1024 * 1024) }) });
  const script = 'return (await host.workspace.read("big")).length';
  const { value } = await testHost().run(script, { grants: { workspace }, profile: 'org_policy_verifier' });
  expect(value).toBe(2 * 1024 * 1024);
});
