/**
 * Tries to prove or refute a contract. Nothing here is trusted: a proof counts only once the kernel has checked it.
 * @module
 */
import { checkDerived } from '../kernel/check.js';
import { abs, atLeast, constant, opposite, variable } from '../kernel/linear.js';
import {
  deriveDomain,
  deriveObligations,
  type ContractTexts,
  type Domain,
  type Obligations,
} from '../kernel/obligations.js';
import { OutsideTheory } from '../kernel/outside.js';
import { TRUE, type Clause, type Condition } from '../kernel/system.js';
import { Budget, OutOfBudget, PROOF_STEPS, SHRINK_STEPS, withinBudget } from './budget.js';
import { writeCertificate, type JsonValue } from './certificate.js';
import { Solver, type Refutation, type Solution } from './solver.js';

export type ProofResult =
  | {
      level: 'proved';
      certificate: JsonValue;
      /** The input's fields that any of the three functions names, sorted. */
      fields: string[];
      /** The input is itself an integer or a boolean, and is passed as it is. There are then no fields. */
      bare: boolean;
    }
  | {
      level: 'checked';
      reason: string;
      mend: string;
      /** An input on which the code may leave the theory. The clause may still hold for it. */
      suspect?: JsonValue;
    }
  | { level: 'refuted'; counterexample: JsonValue }
  | { level: 'unsatisfiable' };

const BOUND_FIELDS = 'Bound each field in requires, as in `x >= 0 && x <= 1e12`';
const SIMPLIFY = 'Use fewer branches and divisions, or split the operation into smaller ones';

/** The same texts always give the same result. */
export function prove(texts: ContractTexts): ProofResult {
  try {
    const budget = new Budget(PROOF_STEPS);
    const domain = deriveDomain(texts);
    return vacuity(domain, budget) ?? decide(domain, deriveObligations(texts, domain), budget);
  } catch (error) {
    if (error instanceof OutsideTheory) return { level: 'checked', reason: error.message, mend: error.mend };
    if (!(error instanceof OutOfBudget)) throw error;
    return {
      level: 'checked',
      reason: 'The proof needs more steps than the prover’s budget allows',
      mend: SIMPLIFY,
    };
  }
}

/** The result for a `requires` that no input is known to satisfy, under which any clause would be proved. */
function vacuity({ system, roundings }: Domain, budget: Budget): ProofResult | undefined {
  const solver = new Solver(system, budget);
  if ('values' in solver.solve(TRUE, [...system.clauses, ...roundings.map(denial)])) return undefined;
  if ('proof' in solver.solve(TRUE, system.clauses)) return { level: 'unsatisfiable' };
  return {
    level: 'checked',
    reason: 'No input satisfies requires, unless by an overflow of its arithmetic',
    mend: BOUND_FIELDS,
  };
}

function denial(condition: Condition): Clause {
  return condition.map(opposite);
}

function decide(domain: Domain, obligations: Obligations, budget: Budget): ProofResult {
  const { system, input } = domain;
  const solver = new Solver(system, budget);
  const main = withinBudget(() => solver.solve(obligations.violation, system.clauses));
  if (!main || 'values' in main) {
    const found = counterexample(domain, obligations, budget);
    if (found) return { level: 'refuted', counterexample: inputOf(domain, found) };
  }
  if (!main) throw new OutOfBudget();

  const refutations: Refutation[] = [];
  for (const { when, clauses, reason, mend } of obligations.hazards) {
    const outcome = solver.solve(when, system.clauses.slice(0, clauses));
    if ('values' in outcome) return { level: 'checked', reason, mend, suspect: inputOf(domain, outcome) };
    refutations.push(outcome);
  }
  if ('values' in main) {
    return {
      level: 'checked',
      reason:
        'The arithmetic of requires may overflow the safe integers, and let in an input that breaks ensures',
      mend: BOUND_FIELDS,
      suspect: inputOf(domain, main),
    };
  }

  const certificate = writeCertificate([main, ...refutations]);
  const check = checkDerived(system, obligations, certificate);
  if (!check.ok)
    return { level: 'checked', reason: `The kernel refused the proof. ${check.problem}`, mend: SIMPLIFY };
  return { level: 'proved', certificate, fields: [...input.read].sort(), bare: input.bare !== undefined };
}

/** An input that breaks `ensures` while all arithmetic is exact, so that a real call breaks it too. */
function counterexample(
  domain: Domain,
  { violation, hazards }: Obligations,
  budget: Budget,
): Solution | undefined {
  const { system, roundings } = domain;
  const avoided = [...roundings, ...hazards.map((hazard) => hazard.when)];
  const clauses = [...system.clauses, ...avoided.map(denial)];
  const any = withinBudget(() => new Solver(system, budget).solve(violation, clauses));
  if (any && 'proof' in any) return undefined;
  const found = smallSolution(domain, violation, clauses, any);
  if (!found) throw new OutOfBudget();
  return found;
}

/** The bounds within which a smaller input is looked for, in order. */
const SIZES = [1n, 10n, 1000n, 10n ** 6n, 10n ** 12n];

/** A solution with small inputs. It returns `known` if it finds none that is smaller. */
function smallSolution(
  { system, input }: Domain,
  goal: Condition,
  clauses: readonly Clause[],
  known?: Solution,
): Solution | undefined {
  for (const size of SIZES) {
    if (known?.values.slice(0, input.places.length).every((value) => abs(value) <= size)) break;
    const box = input.places.flatMap((_, index) => [
      atLeast(variable(index), constant(-size)),
      atLeast(constant(size), variable(index)),
    ]);
    const found = withinBudget(() =>
      new Solver(system, new Budget(SHRINK_STEPS)).solve([...goal, ...box], clauses),
    );
    if (found && 'values' in found) return found;
  }
  return known;
}

function inputOf({ input }: Domain, { values }: Solution): JsonValue {
  const fields: [string, JsonValue][] = [];
  for (const [index, [place, type]] of input.places.entries()) {
    const value = type === 'boolean' ? values[index] === 1n : Number(values[index]);
    if (typeof place !== 'string') return value;
    fields.push([place, value]);
  }
  return Object.fromEntries(fields.sort(([left], [right]) => (left < right ? -1 : 1)));
}
