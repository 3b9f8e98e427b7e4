import fc from 'fast-check';
import { createHost } from 'peerward';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ISOLATIONS, peerFile, pools } from '../../../support/hosts.js';
import { classCases, methodCases, segmentedText, sortedWord, staticCases } from './arbitraries.js';
import { onMachine } from './on-machine.js';

const file = peerFile('intl/cases.js');
const limits = { timeoutMs: 50_000 };

/** Draws `numRuns` cases, or more in proportion when `PROPERTY_RUNS` is above its usual 200. */
const sample = (arbitrary, numRuns) =>
  fc.sample(arbitrary, Math.ceil((numRuns * fc.readConfigureGlobal().numRuns) / 200));

const host = createHost({ workers: 1, pool: pools.withThreads(1) });
let peers;
beforeAll(async () => {
  peers = await Promise.all(ISOLATIONS.map((isolation) => host.load(file, { isolation, limits })));
});
afterAll(() => host.close());

/** Each kind of isolation gives the list of answers that plain Node does. */
async function expectNodesAnswers(operation, input = undefined, cases = input) {
  const expected = await onMachine({ file, operation, input });
  expect(expected.length).toBeGreaterThan(0);
  for (const [kind, peer] of peers.entries()) {
    const { value } = await peer.call(operation, input);
    expect(value).toHaveLength(expected.length);
    for (const [index, answer] of expected.entries()) {
      const label = `in a ${ISOLATIONS[kind]}: ${JSON.stringify(cases?.[index] ?? index).slice(0, 300)}`;
      expect.soft(value[index], label).toEqual(answer);
    }
  }
}

describe("Intl gives Node's answers", () => {
  test('in its members and their attributes', () => expectNodesAnswers('shape'));

  test('for subclasses, bound functions, getters and wrong receivers', () => expectNodesAnswers('objects'));

  test('from every class', () =>
    expectNodesAnswers(
      'classes',
      Object.values(classCases).flatMap((cases) => sample(cases, 70)),
    ));

  test('from the locale methods of built-ins', () => expectNodesAnswers('methods', sample(methodCases, 400)));

  test('from its static functions', () => expectNodesAnswers('statics', sample(staticCases, 100)));

  test('in sorts large enough to be done from ranks', () => {
    const collators = [
      ...['en', 'sv', 'tr', 'ru', 'zh', 'ja', 'cs', 'da', 'de-u-co-phonebk'].map((locale) => [locale, {}]),
      ['en', { numeric: true, sensitivity: 'base' }],
      ['fr-CA', { numeric: true, ignorePunctuation: true, caseFirst: 'upper' }],
    ];
    return expectNodesAnswers('sorts', { words: sample(sortedWord, 300), collators }, collators);
  });

  test('in segments of text that spans several windows', () => {
    const texts = [
      ...sample(segmentedText, 12),
      '',
      `etc. ${'1 '.repeat(900)}and. Next`,
      `a.${'\u0301'.repeat(3000)}b c`,
    ];
    const cases = ['grapheme', 'word', 'sentence'].flatMap((granularity) =>
      texts.map((text) => [granularity, text]),
    );
    return expectNodesAnswers('segments', cases);
  });

  test.each([
    ['grapheme', '🇩🇪👩‍👩‍👧', 20_000, 2],
    ['word', '今天天气很好', 20_000, 3],
    ['sentence', 'word ', 60_000, 1 / 60_000],
  ])('in %s segments of text too long for one bridged call', async (granularity, unit, times, each) => {
    for (const peer of peers) {
      expect((await peer.call('countSegments', [granularity, unit, times])).value).toBe(times * each);
    }
  });

  test.each(['luxon', 'plurals', 'offsets'])('under libraries: %s', async (operation) => {
    const libraries = peerFile('intl/libraries.js');
    const expected = await onMachine({ file: libraries, operation });
    for (const isolation of ISOLATIONS) {
      const peer = await host.load(libraries, { isolation, limits, modules: ['luxon', 'i18next'] });
      expect((await peer.call(operation)).value).toEqual(expected);
    }
  });
});

describe('defaults', () => {
  test.each([
    [{}, { locale: 'ar-EG', timeZone: 'Asia/Kathmandu' }],
    [
      { locale: 'tr-TR', timeZone: 'America/St_Johns' },
      { locale: 'sv-SE', timeZone: 'Europe/Stockholm' },
    ],
  ])('are %j on a machine with %j', async (own, machine) => {
    const job = { file, operation: 'defaults' };
    const expected = await onMachine(job, own);
    expect(await onMachine(job, machine)).not.toEqual(expected);
    for (const isolation of ISOLATIONS) {
      expect(await onMachine({ ...job, options: { ...own, isolation, limits } }, machine)).toEqual(expected);
    }
  });

  test('of two peers on one worker stay apart', async () => {
    const own = { locale: 'de-CH', timeZone: 'Asia/Tokyo' };
    const other = await host.load(file, { ...own, limits });
    const cases = [[{ date: 0 }, 'toLocaleString']];
    const answers = [];
    for (const peer of [peers[0], other, peers[0]])
      answers.push(...(await peer.call('methods', cases)).value);
    const usual = new Date(0).toLocaleString('en-US', { timeZone: 'UTC' });
    expect(answers.map((answer) => JSON.parse(answer))).toEqual([
      usual,
      new Date(0).toLocaleString('de-CH', own),
      usual,
    ]);
  });

  test("a missing date is the run's clock", async () => {
    for (const peer of peers) {
      const [missing, given] = (await peer.call('clock')).value;
      expect(missing).toEqual(given);
    }
  });
});
