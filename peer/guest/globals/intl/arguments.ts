/**
 * Writes the arguments of `Intl`'s methods for the worker. Whatever runs the peer's code happens here.
 * @module
 */
import { bare } from '../../intrinsics.js';
import { isObject, writeNumeric, writeText } from '../locale/coercions.js';
import type { Written } from '../locale/primitives.js';
import { shown } from './members.js';

export type WriteArgument = (value: unknown) => Written;

// Taken now, because a peer may replace it later.
const { stringify } = JSON;

/** In the order in which they are read. */
const DURATION_FIELDS = [
  'days',
  'hours',
  'microseconds',
  'milliseconds',
  'minutes',
  'months',
  'nanoseconds',
  'seconds',
  'weeks',
  'years',
];

/** Gives a list of strings as JSON. */
function writeList(iterable: unknown): Written {
  const items = bare<string[]>([]);
  for (const item of (iterable === undefined ? [] : iterable) as Iterable<unknown>) {
    if (typeof item !== 'string')
      throw new TypeError(`Iterable yielded ${shown(item)} which is not a string`);
    items[items.length] = item;
  }
  return stringify(items);
}

/** Gives an object's written fields as JSON. */
function writeDuration(duration: unknown): Written {
  if (!isObject(duration)) return writeText(duration);
  const fields = bare<Record<string, Written>>({});
  for (const name of DURATION_FIELDS) fields[name] = writeNumeric(duration[name]);
  return stringify(fields);
}

/** By class: how its methods write their first and second arguments. */
export const ARGUMENT_WRITERS: Partial<Record<string, WriteArgument[]>> = bare({
  DateTimeFormat: [writeNumeric, writeNumeric],
  DisplayNames: [writeText],
  DurationFormat: [writeDuration],
  ListFormat: [writeList],
  NumberFormat: [writeNumeric, writeNumeric],
  PluralRules: [writeNumeric, writeNumeric],
  RelativeTimeFormat: [writeNumeric, writeText],
});
