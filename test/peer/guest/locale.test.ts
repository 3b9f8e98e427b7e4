import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';

describe.each(ISOLATIONS)('locale methods in a %s', (isolation) => {
  async function evaluator() {
    const peer = await testHost().load(peerFile('globals/evaluate.js'), { isolation });
    return async (expression) => (await peer.call('run', expression)).value;
  }

  test('those that need Intl say so', async () => {
    const run = await evaluator();
    for (const expression of [
      '(1234.5).toLocaleString()',
      '10n.toLocaleString("de")',
      'new Date(0).toLocaleString()',
      'new Date(0).toLocaleDateString()',
      'new Date(0).toLocaleTimeString()',
      '[1000].toLocaleString()',
      'new Uint16Array([1000]).toLocaleString()',
      '"i".toLocaleUpperCase("tr")',
      '"I".toLocaleLowerCase(["tr"])',
    ]) {
      const error = await failure(run(expression), 'ERR_THROWN');
      expect(error.message, expression).toMatch(/toLocale\w+ .*needs Intl.*; use to/);
    }
    expect(await run('["é".toLocaleUpperCase(), "É".toLocaleLowerCase()]')).toEqual(['É', 'é']);
  });

  test("localeCompare is Node's, in English unless it is given a known locale", async () => {
    const run = await evaluator();
    const word = fc.string({ unit: fc.constantFrom(...'aAäÄzZåé019 -_ßч中😀'), maxLength: 4 });
    const locale = fc.constantFrom(undefined, 'sv', ['de'], 'zz');
    const options = fc.constantFrom(undefined, { numeric: true }, { sensitivity: 'base' });
    await fc.assert(
      fc.asyncProperty(word, word, locale, options, async (left, ...rest) => {
        const inputs = rest.map((input) => `${JSON.stringify(input)}`);
        const [right, asked, settings] = rest;
        const expected = left.localeCompare(right, !asked || asked === 'zz' ? 'en' : asked, settings);
        expect(await run(`${JSON.stringify(left)}.localeCompare(${inputs})`)).toBe(expected);
      }),
    );
  });

  test('localeCompare refuses bad settings and what is past its limits', async () => {
    const run = await evaluator();
    expect(await run('"a".repeat(262144).localeCompare("a" + "\\u0301".repeat(128))')).toBe(1);
    for (const [expression, cause] of [
      ['"a".localeCompare("b", "not a locale")', /locale/i],
      ['"a".localeCompare("b", "en", { sensitivity: "loud" })', /sensitivity/],
      ['"a".localeCompare("b", Array(500).fill("en"))', /1024 characters/],
      ['"a".repeat(262145).localeCompare("b")', /longer than 262144/],
      ['"a".localeCompare("\\u0301\\u0316".repeat(65))', /combining marks/],
    ]) {
      const error = await failure(run(expression), 'ERR_THROWN');
      expect(error.cause.name).toBe('RangeError');
      expect(error.message).toMatch(cause);
    }
  });
});
