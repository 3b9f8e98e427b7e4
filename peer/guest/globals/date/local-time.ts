/**
 * Converts between UTC and a zone's local time. Both the guest and the worker use this file.
 * A wall time is what the zone's clocks show, written as if it were in UTC. All values are milliseconds.
 * @module
 */

export const MS_PER_DAY = 86_400_000;

/** How far from 1970 a `Date` can be. */
export const MAX_TIME = 8.64e15;

/** A zone's offset changes at most once in a day of UTC. */
export type DayOffsets = [before: number, after: number, changesAt: number];

/** Days that a zone remembers: a little over ten years. */
const MAX_CACHED_DAYS = 4096;

export class LocalTime {
  readonly #days = new Map<number, DayOffsets>();
  readonly #readDay: (day: number) => DayOffsets;

  /** `readDay` takes the number of days since 1970. */
  constructor(readDay: (day: number) => DayOffsets) {
    this.#readDay = readDay;
  }

  offsetsOn(day: number): DayOffsets {
    let offsets = this.#days.get(day);
    if (!offsets) {
      if (this.#days.size >= MAX_CACHED_DAYS) this.#days.clear();
      this.#days.set(day, (offsets = this.#readDay(day)));
    }
    return offsets;
  }

  offsetAt(time: number): number {
    if (!Number.isFinite(time)) return NaN;
    const offsets = this.offsetsOn(Math.floor(time / MS_PER_DAY));
    return time < offsets[2] ? offsets[0] : offsets[1];
  }

  /** A wall time that was skipped, or that came twice, is read with the offset from before the change. */
  toUtc(wallTime: number): number {
    const before = this.offsetAt(wallTime - MS_PER_DAY);
    if (this.offsetAt(wallTime - before) === before) return wallTime - before;
    const after = this.offsetAt(wallTime + MS_PER_DAY);
    return wallTime - (this.offsetAt(wallTime - after) === after ? after : before);
  }
}
