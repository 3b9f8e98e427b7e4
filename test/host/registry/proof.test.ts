import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { checkCertificate, KERNEL_ID, prove } from '../../../host/registry/proof/index.js';
import { EVERYDAY, ints, over, runner } from './proof-support.js';

const MAX = Number.MAX_SAFE_INTEGER;
const repeat = (count, write) => Array.from({ length: count }, (_, index) => write(index)).join('');

describe('proved', () => {
  test.each(Object.entries(EVERYDAY))('%s, with a certificate that the kernel passes', (_, texts) => {
    const result = prove(texts);
    expect(result).toMatchObject({ level: 'proved' });
    expect(checkCertificate(texts, JSON.parse(JSON.stringify(result.certificate)))).toEqual({ ok: true });
  });

  test.each([
    ['a % 6 === 0', 'a', 'r % 2 === 0 && r % 3 === 0'],
    ['a % 2 === 0 && a % 3 === 0', 'a', 'r % 6 === 0'],
    ['true', 'Math.floor(Math.floor(a / 10) / 10)', 'r === Math.floor(a / 100)'],
    ['true', 'Math.floor(a / 2) + Math.ceil(a / 2)', 'r === a'],
    ['a < 0', 'a % 5', 'r <= 0 && r > -5'],
    ['a >= 0 && b >= 0 && Number.isSafeInteger(a + b)', 'a + b', 'r >= a'],
    ['a >= 0 && b >= 0 && a + b <= 1e3', 'a * 100', 'r <= 1e5'],
    ['true', 'a < Number.MAX_SAFE_INTEGER ? a + 1 : a', 'r >= a'],
    ['true', 'a || 7', 'r !== 0'],
    ['a === 0', '-a', 'r === 0 && !r'],
    ['true', 'f', 'r !== 1 && r !== 0'],
    ['true', '{ if (a > 0) return 1; if (a <= 0) return 2; }', 'r > 0'],
    ['true', '{ { const a = 1; } return a; }', 'r === a'],
  ])('given %s, %s has %s', (...parts) => expect(prove(over(...parts))).toMatchObject({ level: 'proved' }));

  test('with the fields that any function names, or as a bare input', () => {
    const texts = { ...EVERYDAY.discount, ensures: '({ unused }, result) => result >= 0' };
    expect(prove(texts)).toMatchObject({ fields: ['cents', 'coupon', 'unused'], bare: false });
    expect(prove(EVERYDAY.bare)).toMatchObject({ fields: [], bare: true });
  });

  test('with the very certificates of the committed sample', () => {
    const sample = JSON.parse(readFileSync('test/samples/proof-1.json', 'utf8'));
    expect(checkCertificate(sample.texts, sample.certificate)).toEqual({ ok: true });
    expect(prove(sample.texts).certificate).toEqual(sample.certificate);
    const all = JSON.stringify(Object.values(EVERYDAY).map((texts) => prove(texts).certificate));
    expect(createHash('sha256').update(all).digest('hex')).toBe(sample.everydayDigest);
  });
});

describe('refuted', () => {
  test.each([
    ['a >= 0 && b >= 0', 'a - b', 'r >= 0'],
    ['true', 'a + b', 'r >= a'],
    ['true', 'a % 2', 'r === 0 || r === 1'],
    ['true', 'Math.floor(a / 2)', 'r === Math.trunc(a / 2)'],
    ['true', 'a && b', 'r === 0 || r === 1'],
    ['true', 'f ? 1 : 0', 'r === f'],
  ])('given %s, %s lacks %s, on a small input', (...parts) => {
    const { counterexample } = prove(over(...parts));
    expect(runner(over(...parts))(counterexample)).toBe('broken');
    expect(Math.max(Math.abs(counterexample.a), Math.abs(counterexample.b))).toBeLessThanOrEqual(10);
  });

  test('on the one input that breaks the clause', () => {
    expect(prove(over('true', 'a', `r !== ${MAX}`)).counterexample.a).toBe(MAX);
    expect(prove({ ...EVERYDAY.bare, ensures: '(n, r) => n !== -12345' }).counterexample).toBe(-12345);
  });
});

describe('unsatisfiable', () => {
  test.each([
    'a > 5 && a < 6',
    '2 * a === 1',
    'a % 2 === 1 && a % 4 === 2',
    'typeof a === "boolean"',
    'false',
  ])('%s, whatever run and ensures are', (condition) => {
    const { requires } = over(condition, '', '');
    expect(prove({ requires, run: 'async () => fetch()' })).toEqual({ level: 'unsatisfiable' });
  });

  test('is not said of a requires that rounding satisfies, and nothing is proved under it', () => {
    const texts = over('a + 2 - a === 1', 'a', 'false');
    expect(runner(texts)({ a: MAX, b: 0, f: true })).toBe('broken');
    expect(prove(texts)).toMatchObject({ level: 'checked', reason: expect.stringContaining('overflow') });
  });
});

describe('checked', () => {
  function expectChecked(texts, reason) {
    const result = prove(texts);
    expect(result).toMatchObject({ level: 'checked', reason: expect.stringContaining(reason) });
    expect(result.mend).not.toBe('');
    expect(checkCertificate(texts, { kernel: KERNEL_ID, proofs: [[{ farkas: [[0, '1']] }]] }).ok).toBe(false);
    return result;
  }

  test('an overflow names the expression, its mend and an input that reaches it', () => {
    const { mend, suspect } = expectChecked(
      over('a >= 0 && b >= 0', 'a + b', 'r >= a'),
      '`a + b` may overflow',
    );
    expect(mend).toContain('Bound');
    expect(Number.isSafeInteger(suspect.a + suspect.b)).toBe(false);
  });

  test.each([
    ['true', 'a + 2 - 2', 'r === a', 'In run'],
    ['a >= -5 && a <= 1e15', 'a * 10', 'true', 'In run'],
    ['a >= -1e15 && a <= 5', 'a * 10', 'true', 'In run'],
    ['a >= 0 && a <= 1e15', 'Math.floor(a / (f ? 1 : 100)) * 10', 'true', 'In run'],
    ['true', 'a', 'r + 1 > a', 'In ensures'],
    ['a + 2 - a === 1 || a === 0', 'a', 'r === 0', 'arithmetic of requires'],
  ])('given %s, %s with %s may overflow', (requires, run, ensures, where) => {
    expect(expectChecked(over(requires, run, ensures), where).reason).toContain('overflow');
  });

  test.each([
    ['({ a }) => a * a', 'two variables'],
    ['({ a }) => a / 2', 'fraction'],
    ['({ a }) => a * 0.5', 'not a safe integer'],
    ['({ a }) => a % 0', 'zero'],
    ['({ a }) => Math.round(a / 2)', 'nearest'],
    ['({ a }) => a | 0', 'not supported by the prover'],
    ['({ a }) => a + true', 'as a number'],
    ['({ a }) => a == true', 'converts'],
    ['({ a }) => a > 0 && a', 'sometimes'],
    ['({ a }) => ({}) === ({})', 'compares objects'],
    ['({ a }) => a + RATE', '`RATE` uses a name from outside'],
    ['({ other }) => other', 'does not state'],
    ['(input) => input', 'whole input'],
    ['(input) => { input.a = 1; return 1; }', 'assigns'],
    ['(input) => { input = { a: 1 }; return input.a; }', 'assigns'],
    ['({ a }) => { const c = 1; c = 2; return c; }', 'assigns'],
    ['({ a }) => { return (a = 1); }', 'not supported by the prover'],
    ['({ a }) => { { const c = a; const a = 1; } return 1; }', 'before its declaration'],
    ['({ a }) => { let c; if (a > 0) c = 1; return c; }', 'no value yet'],
    ['({ a }) => { if (a > 0) return 1; }', 'no result'],
    ['({ a }) => { return; }', 'no result'],
    ['({ a }) => (a > 0 ? { p: 1 } : {}).p', 'missing'],
    ['({ a }) => ({}).constructor', 'missing'],
    ['({ a = 1 }) => a', 'default'],
    ['({ a, ...rest }) => a', 'rest'],
    ['({ a }, host) => host.now', 'host'],
    ['({ a }, { now }) => a', 'host'],
    ['({ a }) => arguments[0].a', 'from outside'],
    ['({ a: Math }) => 1', 'hides the global Math'],
    ['function Number({ a }) { return 1; }', 'hides the global Number'],
    ['({ a }) => { return Math.abs(a); var Math; }', 'hides the global Math'],
    ['({ a }) => { return Math.abs(a); function Math() {} }', 'not supported by the prover'],
    ['({ a }) => ({ get p() { return a; } })', 'not supported by the prover'],
    ['({ a }) => ({ __proto__: { p: a } })', 'special'],
    ['({ a }) => ({ "toJSON": a })', 'special'],
    ['({ a }) => ({ th\\u0065n: a })', 'special'],
    ['({ a }) => ({ [a]: 1 })', 'computed'],
    ['async ({ a }) => a', 'async'],
    ['*run({ a }) { return a; }', 'generator'],
    ['get run() { return 1; }', 'plain function'],
    ['() => 1); (() => 2', 'plain function'],
    ['run() { return 1; }, run() { return 2; }', 'plain function'],
    ['function max() { [native code] }', 'plain function'],
  ])('run is %s', (run, reason) => {
    expectChecked({ requires: `({ a }) => ${ints('a')}`, run, ensures: '() => true' }, reason);
  });

  test.each([
    '({ a }) => a >= 0',
    '({ a }) => Number.isInteger(a)',
    '({ a }) => Number.isSafeInteger(a) || a > 0',
    '({ a }) => !Number.isSafeInteger(a)',
    '({ a }) => Number.isSafeInteger(+a)',
    '({ a }) => { if (true) return true; return Number.isSafeInteger(a); }',
    '({ a }) => { a = 1; return Number.isSafeInteger(a); }',
    undefined,
  ])('%s states no type', (requires) => {
    expect(prove({ requires, run: '({ a }) => a', ensures: '({ a }, r) => r === a' }).level).toBe('checked');
  });

  test('a clause that is absent or gives no boolean', () => {
    expectChecked({ ...EVERYDAY.discount, ensures: undefined }, 'no ensures');
    expectChecked(over('true', '1', 'r'), 'boolean');
  });

  test('a reason carries no control characters from the code', () => {
    expect(prove(over('true', '"\u001b[2J\u202e"', 'true')).reason).not.toMatch(/\p{C}/u);
  });

  test.each([
    ['longer than', `a${' '.repeat(20_000)}`],
    ['nested', `${'('.repeat(5000)}a${')'.repeat(5000)}`],
    ['nested', `${'!'.repeat(15_000)}a`],
    ['nests objects', `{ let o = {}; ${repeat(40, () => 'o = { p: o, q: o };')} return o; }`],
    ['too large', `{ ${repeat(40, () => `a *= ${MAX};`)} return a; }`],
    ['too large', `{ ${repeat(600, (index) => `b += Math.floor(a / ${index + 2});`)} return b; }`],
    ['budget', `Math.max(${repeat(400, (index) => `a % ${index + 2}, `)})`],
  ])('past a limit: %s', (reason, run) => expectChecked(over('true', run, 'r < 5000'), reason));
});

describe('the kernel', () => {
  const { certificate } = prove(EVERYDAY.bare);
  const problemOf = (steps) => checkCertificate(EVERYDAY.bare, { ...certificate, proofs: [steps] }).problem;
  const round = { atLeast: '0', round: [[0, '1']] };

  test.each([
    ['more than 20000 steps', Array(20_001).fill(round)],
    ['more than 500 deep', Array(502).fill(round)],
    ['at most 160 characters', [{ ...round, atLeast: '1'.repeat(161) }]],
    ['case is open', [round]],
    ['names no clause', [{ split: 99 }]],
    ['not above zero', [{ farkas: [[0, '-1']] }]],
    ['no contradiction', [{ farkas: [[0, '1']] }]],
    ['follow its end', [...certificate.proofs[0], round]],
  ])('says: %s', (problem, steps) => expect(problemOf(steps)).toContain(problem));

  test('refuses a split that the proof does not need', () => {
    const texts = { ...EVERYDAY.bare, ensures: '() => true' };
    const [[step]] = prove(texts).certificate.proofs;
    const padded = { kernel: KERNEL_ID, proofs: [[round, step, step]] };
    expect(checkCertificate(texts, padded).problem).toContain('no use');
  });

  test('wants a proof that there is no overflow', () => {
    const texts = over('a >= 0 && b >= 0', 'a - b', 'r <= a');
    const { kernel, proofs } = prove(texts).certificate;
    expect(proofs).toHaveLength(3);
    expect(checkCertificate(texts, { kernel, proofs: proofs.slice(0, 1) }).ok).toBe(false);
  });
});
