/**
 * Compares a peer's strings and changes their case, within bounds.
 * @module
 */
import { MAX_CASE_LENGTH } from '../../guest/globals/locale/methods.js';
import type { BridgedRun } from '../lazy-modules/definition.js';
import { instanceFor, readSettings } from './instances.js';

/** In UTF-16 units. */
const MAX_COMPARED_LENGTH = 256 * 1024;

/** A collator reorders a sequence of combining marks in quadratic time. Unicode's stream-safe text has 30 at most. */
const MAX_MARKS = 128;

/** Of the squares of those sequences' lengths, over one string. Each unit takes up to 20 ns. */
const MAX_COMPARE_COST = 1024 * 1024;

/** Added for each sequence, however short. */
const SEQUENCE_COST = 32;

/** Some single characters stand for a whole word or phrase, and are compared as that. */
const LIGATURE_COST = 32;
const COSTLY_TEXT = /(\p{M}{2,})|[\u3300-\u33ff\ufdfa-\ufdfc]+/gu;

/** The languages whose casing differs from `toUpperCase` and `toLowerCase`, and text that tells them apart. */
const CASE_LANGUAGES = ['tr', 'lt', 'el', 'hy'];
const CASE_SAMPLE = 'i I Ì ά և';

function comparable(text: string): string {
  if (text.length <= MAX_MARKS) return text;
  if (text.length > MAX_COMPARED_LENGTH) {
    throw new RangeError(`a string is longer than ${MAX_COMPARED_LENGTH} characters; compare a slice of it`);
  }
  let cost = 0;
  for (const [{ length }, marks] of text.matchAll(COSTLY_TEXT)) {
    if (marks && length > MAX_MARKS) {
      throw new RangeError(`a string has more than ${MAX_MARKS} combining marks in a row`);
    }
    cost += marks ? length * length + SEQUENCE_COST : length * LIGATURE_COST;
    if (cost > MAX_COMPARE_COST) {
      throw new RangeError(
        'a string has too many stacked combining marks or ligatures; compare a slice of it',
      );
    }
  }
  return text;
}

export function collatorFor(run: BridgedRun, settings: unknown): Intl.Collator {
  const { kind, native } = instanceFor(run, settings);
  if (kind !== 'Collator') throw new TypeError('expected a collator');
  return native as Intl.Collator;
}

/** `packed` holds the first string's length, a space, both strings, a line break and the collator's settings. */
export function compare(run: BridgedRun, packed: unknown): number {
  if (typeof packed !== 'string') throw new TypeError('expected a string');
  const start = packed.indexOf(' ') + 1;
  const middle = start + Number(packed.slice(0, start));
  const end = packed.lastIndexOf('\n');
  const [left, right] = [comparable(packed.slice(start, middle)), comparable(packed.slice(middle, end))];
  return collatorFor(run, packed.slice(end + 1)).compare(left, right);
}

function casingOf(locales: string[]): string {
  return CASE_SAMPLE.toLocaleUpperCase(locales) + CASE_SAMPLE.toLocaleLowerCase(locales);
}

/** A language with the same casing as the locales in `settings`, or nothing if theirs is the usual one. */
export function caseLanguage(run: BridgedRun, settings: unknown): string {
  const { locales } = readSettings(settings);
  const casing = casingOf((locales && [...locales, run.locale]) as string[]);
  if (casing === casingOf(['en'])) return '';
  return CASE_LANGUAGES.find((language) => casingOf([language]) === casing) ?? '';
}

export function changeCase(_run: BridgedRun, language: unknown, isUpper: unknown, text: unknown): string {
  const locale = CASE_LANGUAGES.find((known) => known === language);
  if (locale === undefined || typeof text !== 'string')
    throw new TypeError('expected a language and a string');
  if (text.length > MAX_CASE_LENGTH) {
    throw new RangeError(`a peer changes the case of at most ${MAX_CASE_LENGTH} characters without a space`);
  }
  return isUpper === true ? text.toLocaleUpperCase(locale) : text.toLocaleLowerCase(locale);
}
