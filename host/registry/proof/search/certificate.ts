/**
 * Writes proofs in the form that the kernel reads: each a flat list of steps, a case after the step that opens it.
 * @module
 */
import { KERNEL_ID } from '../kernel/limits.js';
import { gcd, sortedTerms } from '../kernel/linear.js';
import type { Conflict, Fact } from './simplex.js';
import type { Proof, Refutation, Split } from './solver.js';

/** What a certificate and an input are made of. */
export type JsonValue = null | boolean | number | string | JsonValue[] | { [key: string]: JsonValue };

export function writeCertificate(refutations: readonly Refutation[]): JsonValue {
  return { kernel: KERNEL_ID, proofs: refutations.map(stepsOf) };
}

function stepsOf({ proof, facts }: Refutation): JsonValue[] {
  const steps: JsonValue[] = [];
  const places = new Map(facts.map((fact, index) => [fact, index]));

  function write(part: Proof, known: number): void {
    if ('conflict' in part) {
      steps.push(farkasStep(part.conflict, places));
      return;
    }
    steps.push(splitStep(part.split));
    for (const [fact, inner] of part.cases) {
      places.set(fact, known);
      write(inner, known + 1);
    }
  }

  write(proof, facts.length);
  return steps;
}

function splitStep(split: Split): JsonValue {
  if ('clause' in split) return { split: split.clause };
  const round = sortedTerms(split.round).map(([index, coefficient]) => [index, String(coefficient)]);
  return { atLeast: String(-split.round.constant), round };
}

function farkasStep(conflict: Conflict, places: ReadonlyMap<Fact, number>): JsonValue {
  const shared = conflict.reduce((divisor, [, multiplier]) => gcd(multiplier, divisor), 0n);
  const farkas = conflict.map(([fact, multiplier]): [number, string] => [
    places.get(fact) ?? -1,
    String(multiplier / shared),
  ]);
  return { farkas: farkas.sort(([left], [right]) => left - right) };
}
