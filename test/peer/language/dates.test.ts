import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { failure, ISOLATIONS, peerFile, testHost } from '../../support/hosts.js';
import { answersOfNode } from './node-answers.js';

const sample = (arbitrary, numRuns) => fc.sample(arbitrary, { seed: 20240315, numRuns });

/** Half hours, a skipped day, daylight saving that was given up, and offsets with seconds. */
const ZONES = ['UTC', 'America/New_York', 'Australia/Lord_Howe', 'Pacific/Apia', 'America/Sao_Paulo'];

const TEXTS = [
  ...['-05:00', '-0500', '-05', ' -5', 'Z', ' EST', ' GMT+1', ' pm', ''].map(
    (end) => `2024-03-15 10:30:00${end}`,
  ),
  ...['0000-00-00', '2024-02-30', '2024-13-01', '2024-03', '2024', '1', '', 'soon', 'week 3', '3/15/24'],
  ...['2024-03-10T02:30', '2024-11-03T01:30', '2024-03-15T24:00Z', '2024-03-15T10:30:00.123456+0530'],
  ...['+275760-09-13T00:00:00.000Z', '+275760-09-13T01:00+01:00', '-000000-01-01', '-000001-01-01T00:00'],
  ...['Fri, 15 Mar 2024 10:30:00 GMT', 'March 15, 2024 1:05 PM (a (b) c)', '15.03.2024', '2024-03-15\0x'],
];

const digits = fc.oneof(
  fc.integer({ min: 0, max: 32 }).map(String),
  fc.integer({ min: 0, max: 61 }).map((value) => String(value).padStart(2, '0')),
  fc.constantFrom('2024', '1969', '0099', '0530', '123', '000000', '012345', '00000000001', '98765432109'),
);
const piece = fc.oneof(
  { weight: 3, arbitrary: digits },
  { weight: 3, arbitrary: fc.constantFrom(...'  --::/.,+TZ()\n\u00a0\u2028é_') },
  fc.constantFrom('Mar', 'december', 'Fri', 'GMT', 'utc', 'PDT', 'am', 'PM', 'zz', ' 10:30', '2024-03-15'),
);
const jumble = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(''));
const damaged = fc
  .tuple(fc.constantFrom(...TEXTS), fc.nat(30), fc.nat(3), piece)
  .map(([text, at, length, insert]) => text.slice(0, at) + insert + text.slice(at + length));

const seconds = (min, max) => fc.integer({ min, max }).map((count) => count * 60_007);
const time = fc.oneof(
  seconds(-70e6, 70e6),
  seconds(0, 35e6),
  fc.constantFrom(8.64e15, -8.64e15, -1e14, -6.2e13, 3e14, 9e15),
);
const small = fc.oneof(fc.integer({ min: -40, max: 70 }), fc.constantFrom(1.9, '3', 'x', null));
const fields = fc.tuple(
  fc.oneof(fc.integer({ min: 1800, max: 2100 }), small),
  fc.array(small, { minLength: 1, maxLength: 6 }),
);
const setter = fc.constantFrom(
  'FullYear',
  'Month',
  'Date',
  'Hours',
  'Minutes',
  'Seconds',
  'Milliseconds',
  'Year',
);
const change = fc.tuple(fc.option(seconds(-70e6, 70e6)), setter, fc.array(small, { maxLength: 3 }));

const CALLS = [
  ['parse', [...TEXTS, ...sample(jumble, 1000), ...sample(damaged, 1500)]],
  ['read', sample(time, 150)],
  ['construct', sample(fields, 200).map((list) => list.flat())],
  ['set', sample(change, 300)],
  ['changes', [1883, 2011, 2018]],
  ['shape', null],
];

describe.each(ZONES)('Date in %s', (timeZone) => {
  let expected;

  test.each(ISOLATIONS)('answers as on Node, in a %s', async (isolation) => {
    expected ??= answersOfNode('dates', CALLS, timeZone);
    const limits = { timeoutMs: 30_000 };
    const peer = await testHost({ workers: 1 }).load(peerFile('language/dates.js'), {
      isolation,
      timeZone,
      limits,
    });
    for (const [index, [operation, input]] of CALLS.entries()) {
      expect.soft((await peer.call(operation, input)).value, operation).toEqual(expected[index]);
    }
  });
});

test('peers in different zones share a worker, even under a small memory limit', async () => {
  const host = testHost({ workers: 1 });
  const hours = [];
  for (const timeZone of ['Asia/Tokyo', 'America/Lima', undefined, 'Asia/Tokyo']) {
    hours.push(
      (await host.run('return new Date(0).getHours()', { timeZone, limits: { memoryMb: 4 } })).value,
    );
  }
  expect(hours).toEqual([9, 19, 0, 9]);
});

test('a thread refuses a very long text by name', async () => {
  const host = testHost({ workers: 1 });
  expect((await host.run(`return Date.parse('1970'.padStart(32 * 1024))`)).value).toBe(0);
  const error = await failure(host.run(`new Date('1970'.padStart(32 * 1024 + 1))`), 'ERR_THROWN');
  expect(error.message).toMatch(/at most 32768 characters/);
});
