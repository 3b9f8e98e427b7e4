/**
 * A logged value as a tree of JSON, which the guest writes and the worker turns into something that Node's
 * own inspector prints alike. That keeps an inspector out of every snapshot.
 * @module
 */

/** As in `util.inspect`: how much of a collection, and of a string inside a value, is shown. */
export const SHOWN_ITEMS = 100;
export const SHOWN_CHARACTERS = 10_000;

/** The longest description that a worker reads. The guest's own bounds keep well under it. */
export const MAX_DESCRIPTION_LENGTH = 8 * 1024 * 1024;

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
  value?: Description;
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

export type Inspect = (description: string, depth: number, showsHidden: boolean) => string;
