/**
 * `Date.parse` by V8's rules: the ISO format as far as the text follows it, and then the older, looser formats.
 * The worker's own `Date.parse` will not do, because it reads local times in the machine's zone.
 * @module
 */
import { MAX_TIME } from '../../guest/globals/date/local-time.js';
import { DayFields, TimeFields, ZoneFields } from './date-fields.js';
import { DateTokens, MAX_DIGITS, type DateToken } from './date-tokens.js';

const MONTHS = ['jan', 'feb', 'mar', 'apr', 'may', 'jun', 'jul', 'aug', 'sep', 'oct', 'nov', 'dec'];
const HALF_DAYS = new Map(Object.entries({ am: 0, pm: 12 }));
const ZONE_HOURS = new Map([
  ...Object.entries({ ut: 0, utc: 0, z: 0, gmt: 0 }),
  ...Object.entries({ edt: -4, est: -5, cdt: -5, cst: -6, mdt: -6, mst: -7, pdt: -7, pst: -8 }),
]);

/** The usual ISO forms that do not depend on a zone, which the worker's own parser reads sooner. */
const UTC_TIMESTAMP = /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])(?:T\d\d:\d\d:\d\d(?:\.\d{3})?Z)?$/;

function signOf({ text }: DateToken): number | undefined {
  return text === '+' ? 1 : text === '-' ? -1 : undefined;
}

function isWord({ text }: DateToken, letter: string): boolean {
  return text.length === 1 && text.toLowerCase() === letter;
}

function millisecondsOf({ text, value }: DateToken): number {
  const digits = Math.min(text.length, MAX_DIGITS);
  return digits <= 3 ? value * 10 ** (3 - digits) : Math.floor(value / 10 ** (digits - 3));
}

/** Each of its methods that returns a boolean says whether the text may still be a date. */
class DateParser {
  readonly day = new DayFields();
  readonly time = new TimeFields();
  readonly zone = new ZoneFields();
  readonly #tokens: DateTokens;
  #hasReadNumber = false;

  constructor(text: string) {
    this.#tokens = new DateTokens(text);
  }

  parse(): boolean {
    const tokens = this.#tokens;
    let token = this.#readIsoDay();
    if (token === undefined) {
      this.day.isIso = true;
      this.zone.set(0);
      return tokens.take().kind === 'end' || (this.#readIsoTime() && this.#readIsoZone());
    }
    this.#hasReadNumber = this.day.numbers.length > 0;
    for (; token.kind !== 'end'; token = tokens.take()) if (!this.#readLoosely(token)) return false;
    return true;
  }

  /** Gives the first token that leaves the ISO format, if the day or what follows it does. */
  #readIsoDay(): DateToken | undefined {
    const tokens = this.#tokens;
    const sign = signOf(tokens.next);
    const first = sign === undefined ? undefined : tokens.take();
    const year = tokens.takeNumber(first ? 6 : 4, 0, Infinity);
    if (year === undefined || (sign === -1 && year === 0)) return first ?? tokens.take();
    this.day.add((sign ?? 1) * year);
    for (const max of [12, 31]) {
      if (!tokens.skip('-')) break;
      const value = tokens.takeNumber(2, 1, max);
      if (value === undefined) return tokens.take();
      this.day.add(value);
    }
    return tokens.next.kind === 'end' || isWord(tokens.next, 't') ? undefined : tokens.take();
  }

  #readIsoTime(): boolean {
    const tokens = this.#tokens;
    const hours = tokens.takeNumber(2, 0, 24);
    if (hours === undefined || !tokens.skip(':')) return false;
    const max = hours === 24 ? 0 : 59;
    const minutes = tokens.takeNumber(2, 0, max);
    if (minutes === undefined) return false;
    this.time.numbers.push(hours, minutes);
    if (!tokens.skip(':')) return true;
    const seconds = tokens.takeNumber(2, 0, max);
    if (seconds === undefined) return false;
    this.time.add(seconds);
    if (!tokens.skip('.')) return true;
    if (tokens.next.kind !== 'number' || (hours === 24 && tokens.next.value > 0)) return false;
    return this.time.add(millisecondsOf(tokens.take()));
  }

  #readIsoZone(): boolean {
    const { zone } = this;
    const tokens = this.#tokens;
    const first = tokens.take();
    if (isWord(first, 'z')) return tokens.next.kind === 'end';
    zone.sign = signOf(first);
    if (zone.sign === undefined) return first.kind === 'end';
    const both = tokens.takeNumber(4, 0, 2359);
    if (both === undefined) {
      zone.hours = tokens.takeNumber(2, 0, 23);
      if (zone.hours === undefined || !tokens.skip(':')) return false;
      zone.minutes = tokens.takeNumber(2, 0, 59);
    } else {
      zone.hours = Math.floor(both / 100);
      zone.minutes = both % 100;
    }
    return zone.minutes !== undefined && zone.minutes <= 59 && tokens.next.kind === 'end';
  }

  #readLoosely(token: DateToken): boolean {
    if (token.kind === 'number') return this.#readNumber(token.value);
    if (token.kind === 'word') return this.#readWord(token.text);
    const sign = signOf(token);
    if (sign !== undefined && (this.zone.isUtc || !this.time.isEmpty)) return this.#readOffset(sign);
    return !this.#hasReadNumber || (sign === undefined && token.text !== ')');
  }

  #readNumber(value: number): boolean {
    const { day, time, zone } = this;
    const tokens = this.#tokens;
    this.#hasReadNumber = true;
    if (tokens.skip(':')) {
      if (tokens.skip(':')) return time.isEmpty && time.add(value) && time.add(0);
      tokens.skip('.');
      return time.add(value);
    }
    if (tokens.skip('.') && time.expects(value)) {
      time.add(value);
      if (tokens.next.kind !== 'number') return false;
      time.addLast(millisecondsOf(tokens.take()));
    } else if (zone.expects(value)) {
      zone.minutes = value;
    } else if (time.expects(value)) {
      time.addLast(value);
      const { next } = tokens;
      return next.kind === 'end' || next.kind === 'space' || isWord(next, 'z') || signOf(next) !== undefined;
    } else {
      tokens.skip('-');
      return day.add(value);
    }
    return true;
  }

  #readWord(text: string): boolean {
    // Only ASCII letters have a case here, and only a month's name may go on after three.
    const word = text.slice(0, 4).replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
    const month = MONTHS.indexOf(word.slice(0, 3)) + 1;
    const zoneHours = ZONE_HOURS.get(word);
    if (HALF_DAYS.has(word) && !this.time.isEmpty) {
      this.time.halfDay = HALF_DAYS.get(word);
    } else if (month > 0) {
      this.day.namedMonth = month;
      this.#tokens.skip('-');
    } else if (zoneHours !== undefined && this.#hasReadNumber) {
      this.zone.set(zoneHours);
    } else {
      // Other words are passed over, but only before the first number, and not if they touch it.
      return !this.#hasReadNumber && this.#tokens.next.kind !== 'number';
    }
    return true;
  }

  #readOffset(sign: number): boolean {
    const { zone } = this;
    const tokens = this.#tokens;
    const { text, value } = tokens.next.kind === 'number' ? tokens.take() : { text: '', value: 0 };
    this.#hasReadNumber = true;
    zone.sign = sign;
    if (tokens.next.text === ':') {
      zone.hours = value;
      zone.minutes = undefined;
      return true;
    }
    zone.hours = text.length <= 2 ? value : Math.floor(value / 100);
    zone.minutes = text.length <= 2 ? 0 : value % 100;
    return text.length >= 1 && text.length <= 4;
  }
}

/** `toUtc` takes a local time, written as if it were in UTC. */
export function parseDate(text: string, toUtc: (wallTime: number) => number): number {
  if (UTC_TIMESTAMP.test(text)) return Date.parse(text);
  const parser = new DateParser(text);
  if (!parser.parse()) return NaN;
  const wallTime = parser.day.toTime() + parser.time.toTime();
  const time = parser.zone.sign === undefined ? toUtc(wallTime) : wallTime - parser.zone.toOffset();
  return Math.abs(time) <= MAX_TIME ? time : NaN;
}
