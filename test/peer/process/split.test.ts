import fc from 'fast-check';
import { expect, test } from 'vitest';
import { testHost } from '../../support/hosts.js';

const SOURCES = [
  '',
  ',',
  'a*',
  'a*?',
  '(,)|(b)',
  '\\b',
  '^',
  '$',
  '(?=a)',
  '(?<=a)',
  '.',
  '\\s+',
  'A',
  '[^a]?',
];

test('splitting by a pattern gives what it gives on Node', async () => {
  const source = `export const split = (cases) =>
    cases.map(([text, source, flags, limit]) => text.split(new RegExp(source, flags), limit ?? undefined))`;
  const peer = await testHost().load({ source }, { isolation: 'process' });
  const oneCase = fc.tuple(
    fc.string({ unit: fc.constantFrom('a', 'b', ',', ' ', '\n', '😀', '\ud83d') }),
    fc.constantFrom(...SOURCES),
    fc.subarray(['g', 'i', 'm', 's', 'u', 'y']).map((flags) => flags.join('')),
    fc.constantFrom(null, null, null, null, 0, 2),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(oneCase, { minLength: 30, maxLength: 30 }), async (cases) => {
      const expected = cases.map(([text, source, flags, limit]) =>
        text.split(new RegExp(source, flags), limit ?? undefined),
      );
      expect(JSON.stringify((await peer.call('split', cases)).value)).toBe(JSON.stringify(expected));
    }),
  );
});
