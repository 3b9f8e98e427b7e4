/**
 * The worker's functions with which the harness makes QuickJS answer as V8 does. They are natives rather than
 * bridged functions, because ordinary code calls them often, or because they read the engine or the bundle.
 * @module
 */

/** Of a text that is read as a date. The worker reads this much in about 20 ms at worst. */
export const MAX_DATE_LENGTH = 32 * 1024;

/** Of a text whose syntax error V8 is asked to word. The worker parses this much in about 20 ms at worst. */
export const MAX_REWORDED_JSON_LENGTH = 256 * 1024;

/** Of a text that V8's `parseInt` reads. Even in radix 2, far fewer digits make `Infinity`. */
export const MAX_INTEGER_LENGTH = 32 * 1024;

/** Of a list that V8 sorts. The worker needs about 20 bytes for each item, outside the peer's memory. */
export const MAX_SORTED_LENGTH = 1024 * 1024;

/** V8 may make other comparisons for each of these. */
export const SortMethod = { sort: 0, toSorted: 1, typed: 2 } as const;

export interface LanguageNatives {
  parseDate: (text: string) => number;
  /** Takes a local time in the peer's zone, written as if it were in UTC. */
  toUtc: (wallTime: number) => number;
  /** As `Date.prototype.toString`, for a valid time. */
  formatDate: (time: number) => string;
  formatNumber: (value: number, radix: number) => string;
  parseInteger: (text: string, radix: number) => number;
  /**
   * Sorts in place, with the comparisons that V8 makes for that `SortMethod`. It does nothing, and gives
   * false, if an item is missing or `undefined`.
   */
  sortList: (items: unknown[], length: number, compare: unknown, method: number) => boolean;
  /** V8's message for text that is not JSON. */
  jsonError: (text: string) => string | undefined;
  /** A better message for an error of the engine, given its position in the bundle and the built-in that threw it. */
  rewordError: (message: string, line: number, column: number, builtIn: string) => string | undefined;
  /** The text of the function that the engine places at this position of the bundle. */
  functionSource: (line: number, column: number, mayBeClass: boolean) => string | undefined;
}
