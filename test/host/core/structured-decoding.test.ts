import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JSON_CODEC, STRUCTURED_CODEC } from '../../../host/core/call/codecs.js';
import { SLICE_LENGTH } from '../../../host/core/call/sliced-decoding.js';
import { Redactor } from '../../../host/support/redaction/redactor.js';
import { graphOf, structuredValue } from '../../support/structured.js';

const encode = (value, codec = STRUCTURED_CODEC, tokenFor = undefined) =>
  codec.encode(value, 'value', new Redactor(), tokenFor);

function decode(text, codec = STRUCTURED_CODEC, fromToken = undefined) {
  let decoded;
  const slices = codec.decodeThen(text, 'value', (given) => (decoded = given), fromToken);
  while (slices && !slices.next().done);
  return decoded;
}

const node = (...parts) => ({ $bytes: parts });
const withCode = (code) => expect.objectContaining({ code });

test('a value is the same wherever its text is cut', () => {
  fc.assert(
    fc.property(structuredValue, fc.nat(60), (value, before) => {
      const sent = ['x'.repeat(SLICE_LENGTH - before), value];
      expect(graphOf(decode(encode(sent)).value[1])).toEqual(graphOf(structuredClone(value)));
    }),
  );
});

test('any arrangement of nodes is a value or a refusal, and changes no prototype', () => {
  const kind = fc.constantFrom(
    ...'undefined number bigint ref Date RegExp Object Map Set Array Error DOMException'.split(' '),
    ...'ArrayBuffer DataView Uint16Array Function constructor __proto__'.split(' '),
  );
  const scalar = fc.constantFrom(0, 1, 2, -1, 0.5, 2 ** 32, null, '', '0', '-', 'AAAA', '(', 'length');
  const { part } = fc.letrec((tie) => ({
    part: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(scalar, kind),
      fc.tuple(kind, fc.array(tie('part'), { maxLength: 3 })).map(([name, rest]) => node(name, ...rest)),
      fc.tuple(kind, tie('part')).map((entry) => Object.fromEntries([entry])),
    ),
  }));
  const before = Object.getOwnPropertyNames(Object.prototype);
  const outcomes = new Set();
  fc.assert(
    fc.property(part, (parsed) => {
      try {
        decode(JSON.stringify([parsed]));
        outcomes.add('value');
      } catch (error) {
        expect(error.code).toMatch(/^ERR_(VALUE|LIMIT)$/);
        outcomes.add('refusal');
      }
    }),
    { numRuns: 3000 },
  );
  expect(outcomes.size).toBe(2);
  expect(Object.getOwnPropertyNames(Object.prototype)).toEqual(before);
});

test.each([
  ['a huge length', node('Array', 2 ** 32 - 1), 'ERR_LIMIT'],
  ['many long arrays', [node('Array', 2e6), node('Array', 1)], 'ERR_LIMIT'],
  ['an index past the length', node('Array', 1, '4000000000', 1), 'ERR_VALUE'],
  ['a second length', node('Array', 1, 'length', 4e9), 'ERR_VALUE'],
  ['a huge bigint', node('bigint', 'f'.repeat(250_001)), 'ERR_LIMIT'],
  ['a pattern that is slow to parse', node('RegExp', '\\p{RGI_Emoji}'.repeat(2), 'iv'), 'ERR_LIMIT'],
  ['a view past its buffer', node('Float64Array', 'AAAA', 0, 2 ** 31), 'ERR_VALUE'],
  ['a view of an array', [node('Uint8Array', 0, 0, 0)], 'ERR_VALUE'],
  ['a reference to nothing', [node('ref', 1)], 'ERR_VALUE'],
])('%s is refused', (_, parsed, code) => {
  expect(() => decode(JSON.stringify(parsed))).toThrow(withCode(code));
});

test('keys that collide are refused once they have taken too long', () => {
  // V8 hashes a bigint by its lowest 64 bits.
  const keys = (count) => Array.from({ length: count }, (_, at) => BigInt(at + 1) << 64n);
  const textOf = (count) => `{"$bytes":["Set",${encode(keys(count)).slice(1)}}`;
  expect(decode(textOf(100)).value.size).toBe(100);
  expect(() => decode(textOf(80_000))).toThrow(/too long to decode/);
});

test('entries and errors count as memory', () => {
  const set = new Set(Array.from({ length: 500 }, (_, at) => at));
  expect(decode(encode(set)).objects).toBeGreaterThan(500);
  expect(decode(encode(new Error())).objects).toBeGreaterThan(decode('{}').objects);
});

test.each([
  ['JSON', JSON_CODEC],
  ['structured', STRUCTURED_CODEC],
])('a token in a %s value needs a hook on each side', (_, codec) => {
  const [callback, marked] = [() => 1, {}];
  const held = [callback, marked];
  const sent = ['x'.repeat(SLICE_LENGTH), { callback }, marked, {}];
  const text = encode(sent, codec, (value) => (held.includes(value) ? `${held.indexOf(value)},` : undefined));
  const { value } = decode(text, codec, (token) => held[parseInt(token)]);
  expect([value[1].callback === callback, value[2] === marked, value[3] === marked]).toEqual([
    true,
    true,
    false,
  ]);
  expect(() => decode(text, codec)).toThrow(withCode('ERR_VALUE'));
  expect(() => encode(sent, codec)).toThrow(withCode('ERR_VALUE'));
});
