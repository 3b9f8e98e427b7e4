import { defineConfig } from 'vitest/config';

/** What every pool must pass. */
const POOL_SUITE = [
  'test/containment/*.test.ts',
  'test/host/core/{call,debugging,frame-door,life-cycle,load,scripts,values}.test.ts',
  'test/host/grants/fetch-peer.test.ts',
  'test/peer/guest/{console,contract,contract-clauses,contract-proved,locale,packages,web}.test.ts',
];

export default defineConfig({
  test: {
    projects: [
      { extends: true, test: { name: 'local', include: ['test/**/*.test.ts'] } },
      { extends: true, test: { name: 'nats', include: POOL_SUITE, setupFiles: ['test/support/on-nats.ts'] } },
    ],
    // Tests start real workers and processes, often on a machine with two cores.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    setupFiles: ['test/support/seed-properties.ts'],
    // The built package runs as users get it, outside the test runner's module loader.
    server: { deps: { external: [/\/dist\//] } },
  },
});
