import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/**/*.test.ts'],
    // Tests start real workers and processes, often on a machine with two cores.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    setupFiles: ['test/support/seed-properties.ts'],
    // The built package runs as users get it, outside the test runner's module loader.
    server: { deps: { external: [/\/dist\//] } },
  },
});
