/**
 * The inequalities that describe a contract's values. Every variable made here is defined for all values of
 * the earlier ones, so a definition never rules out an input: only `assume` does.
 * @module
 */
import { MAX_COEFFICIENT, MAX_DERIVATION_WORK } from './limits.js';
import {
  abs,
  add,
  atLeast,
  constant,
  floorDivide,
  isConstant,
  keyOf,
  opposite,
  scale,
  shift,
  variable,
  type Inequality,
  type Linear,
} from './linear.js';
import { tooLarge } from './outside.js';

/** Holds when all of its inequalities do. */
export type Condition = readonly Inequality[];

/** Holds when one of its inequalities does. */
export type Clause = readonly Inequality[];

export const TRUE: Condition = [];
export const FALSE: Condition = [constant(-1n)];

const ZERO = constant(0n);
const ONE = constant(1n);

export class System {
  readonly facts: Inequality[] = [];
  readonly clauses: Clause[] = [];
  variables = 0;
  #work = 0;
  /** Variables by what they stand for, so that the same expression twice is the same variable. */
  readonly #defined = new Map<string, Linear>();
  /** Conditions by the key of the inequality that denies them, so that a double negation vanishes. */
  readonly #denied = new Map<string, Condition>();

  spend(work: number): void {
    this.#work += work;
    if (this.#work > MAX_DERIVATION_WORK) throw tooLarge('makes the contract too large to reason about');
  }

  /** Counts a term against the limits. */
  admit(term: Linear): Linear {
    this.spend(1 + term.terms.size);
    if ([term.constant, ...term.terms.values()].some((value) => abs(value) >= MAX_COEFFICIENT)) {
      throw tooLarge('makes a constant that is too large');
    }
    return term;
  }

  keyOf(condition: Condition): string {
    return condition.map((part) => keyOf(this.admit(part))).join('&');
  }

  fresh(): Linear {
    return variable(this.variables++);
  }

  /** The variable that `key` stands for. `describe` states what is known of it, the first time. */
  define(key: string, describe: (defined: Linear) => void): Linear {
    let defined = this.#defined.get(key);
    if (!defined) {
      defined = this.fresh();
      this.#defined.set(key, defined);
      describe(defined);
    }
    return defined;
  }

  assume(condition: Condition): void {
    this.imply(TRUE, condition);
  }

  imply(premise: Condition, conclusion: Condition): void {
    if (premise === FALSE) return;
    for (const part of conclusion) {
      const clause = [...premise.map(opposite), part].map((inequality) => this.admit(inequality));
      if (clause.length === 1) this.facts.push(part);
      else this.clauses.push(clause);
    }
  }

  atLeast(left: Linear, right: Linear): Condition {
    const inequality = this.admit(atLeast(left, right));
    if (!isConstant(inequality)) return [inequality];
    return inequality.constant >= 0n ? TRUE : FALSE;
  }

  above(left: Linear, right: Linear): Condition {
    return this.atLeast(left, shift(right, 1n));
  }

  equal(left: Linear, right: Linear): Condition {
    return this.between(left, right, right);
  }

  between(term: Linear, least: Linear, most: Linear): Condition {
    return this.and(this.atLeast(term, least), this.atLeast(most, term));
  }

  and(left: Condition, right: Condition): Condition {
    if (left === FALSE || right === FALSE) return FALSE;
    if (left === TRUE) return right;
    if (right === TRUE) return left;
    this.spend(left.length + right.length);
    return [...new Set([...left, ...right])];
  }

  or(left: Condition, right: Condition): Condition {
    if (left === TRUE || right === TRUE) return TRUE;
    if (left === FALSE) return right;
    if (right === FALSE) return left;
    return this.not(this.and(this.not(left), this.not(right)));
  }

  not(condition: Condition): Condition {
    if (condition === TRUE) return FALSE;
    if (condition === FALSE) return TRUE;
    if (condition.length === 1) return this.#denied.get(this.keyOf(condition)) ?? condition.map(opposite);
    const denial = this.atLeast(ZERO, this.indicator(condition));
    this.#denied.set(this.keyOf(denial), condition);
    return denial;
  }

  /** A variable that is 0 or 1, and nothing more is known of it. */
  freshFlag(): Linear {
    const flag = this.fresh();
    this.assume(this.between(flag, ZERO, ONE));
    this.#defined.set(`when ${this.keyOf(this.atLeast(flag, ONE))}`, flag);
    return flag;
  }

  /** A term that is 1 when the condition holds, and otherwise 0. */
  indicator(condition: Condition): Linear {
    if (condition === TRUE) return ONE;
    if (condition === FALSE) return ZERO;
    return this.define(`when ${this.keyOf(condition)}`, (flag) => {
      this.assume(this.between(flag, ZERO, ONE));
      this.imply(this.atLeast(flag, ONE), condition);
      this.imply(condition, this.atLeast(flag, ONE));
    });
  }

  /** `test ? yes : no`. */
  select(test: Condition, yes: Linear, no: Linear): Linear {
    if (test === TRUE) return yes;
    if (test === FALSE) return no;
    const gap = this.admit(add(yes, no, -1n));
    // Stated as a sum, a row of optional fees has bounds that need no case for each combination.
    if (isConstant(gap)) return gap.constant === 0n ? no : add(no, this.indicator(test), gap.constant);
    return this.define(`select ${this.keyOf(test)}?${this.keyOf([yes, no])}`, (chosen) => {
      this.imply(test, this.equal(chosen, yes));
      this.imply(this.not(test), this.equal(chosen, no));
    });
  }

  max(left: Linear, right: Linear): Linear {
    const gap = this.admit(add(left, right, -1n));
    if (isConstant(gap)) return gap.constant >= 0n ? left : right;
    return this.define(`max ${this.keyOf([left, right])}`, (larger) => {
      this.assume(this.and(this.atLeast(larger, left), this.atLeast(larger, right)));
      this.imply(this.above(larger, left), this.atLeast(right, larger));
    });
  }

  /** The floor of an exact division, by a divisor above zero. */
  quotient(dividend: Linear, divisor: bigint): Linear {
    if (isConstant(dividend)) return constant(floorDivide(dividend.constant, divisor));
    return this.define(`quotient ${this.keyOf([dividend])}/${divisor}`, (quotient) => {
      const multiple = scale(quotient, divisor);
      this.assume(this.between(dividend, multiple, shift(multiple, divisor - 1n)));
    });
  }
}
