// Each function takes a batch of cases, and answers in text where JSON would lose something.

function randomFrom(seed) {
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

const COMPARATORS = {
  less: () => () => -1,
  greater: () => () => 1,
  boolean: () => (a, b) => a > b,
  neverEqual: () => (a, b) => (a % 5 > b % 5 ? 1 : -1),
  notANumber: () => (a, b) => (a % 3 ? a - b : undefined),
  text: () => (a, b) => String(b - a),
  random: (random) => () => random() - 0.5,
  consistent: () => (a, b) => (a % 7) - (b % 7),
};

export const comparators = () => Object.keys(COMPARATORS);

export const sort = (cases) =>
  cases.map(([name, length, seed]) => {
    const random = randomFrom(seed);
    const items = Array.from({ length }, () => Math.floor(random() * 100));
    const compare = COMPARATORS[name](random);
    const gappy = [undefined, ...items];
    delete gappy[2];
    const sorted = [[...items], Int16Array.from(items), gappy].flatMap((list) => [
      list.toSorted(compare),
      list.sort(compare),
    ]);
    return [...sorted.map(String), Object.keys(gappy).length];
  });

function outcome(action) {
  try {
    return String(action());
  } catch (error) {
    return `threw ${error.name}`;
  }
}

export function oddSorts() {
  const list = [3, 1, 2];
  const failing = () => {
    throw new RangeError('no order');
  };
  const actions = [
    () => list.sort(failing),
    () => list,
    () => Uint8Array.of(2, 1).sort(failing),
    () => list.sort(() => 1n),
    () => list.sort(null),
    () => Object.freeze([2, 1]).sort((a, b) => a - b),
    () => JSON.stringify([].sort.call({ 0: 'b', 2: 'a', length: 3 }, () => -1)),
    () => [].sort.call(Object.defineProperty([2, 1], 0, { get: failing }), () => -1),
    () => list.sort(() => (list.length = 0) - 1),
    () => [[2, 1], [0]].sort((a, b) => a.sort(() => -1)[0] - b[0]),
    () => [10, 9, 1].sort(),
  ];
  return actions.map(outcome);
}

const UNARY =
  'sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp expm1 log log1p log2 log10 cbrt';

export const math = (pairs) =>
  pairs.map((pair) => {
    const [x, y] = pair.map(Number);
    const binary = [
      Math.pow(x, y),
      x ** y,
      10 ** Math.round(y),
      Math.atan2(x, y),
      Math.hypot(x, y),
      Math.hypot(x, y, 1),
    ];
    const texts = [
      x.toString(36),
      x.toString(3),
      x.toString(2),
      x.toFixed(2),
      x.toPrecision(17),
      x.toExponential(3),
    ];
    return [...UNARY.split(' ').map((name) => Math[name](x)), ...binary, Math.hypot(), ...texts].join();
  });

export const jsonErrors = (texts) =>
  texts.map((text) => {
    try {
      return JSON.parse(text) === undefined;
    } catch (error) {
      return String(error);
    }
  });

export const bigInts = (cases) =>
  cases.map(([first, second, float]) => {
    const [a, b, x] = [BigInt(first), BigInt(second), Number(float)];
    const bits = Number(BigInt.asUintN(7, b));
    const orders = [a < x, a <= x, x < a, a == x, a < float, a < Number(b), a < b];
    const quotients = b === 0n ? [] : [a / b, a % b];
    const shifts = [a >> BigInt(bits), a << BigInt(bits), BigInt.asIntN(bits, a), BigInt.asUintN(bits, a)];
    const results = [
      a + b,
      a - b,
      a * b,
      a & b,
      a | b,
      a ^ b,
      ~a,
      a ** 3n,
      BigInt(Number(a)),
      a.toString(36),
    ];
    return [first, second, float, ...orders, ...quotients, ...shifts, ...results].join();
  });

export const integers = (cases) => [
  Number.parseInt === parseInt,
  ['10', '10', '10'].map(parseInt).join(),
  ...cases.map(([text, radix]) => String(BigInt(parseInt(text, radix)))),
];
