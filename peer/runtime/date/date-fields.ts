/**
 * Collects the day, the time and the zone that a date's text states, and checks them by V8's rules.
 * @module
 */
import { MS_PER_DAY } from '../../guest/globals/date/local-time.js';

export function isBetween(value: number, min: number, max: number): boolean {
  return value >= min && value <= max;
}

/** The calendar repeats itself after this many years, which have this many days. */
const CYCLE_YEARS = 400;
const CYCLE_DAYS = 146_097;

export class DayFields {
  readonly numbers: number[] = [];
  namedMonth: number | undefined;
  isIso = false;

  add(value: number): boolean {
    return this.numbers.push(value) <= 3;
  }

  /** Gives the day's start as if in UTC, or `NaN`. */
  toTime(): number {
    if (this.numbers.length === 0) return NaN;
    const [first = 1, second = 1, third = 1] = this.numbers;
    const startsWithYear = this.isIso || !isBetween(first, 1, 31);
    let [year, month, day] = startsWithYear ? [first, second, third] : [third, first, second];
    if (this.namedMonth !== undefined) {
      month = this.namedMonth;
      [year, day] = isBetween(first, 1, 31) ? [second, first] : [first, second];
    }
    if (!this.isIso && isBetween(year, 0, 99)) year += year < 50 ? 2000 : 1900;
    if (!isBetween(month, 1, 12) || !isBetween(day, 1, 31)) return NaN;
    // `Date.UTC` reads small years as 19xx, and refuses days that a zone's offset could bring back into range.
    const cycles = Math.floor(year / CYCLE_YEARS) - 1;
    return Date.UTC(year - cycles * CYCLE_YEARS, month - 1, day) + cycles * CYCLE_DAYS * MS_PER_DAY;
  }
}

export class TimeFields {
  /** Hours, minutes, seconds and milliseconds, as far as they were given. */
  readonly numbers: number[] = [];
  /** 0 after `AM`, and 12 after `PM`. */
  halfDay: number | undefined;

  get isEmpty(): boolean {
    return this.numbers.length === 0;
  }

  expects(value: number): boolean {
    const count = this.numbers.length;
    return count === 3 ? value <= 999 : (count === 1 || count === 2) && value <= 59;
  }

  add(value: number): boolean {
    return this.numbers.length < 4 && this.numbers.push(value) > 0;
  }

  addLast(value: number): void {
    this.add(value);
    while (this.numbers.length < 4) this.numbers.push(0);
  }

  /** Gives the milliseconds since midnight, or `NaN`. */
  toTime(): number {
    const [stated = 0, minutes = 0, seconds = 0, milliseconds = 0] = this.numbers;
    if (this.halfDay !== undefined && stated > 12) return NaN;
    const hours = this.halfDay === undefined ? stated : (stated % 12) + this.halfDay;
    const time = ((hours * 60 + minutes) * 60 + seconds) * 1000 + milliseconds;
    return minutes <= 59 && seconds <= 59 && milliseconds <= 999 && time <= MS_PER_DAY ? time : NaN;
  }
}

export class ZoneFields {
  /** Absent for a local time. */
  sign: number | undefined;
  hours: number | undefined;
  minutes: number | undefined;

  get isUtc(): boolean {
    return this.hours === 0 && this.minutes === 0;
  }

  set(hours: number): void {
    this.sign = hours < 0 ? -1 : 1;
    this.hours = Math.abs(hours);
    this.minutes = 0;
  }

  expects(value: number): boolean {
    return this.hours !== undefined && this.minutes === undefined && value <= 59;
  }

  /** Gives the offset in milliseconds, or `NaN`. V8 adds it up in 32 bits. */
  toOffset(): number {
    const seconds = ((this.hours ?? 0) * 3600 + (this.minutes ?? 0) * 60) | 0;
    return seconds < 0 ? NaN : (this.sign ?? 1) * seconds * 1000;
  }
}
