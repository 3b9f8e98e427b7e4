import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { canonicalJson } from '../../../host/support/canonical-json.js';
import { needs } from '../../support/requirements.js';

const VECTORS = '../shared/vectors/public/jcs';

const read = (name: string) => readFileSync(`${VECTORS}/${name}`, 'utf8');

test('writes the documents of RFC 8785', (context) => {
  needs(context, existsSync(VECTORS), VECTORS);
  const names = readdirSync(`${VECTORS}/input`);
  expect(names.length).toBeGreaterThan(5);
  for (const name of names) {
    expect(canonicalJson(JSON.parse(read(`input/${name}`))), name).toBe(read(`output/${name}`));
  }
});

test('writes its numbers', (context) => {
  needs(context, existsSync(VECTORS), VECTORS);
  const rows = read('numbers.csv').trim().split(/\r?\n/);
  expect(rows.length).toBeGreaterThan(5);
  for (const [bits, text] of rows.map((row) => row.split(','))) {
    expect(canonicalJson(Buffer.from(bits.padStart(16, '0'), 'hex').readDoubleBE())).toBe(text);
  }
});

test.each([[NaN], [[Infinity]], [{ '\ud800': 1 }], [undefined]])(
  'refuses %j, which has no such form',
  (value) => {
    expect(() => canonicalJson(value)).toThrow();
  },
);
