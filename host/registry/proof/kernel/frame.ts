/**
 * The state of one function while it is evaluated over all inputs at once: its names, the condition under
 * which the present point is reached, and what could go wrong on the way.
 * @module
 */
import type { AnyNode } from 'acorn';
import type { Input } from './input.js';
import { integer, MAX_SAFE, overflows, rounded, type Integer } from './integers.js';
import { MAX_NESTING } from './limits.js';
import { OutsideTheory, tooLarge } from './outside.js';
import { excerpt, isGlobal, type Source } from './parse.js';
import { FALSE, TRUE, type Condition, type System } from './system.js';
import type { Slot, Value } from './values.js';

/** A way for the code to leave the theory, on the inputs for which `when` holds. */
export interface Hazard {
  readonly when: Condition;
  /** How many of the system's clauses existed by then. Later ones say nothing about it. */
  readonly clauses: number;
  readonly reason: string;
  readonly mend: string;
}

/** What a name may stand for without being a value: the input object, or something that must not be used. */
export type Handle = { readonly kind: 'input' } | { readonly kind: 'unusable'; reason: string; mend: string };

interface Binding {
  readonly assignable: boolean;
  declared: boolean;
  handle?: Handle;
}

/** An error whose reason already says where it arose. */
class Located extends OutsideTheory {}

export class Frame {
  readonly hazards: Hazard[] = [];
  /** The conditions under which the arithmetic of `requires` is inexact. */
  readonly roundings: Condition[] = [];
  reached: Condition = TRUE;
  slots = new Map<Binding, Slot>();
  readonly #scopes: Map<string, Binding>[] = [];
  #depth = 0;

  constructor(
    readonly source: Source,
    readonly system: System,
    readonly input: Input,
  ) {}

  /** Does the work for a node, and names the innermost node in the reason of a refusal. */
  at<T>(node: AnyNode, work: () => T): T {
    try {
      if (++this.#depth > MAX_NESTING) throw tooLarge(`is nested more than ${MAX_NESTING} deep`);
      return work();
    } catch (error) {
      if (!(error instanceof OutsideTheory) || error instanceof Located) throw error;
      throw new Located(this.#describe(node, error.message), error.mend);
    } finally {
      this.#depth--;
    }
  }

  /** Evaluates an operand that is reached only when `condition` holds. */
  under<T>(condition: Condition, work: () => T): T {
    const before = this.reached;
    this.reached = this.system.and(before, condition);
    const result = work();
    this.reached = before;
    return result;
  }

  /** Opens a scope. Its names hide outer ones from its start, though they are declared later. */
  scoped<T>(names: readonly (readonly [name: string, assignable: boolean])[], work: () => T): T {
    const scope = new Map<string, Binding>();
    for (const [name, assignable] of names) {
      if (isGlobal(name)) throw new OutsideTheory(`hides the global ${name}`, 'Give the local another name');
      scope.set(name, { assignable, declared: false });
    }
    this.#scopes.push(scope);
    const result = work();
    this.#scopes.pop();
    for (const binding of scope.values()) this.slots.delete(binding);
    return result;
  }

  binding(name: string): Binding {
    const binding = this.#scopes.findLast((scope) => scope.has(name))?.get(name);
    if (binding) return binding;
    throw new OutsideTheory(
      'uses a name from outside the function',
      'Write the constant or the helper’s code inside the function',
    );
  }

  /** The value in a slot, which must be shown to have one here. */
  take(node: AnyNode, slot: Slot, reason: string, mend: string): Value {
    if (!slot.value) throw new OutsideTheory(reason, mend);
    const when = this.system.and(this.reached, this.system.not(slot.filled));
    // Hazards are ruled out by assuming `requires`, so it can have none of its own.
    if (when !== FALSE && this.source.role === 'requires') throw new OutsideTheory(reason, mend);
    this.#risk(node, when, reason, mend);
    return slot.value;
  }

  /** The double that holds an exact result. `requires` may round it; elsewhere it must be shown to be safe. */
  asDouble(node: AnyNode, exact: Integer): Integer {
    if (exact.bound <= MAX_SAFE) return exact;
    const ways = overflows(this.system, exact).map((way) => this.system.and(this.reached, way));
    if (this.source.role === 'requires') {
      this.roundings.push(...ways.filter((way) => way !== FALSE));
      return rounded(this.system, exact);
    }
    for (const way of ways) {
      this.#risk(
        node,
        way,
        'may overflow the safe integers',
        'Bound the fields that it uses in requires, as in `x >= 0 && x <= 1e12`',
      );
    }
    return integer(exact.term, MAX_SAFE, exact.choices);
  }

  #risk(node: AnyNode, when: Condition, reason: string, mend: string): void {
    if (when === FALSE) return;
    this.hazards.push({
      when,
      clauses: this.system.clauses.length,
      reason: this.#describe(node, reason),
      mend,
    });
  }

  #describe(node: AnyNode, reason: string): string {
    return `In ${this.source.role}, ${excerpt(this.source, node)} ${reason}`;
  }
}
