/**
 * Derives, from the texts of a contract, the systems of inequalities that a proof must show to have no solution.
 *
 * `run` and `ensures` are described in exact integers. That agrees with a real call up to its first hazard,
 * so when no input that passes `requires` meets a hazard, it agrees to the end.
 * @module
 */
import { Frame, type Handle, type Hazard } from './frame.js';
import { Input } from './input.js';
import { OutsideTheory } from './outside.js';
import { parseFunction, type Source } from './parse.js';
import { statedTypes } from './stated-types.js';
import { evaluateFunction } from './statements.js';
import { System, type Condition } from './system.js';
import type { Value } from './values.js';

/** Each function as `Function.prototype.toString` gives it. */
export interface ContractTexts {
  requires?: string | undefined;
  run: string;
  ensures?: string | undefined;
}

/** The inputs that pass `requires`. Where its arithmetic rounds, the system may allow more. */
export interface Domain {
  readonly system: System;
  readonly input: Input;
  readonly roundings: readonly Condition[];
}

/** Conditions that must never hold together with the system. */
export interface Obligations {
  readonly violation: Condition;
  readonly hazards: readonly Hazard[];
}

export function deriveDomain({ requires }: ContractTexts): Domain {
  const system = new System();
  if (requires === undefined) return { system, input: new Input(system, new Map()), roundings: [] };
  const source = parseFunction('requires', requires);
  const input = new Input(system, statedTypes(source));
  const frame = new Frame(source, system, input);
  const holds = verdictOf(source, evaluateFunction(frame, [argumentFor(input)]));
  system.assume(holds);
  input.narrow(holds);
  return { system, input, roundings: frame.roundings };
}

/** Extends the domain's system with the values of `run` and `ensures`. */
export function deriveObligations(texts: ContractTexts, { system, input }: Domain): Obligations {
  if (texts.ensures === undefined) {
    throw new OutsideTheory(
      'The contract has no ensures',
      'Add an ensures that says what the result satisfies',
    );
  }
  const run = new Frame(parseFunction('run', texts.run), system, input);
  const result = evaluateFunction(run, [argumentFor(input)]);
  const ensures = new Frame(parseFunction('ensures', texts.ensures), system, input);
  const holds = verdictOf(ensures.source, evaluateFunction(ensures, [argumentFor(input), result]));

  const hazards = new Map<string, Hazard>();
  for (const hazard of [...run.hazards, ...ensures.hazards]) {
    const key = system.keyOf(hazard.when);
    if (!hazards.has(key)) hazards.set(key, hazard);
  }
  return { violation: system.not(holds), hazards: [...hazards.values()] };
}

function argumentFor(input: Input): Value | Handle {
  return input.bare ?? { kind: 'input' };
}

function verdictOf({ role }: Source, value: Value): Condition {
  if (value.kind === 'boolean') return value.holds;
  throw new OutsideTheory(`${role} does not return a boolean`, 'Return a comparison, as in `x !== 0`');
}
