/**
 * Checks the `locale` and `timeZone` options, and gives their canonical spelling.
 * @module
 */
import type { Rule } from '../../../shared/options.js';
import { isId } from '../../../shared/wire/fields.js';
import type { LocaleOptions } from './types.js';

/** Gives nothing for a locale without data, for which `Intl` would use the machine's own. */
function canonicalLocale(tag: string): string | undefined {
  return Intl.DateTimeFormat.supportedLocalesOf(tag)[0];
}

function canonicalTimeZone(timeZone: string): string | undefined {
  const name = new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  // Newer versions of Node also take an offset here, which `Date` cannot follow.
  return /^[+-]/.test(name) ? undefined : name;
}

function ruleFor(canonical: (text: string) => string | undefined, expected: string): Rule {
  function accepts(value: unknown): boolean {
    try {
      return isId(value) && canonical(value) !== undefined;
    } catch {
      return false;
    }
  }
  return { accepts, expected };
}

export const aLocale = ruleFor(canonicalLocale, 'a language tag that Node has data for, such as "de-CH"');
export const aTimeZone = ruleFor(canonicalTimeZone, 'the name of a time zone, such as "Europe/Zurich"');

/** For options that have passed these rules. */
export function canonicalLocaleOptions({ locale, timeZone }: LocaleOptions): LocaleOptions {
  return { locale: locale && canonicalLocale(locale), timeZone: timeZone && canonicalTimeZone(timeZone) };
}
