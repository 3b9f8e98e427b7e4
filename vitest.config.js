import { readdirSync, readFileSync } from 'node:fs';
import { sep } from 'node:path';
import { defineConfig } from 'vitest/config';

/** What every pool must pass: each file that tests both threads and processes. */
const POOL_SUITE = readdirSync('test', { recursive: true })
  .map((file) => `test/${file.replaceAll(sep, '/')}`)
  .filter((file) => file.endsWith('.test.ts') && !file.startsWith('test/host/nats/'))
  .filter((file) => /ISOLATIONS[^]*(testHost|pools)/.test(readFileSync(file, 'utf8')));

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: 'local', include: ['test/**/*.test.ts'] } },
      {
        extends: true,
        test: {
          name: 'nats',
          include: POOL_SUITE,
          setupFiles: ['test/support/on-nats.ts'],
        },
      },
    ],
    // Tests start real workers and processes, often on a machine with two cores.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    setupFiles: ['test/support/seed-properties.ts'],
    // The built package runs as users get it, outside the test runner's module loader.
    server: { deps: { external: [/\/dist\//] } },
  },
});
