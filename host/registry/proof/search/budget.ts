/**
 * The search counts steps, never time, so that its verdict is the same on every machine.
 * @module
 */

/** Steps for one contract. A step is about one multiplication of small integers. */
export const PROOF_STEPS = 4_000_000;

/** Further steps for each attempt to find a small counterexample. */
export const SHRINK_STEPS = 100_000;

/** The search gives up on a number this large, which also keeps multipliers within the kernel's limit. */
const MAX_NUMBER = 2n ** 400n;

export class OutOfBudget extends Error {}

export class Budget {
  #left: number;

  constructor(steps: number) {
    this.#left = steps;
  }

  spend(steps: number): void {
    this.#left -= steps;
    if (this.#left < 0) throw new OutOfBudget();
  }

  /** Pays for arithmetic on `count` numbers of about this size: a long one costs more. */
  spendOn(count: number, size: bigint): void {
    if (size >= MAX_NUMBER) throw new OutOfBudget();
    this.spend(size < 0x1_0000_0000n ? count : count * (size.toString(16).length >> 2));
  }
}

/** What `work` returns, or nothing if it runs out of budget. */
export function withinBudget<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof OutOfBudget) return undefined;
    throw error;
  }
}
