/**
 * Builds `dist/`. Every Node entry lands directly in that folder, so code finds a worker or a guest script
 * beside itself, and Node reads a few files at start-up rather than one for each module.
 * @module
 */
import { cp, readFile, rm, writeFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import type * as peerward from '../host/index.js';
import { configJsonSchema } from './config-schema.js';
import { lazyEntriesPlugin } from './lazy-entries.js';
import { noticesFor } from './notices.js';
import { buildGuestCode, GUEST_ENTRIES } from './quickjs-bytecode.js';
import { buildReportPage, REPORT_ENTRY } from './report-page.js';

/** These share code, and so their one error class. */
const HOST_ENTRIES = {
  index: 'host/index.ts',
  peer: 'peer/index.ts',
  grants: 'host/grants/index.ts',
  wire: 'shared/wire/index.ts',
  gateway: 'host/serve/gateway/index.ts',
  receipts: 'host/receipts/index.ts',
  registry: 'host/registry/index.ts',
  graph: 'host/graph/index.ts',
  nats: 'host/pools/nats/index.ts',
  cli: 'host/cli/main.ts',
};
/** The main entry imports these on first use, through `host/support/lazy-load.ts`. */
const LAZY_ENTRIES = { 'registry-resolver': 'host/registry/registry.ts' };
const WORKER_ENTRIES = {
  'build-worker': 'host/bundle/build-worker.ts',
  'thread-worker': 'peer/thread/worker.ts',
};
const PROCESS_WORKER = 'peer/process/main.ts';
const INTELLIGENCE = 'peer/intelligence/index.ts';

// Small helpers are development dependencies and are copied in, since each file that Node reads slows a start.
const manifest = JSON.parse(await readFile('package.json', 'utf8')) as Record<string, object>;
const external = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });

await rm('dist', { recursive: true, force: true });
const forNode = {
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  external,
} as const;
await build({
  ...forNode,
  entryPoints: { ...HOST_ENTRIES, ...LAZY_ENTRIES },
  splitting: true,
  plugins: [await lazyEntriesPlugin(Object.values(LAZY_ENTRIES), HOST_ENTRIES.index, external)],
});
await build({ ...forNode, entryPoints: WORKER_ENTRIES });
await buildGuestCode('dist/guest');
// One file, which is all that a peer's process may read. CommonJS, because Node starts that sooner.
await build({
  entryPoints: [PROCESS_WORKER],
  outfile: 'dist/process-worker.cjs',
  bundle: true,
  platform: 'node',
  target: 'node20',
  // A peer sees the names of the constructors that are defined in it.
  keepNames: true,
  banner: { js: "'use strict';" },
  // Where V8 writes a stack by itself, as when it has overflowed, this stands in for the file's path.
  footer: { js: '//# sourceURL=peerward' },
});
await writeFile('dist/config.schema.json', configJsonSchema());
await buildReportPage('dist/report');
await cp('templates', 'dist/templates', { recursive: true });

const { buildPeer } = (await import(pathToFileURL('dist/index.js').href)) as typeof peerward;
const intelligence = await buildPeer(INTELLIGENCE, {
  root: '.',
  modules: ['stemmer', 'fastest-levenshtein'],
});
await writeFile('dist/intelligence.peer', intelligence.bundle);

const entries = [...Object.values({ ...HOST_ENTRIES, ...WORKER_ENTRIES }), PROCESS_WORKER, INTELLIGENCE];
await writeFile('dist/NOTICES.txt', await noticesFor([...entries, ...GUEST_ENTRIES, REPORT_ENTRY], external));
