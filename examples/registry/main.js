// Publishes a component, finds it by what it needs, runs it by its content id, and shows that a change is refused.
import { appendFile, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createHost } from 'peerward';
import { openRegistry } from 'peerward/registry';

const store = await mkdtemp(join(tmpdir(), 'peerward-registry-'));
const registry = openRegistry(store);

const { cid, folder, operations } = await registry.publish({
  source: new URL('pricing.ts', import.meta.url),
  tests: new URL('tests.ts', import.meta.url),
});
console.log('published', cid);
for (const { name, level, reason } of operations)
  console.log(`  ${name}: ${level}`, reason ? `(${reason})` : '');

const { entries } = await registry.discover({ capability: 'rate' });
console.log('entries that use rate:', entries.length);

const host = createHost();
const pricing = await host.load(cid, { registry, grants: { rate: () => 1.08 } });
console.log('discount:', (await pricing.call('discount', { cents: 1250, coupon: 250 })).value);
await host.close();

await appendFile(join(folder, 'component.js'), '// changed\n');
await registry.resolve(cid).catch((error) => console.log('after a change:', error.kind, error.message));
await rm(store, { recursive: true });
