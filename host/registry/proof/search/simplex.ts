/**
 * Decides whether inequalities have a rational solution, by the simplex method on bounds, and gives Farkas
 * multipliers when they have none. Bounds are integers, so only the values of rows are ever fractions.
 * @module
 */
import {
  abs,
  gcd,
  keyOf,
  scale,
  shift,
  sortedTerms,
  variable,
  type Inequality,
  type Linear,
} from '../kernel/linear.js';
import type { Budget } from './budget.js';

/** One use of an inequality as an assumption. A proof refers to it by identity. */
export interface Fact {
  readonly inequality: Inequality;
}

/** Multipliers under which facts add up to a contradiction. */
export type Conflict = readonly (readonly [Fact, bigint])[];

interface Bound {
  readonly limit: bigint;
  readonly fact: Fact;
}

type Side = 'lower' | 'upper';

/** A variable, or a sum of them that some inequality bounds. */
export interface Column {
  readonly id: number;
  readonly form: Linear;
  lower: Bound | undefined;
  upper: Bound | undefined;
  /** A free column has a value of its own. Any other has a row, or is not in use. */
  free: boolean;
  value: bigint;
}

/** `denominator × column = Σ coefficient × free column`, which now comes to `numerator`. */
export interface Row {
  denominator: bigint;
  numerator: bigint;
  readonly entries: Map<Column, bigint>;
}

interface Atom {
  readonly column: Column;
  readonly side: Side;
  readonly limit: bigint;
}

export class Simplex {
  readonly variables: Column[] = [];
  readonly rows = new Map<Column, Row>();
  readonly #budget: Budget;
  readonly #columns = new Map<string, Column>();
  readonly #atoms = new Map<Inequality, Atom>();
  readonly #trail: [Column, Side, Bound | undefined][] = [];

  constructor(variables: number, budget: Budget) {
    this.#budget = budget;
    budget.spend(variables);
    for (let index = 0; index < variables; index++) {
      const column = this.#columnFor(variable(index));
      column.free = true;
      this.variables.push(column);
    }
  }

  /** A point to which `retract` can go back. */
  get mark(): number {
    return this.#trail.length;
  }

  retract(mark: number): void {
    for (const [column, side, bound] of this.#trail.splice(mark).reverse()) column[side] = bound;
  }

  /** Whether a single bound already contradicts the inequality. */
  excludes(inequality: Inequality): boolean {
    if (inequality.terms.size === 0) return inequality.constant < 0n;
    return opposing(this.#atomFor(inequality)) !== undefined;
  }

  /** Whether a single bound already implies the inequality. */
  implies(inequality: Inequality): boolean {
    this.#budget.spend(1);
    if (inequality.terms.size === 0) return inequality.constant >= 0n;
    const { column, side, limit } = this.#atomFor(inequality);
    const present = column[side];
    return present !== undefined && !beyond(side, present.limit, limit);
  }

  /** Adds a fact, unless a single bound contradicts it. */
  assert(fact: Fact): Conflict | undefined {
    this.#budget.spend(4);
    if (fact.inequality.terms.size === 0) return fact.inequality.constant < 0n ? [[fact, 1n]] : undefined;
    const atom = this.#atomFor(fact.inequality);
    const against = opposing(atom);
    if (against) return [fact, against.fact].map((part) => [part, 1n]);

    const { column, side, limit } = atom;
    if (this.implies(fact.inequality)) return undefined;
    this.#trail.push([column, side, column[side]]);
    column[side] = { limit, fact };
    if (!column.free && !this.rows.has(column)) this.#addRow(column);
    if (column.free && beyond(side, column.value, limit)) this.#move(column, limit);
    return undefined;
  }

  /** Moves to a point within all bounds. Taking the first column that will do, each time, cannot cycle. */
  solve(): Conflict | undefined {
    for (;;) {
      const broken = this.#firstBroken();
      if (!broken) return undefined;
      const { column, row, side, bound } = broken;
      const conflict: [Fact, bigint][] = [[bound.fact, row.denominator]];
      let entering: Column | undefined;
      for (const [other, coefficient] of row.entries) {
        const stop = coefficient > 0n === (side === 'lower') ? other.upper : other.lower;
        if (stop?.limit === other.value) conflict.push([stop.fact, abs(coefficient)]);
        else if (!entering || other.id < entering.id) entering = other;
      }
      this.#budget.spend(row.entries.size);
      if (!entering) return conflict;
      this.#pivot(column, row, entering);
      this.#move(column, bound.limit);
    }
  }

  /** Frees a column whose row has an integer value, in place of one in that row. The point stays where it is. */
  exchange(column: Column, row: Row, entering: Column): void {
    column.value = row.numerator / row.denominator;
    this.#pivot(column, row, entering);
  }

  #firstBroken(): { column: Column; row: Row; side: Side; bound: Bound } | undefined {
    this.#budget.spend(this.rows.size);
    let first;
    for (const [column, row] of this.rows) {
      if (first && first.column.id < column.id) continue;
      const { lower, upper } = column;
      if (lower && row.numerator < lower.limit * row.denominator) {
        first = { column, row, side: 'lower' as const, bound: lower };
      } else if (upper && row.numerator > upper.limit * row.denominator) {
        first = { column, row, side: 'upper' as const, bound: upper };
      }
    }
    return first;
  }

  #move(column: Column, value: bigint): void {
    this.#budget.spendOn(1, abs(value));
    this.#budget.spend(this.rows.size);
    const change = value - column.value;
    column.value = value;
    for (const row of this.rows.values()) {
      const coefficient = row.entries.get(column);
      if (coefficient) row.numerator += coefficient * change;
    }
  }

  /** Solves the row of `leaving` for `entering`, and puts that into every other row. */
  #pivot(leaving: Column, row: Row, entering: Column): void {
    const pivot = row.entries.get(entering) ?? 0n;
    const sign = pivot < 0n ? -1n : 1n;
    const solved: Row = { denominator: abs(pivot), numerator: 0n, entries: new Map() };
    solved.entries.set(leaving, sign * row.denominator);
    for (const [column, coefficient] of row.entries) {
      if (column !== entering) solved.entries.set(column, -sign * coefficient);
    }
    this.rows.delete(leaving);
    leaving.free = true;
    entering.free = false;
    this.#budget.spend(this.rows.size);
    for (const [column, other] of this.rows) {
      if (!other.entries.has(entering)) continue;
      const unused = !column.lower && !column.upper && column.id >= this.variables.length;
      if (unused) this.rows.delete(column);
      else this.#substitute(other, entering, solved);
    }
    this.#settle(solved);
    this.rows.set(entering, solved);
  }

  #addRow(column: Column): void {
    const row: Row = { denominator: 1n, numerator: 0n, entries: new Map() };
    for (const [index, coefficient] of column.form.terms) {
      row.entries.set(this.variables[index] as Column, coefficient);
    }
    for (const part of [...row.entries.keys()]) {
      const definition = this.rows.get(part);
      if (definition) this.#substitute(row, part, definition);
    }
    this.#settle(row);
    this.rows.set(column, row);
  }

  #substitute(row: Row, column: Column, definition: Row): void {
    const factor = row.entries.get(column) ?? 0n;
    row.entries.delete(column);
    if (definition.denominator !== 1n) {
      row.denominator *= definition.denominator;
      for (const [other, coefficient] of row.entries)
        row.entries.set(other, coefficient * definition.denominator);
    }
    this.#budget.spend(definition.entries.size);
    for (const [other, coefficient] of definition.entries) {
      const sum = (row.entries.get(other) ?? 0n) + factor * coefficient;
      if (sum === 0n) row.entries.delete(other);
      else row.entries.set(other, sum);
    }
    this.#settle(row);
  }

  /** Puts a row in lowest terms, and works out its value. */
  #settle(row: Row): void {
    let shared = row.denominator;
    let largest = row.denominator;
    for (const coefficient of row.entries.values()) {
      if (shared !== 1n) shared = gcd(coefficient, shared);
      if (abs(coefficient) > largest) largest = abs(coefficient);
    }
    this.#budget.spendOn(2 * row.entries.size + 2, largest);
    row.denominator /= shared;
    row.numerator = 0n;
    for (const [column, coefficient] of row.entries) {
      if (shared !== 1n) row.entries.set(column, coefficient / shared);
      row.numerator += (coefficient / shared) * column.value;
    }
  }

  #atomFor(inequality: Inequality): Atom {
    let atom = this.#atoms.get(inequality);
    if (!atom) {
      this.#budget.spend(8 * inequality.terms.size);
      const form = shift(inequality, -inequality.constant);
      const leading = sortedTerms(form)[0]?.[1] ?? 0n;
      atom =
        leading > 0n
          ? { column: this.#columnFor(form), side: 'lower', limit: -inequality.constant }
          : { column: this.#columnFor(scale(form, -1n)), side: 'upper', limit: inequality.constant };
      this.#atoms.set(inequality, atom);
    }
    return atom;
  }

  #columnFor(form: Linear): Column {
    const key = keyOf(form);
    let column = this.#columns.get(key);
    if (!column) {
      column = { id: this.#columns.size, form, lower: undefined, upper: undefined, free: false, value: 0n };
      this.#columns.set(key, column);
    }
    return column;
  }
}

/** Whether a value is on the wrong side of a limit. */
function beyond(side: Side, value: bigint, limit: bigint): boolean {
  return side === 'lower' ? value < limit : value > limit;
}

function opposing({ column, side, limit }: Atom): Bound | undefined {
  const other = side === 'lower' ? column.upper : column.lower;
  return other && beyond(side, other.limit, limit) ? other : undefined;
}
