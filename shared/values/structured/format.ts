/**
 * How a structured value is written as text. Plain data has the text that it has as a JSON value. Anything else is a
 * *node*, `{"$bytes":[kind, …]}`. A user's own key `$bytes` is always escaped, so no data can be taken for a node.
 *
 * | Node                                    | Stands for                                                      |
 * | --------------------------------------- | --------------------------------------------------------------- |
 * | `["undefined"]`                         |                                                                 |
 * | `["number", text]`                      | `NaN`, `Infinity`, `-Infinity` or `-0`                          |
 * | `["bigint", hex]`                       |                                                                 |
 * | `["ref", id]`                           | an object met before; objects count from 0, as they begin       |
 * | `["Date", ms]`                          | `ms` is null for an invalid date                                |
 * | `["RegExp", source, flags]`             |                                                                 |
 * | `["Object", primitive]`                 | a boxed primitive                                               |
 * | `["Map", key, value, …]`, `["Set", …]`  |                                                                 |
 * | `["Array", length, key, value, …]`      | an array with holes or named properties                         |
 * | `["Error", name, message, cause]`       | `message` is null, and `cause` left out, if the error has none  |
 * | `["DOMException", name, message]`       |                                                                 |
 * | `["ArrayBuffer", memory]`               | `memory` is base64, or the id of an earlier user of that buffer |
 * | `[view's class, memory, offset, bytes]` | a typed array or `DataView`                                     |
 * @module
 */
import { BYTES_KEY } from '../format.js';

export interface Node {
  [BYTES_KEY]: unknown;
}

export function node(parts: unknown[]): Node {
  return { [BYTES_KEY]: parts };
}

/** Adding an entry may copy a collection's whole table, which cannot be done in slices. */
export const MAX_ENTRIES = 1_000_000;

/** Of all the arrays in a value. A hole takes no text, but whoever loops over the array spends time on it. */
export const MAX_HOLES = 2_000_000;

/** A million bits, which is about all that QuickJS can hold. */
export const MAX_BIGINT_DIGITS = 250_000;

const MAX_PATTERN_LENGTH = 32_768;

/** V8 builds each Unicode set as it parses a pattern, which takes up to half a millisecond. */
const MAX_UNICODE_SETS = 64;

const PROPERTY = /\\p\{/gi;
const SET_UNDER_V = /\\[pwsd]|\[/gi;
const PROPERTY_OF_STRINGS = /\\p\{(?:RGI_|Basic_Emoji|Emoji_Keycap)/g;

export const TOO_MANY_ENTRIES = `a collection of more than ${MAX_ENTRIES} entries; split it`;
export const TOO_MANY_HOLES = `a sparse array, and the value has more than ${MAX_HOLES} holes in all; use a Map`;
export const TOO_LARGE_BIGINT = `a bigint of more than ${4 * MAX_BIGINT_DIGITS} bits; send its bytes`;
export const TOO_LARGE_PATTERN = `a RegExp of more than ${MAX_PATTERN_LENGTH} characters or ${MAX_UNICODE_SETS} Unicode sets; send its source`;

/** Whether making this `RegExp` could hold the event loop. */
export function isTooLargePattern(source: string, flags: string): boolean {
  if (source.length > MAX_PATTERN_LENGTH) return true;
  const count = (pattern: RegExp): number => source.match(pattern)?.length ?? 0;
  if (!flags.includes('v')) return flags.includes('u') && count(PROPERTY) > MAX_UNICODE_SETS;
  // A set of emoji takes as long as this many others.
  const weight = flags.includes('i') ? 60 : 12;
  return count(SET_UNDER_V) + weight * count(PROPERTY_OF_STRINGS) > MAX_UNICODE_SETS;
}

/** The classes that an error keeps, by name. Any other arrives as an `Error`. */
export const ERROR_CLASSES = new Map<unknown, ErrorConstructor>(
  [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError].map((Class) => [
    Class.name,
    Class,
  ]),
);

export function isArrayIndex(key: string): boolean {
  const index = Number(key) >>> 0;
  return String(index) === key && index !== 0xffffffff;
}
