/**
 * Chooses what to round when the simplex stops at a fraction.
 *
 * Rounding one variable at a time would walk through all 2^53 values of x to learn that a multiple of 4 is
 * even. So this looks among all sums of variables, by bringing their rows to echelon form, for one that is a
 * fraction now and depends only on columns with few values, such as remainders.
 * @module
 */
import { atLeast, combine, constant, floorDivide, gcd, type Inequality } from '../kernel/linear.js';
import type { Budget } from './budget.js';
import type { Column, Row, Simplex } from './simplex.js';

/** A sum of variables, by its coefficients on the free columns, each times the common denominator. */
type Vector = bigint[];

/** An inequality that the present point fails, as it fails the opposite. Some variable must be a fraction. */
export function roundingFor(simplex: Simplex, budget: Budget): Inequality {
  freeNarrowColumns(simplex, budget);
  const rows = simplex.variables
    .map((column) => simplex.rows.get(column))
    .filter((row): row is Row => row !== undefined && row.denominator !== 1n);
  let denominator = 1n;
  for (const row of rows) {
    denominator *= row.denominator / gcd(denominator, row.denominator);
    budget.spendOn(8, denominator);
  }
  const columns = [...new Set(rows.flatMap((row) => [...row.entries.keys()]))].sort(widestFirst);
  budget.spend((rows.length + columns.length) * columns.length);
  const vectors = rows.map((row) =>
    columns.map((column) => ((row.entries.get(column) ?? 0n) * denominator) / row.denominator),
  );

  const valueOf = (vector: Vector): bigint =>
    columns.reduce((total, column, index) => total + (vector[index] ?? 0n) * column.value, 0n);
  const chosen = echelon(vectors, columns.length, denominator, budget).findLast(
    (vector) => valueOf(vector) % denominator !== 0n,
  );
  if (!chosen) throw new Error('A point with a fraction has no sum that is one');

  const widest = columns.find((_, index) => chosen[index] !== 0n);
  const [narrowest, row] =
    [...simplex.rows]
      .filter(([, row]) => isFraction(row))
      .sort(([left], [right]) => widestFirst(left, right))
      .at(-1) ?? [];
  if (widest && narrowest && row && widthOf(narrowest) < widthOf(widest)) {
    return atLeast(narrowest.form, constant(floorDivide(row.numerator, row.denominator) + 1n));
  }
  const scaled = combine(columns.map((column, index) => [chosen[index] ?? 0n, column.form]));
  return atLeast(scaled, constant((floorDivide(valueOf(chosen), denominator) + 1n) * denominator));
}

/** Writes the rows in terms of the columns with the fewest values. */
function freeNarrowColumns(simplex: Simplex, budget: Budget): void {
  // The loop also visits the row that each exchange adds. Each makes the free columns narrower, so it ends.
  for (const [column, row] of simplex.rows) {
    budget.spend(4 * row.entries.size);
    if (isFraction(row)) continue;
    const [widest] = [...row.entries.keys()].sort(widestFirst);
    if (widest && widthOf(column) < widthOf(widest)) simplex.exchange(column, row, widest);
  }
}

function isFraction(row: Row): boolean {
  return row.numerator % row.denominator !== 0n;
}

/** One vector for each column, zero in all earlier ones. Whole multiples of a column may be added freely. */
function echelon(vectors: Vector[], size: number, denominator: bigint, budget: Budget): Vector[] {
  const nearestZero = (value: bigint): bigint =>
    value - denominator * floorDivide(2n * value + denominator, 2n * denominator);
  const pivots: Vector[] = [];
  for (let at = 0; at < size; at++) {
    let pivot: Vector = Array.from({ length: size }, (_, index) => (index === at ? denominator : 0n));
    for (const [place, vector] of vectors.entries()) {
      let rest = vector;
      // Euclid's algorithm on the entries in this column.
      while (rest[at]) {
        budget.spendOn(3 * size, denominator);
        const times = (pivot[at] ?? 0n) / (rest[at] ?? 1n);
        const reduced = pivot.map((value, index) => nearestZero(value - times * (rest[index] ?? 0n)));
        pivot = rest;
        rest = reduced;
      }
      vectors[place] = rest;
    }
    pivots.push(pivot);
  }
  return pivots;
}

function widestFirst(left: Column, right: Column): number {
  const [one, other] = [widthOf(left), widthOf(right)];
  if (one === other) return left.id - right.id;
  return one > other ? -1 : 1;
}

function widthOf({ lower, upper }: Column): bigint | number {
  return lower && upper ? upper.limit - lower.limit : Infinity;
}
