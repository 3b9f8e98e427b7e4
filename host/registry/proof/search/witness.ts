/**
 * Turns solutions into inputs that a person can read.
 * @module
 */
import { abs, atLeast, constant, variable } from '../kernel/linear.js';
import type { Domain } from '../kernel/obligations.js';
import type { Clause, Condition } from '../kernel/system.js';
import { Budget, SHRINK_STEPS, withinBudget } from './budget.js';
import type { JsonValue } from './certificate.js';
import { Solver, type Solution } from './solver.js';

/** The bounds within which a smaller input is looked for, in order. */
const SIZES = [1n, 10n, 1000n, 10n ** 6n, 10n ** 12n];

/** A solution with small inputs. It returns `known` if it finds none that is smaller. */
export function smallSolution(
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

export function inputOf({ input }: Domain, { values }: Solution): JsonValue {
  const fields: [string, JsonValue][] = [];
  for (const [index, [place, type]] of input.places.entries()) {
    const value = type === 'boolean' ? values[index] === 1n : Number(values[index]);
    if (typeof place !== 'string') return value;
    fields.push([place, value]);
  }
  return Object.fromEntries(fields.sort(([left], [right]) => (left < right ? -1 : 1)));
}
