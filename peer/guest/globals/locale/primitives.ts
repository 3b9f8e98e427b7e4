/**
 * The text in which arguments and options cross to the worker's `Intl`. Both sides use this file.
 *
 * The guest only turns an object into a primitive, since that runs the peer's code. Every primitive crosses as it is,
 * even a symbol, so that Node itself does the remaining coercions and words the errors.
 * @module
 */

export type Primitive = string | number | bigint | boolean | symbol | null | undefined;

/** One letter for the type, and then the value. */
export type Written = string;

/**
 * All that the worker needs to make an object of `Intl`, which crosses as JSON. `kind` is the name of a class, or of
 * a method such as `Date.prototype.toLocaleString`. A `null` stands for a locale of the wrong type.
 */
export type Settings = [
  kind: string,
  locales: (string | null)[] | null,
  options: Record<string, Written> | Written,
];

export function writePrimitive(value: Primitive): Written {
  switch (typeof value) {
    case 'string':
      return `s${value}`;
    case 'number':
      return value === 0 && 1 / value < 0 ? 'n-0' : `n${value}`;
    case 'bigint':
      return `b${value}`;
    case 'boolean':
      return value ? 't' : 'f';
    case 'symbol':
      return 'y';
    default:
      return value === null ? 'l' : 'u';
  }
}

export function readPrimitive(written: Written): Primitive {
  switch (written[0]) {
    case 's':
      return written.slice(1);
    case 'n':
      return Number(written.slice(1));
    case 'b':
      return BigInt(written.slice(1));
    case 't':
    case 'f':
      return written === 't';
    case 'y':
      return Symbol();
    default:
      return written === 'l' ? null : undefined;
  }
}
