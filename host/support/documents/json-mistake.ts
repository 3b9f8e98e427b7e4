/**
 * Finds the first mistake in JSON text: bad syntax, or a number that JavaScript would change. `JSON.parse` rounds
 * numbers silently, and gives no position for many syntax errors.
 *
 * It builds no values and does not recurse, so it suits inputs that are far too large for the YAML parser.
 * @module
 */
import { MAX_VALUE_DEPTH } from '../../../shared/values/format.js';
import type { FieldPath } from './problems.js';

type JsonMistake =
  | { kind: 'syntax' | 'depth'; offset: number }
  | { kind: 'number'; offset: number; written: string; path: FieldPath };

const SPACE = /[ \t\n\r]*/y;
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const KEYWORD = /true|false|null/y;
/** Any characters but a control character, a double quote and a backslash. */
const PLAIN_TEXT = /[ !#-[\]-\uFFFF]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

/** An array or object that is open. */
interface Level {
  closer: ']' | '}';
  /** How many members have begun. */
  members: number;
  /** The current member's name, still in its quotes. */
  name: string;
}

/** A number with at most 15 digits, and an exponent of at most two, always comes back as it was written. */
const LONG_NUMBER = /[\d.]{16}|\d[eE][+-]?\d{3}/;

const PARTS = /^-?(\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;

/** A quick test of any text. If it fails, no number in the text would change. */
export function hasLongNumber(text: string): boolean {
  return LONG_NUMBER.test(text);
}

/** A number's size as `digits` times ten to the `power`. The digits neither start nor end with a zero. */
function decimalOf(written: string): { digits: string; power: number } {
  const [, whole = '', fraction = '', exponent = '0'] = PARTS.exec(written)!;
  const all = whole + fraction;
  let end = all.length;
  while (all[end - 1] === '0') end -= 1;
  return { digits: all.slice(0, end).replace(/^0+/, ''), power: Number(exponent) + whole.length - end };
}

/** Such as `6.0221407599999999e23`: its digits stop short of the units, so it was rounded before it was written. */
function isRoundedAlready(written: string): boolean {
  const [, , fraction, exponent = '0'] = PARTS.exec(written)!;
  return fraction !== undefined && Number(exponent) > fraction.length;
}

/**
 * True if the number would become infinite or zero, or is too large to be held exactly and would be written again
 * as another. The rounding of an ordinary decimal, such as pi to 20 places, does not count.
 */
export function wouldChange(written: string): boolean {
  if (!hasLongNumber(written)) return false;
  const value = Number(written);
  if (!Number.isFinite(value)) return true;
  if (value === 0) return decimalOf(written).digits !== '';
  if (Math.abs(value) <= Number.MAX_SAFE_INTEGER || isRoundedAlready(written)) return false;
  const before = decimalOf(written);
  const after = decimalOf(String(value));
  return before.digits !== after.digits || before.power !== after.power;
}

function stepOf({ closer, members, name }: Level): string | number {
  return closer === ']' ? members - 1 : (JSON.parse(name) as string);
}

class JsonScanner {
  readonly #text: string;
  readonly #levels: Level[] = [];
  #offset = 0;
  #changedNumber: JsonMistake | undefined;

  constructor(text: string) {
    this.#text = text;
  }

  scan(): JsonMistake | undefined {
    let isValid = this.#startValue();
    while (isValid && this.#levels.length > 0) {
      // One level more is allowed for the object that stands for bytes.
      if (this.#levels.length > MAX_VALUE_DEPTH + 1) return { kind: 'depth', offset: this.#offset };
      isValid = this.#continueIn(this.#levels.at(-1)!);
    }
    if (isValid) this.#skip(SPACE);
    if (isValid && this.#offset === this.#text.length) return this.#changedNumber;
    return { kind: 'syntax', offset: this.#offset };
  }

  /** Closes the level, or starts its next member. */
  #continueIn(level: Level): boolean {
    if (this.#take(level.closer)) {
      this.#levels.pop();
      return true;
    }
    if (level.members > 0 && !this.#take(',')) return false;
    level.members += 1;
    if (level.closer === '}') {
      if (!this.#take('"')) return false;
      const start = this.#offset - 1;
      if (!this.#finishString()) return false;
      level.name = this.#text.slice(start, this.#offset);
      if (!this.#take(':')) return false;
    }
    return this.#startValue();
  }

  /** Reads a simple value whole, and only the opening of an array or object. */
  #startValue(): boolean {
    if (this.#take('"')) return this.#finishString();
    if (this.#take('[')) this.#levels.push({ closer: ']', members: 0, name: '' });
    else if (this.#take('{')) this.#levels.push({ closer: '}', members: 0, name: '' });
    else return this.#readNumber() || this.#skip(KEYWORD);
    return true;
  }

  #finishString(): boolean {
    do this.#skip(PLAIN_TEXT);
    while (this.#skip(ESCAPE));
    if (this.#text[this.#offset] !== '"') return false;
    this.#offset += 1;
    return true;
  }

  #readNumber(): boolean {
    const offset = this.#offset;
    if (!this.#skip(NUMBER)) return false;
    const written = this.#text.slice(offset, this.#offset);
    if (!this.#changedNumber && wouldChange(written)) {
      this.#changedNumber = { kind: 'number', offset, written, path: this.#levels.map(stepOf) };
    }
    return true;
  }

  /** Passes any white space, and then the character if it is next. */
  #take(character: string): boolean {
    if (this.#text[this.#offset]! <= ' ') this.#skip(SPACE);
    if (this.#text[this.#offset] !== character) return false;
    this.#offset += 1;
    return true;
  }

  #skip(pattern: RegExp): boolean {
    pattern.lastIndex = this.#offset;
    if (!pattern.test(this.#text)) return false;
    this.#offset = pattern.lastIndex;
    return true;
  }
}

/** Bad syntax anywhere is reported before a number. */
export function findJsonMistake(text: string): JsonMistake | undefined {
  return new JsonScanner(text).scan();
}
