/**
 * The worker's side of `localeCompare`, for both kinds of isolation. The peer chooses every argument, and
 * nothing can interrupt a collator, so all three are bounded.
 * @module
 */
import { messageOf } from '../../shared/errors.js';
import type { Compare } from '../guest/globals/locale/locale.js';

const MAX_TEXT_LENGTH = 256 * 1024;
const MAX_SETTINGS_LENGTH = 1024;
const MAX_COLLATORS = 32;

/** A collator reorders a sequence of combining marks in quadratic time. Unicode's stream-safe text has 30 at most. */
const MAX_MARKS = 128;
const MARK_SEQUENCES = /\p{M}+/gu;

/** Used when the peer names no known locale, so that the machine's own locale never applies. */
const FALLBACK_LOCALE = 'en';

const collators = new Map<string, Intl.Collator>();

function collatorFor(settings: string): Intl.Collator {
  let collator = collators.get(settings);
  if (collator) return collator;
  if (settings.length > MAX_SETTINGS_LENGTH) {
    throw new RangeError(`its locales and options take more than ${MAX_SETTINGS_LENGTH} characters`);
  }
  const [locales, options] = JSON.parse(settings || '[[]]') as [string[], Intl.CollatorOptions?];
  collator = new Intl.Collator([locales, FALLBACK_LOCALE].flat(), options);
  if (collators.size >= MAX_COLLATORS) collators.clear();
  collators.set(settings, collator);
  return collator;
}

function checked(text: string): string {
  if (text.length <= MAX_MARKS) return text;
  if (text.length > MAX_TEXT_LENGTH) {
    throw new RangeError(`a string is longer than ${MAX_TEXT_LENGTH} characters; compare a slice of it`);
  }
  if (text.match(MARK_SEQUENCES)?.some((marks) => marks.length > MAX_MARKS)) {
    throw new RangeError(`a string has more than ${MAX_MARKS} combining marks in a row`);
  }
  return text;
}

export const compareText: Compare = (left, right, settings) => {
  try {
    return collatorFor(settings).compare(checked(left), checked(right));
  } catch (error) {
    return `localeCompare: ${messageOf(error)}`;
  }
};
