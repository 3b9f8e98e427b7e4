/**
 * Answers `Intl.Locale`'s `weekInfo` and its like, as getters or as methods.
 *
 * V8 gives ICU the tag as it is. For a language without data ICU then uses the machine's, and it remembers each
 * unknown tag for as long as the process lives. So it is asked about a known tag that has the same answer.
 * @module
 */
import type { BridgedRun } from '../lazy-modules/definition.js';
import { useMember } from './classes.js';
import { withDefaultLocales } from './instances.js';

const BY_REGION = /^(?:get)?(?:calendars|hourCycles|weekInfo)$/i;
const BY_LANGUAGE = /^(?:get)?(?:collations|numberingSystems|textInfo)$/i;

const UNKNOWN_LANGUAGE = 'zz';

export function isLocaleInfo(name: string): boolean {
  return BY_REGION.test(name) || BY_LANGUAGE.test(name);
}

/** Newer versions of V8 take the direction from the script alone, without looking for the language's data. */
function readsScriptAlone(name: string): boolean {
  const directionOf = (tag: string): unknown =>
    (useMember(new Intl.Locale(tag), name) as { direction: string }).direction;
  return directionOf('und-Arab') !== directionOf('und-Latn');
}

function knownTag(run: BridgedRun, locale: Intl.Locale, name: string): string {
  const tags = withDefaultLocales(run, [locale.baseName]);
  const resolver = /collations$/i.test(name) ? new Intl.Collator(tags) : new Intl.NumberFormat(tags);
  const known = resolver.resolvedOptions().locale;
  const { baseName } = new Intl.Locale(known);
  if (BY_LANGUAGE.test(name)) return baseName;
  const { region } = locale.maximize();
  const isSame = locale.baseName.startsWith(baseName) && new Intl.Locale(known).maximize().region === region;
  return isSame ? baseName : new Intl.Locale(UNKNOWN_LANGUAGE, { region }).baseName;
}

export function localeInfo(run: BridgedRun, locale: Intl.Locale, name: string): unknown {
  if (/textInfo$/i.test(name) && readsScriptAlone(name)) return useMember(locale, name);
  const keywords = /-u(?:-\w{2,})+/.exec(locale.toString().replace(/-x-.*/, ''))?.[0] ?? '';
  return useMember(new Intl.Locale(knownTag(run, locale, name) + keywords), name);
}
