/**
 * Checks a certificate, every byte of which may be hostile, against obligations derived here.
 * @module
 */
import { KERNEL_ID, MAX_CASE_DEPTH, MAX_CHECK_WORK, MAX_DIGITS, MAX_STEPS } from './limits.js';
import { combine, gcd, isConstant, opposite, type Inequality } from './linear.js';
import { deriveDomain, deriveObligations, type ContractTexts, type Obligations } from './obligations.js';
import { OutsideTheory } from './outside.js';
import type { Condition, System } from './system.js';

type CertificateCheck = { ok: true } | { ok: false; problem: string };

class Refusal extends Error {}

const INTEGER = /^(0|-?[1-9][0-9]*)$/;

/** Whether the certificate shows that `ensures` holds for every input that passes `requires`. Never throws. */
export function checkCertificate(texts: ContractTexts, certificate: unknown): CertificateCheck {
  return attempt(() => {
    const domain = deriveDomain(texts);
    checkProofs(domain.system, deriveObligations(texts, domain), certificate);
  });
}

/** As `checkCertificate`, for a caller that has already derived the obligations. */
export function checkDerived(
  system: System,
  obligations: Obligations,
  certificate: unknown,
): CertificateCheck {
  return attempt(() => checkProofs(system, obligations, certificate));
}

function attempt(check: () => void): CertificateCheck {
  try {
    check();
    return { ok: true };
  } catch (error) {
    const explained = error instanceof Refusal || error instanceof OutsideTheory;
    return {
      ok: false,
      problem: explained ? error.message : 'The contract or the certificate cannot be read',
    };
  }
}

function checkProofs(system: System, { violation, hazards }: Obligations, certificate: unknown): void {
  const { kernel, proofs } = record(certificate, ['kernel', 'proofs']);
  if (kernel !== KERNEL_ID) throw new Refusal(`The certificate is not for the kernel ${KERNEL_ID}`);
  const goals = [violation, ...hazards.map((hazard) => hazard.when)];
  if (!Array.isArray(proofs) || proofs.length !== goals.length) {
    throw new Refusal(`The certificate must have one proof for each of ${goals.length} obligations`);
  }
  const checker = new Checker(system);
  for (const [index, goal] of goals.entries()) {
    try {
      checker.refute(goal, proofs[index]);
    } catch (error) {
      throw error instanceof Refusal ? new Refusal(`Proof ${index}: ${error.message}`) : error;
    }
  }
}

class Checker {
  readonly #system: System;
  /** What is known in the present case: the system's facts, the goal's, then one for each open case. */
  readonly #facts: { inequality: Inequality; used: boolean }[];
  #pending: unknown[] = [];
  #steps = 0;
  #work = 0;

  constructor(system: System) {
    this.#system = system;
    this.#facts = system.facts.map((inequality) => ({ inequality, used: false }));
  }

  refute(goal: Condition, proof: unknown): void {
    if (!Array.isArray(proof)) throw new Refusal('it is not a list of steps');
    this.#steps += proof.length;
    if (this.#steps > MAX_STEPS) throw new Refusal(`the certificate has more than ${MAX_STEPS} steps`);
    this.#pending = proof.toReversed();
    for (const inequality of goal) this.#facts.push({ inequality, used: false });
    this.#close(0);
    this.#facts.length = this.#system.facts.length;
    if (this.#pending.length > 0) throw new Refusal('steps follow its end');
  }

  /** Reads steps until the present case is shown to be impossible. */
  #close(depth: number): void {
    if (depth > MAX_CASE_DEPTH) throw new Refusal(`cases nest more than ${MAX_CASE_DEPTH} deep`);
    if (this.#pending.length === 0) throw new Refusal('it ends while a case is open');
    const step = this.#pending.pop();
    if (has(step, 'farkas')) return this.#contradict(record(step, ['farkas']).farkas);
    for (const inequality of this.#casesOf(step)) {
      const fact = { inequality, used: false };
      this.#facts.push(fact);
      this.#close(depth + 1);
      this.#facts.pop();
      if (!fact.used) throw new Refusal('a case makes no use of what it assumes');
    }
  }

  /** Inequalities of which one must hold. */
  #casesOf(step: unknown): readonly Inequality[] {
    if (has(step, 'split')) {
      const { split } = record(step, ['split']);
      const clause = isIndex(split) ? this.#system.clauses[split] : undefined;
      if (!clause) throw new Refusal('a split names no clause');
      return clause;
    }
    const { round, atLeast } = record(step, ['round', 'atLeast']);
    const terms = new Map(this.#pairs(round, this.#system.variables));
    const inequality = { terms, constant: -integerFrom(atLeast) };
    return [inequality, opposite(inequality)];
  }

  /** A sum of terms that are each zero or more cannot be a constant below zero. */
  #contradict(multipliers: unknown): void {
    const parts = this.#pairs(multipliers, this.#facts.length).map(([index, multiplier]) => {
      const fact = this.#facts[index];
      if (!fact || multiplier <= 0n) throw new Refusal('a multiplier is not above zero');
      this.#spend(fact.inequality.terms.size);
      fact.used = true;
      return [multiplier, fact.inequality] as const;
    });
    const total = combine(parts);
    if (!isConstant(total) || total.constant >= 0n) throw new Refusal('a sum of facts is no contradiction');
    if (parts.reduce((shared, [multiplier]) => gcd(multiplier, shared), 0n) !== 1n) {
      throw new Refusal('multipliers are not in lowest terms');
    }
  }

  /** A list of `[index, "integer"]`, with indices that ascend and stay below `end`, and no zero. */
  #pairs(list: unknown, end: number): [number, bigint][] {
    if (!Array.isArray(list) || list.length === 0) throw new Refusal('a step has no terms');
    this.#spend(list.length);
    let previous = -1;
    return Array.from(list, (pair: unknown) => {
      if (!Array.isArray(pair) || pair.length !== 2) throw new Refusal('a term is not a pair');
      const [index, text] = pair as unknown[];
      if (!isIndex(index) || index <= previous || index >= end) {
        throw new Refusal('an index is out of range or out of order');
      }
      previous = index;
      const value = integerFrom(text);
      if (value === 0n) throw new Refusal('a term is zero');
      return [index, value];
    });
  }

  #spend(work: number): void {
    this.#work += work;
    if (this.#work > MAX_CHECK_WORK)
      throw new Refusal(`the certificate uses more than ${MAX_CHECK_WORK} terms`);
  }
}

function has(value: unknown, key: string): boolean {
  return typeof value === 'object' && value !== null && Object.hasOwn(value, key);
}

function record(value: unknown, keys: readonly string[]): Record<string, unknown> {
  if (!keys.every((key) => has(value, key)) || Object.keys(value as object).length !== keys.length) {
    throw new Refusal(`An object with exactly the keys ${keys.join(' and ')} was expected`);
  }
  return value as Record<string, unknown>;
}

function isIndex(value: unknown): value is number {
  return typeof value === 'number' && Number.isInteger(value) && value >= 0;
}

function integerFrom(text: unknown): bigint {
  if (typeof text === 'string' && text.length <= MAX_DIGITS && INTEGER.test(text)) return BigInt(text);
  throw new Refusal(`an integer is not a decimal string of at most ${MAX_DIGITS} characters`);
}
