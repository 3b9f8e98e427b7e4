/**
 * Exact arithmetic on the integers of a contract, and what is known of a double that holds one. No operation
 * of the theory can tell -0 from 0, since nothing is divided by either.
 * @module
 */
import { MAX_CHOICES } from './limits.js';
import { abs, add, constant, isConstant, scale, type Linear } from './linear.js';
import { OutsideTheory, tooLarge } from './outside.js';
import { TRUE, type Condition, type System } from './system.js';

export const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);

/** Below the largest double, so no value in the theory is infinite or NaN. */
const MAX_FINITE = 2n ** 1000n;

export interface Integer {
  readonly kind: 'integer';
  readonly term: Linear;
  /** Its absolute value is at most this. */
  readonly bound: bigint;
  /** Its possible values, if it is always one of a few constants, such as a rate that is chosen by tier. */
  readonly choices?: readonly bigint[] | undefined;
}

export type Division = 'floor' | 'ceil' | 'trunc' | 'remainder';

const ZERO = constant(0n);

export function integer(term: Linear, bound: bigint, choices?: readonly bigint[]): Integer {
  if (isConstant(term)) return { kind: 'integer', term, bound: abs(term.constant), choices: [term.constant] };
  const distinct = choices && [...new Set(choices)];
  return {
    kind: 'integer',
    term,
    bound,
    choices: distinct && distinct.length <= MAX_CHOICES ? distinct : undefined,
  };
}

export function literal(value: bigint): Integer {
  return integer(constant(value), abs(value));
}

export function negate(value: Integer): Integer {
  const choices = value.choices?.map((choice) => -choice);
  return integer(scale(value.term, -1n), value.bound, choices);
}

export function sum(system: System, left: Integer, right: Integer): Integer {
  const choices = pairwise(system, left, right, (one, other) => one + other);
  return integer(system.admit(add(left.term, right.term)), left.bound + right.bound, choices);
}

export function product(system: System, left: Integer, right: Integer): Integer {
  const leftIsFactor = (left.choices?.length ?? Infinity) < (right.choices?.length ?? Infinity);
  const [factor, other] = leftIsFactor ? [left, right] : [right, left];
  if (!factor.choices) {
    throw new OutsideTheory(
      'multiplies two variables',
      'Multiply by a constant, or by one of a few constants',
    );
  }
  const term = byChoice(system, factor.term, factor.choices, (choice) => scale(other.term, choice));
  const choices = pairwise(system, left, right, (one, another) => one * another);
  return integer(term, left.bound * right.bound, choices);
}

export function larger(system: System, left: Integer, right: Integer): Integer {
  return eitherOf(system.max(left.term, right.term), left, right);
}

export function smaller(system: System, left: Integer, right: Integer): Integer {
  return negate(larger(system, negate(left), negate(right)));
}

/** A term that equals one of two integers. */
export function eitherOf(term: Linear, left: Integer, right: Integer): Integer {
  const choices = left.choices && right.choices && [...left.choices, ...right.choices];
  return integer(term, left.bound > right.bound ? left.bound : right.bound, choices);
}

/**
 * `%` is exact on all doubles. A division of a safe x by c is off by at most |x / c| × 2^-53, less than 1 / |c|,
 * so it never reaches or crosses an integer that the exact quotient does not, and rounding it is exact.
 * Of the rounded quotient of a larger dividend nothing is claimed.
 */
export function divide(system: System, division: Division, dividend: Integer, divisor: Integer): Integer {
  if (!divisor.choices || divisor.choices.includes(0n)) {
    throw new OutsideTheory('divides by a variable or by zero', 'Divide by a constant other than zero');
  }
  const exact = byChoice(system, divisor.term, divisor.choices, (choice) =>
    divideExactly(system, division, dividend.term, choice),
  );
  if (division === 'remainder') return integer(exact, divisor.bound);
  const safe = isSafe(system, dividend);
  if (safe !== TRUE) return integer(system.select(safe, exact, system.fresh()), dividend.bound);
  const least = divisor.choices.map(abs).reduce((left, right) => (left < right ? left : right));
  return integer(exact, (dividend.bound + least - 1n) / least);
}

export function isSafe(system: System, value: Integer): Condition {
  if (value.bound <= MAX_SAFE) return TRUE;
  return system.between(value.term, constant(-MAX_SAFE), constant(MAX_SAFE));
}

/** The two ways in which an exact result leaves the safe integers. */
export function overflows(system: System, exact: Integer): [above: Condition, below: Condition] {
  return [system.above(exact.term, constant(MAX_SAFE)), system.above(constant(-MAX_SAFE), exact.term)];
}

/** The double nearest to an exact result: itself if it is safe, or else some integer past the same end. */
export function rounded(system: System, exact: Integer): Integer {
  const bound = 2n * exact.bound;
  if (bound > MAX_FINITE) throw tooLarge('may reach Infinity');
  const term = system.define(`double ${system.keyOf([exact.term])}`, (double) => {
    const [above, below] = overflows(system, exact);
    const [staysAbove, staysBelow] = overflows(system, integer(double, bound));
    system.imply(isSafe(system, exact), system.equal(double, exact.term));
    system.imply(above, staysAbove);
    system.imply(below, staysBelow);
  });
  return integer(term, bound);
}

function divideExactly(system: System, division: Division, dividend: Linear, divisor: bigint): Linear {
  if (divisor < 0n) {
    return divideExactly(
      system,
      division,
      division === 'remainder' ? dividend : scale(dividend, -1n),
      -divisor,
    );
  }
  if (division === 'ceil') return scale(system.quotient(scale(dividend, -1n), divisor), -1n);
  const floor = system.quotient(dividend, divisor);
  if (division === 'floor') return floor;
  const roundsUp = system.and(system.above(ZERO, dividend), system.above(dividend, scale(floor, divisor)));
  const truncated = add(floor, system.indicator(roundsUp));
  return division === 'trunc' ? truncated : add(dividend, truncated, -divisor);
}

/** `compute` of whichever of the choices `chosen` is. */
function byChoice(
  system: System,
  chosen: Linear,
  choices: readonly bigint[],
  compute: (choice: bigint) => Linear,
): Linear {
  const ascending = [...choices].sort((left, right) => (left < right ? -1 : 1));
  const results = ascending.map((choice) => ({ choice, term: system.admit(compute(choice)) }));
  return results.reduce((below, { choice, term }) => ({
    choice,
    term: system.select(system.atLeast(chosen, constant(choice)), term, below.term),
  })).term;
}

function pairwise(
  system: System,
  { choices: left }: Integer,
  { choices: right }: Integer,
  compute: (left: bigint, right: bigint) => bigint,
): bigint[] | undefined {
  if (!left || !right) return undefined;
  system.spend(left.length * right.length);
  const results = left.flatMap((one) => right.map((other) => compute(one, other)));
  return results.every((result) => abs(result) <= MAX_SAFE) ? results : undefined;
}
