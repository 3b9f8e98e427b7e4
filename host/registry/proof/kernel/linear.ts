/**
 * Linear terms and inequalities over integer variables, which are numbered from 0.
 * @module
 */

export interface Linear {
  /** From variable to coefficient. No coefficient is zero. */
  readonly terms: ReadonlyMap<number, bigint>;
  readonly constant: bigint;
}

/** The claim that a linear term is zero or more. */
export type Inequality = Linear;

export function constant(value: bigint): Linear {
  return { terms: new Map(), constant: value };
}

export function variable(index: number): Linear {
  return { terms: new Map([[index, 1n]]), constant: 0n };
}

export function isConstant(term: Linear): boolean {
  return term.terms.size === 0;
}

/** The sum of each term times its factor. */
export function combine(parts: Iterable<readonly [bigint, Linear]>): Linear {
  const terms = new Map<number, bigint>();
  let total = 0n;
  for (const [factor, part] of parts) {
    total += factor * part.constant;
    for (const [index, coefficient] of part.terms) {
      const sum = (terms.get(index) ?? 0n) + factor * coefficient;
      if (sum === 0n) terms.delete(index);
      else terms.set(index, sum);
    }
  }
  return { terms, constant: total };
}

export function scale(term: Linear, factor: bigint): Linear {
  return combine([[factor, term]]);
}

/** `left + factor × right`. */
export function add(left: Linear, right: Linear, factor = 1n): Linear {
  return combine([
    [1n, left],
    [factor, right],
  ]);
}

export function shift(term: Linear, amount: bigint): Linear {
  return { terms: term.terms, constant: term.constant + amount };
}

/** `left ≥ right`, divided by what its coefficients share, and rounded: among integers, 2x ≥ 1 is x ≥ 1. */
export function atLeast(left: Linear, right: Linear): Inequality {
  const difference = add(left, right, -1n);
  const divisor = [...difference.terms.values()].reduce(gcd, 0n);
  if (divisor <= 1n) return difference;
  return {
    terms: new Map([...difference.terms].map(([index, coefficient]) => [index, coefficient / divisor])),
    constant: floorDivide(difference.constant, divisor),
  };
}

/** Among integers, the opposite of t ≥ 0 is t ≤ -1. */
export function opposite(inequality: Inequality): Inequality {
  return shift(scale(inequality, -1n), -1n);
}

export function sortedTerms(term: Linear): [number, bigint][] {
  return [...term.terms].sort(([left], [right]) => left - right);
}

/** The same text for equal terms, and only for those. */
export function keyOf(term: Linear): string {
  return `${sortedTerms(term).join(' ')};${term.constant}`;
}

export function abs(value: bigint): bigint {
  return value < 0n ? -value : value;
}

export function gcd(left: bigint, right: bigint): bigint {
  while (right !== 0n) {
    const rest = left % right;
    left = right;
    right = rest;
  }
  return abs(left);
}

/** For a divisor above zero. */
export function floorDivide(dividend: bigint, divisor: bigint): bigint {
  return dividend / divisor - (dividend % divisor < 0n ? 1n : 0n);
}
