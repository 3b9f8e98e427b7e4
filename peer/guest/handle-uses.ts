/**
 * Counts the unanswered uses of handles that each invocation of a callback has started.
 * @module
 */

// Taken now, because a peer may replace it later.
const NativePromise = Promise;

export class HandleUses {
  readonly #byInvocation = new Map<number, { count: number; onNone?: () => void }>();

  /** Gives the function to call when the use is answered. */
  add(invocation: number): () => void {
    const uses = this.#byInvocation.get(invocation) ?? { count: 0 };
    this.#byInvocation.set(invocation, uses);
    uses.count++;
    return () => {
      if (--uses.count > 0) return;
      this.#byInvocation.delete(invocation);
      uses.onNone?.();
    };
  }

  /** Gives nothing if there are none. */
  whenAnswered(invocation: number): Promise<void> | undefined {
    const uses = this.#byInvocation.get(invocation);
    return uses && new NativePromise((resolve) => (uses.onNone = resolve));
  }
}
