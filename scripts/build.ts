/**
 * Builds `dist/`. Every Node entry lands directly in that folder, so code finds a worker or a guest script
 * beside itself, and Node reads a few files at start-up rather than one for each module.
 * @module
 */
import { cp, rm, writeFile } from 'node:fs/promises';
import { pathToFileURL } from 'node:url';
import { build, type Plugin } from 'esbuild';
import type * as peerward from '../host/index.js';
import { PROCESS_FOLDER } from '../shared/process-channel.js';
import { configJsonSchema } from './config-schema.js';
import { lazyEntriesPlugin } from './lazy-entries.js';
import { billOfMaterials, DECLARATION_PACKAGES, noticesFor, packagesIn } from './notices.js';
import { rewriteEngine } from './engine/rewrite.js';
import { buildGuestCode } from './guest-code.js';
import { buildReportPage } from './report-page.js';
import { filesIn, writeTracedFiles } from './traced-files.js';

/** These share code, and so their one error class. */
const HOST_ENTRIES = {
  index: 'host/index.ts',
  peer: 'peer/index.ts',
  grants: 'host/grants/index.ts',
  wire: 'shared/wire/index.ts',
  gateway: 'host/serve/gateway/index.ts',
  receipts: 'host/receipts/index.ts',
  jobs: 'host/jobs/index.ts',
  agent: 'host/agent/index.ts',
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
const PROCESS_ENTRIES = {
  'process-worker.cjs': 'peer/process/start.ts',
  [`${PROCESS_FOLDER}/main.js`]: 'peer/process/main.ts',
};
const INTELLIGENCE = 'peer/intelligence/index.ts';
/** What the library reads from `dist/`, or starts by its path. */
const ASSETS = ['guest', 'intelligence.peer', PROCESS_FOLDER, 'process-worker.cjs', 'report'];

/** Leaves every package to be loaded from `node_modules`, and drops the imports of those that an entry never uses. */
const installedPackages: Plugin = {
  name: 'installed-packages',
  setup(builder) {
    builder.onResolve({ filter: /^[@a-z]/ }, ({ path, kind }) => {
      if (kind === 'entry-point') return undefined;
      // Only a bundler can read the ES modules of jsonc-parser.
      return { path: path.replace(/^jsonc-parser\/.*/, 'jsonc-parser'), external: true, sideEffects: false };
    });
  },
};

await rm('dist', { recursive: true, force: true });
const forNode = {
  outdir: 'dist',
  bundle: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
} as const;
await build({
  ...forNode,
  entryPoints: { ...HOST_ENTRIES, ...LAZY_ENTRIES },
  splitting: true,
  plugins: [await lazyEntriesPlugin(Object.values(LAZY_ENTRIES), HOST_ENTRIES.index), installedPackages],
});
await build({ ...forNode, entryPoints: WORKER_ENTRIES, plugins: [installedPackages] });
const enginePackage = await rewriteEngine('dist/guest');
const guestPackages = await buildGuestCode('dist/guest', `dist/${PROCESS_FOLDER}`);
const processPackages: string[] = [];
for (const [file, entry] of Object.entries(PROCESS_ENTRIES)) {
  // A peer's process may read no package. Its code is CommonJS, because Node starts that sooner.
  const built = await build({
    entryPoints: [entry],
    outfile: `dist/${file}`,
    bundle: true,
    platform: 'node',
    target: 'node20',
    metafile: true,
    // A peer could get the `this` and the function of a frame that is not strict.
    banner: { js: "'use strict';" },
  });
  processPackages.push(...packagesIn(built.metafile));
}
// `host/pools/process/launch.ts` checks that each is there.
const processFiles = await filesIn(`dist/${PROCESS_FOLDER}`);
await writeFile(`dist/${PROCESS_FOLDER}/files.json`, JSON.stringify(processFiles));
await writeFile('dist/config.schema.json', configJsonSchema());
const reportPackages = await buildReportPage('dist/report');
await cp('templates', 'dist/templates', { recursive: true });

const { buildPeer } = (await import(pathToFileURL('dist/index.js').href)) as typeof peerward;
const intelligence = await buildPeer(INTELLIGENCE, {
  root: '.',
  modules: ['stemmer', 'fastest-levenshtein'],
});
await writeFile('dist/intelligence.peer', intelligence.bundle);
await writeTracedFiles('dist', Object.keys({ ...LAZY_ENTRIES, ...WORKER_ENTRIES }), ASSETS);

// `buildPeer` gives no metafile, so esbuild reads the same sources once more.
const { metafile } = await build({ entryPoints: [INTELLIGENCE], bundle: true, write: false, metafile: true });
const builtIn = {
  'dist/guest/': [enginePackage, ...guestPackages],
  'dist/intelligence.peer': packagesIn(metafile),
  'dist/process/': [...guestPackages, ...processPackages],
  'dist/report/': reportPackages,
  'dist/types/peer-globals.d.ts': DECLARATION_PACKAGES,
};
await writeFile('dist/NOTICES.txt', noticesFor(Object.values(builtIn).flat()));
await writeFile('dist/bom.cdx.json', billOfMaterials(builtIn));
