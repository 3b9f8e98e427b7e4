import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

async function runExample(...words) {
  const { stdout } = await promisify(execFile)(process.execPath, [
    'examples/select-context/main.js',
    ...words,
  ]);
  return stdout;
}

test('the example finds its own page in the manual', async () => {
  expect(await runExample('token', 'estimate')).toMatch(
    /^Query: token estimate\n\n--- docs\/reference\/context-selection\.md:\d+-\d+/,
  );
});

test('the example has a default query that finds something', async () => {
  expect(await runExample()).toMatch(/^Passages: [1-9]/m);
});
