/**
 * A logged value as a tree of JSON, which the guest writes and the worker turns into something that Node's
 * own inspector prints alike. That keeps an inspector out of every snapshot.
 * @module
 */

/** Those of `util.inspect`. A limit that is `null` is no limit. */
export interface InspectOptions {
  showHidden: boolean;
  depth: number | null;
  colors: boolean;
  customInspect: boolean;
  showProxy: boolean;
  maxArrayLength: number | null;
  maxStringLength: number | null;
  breakLength: number;
  compact: number | boolean;
  sorted: boolean;
  getters: boolean | 'get' | 'set';
  numericSeparator: boolean;
}

/** Of one description. Either is more than fills the default `logBytes`. */
export const MAX_VALUES = 30_000;
export const MAX_CHARACTERS = 512 * 1024;

/** How many values an object counts as, going by the time that the worker takes to print it. */
export function weightOf(kind: string, className: string | null): number {
  if (kind === className && (kind === 'Object' || kind === 'Array')) return 2;
  return kind === 'Error' ? 20 : 8;
}

/** The longest description that a worker reads. The guest's own bounds keep well under it. */
export const MAX_DESCRIPTION_LENGTH = 4 * 1024 * 1024;

export const UNREADABLE = '[unreadable]';

export interface ObjectDescription {
  /** The name of the built-in that it is an instance of, or for a function its type, or `class`. */
  kind: string;
  /** Its constructor's name, or null if it has none. */
  className: string | null;
  /** An inherited `Symbol.toStringTag`. */
  tag?: string;
  /** How many items or bytes it holds, of which only the first are described. */
  size?: number;
  /** What it holds apart from properties; the meaning depends on `kind`. */
  parts: Description[];
  properties: Property[];
}

export interface Property {
  key: Description;
  isHidden?: boolean;
  /** With `hasGetter`, what the getter gave, or with `hasThrown` the message of what it threw. */
  value?: Description;
  hasThrown?: boolean;
  hasGetter?: boolean;
  hasSetter?: boolean;
}

export type Description =
  | string
  | number
  | boolean
  | null
  | [type: 'undefined']
  /** `text` is printed as it stands. */
  | [type: 'number' | 'symbol' | 'bigint' | 'text' | 'URL' | 'URLSearchParams', text: string]
  | [type: 'string', start: string, length: number]
  /** A cycle: the enclosing object at this depth. */
  | [type: 'ancestor', depth: number]
  | ObjectDescription;

/** The worker's part. `options` are those of `util.inspect`, with each number as text. */
export type LayOut = (description: string, options: Record<string, unknown>) => string;
