/**
 * Finds the first mistake in JSON text: bad syntax, or a number that JavaScript would change. `JSON.parse` rounds
 * numbers silently, and gives no position for many syntax errors.
 *
 * It builds no tree, so it suits inputs that are far too large for the YAML parser.
 * @module
 */
import { visit, type JSONVisitor } from 'jsonc-parser/lib/esm/main.js';
import { MAX_VALUE_DEPTH } from '../../../shared/values/format.js';
import type { FieldPath } from './problems.js';

type JsonMistake =
  | { kind: 'syntax' | 'depth'; offset: number }
  | { kind: 'number'; offset: number; written: string; path: FieldPath };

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

/** Bad syntax anywhere is reported before a number. */
export function findJsonMistake(text: string): JsonMistake | undefined {
  let mistake: JsonMistake | undefined;
  let depth = 0;
  // The parser goes on after an error, and only an exception ends it.
  const stopped = new Error();

  function stop(kind: 'syntax' | 'depth', offset: number): never {
    mistake = { kind, offset };
    throw stopped;
  }

  function enter(offset: number): void {
    // One level more is allowed for the object that stands for bytes.
    if (++depth > MAX_VALUE_DEPTH + 1) stop('depth', offset);
  }

  const visitor: JSONVisitor = {
    onObjectBegin: enter,
    onArrayBegin: enter,
    onObjectEnd: () => depth--,
    onArrayEnd: () => depth--,
    onError: (_error, offset) => stop('syntax', offset),
    onLiteralValue(value: unknown, offset, length, _line, _column, pathOf): void {
      if (mistake || typeof value !== 'number') return;
      const written = text.slice(offset, offset + length);
      if (wouldChange(written)) mistake = { kind: 'number', offset, written, path: pathOf() };
    },
  };
  try {
    visit(text, visitor, { disallowComments: true });
  } catch (error) {
    if (error !== stopped) throw error;
  }
  return mistake;
}
