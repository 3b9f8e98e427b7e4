/**
 * Finds integers that satisfy facts and clauses, or a proof that there are none. It solves the facts in
 * rationals, and splits only if this solution breaks a clause or has a fraction in it.
 * @module
 */
import { MAX_CASE_DEPTH } from '../kernel/limits.js';
import { gcd, opposite, variable, type Inequality } from '../kernel/linear.js';
import type { Clause, Condition, System } from '../kernel/system.js';
import { OutOfBudget, type Budget } from './budget.js';
import { roundingFor } from './rounding.js';
import { Simplex, type Conflict, type Fact } from './simplex.js';

/** Where cases come from: a clause of the system, or an inequality and its opposite. */
export type Split = { readonly clause: number } | { readonly round: Inequality };

export type Proof = { readonly uses: ReadonlySet<Fact> } & (
  | { readonly conflict: Conflict }
  | { readonly split: Split; readonly cases: readonly (readonly [Fact, Proof])[] }
);

/** The value of each variable. */
export interface Solution {
  readonly values: readonly bigint[];
}

/** A proof, with the facts that it starts from in the kernel's order. */
export interface Refutation {
  readonly proof: Proof;
  readonly facts: readonly Fact[];
}

/** The value of each variable, times a denominator. */
interface Point extends Solution {
  readonly denominator: bigint;
}

export class Solver {
  readonly #budget: Budget;
  readonly #simplex: Simplex;
  readonly #facts: readonly Fact[];
  readonly #conflict: Conflict | undefined;

  constructor(system: System, budget: Budget) {
    this.#budget = budget;
    this.#simplex = new Simplex(system.variables, budget);
    this.#facts = system.facts.map((inequality) => ({ inequality }));
    this.#conflict = this.#assertAll(this.#facts);
  }

  /** After this has run out of budget, the solver is of no more use. */
  solve(goal: Condition, clauses: readonly Clause[]): Solution | Refutation {
    const facts = goal.map((inequality) => ({ inequality }));
    this.#budget.spend(this.#facts.length);
    const { mark } = this.#simplex;
    const conflict = this.#conflict ?? this.#assertAll(facts);
    const outcome = conflict ? leaf(conflict) : this.#search(clauses, 0);
    this.#simplex.retract(mark);
    return 'values' in outcome ? outcome : { proof: outcome, facts: [...this.#facts, ...facts] };
  }

  #assertAll(facts: readonly Fact[]): Conflict | undefined {
    for (const fact of facts) {
      const conflict = this.#simplex.assert(fact);
      if (conflict) return conflict;
    }
    return undefined;
  }

  #search(clauses: readonly Clause[], depth: number): Solution | Proof {
    const conflict = this.#simplex.solve();
    if (conflict) return leaf(conflict);
    if (depth >= MAX_CASE_DEPTH) throw new OutOfBudget();

    const point = this.#point();
    const holds = (inequality: Inequality): boolean => this.#holdsAt(inequality, point);
    const broken = this.#tightest(clauses, holds);
    if (!broken && point.denominator === 1n) return point;
    const sign = broken ? undefined : signRounding(point);
    if (sign) return this.#cases({ round: sign }, [sign, opposite(sign)], clauses, depth);
    // Other rounding waits until every clause is settled: most fractions lie in a case that has no solution at all.
    const next = broken ?? this.#tightest(clauses, (inequality) => this.#simplex.implies(inequality));
    if (next && next.open.length <= 1)
      return this.#cases({ clause: next.index }, next.clause, clauses, depth);
    // Unlike the cases of a clause, an inequality and its opposite do not overlap.
    const round = next?.open.find(holds) ?? next?.open[0] ?? roundingFor(this.#simplex, this.#budget);
    return this.#cases({ round }, [round, opposite(round)], clauses, depth);
  }

  #cases(split: Split, options: Clause, clauses: readonly Clause[], depth: number): Solution | Proof {
    const cases: [Fact, Proof][] = [];
    const uses = new Set<Fact>();
    for (const inequality of options) {
      const fact = { inequality };
      const { mark } = this.#simplex;
      const conflict = this.#simplex.assert(fact);
      const outcome = conflict ? leaf(conflict) : this.#search(clauses, depth + 1);
      this.#simplex.retract(mark);
      // A proof that does without the assumption serves for the other cases too.
      if ('values' in outcome || !outcome.uses.has(fact)) return outcome;
      this.#budget.spend(10 + outcome.uses.size);
      for (const used of outcome.uses) if (used !== fact) uses.add(used);
      cases.push([fact, outcome]);
    }
    return { split, cases, uses };
  }

  #point(): Point {
    const { variables, rows } = this.#simplex;
    let denominator = 1n;
    for (const column of variables) {
      const row = rows.get(column);
      if (!row || row.denominator === 1n) continue;
      const own = row.denominator / gcd(row.numerator, row.denominator);
      denominator *= own / gcd(denominator, own);
      this.#budget.spendOn(8, denominator * row.denominator);
    }
    this.#budget.spendOn(variables.length, denominator);
    const values = variables.map((column) => {
      const row = rows.get(column);
      return row ? (row.numerator * denominator) / row.denominator : column.value * denominator;
    });
    return { values, denominator };
  }

  /** Of the clauses with no inequality that `settles` them, the first with the fewest inequalities still possible. */
  #tightest(
    clauses: readonly Clause[],
    settles: (inequality: Inequality) => boolean,
  ): { index: number; clause: Clause; open: Clause } | undefined {
    let best;
    for (const [index, clause] of clauses.entries()) {
      if (clause.some(settles)) continue;
      this.#budget.spend(clause.length);
      const open = clause.filter((inequality) => !this.#simplex.excludes(inequality));
      if (!best || open.length < best.open.length) best = { index, clause, open };
      if (open.length === 0) break;
    }
    return best;
  }

  #holdsAt({ terms, constant }: Inequality, { values, denominator }: Point): boolean {
    this.#budget.spend(1 + terms.size);
    let total = constant * denominator;
    for (const [index, coefficient] of terms) total += coefficient * (values[index] ?? 0n);
    return total >= 0n;
  }
}

/** Many proofs need only that a share of an amount is not just below zero. Each variable gives one such split. */
function signRounding({ values, denominator }: Point): Inequality | undefined {
  const index = values.findIndex((value) => value < 0n && value > -denominator);
  return index < 0 ? undefined : variable(index);
}

function leaf(conflict: Conflict): Proof {
  return { conflict, uses: new Set(conflict.map(([fact]) => fact)) };
}
