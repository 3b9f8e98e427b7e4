import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeThen, SLICE_LENGTH } from '../../../host/core/call/sliced-decoding.js';
import { decodeValue } from '../../../shared/values/decode.js';
import { encodeValue } from '../../../shared/values/encode.js';
import { nodeBase64 } from '../../../shared/values/node-base64.js';

function decodeSliced(text) {
  let decoded;
  let count = 0;
  const slices = decodeThen(text, 'value', (given) => (decoded = given));
  while (slices && !slices.next().done) count++;
  return { ...decoded, cuts: count };
}

/** The value as text, which also shows the order of its keys, or the code of the refusal. */
function outcomeOf(decode) {
  try {
    return encodeValue(decode(), 'value', nodeBase64);
  } catch (error) {
    return error.code ?? error;
  }
}

/** Each of these stands for a string as long as a slice, so the next comma is a cut. */
const MARK = '"long"';
const withCuts = (text) => text.replaceAll(MARK, `"${'x'.repeat(SLICE_LENGTH)}"`);

const key = fc.constantFrom('a', 'b', '', '7', '__proto__', '$$bytes', '$bytes', '"],', '\\');
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom('long', 'long', 1, null, true, '\\', '\\"', '[{,', new Uint8Array([1, 2])),
    fc.array(tie('value'), { maxLength: 3 }),
    fc.array(fc.tuple(key, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
  ),
}));
const text = fc.array(value, { minLength: 2, maxLength: 3 }).map((list) => encodeValue(list, '', nodeBase64));

test('gives what decoding at once gives', () => {
  let cuts = 0;
  fc.assert(
    fc.property(text, fc.constantFrom(0, 1), (compact, indent) => {
      const whole = withCuts(JSON.stringify(JSON.parse(compact), null, indent));
      const sliced = decodeSliced(whole);
      cuts += sliced.cuts;
      expect(outcomeOf(() => sliced.value) === withCuts(compact)).toBe(true);
    }),
  );
  expect(cuts).toBeGreaterThan(20);
});

test('refuses whatever JSON.parse refuses', () => {
  const noise = fc.constantFrom('', ',', ']', '}', '[', '{', '"', ':', ' ', '0', '[]', '-');
  fc.assert(
    fc.property(text, fc.nat(), fc.nat(2), noise, (good, place, removed, inserted) => {
      const at = place % (good.length + 1);
      const changed = withCuts(`[${MARK},${good.slice(0, at)}${inserted}${good.slice(at + removed)}]`);
      const expected = outcomeOf(() => decodeValue(changed, 'value', nodeBase64));
      expect(outcomeOf(() => decodeSliced(changed).value) === expected).toBe(true);
    }),
    { numRuns: 1000 },
  );
});

test.each([
  [1000, '1,2', undefined],
  [1000, '1,{"$bytes":"AQ=="}', undefined],
  [1000, '1,[]', 'ERR_LIMIT'],
  [1001, '1,2', 'ERR_LIMIT'],
  [100_000, '1,2', 'ERR_LIMIT'],
])('%i levels around %s end in %s', (depth, inner, code) => {
  const nested = withCuts(`${'['.repeat(depth)}${MARK},${inner}${']'.repeat(depth)}`);
  expect(outcomeOf(() => decodeSliced(nested).value) === (code ?? nested)).toBe(true);
});

test('cuts a wide value into slices, and counts its objects', () => {
  const rows = JSON.stringify({ rows: Array(300_000).fill({}) });
  expect(decodeSliced(rows)).toMatchObject({
    objects: 300_002,
    cuts: Math.floor(rows.length / SLICE_LENGTH),
  });
});
