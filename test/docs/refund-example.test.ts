import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

test('a refund outlives a killed process, repeats no grant, and pays what was approved', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/refund/main.js']);
  const [before, after] = stdout.split('The process ended with SIGKILL.');
  expect(before).toContain('Looking up order 1234.');
  expect(before).not.toContain('Paying');
  expect(after).not.toContain('Looking up');
  expect(after.match(/Paying 12900 cents/g)).toHaveLength(1);
  const [, reference] = /"cents":12900,"reference":"([\w-]{36})"/.exec(after);
  expect(after).toContain(`The job succeeded.\n{"paid":true,"reference":"${reference}"}`);
}, 240_000);
