// Lets script.js repair a copy of project/. Commands need bubblewrap, so this runs on Linux.
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createHost } from 'peerward';
import { processGrant, workspaceGrant } from 'peerward/grants';

const root = await mkdtemp(join(tmpdir(), 'repair-'));
await cp(new URL('project', import.meta.url), root, { recursive: true });

// Where Node is built as a library, as conda's is, a confined `node` has to see that too.
const readOnly = process.config.variables.node_shared ? [join(process.execPath, '../../lib')] : [];

const host = createHost({ limits: { timeoutMs: 60_000, cpuMs: 1000 } });
try {
  const script = await host.load(new URL('script.js', import.meta.url), {
    grants: {
      workspace: workspaceGrant({ root, write: true }),
      process: processGrant({ root, readOnly, allow: [{ command: 'node', args: ['--test', '*.js'] }] }),
    },
  });
  const { value, receipt } = await script.call('repair');
  console.log(`Tests passed before: ${value.passedBefore}`);
  console.log(value.preview);
  console.log(`Tests pass now: ${value.passesNow}`);
  console.log(`Grants used: ${receipt.grants.map(({ name }) => name).join(', ')}`);
} finally {
  await host.close();
  await rm(root, { recursive: true });
}
