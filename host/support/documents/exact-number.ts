/**
 * Whether a number that a person wrote in JSON is still that number once JavaScript has read it.
 * @module
 */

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
