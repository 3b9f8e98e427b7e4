/**
 * Bounds how many calls of one peer have started at once. The others wait in order, and are charged nothing for it.
 * @module
 */

interface Entrant {
  /** It has been given a place. */
  enter(): void;
}

export class ConcurrencyLimit {
  readonly #max: number;
  readonly #entered = new Set<Entrant>();
  readonly #waiting = new Set<Entrant>();

  constructor(max: number) {
    this.#max = max;
  }

  /** Says whether the call has a place at once. If not, it is told when it has. */
  join(call: Entrant): boolean {
    const hasRoom = this.#entered.size < this.#max;
    (hasRoom ? this.#entered : this.#waiting).add(call);
    return hasRoom;
  }

  leave(call: Entrant): void {
    this.#waiting.delete(call);
    if (!this.#entered.delete(call)) return;
    const [next] = this.#waiting;
    if (!next) return;
    this.#waiting.delete(next);
    this.#entered.add(next);
    next.enter();
  }
}
