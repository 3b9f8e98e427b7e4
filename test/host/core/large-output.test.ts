import { expect, onTestFinished, test, vi } from 'vitest';
import { failure, testHost } from '../../support/hosts.js';

test("a large bundle's source map is read when it loads, and not at its first error", async () => {
  const source = `${'// filler\n'.repeat(40_000)}export function fail() { throw new Error('no'); }`;
  const peer = await testHost().load({ source });
  const parse = vi.spyOn(JSON, 'parse');
  onTestFinished(() => parse.mockRestore());
  const { cause } = await failure(peer.call('fail'), 'ERR_THROWN');
  expect(cause.stack).toContain('source:40001:');
  expect(parse.mock.calls.filter(([text]) => text.length > source.length)).toHaveLength(0);
});

test('a flood of empty log entries is held to a quarter of logBytes', async () => {
  const script = 'for (let count = 0; count < 5000; count++) console.log()';
  const { logs } = await testHost().run(script, { limits: { logBytes: 4000 } });
  expect(logs.length).toBeLessThanOrEqual(1000);
  expect(logs.at(-1).message).toBe(' (truncated)');
});
