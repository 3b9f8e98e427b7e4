import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

test('the agent sends only the email that was approved', async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ['examples/agent/main.js']);
  expect(stdout.trimEnd().split('\n')).toEqual([
    'sendEmail to billing@example.com: approved',
    'Sending to billing@example.com: Invoice A-1 is overdue.',
    'sendEmail to accounts@example.org: refused',
    '{"A-1":"reminded","A-3":"not sent"}',
  ]);
});
