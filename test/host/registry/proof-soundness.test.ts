import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkCertificate, prove } from '../../../host/registry/proof/index.js';
import { EVERYDAY, over, runner } from './proof-support.js';

const MAX = Number.MAX_SAFE_INTEGER;
const SMALL = [-7, -3, -2, -1, 0, 1, 2, 3, 4, 5, 10].map((n) => `(${n})`);
const DIVISORS = ['1', '2', '3', '4', '7', '(-2)', '(-3)', '(f ? 2 : 5)'];

const shaped = (write, ...parts) => fc.tuple(...parts).map((texts) => write(...texts));
const among = (...texts) => fc.constantFrom(...texts);

/** Integer and boolean expressions over these names and constants. */
function expressions(names, constants) {
  const depthIdentifier = fc.createDepthIdentifier();
  const choose = (...options) => fc.oneof({ maxDepth: 3, depthSize: 'medium', depthIdentifier }, ...options);
  return fc.letrec((tie) => {
    const [int, bool] = [tie('int'), tie('bool')];
    return {
      int: choose(
        { arbitrary: fc.oneof(among(...names), among(...names), among(...constants)), weight: 4 },
        shaped((x, op, y) => `(${x} ${op} ${y})`, int, among('+', '-', '+', '-', '&&', '||'), int),
        shaped((x, c) => `(${x} * ${c})`, int, among(...SMALL)),
        shaped((p, c, d, x) => `((${p} ? ${c} : ${d}) * ${x})`, bool, among(...SMALL), among(...SMALL), int),
        shaped(
          (f, x, c) => `Math.${f}(${x} / ${c})`,
          among('floor', 'ceil', 'trunc'),
          int,
          among(...DIVISORS),
        ),
        shaped((x, c) => `(${x} % ${c})`, int, among(...DIVISORS)),
        shaped((f, x, y) => `Math.${f}(${x}, ${y})`, among('min', 'max'), int, int),
        shaped((f, x) => `${f}(${x})`, among('Math.abs', '-'), int),
        shaped((p, x, y) => `(${p} ? ${x} : ${y})`, fc.oneof(bool, int), int, int),
      ),
      bool: choose(
        {
          arbitrary: shaped(
            (x, op, y) => `(${x} ${op} ${y})`,
            int,
            among('<', '<=', '>', '>=', '===', '!=='),
            int,
          ),
          weight: 4,
        },
        among('f', '!f', 'true', '(f === a)'),
        shaped((p, op, q) => `(${p} ${op} ${q})`, bool, among('&&', '||', '||', '===', '!=='), bool),
        shaped((p, q, r) => `(${p} ? ${q} : ${r})`, bool, bool, bool),
        shaped((p) => `!${p}`, fc.oneof(bool, int)),
        shaped((x) => `Number.isSafeInteger(${x})`, int),
      ),
    };
  });
}

function contracts(constants) {
  const input = expressions(['a', 'b'], constants);
  const { int, bool } = expressions(['a', 'b', 'x', 'y'], constants);
  const result = shaped((x, y) => `return { p: ${x}, q: ${y} };`, int, int);
  const { block } = fc.letrec((tie) => ({
    block: fc.array(tie('statement'), { maxLength: 3 }).map((statements) => `{ ${statements.join(' ')} }`),
    statement: fc.oneof(
      { maxDepth: 2 },
      shaped((name, op, x) => `${name} ${op} ${x};`, among('x', 'y', 'a'), among('=', '+=', '-='), int),
      shaped((p, yes, no) => `if (${p}) ${yes} else ${no}`, bool, tie('block'), tie('block')),
      shaped(
        (p, exit) => `if (${p}) ${exit}`,
        bool,
        fc.oneof(result, result, among('return { p: x };', 'y++;')),
      ),
      shaped((x, inner) => `{ let x = ${x}; ${inner} }`, input.int, tie('block')),
    ),
  }));
  return fc.record({
    requires: fc.oneof(among('true'), input.bool),
    run: shaped((x, body, end) => `{ let x = ${x}, y = 1; ${body} ${end} }`, input.int, block, result),
    ensures: expressions(['a', 'b', 'r.p', 'r.p', 'r.q'], constants).bool,
  });
}

/** Compares the verdict with real calls on every input that `range` lets through. */
function compare({ requires, run, ensures }, range, values) {
  const texts = over(`${range('a')} && ${range('b')} && ${requires}`, run, ensures);
  const call = runner(texts);
  const seen = new Set(
    values.flatMap((a) => values.flatMap((b) => [true, false].map((f) => call({ a, b, f })))),
  );
  const result = prove(texts);
  if (result.level === 'proved') {
    expect(seen).not.toContain('broken');
    expect(checkCertificate(texts, JSON.parse(JSON.stringify(result.certificate)))).toEqual({ ok: true });
  }
  if (result.level === 'refuted') expect(call(result.counterexample)).toBe('broken');
  if (result.level === 'unsatisfiable') expect([...seen]).toEqual(['refused']);
  return { result, seen };
}

test('on a small range, each verdict is what running every input gives', () => {
  const values = [-0, ...Array.from({ length: 13 }, (_, index) => index - 6)];
  const levels = new Set();
  fc.assert(
    fc.property(contracts(SMALL), (contract) => {
      const { result, seen } = compare(contract, (name) => `${name} >= -6 && ${name} <= 6`, values);
      levels.add(result.level);
      if (result.level === 'proved') expect(seen).toContain('holds');
      if (result.level === 'checked') expect(result.reason).toMatch(/missing|budget/);
    }),
    { numRuns: 3 * fc.readConfigureGlobal().numRuns },
  );
  expect([...levels]).toEqual(expect.arrayContaining(['proved', 'refuted', 'unsatisfiable']));
});

test('at the ends of the safe integers, no verdict is one that doubles contradict', () => {
  const values = [MAX - 2, MAX - 1, MAX, 0, 1, 2].flatMap((value) => [value, -value]);
  const range = (name) => `(Math.abs(${name}) <= 2 || Math.abs(${name}) >= ${MAX - 2})`;
  const levels = new Set();
  fc.assert(
    fc.property(contracts([...SMALL, `${MAX}`, `(${1 - MAX})`, `${2 ** 52}`]), (contract) => {
      levels.add(compare(contract, range, values).result.level);
    }),
    { numRuns: 2 * fc.readConfigureGlobal().numRuns },
  );
  expect([...levels].sort()).toEqual(['checked', 'proved', 'refuted', 'unsatisfiable']);
});

test('rounding a division of doubles is exact up to the largest safe integer', () => {
  fc.assert(
    fc.property(fc.nat(1000), fc.oneof(fc.nat(1000), fc.maxSafeNat()), (below, size) => {
      const [dividend, divisor] = [MAX - below, Math.max(1, size)];
      const exact = Number(BigInt(dividend) / BigInt(divisor));
      expect(Math.floor(dividend / divisor)).toBe(exact);
      expect(Math.ceil(dividend / divisor)).toBe(dividend % divisor === 0 ? exact : exact + 1);
    }),
  );
});

/** Every copy of a JSON value with one part changed, dropped or added. */
function* mutations(value) {
  if (typeof value === 'number') yield* [value + 1, value - 1, value + 0.5, String(value)];
  if (typeof value === 'string') yield* [`${value}0`, `-${value}`, ` ${value}`, Number(value)];
  yield null;
  if (Array.isArray(value)) {
    for (const [index, part] of value.entries()) {
      yield value.toSpliced(index, 1);
      yield value.toSpliced(index, 0, part);
      for (const changed of mutations(part)) yield value.with(index, changed);
    }
  } else if (typeof value === 'object') {
    yield { ...value, extra: 1 };
    for (const [key, part] of Object.entries(value)) {
      for (const changed of mutations(part)) yield { ...value, [key]: changed };
    }
  }
}

test.each(['discount', 'withdraw', 'bare', 'coins'])('no changed certificate of %s passes', (name) => {
  const texts = EVERYDAY[name];
  const changed = [...mutations(prove(texts).certificate)];
  expect(changed.length).toBeGreaterThan(50);
  expect(changed.filter((certificate) => checkCertificate(texts, certificate).ok)).toEqual([]);
});

test.each([
  ['run', 'coupon > cents', 'coupon > cents + 1'],
  ['run', '? 0', '? 1'],
  ['requires', 'coupon >= 0', 'coupon >= -1'],
  ['ensures', 'result >= 0', 'result > 0'],
])('neither a certificate nor any change to it proves a false twin (%s, %s)', (role, from, to) => {
  const { certificate } = prove(EVERYDAY.discount);
  const twin = { ...EVERYDAY.discount, [role]: EVERYDAY.discount[role].replace(from, to) };
  expect(prove(twin).level).toBe('refuted');
  expect(
    [certificate, ...mutations(certificate)].filter((forged) => checkCertificate(twin, forged).ok),
  ).toEqual([]);
});

test('the kernel refuses any other value, and never throws', () => {
  fc.assert(
    fc.property(fc.anything({ withBigInt: true, withSparseArray: true }), (junk) => {
      const { certificate } = prove(EVERYDAY.bare);
      expect(checkCertificate(EVERYDAY.bare, junk).ok).toBe(false);
      expect(checkCertificate(EVERYDAY.bare, { ...certificate, proofs: [[junk]] }).ok).toBe(false);
      expect(checkCertificate(junk, certificate).ok).toBe(false);
    }),
  );
});

test('damaged text gets a level, and is proved only if it holds', () => {
  const { run } = EVERYDAY.discount;
  const piece = among(...'(){}[],;=-+!?:.`/ 01', 'cents', 'coupon', '=>', '/*', '//', '\n', '<!--');
  fc.assert(
    fc.property(fc.nat(run.length), fc.nat(3), piece, (at, dropped, inserted) => {
      const texts = { ...EVERYDAY.discount, run: run.slice(0, at) + inserted + run.slice(at + dropped) };
      const result = prove(texts);
      if (result.level === 'checked') expect(result.mend).not.toBe('');
      else if (result.level === 'refuted') expect(runner(texts)(result.counterexample)).toBe('broken');
      else for (const coupon of [0, 4, 5, 6]) expect(runner(texts)({ cents: 5, coupon })).toBe('holds');
    }),
  );
});
