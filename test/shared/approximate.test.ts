import fc from 'fast-check';
import { expect, test } from 'vitest';
import { approximateValue } from '../../shared/values/approximate.js';
import { encodeValue } from '../../shared/values/encode.js';
import { nodeBase64 } from '../../shared/values/node-base64.js';

const textOf = (value) => encodeValue(approximateValue(value), 'the value', nodeBase64);

test.each([
  [Buffer.from('a'), '{"$bytes":"YQ=="}'],
  [new Uint8Array([97]).buffer, '{"$bytes":"YQ=="}'],
  [new BigInt64Array([1n]), '["1"]'],
  [[/a/g, new URLSearchParams('a=1'), new URL('http://a/')], '["/a/g","a=1","http://a/"]'],
  [[Object(1), Object('a'), new Date(NaN), Symbol('s'), () => 1], '[1,"a",null,"Symbol(s)","[Function]"]'],
  [[new Set([1]).values(), new WeakMap()], '[[1],"[WeakMap]"]'],
  [new Map([['__proto__', { a: NaN }]]), '{"__proto__":{"a":null}}'],
  [
    Object.assign(new Error('no'), { code: 'E', toJSON: () => 'secret' }),
    '{"name":"Error","message":"no","code":"E"}',
  ],
  [[{ toJSON: () => expect.fail() }], '["[unreadable]"]'],
])('%o becomes %s', (value, text) => expect(textOf(value)).toBe(text));

test('JSON stays as it is, and anything else is accepted', () => {
  const kinds = {
    withMap: true,
    withSet: true,
    withBigInt: true,
    withDate: true,
    withBoxedValues: true,
    withTypedArray: true,
    withSparseArray: true,
    withNullPrototype: true,
  };
  fc.assert(
    fc.property(fc.jsonValue(), (value) => JSON.stringify(approximateValue(value)) === JSON.stringify(value)),
    { seed: 1 },
  );
  fc.assert(
    fc.property(fc.anything(kinds), (value) => void textOf(value)),
    { seed: 1 },
  );
});

test('what is too deep or has no end is cut with a mark', () => {
  let deep = {};
  let doubled = {};
  for (let level = 0; level < 2000; level++) deep = { deep };
  for (let level = 0; level < 60; level++) doubled = [doubled, doubled];
  function* endless() {
    for (;;) yield 0;
  }
  expect(textOf(deep)).toContain('[cut: too deep]');
  expect(textOf(doubled).includes('[cut: too large]')).toBe(true);
  expect(textOf(endless()).endsWith('"[cut: too large]"]')).toBe(true);
});
