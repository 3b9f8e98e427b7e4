/**
 * Runs one member of an object of `Intl` on a peer's arguments, within bounds.
 * @module
 */
import { readPrimitive } from '../../guest/globals/locale/primitives.js';
import type { BridgedRun } from '../lazy-modules/definition.js';
import { classFor, useMember } from './classes.js';
import { instanceFor, readSettings, type Instance } from './instances.js';
import { isLocaleInfo, localeInfo } from './locale-info.js';
import { checkDateParts } from './week-year.js';

/** In characters, for a number's digits, a code or a unit. Splitting a number into parts takes about 1 µs a digit. */
const MAX_ARGUMENT_LENGTH = 10_000;

/** With significant digits, `1e-999999999` would be written out in full. */
const MAX_NEGATIVE_EXPONENT = 10_000;
const NEGATIVE_EXPONENT = /e-(\d+)\s*$/i;

/** Splitting a list into parts takes about 2 µs an item. */
const MAX_LIST_ITEMS = 10_000;

/** In characters of JSON. */
const MAX_LIST_LENGTH = 256 * 1024;

export function readArgument(written: unknown): unknown {
  // The first character is the type.
  if (typeof written !== 'string' || written.length > MAX_ARGUMENT_LENGTH + 1) {
    throw new RangeError(
      `Intl takes a number or a name of at most ${MAX_ARGUMENT_LENGTH} characters in a peer`,
    );
  }
  return readPrimitive(written);
}

function readNumber(written: unknown): unknown {
  const value = readArgument(written);
  if (typeof value === 'string' && Number(NEGATIVE_EXPONENT.exec(value)?.[1]) > MAX_NEGATIVE_EXPONENT) {
    throw new RangeError(`Intl takes no exponent below -${MAX_NEGATIVE_EXPONENT} in a peer`);
  }
  return value;
}

function readList(text: unknown): unknown {
  const items: unknown = typeof text === 'string' && text.length <= MAX_LIST_LENGTH && JSON.parse(text);
  if (!Array.isArray(items) || items.length > MAX_LIST_ITEMS) {
    throw new RangeError(
      `Intl.ListFormat takes at most ${MAX_LIST_ITEMS} items and ${MAX_LIST_LENGTH} characters in a peer`,
    );
  }
  return items;
}

function readDuration(written: unknown): unknown {
  const isObject = typeof written === 'string' && written[0] === '{' && written.length <= MAX_ARGUMENT_LENGTH;
  if (!isObject) return readArgument(written);
  const fields = Object.entries(JSON.parse(written) as object);
  return Object.fromEntries(fields.map(([name, value]) => [name, readArgument(value)]));
}

const READERS = new Map([
  ['DurationFormat', readDuration],
  ['ListFormat', readList],
  ['NumberFormat', readNumber],
  ['PluralRules', readNumber],
]);

/** Node names its default locale in full, even where a class has only the language's data, as `PluralRules` has. */
function resolvedOptions(run: BridgedRun, settings: unknown, { kind, native }: Instance): unknown {
  const resolved = useMember(native, 'resolvedOptions') as { locale: string };
  if (classFor(kind).supportedLocalesOf(readSettings(settings).locales).length > 0) return resolved;
  const keywords = resolved.locale.slice(new Intl.Locale(resolved.locale).baseName.length);
  return { ...resolved, locale: new Intl.Locale(run.locale).baseName + keywords };
}

function useDateMember(run: BridgedRun, instance: Instance, name: string, inputs: unknown[]): unknown {
  if (name === 'formatToParts' || name === 'formatRangeToParts') checkDateParts(instance, name);
  // With no date, Node would read the real clock.
  if (inputs[0] === undefined && !name.startsWith('formatRange')) inputs[0] = run.dateNow();
  return useMember(instance.native, name, inputs);
}

function useLocaleMember(run: BridgedRun, locale: Intl.Locale, name: string): unknown {
  if (isLocaleInfo(name)) return localeInfo(run, locale, name);
  const answer = useMember(locale, name);
  return answer instanceof Intl.Locale ? answer.toString() : answer;
}

export function invoke(run: BridgedRun, settings: unknown, name: unknown, ...written: unknown[]): unknown {
  if (typeof name !== 'string' || name === 'compare' || name === 'segment') {
    throw new TypeError('that member of Intl has a bridged function of its own');
  }
  const instance = instanceFor(run, settings);
  const { kind, native } = instance;
  const inputs = written.slice(0, 2).map(READERS.get(kind) ?? readArgument);
  if (name === 'resolvedOptions') return resolvedOptions(run, settings, instance);
  if (kind === 'DateTimeFormat') return useDateMember(run, instance, name, inputs);
  if (native instanceof Intl.Locale) return useLocaleMember(run, native, name);
  return useMember(native, name, inputs);
}
