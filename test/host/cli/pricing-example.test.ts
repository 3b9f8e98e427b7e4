import { execSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { peerward, records } from './support.js';

test('npm run example prices an order, and survives a bad one', () => {
  const output = execSync('npm run --silent example', { encoding: 'utf8' });
  // (12 × 4.10 × 0.85 + 3 × 1.15) × 0.92
  expect(output).toContain('Total: 41.65 EUR');
  expect(output).toMatch(/fails with ERR_THROWN.*at quote \(pricing\.ts:/s);
});

test('the command line prices the sample orders', async () => {
  const args = ['run', 'pricing.ts', '--grants', 'grants.js', '--each', '--input-file', 'orders.ndjson'];
  const { stdout } = await peerward(args, { cwd: 'examples/pricing' });
  expect(records(stdout).map(({ total }) => total)).toEqual(['41.65', '12.64', '0.30']);
});
