import { createHost } from 'peerward';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile, pools } from '../support/hosts.js';

/** A case of `extremes.js`, a size that works and its answer, and a size that is refused and why. */
const LIMITS = [
  ['locales', 440, '0,5', 460, /4096 characters/],
  ['tag', 2000, 1, 2100, /4096 characters/],
  ['option', 400, -1, 4100, /4096 characters/],
  ['bigInt', 10_000, 6669, 10_001, /10000 characters/],
  ['decimal', 10_000, '1', 10_001, /10000 characters/],
  ['exponent', 10_000, 10_002, 10_001, /exponent below -10000/],
  ['listItems', 10_000, 19_999, 10_001, /10000 items/],
  ['listLength', 259_000, 1999, 263_000, /262144 characters/],
  ['comparedLength', 262_144, -1, 262_145, /longer than 262144/],
  ['marksInARow', 128, -1, 130, /128 combining marks/],
  ['stackedMarks', 63, -1, 64, /stacked combining marks/],
  ['ligatures', 32_768, -1, 32_769, /ligatures/],
  ['casedWord', 262_144, 524_288, 262_145, /262144 characters without a space/],
  ['word', 524_288, 1, 524_289, /524288 characters/],
  ['dictionaryWord', 8192, 1, 8193, /8192 letters/],
];

const CALENDARS = Intl.supportedValuesOf('calendar');
const YEAR_AND_MONTH = { year: 'numeric', month: 'short', timeZone: 'UTC' };

describe.each(ISOLATIONS)('Intl in a %s', (isolation) => {
  const host = createHost({ workers: 1, pool: pools.withThreads(1) });
  let peer;
  const call = async (operation, input) => (await peer.call(operation, input)).value;

  beforeAll(async () => {
    peer = await host.load(peerFile('intl/extremes.js'), { isolation, limits: { timeoutMs: 50_000 } });
  });
  afterAll(() => host.close());

  test.each(LIMITS)('has a limit on %s', async (name, allowed, answer, refused, reason) => {
    expect(await call('run', [name, allowed])).toBe(answer);
    const error = await failure(call('run', [name, refused]), 'ERR_THROWN');
    expect(error.cause.name).toBe('RangeError');
    expect(error.message).toMatch(reason);
  });

  test('segments text for the dictionary that follows a very long word', async () => {
    expect(await call('run', ['wordBeforeDictionary', 300_000])).toBe(10_001);
  });

  test('makes more distinct formatters than the worker keeps', async () => {
    expect(await call('distinctFormatters', 400)).toBe(1);
  });

  // On plain Node with ICU 78, each of these aborts the process. Later locale data may be mended.
  test('survives the date patterns that V8 cannot split into parts', async () => {
    const cases = [
      ['gd', YEAR_AND_MONTH, 0],
      ['gd', YEAR_AND_MONTH, 0, 0],
      ['ksh', { year: 'numeric', month: 'numeric' }, 0],
      ...CALENDARS.map((calendar) => ['gl', { dateStyle: 'full', calendar }, 0]),
      ...CALENDARS.map((calendar) => ['my', { calendar }, 0, 1e11]),
    ];
    const answers = await call('dateParts', cases);
    expect(answers).toHaveLength(cases.length);
    if (process.versions.icu.startsWith('78.'))
      expect(answers.slice(0, 4)).toEqual(Array(4).fill('RangeError'));
  });

  test('refuses no sound pattern in any calendar', async () => {
    const fields = [
      YEAR_AND_MONTH,
      { dateStyle: 'short', timeStyle: 'full' },
      { era: 'long', year: 'numeric' },
    ];
    const cases = CALENDARS.flatMap((calendar) =>
      fields.map((options) => ['en', { ...options, calendar }, 0, 1e11]),
    );
    expect(await call('dateParts', cases)).not.toContain('RangeError');
  });
});
