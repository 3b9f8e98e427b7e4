import { derivative, evaluate, format, simplify } from 'mathjs';

const EXPRESSIONS = [
  '12.7 cm to inch',
  'det([-1, 2; 3, 1]) + sqrt(-4)',
  'inv([1, 2; 3, 4])',
  'bignumber(2) ^ 100 / 3',
  'fraction(1, 3) + fraction(1, 4)',
  'std([2, 4, 9]) * sin(45 deg)',
];

export const answer = () => [
  EXPRESSIONS.map((expression) => format(evaluate(expression), { precision: 14 })),
  [String(derivative('x^2 * sin(x)', 'x')), String(simplify('2x + 3x'))],
];

const early = await answer();

export const atTopLevel = () => early;
