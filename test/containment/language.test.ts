// The worst inputs for the parts of a thread's built-ins that the worker computes, outside the sandbox.
import { expect, test } from 'vitest';
import { failure, testHost } from '../support/hosts.js';

const ENDLESS = {
  'long texts as dates': `for (const text = 'a '.repeat(16_000); ; ) Date.parse(text);`,
  'new days in a time zone': `for (let day = 0; ; day += 3) String(new Date(day * 864e5)), new Date(2000, 0, day);`,
  'deep text that is not JSON': `for (const text = '['.repeat(1000) + ' '.repeat(250_000); ; ) try { JSON.parse(text); } catch {}`,
  'sorts with a built-in comparator': `for (const bytes = new Uint8Array(1e6); ; ) bytes.sort(Math.max);`,
  'a comparator that never returns': `[1, 2].sort(() => { for (;;); });`,
  'errors in a line full of brackets': `for (const a = {}; ; ) try { ${'Object('.repeat(120)}a.b()${')'.repeat(120)}; } catch {}`,
  'a class among texts that look like one': `class A { a = '${' class a/*'.repeat(40_000)}' }
    for (;;) try { String(A); } catch {}`,
};

test('each stops at the time limit, and the worker goes on', async () => {
  const host = testHost({ workers: 1 });
  for (const [name, script] of Object.entries(ENDLESS)) {
    await failure(host.run(script, { timeZone: 'Europe/Paris', limits: { timeoutMs: 200 } }), 'ERR_TIMEOUT');
    expect((await host.run('return [1, 2].sort(() => -1)')).value, name).toEqual([2, 1]);
  }
});

test('sorts inside comparators end at the stack limit, or at the memory limit', async () => {
  const host = testHost({ workers: 1 });
  const nested = (length) =>
    `const list = Array(${length}).fill(0); (function again() { list.sort(again); })();`;
  const limits = { timeoutMs: 30_000, memoryMb: 16 };
  await failure(host.run(nested(2), { limits }), 'ERR_STACK');
  await failure(host.run(nested(200_000), { limits }), 'ERR_MEMORY');
});

test('a function too long to read, and a value too deep to print, say so', async () => {
  const host = testHost({ workers: 1 });
  const limits = { timeoutMs: 30_000 };
  const error = await failure(
    host.run(`String(function () { ${'a;'.repeat(40_000)} })`, { limits }),
    'ERR_THROWN',
  );
  expect(error.message).toMatch(/source of this function is too long/);
  const source = `import { inspect } from 'node:util';
    export const show = (depth) => inspect(Array(depth).fill(0).reduce((inner) => [inner, ...Array(50).keys()], 0), { depth: null });`;
  const peer = await host.load({ source }, { limits });
  expect((await peer.call('show', 20)).value).toMatch(/^\[\n {2}\[/);
  expect((await peer.call('show', 200)).value).toBe('[unreadable]');
});
