import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

/** What depends on how a pool carries, stops and frees a call. These run over NATS too. */
const POOL_SUITE = [
  'test/containment/limits.test.ts',
  'test/host/core/{call,clock,closing,grant-outcomes,host-api,life-cycle,streams,structured-values,tenant-controls,values}.test.ts',
  'test/peer/guest/contract-proved.test.ts',
];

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
    // One more than the cores, since some tests spend their time waiting for another process.
    maxWorkers: Math.min(availableParallelism() + 1, 8),
    // Tests start real workers and processes, often on a machine with two cores.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    setupFiles: [
      'test/support/seed-properties.ts',
      'test/support/verify-resets.ts',
      'test/support/keep-engine.ts',
    ],
    // The built package runs as users get it, outside the test runner's module loader.
    server: { deps: { external: [/\/dist\//] } },
  },
});
