/**
 * Builds `dist/`. Every entry lands directly in that folder, so code finds a worker or a guest script
 * beside itself, and Node reads a few files at start-up rather than one for each module.
 * @module
 */
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { build } from 'esbuild';

const NODE_ENTRIES: Record<string, string> = {
  index: 'host/index.ts',
  wire: 'shared/wire/index.ts',
  cli: 'host/cli/main.ts',
  'build-worker': 'host/bundle/build-worker.ts',
  'thread-worker': 'peer/thread/worker.ts',
};

await rm('dist', { recursive: true, force: true });
await build({
  entryPoints: Object.fromEntries(Object.entries(NODE_ENTRIES).filter(([, file]) => existsSync(file))),
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
});
