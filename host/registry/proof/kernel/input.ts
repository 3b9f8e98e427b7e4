/**
 * The input of a contract: one variable for each place whose type `requires` states.
 * @module
 */
import { integer, MAX_SAFE } from './integers.js';
import { abs, constant } from './linear.js';
import { WHOLE_INPUT, type Place, type StatedType } from './stated-types.js';
import type { Condition, System } from './system.js';
import { truth, type Value } from './values.js';

export class Input {
  /** The places in the order of their variables, which are the system's first. */
  readonly places: readonly (readonly [Place, StatedType])[];
  /** The fields that the code names. */
  readonly read = new Set<string>();
  readonly #values = new Map<Place, Value>();

  constructor(system: System, types: ReadonlyMap<Place, StatedType>) {
    this.places = [...types];
    for (const [place, type] of this.places) {
      if (type === 'boolean') {
        this.#values.set(place, truth(system.atLeast(system.freshFlag(), constant(1n))));
      } else {
        const term = system.fresh();
        system.assume(system.between(term, constant(-MAX_SAFE), constant(MAX_SAFE)));
        this.#values.set(place, integer(term, MAX_SAFE));
      }
    }
  }

  /** Takes each integer's bound from what is known to hold, so that most arithmetic is safe by its size alone. */
  narrow(known: Condition): void {
    const least = new Map<number, bigint>();
    const most = new Map<number, bigint>();
    for (const { terms, constant: offset } of known) {
      if (terms.size !== 1) continue;
      for (const [index, coefficient] of terms) {
        if (coefficient === 1n) least.set(index, -offset);
        if (coefficient === -1n) most.set(index, offset);
      }
    }
    for (const [index, [place]] of this.places.entries()) {
      const value = this.#values.get(place);
      const [low, high] = [abs(least.get(index) ?? MAX_SAFE), abs(most.get(index) ?? MAX_SAFE)];
      const bound = low > high ? low : high;
      if (value?.kind === 'integer' && bound < value.bound)
        this.#values.set(place, integer(value.term, bound));
    }
  }

  /** The input, if it is itself an integer or a boolean. */
  get bare(): Value | undefined {
    return this.#values.get(WHOLE_INPUT);
  }

  /** A field's value, if its type is stated. */
  field(name: string): Value | undefined {
    this.read.add(name);
    return this.#values.get(name);
  }
}
