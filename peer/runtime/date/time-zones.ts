/**
 * Reads a time zone's offsets and names from the worker's ICU, and writes a date as V8's `toString` does.
 * @module
 */
import { LocalTime, MAX_TIME, MS_PER_DAY, type DayOffsets } from '../../guest/globals/date/local-time.js';

/** Each holds two of ICU's formatters and its days' offsets, about 0.5 MB at most. */
const MAX_CACHED_ZONES = 16;

const OFFSET = /GMT(?:([-+\u2212])(\d+):(\d+)(?::(\d+))?)?$/;
const HALF_YEAR = 182 * MS_PER_DAY;

/** V8 names a zone by what it is called today. Every rule that ICU knows of has come into force by this time. */
const PRESENT = Date.UTC(2035, 0, 15);

/** The last time for which V8 looks up daylight saving itself. Before 1970 and after this, it takes a similar year. */
const LAST_NAMED_TIME = (2 ** 31 - 1) * 1000;

/** The same day in a year from 2008 to 2035 that has the same calendar. */
function inSimilarYear(time: number): number {
  const date = new Date(time);
  const year = 2000 + (((date.getUTCFullYear() % 400) + 400) % 400);
  const isLeap = new Date(Date.UTC(year, 1, 29)).getUTCMonth() === 1;
  const firstWeekday = new Date(Date.UTC(year, 0)).getUTCDay();
  const sample = (isLeap ? 1956 : 1967) + ((firstWeekday * 12) % 28);
  return date.setUTCFullYear(2008 + ((sample + 3 * 28 - 2008) % 28));
}

function twoDigits(value: number): string {
  return String(value).padStart(2, '0');
}

export class TimeZone {
  readonly localTime = new LocalTime((day) => this.#readDay(day));
  readonly #id: string;
  #offsetFormat: Intl.DateTimeFormat | undefined;
  #nameFormat: Intl.DateTimeFormat | undefined;

  constructor(id: string) {
    this.#id = id;
  }

  toUtc(wallTime: number): number {
    return this.#id === 'UTC' ? wallTime : this.localTime.toUtc(wallTime);
  }

  /** As `Date.prototype.toString`, for a valid time. */
  format(time: number): string {
    const offset = this.localTime.offsetAt(time);
    // The wall time of the first or last valid date is out of range, but the calendar repeats after 400 years.
    const cycles = Math.abs(time + offset) > MAX_TIME ? Math.sign(time) : 0;
    const wallClock = new Date(time + offset - cycles * 146_097 * MS_PER_DAY);
    const [weekday, day, month, shownYear, clock] = wallClock.toUTCString().split(/,? /);
    const yearText = cycles === 0 ? shownYear : Number(shownYear) + cycles * 400;
    const minutes = Math.trunc(offset / 60_000);
    const size = twoDigits(Math.floor(Math.abs(minutes) / 60)) + twoDigits(Math.abs(minutes) % 60);
    return `${weekday} ${month} ${day} ${yearText} ${clock} GMT${minutes < 0 ? '-' : '+'}${size} (${this.#nameAt(time)})`;
  }

  #readOffset(time: number): number {
    if (this.#id === 'UTC') return 0;
    this.#offsetFormat ??= this.#newFormat('longOffset');
    const text = this.#offsetFormat.format(Math.min(Math.max(time, -MAX_TIME), MAX_TIME));
    const [, sign, hours = 0, minutes = 0, seconds = 0] = OFFSET.exec(text) ?? [];
    const size = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
    return sign === '+' ? size : 0 - size;
  }

  #readDay(day: number): DayOffsets {
    let [start, end] = [day * MS_PER_DAY, (day + 1) * MS_PER_DAY];
    const [before, after] = [this.#readOffset(start), this.#readOffset(end)];
    // Offsets change on whole seconds.
    while (before !== after && end - start > 1000) {
      const middle = start + Math.floor((end - start) / 2000) * 1000;
      if (this.#readOffset(middle) === before) start = middle;
      else end = middle;
    }
    return [before, after, end];
  }

  #newFormat(timeZoneName: 'long' | 'longOffset'): Intl.DateTimeFormat {
    return new Intl.DateTimeFormat('en-US', { timeZone: this.#id, timeZoneName, second: 'numeric' });
  }

  #readName(time: number): string {
    this.#nameFormat ??= this.#newFormat('long');
    return this.#nameFormat.formatToParts(time).find(({ type }) => type === 'timeZoneName')?.value ?? '';
  }

  /** Today's name for standard time, or for daylight saving time if that was in force at `time`. */
  #nameAt(time: number): string {
    if (this.#id === 'UTC') return 'Coordinated Universal Time';
    const offsetAt = (at: number): number => this.localTime.offsetAt(at);
    const seasons = [PRESENT, PRESENT + HALF_YEAR];
    const [winter, summer] = seasons.sort((left, right) => offsetAt(left) - offsetAt(right)) as [
      number,
      number,
    ];
    const then = time >= 0 && time <= LAST_NAMED_TIME ? time : inSimilarYear(time);
    const name = this.#readName(then);
    const savesDaylight = offsetAt(summer) > offsetAt(winter);
    const summerName = savesDaylight ? this.#readName(summer) : name;
    const isSummer = name.startsWith('GMT')
      ? offsetAt(then) > Math.min(offsetAt(then - HALF_YEAR), offsetAt(then + HALF_YEAR))
      : /Daylight|Summer/.test(name) || (savesDaylight && name === summerName);
    return isSummer ? summerName : this.#readName(winter);
  }
}

const zones = new Map<string, TimeZone>();

export function timeZoneNamed(id: string): TimeZone {
  let zone = zones.get(id);
  if (!zone) {
    if (zones.size >= MAX_CACHED_ZONES) zones.clear();
    zones.set(id, (zone = new TimeZone(id)));
  }
  return zone;
}
