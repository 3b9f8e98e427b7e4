/**
 * Runs by their ids, for a table that every call enters and leaves.
 *
 * A plain `Map` would cost a fifth of the host's time. When V8 resizes one, the old storage keeps its entries and points
 * to the new. Once one storage has reached the old generation, that chain keeps every later call alive until a full
 * collection. So the map holds only places in an array.
 * @module
 */

export class RunTable<Run extends { readonly id: number }> {
  readonly #places = new Map<number, number>();
  readonly #runs: Run[] = [];

  get size(): number {
    return this.#runs.length;
  }

  has(id: number): boolean {
    return this.#places.has(id);
  }

  get(id: number): Run | undefined {
    const place = this.#places.get(id);
    return place === undefined ? undefined : this.#runs[place];
  }

  add(run: Run): void {
    if (!this.#places.has(run.id)) this.#places.set(run.id, this.#runs.push(run) - 1);
  }

  delete(id: number): void {
    const place = this.#places.get(id);
    if (place === undefined) return;
    this.#places.delete(id);
    const last = this.#runs.pop() as Run;
    if (last.id === id) return;
    this.#runs[place] = last;
    this.#places.set(last.id, place);
  }

  /** A copy, oldest first. */
  list(): Run[] {
    return this.#runs.toSorted((first, second) => first.id - second.id);
  }
}
