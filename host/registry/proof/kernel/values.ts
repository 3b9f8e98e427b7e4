/**
 * The values that an expression can have, and how two of them merge after a branch. Values are immutable.
 * @module
 */
import { eitherOf, type Integer } from './integers.js';
import { MAX_OBJECT_DEPTH } from './limits.js';
import { constant } from './linear.js';
import { OutsideTheory, tooLarge } from './outside.js';
import { FALSE, TRUE, type Condition, type System } from './system.js';

interface Truth {
  readonly kind: 'boolean';
  readonly holds: Condition;
}

interface Fields {
  readonly kind: 'object';
  readonly fields: ReadonlyMap<string, Slot>;
  readonly depth: number;
}

export type Value = Integer | Truth | Fields;

/** A variable, field or result, which on some paths may have been given no value. */
export interface Slot {
  readonly filled: Condition;
  readonly value?: Value | undefined;
}

export const EMPTY: Slot = { filled: FALSE };

export function filled(value: Value): Slot {
  return { filled: TRUE, value };
}

export function truth(holds: Condition): Truth {
  return { kind: 'boolean', holds };
}

export function object(fields: ReadonlyMap<string, Slot>): Fields {
  let depth = 1;
  for (const { value } of fields.values()) {
    if (value?.kind === 'object') depth = Math.max(depth, value.depth + 1);
  }
  if (depth > MAX_OBJECT_DEPTH) throw tooLarge(`nests objects more than ${MAX_OBJECT_DEPTH} deep`);
  return { kind: 'object', fields, depth };
}

export function truthy(system: System, value: Value): Condition {
  if (value.kind === 'boolean') return value.holds;
  return value.kind === 'object' ? TRUE : system.not(system.equal(value.term, constant(0n)));
}

export function selectCondition(system: System, test: Condition, yes: Condition, no: Condition): Condition {
  if (yes === no) return yes;
  if (yes === TRUE) return system.or(test, no);
  if (no === TRUE) return system.or(system.not(test), yes);
  return system.or(system.and(test, yes), system.and(system.not(test), no));
}

export function selectValue(system: System, test: Condition, yes: Value, no: Value): Value {
  if (test === TRUE || yes === no) return yes;
  if (test === FALSE) return no;
  if (yes.kind === 'integer' && no.kind === 'integer') {
    return eitherOf(system.select(test, yes.term, no.term), yes, no);
  }
  if (yes.kind === 'boolean' && no.kind === 'boolean') {
    return truth(selectCondition(system, test, yes.holds, no.holds));
  }
  if (yes.kind === 'object' && no.kind === 'object') {
    const fields = new Map<string, Slot>();
    for (const name of new Set([...yes.fields.keys(), ...no.fields.keys()])) {
      fields.set(name, selectSlot(system, test, yes.fields.get(name) ?? EMPTY, no.fields.get(name) ?? EMPTY));
    }
    return object(fields);
  }
  throw new OutsideTheory(
    `gives a value that is sometimes ${yes.kind} and sometimes ${no.kind}`,
    'Give it the same type on every path',
  );
}

export function selectSlot(system: System, test: Condition, yes: Slot, no: Slot): Slot {
  system.spend(1);
  if (yes === no) return yes;
  return {
    filled: selectCondition(system, test, yes.filled, no.filled),
    value: yes.value && no.value ? selectValue(system, test, yes.value, no.value) : (yes.value ?? no.value),
  };
}
